"""Tells a bad night from a site that has really changed."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from indexing.document import KEPT, Fate
from indexing.store.pages import PageState

_FEWEST_TO_DOUBT = 3  # unless they are all the site has


class Change(NamedTuple):
    """A stored page, and what this run would make of it."""

    before: PageState
    after: PageState


class Damage(NamedTuple):
    reasons: Counter[str]
    stand_ins: set[int]  # the looks of pages that have taken the place of others

    @property
    def pages(self) -> int:
        return self.reasons.total()

    def is_most_of(self, pages: int) -> bool:
        return self.pages * 2 > pages and self.pages >= min(_FEWEST_TO_DOUBT, pages)

    def describe(self, pages: int) -> str:
        causes = ", ".join(f"{count} {reason}" for reason, count in self.reasons.most_common(3))
        return f"{self.pages} of {pages} pages failed, vanished or became alike ({causes})"


def assess(failed: Sequence[PageState], changes: Sequence[Change], find: Callable[[str], PageState | None]) -> Damage:
    """`find` follows redirects to a page as this run saw it."""
    reasons = Counter(map(_cause, failed))
    stand_ins: set[int] = set()
    for page in failed:
        if page.failure is Fate.REDIRECT and (target := find(page.detail)):
            stand_ins.add(look(target))
    moves: dict[str, list[Change]] = {}
    for change in changes:
        target = find(change.after.detail) if change.after.fate is Fate.REDIRECT else None
        if target is not None and target.fate in KEPT:
            moves.setdefault(target.url, []).append(change)
        elif change.after.fate not in KEPT | {Fate.OUT_OF_SCOPE, Fate.DROPPED}:  # those two are the owner's doing
            reasons[change.after.fate.label] += 1
    # A page that redirects to a page of its own has moved. Many that redirect to one have gone.
    for url, moved in moves.items():
        if _distinct(moved) > 1:
            reasons[f"redirect to {url}"] += len(moved)
            stand_ins.update(look(page) for page in [find(url)] if page)
    rewritten = [change for change in changes if change.after.fate in KEPT]
    alike = {page.id: page for group in _alike_groups(rewritten) if _distinct(group) > 1 for _, page in group}
    for page in alike.values():
        reasons[f"now read “{page.title}”"] += 1
        stand_ins.add(look(page))
    return Damage(reasons, stand_ins)


def look(page: PageState) -> int:
    return page.likeness or page.digest


def _alike_groups(changes: Sequence[Change]) -> list[list[Change]]:
    """By text; and by a new title and about the same length, for error pages that vary their text."""
    groups: dict[object, list[Change]] = {}
    for change in changes:
        before, after = change
        groups.setdefault(look(after), []).append(change)
        if after.title != before.title:
            groups.setdefault((after.title, after.size.bit_length()), []).append(change)
    return list(groups.values())


def _distinct(changes: Sequence[Change]) -> int:
    return len({look(before) for before, _ in changes})


def _cause(page: PageState) -> str:
    if page.failure is None:
        return "not reached"
    return page.detail if page.failure in (Fate.HTTP_ERROR, Fate.UNREACHABLE) else page.failure.label
