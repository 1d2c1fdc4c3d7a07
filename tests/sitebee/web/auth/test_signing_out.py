"""What a browser still shows and stores once a sign-in has ended. Its back/forward cache is on."""

import os
import shutil
from contextlib import suppress

import pytest
from playwright.sync_api import Error, expect, sync_playwright

from sitebee.web.tables import sessions
from tests.conftest import require
from tests.sitebee.web.screens import TAG, Gate, open_dialog, search
from tests.sitebee.web.server import TOKEN, eventually
from tests.website import Reply, page

PASSWORD = "a password for tests"
SHOWN = "document.body.innerText + (document.querySelector('sitebee-search')?.shadowRoot.textContent ?? '')"
ROOT = "(document.querySelector('sitebee-search')?.shadowRoot ?? document)"
SET_HIDDEN = """Object.defineProperty(document, "hidden", { value: %s, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"))"""


@pytest.fixture(scope="module")
def chromium():
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=require(shutil.which("chromium"), "Chromium"),
            args=["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
            ignore_default_args=["--disable-back-forward-cache"],
            chromium_sandbox=os.geteuid() != 0,
        )


class Intranet:
    def __init__(self, sitebee, serve, website, tab):
        self.site, self.gate, self.tab = website({"/away": page("Away", "away")}), Gate(), tab
        sitebee.index({"open.html": page("Canteen", "Soup is served.")}, base=self.site.url)
        private = {f"{n}.html": page(f"Salaries {n}", f"Zephyrine earns {n * 7}.") for n in range(12)}
        sitebee.index(private, "--no-public", base=f"{self.site.url}staff/", name="staff")
        staff = {"staff_password": PASSWORD, "staff_header": "X-User", "staff_origins": [self.site.origin]}
        self.server = serve(wrap=self._proxy, admin_token=TOKEN, **staff)
        tag = TAG.format(attributes="data-staff", script=f"{self.server.url}embed.js")
        self.site.pages["/"] = Reply(f"<!doctype html><title>Host</title>{tag}<p>Host")
        self.vouched, self._devtools = [], tab.context.new_cdp_session(tab)

    def run(self, script):
        """Playwright loses track of a page that comes back from the cache. None while no page is there."""
        with suppress(Error):
            return self._devtools.send("Runtime.evaluate", {"expression": script})["result"].get("value")

    def _proxy(self, app):
        gated = self.gate(app)

        async def proxied(scope, receive, send):
            async def send_as_cacheable(message):
                # Chromium heeds no-store in some cases, and other browsers in fewer.
                kept = [header for header in message.get("headers", ()) if b"no-store" not in header[1]]
                await send(message | {"headers": kept})

            await gated(scope | {"headers": scope["headers"] + self.vouched}, receive, send_as_cacheable)

        return proxied

    def sign_in(self, how="password"):
        if how == "header":
            self.vouched = [(b"x-user", b"ann")]
        else:
            self.tab.request.post(f"{self.server.url}sign-in", form={"password": PASSWORD})

    def end_sign_ins(self):
        """As time or the proxy does: the browser is told nothing."""
        self.vouched = []
        with self.server.backend.store().write() as db:
            db.execute(sessions.delete())

    def open(self, screen):
        if screen == "dialog":
            open_dialog(self.tab, self.site.url)
        else:
            self.tab.goto(self.server.url)

    def leave(self, way):
        self.run("window.isSamePage = true")
        self.run(f"location = '{self.site.url}away'" if way == "back" else SET_HIDDEN % "true")
        eventually(lambda: self.run("document.hidden || (document.title + document.readyState) === 'Awaycomplete'"))

    def come_back(self, way):
        """Returns what is shown while the server has yet to answer."""
        self.gate.open.clear()
        try:
            self.run("history.back()" if way == "back" else SET_HIDDEN % "false")
            return eventually(lambda: self.run(f"window.isSamePage && {SHOWN}"))
        finally:
            self.gate.open.set()


@pytest.fixture
def intranet(sitebee, serve, website, new_tab):
    return Intranet(sitebee, serve, website, new_tab())


def choose(tab, query):
    search(tab, query)
    tab.locator(".hit").first.dispatch_event("auxclick")
    search(tab, " ")


@pytest.mark.parametrize(("screen", "how"), [("page", "password"), ("dialog", "password"), ("page", "header")])
def test_staffs_queries_are_never_stored(intranet, screen, how):
    tab = intranet.tab
    intranet.open(screen)
    choose(tab, "soup")
    tab.evaluate("""home => localStorage[`sitebee recent ${home}`] = '["zephyrine of 0.2.0"]'""", intranet.server.url)
    intranet.sign_in(how)
    intranet.open(screen)
    choose(tab, "zephyrine")
    expect(tab.locator(".recent a")).to_have_text(["zephyrine"])
    assert "zephyrine" not in tab.evaluate("JSON.stringify([localStorage, sessionStorage])")
    intranet.end_sign_ins()
    search(tab, "")
    expect(tab.locator(".recent a")).to_have_count(0)
    intranet.open(screen)
    expect(tab.locator(".recent a")).to_have_text(["soup"])


@pytest.mark.parametrize("way", ["back", "tab"])
@pytest.mark.parametrize("screen", ["page", "dialog"])
def test_private_hits_come_back_only_once_the_server_has_answered(intranet, screen, way):
    tab = intranet.tab
    intranet.sign_in()
    intranet.open(screen)
    search(tab, "earns")
    tab.locator(".hit").last.focus()
    place = f"{ROOT}.activeElement.href + ' ' + (scrollY + {ROOT}.querySelector('.holder').scrollTop)"
    left_at = intranet.run(place)
    intranet.leave("tab")
    assert "Salaries" not in intranet.come_back("tab")
    assert not left_at.endswith(" 0") and eventually(lambda: intranet.run(place) == left_at)

    intranet.leave(way)
    intranet.end_sign_ins()
    assert "Salaries" not in intranet.come_back(way)
    if screen == "page":
        eventually(lambda: intranet.run("!window.isSamePage && document.body.innerText.includes('Nothing found')"))
    else:
        eventually(lambda: "earns" not in intranet.run(f"{SHOWN} + {ROOT}.querySelector('input').value"))


def test_a_dialog_that_is_opened_again_shows_no_old_private_hit(intranet):
    tab = intranet.tab
    intranet.sign_in()
    intranet.open("dialog")
    search(tab, "earns")
    tab.keyboard.press("Escape")
    tab.request.post(f"{intranet.server.url}sign-in", form={"action": "sign_out"})
    intranet.gate.open.clear()
    tab.keyboard.press("Control+k")
    shown = tab.evaluate(SHOWN)
    intranet.gate.open.set()
    assert "Salaries" not in shown
    expect(tab.get_by_role("searchbox")).to_have_value("")


@pytest.mark.parametrize("way", ["back", "tab"])
def test_the_owners_page_comes_back_only_while_its_sign_in_lasts(intranet, way):
    tab, url = intranet.tab, f"{intranet.server.url}admin"
    tab.request.post(url, form={"token": TOKEN})
    tab.goto(url)
    tab.locator("input[name=url]").fill("half typed")
    assert "/staff/" in tab.evaluate(SHOWN)
    if way == "tab":
        intranet.leave(way)
        assert "/staff/" not in intranet.come_back(way)
        expect(tab.locator("input[name=url]")).to_have_value("half typed")
    intranet.leave(way)
    intranet.end_sign_ins()
    assert "/staff/" not in intranet.come_back(way)
    eventually(lambda: intranet.run("Boolean(document.querySelector('[name=token]'))"))


def test_the_footer_and_the_dialog_say_when_a_sign_in_has_ended(intranet):
    tab = intranet.tab
    intranet.sign_in()
    intranet.open("page")
    search(tab, "earns")
    expect(tab.locator("footer a").first).to_have_text("Signed in as staff")
    intranet.end_sign_ins()
    search(tab, "soup")
    expect(tab.locator("footer a").first).to_have_text("Staff sign-in")
    intranet.open("dialog")
    search(tab, "earns")
    tab.get_by_role("link", name="Staff sign-in").click()
    tab.locator("#secret").fill(PASSWORD)
    tab.keyboard.press("Enter")
    expect(tab.locator(".hit").first).to_contain_text("Salaries")
    intranet.open("dialog")
    expect(tab.locator(".sign-in")).to_have_count(0)


def test_a_staff_tag_on_an_origin_that_is_only_allowed_gets_the_public_pages(intranet, serve):
    tab, server = intranet.tab, serve(staff_password=PASSWORD, allowed_origins=[intranet.site.origin])
    intranet.sign_in()
    intranet.site.pages["/"] = Reply(TAG.format(attributes="data-staff", script=f"{server.url}embed.js") + "<p>Host")
    intranet.open("dialog")
    search(tab, "soup OR earns")
    expect(tab.locator(".hit")).to_have_text(["Canteen"])
    expect(tab.locator(".sign-in")).to_have_count(0)


def test_where_every_page_is_private_the_dialog_leads_to_the_sign_in(sitebee, serve, website, new_tab):
    site = website()
    sitebee.index({"pay.html": page("Salaries", "Zephyrine earns.")}, "--no-public", base=site.url)
    server = serve(staff_password=PASSWORD, staff_origins=[site.origin])
    site.pages["/"] = Reply(TAG.format(attributes="data-staff", script=f"{server.url}embed.js") + "<p>Host")
    tab = open_dialog(new_tab(), site.url)
    search(tab, "earns")
    expect(tab.get_by_role("status")).to_have_text("You need to sign in to search.")
    tab.get_by_role("link", name="Sign in").click()
    tab.locator("#secret").fill(PASSWORD)
    tab.keyboard.press("Enter")
    expect(tab.locator(".hit")).to_have_text(["Salaries"])


def test_a_dialog_on_an_origin_that_may_not_sign_in_offers_no_sign_in(sitebee, serve, website, new_tab):
    site = website()
    sitebee.index({"pay.html": page("Salaries", "Zephyrine earns.")}, "--no-public", base=site.url)
    server = serve(staff_password=PASSWORD, allowed_origins=[site.origin])
    site.pages["/"] = Reply(TAG.format(attributes="data-staff", script=f"{server.url}embed.js") + "<p>Host")
    tab = open_dialog(new_tab(), site.url)
    search(tab, "earns")
    expect(tab.get_by_role("status")).to_have_text("There are no public pages to search")
    expect(tab.get_by_role("link")).to_have_count(0)
