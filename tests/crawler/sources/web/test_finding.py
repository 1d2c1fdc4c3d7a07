"""Which pages a crawl finds, and which it leaves alone."""

import gzip
from urllib.parse import quote

import pytest

from tests.indexing.extract.samples import sitemap
from tests.website import Reply, page, redirect


@pytest.fixture(scope="module")
def crawl(shared):
    other, site = shared.serve("other", fallback=page("Other")), shared.serve("site")
    secret = shared.write({"secret.html": page("Local", "localfile")}) / "secret.html"
    docs = f"{site.origin}/docs"

    def cookie_wall(asked):
        wall = Reply(status=302, headers={"Location": "/docs/cookie", "Set-Cookie": "seen=1; Path=/"})
        return page("Cookie", "behindcookie") if asked.headers["Cookie"] == "seen=1" else wall

    links = ["a", "a#part", "%61?utm_source=x", "Node.js", "my page", "中文", "frames", "refresh", "moved", "cookie"]
    links += ["dir", "dir/", "dir/index.html", "print", "article", "to-home-1", "to-home-2", "syndicated", "gbk-move"]
    links += ["/outside", "away", "up", "to-file", other.url, secret.as_uri(), "http://[bad", "missing", "session"]
    copy = page("Folder", "samefolder")
    site.pages = {
        "/robots.txt": "Sitemap: /index.xml\nUser-agent: *\nDisallow: /docs/no",
        "/index.xml": "<sitemapindex>"
        + "".join(f"<sitemap><loc>/{name}</loc></sitemap>" for name in ("map.gz", "map.txt", "bad.gz", "index.xml"))
        + "</sitemapindex>",
        "/map.gz": gzip.compress(
            sitemap(f"{docs}/mapped?a=1&b=2", f"{docs}/no", "/outside", other.url, secret.as_uri()).encode()
        ),
        "/map.txt": f"{docs}/listed\n",
        "/bad.gz": b"\x1f\x8b" + b"junk" * 9,
        "/docs": redirect("/docs/"),
        "/docs/": page("Home", "front", links, "<link rel=alternate type=application/rss+xml href=feed>"),
        "/docs/feed": f"<rss><channel><item><link>{docs}/post</link></item></channel></rss>",
        "/docs/frames": "<frameset><frame src=framed></frameset>",
        "/docs/refresh": page("Moved", head="<meta http-equiv=refresh content='0;url=refreshed'>"),
        "/docs/moved": redirect("arrived", 302),
        "/docs/gbk-move": redirect("中".encode("gbk").decode("latin-1")),
        "/docs/session": redirect("session;jsessionid=A1"),
        "/docs/cookie": cookie_wall,
        "/docs/away": redirect(other.url),
        "/docs/up": redirect("/outside"),
        "/docs/to-file": redirect(secret.as_uri()),
        "/docs/dir": copy,
        "/docs/dir/": copy,
        "/docs/dir/index.html": copy,
        "/docs/article": page("Article", "the story of onearticle"),
        "/docs/print": page("Article", "the story of onearticle, to print", head="<link rel=canonical href=article>"),
        "/docs/syndicated": page("Syndicated", "ownwords", head=f"<link rel=canonical href={other.url}>"),
        "/outside": page("Outside"),
    }
    for number in (1, 2):
        site.pages[f"/docs/to-home-{number}"] = page(
            f"T{number}", f"aimed {number}", head="<link rel=canonical href=./>"
        )
    for name in [*REACHED, "no"]:
        site.pages[f"/docs/{name}"] = page(f"About {name}", f"reached {name}")
    shared.crawl(f"{site.host}/docs")
    return shared


REACHED = ["a", "Node.js", "my%20page", quote("中文"), "framed", "refreshed", "arrived", "%D6%D0", "mapped?a=1&b=2"]
REACHED += ["listed", "post", "session;jsessionid=A1"]


def test_links_frames_redirects_sitemaps_and_feeds_all_lead_to_pages(crawl):
    assert sorted(crawl.found("reached")) == sorted(f"docs/{name.partition(';')[0]}" for name in REACHED)


def test_spellings_of_one_url_are_fetched_once(crawl):
    assert [path for path in crawl.sites["site"].paths if path.startswith(("/docs/a?", "/docs/%61"))] == []
    assert crawl.sites["site"].paths.count("/docs/a") == 1


def test_no_link_redirect_or_sitemap_leads_to_another_port_or_out_of_the_folder(crawl):
    assert crawl.sites["other"].paths == []
    assert "/outside" not in crawl.sites["site"].paths
    assert crawl.why("/outside").detail == "it is outside /docs/"


def test_no_link_redirect_or_sitemap_leads_to_a_local_file(crawl):
    assert crawl.found("localfile") == []
    assert "not to http or https" in crawl.why("/docs/to-file").detail


def test_sitemap_entries_obey_robots_txt(crawl):
    assert "/docs/no" not in crawl.sites["site"].paths


def test_a_corrupt_sitemap_is_reported_and_costs_only_itself(crawl):
    assert "bad.gz was not read" in crawl.printed


def test_a_server_that_redirects_until_it_sees_its_cookie_is_satisfied(crawl):
    assert crawl.found("behindcookie") == ["docs/cookie"]


def test_one_page_under_several_urls_is_one_hit(crawl):
    assert len(crawl.found("samefolder")) == 1
    assert crawl.found("onearticle") == ["docs/article"]


def test_a_canonical_aimed_off_the_site_or_at_the_home_page_loses_nothing(crawl):
    assert sorted(crawl.found("aimed OR ownwords")) == ["docs/syndicated", "docs/to-home-1", "docs/to-home-2"]


def test_why_names_the_page_that_holds_a_broken_link(crawl):
    answer = crawl.why("/docs/missing")
    assert (answer.reason, answer.linked_from) == ("not found", [f"{crawl.sites['site'].origin}/docs/"])


def test_why_explains_urls_that_were_never_fetched(crawl):
    assert (crawl.reason("/docs/unlinked"), crawl.reason("/docs/style.css")) == ("not discovered", "not a page")
    assert crawl.reason("/", "other") == "out of scope"


def tree(asked):
    is_page = asked.path.strip("/lr") == ""
    return page(f"Node {asked.path}", "node", [f"{asked.path}l", f"{asked.path}r"]) if is_page else Reply(status=404)


def test_the_depth_limit_is_exact_and_holds_for_sitemap_entries(crawls):
    site = crawls.serve("site", {"/sitemap.xml": sitemap("/rrrr")}, fallback=tree)
    crawls.crawl(site.url, "--depth", 2)
    assert sorted(crawls.found("node")) == ["", "l", "ll", "lr", "r", "rl", "rr", "rrrr", "rrrrl", "rrrrr"]
    assert crawls.reason("/lll") == "depth limit"


def test_the_page_limit_keeps_the_nearest_pages_and_says_what_it_cost(crawls):
    site = crawls.serve("site", fallback=tree)
    assert "The page limit (max_pages = 7) left 8 URLs unvisited" in crawls.crawl(site.url, "--max-pages", 7)
    assert sorted(crawls.found("node")) == ["", "l", "ll", "lr", "r", "rl", "rr"]
    assert crawls.reason("/lll") == "not reached"


def test_the_time_limit_ends_an_endless_crawl_and_says_so(crawls):
    site = crawls.serve("site", fallback=tree)
    assert "The time limit" in crawls.crawl(site.url, "--max-time", "1s", env={"SITEBEE_DELAY": "0.05"})


def test_seeds_that_go_nowhere_say_why(crawls):
    other = crawls.serve("other")
    moved = crawls.serve("moved", {"/": redirect(other.url)})
    lone = crawls.serve("lone", {"/docs/intro": page("Intro", "text", ["setup"])})
    shell = crawls.serve("shell", {"/": "<title>App</title><div id=root></div><script src=a.js></script>"})
    closed = crawls.serve("closed", {"/robots.txt": "User-agent: *\nDisallow: /"})
    crawls.crawl(moved.url, f"{lone.url}docs/intro", shell.url, closed.url, succeeds=False)
    assert f"redirects to {other.url}" in crawls.said_of("moved")
    assert other.paths == []
    assert "Links outside /docs/intro/ were not followed" in crawls.said_of("lone")
    assert "JavaScript" in crawls.said_of("shell")
    assert "robots.txt" in crawls.said_of("closed")


def test_www_is_the_same_site_and_subdomains_are_an_option(crawls):
    site = crawls.serve("site")
    host = f"bee.localhost:{site.port}"
    links = [f"http://WWW.{host}/twin", f"https://{host}/secure", f"http://blog.{host}/post"]
    site.pages = {"/": page("Home", "hive", links)} | {
        f"/{name}": page(name, "hive") for name in ("twin", "secure", "post")
    }
    crawls.crawl(f"http://{host}")
    assert sorted(crawls.found("hive")) == ["", "secure", "twin"]
    crawls.crawl(f"http://{host}", "--subdomains")
    assert "post" in crawls.found("hive")


def test_a_seed_that_refreshes_to_its_www_twin_is_followed(crawls):
    site = crawls.serve("site")
    host = f"bee.localhost:{site.port}"
    refresh = page("Moved", head=f"<meta http-equiv=refresh content='0;url=http://www.{host}/'>")
    site.pages["/"] = lambda asked: refresh if asked.headers["Host"] == host else page("Home", "hive")
    crawls.crawl(f"http://{host}")
    assert crawls.search("hive").hits[0].url == f"http://www.{host}/"


def test_the_usual_sitemap_is_tried_when_the_named_one_is_gone(crawls):
    pages = {"/robots.txt": "Sitemap: /old.xml", "/sitemap.xml": sitemap("/a"), "/": page("Home"), "/a": page("Orphan")}
    assert "old.xml was not read in full: HTTP 404" in crawls.crawl(crawls.serve("site", pages).url)
    assert crawls.found("orphan") == ["a"]


def test_dates_in_sitemaps_and_feeds_bring_forward_pages_that_are_not_due(crawls):
    names = ["mapped", "post", "quiet"]
    site = crawls.serve("site", {f"/{name}": page(name, "old") for name in names})
    site.pages["/"] = page("Home", "", [*names, "feed"])
    site.pages["/feed"] = "<feed></feed>"
    for _ in range(2):  # a new page is always due at the next run
        crawls.crawl(site.url)
    site.pages |= {f"/{name}": page(name, f"old, and revised {name}") for name in names}
    site.pages["/sitemap.xml"] = sitemap("/mapped", changed="2100-01-01")
    site.pages["/feed"] = "<feed><entry><link href='/post'/><updated>2100-01-01T10:00:00Z</updated></entry></feed>"
    crawls.update_sites(due_at=0)
    crawls.run("recrawl")
    assert sorted(crawls.found("revised")) == ["mapped", "post"]
