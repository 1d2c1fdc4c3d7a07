"""Options by which an owner overrules, or adds to, what a site asks of crawlers."""

import time
from email.utils import formatdate
from urllib.parse import parse_qs, urlsplit

import pytest

from sitebee.indexing.extract.extractor import read
from sitebee.indexing.extract.source import Rules, Source
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.pages import load_states
from sitebee.indexing.store.site_rows import select_sites
from sitebee.indexing.urls.scope import Patterns
from sitebee.indexing.urls.wiki_links import page_meant
from sitebee.settings.options import Options
from sitebee.settings.site_options import DAY
from tests.website import Reply, page

NOINDEX, NEITHER = '<meta name="robots" content="noindex">', '<meta name="robots" content="noindex,nofollow">'


def indexed(crawls, paths, name="site"):
    return [path for path in paths if crawls.why(path, name).indexed]


@pytest.mark.parametrize(
    ("pattern", "folder", "matched", "unmatched"),
    [
        ("/$", "", ["/", "/index.html"], ["/a", "/a/", "/?p=2"]),
        ("/blog/$", "", ["/blog/"], ["/blog/post", "/en/blog/"]),
        (".pdf$", "", ["/a/b.pdf"], ["/a.pdf.html", "/a.pdf?x=1"]),
        ("/tag/*/$", "", ["/tag/a/"], ["/tag/a/b"]),
        ("/Outer$Inner", "", ["/Outer$Inner.html"], ["/Outer"]),
        ("/price%24", "", ["/price$", "/price$s"], ["/price"]),
        ("/$", "https://a.test/docs/", ["/docs/", "/docs/index.html"], ["/docs/a.html", "/docs/a/"]),
        ("/blog/$", "file:///srv/site/", ["/srv/site/blog/index.html"], ["/srv/site/blog/a.html"]),
        ("e$", "file:///srv/site/", ["/srv/site/readme"], ["/srv/site/a.html"]),
    ],
)
def test_a_dollar_ends_a_pattern(pattern, folder, matched, unmatched):
    assert list(filter(Patterns((pattern,), folder).match, matched + unmatched)) == matched


def test_follow_only_pages_lead_to_others_and_come_back_without_the_pattern(crawls):
    lists = {f"/list/{n}": page(f"List {n}", f"Entries {n}.", ["/post"]) for n in range(4)}
    site = crawls.serve("site", {"/": page("Home", "Hello.", lists), "/post": page("Post", "Words."), **lists})
    crawls.crawl(site.url)
    crawls.crawl(site.url, "--follow-only", "/list/", "--follow-only", "/$", "--include", "/post")
    assert indexed(crawls, site.pages) == ["/post"]
    assert crawls.reason("/list/1") == Fate.FOLLOW_ONLY.label
    assert [asked.status for asked in site.log if asked.path == "/post"] == [200, 304]
    crawls.crawl(site.url, "--follow-only", "", "--include", "")
    assert indexed(crawls, site.pages) == list(site.pages)


def test_follow_only_pages_leave_without_waiting_for_a_crawl(crawls):
    pages = {"/": page("Home", "Hello.", ["/list"]), "/list": page("List", "Entries.", ["/post"])}
    site = crawls.serve("site", pages | {"/post": page("Post", "Words.")})
    crawls.crawl(site.url)
    crawls.run("sites", "add", site.url, "--follow-only", "/list")
    assert indexed(crawls, site.pages) == ["/", "/post"]
    crawls.crawl(site.url, "--follow-only", "")
    assert indexed(crawls, site.pages) == list(site.pages)
    crawls.crawl(site.url, "--follow-only", "/post", "--max-pages", "1")
    assert indexed(crawls, site.pages) == ["/", "/list"]


def test_a_folder_and_its_preview_take_the_owners_word(crawls, tmp_path):
    (folder := tmp_path / "site").mkdir()
    for name, head in {"index": "", "a": NOINDEX, "b": ""}.items():
        (folder / f"{name}.html").write_text(page(name, f"The {name} page.", head=head))
    printed = crawls.run("index", folder, "--follow-only", "/$", "--follow-only", "/nowhere", "--ignore-noindex")
    assert "Indexed: 2 pages" in printed
    assert "--follow-only /nowhere matched nothing" in printed
    assert Fate.FOLLOW_ONLY.label in crawls.run("preview", folder / "index.html", succeeds=False)
    assert "The a page." in crawls.run("preview", folder / "a.html")


def test_a_closed_site_names_the_flags_and_they_work_both_ways(crawls):
    site = crawls.serve("site", {"/robots.txt": "User-agent: *\nDisallow: /secret", "/secret": page("Secret", "No.")})
    site.pages["/"] = page("Home", "Hello.", ["/a", "/b", "/secret"], NEITHER)
    site.pages["/a"] = Reply(page("A", "Ant.") + '<a rel="nofollow" href="/c">c</a>', headers={"X-Robots-Tag": "none"})
    site.pages |= {"/b": page("B", "Bee.", head=NOINDEX), "/c": page("C", "Cat.")}
    paths = ["/", "/a", "/b", "/c"]
    printed = crawls.crawl(site.url, succeeds=False)
    assert "--ignore-noindex" in printed
    assert "--ignore-nofollow" in printed
    assert "--ignore-no" not in crawls.crawl(site.url, "--ignore-noindex", "--ignore-nofollow")
    assert indexed(crawls, paths) == paths
    crawls.crawl(site.url, "--no-ignore-noindex")
    assert indexed(crawls, paths) == ["/c"]
    assert "--ignore-nofollow" in crawls.crawl(site.url, "--ignore-noindex", "--no-ignore-nofollow")
    assert indexed(crawls, paths) == ["/"]
    assert "/secret" not in site.paths


def test_a_proposed_site_has_neither_flag(crawls):
    crawls.run("sites", "add", "example.test", "--ignore-noindex", "--ignore-nofollow")
    crawls.update_sites(submitted=True)
    with Store(Options(data=str(crawls.data))) as store, store.read() as db:
        assert Rules.of(select_sites(db)[0].options) == Rules()


@pytest.mark.parametrize(
    ("matter", "fate"),
    [("robots: noindex", Fate.INDEXED), ("noindex: true", Fate.INDEXED), ("search: false", Fate.NOINDEX)],
)
def test_a_page_kept_out_of_site_search_stays_out(matter, fate):
    body = f"---\n{matter}\n---\nText.".encode()
    assert read(Source("https://a.test/a.md", body, "markdown", rules=Rules(ignore_noindex=True))).fate is fate


def test_versions_can_be_told_apart_again(crawls, tmp_path):
    for version in ("1.0", "2.0"):
        (folder := tmp_path / "site" / version).mkdir(parents=True)
        for name in ("install", "usage", "faq", "kettle"):
            (folder / f"{name}.html").write_text(page(name, f"On {name} " + f"in{version[0]} " * 3 + version))
    for flag, hits in (("--versions", 1), ("--no-versions", 2), ("--versions", 1)):
        crawls.run("index", tmp_path / "site", flag)
        assert crawls.run("search", "kettle").count("kettle.html") == hits


@pytest.mark.parametrize(
    ("link", "front", "meant"),
    [
        ("/doku.php?do=diff&id=a:b&rev=1758963600", "/", "/doku.php?id=a:b"),
        ("/a/b?do=revisions&rev=1758963600", "/", "/a/b"),
        ("/w/index.php?diff=9&oldid=8&title=A/B", "/wiki/Main_Page", "/wiki/A/B"),
        ("/index.php?diff=0&title=A", "/index.php/Main_Page", "/index.php/A"),
        ("/index.php?diff=9&oldid=8&title=A", "/index.php?title=Main_Page", "/index.php?title=A"),
        ("/changeset?rev=12", "/", "/changeset?rev=12"),
        ("/index.php?title=A", "/wiki/Main_Page", "/index.php?title=A"),
    ],
)
def test_an_entry_in_a_wikis_feed_means_the_page(link, front, meant):
    assert page_meant(f"https://a.test{link}", f"https://a.test{front}") == f"https://a.test{meant}"


class Wiki:
    """Marks pages, and lists their changes, as DokuWiki does."""

    def __init__(self, crawls, name):
        self.site = crawls.serve(name, fallback=self.answer)
        self.ages, self.hidden = {"start": 0, "fresh": 1, "linked": 30, "hidden": 0}, {"hidden"}
        self.delay, self.feed_status = 5, 200

    def answer(self, asked):
        path, query = urlsplit(asked.path).path, parse_qs(urlsplit(asked.path).query)
        if path == "/feed.php":
            # Its edits are minor ones.
            items = "".join(
                f"<item><link>{self.site.url}doku.php?id={name}&amp;rev=1758963600&amp;do=diff</link>"
                f"<pubDate>{formatdate(time.time() - age * DAY)}</pubDate></item>"
                for name, age in self.ages.items()
                if name not in self.hidden and "minor" in query
            )
            return Reply(f"<rss><channel>{items}</channel></rss>", self.feed_status, {"Content-Type": "text/xml"})
        if path not in ("/", "/doku.php"):
            return Reply(status=404)
        [name] = query.get("id", ["start"])
        robots = "noindex,nofollow" if self.ages[name] < self.delay or name in self.hidden else "index,follow"
        head = (
            f'<meta name="generator" content="DokuWiki"><meta name="robots" content="{robots}">'
            f'<link rel="alternate" type="application/rss+xml" href="/feed.php"><link rel=canonical href={asked.path}>'
        )
        links = {"start": ["fresh", "hidden"], "fresh": ["linked"]}.get(name, [])
        return page(name, f"The text of {name}.", [f"/doku.php?id={link}" for link in links], head)


WIKI_PAGES = ["/", "/doku.php?id=fresh", "/doku.php?id=linked", "/doku.php?id=hidden"]


def test_an_edit_does_not_take_a_page_of_the_owners_wiki_out_of_search(crawls):
    wiki = Wiki(crawls, "site")
    crawls.crawl(wiki.site.url, "--interval", "30d")
    assert indexed(crawls, WIKI_PAGES) == WIKI_PAGES[:3]
    wiki.feed_status = 500
    crawls.crawl(wiki.site.url, succeeds=False)
    assert indexed(crawls, WIKI_PAGES) == WIKI_PAGES[:3]
    wiki.feed_status = 200
    crawls.crawl(wiki.site.url)
    with Store(Options(data=str(crawls.data))) as store, store.read() as db:
        [fresh] = [state for state in load_states(db, 1) if state.url.endswith("fresh")]
    assert fresh.revisit == pytest.approx(4 * DAY, abs=2 * 3600)
    wiki.ages["fresh"], wiki.delay = 6, 10
    crawls.crawl(wiki.site.url)
    assert crawls.reason("/doku.php?id=fresh") == "noindex"


def test_a_listed_wiki_is_obeyed_to_the_letter(crawls, tmp_path):
    wiki = Wiki(crawls, "site")
    wiki.ages["start"] = 30
    (tmp_path / "sites.txt").write_text(wiki.site.url)
    crawls.run("sites", "import", tmp_path / "sites.txt")
    crawls.run("recrawl")
    assert indexed(crawls, WIKI_PAGES) == ["/", "/doku.php?id=linked"]  # which the feed names, and which says index
    crawls.crawl(wiki.site.url)
    assert indexed(crawls, WIKI_PAGES) == WIKI_PAGES[:3]
