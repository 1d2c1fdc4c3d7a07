"""Tells a bad night from a site that has really changed."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from indexing.fate import KEPT, Fate
from indexing.store.pages import PageState

_FEWEST_TO_DOUBT = 3  # unless they are all the site has
_SIZE_SPREAD, _SIZE_SLACK = 0.1, 64  # how far copies of one error page differ in length: a share, and bytes
_OWNERS_DOING = frozenset({Fate.OUT_OF_SCOPE, Fate.DROPPED})


class Change(NamedTuple):
    """A stored page, and what this run would make of it."""

    before: PageState
    after: PageState


@dataclass
class Damage:
    reasons: Counter[str] = field(default_factory=Counter)
    stand_ins: set[int] = field(default_factory=set)  # the looks of pages that have taken the place of others

    @property
    def pages(self) -> int:
        return self.reasons.total()

    def is_most_of(self, judged: int, stored: int) -> bool:
        """`judged` is less than `stored` when the run only had time for a part of the site."""
        return self.pages * 2 > judged and self.pages >= min(_FEWEST_TO_DOUBT, stored)

    def describe(self, judged: int) -> str:
        causes = ", ".join(f"{count:,} {reason}" for reason, count in self.reasons.most_common(3))
        return f"{self.pages:,} of {judged:,} pages failed, vanished or became alike ({causes})."


def assess(
    failed: Sequence[PageState],
    changes: Sequence[Change],
    arrivals: Sequence[PageState],
    destination: Callable[[str], PageState | None],
) -> Damage:
    """`arrivals` are new in this run. `destination` follows redirects to a page as this run saw it."""
    damage = Damage()
    arrived = Counter(page.digest for page in arrivals)
    replaced: list[Change] = []
    for before, after in [*changes, *(Change(page, page) for page in failed)]:
        is_redirect = Fate.REDIRECT in (after.fate, after.failure)
        shown = destination(after.detail) if is_redirect else None if after is before else after
        if shown is not None and shown.fate in KEPT:
            replaced.append(Change(before, shown))
        elif after is before:
            damage.reasons[_cause(before)] += 1
        elif arrived[before.digest]:  # it was only renamed
            arrived[before.digest] -= 1
        elif after.fate not in _OWNERS_DOING:
            damage.reasons[after.fate.label] += 1
    # A page that gave way to a page of its own has changed or moved. Many that gave way to one have gone.
    groups = (group for group in _alike_groups(replaced) if len({look(before) for before, _ in group}) > 1)
    for page in {before.id: after for group in groups for before, after in group}.values():
        damage.reasons[f"now show “{page.title}”"] += 1
        damage.stand_ins.add(look(page))
    return damage


def look(page: PageState) -> int:
    return page.likeness or page.digest


def _alike_groups(changes: Sequence[Change]) -> Iterator[list[Change]]:
    """By text; and by a new title and about the same length, for error pages that vary their text."""
    by_text: defaultdict[int, list[Change]] = defaultdict(list)
    by_title: defaultdict[str, list[Change]] = defaultdict(list)
    for change in changes:
        by_text[look(change.after)].append(change)
        if change.after.title != change.before.title:
            by_title[change.after.title].append(change)
    yield from by_text.values()
    for group in by_title.values():
        usual = sorted(after.size for _, after in group)[len(group) // 2]
        group = [change for change in group if _is_about(change.after.size, usual)]
        # A site with one title for all its pages may well change it. The pages then keep their lengths.
        if len({before.title for before, _ in group}) > 1 or not all(_is_about(b.size, a.size) for b, a in group):
            yield group


def _is_about(size: int, other: int) -> bool:
    return abs(size - other) <= _SIZE_SPREAD * other + _SIZE_SLACK


def _cause(page: PageState) -> str:
    if page.failure is None:
        return "not reached"
    return page.detail if page.failure in (Fate.HTTP_ERROR, Fate.DENIED, Fate.UNREACHABLE) else page.failure.label
