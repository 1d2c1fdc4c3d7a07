"""The parts of a page that are embedded: its opening, and then the starts of sections spread over the rest."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from sitebee.indexing.meaning.table import OPENING
from sitebee.indexing.segment.page import IndexPage
from sitebee.indexing.segment.passages import Outline, outline
from sitebee.indexing.segment.posting_marks import TextField

_FEWEST, _MOST, _FOR_A_SMALL_INDEX = 2, 40, 4000  # excerpts
# In bytes of UTF-8, which follow the number of tokens across scripts better than characters do.
_FULL, _SHORTEST_SENTENCE, _LONGEST_TITLE = 380, 25, 150
_SYNTAX, _BYTES_PER_SYNTAX = re.compile(r"[][<>{}|=]"), 20  # a synopsis or a listing has more such marks than prose
_SENTENCE_END = re.compile(r"(?<=\.)\s|(?<=。)|\n")


class Excerpt(NamedTuple):
    passage: int  # its first, counted as the index does: the title is 0
    text: str  # after the page's title


class _Passage(NamedTuple):
    number: int
    text: str
    opens_section: bool
    body: str  # without the section's heading


def excerpts_per_page(page_count: int, model_cost: float) -> int:
    """The opening brings nearly all of the gain in ranking. A small index can afford more, with a quick model."""
    return min(max(int(_FOR_A_SMALL_INDEX / model_cost / max(page_count, 1)), _FEWEST), _MOST)


def excerpts(page: IndexPage, most: int) -> list[Excerpt]:
    layout = outline(page)
    title = " ".join(layout.own_title.split())[:_LONGEST_TITLE]
    passages = list(_passages(layout))
    # Where there is room, each section has an excerpt of its own, so that a hit can open the right one.
    chosen = list(_runs(passages, by_section=True))
    if len(chosen) > min(most, OPENING):
        opening = _opening(passages)[:most]
        chosen = opening + _spread([run for run in chosen if run not in opening], passages, most - len(opening))
    return [Excerpt(first, " ".join([f"{title}.", *text.split()])) for first, text in chosen] or [Excerpt(0, title)]


def _passages(layout: Outline) -> Iterator[_Passage]:
    number = 0
    for section in layout.sections:
        for at, text in enumerate(section.passages):
            number += 1
            has_heading = not at and section.text_field != TextField.BODY
            yield _Passage(number, text, not at, text.partition("\n")[2] if has_heading else text)


def _opening(passages: list[_Passage]) -> list[Excerpt]:
    """The top of the page as it stands, and then its prose. The first sentence often sums the page up."""
    top, *after = islice(_runs(passages), 2)
    rest = passages[after[0].passage - 1 :] if after else []
    prose = list(islice(_runs(passage for passage in rest if _is_prose(passage.text)), OPENING - 2))
    sentences = (Excerpt(passage.number, text) for passage in passages for text in _SENTENCE_END.split(passage.body))
    summary = (found for found in sentences if len(found.text.encode()) >= _SHORTEST_SENTENCE and _is_prose(found.text))
    return [top, *prose[:1], *islice(summary, 1), *prose[1:]]


def _spread(runs: list[Excerpt], passages: list[_Passage], count: int) -> list[Excerpt]:
    """Evenly over the page. Those that begin a section go first."""
    chosen: list[Excerpt] = []
    for opens_section in (True, False):
        alike = [run for run in runs if passages[run.passage - 1].opens_section == opens_section]
        room = min(count - len(chosen), len(alike))
        chosen += (alike[(2 * at + 1) * len(alike) // (2 * room)] for at in range(room))
    return sorted(chosen)


def _runs(passages: Iterable[_Passage], *, by_section: bool = False) -> Iterator[Excerpt]:
    """Passages joined until they fill an excerpt. A heading with no text of its own joins the next section."""
    first, text, has_body = 0, "", False
    for passage in passages:
        if len(text.encode()) >= _FULL or (by_section and passage.opens_section and has_body):
            yield Excerpt(first, text)
            text, has_body = "", False
        # A run that begins with bare headings opens at the last of them.
        first = first if text and (has_body or not by_section) else passage.number
        text += passage.text
        has_body |= bool(passage.body.strip())
    if text:
        yield Excerpt(first, text)


def _is_prose(text: str) -> bool:
    return _BYTES_PER_SYNTAX * len(_SYNTAX.findall(text)) < len(text.encode())
