"""The outage guard tells a bad night from a site that has really changed. It is a pure function of a run's losses."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sitebee.crawler.causes import Cause, cause
from sitebee.crawler.state.decision import failing_since
from sitebee.crawler.state.losses import SEVERAL, Harm, Loss, is_gone_for_good
from sitebee.indexing.page.fate import Fate

_DOUBTED_SHARE = 0.1  # of a site, vanishing while still linked


class Circumstances(NamedTuple):
    started_at: float
    now: float
    hold_seconds: float
    stored: int  # pages from before this run
    judged: int  # fewer, when the run only had time for a part of the site
    visited: int
    is_linked: Callable[[Loss], bool] = lambda loss: True
    has_left_list: Callable[[Loss], bool] = lambda loss: False  # a sitemap or feed that had it
    lately_lost: int = 0  # pages that recent runs removed, and that are still linked and still gone
    outage_since: float | None = None
    logs_in: bool = False  # whatever goes wrong may then be a login that has expired
    is_our_fault: bool = False
    is_vouched_for: bool = False  # by the owner


class Verdict(NamedTuple):
    """A loss that is not among these takes its course: a staged change is applied, and a failed page stays."""

    held: Sequence[Loss] = ()  # the stored page stays, and the run says so
    unconfirmed: Sequence[Loss] = ()  # it stays until the next run has looked
    given_up: Sequence[Loss] = ()  # it goes, even if its visit only failed
    is_outage: bool = False  # most of the site looks wrong, and is held
    is_accepted: bool = False  # the site as it now stands is the measure for later runs


def judge(losses: Sequence[Loss], run: Circumstances) -> Verdict:
    # No fault both answers 410 and takes the links away.
    losses = [loss for loss in losses if not is_gone_for_good(loss.change.after) or run.is_linked(loss)]
    if not _is_most_of_site(losses, run):
        return _judge_each(losses, run)
    if run.is_vouched_for and not run.is_our_fault:
        return Verdict(given_up=losses, is_accepted=True)
    has_lasted = run.outage_since is not None and run.now - run.outage_since >= run.hold_seconds
    if has_lasted and not (run.is_our_fault or run.logs_in):
        # A page that has only lately gone wrong, or gone wrong in a new way, is no part of what has lasted.
        old = [loss for loss in losses if run.now - since(loss, run) >= run.hold_seconds]
        fresh = [loss for loss in losses if run.now - since(loss, run) < run.hold_seconds]
        rest = run._replace(stored=run.stored - len(old), judged=run.judged - len(old), outage_since=run.now)
        if old:
            verdict = judge(fresh, rest._replace(lately_lost=0)) if fresh else Verdict()
            return verdict._replace(given_up=[*old, *verdict.given_up], is_accepted=True)
    # Few orders among the pages that do answer are the owner's, whatever is wrong with the rest.
    orders = {loss.change.before.id for loss in losses if _is_plain_order(loss)}
    if len(orders) >= min(SEVERAL, run.stored) and len(orders) > run.judged - len(losses):
        orders = set()
    return Verdict(held=[loss for loss in losses if loss.change.before.id not in orders], is_outage=True)


def since(loss: Loss, run: Circumstances) -> float:
    return failing_since(loss.change.before, loss.failure, run.now)


def is_doubtful(vanished: int, pages: int) -> bool:
    return vanished >= SEVERAL and vanished > _DOUBTED_SHARE * pages


def describe(losses: Sequence[Loss], judged: int) -> Cause:
    commonest = Counter(loss.reason for loss in losses).most_common(3)
    kinds = [cause("loss", count=count, reason=reason) for reason, count in commonest]
    return cause("damage", count=len(losses), total=judged, losses=kinds)


def _is_most_of_site(losses: Sequence[Loss], run: Circumstances) -> bool:
    """By its recent size, so that a site cannot drain away in steps."""
    lately_lost = run.lately_lost if any(loss.harm is Harm.GONE and run.is_linked(loss) for loss in losses) else 0
    return 2 * (len(losses) + lately_lost) > run.judged + lately_lost and len(losses) >= min(SEVERAL, run.stored)


def _judge_each(losses: Sequence[Loss], run: Circumstances) -> Verdict:
    denied, gone, replaced = ([x for x in losses if x.harm is harm] for harm in (Harm.DENIED, Harm.GONE, Harm.REPLACED))
    if run.is_our_fault:
        return Verdict(unconfirmed=denied + gone + replaced)
    if run.is_vouched_for:
        moved = [loss for loss in losses if loss.harm is Harm.FAILING and loss.failure is Fate.REDIRECT]
        return Verdict(given_up=denied + gone + replaced + moved, is_accepted=True)

    def is_confirmed(loss: Loss) -> bool:
        """What was seen during an outage says nothing about the page."""
        is_corroborated = loss.harm is Harm.DENIED and run.has_left_list(loss)
        return (is_corroborated or since(loss, run) < run.started_at) and run.outage_since is None

    gone = [loss for loss in gone if run.is_linked(loss)]
    # The lists have singled these out from the whole site, so they are no sample of it.
    if not is_doubtful(len(gone) + run.lately_lost, run.stored + run.lately_lost):
        gone = [loss for loss in gone if not run.has_left_list(loss)]
    is_doubted = is_doubtful(len(gone) + run.lately_lost, run.visited + run.lately_lost)
    if len(replaced) < SEVERAL:
        replaced = [loss for loss in replaced if loss.change.before.failure is Fate.REPLACED]
    return Verdict(
        held=[loss for loss in gone if is_doubted and not is_confirmed(loss)]
        + [loss for loss in replaced if run.logs_in or run.now - since(loss, run) < run.hold_seconds],
        unconfirmed=[loss for loss in denied if not is_confirmed(loss)],
        given_up=[loss for loss in denied if is_confirmed(loss)],
    )


def _is_plain_order(loss: Loss) -> bool:
    """Noindex on another text than the page's own may be an error page's."""
    before, after = loss.change
    return loss.harm is Harm.WITHDRAWN and (after.fate is not Fate.NOINDEX or after.fingerprint == before.fingerprint)
