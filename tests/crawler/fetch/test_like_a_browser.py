"""Sites that lean on what browsers do: cookies, exact Locations, sloppy heads and links in headers."""

import gzip
import time
from itertools import count

import pytest

from sitebee.crawler.fetch.wire.response_head import MAX_HEAD_BYTES
from tests.indexing.extract.samples import pdf, sitemap
from tests.website import Reply, page, raw, redirect

HTML = page("Sloppy", "tolerated").encode()
LENGTH = b"%d" % len(HTML)


def answer(*lines, body=HTML, status=b"HTTP/1.1 200 OK"):
    return raw(b"\r\n".join([status, b"Connection: close", *lines, b"", body]))


def in_pieces(asked):
    for piece in (b"HT", b"TP/1.1 200 OK\r\nConnection: close\r", b"\n\r", b"\n" + HTML):
        asked.connection.wfile.write(piece)
        time.sleep(0.02)


SLOPPY = {
    "many-headers": answer(*(b"X-%d: a" % number for number in range(2000))),
    "long-header": answer(b"Content-Security-Policy: " + b"a" * 100_000),
    "repeated-length": answer(*[b"Content-Length: " + LENGTH] * 2),
    "listed-length": answer(b"Content-Length: %s, %s" % (LENGTH, LENGTH)),
    "no-number": answer(b"Content-Length: unknown"),
    "length-and-chunks": answer(
        b"Content-Length: 3", *[b"Transfer-Encoding: chunked"] * 2, body=b"%x\r\n%s\r\n0\r\n\r\n" % (len(HTML), HTML)
    ),
    "x-gzip": answer(b"Content-Encoding: X-GZIP", body=gzip.compress(HTML)),
    "no-encoding": answer(b"Content-Encoding: UTF-8"),
    "bad-lines": answer(b"no colon", b"Bad Name: a", b"Spaced : a", b": a", b"X-Control: a\0\1b"),
    "bare-status": answer(status=b"\r\nhttp/1.1  200"),
    "early-hints": answer(status=b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\nHTTP/1.1 200 OK"),
    "in-pieces": in_pieces,
}
MALFORMED = {
    "two-lengths": answer(b"Content-Length: 5", b"Content-Length: " + LENGTH),
    "endless-head": answer(b"X: " + b"a" * MAX_HEAD_BYTES),
}
BROKEN_BODIES = {
    "cut": (b"Content-Length: 500", b"<p>Mov"),
    "bad-chunks": (b"Transfer-Encoding: chunked", b"Moved\r\n"),
    "bad-gzip": (b"Content-Encoding: gzip\r\nContent-Length: 5", b"Moved"),
}
# As we would spell it, and as the server insists.
SPELLINGS = {"/~ann": "/%7Eann", "/%D0%BF": "/%d0%bf", "/a%7Cb": "/a|b", "/q?a=%7B1%7D": "/q?a={1}"}


def with_cookie(name, reply, otherwise):
    return lambda asked: reply if f"{name}=1" in asked.headers.get("Cookie", "") else otherwise


def sets_cookie(name, location, status=302):
    return Reply(status=status, headers={"Location": location, "Set-Cookie": f"{name}=1; Path=/"})


def rotating():
    """Each answer brings a new session, and only the newest is any good."""
    numbers, current = count(1), [0]

    def serve(asked):
        if asked.headers["Cookie"] != f"theme=dark; session={current[0]}":
            return Reply(status=403)
        current[0] = next(numbers)
        return Reply(page(asked.path, f"rotated {asked.path}", "abc"), headers={"Set-Cookie": f"session={current[0]}"})

    return dict.fromkeys(["/", "/a", "/b", "/c"], serve)


@pytest.fixture(scope="module")
def crawl(shared):
    pages = {f"/{name}": reply for name, reply in (SLOPPY | MALFORMED).items()}
    for name, (header, body) in BROKEN_BODIES.items():
        pages[f"/{name}"] = answer(
            b"Location: /after-" + name.encode(), header, body=body, status=b"HTTP/1.1 301 Moved"
        )
    pages |= {ours: redirect(theirs) for ours, theirs in SPELLINGS.items()}
    pages |= {
        "/signed": redirect("/file?sig=%7e%2f"),
        "/web/": page("Archive", "", ["2020//page"]),
        "/members/": with_cookie("member", page("Members", "gated members"), redirect("/enter", 302)),
        "/report": Reply(
            pdf("yearly"),
            headers={
                "Content-Type": "application/pdf",
                "Link": [
                    '</a.css>; rel=preload; title="a, </no>; rel=next"',
                    "</report-de>; rel=alternate; hreflang=de",
                ],
            },
        ),
        "/print": Reply(page("Story", "onestory to print"), headers={"Link": '</story>; REL="canonical"'}),
        "/unfollowed": Reply(page("Shy"), headers={"Link": "</no>; rel=next", "X-Robots-Tag": "nofollow"}),
        "/refresh": Reply(page("Wait", "interim"), headers={"Refresh": "0; url=/refreshed"}),
        "/slow": Reply(page("Slow", "lingering"), headers={"Refresh": "60;URL='/later'"}),
        "/reloading": Reply(page("Live", "lingering live"), headers={"Refresh": "5"}),
        "/temporary": redirect("/elsewhere", 302),
        "/loop-a": sets_cookie("a", "/loop-b"),
    }
    links = list(pages)
    pages |= {f"/after-{name}": page(name, f"arrived {name}") for name in BROKEN_BODIES}
    pages |= {path: page("Exact", f"insisted {path}") for path in [*SPELLINGS.values(), "/file?sig=%7e%2f"]}
    pages |= {f"/{name}": page(name, f"headed {name}") for name in ("report-de", "refreshed", "later")}
    pages |= {
        "/": page("Home", "", links),
        "/web/2020//page": page("Kept", "doubled"),
        "/enter": sets_cookie("member", "/members/"),
        "/story": page("Story", "onestory"),
        "/elsewhere": page("Elsewhere", "moved"),
        "/loop-b": sets_cookie("b", "/loop-a"),
    }
    site = shared.serve("site", pages)
    gate = {"/init": sets_cookie("seen", "/"), "/a": with_cookie("seen", page("A", "gated inner"), Reply(status=403))}
    shared.serve("gate", gate | {"/": with_cookie("seen", page("Home", "gated home", ["a"]), redirect("/init", 302))})
    shared.serve(
        "outer gate",
        {
            "/docs/": with_cookie("seen", page("Docs", "gated docs"), redirect("/check", 307)),
            "/check": sets_cookie("seen", "/docs/"),
        },
    )
    index = "<sitemapindex><sitemap><loc>/part.xml</loc></sitemap></sitemapindex>"
    store = shared.serve(
        "store", {"/robots.txt": Reply(status=403), "/index.xml": index, "/own": page("Own", "mapped")}
    )
    store.pages["/part.xml"] = sitemap(f"{site.url}unlinked", f"{store.url}own")
    busy = shared.serve("busy", {"/robots.txt": "User-agent: *\nCrawl-delay: 9999"})
    site.pages["/robots.txt"] = f"Sitemap: {busy.url}map.xml\nSitemap: {store.url}index.xml"
    site.pages["/unlinked"] = page("Unlinked", "mapped")
    shared.crawl(site.url, shared.sites["gate"].url, f"{shared.sites['outer gate'].url}docs/")
    return shared


@pytest.mark.parametrize("name", SLOPPY)
def test_a_head_that_browsers_accept_is_accepted(crawl, name):
    assert crawl.reason(f"/{name}") in ("indexed", "duplicate")


@pytest.mark.parametrize("name", MALFORMED)
def test_a_head_that_browsers_refuse_is_refused(crawl, name):
    assert crawl.why(f"/{name}").detail == "malformed response"


def test_a_redirect_counts_whatever_its_body(crawl):
    assert sorted(crawl.found("arrived")) == sorted(f"after-{name}" for name in BROKEN_BODIES)


def test_a_location_is_requested_as_sent_and_stored_in_the_standard_spelling(crawl):
    assert sorted(crawl.found("insisted")) == sorted([*(path[1:] for path in SPELLINGS), "file?sig=~%2F"])


def test_a_doubled_slash_is_kept(crawl):
    assert crawl.found("doubled") == ["web/2020//page"]


def test_a_detour_for_a_cookie_leads_back_to_the_page_and_the_cookie_lasts(crawl):
    assert sorted(crawl.found("gated")) == ["", "a", "docs/", "members/"]


def test_a_temporary_redirect_costs_no_extra_request_and_a_loop_is_still_a_loop(crawl):
    assert crawl.sites["site"].paths.count("/elsewhere") == 1 and crawl.why("/elsewhere").indexed
    assert "redirect loop" in (crawl.reason("/loop-a"), crawl.reason("/loop-b"))


def test_link_and_refresh_headers_are_followed(crawl):
    assert sorted(crawl.found("headed")) == ["later", "refreshed", "report-de"]
    assert (crawl.found("interim"), sorted(crawl.found("lingering"))) == ([], ["reloading", "slow"])
    assert crawl.found("onestory") == ["story"]
    assert not {"/no", "/a.css"} & set(crawl.sites["site"].paths)


def test_a_sitemap_on_another_host_counts_when_robots_txt_names_it_but_widens_no_scope(crawl):
    assert crawl.found("mapped") == ["unlinked"]
    assert crawl.sites["store"].paths == ["/robots.txt", "/index.xml", "/part.xml"]


def test_a_long_wait_on_a_sitemaps_host_does_not_defer_the_site(crawl):
    assert "map.xml was not read in full: its host asks for a wait" in crawl.printed


def test_a_session_cookie_from_the_owner_may_rotate(crawls):
    site = crawls.serve("site", rotating())
    crawls.crawl(site.url, "--cookie-env", "COOKIE", env={"COOKIE": "theme=dark; session=0"})
    assert len(crawls.found("rotated")) == 4


def test_a_304_with_a_new_directive_leads_to_a_full_fetch(crawls):
    reply = Reply(page("Home", "quotable words"))
    site = crawls.serve("site", {"/": reply})
    crawls.crawl(site.url)
    reply.headers["X-Robots-Tag"] = "nosnippet"
    crawls.crawl(site.url)
    assert [asked.status for asked in site.log if asked.path == "/"] == [200, 304, 200]
    assert crawls.search("quotable").hits[0].snippet == ""


def test_odd_cookies_go_back_as_they_came_and_none_spoils_a_request(crawls):
    kept = ['json={"a":1,"b":[2]}', "spaced=a b", 'quoted="a b"', "base64=YQ==", "a[b]=1", "empty=", "sub=1"]
    odd = ["latin=\xe9", "nameless", "huge=" + "x" * 9000, "gone=1; Max-Age=0", "far=1; Domain=other.test"]
    cookies = [f"{cookie}; Path=/; Priority=High; SameSite=Lax" for cookie in kept + odd]
    site = crawls.serve("site", {"/": Reply(page("Home", "", "a"), headers={"Set-Cookie": cookies}), "/a": page("A")})
    crawls.crawl(site.url)
    sent = site.log[-1].headers["Cookie"].split("; ")
    assert crawls.why("/a").indexed and set(kept) <= set(sent)
    assert not any(pair.startswith(("huge", "gone", "far")) for pair in sent)


def test_a_page_that_sets_a_cookie_and_reloads_is_asked_for_again(crawls):
    waits = {
        "bare": ("<meta http-equiv=refresh content=0>Checking", {}),
        "named": ("<meta http-equiv=refresh content='1; url=/named'>Checking", {}),
        "header": ("Checking", {"Refresh": "0"}),
        "script": ("<script>window.location.reload()</script>", {}),
    }
    pages = {
        f"/{name}": with_cookie(name, page(name, "admitted"), Reply(body, headers=more | {"Set-Cookie": f"{name}=1"}))
        for name, (body, more) in waits.items()
    }
    live = Reply(page("Scores", "admitted", head="<meta http-equiv=refresh content=5>"), headers={"Set-Cookie": "a=1"})
    site = crawls.serve("site", {"/": page("Home", "front", [*waits, "live"]), "/live": live, **pages})
    crawls.crawl(site.url)
    assert (len(crawls.found("admitted")), site.paths.count("/live")) == (5, 2)
