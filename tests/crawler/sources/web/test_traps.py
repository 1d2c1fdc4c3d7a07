"""Endless sites end by themselves. One run crawls them all, beside honest sites that resemble them."""

import calendar
import re
from itertools import count
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

from tests.website import Reply, page, redirect

HONEST_PAGES = 250


def word(number):
    return "".join(chr(ord("a") + int(digit)) for digit in str(number)) + "ology"


def months(asked):
    year, month = map(int, asked.path.split("/")[2:])
    links = [
        f"/events/{year + (month == 12)}/{month % 12 + 1}",
        f"/events/{year - (month == 1)}/{(month - 2) % 12 + 1}",
    ]
    return page(f"{calendar.month_name[month]} {year}", "No events", links)


def facets(asked):
    chosen = dict(parse_qsl(urlsplit(asked.path).query))
    values = ("red", "green", "blue")
    links = [f"/shop?{urlencode(chosen | {name: value})}" for name in "abcdefghij" for value in values]
    return page("Shop", " ".join(f"{name} {value}" for name, value in chosen.items()), links)


def archive(asked):
    number = int(asked.path.rpartition("=")[2])
    links = [f"/2020/01/read?view=full&id={number + 1}"] if number < HONEST_PAGES else []
    return page("Archive", f"chronicle {word(number)}", links)


def gallery(address, item):
    """Each of its pages has the same text, a link to the next, and one to a new item."""

    def answer(asked):
        number = int(re.split("[=/]", asked.path)[-1])
        if asked.path.startswith("/photo"):
            return page(f"Photo {word(number)}")
        if number == HONEST_PAGES:
            return page("Gallery", "finale")
        return page("Gallery", "Our pictures", [item.format(number), f"{address}{number + 1}"])

    return answer


GALLERIES = {
    "gallery by query": ("/gallery?page=", "/photo/{}"),
    "gallery by path": ("/gallery/", "/photo?id={}"),
    "gallery of files": ("/2019/05/gallery?album=1&page=", "/pictures/{}.jpg"),
    "dated gallery": ("/2019/05/gallery/", "/photo/{}"),
}


def doubled_slashes(asked):
    number = int(asked.path.rpartition("/")[2])
    return page(
        word(number),
        f"chapter {word(number)}",
        [(number + 1) % 40, f".//{number}"] if number < 2 else [(number + 1) % 40],
    )


def mirrors():
    """Three versions of a manual. Only the last page of each differs."""
    pages = {"/": page("Manual", "", ["v1/0", "v2/0", "v3/0"])}
    for version in (1, 2, 3):
        pages |= {f"/v{version}/{n}": page(word(n), f"chapter {word(n)}", [n + 1]) for n in range(120)}
        pages[f"/v{version}/120"] = page(f"Changes {version}", f"appendix {word(version)}")
    return pages


@pytest.fixture(scope="module")
def crawl(shared):
    tokens = count()

    def with_token(asked):
        name = asked.path.partition("?")[0]
        return page(f"Page {name}", f"about {name}", [f"/{other}?visitor={next(tokens)}" for other in "xyz"])

    def serve(name, links, fallback, **pages):
        start = {"/": page("Home", "welcome", links), "/robots.txt": "", "/sitemap.xml": ""}
        shared.serve(name, start | {f"/{path}": reply for path, reply in pages.items()}, fallback=fallback)

    def only(prefix, answer):
        return lambda asked: answer(asked) if asked.path.startswith(prefix) else Reply(status=404)

    serve("calendar", ["/events/2024/1"], only("/events/", months))
    serve("facets", ["/shop"], only("/shop", facets))
    serve("repeating", ["a/b/"], only("/a/", lambda asked: page("Deep", word(len(asked.path)), ["a/b/"])))
    serve("catch-all", ["a/"], page("Home", "welcome", ["a/", "b/", "c/", "d/", "e/"]))
    shared.sites["catch-all"].pages.pop("/")
    serve("sessions", ["/x"], only(("/x", "/y", "/z"), with_token))
    serve("chain", ["/p/1"], only("/p/", lambda asked: page(f"Page {asked.path[3:]}", "", [int(asked.path[3:]) + 1])))
    serve("past the end", ["/list?p=1"], only("/list", lambda _: page("List", "None", [f"?p={next(tokens)}"])))
    serve("loops", ["a", "self", "0"], lambda asked: redirect(f"/{len(asked.path)}{asked.path[1:]}"))
    shared.sites["loops"].pages |= {"/a": redirect("/b"), "/b": redirect("/a"), "/self": redirect("/self")}
    real = page("Error 404 explained", "What not found means")
    serve("soft", ["gone", "real", "lost"], lambda asked: page("Oops", f"{asked.path} was not found"), real=real)
    serve("soft redirect", ["gone"], redirect("/error", 302), error=page("Page not found", "Sorry"))
    serve("archive", ["/2020/01/read?view=full&id=1"], only("/2020", archive))
    for name, (address, item) in GALLERIES.items():
        serve(name, [f"{address}1"], gallery(address, item))
    serve("slashes", ["/book/0"], only("/book", doubled_slashes))
    shared.serve("mirrors", mirrors())
    shared.crawl(*(site.url for site in shared.sites.values()))
    return shared


@pytest.mark.parametrize(
    ("trap", "most_requests"),
    [
        ("calendar", 200),
        ("facets", 300),
        ("repeating", 10),
        ("catch-all", 200),
        ("sessions", 150),
        ("chain", 1200),
        ("past the end", 20),
    ],
)
def test_a_trap_ends_by_itself_and_is_reported(crawl, trap, most_requests):
    assert len(crawl.sites[trap].log) < most_requests
    assert "crawler trap" in crawl.said_of(trap)


def test_redirect_loops_and_endless_chains_end(crawl):
    assert [crawl.reason(path, "loops") for path in ("/b", "/self")] == ["redirect loop"] * 2
    assert len(crawl.sites["loops"].log) < 40


def test_not_found_pages_served_as_200_are_left_out_but_a_page_about_them_is_not(crawl):
    assert [crawl.why(path, "soft").indexed for path in ("/gone", "/real", "/lost")] == [False, True, False]
    assert crawl.reason("/gone", "soft") == crawl.reason("/error", "soft redirect") == "not-found page served as 200"


def test_a_long_dated_archive_is_no_trap(crawl):
    assert crawl.why(f"/2020/01/read?view=full&id={HONEST_PAGES}", "archive").indexed


@pytest.mark.parametrize("name", GALLERIES)
def test_a_gallery_whose_pages_have_equal_text_but_new_links_is_no_trap(crawl, name):
    assert crawl.why(f"{GALLERIES[name][0]}{HONEST_PAGES}", name).indexed


def test_a_doubled_slash_that_the_server_ignores_does_not_double_the_crawl(crawl):
    assert len(crawl.sites["slashes"].log) < 60
    assert all(crawl.why(f"/book/{number}", "slashes").indexed for number in (0, 1))


def test_versions_of_a_manual_that_mostly_agree_are_no_trap(crawl):
    assert [crawl.found(f"appendix version:{number}") for number in "123"] == [["v1/120"], ["v2/120"], ["v3/120"]]


def test_a_trap_does_not_grow_with_each_recrawl(crawl):
    traps = [crawl.sites[name] for name in ("calendar", "facets", "catch-all")]
    before = [set(site.paths) for site in traps]
    crawl.run("crawl", *(site.url for site in traps))
    assert max(len(set(site.paths) - known) for site, known in zip(traps, before, strict=True)) < 100


def test_facets_kept_in_the_path_end_by_themselves(sitebee, website):
    def shop(asked):
        chosen = asked.path.split("/")[2:]
        links = [f"{asked.path}/{name}" for name in map(word, range(12)) if name not in chosen]
        return page("Shop", " ".join(chosen), links) if asked.path.startswith("/shop") else Reply(status=404)

    site = website({"/": page("Home", "welcome", ["/shop"])}, fallback=shop)
    assert "crawler trap" in sitebee.run("crawl", site.url)
    assert len(site.log) < 1000
