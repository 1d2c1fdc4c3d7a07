"""Puts a finished run before the guard, and commits what the guard allows."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from sitebee.crawler.causes import Cause, cause
from sitebee.crawler.state import outage_guard
from sitebee.crawler.state.commit import Applied, commit, plan_commit
from sitebee.crawler.state.losses import VANISHED, Harm, Loss, is_gone_for_good, is_withdrawal
from sitebee.crawler.state.outage_guard import Circumstances, Verdict
from sitebee.crawler.state.site_state import SiteState
from sitebee.indexing.page.fate import KEPT
from sitebee.indexing.store.pages import PageState
from sitebee.indexing.urls.identity import alias_key, page_key


class Judgment(NamedTuple):
    applied: Applied
    site_values: dict[str, object]
    damage: Sequence[Cause] = ()  # what looked wrong, if anything is held
    advice: Sequence[Cause] = ()
    awaits_confirmation: bool = False


async def judge_run(
    site_state: SiteState,
    *,
    is_complete: bool,
    was_stopped: bool,
    is_our_fault: bool,
    is_vouched_for: bool,
    keeps_denied: bool,
) -> Judgment:
    site, terms, texts = site_state.site, site_state.terms(), site_state.texts()
    stored = [site_state.staged.get(key, page) for key, page in site_state.kept() if not site_state.is_new(page)]
    seen = [page for page in stored if page.run == site.run]
    losses = site_state.losses(texts, count_unreached=was_stopped and not is_complete)
    losses = [loss for loss in losses if not (keeps_denied and loss.harm is Harm.DENIED)]
    run = Circumstances(
        started_at=site.run_started_at or terms.now,
        now=terms.now,
        hold_seconds=terms.hold_seconds,
        stored=len(stored),
        judged=len(stored if was_stopped or is_complete else seen),
        visited=len(stored if site.folder else seen),
        has_left_list=lambda loss: page_key(loss.change.before.url) in site_state.announcements.left,
        outage_since=site.held_since if site.in_outage else None,
        logs_in=site.options.logs_in,
        is_our_fault=is_our_fault,
        is_vouched_for=is_vouched_for,
    )
    run = _with_links(run, site_state, losses)
    verdict = outage_guard.judge(losses, run)
    # While some pages still answer, not getting as far as a page is no evidence against it.
    if any(page.failure is None for page in seen):
        verdict = verdict._replace(given_up=[loss for loss in verdict.given_up if loss.change.after.run == site.run])
    plan = plan_commit(site_state, losses, verdict, texts, is_complete=is_complete, is_site_at_fault=not is_our_fault)
    applied = await commit(site_state, plan)
    values: dict[str, object] = {"accepted_at": terms.now} if verdict.is_accepted else {}
    is_waiting = bool(verdict.unconfirmed) or any(loss.harm is Harm.GONE for loss in verdict.held)
    if is_our_fault:
        return Judgment(applied, {}, advice=[cause("all_kept")] if verdict.held else [])
    if not verdict.held:
        return Judgment(applied, values | {"held_since": None, "in_outage": False}, awaits_confirmation=is_waiting)
    since = _held_since(verdict, run)
    values |= {"held_since": since, "in_outage": verdict.is_outage}
    damage = [outage_guard.describe(verdict.held, run.judged)]
    if verdict.is_outage and len(verdict.held) * 2 <= run.judged and run.lately_lost:
        damage.append(cause("lately_lost", count=run.lately_lost))
    advice = [cause("all_kept" if verdict.is_outage else "copies_kept"), _way_out(verdict, run, since)]
    return Judgment(applied, values, damage, advice, is_waiting and not verdict.is_outage)


def _with_links(run: Circumstances, site_state: SiteState, losses: Sequence[Loss]) -> Circumstances:
    """Links are only read when so much has gone that they could matter."""
    gone = sum(loss.harm is Harm.GONE or is_gone_for_good(loss.change.after) for loss in losses)
    lost = [page for page in site_state.known.values() if _is_lately_lost(page, site_state)] if gone else []
    if not outage_guard.is_doubtful(gone + len(lost), run.visited):
        return run
    linked = _still_linked(site_state, losses)
    return run._replace(
        is_linked=lambda loss: alias_key(loss.change.before.url) in linked,
        lately_lost=sum(alias_key(page.url) in linked for page in lost),
    )


def _still_linked(site_state: SiteState, losses: Sequence[Loss]) -> set[str]:
    """As alias keys. An owner who deletes a page takes its links away too. A lost page passes on its being linked."""
    if site_state.site.folder:
        live = [key for key, page in site_state.kept() if site_state.staged.get(key, page).fate in KEPT]
        linked = set(map(alias_key, {url for key in live for url in site_state.current_links(key)}))
    else:
        linked = {alias_key(page.url) for key, page in site_state.known.items() if site_state.was_linked(key)}
    lost = {alias_key(loss.change.before.url): loss.change.before for loss in losses}
    waiting = [lost.pop(found_key) for found_key in linked.intersection(lost)]
    while waiting:
        found = set(map(alias_key, site_state.stored_links(page_key(waiting.pop().url))))
        linked |= found
        waiting += [lost.pop(found_key) for found_key in found.intersection(lost)]
    return linked


def _is_lately_lost(page: PageState, site_state: SiteState) -> bool:
    return page.fate in VANISHED and page.failing_since > site_state.site.accepted_at and not is_withdrawal(page)


def _held_since(verdict: Verdict, run: Circumstances) -> float:
    earliest = min(outage_guard.since(loss, run) for loss in verdict.held)
    return max(earliest, run.outage_since or run.now) if verdict.is_outage else earliest


def _way_out(verdict: Verdict, run: Circumstances, since: float) -> Cause:
    if not verdict.is_outage and all(loss.harm is Harm.GONE for loss in verdict.held):
        return cause("held_for_next_run")
    if run.logs_in:
        return cause("held_for_owner")
    until = time.strftime("%Y-%m-%d", time.localtime(since + run.hold_seconds))
    return cause("held_until", day=until)
