"""Bad nights and honest changes. One crawl takes a site for each case through both."""

import json
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest

from tests.conftest import Operator
from tests.website import Reply, Website, page, redirect
from tests.zoo import ANIMALS, zoo

LOGIN = page("Sign in", "Please sign in.")
LONG = {name: " ".join(f"{name}{number}x" for number in range(300)) for name in ANIMALS}


def everywhere(reply):
    return lambda pages: dict.fromkeys(pages, reply)


def each_animal(reply, **others):
    return lambda pages: pages | {f"/{name}": reply(name) for name in ANIMALS} | others


def moved_to(prefix, status):
    targets = {f"{prefix}{name}": zoo()[f"/{name}"] for name in ANIMALS}
    return each_animal(lambda name: redirect(f"{prefix}{name}", status), **targets)


BAD_NIGHTS = {
    "403": everywhere(Reply(status=403)),
    "404": everywhere(Reply(status=404)),
    "500 behind a good front page": each_animal(lambda _: Reply(status=500)),
    "dropped connections": everywhere(lambda _: None),
    "robots.txt fails": lambda pages: pages | {"/robots.txt": Reply(status=500)},
    "robots.txt forbids all": lambda pages: pages | {"/robots.txt": "User-agent: *\nDisallow: /"},
    "noindex": everywhere(Reply(page("Staging"), headers={"X-Robots-Tag": "noindex"})),
    "maintenance page": everywhere(page("Maintenance", "Back soon.")),
    "challenge that varies": each_animal(lambda name: page("Just a moment", f"Your token is q{name}z.")),
    "302 to a login": lambda pages: everywhere(redirect("/login", 302))(pages) | {"/login": LOGIN},
    "301 to a login for each page": each_animal(
        lambda name: redirect(f"/login?next={name}"), **{f"/login?next={name}": LOGIN for name in ANIMALS}
    ),
    "301 to the front page": each_animal(lambda _: redirect("/")),
}
HONEST_CHANGES = {
    "every page rewritten": (each_animal(lambda name: page(f"The {name}", f"A new animal story: {name}.")), ANIMALS),
    "every page moved": (moved_to("/new/", 301), [f"new/{name}" for name in ANIMALS]),
    "every page moved by 302": (moved_to("/en/", 302), [f"en/{name}" for name in ANIMALS]),
    "every page renamed": (
        lambda _: (
            {"/": page("Zoo", "Welcome.", [f"/{name}.html" for name in ANIMALS])}
            | {f"/{name}.html": zoo()[f"/{name}"] for name in ANIMALS}
        ),
        [f"{name}.html" for name in ANIMALS],
    ),
    "a third removed": (lambda _: zoo(ANIMALS[3:]), ANIMALS[3:]),
    "one title for all, changed": (each_animal(lambda name: page("Acme 2", f"animal {LONG[name]}")), ANIMALS),
}


@pytest.fixture(scope="module")
def nights(tmp_path_factory):
    sitebee = Operator(tmp_path_factory.mktemp("guard"))
    changes = BAD_NIGHTS | {name: change for name, (change, _) in HONEST_CHANGES.items()}
    with ExitStack() as stack:
        websites = {name: stack.enter_context(closing(Website(zoo()))) for name in changes}
        websites["one title for all, changed"].pages |= {
            f"/{name}": page("Acme", f"animal {LONG[name]}") for name in ANIMALS
        }

        def look():
            sites = {site["url"]: site for site in json.loads(sitebee.run("status", "--json"))["sites"]}
            hits = sitebee.search("animal OR welcome OR sign OR soon OR token", limit=1000).hits
            return {
                name: SimpleNamespace(
                    site=sites[website.url],
                    paths=sorted(hit.url.removeprefix(website.url) for hit in hits if hit.url.startswith(website.url)),
                )
                for name, website in websites.items()
            }

        sitebee.run("crawl", *(website.url for website in websites.values()))
        for name, website in websites.items():
            website.pages = changes[name](website.pages)
        printed = sitebee.run("recrawl", "--all", succeeds=False)
        after = look()
        for name in BAD_NIGHTS:
            websites[name].pages = zoo()
        sitebee.let_days_pass(0.1)
        sitebee.run("recrawl")
        return SimpleNamespace(printed=printed, after=after, morning=look())


@pytest.mark.parametrize("case", BAD_NIGHTS)
def test_a_bad_night_keeps_every_page_and_says_why(nights, case):
    site, paths = nights.after[case].site, nights.after[case].paths
    assert paths == ["", *ANIMALS]
    assert site["health"] in ("held", "failed") and site["held_since"] < site["held_until"]
    assert f"{site['url']}: {site['health']}. {site['last_run']['message']}" in nights.printed
    assert "All stored pages were kept" in site["last_run"]["message"]


@pytest.mark.parametrize("case", BAD_NIGHTS)
def test_the_hold_ends_when_the_site_is_back(nights, case):
    site = nights.morning[case].site
    assert (site["health"], site["held_since"], site["failures"], site["pages"]) == ("ok", None, 0, 9)
    assert nights.morning[case].paths == ["", *ANIMALS]


@pytest.mark.parametrize("case", HONEST_CHANGES)
def test_an_honest_change_is_applied_at_once(nights, case):
    assert nights.after[case].site["health"] == "ok"
    assert nights.after[case].paths == ["", *HONEST_CHANGES[case][1]]


@pytest.fixture
def shrunken(sitebee, website):
    """A site that is held because it has lost six pages of nine."""
    site = website(zoo())
    sitebee.run("crawl", site.url)
    site.pages = zoo(ANIMALS[:2])
    assert "6 of 9 pages failed, vanished or became alike (6 not found)" in sitebee.run(
        "crawl", site.url, succeeds=False
    )
    return site


def test_a_held_change_is_accepted_once_it_has_lasted(sitebee, shrunken):
    assert "held since" in sitebee.call("status")
    sitebee.let_days_pass(13)
    sitebee.run("recrawl", succeeds=False)
    assert len(sitebee.found("animal")) == 8
    sitebee.let_days_pass(1.1)
    assert "6 removed" in sitebee.run("recrawl")
    assert sorted(sitebee.found("animal")) == ANIMALS[:2]
    assert sitebee.site()["held_since"] is None


def test_a_held_change_is_accepted_when_the_user_says_so(sitebee, shrunken):
    sitebee.run("recrawl", "--accept")
    assert sorted(sitebee.found("animal")) == ANIMALS[:2]


def test_a_dead_site_is_only_given_up_after_it_has_been_held(sitebee, website):
    site = website(zoo())
    sitebee.run("crawl", site.url)
    site.pages["/robots.txt"] = Reply(status=500)
    sitebee.run("crawl", site.url, "--accept", succeeds=False)
    assert len(sitebee.found("animal")) == 8
    sitebee.let_days_pass(15)
    sitebee.run("recrawl", succeeds=False)
    assert sitebee.found("animal") == []


def test_a_missing_secret_never_costs_pages(sitebee, website):
    sitebee.run("crawl", website(zoo()).url, "--cookie-env", "ZOO_COOKIE", env={"ZOO_COOKIE": "a=b"})
    sitebee.sql("UPDATE sites SET held_since = 1")
    assert "ZOO_COOKIE" in sitebee.run("recrawl", "--all", succeeds=False)
    assert len(sitebee.found("animal")) == 8


def test_a_run_that_is_short_of_time_is_judged_by_the_pages_it_saw(sitebee, website):
    names = [f"p{number}" for number in range(150)]
    site = website(zoo(names))
    sitebee.run("crawl", site.url)
    site.pages = dict.fromkeys(site.pages, Reply(status=404, pause=0.1)) | {"/": site.pages["/"]}
    sitebee.run("crawl", site.url, "--max-time", "2s", succeeds=None)
    assert sitebee.site()["pages"] >= 149
