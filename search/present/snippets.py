"""A passage as the text to show, with the characters to highlight."""

import re
from itertools import islice

import msgspec

from sitebee.indexing.segment.places import FAR_FROM_ANCHOR, IN_ROW
from sitebee.indexing.segment.sections import OPENS_WITH_HEADING
from sitebee.indexing.segment.snapshot import Snapshot
from sitebee.indexing.text.words import ASCII_POSITION, POSITION
from sitebee.search.rank.section_scan import BestPassage
from sitebee.search.results import Span

SHORTEST, LONGEST = 110, 300  # characters
_LEAD_IN_SHARE = 0.2
_LONG_WORD = 15
_MOST_PASSAGES = 6  # that are read past the first
_GAP = "… "  # in place of hidden text
# A text fragment ends where a browser sees a word end, and holds no masked secret.
_FIRST_WORDS = re.compile(
    r"[^\n*]{1,60}(?=\n)|[^\n*]{1,59}[^\s*](?=[ ，。、；：])|[^\s*，。、；：]+(?![^\s，。、；：])"
)
_THOUSANDS = re.compile(r"\d{1,3}([,.' ])\d{3}(?:\1\d{3})*(?!\d)")  # such a number is one term, at its first group
_TELLING = 30  # characters. Fewer may stand further up too, so the words after them are named as well
# Percent-encoding by byte. A dash is syntax in a text fragment.
_ESCAPES = [chr(byte) if re.match(rb"[\w.~]", bytes([byte])) else f"%{byte:02X}" for byte in range(256)]


class Snippet(msgspec.Struct, gc=False):
    text: str = ""
    anchor: str = ""
    text_fragment: str = ""
    matches: tuple[Span, ...] = ()
    in_heading: tuple[Span, ...] = ()  # the matches in its section's title


NO_SNIPPET = Snippet()


def snippet(snapshot: Snapshot, doc: int, title: str, best: BestPassage, *, can_scroll: bool) -> Snippet:
    """`can_scroll` says whether a link to the page can take a text fragment."""
    title_passage, end_passage = snapshot.first_passages.item(doc), snapshot.first_passages.item(doc + 1)
    bound = snapshot.column("snippet_bound").item(doc)
    longest = min(bound - 1, LONGEST) if bound else LONGEST
    is_hidden = snapshot.column("passage_is_hidden").data
    number = _next_shown(is_hidden, best.passage or title_passage + 1, end_passage)
    if number >= end_passage or not longest:
        return NO_SNIPPET
    anchor, text = snapshot.passage(number)
    opens, found, place = snapshot.sections.opens, best.matches, snapshot.column("passage_place").item(number)
    # A hit shows its title and its section's, so the snippet starts after the heading.
    has_heading = opens[number] == OPENS_WITH_HEADING or (
        number == title_passage + 1 and (end := text.find("\n")) > 0 and title.startswith(text[:end])
    )
    start, last = (text.find("\n") + 1 if has_heading else 0), number
    is_in_heading, heading_end = has_heading and not start, start
    length = snapshot.passage_starts.item(number + 1) - snapshot.passage_starts.item(number)
    is_cut = bool([width for position, width in found if width > 1 and position < length < position + width])
    for _ in range(_MOST_PASSAGES):
        if not (is_in_heading or is_cut or len(text) - start < SHORTEST):
            break
        following = _next_shown(is_hidden, last + 1, end_passage)
        if following >= end_passage or (opens[following] and start < len(text)):
            break
        if following > last + 1:
            text += _GAP
            found = [(position, min(width, length - position)) for position, width in found if position < length]
        is_in_heading |= opens[following] == OPENS_WITH_HEADING
        reached, last, is_cut = len(text), following, False
        text += snapshot.passage(following)[1]
        if is_in_heading and (end := text.find("\n", reached) + 1):
            start, heading_end, is_in_heading = end, heading_end or end, False
    matches = highlights(text, found)
    in_heading: tuple[Span, ...] = ()
    if has_heading and matches and matches[0][0] < heading_end:
        shown = _shown_length(snapshot, number) or heading_end
        in_heading = tuple([span for span in matches if span[1] <= shown])
    # A passage may begin amid the item or paragraph before the one that matched.
    if not has_heading and matches and best.passage and not place & IN_ROW:
        start = text.rfind("\n", 0, matches[0][0]) + 1
    is_far = can_scroll and best.passage and not bound and place & FAR_FROM_ANCHOR
    fragment = _text_fragment(text[0 if has_heading else start :].partition(_GAP)[0]) if is_far else ""
    if has_heading and matches and matches[-1][1] <= heading_end and not in_heading:
        # The only matches are in what the section's title leaves out, such as the arguments of a long signature.
        text = f"{text[: heading_end - 1]} — {text[start:]}" if start < len(text) else text[:heading_end]
    elif start:
        text, matches = _cut(text, matches, start, len(text))
    text = text.replace("\n", " ").rstrip()
    if len(text) > longest:
        text, matches = _trimmed(text, matches, longest)
    # The top of a page needs no anchor unless something was found there.
    return Snippet(text, anchor if best.passage else "", fragment, matches, in_heading)


def _text_fragment(text: str) -> str:
    """For the start of this text. Each of its terms lies within one block."""
    if not (first := _FIRST_WORDS.match(text := text.lstrip())):
        return ""
    following = _FIRST_WORDS.match(text[first.end() :].lstrip()) if len(first[0]) < _TELLING else None
    terms = [first[0], following[0]] if following else [first[0]]
    return ",-".join([term.encode().decode("latin-1").translate(_ESCAPES) for term in terms])


def highlights(text: str, matches: list[tuple[int, int]]) -> tuple[Span, ...]:
    """From positions to characters. Matches that touch or overlap become one."""
    if not matches:
        return ()
    words = list(islice((ASCII_POSITION if text.isascii() else POSITION).finditer(text), max(map(sum, matches))))
    spans: list[Span] = []
    count = len(words)
    for position, width in matches:
        if position >= count:
            break
        start, end = words[position].span()
        if width > 1:
            end = words[min(position + width, count) - 1].end()
        elif end - start <= 3 and text[start].isdigit() and (number := _THOUSANDS.match(text, start)):
            end = number.end()
        if spans and start <= spans[-1][1]:
            start, end = spans[-1][0], max(end, spans.pop()[1])
        spans.append((start, end))
    return tuple(spans)


def _shown_length(snapshot: Snapshot, passage: int) -> int:
    """How much of its heading a section's title has."""
    sections = snapshot.sections
    title = sections.fields(sections.of_passage.item(passage))[2]
    return len(title.removesuffix("(…)").removesuffix("…"))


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
    end = start + len(kept)
    return kept, tuple([(a - start, (b if b < end else end) - start) for a, b in matches if start <= a < end])
