"""Sessions that end in the middle of a run, on sites that show anonymous visitors a teaser in any language."""

import secrets

import pytest

from sitebee.crawler.sources.web.login.logouts import link_name
from tests.website import Reply, page, redirect

PAGES = 12
FORM = "<title>Tor</title><form method=post><input name=u><input type=password name=p></form>"
ENV = {"LOGIN": "ann:pw", "COOKIE": "sid=given", "TOKEN": "given", "SITEBEE_CONNECTIONS": "4"}


class Paper:
    """A session answers `lasts` requests. Following /abmelden ends it in the way that `logout` names."""

    def __init__(self, logout="", *, lasts=10_000, is_first=False, open_home=False, has_menu=True):
        self.logout, self.lasts, self.is_first = logout, lasts, is_first
        self.open_home, self.has_menu = open_home, has_menu
        self.token = lambda: secrets.token_hex(8)
        self.sessions, self.edition, self.logouts = {"given": lasts}, "first", 0

    def __call__(self, asked):
        path = asked.path.partition("?")[0]
        if path == "/tor":
            if asked.method == "GET":
                return FORM
            self.sessions[sid := secrets.token_hex(8)] = self.lasts
            return Reply(status=303, headers={"Location": "/danke", "Set-Cookie": f"sid={sid}"})
        if path not in ("/", "/abmelden") and not path[1:].isdigit():
            return Reply(status=404)
        sid = asked.headers.get("X-Token") or asked.headers.get("Cookie", "").removeprefix("sid=")
        is_member = self.sessions.get(sid, 0) > 0
        self.sessions[sid] = self.sessions.get(sid, 0) - 1
        if path == "/abmelden":
            self.logouts += is_member
            if self.logout != "cookie only":
                self.sessions[sid] = 0
            cookie = {"clears": "sid=; Max-Age=0", "cookie only": "sid=; Max-Age=0", "replaces": "sid=nobody"}
            headers = {"Set-Cookie": cookie.get(self.logout)}
            if self.logout == "page":
                return page("Tschüss", "Bis bald.", ["/tor"])
            return Reply(status=302, headers=headers | {"Location": "/"})
        logout = [f"/abmelden?t={self.token()}"] if self.logout else []
        menu = (logout if is_member else ["/tor"]) if self.has_menu else []
        if path == "/":
            links, menu = list(range(PAGES)), logout if self.open_home else menu
            return page("Zeitung", "Willkommen", [*menu, *links] if self.is_first else [*links[:6], *menu, *links[6:]])
        lead = f"Vorspann von Artikel {path[1:]}."
        return page(f"Artikel {path[1:]}", f"{lead} Volltext {self.edition} n{path[1:]}." if is_member else lead, menu)


def flags(kind, site):
    form = ["--login-env", "LOGIN", "--login-url", f"{site.url}tor"]
    return {"form": form, "cookie": ["--cookie-env", "COOKIE"], "header": ["--header-env", "X-Token=TOKEN"]}[kind]


def teasers(crawls):
    return set(crawls.found("vorspann", limit=50)) - set(crawls.found("volltext", limit=50))


def whole(crawls, edition):
    return len(crawls.found(f'"volltext {edition}"', limit=50))


@pytest.mark.parametrize(
    "paper",
    [
        {"lasts": 7},
        {"lasts": 4, "has_menu": False},
        {"logout": "clears"},
        {"logout": "replaces", "is_first": True},
        {"logout": "cookie only"},
        {"logout": "silent"},
        {"logout": "page", "is_first": True},
        {"logout": "silent", "is_first": True, "open_home": True},
    ],
    ids=str,
)
def test_a_form_login_reads_every_page_whole_and_learns_the_logout_link(crawls, paper):
    site = crawls.serve("site", fallback=(paper := Paper(**paper)))
    crawls.crawl(site.url, *flags("form", site), env=ENV)
    assert whole(crawls, "first") == PAGES
    paper.edition, paper.logouts = "second", 0
    crawls.crawl(site.url, env=ENV)
    assert (whole(crawls, "second"), paper.logouts, crawls.found("bald")) == (PAGES, 0, [])


@pytest.mark.parametrize(("kind", "has_menu"), [("cookie", True), ("header", False)])
def test_a_session_that_cannot_be_renewed_fails_the_run_and_stores_no_teaser(crawls, kind, has_menu):
    site = crawls.serve("site", fallback=(paper := Paper(lasts=9, has_menu=has_menu)))
    assert "The login was refused" in crawls.crawl(site.url, *flags(kind, site), env=ENV, succeeds=False)
    assert not teasers(crawls)
    paper.sessions["given"] = 10_000
    crawls.crawl(site.url, env=ENV)
    paper.edition = "second"
    for lasts in (8, 0):
        paper.sessions["given"] = lasts
        assert "The login was refused" in crawls.crawl(site.url, env=ENV, succeeds=False)
        assert whole(crawls, "first") + whole(crawls, "second") == PAGES


@pytest.mark.parametrize(("logout", "is_first"), [("clears", True), ("silent", False), ("page", False)])
def test_a_logout_link_costs_a_given_cookie_little_and_is_then_left_alone(crawls, logout, is_first):
    site = crawls.serve("site", fallback=(paper := Paper(logout, is_first=is_first)))
    crawls.crawl(site.url, *flags("cookie", site), env=ENV, succeeds=None if logout == "page" else True)
    assert not teasers(crawls) and paper.logouts == (logout != "clears")
    for _ in range(1 + (logout == "page")):
        paper.sessions["given"], paper.logouts = 10_000, 0
        crawls.crawl(site.url, env=ENV)
        assert whole(crawls, "first") == PAGES
    assert paper.logouts == 0


def test_a_logout_link_is_learnt_whatever_its_token_looks_like(crawls):
    site = crawls.serve("site", fallback=(paper := Paper("silent")))
    paper.token = lambda: f"Q-{secrets.token_hex(3)}"
    crawls.crawl(site.url, *flags("form", site), env=ENV)
    assert whole(crawls, "first") == PAGES and paper.logouts < PAGES
    paper.logouts = 0
    crawls.crawl(site.url, env=ENV)
    assert paper.logouts == 0


def test_the_message_names_a_logout_by_its_query_and_without_its_token():
    assert link_name("https://wiki.test/?do=ende&t=Q-1a2b3c") == "https://wiki.test/?do=ende&t="


def test_no_page_is_blamed_for_a_session_that_happens_to_run_out(crawls):
    site = crawls.serve("site", fallback=(paper := Paper(open_home=True, has_menu=False)))
    for lasts in (2, 7, 9, 10, 11):
        paper.sessions["given"] = lasts
        crawls.crawl(site.url, *flags("cookie", site), env=ENV, succeeds=None)
        assert not teasers(crawls)
    paper.sessions["given"] = 10_000
    crawls.crawl(site.url, env=ENV)
    assert whole(crawls, "first") == PAGES


def test_teasers_do_not_replace_pages_that_were_stored_before_any_witness_was_known(crawls):
    site = crawls.serve("site", fallback=(paper := Paper(has_menu=False)))
    crawls.crawl(site.url, *flags("cookie", site), env=ENV)
    crawls.update_sites(login_memory=None)
    paper.sessions["given"] = 0
    assert "The login was refused" in crawls.crawl(site.url, env=ENV, succeeds=False)
    assert whole(crawls, "first") == PAGES


def test_pages_that_carry_the_members_links_cost_no_further_request(crawls):
    def serve(asked):
        menu = ["/konto"] if "given" in asked.headers.get("Cookie", "") else ["/tor"]
        is_page = asked.path[1:].isdigit() or asked.path in ("/", "/konto")
        return page(asked.path, f"Text {asked.path}", [*range(60), *menu]) if is_page else redirect("/")

    site = crawls.serve("site", fallback=serve)
    crawls.crawl(site.url, *flags("cookie", site), env=ENV)
    assert len(site.log) < 62 + 25
