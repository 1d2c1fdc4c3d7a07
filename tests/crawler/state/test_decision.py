"""The decision for one page, and the outage guard's verdict on a run, as tables."""

import pytest

from sitebee.crawler.state.decision import Action, RunTerms, Seen, decide
from sitebee.crawler.state.losses import Change, Harm, Loss
from sitebee.crawler.state.outage_guard import Circumstances, judge
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.store.pages import PageBody, PageState
from sitebee.settings.site_options import DAY, SiteOptions

NOW, HOLD = 1000 * DAY, 14 * DAY
RUN = RunTerms(5, NOW, SiteOptions(), HOLD)


def stored(fate=Fate.INDEXED, **values):
    usual = {"id": 1, "run": 4, "revisit": DAY, "digest": 7, "size": 100, "checked_at": NOW - 30 * DAY}
    return PageState("https://a.test/p", fate, 1, **usual | values)


def seen(fate=Fate.INDEXED, digest=0, *, temporary=False):
    return Seen(PageState("https://a.test/p", fate, 1, digest=digest, size=100 * bool(digest)), PageBody(), temporary)


def redirected_for(days):
    return stored(failure=Fate.REDIRECT, failing_since=NOW - days * DAY)


TEMPORARY = seen(Fate.REDIRECT, temporary=True)
DECISIONS = {
    "a new page": (None, seen(digest=7), Action.WRITE, Fate.INDEXED, None),
    "a new URL that fails": (None, seen(Fate.HTTP_ERROR), Action.WRITE, Fate.HTTP_ERROR, None),
    "the same text": (stored(), seen(digest=7), Action.WRITE, Fate.INDEXED, None),
    "the same text, as a copy": (stored(Fate.DUPLICATE), seen(digest=7), Action.WRITE, Fate.DUPLICATE, None),
    "the same text after a failure": (stored(failure=Fate.DENIED), seen(digest=7), Action.WRITE, Fate.INDEXED, None),
    "another text": (stored(), seen(digest=8), Action.STAGE, Fate.INDEXED, None),
    "another text on a page of this run": (stored(run=5, revisit=0), seen(digest=8), Action.WRITE, Fate.INDEXED, None),
    "a page that is back": (stored(Fate.NOT_FOUND, digest=0), seen(digest=8), Action.WRITE, Fate.INDEXED, None),
    "a first 302": (stored(), TEMPORARY, Action.KEEP, Fate.INDEXED, Fate.REDIRECT),
    "a 302 of 13 days": (redirected_for(13), TEMPORARY, Action.KEEP, Fate.INDEXED, Fate.REDIRECT),
    "a 302 of 14 days": (redirected_for(14), TEMPORARY, Action.STAGE, Fate.REDIRECT, None),
    "a first 302 after weeks of errors": (
        stored(failure=Fate.HTTP_ERROR, failing_since=NOW - 30 * DAY),
        TEMPORARY,
        Action.KEEP,
        Fate.INDEXED,
        Fate.REDIRECT,
    ),
    **{
        fate.label: (stored(), seen(fate), Action.STAGE, fate, None)
        for fate in (Fate.NOT_FOUND, Fate.NOINDEX, Fate.TAKEN_DOWN, Fate.REDIRECT, Fate.DROPPED)
    },
    **{
        fate.label: (stored(), seen(fate), Action.KEEP, Fate.INDEXED, fate)
        for fate in (Fate.HTTP_ERROR, Fate.UNREACHABLE, Fate.DENIED, Fate.SIGN_IN, Fate.BUSY, Fate.PIPELINE_ERROR)
    },
}


@pytest.mark.parametrize("case", DECISIONS)
def test_what_a_visit_does_to_a_page(case):
    before, visit, *expected = DECISIONS[case]
    arguments = repr((before, visit))
    action, write = decide(before, visit, RUN)
    assert [action, write.state.fate, write.state.failure] == expected
    assert repr((before, visit)) == arguments


def losses(harm, count, *, days=0):
    """`days`: for how long the same has been seen."""
    failure = {Harm.GONE: Fate.NOT_FOUND, Harm.DENIED: Fate.DENIED, Harm.REPLACED: Fate.REPLACED}.get(harm)
    pages = [stored(id=n, failure=failure or Fate.HTTP_ERROR, failing_since=NOW - days * DAY) for n in range(count)]
    return [Loss(Change(page, page), harm, "") for page in pages]


# The losses of a site of 100 pages, the circumstances, and how many pages are held, unconfirmed and given up.
VERDICTS = {
    "a tenth gone": (losses(Harm.GONE, 10), {}, (0, 0, 0)),
    "over a tenth gone": (losses(Harm.GONE, 11), {}, (11, 0, 0)),
    "gone with their links": (losses(Harm.GONE, 40), {"is_linked": lambda loss: False}, (0, 0, 0)),
    "gone again": (losses(Harm.GONE, 40, days=1), {}, (0, 0, 0)),
    "gone again, on top of recent losses": (losses(Harm.GONE, 40, days=1), {"lately_lost": 30}, (40, 0, 0)),
    "denied": (losses(Harm.DENIED, 2), {}, (0, 2, 0)),
    "denied again": (losses(Harm.DENIED, 2, days=1), {}, (0, 0, 2)),
    "denied again after an outage": (losses(Harm.DENIED, 2, days=1), {"outage_since": NOW - DAY}, (0, 2, 0)),
    "denied to a login that has expired": (losses(Harm.DENIED, 2, days=30), {"is_our_fault": True}, (0, 2, 0)),
    "three pages with one text": (losses(Harm.REPLACED, 3), {}, (3, 0, 0)),
    "one text for the whole hold": (losses(Harm.REPLACED, 3, days=14), {}, (0, 0, 0)),
    "half failing": (losses(Harm.FAILING, 50), {}, (0, 0, 0)),
    "most failing": (losses(Harm.FAILING, 51), {}, (51, 0, 0)),
    "most failing for the whole hold": (losses(Harm.FAILING, 51, days=14), {"outage_since": NOW - HOLD}, (0, 0, 51)),
    "the same behind a login": (losses(Harm.FAILING, 51, days=14), {"outage_since": 1, "logs_in": True}, (51, 0, 0)),
    "most gone, as the owner vouches": (losses(Harm.GONE, 90), {"is_vouched_for": True}, (0, 0, 90)),
    "a login wall, whoever vouches": (
        losses(Harm.DENIED, 90),
        {"is_vouched_for": True, "is_our_fault": True},
        (90, 0, 0),
    ),
}


@pytest.mark.parametrize("case", VERDICTS)
def test_what_the_guard_makes_of_a_run(case):
    lost, circumstances, expected = VERDICTS[case]
    verdict = judge(lost, Circumstances(NOW - 60, NOW, HOLD, stored=100, judged=100, visited=100, **circumstances))
    assert (len(verdict.held), len(verdict.unconfirmed), len(verdict.given_up)) == expected
