"""Which cookies go back to a site: by RFC 6265, and only those that let us in."""

import secrets
import shutil
from importlib.util import find_spec

import pytest
from yarl import URL

from sitebee.crawler.fetch.cookies import CookieJar
from tests.conftest import require
from tests.website import Reply, page, redirect

NAMES = [f"p{number}" for number in range(8)]


@pytest.mark.parametrize(
    ("origin", "cookies", "to", "sent"),
    [
        ("http://a.test/my%20app/in", ["s=1; Path=/my%20app"], "http://a.test/my%20app/x", "s=1"),
        ("http://a.test/%D0%BF/in", ["s=1"], "http://a.test/%D0%BF/x", "s=1"),
        ("http://a.test/app/in", ["s=1; Path=/app"], "http://a.test/apple", ""),
        ("http://www.a.test/", ["s=1; Domain=.A.Test", "t=1"], "http://b.a.test/", "s=1"),
        ("http://a.test/", ["s=1; Domain=test"], "http://b.test/", ""),
        ("http://localhost/", ["s=1; Secure; Domain=LocalHost"], "http://localhost/", "s=1"),
        ("http://127.0.0.1/", ["s=1; Secure"], "http://127.0.0.1/", "s=1"),
        ("https://a.test/", ["s=1; Secure"], "http://a.test/", ""),
        ("http://a.test/", ["s=outer; Path=/", "s=inner; Path=/w"], "http://a.test/w/x", "s=inner; s=outer"),
        ("http://a.test/", ["s=1", "s=; Expires=Thu, 01-Jan-1970 00:00:01 GMT"], "http://a.test/", ""),
        ("http://a.test/", ["s=1; Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:01 GMT"], "http://a.test/", "s=1"),
        ("http://a.test/", ["s=1; Max-Age=x; Expires=never; Path=x", "path=2"], "http://a.test/", "s=1; path=2"),
    ],
)
def test_cookies_follow_rfc_6265(origin, cookies, to, sent):
    jar = CookieJar()
    jar.store(URL(origin, encoded=True), cookies)
    assert jar.header(URL(to, encoded=True)) == sent


def cookies_of(asked):
    return dict(pair.split("=") for pair in asked.headers.get("Cookie", "").split("; ") if pair)


def setting(cookie, location=None, body=""):
    return Reply(body, 302 if location else 200, {"Set-Cookie": f"{cookie}; Path=/", "Location": location})


def bilingual(kind):
    """Its first link switches to German."""
    german = set()

    def serve(asked):
        cookies = cookies_of(asked)
        word = "deutsch" if cookies.get("lang") == "de" or cookies.get("sid") in german else "english"
        if asked.path == "/":
            home = page("Home", f"front {word} " + "and so on " * 200, ["switch", "missing", "index.html", *NAMES])
            first = {"replaced": "lang=en", "on the server": f"sid={secrets.token_hex(4)}"}.get(kind)
            return setting(first, body=home) if first and not cookies else home
        if asked.path == "/switch":
            if kind == "on the server":
                german.add(cookies["sid"])
                return redirect("/", 302)
            if kind == "page" or (kind == "detour" and word == "deutsch"):
                return setting("lang=de", body=page("Sprache", "umgestellt"))
            return setting("lang=de", {"onward": "/unlinked", "detour": "/switch"}.get(kind, "/"))
        return page(asked.path, f"{word} {asked.path}") if asked.path[1:] in [*NAMES, "unlinked"] else Reply(status=404)

    return serve


def gated(kind):
    """Its pages need the cookie that /enter gives."""

    def serve(asked):
        is_in = cookies_of(asked).get("ok") == "1"
        if asked.path == "/":
            links = [*NAMES, "enter"] if kind == "found late" else ["de", "enter", *NAMES]
            return setting("ok=1", body=page("Home", "", NAMES)) if kind == "balancer" else page("Home", "", links)
        if asked.path == "/de":
            return setting("lang=de", "/")
        if asked.path == "/enter":
            return setting("ok=1", body=page("Lobby", "come in")) if kind == "lobby" else setting("ok=1", "/")
        if asked.path[1:] not in NAMES:
            return Reply(status=404)
        if is_in:
            return page(asked.path, f"{'deutsch' if 'lang' in cookies_of(asked) else 'admitted'} {asked.path[1:]}")
        shut = {"in place": page("Age", "Are you of age?", ["enter"]), "redirect": redirect("/enter", 302)}
        return shut.get(kind, Reply(status=403))

    return serve


SWITCHES = ["redirect", "onward", "page", "detour", "replaced", "on the server"]
GATES = ["403", "lobby", "redirect", "in place", "found late", "balancer"]


@pytest.fixture(scope="module")
def crawl(shared):
    sites = [shared.serve(f"switch {kind}", fallback=bilingual(kind)) for kind in SWITCHES]
    sites += [shared.serve(f"gate {kind}", fallback=gated(kind)) for kind in GATES]
    shared.crawl(*(site.url for site in sites))
    return shared


def count(crawl, word, name):
    return sum(hit.url.startswith(crawl.sites[name].url) for hit in crawl.search(word, limit=100).hits)


@pytest.mark.parametrize("kind", SWITCHES)
def test_a_link_that_sets_a_preference_changes_no_other_page(crawl, kind):
    assert count(crawl, "deutsch", f"switch {kind}") == 0 and count(crawl, "english", f"switch {kind}") >= len(NAMES)


@pytest.mark.parametrize("kind", GATES)
def test_a_cookie_that_lets_us_in_is_kept_and_brings_no_preference_along(crawl, kind):
    assert count(crawl, "admitted", f"gate {kind}") == len(NAMES)


@pytest.mark.parametrize("kind", ["redirect", "page", "on the server"])
def test_a_preference_behind_a_login_changes_no_other_page(crawls, kind):
    inner = bilingual(kind)

    def serve(asked):
        if asked.method == "POST":
            return setting(f"sid={secrets.token_hex(4)}", "/")
        form = "<form method=post><input type=password name=p></form>"
        return inner(asked) if "sid" in cookies_of(asked) else form

    crawls.crawl(crawls.serve("site", fallback=serve).url, "--login-env", "LOGIN", env={"LOGIN": "ann:pw"})
    assert (count(crawls, "deutsch", "site"), count(crawls, "english", "site")) == (0, len(NAMES) + 1)


def test_what_a_rendered_page_stores_changes_no_other_page(crawls):
    require(find_spec("scrapy_playwright") and shutil.which("chromium"), "the render extra and Chromium")
    shows = """<body><script>fetch('/word').then(answer => answer.text()).then(word => document.body.innerText =
        `A page that its script has written in ${localStorage.lang || document.cookie.slice(5) || word}.`)</script>"""
    switches = "<script>localStorage.lang = 'deutsch'; document.cookie = 'lang=deutsch'; fetch('/set')</script>"
    filler = "Enough words for a page to count as one that has settled."
    pages = {
        "/": page("Home", filler, ["switch"]),
        "/switch": page("Switch", filler, ["after"], head=switches),
        "/set": setting("lang=de"),
        "/word": lambda asked: "deutsch" if cookies_of(asked) else "english",
        "/after": shows,
    }
    crawls.crawl(crawls.serve("site", pages).url, "--render")
    assert crawls.found("english") == ["after"]
