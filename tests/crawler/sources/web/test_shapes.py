"""A crawl learns which shapes of URL yield nothing, and loses no page to that. One run crawls all the sites."""

import random
import re

import pytest
import sqlalchemy as sa

from sitebee.indexing.store.database import Store
from sitebee.indexing.store.schema import sites
from sitebee.indexing.urls import programs, shapes
from sitebee.settings.options import load_options
from tests.website import Reply, page, redirect

NOINDEX = '<meta name="robots" content="noindex">'
GONE = Reply(status=404)
PAGES = 60


def word(number):
    return "".join("bdfgklmnpr"[int(digit)] + "aeiou"[place % 5] for place, digit in enumerate(str(number))) + "x"


def prose(seed, length=80):
    chance = random.Random(seed)
    return " ".join(word(chance.randrange(5000)) for _ in range(length))


NAMES = [word(9000 + number) for number in range(PAGES)]


def wiki(own, view, head=""):
    """A program with the URLs `own` for its pages and `view` for their views, of which only two say noindex."""
    pages = {"/": page("Home", "welcome", [own.format(name=name) for name in NAMES], head)}
    for number, name in enumerate(NAMES):
        url, text = own.format(name=name), prose(name)
        views = {
            verb: view.format(name=name, verb=verb) for verb in ("amend", "past", "paper", "watch", "cite", "talk")
        }
        old = [f"{views['past']}{'&n=' if '?' in view else '/'}{number * 9 + count}" for count in range(4)]
        pages[url] = page(name, text, views.values(), head)
        pages[views["amend"]] = page(f"Editing {name}", text, head=NOINDEX)
        pages[views["past"]] = page(f"History of {name}", "Changes to this page", old, NOINDEX if number else "")
        pages[views["paper"]] = page(name, text)
        pages[views["watch"]] = redirect(f"/enter?back={url}", 302)
        pages[views["cite"]] = GONE
        pages[views["talk"]] = page(f"Talk about {name}", prose(f"talk {name}"))
        pages |= {each: page(f"{name}, revision {count}", f"{text} {prose(each, 4)}") for count, each in enumerate(old)}
    return pages


def sign_in(asked):
    return page("Sign in", '<input type="password">') if asked.path.startswith("/enter") else GONE


WIKIS = {
    "query": ("/w.cgi?n1={name}", "/w.cgi?n1={name}&zz={verb}"),
    "suffix": ("/wiki/{name}", "/wiki/{name}/{verb}"),
    "prefix": ("/wiki/{name}", "/{verb}/{name}"),
    "script": ("/{name}", "/tool.php?what={verb}&on={name}"),
}


def repository():
    """Each commit has every file, and changes a few words in one."""
    files, commits = NAMES[:20], [f"{random.Random(number).getrandbits(64):016x}" for number in range(30)]
    pages = {"/": page("Home", "welcome", [*(f"/src/main/{name}" for name in files), "/log"])}
    pages["/log"] = page("Log", "All commits", [f"/commit/{commit}" for commit in commits])
    pages |= {f"/src/main/{name}": page(name, prose(name)) for name in files}
    for commit in commits:
        pages[f"/commit/{commit}"] = page(prose(commit, 3), prose(commit), [f"/src/{commit}/{name}" for name in files])
        pages |= {f"/src/{commit}/{name}": page(name, f"{prose(name)} {prose(commit + name, 2)}") for name in files}
    return pages


def bad_run(url, bad):
    """Real pages lie among very many bad ones of their shape."""
    urls = [url.format(number) for number in range(300)]
    real = {urls[number]: page(word(number), prose(number)) for number in (170, 171, 230)}
    return {"/": page("Home", "welcome", urls)} | dict.fromkeys(urls, bad) | real, list(real)


def long_list(url):
    """Only the last page of a noindex list has a post that the sitemap lacks."""
    posts = {f"/post/{word(number)}": page(word(number), prose(number)) for number in range(40)}
    pages = {"/": page("Home", "welcome", [url.format(0)]), "/sitemap.xml": sitemap(list(posts)[:-1])}
    pages |= {url.format(n): page("Posts", "", [post, url.format(n + 1)], NOINDEX) for n, post in enumerate(posts)}
    return pages | posts, list(posts)


def sitemap(paths):
    return lambda asked: "\n".join(f"http://{asked.headers['Host']}{path}" for path in paths)


def products(url):
    """They differ only in a number, and so do the lists that lead to them."""
    items = {url.format(shelf=n // 15, n=n): page(f"Bolt {n}", f"{prose(0)} size {n}") for n in range(150)}
    pages = {"/": page("Home", "welcome", [f"/shelf/{word(shelf)}" for shelf in range(10)])}
    for shelf in range(10):
        pages[f"/shelf/{word(shelf)}"] = page(f"Shelf {word(shelf)}", "bolts", list(items)[15 * shelf :][:15])
    items = {re.sub(r"@(\d+)", lambda found: word(found[1]), url): text for url, text in items.items()}
    pages = {url: re.sub(r"@(\d+)", lambda found: word(found[1]), text) for url, text in pages.items()}
    return pages | items, list(items)


def editions(other):
    """Another edition of a manual differs in one page, and each page links to its counterpart."""
    pages = {"/": page("Home", "welcome", [f"/guide/{name}" for name in NAMES])}
    for name in NAMES:
        pages[f"/guide/{name}"] = page(name, prose(name), [other.format(name)])
        pages[other.format(name)] = page(name, prose(name if name != NAMES[37] else "changed"))
    return pages, [other.format(NAMES[37])]


def shared_parameter():
    """The parameter that names its real pages is barren on all other paths."""
    pages = {f"/site/news?id={number}": page(word(number), prose(number)) for number in range(PAGES)}
    tools = {f"/site/{name}": page(name, prose(name), [f"/site/{name}?id=1"]) for name in NAMES}
    news = page("News", "latest", pages)
    return tools | pages | {"/": page("Home", "welcome", [*tools, "/site/news"]), "/site/news": news}, list(pages)


def vouched_view():
    url = f"/wiki/{NAMES[37]}/amend"
    return wiki(*WIKIS["suffix"]) | {url: page("Amendments", prose("law")), "/sitemap.xml": sitemap([url])}, [url]


def manual():
    urls = ["/history", "/login", "/user/login", "/search", "/cart", "/a.php?action=edit", "/2020/01/", "/tag/a/feed/"]
    text = 'Set &lt;meta name="generator" content="WordPress"&gt; in /wp-content/, as Drupal and Discourse do.'
    return {"/": page("Home", text, urls)} | {url: page(prose(url, 2), prose(url)) for url in urls}, urls


HONEST = {
    "404s": bad_run("/doc/{}", GONE),
    "404s by query": bad_run("/?p={}", GONE),
    "404s by two parameters": bad_run("/read?in=news&id={}", GONE),
    "drafts": bad_run("/doc/{}", page("Draft", "soon", head=NOINDEX)),
    "drafts by query": bad_run("/?id=ns:page{}", page("Draft", "soon", head=NOINDEX)),
    "list by query": long_list("/posts?page={}"),
    "list by path": long_list("/posts/page/{}/"),
    "list by an unknown name": long_list("/posts?in=all&blatt={}"),
    "products": products("/item?id={n}"),
    "products by two parameters": products("/item?on={shelf}&id={n}"),
    "products under their lists": products("/shelf/@{shelf}/{n}"),
    "versions": editions("/v1/guide/{}"),
    "translations": editions("/de/guide/{}"),
    "translations by query": editions("/guide/{}?lang=de"),
    "shared parameter": shared_parameter(),
    "vouched": vouched_view(),
    "manual": manual(),
}


def blog():
    head = '<meta name="generator" content="WordPress 6.1">'
    links = ["/?p=1", "/?p=1&replytocom=4", "/wp-login.php", "/?m=202401", "/missing"]
    return {
        "/": page("Blog", "welcome", links, head),
        "/?sitemap=index": sitemap(["/?p=1", "/?page_id=2"]),
        "/?p=1": page("Post", prose(1)),
        "/?page_id=2": page("Unlinked", prose(2)),
    }


@pytest.fixture(scope="module")
def crawl(shared):
    for name, urls in WIKIS.items():
        shared.serve(name, wiki(*urls), fallback=sign_in)
    for name, (pages, _) in HONEST.items():
        shared.serve(name, pages)
    shared.serve("repository", repository())
    revisions = {f"/wiki/{name}?at={n}": page(name, "old", head=NOINDEX) for name in NAMES for n in range(3)}
    shared.serve("timeline", revisions | {"/": page("Home", "", ["/wiki"]), "/wiki": page("Wiki", "news", revisions)})
    shared.serve("blog", blog())
    shared.crawl(*(site.url for site in shared.sites.values()))
    return shared


@pytest.mark.parametrize("name", WIKIS)
def test_views_are_tried_a_few_times_and_one_that_has_content_is_read_in_full(crawl, name):
    own, view = WIKIS[name]
    real = {url.format(name=each, verb="talk") for url in (own, view) for each in NAMES}
    paths = crawl.sites[name].paths
    assert real <= set(paths)
    assert len(paths) < len(real) + 90  # of 600 others


def test_commits_times_files_end_soon(crawl):
    paths = crawl.sites["repository"].paths
    assert sum(path.startswith(("/commit/", "/src/main/")) for path in paths) == 50
    assert len(paths) < 90


def test_a_parameter_that_is_barren_on_some_paths_is_not_tried_on_all(crawl):
    assert len(crawl.sites["timeline"].paths) < 30


@pytest.mark.parametrize("name", HONEST)
def test_no_real_page_is_lost(crawl, name):
    assert set(HONEST[name][1]) <= set(crawl.sites[name].paths)


def test_the_summary_counts_by_shape_and_why_names_the_rule(crawl):
    assert re.search(r"PAGE/amend \(5\d\)", crawl.said_of("suffix"))
    left = next(url for name in NAMES if (url := f"/wiki/{name}/amend") not in crawl.sites["suffix"].paths)
    answer = crawl.why(left, "suffix")
    assert (answer.reason, answer.checked_at) == ("left out for its shape", None)
    assert "PAGE/amend" in answer.detail


def test_conventions_save_the_tries_and_find_the_sitemap(crawl):
    asked = {path for path in crawl.sites["blog"].paths if path != "/robots.txt"}
    assert asked == {"/", "/?sitemap=index", "/?p=1", "/?page_id=2", "/missing"}
    assert "WordPress's forms of a post" in crawl.why("/?p=1&replytocom=4", "blog").detail


def test_views_that_fail_are_not_broken_links(crawl):
    broken = crawl.run("broken", succeeds=None)
    assert f"{crawl.sites['blog'].url}missing" in broken
    assert not [name for name in WIKIS if crawl.sites[name].origin in broken]


def test_later_runs_remember_and_take_a_sample_after_a_week(sitebee, website):
    site = website(wiki(*WIKIS["suffix"]), fallback=sign_in)
    sitebee.run("crawl", site.url)
    tried = set(site.paths)
    site.pages[f"/wiki/{NAMES[0]}"] = page(NAMES[0], prose(NAMES[0]), ["/wiki/fresh"])
    site.pages["/wiki/fresh"] = page("Fresh", prose("fresh"), ["/wiki/fresh/amend"])
    site.pages |= {f"/wiki/{name}/cite": page(f"Sources of {name}", prose(f"cite {name}")) for name in NAMES}
    sitebee.run("recrawl", "--all")
    assert {path for path in set(site.paths) - tried if "sitebee-missing" not in path} == {"/wiki/fresh"}

    with Store(load_options(data=sitebee.data)) as store, store.write() as db:
        lessons = shapes.lessons_of(db.scalar(sa.select(sites.c.traps)))
        lessons.sampled_at -= 8 * 86_400
        db.execute(sites.update().values(traps=lessons.stored()))
    site.log.clear()
    sitebee.run("recrawl", "--all")
    assert sum(path.endswith("/cite") for path in site.paths) == PAGES - 1
    assert sum(path.endswith("/amend") for path in site.paths) == 1


def test_an_include_pattern_that_names_a_view_takes_it_in_and_a_wider_one_does_not(sitebee, website):
    site = website(wiki(*WIKIS["suffix"]), fallback=sign_in)
    sitebee.run("crawl", site.url, "--include", "/wiki/", "--include", "paper")
    assert sum(path.endswith("/paper") for path in site.paths) == PAGES
    assert sum(path.endswith("/amend") for path in site.paths) < 10


def test_the_flags_that_the_summary_gives_take_in_documents_outside_the_seeds_folder(sitebee, website):
    files = ["/w/images/a/a1/rules.rtf", "/w/images/b/b2/plan.rtf", "/terms.rtf"]
    documents = {path: Reply(rf"{{\rtf1 {prose(path)}}}", headers={"Content-Type": "text/rtf"}) for path in files}
    site = website(documents | {"/wiki/": page("Wiki", "welcome", [*files, "/w/other"]), "/w/other": page("Other")})
    said = sitebee.run("crawl", f"{site.url}wiki/")
    assert "Linked documents outside /wiki/: 3." in said
    said = sitebee.run("crawl", f"{site.url}wiki/", *re.findall("crawl again with (.*)", said)[0].split())
    assert "Indexed: 4 pages" in said
    assert "Linked documents" not in said
    assert "matched nothing" not in said


@pytest.mark.parametrize(
    ("program", "tool", "content"),
    [
        ("MediaWiki", "/w/index.php?title=A&action=history", "/w/index.php?title=Category:A&pagefrom=B"),
        ("MediaWiki", "/wiki/Special:WhatLinksHere/A", "/wiki/Special:AllPages"),
        ("DokuWiki", "/doku.php?id=a&do=revisions", "/doku.php?id=a&do=index"),
        ("WordPress", "/2024/05/12/a/feed/", "/feed/"),
        ("Drupal", "/comment/reply/node/5/comment", "/node?page=3"),
        ("Joomla", "/a?tmpl=component&print=1", "/index.php?option=com_content&view=article&id=5"),
        ("Discourse", "/t/a/5/7", "/t/a/5?page=2"),
        ("phpBB", "/posting.php?mode=quote&p=5", "/viewtopic.php?t=5&start=10"),
        ("Confluence", "/pages/viewpreviousversions.action?pageId=5", "/pages/viewpage.action?pageId=5"),
        ("Shopify", "/collections/a?sort_by=price-ascending", "/collections/a?page=2"),
    ],
)
def test_a_convention_tells_its_programs_tools_from_its_pages(program, tool, content):
    found = [programs.tool_at(f"http://site.test{path}", [program]) for path in (tool, content)]
    assert found[0].startswith(program)
    assert not found[1]
