"""What several nights in a row do to a site of 21 pages. Each night says which pages are gone by its morning."""

from contextlib import ExitStack, closing
from typing import NamedTuple

import pytest

from tests.conftest import Operator
from tests.crawler.state.nights import PATHS, SIGN_IN, article, magazine, survey
from tests.website import Reply, Website, page, redirect

DAYS_BEFORE = [1, 1, 1, 20]  # the last night comes after any hold has run out


class Night(NamedTuple):
    changes: dict
    gone: list = ()
    health: str | None = None


def status(code, paths):
    return dict.fromkeys(paths, Reply(status=code))


def broken_body(paths):
    return {path: page(f"Article {path[1:]}", "Database connection failed") for path in paths}


def challenge(paths):
    return {path: page("Just a moment...", f"Checking your browser. Ray ID: {hash(path) % 10**12:x}") for path in paths}


def to_sign_in(paths):
    return dict.fromkeys(paths, redirect("/login", 302)) | {"/login": SIGN_IN}


WITHDRAWALS = status(451, ["/p0"]) | status(401, ["/p1"]) | status(403, ["/p2"])
FEW, MANY, MOST = PATHS[:3], PATHS[:8], PATHS[:14]
VARYING_ERRORS = [
    "数据库连接失败，错误编号{n}",
    "Database connection failed while loading {name}",
    "Ошибка: {name} {n}",
]
BLANKS = {"nothing": "", "a script": "<script src=/app.js></script><div id=app></div>"}
NOINDEX = '<meta name="robots" content="noindex">'
STORIES = {
    **{
        f"every body becomes {text}": [
            Night(
                {p: page(f"Article {p[1:]}", text.format(n=7**n, name=chr(97 + n) * 5)) for n, p in enumerate(PATHS)},
                health="held",
            )
        ]
        for text in VARYING_ERRORS
    },
    **{
        f"pages that turn into {name} stay": [Night(dict.fromkeys(MANY, body), health="held")] * 3
        for name, body in BLANKS.items()
    },
    "a challenge with noindex is no order": [Night(dict.fromkeys(MANY, page("Just a moment...", head=NOINDEX)))] * 3,
    "a challenge with 403 is no denial": [
        Night(dict.fromkeys(MANY, Reply(status=403, headers={"cf-mitigated": "challenge"})))
    ]
    * 3,
    "403 confirms 404": [Night(status(404, MANY)), Night(status(403, MANY), MANY)],
    "a 302 to a page that is refused is a denial": [
        Night({"/p0": redirect("/closed", 302)} | status(451, ["/closed"]), gone) for gone in ([], ["/p0"])
    ],
    "an old hold does not vouch for a new fault": [
        *[Night(status(500, MOST), health="held")] * 3,
        Night(broken_body(PATHS), health="held"),
    ],
    "an old hold is accepted without what has only just failed": [
        *[Night(status(404, MOST), health="held")] * 3,
        Night(status(404, PATHS), MOST, "held"),
    ],
    "most pages go at once with 410 and without their links": [
        Night(magazine(PATHS[14:]) | status(410, MOST), MOST, "ok")
    ],
    "pages that get one title and texts of their own have just changed": [
        Night(
            {p: page("Release notes", "An article: " + " ".join(f"{p[1:]}new{n}" for n in range(20))) for p in FEW},
            health="ok",
        )
    ],
    "451 removes at once, and 401 and 403 when confirmed": [
        Night(WITHDRAWALS, ["/p0"]),
        Night(WITHDRAWALS, FEW),
        Night({}, health="ok"),
    ],
    "one night of 403 costs nothing": [Night(status(403, FEW)), Night({}), Night(status(403, FEW))],
    "a redirect to a sign-in page is a denial": [Night(to_sign_in(FEW)), Night(to_sign_in(FEW), FEW)],
    "an outage confirms no denial": [
        Night(status(403, ["/p0"])),
        Night(status(403, ["/", *PATHS])),
        Night(status(403, ["/p0", "/p1"])),
        Night(status(403, ["/p0", "/p1"]), ["/p0", "/p1"]),
    ],
    "451 removes during a hold": [
        Night(status(404, MOST), health="held"),
        Night(status(404, MOST) | status(451, ["/p19"]), ["/p19"], "held"),
    ],
    "every body fails under its own title": [
        Night(broken_body(PATHS), health="held"),
        Night(broken_body(PATHS), health="held"),
        Night({}, health="ok"),
    ],
    "a few bodies fail under their own titles": [Night(broken_body(FEW), health="held"), Night({}, health="ok")],
    "a challenge stands in for 45% of the pages": [
        Night(challenge(PATHS[:9]), health="held"),
        Night(challenge(PATHS[5:14]), health="held"),
        Night({}, health="ok"),
    ],
    "a site does not drain away in steps": [
        Night(status(404, MANY), health="held"),
        Night(status(404, MOST), health="held"),
        Night({}, health="ok"),
    ],
    "pages that vanish while linked go when confirmed, and are asked for again": [
        Night(status(404, MANY), health="held"),
        Night(status(404, MANY), MANY, "ok"),
        Night({}, health="ok"),
    ],
    "a site is judged by its recent size": [
        Night(status(404, MANY)),
        Night(status(404, MANY), MANY),
        Night(status(404, PATHS[:13]), MANY, "held"),
    ],
    "pages that go with their links go at once": [Night(magazine(PATHS[8:]) | status(404, MANY), MANY, "ok")],
    "one broken link goes at once": [Night(status(404, ["/p0"]), ["/p0"], "ok")],
    "a 302 counts once it has lasted": [
        *[Night({"/p0": redirect("/p1", 302)})] * 3,
        Night({"/p0": redirect("/p1", 302)}, ["/p0"]),
    ],
    "a 302 is timed from its first sight, not from the last good visit": [
        *[Night({})] * 3,
        Night({"/p0": redirect("/p1", 302)}),
    ],
    "noindex beside another directive removes": [
        Night({"/p0": article("/p0", head='<meta name="robots" content="noindex max-snippet:-1">')}, ["/p0"]),
    ],
}


@pytest.fixture(scope="module")
def mornings(tmp_path_factory):
    sitebee, seen = Operator(tmp_path_factory.mktemp("stories")), []
    with ExitStack() as stack:
        websites = {name: stack.enter_context(closing(Website(magazine()))) for name in STORIES}
        sitebee.run("crawl", *(website.url for website in websites.values()))
        for number, days in enumerate(DAYS_BEFORE):
            for name, nights in STORIES.items():
                websites[name].pages = magazine() | nights[min(number, len(nights) - 1)].changes
            sitebee.let_days_pass(days)
            sitebee.run("recrawl", "--all", succeeds=None)
            seen.append(survey(sitebee, websites))
    return seen


@pytest.mark.parametrize("story", STORIES)
def test_story(mornings, story):
    for number, (night, morning) in enumerate(zip(STORIES[story], mornings, strict=False), 1):
        seen = morning[story]
        assert {"/", *PATHS} - seen.texts.keys() == set(night.gone), f"night {number}: {seen.site['last_run']}"
        assert not seen.strange, f"night {number}"
        assert night.health in (None, seen.site["health"]), f"night {number}: {seen.site['last_run']}"
