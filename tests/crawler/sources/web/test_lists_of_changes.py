"""Scheduled runs on sites that list their changes. One story is told of many sites, since a run is slow to start."""

import json
import time
from urllib.parse import parse_qs

import pytest

from tests.conftest import Operator
from tests.website import Reply, Website, page, redirect

COUNT, OLD = 40, 1_700_000_000
EDITED, DELETED, CLOSED = 3, 5, 7  # all far older than a feed's window


def iso(moment):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(moment))


def urlset(dates, tag="url", root="urlset"):
    entries = (
        f"<{tag}><loc>{url}</loc>{f'<lastmod>{iso(at)}</lastmod>' * bool(at)}</{tag}>" for url, at in dates.items()
    )
    return f"<{root}>{''.join(entries)}</{root}>"


def atom(dates, most=10):
    latest = sorted(dates.items(), key=lambda entry: -entry[1])[:most]
    entries = (f"<entry><link href='{url}'/><updated>{iso(at)}</updated></entry>" for url, at in latest)
    return f"<feed>{''.join(entries)}</feed>"


def as_json(value):
    return Reply(json.dumps(value), headers={"Content-Type": "application/json"})


class Blog(Website):
    """With a dated sitemap. Its front page never changes, and leads to a list with teasers."""

    head, folder, refusal, absence = "", "/posts/", Reply(status=403), Reply(status=404)

    def __init__(self):
        super().__init__(fallback=self.answer)
        self.name, self.closed, self.deleted = type(self).__name__.lower(), set(), {}
        self.posts = {f"{self.folder}p{n}": (OLD + 1000 * n, self.text(n)) for n in range(COUNT)}

    def text(self, n):
        return f"{self.name}x{n} " + " ".join(f"{word}{n}{self.name}" for word in "abcdefghij")

    def dates(self):
        return {path: at for path, (at, _) in self.posts.items()}

    def edit(self, n, word):
        path = f"{self.folder}p{n}"
        self.posts[path] = max(self.dates().values()) + 1000, f"{self.text(n)} {self.name}{word}"

    def change(self):
        self.edit(EDITED, "edited")
        self.edit(COUNT, "new")
        self.deleted[f"{self.folder}p{DELETED}"] = max(self.dates().values()) + 1
        self.closed.add(f"{self.folder}p{CLOSED}")
        for path in (*self.deleted, *self.closed):
            del self.posts[path]

    def answer(self, asked):
        path, _, query = asked.path.partition("?")
        if path == "/":
            return page("Home", "Welcome.", ["/digest", "/menu"], self.head)
        if path == "/menu":  # which nobody has mended
            return page("Menu", "Where to go.", [f"{self.folder}p{n}" for n in range(COUNT)])
        if path == "/digest":
            teasers = (f"<p>{text} <a href='{path}'>more</a></p>" for path, (_, text) in list(self.posts.items())[:9])
            return page("Digest", "".join(teasers))
        if path in self.posts:
            return page(f"Post {path}", self.posts[path][1])
        if path in self.closed or path in self.deleted:
            return self.refusal if path in self.closed else self.absence
        return self.listing(path, {name: value for name, [value] in parse_qs(query).items()}) or Reply(status=404)

    def listing(self, path, _):
        return path == "/sitemap.xml" and urlset(self.dates())


class Notices(Blog):
    refusal, absence = page("Blog", "Permission denied."), page("Blog", "This page does not exist.")


class Walled(Blog):
    refusal = redirect("/login", 302)

    def listing(self, path, query):
        return page("Sign in", "<input type=password>") if path == "/login" else super().listing(path, query)


class Indexed(Blog):
    def listing(self, path, _):
        dates = list(self.dates().items())
        parts = {f"/part{n}.xml": {url: at for url, at in dates if int(url[8:]) // 8 == n} for n in range(6)}
        parts = {url: part for url, part in parts.items() if part} | {"/sitemap-tags.xml": {"/digest": 0}}
        if path == "/sitemap.xml":
            return urlset({url: max(part.values()) for url, part in parts.items()}, "sitemap", "sitemapindex")
        return path in parts and urlset(parts[path])


class Fed(Blog):
    """Its feed has every post. Those of its tags add nothing."""

    head = "".join(f"<link rel=alternate type=application/atom+xml href=/{name}>" for name in ["feed", *"0123456789"])

    def listing(self, path, _):
        if path[1:].isdigit():
            return atom({url: at for url, at in self.dates().items() if url.endswith(path[1:])})
        return path == "/feed" and atom(self.dates(), 100)


class WordPress(Blog):
    def answer(self, asked):
        reply = super().answer(asked)
        return Reply(reply, headers={"Link": '</api/>; rel="https://api.w.org/"'}) if asked.path == "/" else reply

    def listing(self, path, query):
        if path.startswith("/api/wp/v2/"):
            dates = sorted(map(iso, self.dates().values()), reverse=True) if path.endswith("posts") else []
            links = {iso(at): self.origin + url for url, at in self.dates().items()}
            later = [at for at in dates if at > query.get("modified_after", "")]
            return as_json([{"link": links[at], "modified_gmt": at[:-1]} for at in later])
        return path == "/sitemap.xml" and urlset(dict.fromkeys(self.posts, 0))


class MediaWiki(Blog):
    """It has moved the page that the others close."""

    head, folder = "<link rel=EditURI href='/w/api.php?action=rsd'>", "/wiki/"
    refusal = Reply(status=404)

    def listing(self, path, query):
        changes = [{"title": url[6:], "timestamp": iso(at)} for url, at in self.dates().items() if at >= OLD + 35_000]
        for url, at in self.deleted.items():
            changes.append({"title": url[6:], "timestamp": iso(at), "logtype": "delete", "logaction": "delete"})
            move = {"logtype": "move", "logparams": {"target_title": f"p{COUNT}"}}
            changes.append({"title": f"p{CLOSED}", "timestamp": iso(at), **move})
        changes = sorted((c for c in changes if c["timestamp"] >= query.get("rcend", "")), key=lambda c: c["timestamp"])
        start = int(query.get("rccontinue", 0))
        answer = {"query": {"general": {"articlepath": "/wiki/$1"}, "recentchanges": changes[::-1][start : start + 3]}}
        more = {"continue": {"rccontinue": start + 3}} if changes[start + 3 :] else {}
        return path == "/w/api.php" and as_json(answer | more)


class DokuWiki(Blog):
    head = "<meta name=generator content=DokuWiki><link rel=alternate type=application/rss+xml href=/feed.php>"

    def listing(self, path, query):
        is_search = query.get("mode") == "search"
        return path == "/feed.php" and (atom(self.dates(), 100) if is_search else atom(self.dates() | self.deleted))


KINDS = [Blog, Notices, Walled, Indexed, Fed, WordPress, MediaWiki, DokuWiki]


def scheduled_run(sitebee, sites, **options):
    """What each site was asked for."""
    for site in sites:
        site.log.clear()
    sitebee.sql("UPDATE sites SET due_at = 0")
    sitebee.run("recrawl", **options)
    return {type(site): site.paths for site in sites}


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    sitebee, sites = Operator(tmp_path_factory.mktemp("lists")), [kind() for kind in KINDS]
    try:
        sitebee.run("crawl", *(site.url for site in sites))
        sitebee.quiet = scheduled_run(sitebee, sites)
        for site in sites:
            site.change()
        sitebee.busy = scheduled_run(sitebee, sites)
        sitebee.hits = {
            word: sitebee.found(word)
            for site in sites
            for word in (site.name + end for end in ("edited", "new", f"x{DELETED}", f"x{CLOSED}", "x4"))
        }
        sitebee.quiet_again = scheduled_run(sitebee, sites)
        sitebee.run("recrawl", "--all")
        yield sitebee
    finally:
        for site in sites:
            site.close()


@pytest.mark.parametrize("kind", KINDS)
def test_one_run_finds_the_new_and_the_edited_page_and_drops_the_gone_ones_with_their_teasers(story, kind):
    name, folder = kind.__name__.lower(), kind.folder[1:]
    assert story.hits[f"{name}new"] == [f"{folder}p{COUNT}"]
    assert story.hits[f"{name}edited"][0] == f"{folder}p{EDITED}"
    assert story.hits[f"{name}x{DELETED}"] == story.hits[f"{name}x{CLOSED}"] == []
    assert story.hits[f"{name}x4"][0] == f"{folder}p4"
    assert f"{kind.folder}p4" not in story.busy[kind]
    assert len(story.busy[kind]) <= 16


@pytest.mark.parametrize("kind", KINDS)
def test_a_run_with_no_change_asks_only_for_the_lists(story, kind):
    for paths in (story.quiet[kind], story.quiet_again[kind]):
        assert len(paths) <= 7
        assert not [path for path in paths if path.startswith(kind.folder)]


def test_an_index_spares_its_unchanged_sitemaps_and_those_of_tags(story):
    assert [path for path in story.busy[Indexed] if "xml" in path] == ["/sitemap.xml", "/part0.xml", "/part5.xml"]


def test_a_notice_in_a_pages_place_is_never_indexed(story):
    assert story.found('"permission denied" OR "does not exist"') == []


def test_a_list_is_no_evidence_against_a_page(sitebee):
    class Failing(Blog):
        def listing(self, path, query):
            return Reply(status=500) if self.deleted and "xml" in path else super().listing(path, query)

    class Emptied(Blog):
        def listing(self, path, query):
            return urlset({}) if self.deleted and "xml" in path else super().listing(path, query)

    class Forgetful(Blog):
        def listing(self, path, query):
            return urlset({"/menu": 0}) if self.deleted and "xml" in path else super().listing(path, query)

    class Down(Forgetful):
        def answer(self, asked):
            return Reply(status=403) if self.deleted and asked.path in self.posts else super().answer(asked)

    sites = [Failing(), Emptied(), Forgetful(), Down()]
    sitebee.run("crawl", *(site.url for site in sites))
    for site in sites:
        site.deleted["/elsewhere"] = 1
    asked = scheduled_run(sitebee, sites, succeeds=False)
    for site in sites:
        site.close()
    assert [(site["pages"], site["health"]) for site in sitebee.sites()] == [(43, "ok")] * 3 + [(43, "held")]
    assert ["/posts/p1" in asked[type(site)] for site in sites] == [False, False, True, True]


def test_quiet_pages_wait_longer_once_the_list_has_proved_reliable_and_until_it_misses_a_change(sitebee):
    blog, bounded = Blog(), Notices()
    sites = blog, bounded
    sitebee.run("crawl", blog.url)
    sitebee.run("crawl", bounded.url, "--max-interval", "2d")
    for n in range(3):
        blog.edit(n, "edited")
        bounded.edit(n, "edited")
    scheduled_run(sitebee, sites)
    sitebee.let_days_pass(2)
    asked = scheduled_run(sitebee, sites)
    assert ("/posts/p9" in asked[Blog], "/posts/p9" in asked[Notices]) == (False, True)

    blog.posts["/posts/p9"] = blog.posts["/posts/p9"][0], f"{blog.text(9)} unannounced"
    sitebee.let_days_pass(2)
    scheduled_run(sitebee, sites)
    assert sitebee.found("unannounced") == ["posts/p9"]
    sitebee.let_days_pass(1)
    assert "/posts/p20" in scheduled_run(sitebee, sites)[Blog]
    for site in sites:
        site.close()
