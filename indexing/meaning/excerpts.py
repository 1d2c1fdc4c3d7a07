"""The parts of a page that are embedded: its opening, and then the start of every section, most linked first."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, islice, takewhile
from typing import NamedTuple

from sitebee.indexing.meaning.table import OPENING
from sitebee.indexing.segment.page import IndexPage
from sitebee.indexing.segment.passages import PageLayout, lay_out
from sitebee.indexing.segment.posting_marks import TextField

# The excerpts that an index's pages share, and the most for one page: for sections, and for text further into them.
_FOR_SECTIONS, _MOST_SECTIONS = 120_000, 400
_FOR_THE_REST, _MOST_WITH_THE_REST = 15_000, 60
_FEWEST = 2
# In bytes of UTF-8, which follow the number of tokens across scripts better than characters do.
_FULL, _SECTION_START, _SHORTEST_SENTENCE, _LONGEST_TITLE = 380, 260, 25, 150
_SYNTAX, _BYTES_PER_SYNTAX = re.compile(r"[][<>{}|=]"), 20  # a synopsis or a listing has more such marks than prose
_SENTENCE_END = re.compile(r"(?<=\.)\s|(?<=。)|\n")

_FIRST_SENTENCE = re.compile(rf".{{{_SHORTEST_SENTENCE},}}?(?:\.(?=\s)|。)", re.S)


class Excerpt(NamedTuple):
    passage: int  # its first, counted as the index does: the title is 0
    text: str  # after the page's title


class _Passage(NamedTuple):
    number: int
    text: str
    opens_section: bool
    body: str  # without the section's heading


class Allowance(NamedTuple):
    """The most excerpts for a page."""

    most: int
    with_the_rest: int  # text from further into its sections only fills a page up to this


def allowance(page_count: int, model_cost: float) -> Allowance:
    pages = model_cost * max(page_count, 1)
    most = min(max(int(_FOR_SECTIONS / pages), _FEWEST), _MOST_SECTIONS)
    return Allowance(most, min(max(int(_FOR_THE_REST / pages), _FEWEST), _MOST_WITH_THE_REST))


def excerpts(page: IndexPage, allowed: Allowance) -> list[Excerpt]:
    layout = lay_out(page)
    title = " ".join(layout.own_title.split())[:_LONGEST_TITLE]
    passages = list(_passages(layout))
    chosen = runs = list(_runs(passages, by_section=True))
    if len(runs) > min(allowed.most, OPENING):
        chosen = _opening(passages)[: allowed.most]
        chosen += islice(_section_starts(layout, passages), allowed.most - len(chosen))
        rest = [run for run in runs if not passages[run.passage - 1].opens_section and run not in chosen[:OPENING]]
        room = min(allowed.with_the_rest - len(chosen), len(rest))
        chosen += (rest[(2 * at + 1) * len(rest) // (2 * room)] for at in range(room))
    return [Excerpt(first, " ".join([f"{title}.", *text.split()])) for first, text in chosen] or [Excerpt(0, title)]


def _passages(layout: PageLayout) -> Iterator[_Passage]:
    number = 0
    for section in layout.sections:
        for at, text in enumerate(section.passages):
            number += 1
            has_heading = not at and section.text_field != TextField.BODY
            yield _Passage(
                number, text, not at and section.label is not None, text.partition("\n")[2] if has_heading else text
            )


def _opening(passages: list[_Passage]) -> list[Excerpt]:
    """The top of the page as it stands, and then its prose. The first sentence often sums the page up."""
    top, *after = islice(_runs(passages), 2)
    rest = passages[after[0].passage - 1 :] if after else []
    prose = list(islice(_runs(passage for passage in rest if _is_prose(passage.text)), OPENING - 2))
    sentences = (Excerpt(passage.number, text) for passage in passages for text in _SENTENCE_END.split(passage.body))
    summary = (found for found in sentences if len(found.text.encode()) >= _SHORTEST_SENTENCE and _is_prose(found.text))
    return [top, *prose[:1], *islice(summary, 1), *prose[1:]]


def _section_starts(layout: PageLayout, passages: list[_Passage]) -> Iterator[Excerpt]:
    """The most linked first, and then those with a title. The page's top is its opening."""
    firsts = accumulate((len(section.passages) for section in layout.sections), initial=0)
    labelled = [(first, each, each.label) for first, each in zip(firsts, layout.sections, strict=False) if each.label]
    labelled = sorted(labelled[1:], key=lambda found: (-found[1].links, not found[2].starts_with_heading))
    for first, section, label in labelled:
        following = takewhile(lambda passage: not passage.opens_section, passages[first + 1 : first + 6])
        if body := "".join([passages[first].body, *(passage.text for passage in following)]).strip():
            # An entry's first sentence says what the term is for, and the details after it would blur that.
            if section.text_field == TextField.DEFINITION and (sentence := _FIRST_SENTENCE.match(body)):
                body = sentence[0]
            # The title stands for the heading, since a long signature would leave no room for what it does.
            text = f"{label.title}: {body}" if label.title else body
            yield Excerpt(first + 1, text.encode()[:_SECTION_START].decode(errors="ignore"))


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
