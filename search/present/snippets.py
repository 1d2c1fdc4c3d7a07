"""A passage as the text to show, with the characters to highlight."""

from itertools import islice

from sitebee.indexing.segment.snapshot import Snapshot
from sitebee.indexing.text.words import POSITION
from sitebee.search.rank.passage_scan import BestPassage
from sitebee.search.results import Span

SHORTEST, LONGEST = 110, 300  # characters
_LEAD_IN_SHARE = 0.2
_LONG_WORD = 15
_GAP = "… "  # in place of hidden text


Snippet = tuple[str, str, tuple[Span, ...]]  # text, anchor and highlights
NO_SNIPPET: Snippet = "", "", ()


def snippet(snapshot: Snapshot, doc: int, title: str, best: BestPassage) -> Snippet:
    title_passage, end_passage = snapshot.first_passages.item(doc), snapshot.first_passages.item(doc + 1)
    bound = snapshot.column("snippet_bound").item(doc)
    longest = min(bound - 1, LONGEST) if bound else LONGEST
    is_hidden = snapshot.column("passage_is_hidden").data
    number = _next_shown(is_hidden, best.passage or title_passage + 1, end_passage)
    if number >= end_passage or not longest:
        return NO_SNIPPET
    anchor, text = snapshot.passage(number)
    found, following = best.matches, _next_shown(is_hidden, number + 1, end_passage)
    if following < end_passage:
        length = snapshot.passage_starts.item(number + 1) - snapshot.passage_starts.item(number)
        gap = _GAP if following > number + 1 else ""
        if gap:
            found = [(position, min(width, length - position)) for position, width in found if position < length]
        is_cut = any(position < length < position + width for position, width in found if width > 1)
        if is_cut or len(text) < SHORTEST:
            next_anchor, next_text = snapshot.passage(following)
            if next_anchor == anchor or len(text) < SHORTEST // 2:
                text += gap + next_text
    matches = highlights(text, found)
    # A hit shows its title already, so a heading that repeats it goes, unless the only match is there.
    skipped = text.find("\n") + 1
    if 1 < skipped < len(text) and title.startswith(text[: skipped - 1]) and (not matches or matches[-1][0] >= skipped):
        text, matches = _cut(text, matches, skipped, len(text))
    text = text.replace("\n", " ").rstrip()
    if len(text) > longest:
        text, matches = _trimmed(text, matches, longest)
    # The top of a page needs no anchor unless something was found there.
    return text, anchor if best.passage else "", matches


def highlights(text: str, matches: list[tuple[int, int]]) -> tuple[Span, ...]:
    """From positions to characters. Matches that touch or overlap become one."""
    if not matches:
        return ()
    words = list(islice(POSITION.finditer(text), max(map(sum, matches))))
    spans: list[Span] = []
    for position, width in matches:
        if position >= len(words):
            break
        start, end = words[position].span()
        if width > 1:
            end = words[min(position + width, len(words)) - 1].end()
        if spans and start <= spans[-1][1]:
            start, end = spans[-1][0], max(end, spans.pop()[1])
        spans.append((start, end))
    return tuple(spans)


def _next_shown(is_hidden: memoryview, number: int, end: int) -> int:
    while number < end and is_hidden[number]:
        number += 1
    return number


def _trimmed(text: str, matches: tuple[Span, ...], longest: int) -> tuple[str, tuple[Span, ...]]:
    start, lead_in = 0, round(_LEAD_IN_SHARE * longest)
    if matches and matches[0][1] > longest - lead_in:
        start = max(min(matches[0][0] - lead_in, len(text) - longest), 0)
        start = text.find(" ", start, matches[0][0]) + 1 or start
    end = start + longest
    if end < len(text):
        end = text.rfind(" ", end - max(lead_in // 2, min(_LONG_WORD, longest // 2)), end) + 1 or end
    return _cut(text, matches, start, end)


def _cut(text: str, matches: tuple[Span, ...], start: int, end: int) -> tuple[str, tuple[Span, ...]]:
    kept = text[start:end].rstrip()
    return kept, tuple((a - start, min(b - start, len(kept))) for a, b in matches if 0 <= a - start < len(kept))
