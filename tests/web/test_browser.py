"""The pages and the dialog in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from sitebee.web.query_reports import report_rows
from sitebee.web.tables import WebStore
from tests.web.conftest import MARKUP
from tests.web.server import TOKEN, eventually
from tests.website import Reply

PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
HOSTILE_STYLE = (
    "* { color: red !important; font-size: 3px !important } sitebee-search, dialog, a { display: none !important }"
)


def counted(server):
    with WebStore(server.options) as store:
        return {count.query: count.searches for count in report_rows(store, "top")}


def compose(tab, text):
    """Start an input method's composition, and press the keys that choose a candidate."""
    session = tab.context.new_cdp_session(tab)
    session.send("Input.imeSetComposition", {"text": text, "selectionStart": len(text), "selectionEnd": len(text)})
    for key in ("ArrowDown", "Enter"):
        session.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": key, "windowsVirtualKeyCode": 229})
    return session


@pytest.fixture
def tab(server, new_tab):
    opened = new_tab()
    opened.route("https://docs.test/**", lambda route: route.fulfill(body="a hit"))
    opened.goto(server.url)
    opened.focus("#q")
    return opened


@pytest.fixture
def embedded(handbook, serve, website, new_tab):
    """Call it for a tab on a second origin, with the strictest of policies, and the server that it searches."""

    def start(*, allowed=True, body="", style="", **context):
        site = website()
        server = serve(allowed_origins=[site.origin] if allowed else [])
        policy = f"default-src 'none'; style-src 'self'; script-src {server.url}; connect-src {server.url}"
        site.pages["/host.css"] = Reply(style, headers={"Content-Type": "text/css"})
        site.pages["/"] = Reply(
            f"""<!doctype html><html lang=en><title>Host</title><link rel=stylesheet href=host.css>
            <script src="{server.url}embed.js"></script><main><h1>Host</h1>{body}</main>""",
            headers={"Content-Security-Policy": f"{policy}; require-trusted-types-for 'script'"},
        )
        opened = new_tab(**context)
        opened.route("https://docs.test/**", lambda route: route.fulfill(body="a hit"))
        opened.goto(site.url)
        return opened, server

    return start


def test_searching_works_without_javascript(server, new_tab):
    tab = new_tab(java_script_enabled=False)
    tab.goto(server.url)
    tab.fill("#q", "cardboard")
    tab.keyboard.press("Enter")
    expect(tab.locator(".hit")).to_have_text(["Swarms"])


def test_typing_shows_results_and_completions_and_only_the_finished_search_counts(tab, server):
    tab.keyboard.type("card")
    expect(tab.locator(".completions a")).to_have_text(["cardboard"])
    expect(tab.locator(".hit")).to_have_text(["Swarms"])
    expect(tab.get_by_role("status")).to_have_text("1 result")
    tab.keyboard.press("ArrowDown")
    tab.keyboard.press("Enter")
    expect(tab).to_have_url(f"{server.url}?q=cardboard")
    expect(tab.locator("#q")).to_have_value("cardboard")
    assert eventually(lambda: counted(server)) == {"cardboard": 1}


def test_the_arrow_keys_reach_a_hit_and_opening_it_counts_the_search(tab, server):
    tab.keyboard.insert_text("cardboar")
    expect(tab.locator(".hit")).to_have_count(1)
    for key in ("ArrowDown", "ArrowDown", "d"):  # a letter goes back to the box
        tab.keyboard.press(key)
    expect(tab).to_have_url(re.compile("q=cardboard&"))
    tab.keyboard.press("ArrowDown")
    tab.keyboard.press("Enter")
    expect(tab).to_have_url("https://docs.test/swarms.html#catching")
    assert eventually(lambda: tab.wait_for_timeout(10) or counted(server)) == {"cardboard": 1}


def test_back_steps_through_searches_and_not_through_keystrokes(tab, server):
    for query in ("cardboard", "glass"):
        for typed in (query[:3], query):
            tab.fill("#q", typed)
            expect(tab).to_have_url(f"{server.url}?q={typed}&typing=1")
        tab.keyboard.press("Enter")
        expect(tab).to_have_url(f"{server.url}?q={query}")
    tab.go_back()
    expect(tab.locator(".hit")).to_have_text(["Swarms"])
    expect(tab.locator("#q")).to_have_value("cardboard")
    tab.go_back()
    expect(tab.locator("main.home")).to_be_visible()
    tab.go_forward()
    expect(tab).to_have_title("cardboard – sitebee")


def test_keys_are_left_to_the_input_method_during_composition(tab, server):
    tab.keyboard.insert_text("honey ")
    expect(tab.locator(".hit")).to_have_count(10)
    asked = []
    tab.on("request", lambda request: "?q=" in request.url and asked.append(request.url))
    session = compose(tab, "fengmi")
    expect(tab.locator("#q")).to_be_focused()
    session.send("Input.insertText", {"text": "蜂蜜"})
    expect(tab.locator(".hit").first).to_have_text("蜂蜜的保存")
    assert asked and all("typing=1" in url and "fengmi" not in url for url in asked)


def test_typing_says_so_when_the_server_is_gone(tab, server):
    server.stop()
    server.thread.join()
    tab.keyboard.type("honey")
    expect(tab.get_by_role("status")).to_contain_text("could not be reached")


def test_a_site_is_proposed_and_approved(handbook, serve, new_tab):
    server, visitor, owner = serve(admin_token=TOKEN), new_tab(), new_tab()
    visitor.goto(server.url)
    visitor.get_by_role("link", name="Add your site").click()
    visitor.get_by_label("Site address").fill("meadow.test")
    visitor.get_by_role("button").click()
    expect(visitor.get_by_role("status")).to_contain_text("Waiting for approval")

    owner.goto(f"{server.url}admin")
    owner.get_by_label("Admin token").fill(TOKEN)
    owner.keyboard.press("Enter")
    owner.get_by_role("button", name="Approve meadow.test").click()
    expect(owner.locator("#sites")).to_contain_text("meadow.test")
    visitor.reload()
    expect(visitor.get_by_role("status")).to_contain_text("Accepted")


def test_the_dialog_searches_from_a_second_origin_whatever_its_styles(embedded):
    tab, server = embedded(style=HOSTILE_STYLE)
    assert len(server.get("embed.js").content) < 15_000
    tab.keyboard.press("Control+k")
    tab.keyboard.type("cardboard")
    expect(tab.get_by_role("option")).to_contain_text("Swarms")
    expect(tab.locator(".snippet")).to_have_css("font-size", "14px")
    expect(tab.locator(".snippet")).to_have_css("color", "rgb(33, 30, 24)")
    tab.keyboard.press("Enter")
    expect(tab).to_have_url("https://docs.test/swarms.html#catching")
    assert eventually(lambda: tab.wait_for_timeout(10) or counted(server)) == {"cardboard": 1}


def test_the_dialog_opens_from_the_hosts_button_and_shows_markup_as_text(embedded):
    tab, _ = embedded(body="<button data-sitebee-open>Find</button>")
    tab.get_by_role("button").click()
    tab.keyboard.insert_text("ignore")
    expect(tab.locator(".title")).to_have_text(f"Tags {MARKUP}")
    expect(tab.locator("mark")).to_have_text("ignore")  # after two emoji, which JavaScript counts double
    tab.keyboard.press("Escape")
    expect(tab.get_by_role("button")).to_be_focused()


def test_the_dialog_leaves_enter_to_the_input_method(embedded):
    tab, _ = embedded(locale="zh-CN")
    tab.get_by_role("button", name="搜索").click()
    tab.keyboard.insert_text("honey ")
    expect(tab.get_by_role("option")).to_have_count(8)
    asked = []
    tab.on("request", lambda request: asked.append(request.url))
    compose(tab, "fengmi").send("Input.insertText", {"text": "蜂蜜"})
    expect(tab.get_by_role("option", selected=True)).to_contain_text("蜂蜜的保存")
    assert asked and not any("fengmi" in url for url in asked)


def test_the_page_and_the_dialog_ask_a_visitor_over_the_rate_limit_to_wait(embedded, monkeypatch):
    monkeypatch.setenv("SITEBEE_REQUESTS_PER_MINUTE", "1")
    tab, server = embedded()
    page = tab.context.new_page()
    page.goto(server.url)
    page.get_by_role("searchbox").fill("honey")
    expect(page.get_by_role("status")).to_contain_text("Too many requests")
    tab.keyboard.press("Control+k")
    tab.keyboard.insert_text("honey")
    expect(tab.get_by_role("status")).to_contain_text("Too many searches")


def test_the_dialog_gets_nothing_on_an_origin_that_is_not_allowed(embedded):
    tab, _ = embedded(allowed=False)
    tab.keyboard.press("Meta+k")
    tab.keyboard.insert_text("honey")
    expect(tab.get_by_role("status")).to_have_text("Search is unavailable.")


@pytest.mark.parametrize("context", [{}, {"color_scheme": "dark", "locale": "ru", **PHONE}], ids=["desk", "dark phone"])
def test_every_page_fits_the_screen_and_axe_finds_nothing_serious(embedded, serve, axe, context):
    tab, _ = embedded(**context)
    tab.keyboard.press("Control+k")
    tab.keyboard.insert_text("hon")
    expect(tab.get_by_role("option")).to_have_count(8)
    assert axe(tab) == []

    server = serve(admin_token=TOKEN)
    server.post("submit", url="meadow.test")
    session = server.post("admin", token=TOKEN).cookies["sitebee_admin"]
    tab.context.add_cookies([{"name": "sitebee_admin", "value": session, "url": server.url}])
    width = tab.viewport_size["width"]
    for path in ("", "?q=hon&typing=1", "?q=cardbord", "?q=" + "q" * 90, "submit?url=meadow.test", "admin?why=a.test"):
        tab.goto(server.url + path)
        assert axe(tab) == [], path
        assert tab.evaluate("document.documentElement.scrollWidth") <= width, path
