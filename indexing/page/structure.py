"""A page's structure: the stretches of its text that are links, code, list items, table cells and so on.

It holds no word of the text. So a page is stored once, and whatever is hidden or masked in the text stays so.
"""

import re
from bisect import bisect_right
from enum import StrEnum
from itertools import accumulate
from typing import NamedTuple

import msgspec


class Kind(StrEnum):
    """The letters are stored."""

    LINK = "a"
    CODE = "c"
    STRONG = "b"
    EMPHASIS = "i"
    MATH = "m"
    HEADING = "h"
    TERM = "t"
    DEFINED_TERM = "D"  # one that is among the page's headings
    DESCRIPTION = "d"
    BULLETS = "u"
    NUMBERS = "o"
    ITEM = "l"
    QUOTE = "q"
    CODE_BLOCK = "p"
    TABLE = "T"
    ROW = "R"
    CELL = "C"
    HEADER_CELL = "H"


class Span(NamedTuple):
    start: int
    end: int
    kind: str
    # A link's href, the id of a heading's <section>, a list's first number, the empty columns before a cell,
    # or a code block's language, a line feed and its whitespace, with an x for each word.
    detail: str = ""


class Cuts:
    """The characters that tidying took out of the parser's text, so that places in it can be carried over."""

    def __init__(self, runs: list[int]) -> None:
        """Lengths of kept and of cut stretches, in turn."""
        self._ends = [0, *list(accumulate(runs))[1::2]]
        self._kept = [0, *accumulate(runs[::2])]

    def place(self, position: int) -> int:
        cuts = bisect_right(self._ends, position)
        place = self._kept[cuts - 1] + position - self._ends[cuts - 1]
        return min(place, self._kept[cuts]) if cuts < len(self._kept) else place


class Structure(msgspec.Struct, array_like=True, gc=False):
    """Spans are in the order in which they end. Few pages are ever read back, so they are placed only then."""

    text_length: int = 0  # of the text that it describes
    kinds: str = ""
    steps: list[int] = []  # from each span's end to the next one's
    lengths: list[int] = []
    cuts: list[int] = []
    details: dict[str, list[str]] = {}  # for each span of a kind, in the order in which they start
    base: str = ""  # where <base> makes links start from
    places: list[tuple[int, str]] = []  # line and anchor of what a link can lead to, other than by a heading's anchor

    def spans(self) -> list[Span]:
        """In the order in which they start, the outer one first."""
        place, ends = Cuts(self.cuts).place, list(accumulate(self.steps))
        order = sorted(range(len(ends)), key=lambda at: (ends[at] - self.lengths[at], -at))
        details = {kind: iter(values) for kind, values in self.details.items()}
        spans = []
        for at in order:
            kind = self.kinds[at]
            detail = next(details[kind], "") if kind in details else ""
            spans.append(Span(place(ends[at] - self.lengths[at]), place(ends[at]), kind, detail))
        return spans

    def stretches(self, kinds: str) -> list[tuple[int, int, str]]:
        """The start, end and kind of the spans of a few kinds, the outer one first. Far quicker than all spans."""
        place, ends = Cuts(self.cuts).place, list(accumulate(self.steps))
        chosen = [found.start() for found in re.finditer(f"[{kinds}]", self.kinds)]
        return [(place(ends[at] - self.lengths[at]), place(ends[at]), self.kinds[at]) for at in reversed(chosen)]


class _Start(msgspec.Struct, array_like=True, gc=False):
    text_length: int


def unpack_structure(packed: bytes) -> Structure:
    return msgspec.msgpack.decode(packed, type=Structure) if packed else Structure()


def fits(packed: bytes, text: str) -> bool:
    """Whether a packed structure can be that of this text."""
    return msgspec.msgpack.decode(packed, type=_Start).text_length == len(text)
