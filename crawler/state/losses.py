"""What a run would cost the pages that were stored before it, and in which way."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple, Protocol

from sitebee.crawler.state.rules_hash import Ignored, ignored_in
from sitebee.crawler.state.sign_in_pages import is_sign_in_title, is_sign_in_url
from sitebee.indexing.page.fate import KEPT, Fate
from sitebee.indexing.store.pages import PageState

SEVERAL = 3
_SIZE_SPREAD, _SIZE_SLACK = 0.1, 64  # how far copies of one error page differ in length: a share, and bytes
# No accident looks like these, so they are no loss, and are applied whatever else has happened.
CERTAIN = frozenset(
    {
        Fate.OUT_OF_SCOPE,
        Fate.DROPPED,
        Fate.REMOVED,
        Fate.UNPUBLISHED,
        Fate.EXPIRED,
        Fate.TAKEN_DOWN,
        Fate.BY_PRODUCT,
        Fate.FOLLOW_ONLY,
    }
)
_BLANK = frozenset({Fate.EMPTY, Fate.NEEDS_JAVASCRIPT, Fate.UNSUPPORTED})
VANISHED = _BLANK | {Fate.NOT_FOUND, Fate.SOFT_404}
ON_ERROR_PAGE = "on what looks like an error page"  # the detail of such a noindex


class Harm(Enum):
    FAILING = auto()  # it gave no usable answer
    DENIED = auto()  # it asks for a login
    GONE = auto()
    WITHDRAWN = auto()  # by noindex, robots.txt or a 410
    REPLACED = auto()  # by a text that other pages now show too


class Change(NamedTuple):
    """A stored page, and what this run would make of it. For a failed visit both are the stored page."""

    before: PageState
    after: PageState


class Loss(NamedTuple):
    change: Change
    harm: Harm
    reason: str
    stand_in: PageState | None = None  # what is shown in its place

    @property
    def failure(self) -> Fate:
        """What is noted on the stored page while it is kept."""
        before, after = self.change
        if after is before:
            return after.failure or Fate.UNREACHABLE
        return after.failure or (Fate.REPLACED if after.fate in KEPT else after.fate)


class Texts(Protocol):
    def gist(self, page: PageState) -> int:
        """Equal for pages whose text differs only in their own title and URL, times and ids."""

    def is_rewritten(self, change: Change) -> bool:
        """Whether the page has lost most of its own words."""

    def has_become_error(self, change: Change) -> bool:
        """Whether it has lost them to a short text that speaks of an error."""

    def share_words(self, page: PageState, other: PageState) -> bool: ...

    def restricts_quoting(self, page: PageState) -> bool: ...


Destination = Callable[[str], PageState | None]  # follows redirects to a page as this run saw it


def find_losses(
    changes: Sequence[Change], arrivals: Sequence[PageState], destination: Destination, texts: Texts
) -> list[Loss]:
    """`arrivals` are the pages that are new in this run."""
    losses: dict[int, Loss] = {}
    arrived = Counter(page.digest for page in arrivals)
    shown_instead: list[Change] = []
    by_id = {change.before.id: change for change in changes}
    for change in changes:
        before, after = change
        if after.failure is Fate.IGNORED:  # the owner's own choice says nothing about the site
            continue
        is_redirect = Fate.REDIRECT in (after.fate, after.failure)
        shown = destination(after.detail) if is_redirect else None if after is before else after
        if after.failure is Fate.PIPELINE_ERROR:
            continue  # it says nothing about the site
        if is_denied(after, destination):
            losses[before.id] = Loss(change, Harm.DENIED, _cause(after), shown if is_redirect else None)
        elif shown is not None and shown.fate in KEPT:
            shown_instead.append(Change(before, shown))
        elif after is before:
            losses[before.id] = Loss(change, Harm.FAILING, _cause(after))
        elif after.fate in CERTAIN or (after.fate is Fate.NOINDEX and Ignored.NOINDEX in ignored_in(before)):
            continue
        elif is_withdrawal(after):
            losses[before.id] = Loss(change, Harm.WITHDRAWN, after.fate.label)
        elif arrived[before.digest]:  # it was only renamed
            arrived[before.digest] -= 1
        else:
            losses[before.id] = Loss(change, Harm.REPLACED if after.fate in _BLANK else Harm.GONE, after.fate.label)
    for before, shown in _alike(shown_instead, texts):
        change = by_id[before.id]
        harm = Harm.GONE if change.after.fate is Fate.REDIRECT else Harm.REPLACED
        reason = "now show one text" if shown.title == before.title else f"now show “{shown.title}”"
        losses[before.id] = Loss(change, harm, reason, shown)
    for change in shown_instead:
        if change.before.id not in losses and change.before.id == change.after.id and texts.has_become_error(change):
            losses[change.before.id] = Loss(change, Harm.REPLACED, "now show an error", change.after)
    return list((losses | _noindex_stand_ins(list(losses.values()))).values())


def is_denied(page: PageState, destination: Destination) -> bool:
    """Whether the last visit was refused, or was sent to a sign-in page."""
    if (page.failure or page.fate) is not Fate.REDIRECT:
        return (page.failure or page.fate) in (Fate.DENIED, Fate.SIGN_IN)
    end = destination(page.detail)
    if end is None or end.fate is Fate.ROBOTS:
        return is_sign_in_url(page.detail) and not is_sign_in_url(page.url)
    if (end.failure or end.fate) in (Fate.SIGN_IN, Fate.DENIED, Fate.TAKEN_DOWN):
        return True
    return is_sign_in_url(end.url) and (end.fate is Fate.NOINDEX or is_sign_in_title(end.title))


def is_withdrawal(page: PageState) -> bool:
    return page.fate in (Fate.NOINDEX, Fate.ROBOTS) or is_gone_for_good(page)


def is_gone_for_good(page: PageState) -> bool:
    return (page.fate, page.detail) == (Fate.NOT_FOUND, "HTTP 410")


def appearance(page: PageState) -> int:
    return page.fingerprint or page.digest


def _alike(changes: Sequence[Change], texts: Texts) -> Iterator[Change]:
    """A page that gave way to a page of its own has changed or moved. Several that gave way to one have not.

    Versions of one page may well become equal, but they keep their words.
    """
    for group, identity in _groups(changes, texts):
        # One that is held already stays so when the others have recovered.
        if len(group) > 1 or group[0].before.failure is Fate.REPLACED:
            group = [change for change in group if texts.is_rewritten(change)]
            first = group and identity(group[0].before)
            if any(identity(before) != first for before, _ in group):
                yield from group
            else:
                yield from (c for c in group if c.before.failure is Fate.REPLACED and _was_seen(c, texts))


def _was_seen(change: Change, texts: Texts) -> bool:
    return change.before.detail.endswith(stand_in_hash(change.after, texts))


def stand_in_hash(page: PageState, texts: Texts) -> str:
    """Ends the note on a held page, so that the next run knows the same text again."""
    return f"(text {texts.gist(page):x})"


def _groups(changes: Sequence[Change], texts: Texts) -> Iterator[tuple[list[Change], Callable[[PageState], int]]]:
    """By title and text; by text under their old titles; and by a new title and length, for a text that varies."""
    by_appearance: defaultdict[int, list[Change]] = defaultdict(list)
    by_gist: defaultdict[int, list[Change]] = defaultdict(list)
    by_title: defaultdict[str, list[Change]] = defaultdict(list)
    for change in changes:
        by_appearance[appearance(change.after)].append(change)
        if change.after.title != change.before.title:
            by_title[change.after.title].append(change)
        elif change.before.size:
            by_gist[texts.gist(change.after)].append(change)
    yield from ((group, appearance) for group in by_appearance.values())
    yield from ((group, texts.gist) for group in by_gist.values())
    for group in by_title.values():
        usual = sorted(after.size for _, after in group)[len(group) // 2]
        group = [change for change in group if _is_about(change.after.size, usual)]
        if len(group) > 1 and not texts.share_words(group[0].after, group[-1].after):
            continue
        # A site with one title for all its pages may well change it. The pages then keep their lengths.
        if len({before.title for before, _ in group}) > 1 or not all(_is_about(b.size, a.size) for b, a in group):
            yield group, appearance


def _noindex_stand_ins(losses: Sequence[Loss]) -> dict[int, Loss]:
    """Challenge and maintenance pages often say noindex. That is no order about the pages that they hide."""
    by_text: defaultdict[int, list[Loss]] = defaultdict(list)
    for loss in losses:
        before, after = loss.change
        if after.fate is Fate.NOINDEX and after.fingerprint not in (0, before.fingerprint):
            by_text[0 if after.detail.endswith(ON_ERROR_PAGE) else after.fingerprint].append(loss)
    # Any other text may be the owner's notice that the pages have gone.
    return {
        loss.change.before.id: loss._replace(harm=Harm.GONE if text else Harm.REPLACED)
        for text, group in by_text.items()
        if len(group) >= SEVERAL
        for loss in group
    }


def _is_about(size: int, other: int) -> bool:
    return abs(size - other) <= _SIZE_SPREAD * other + _SIZE_SLACK


def _cause(page: PageState) -> str:
    failure = page.failure or page.fate
    if failure in KEPT:
        return "not reached"
    return page.detail if failure in (Fate.HTTP_ERROR, Fate.DENIED, Fate.UNREACHABLE) else failure.label
