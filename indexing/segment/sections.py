"""Each page's sections as the index keeps them, so that a hit can name several without unpacking their text."""

from array import array
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from msgspec import Struct

from sitebee.indexing.runtime.arrays import Array
from sitebee.indexing.segment.forward import Forward
from sitebee.indexing.text.definitions import last_part_key

# What a passage opens: nothing, a section that has no heading, or one whose heading is the passage's first line.
CONTINUES, OPENS, OPENS_WITH_HEADING = range(3)
# Ranking has a byte for each passage, zero unless it opens a section: the level of the links to that, and then
# four bits for one more than the number of words in its title.
MAX_LINK_LEVEL, LINK_SHIFT, TITLE_LENGTHS = 15, 4, 0b1111
_FIELD_END, _RECORD_END = "\x1f", "\x1e"


class SectionLabel(Struct, frozen=True, gc=False):
    anchor: str = ""
    title: str = ""  # empty if it has no heading
    up: int = 0  # how many sections back the one that encloses it is, or 0
    name: str = ""  # of what it defines
    starts_with_heading: bool = False


class SectionWriter:
    """Makes columns. A page's first record is not a section: it has the page's name and card."""

    def __init__(self) -> None:
        self._opens, self._text, self._names = bytearray(), bytearray(), array("I")
        self._traits = bytearray()

    def add_bare_title(self) -> None:
        self._opens.append(CONTINUES)
        self._traits.append(1)

    def add_page(self, name: str, card: list[str], sections: list[tuple[SectionLabel | None, int, int]]) -> None:
        """Each section comes with its number of passages and its level of links. One with no label goes on the last."""
        records = [_FIELD_END.join([name, *card])]
        self._names.append(last_part_key(name))
        self._opens.append(OPENS)
        self._traits.append(1)
        for label, passage_count, links in sections:
            self._traits.append(links << LINK_SHIFT | min(_title_length(label) + 1, TITLE_LENGTHS) if label else 0)
            if label:
                records.append(_FIELD_END.join([label.name, label.anchor, label.title, str(label.up)]))
                self._names.append(last_part_key(label.name) if label.name else 0)
            opens = CONTINUES if label is None else OPENS_WITH_HEADING if label.starts_with_heading else OPENS
            self._opens.append(opens)
            if passage_count > 1:
                self._opens += (rest := bytes(passage_count - 1))
                self._traits += rest
        self._text += _RECORD_END.join([*records, ""]).encode()

    def columns(self) -> dict[str, Array]:
        text = np.frombuffer(self._text, np.uint8)
        return {
            "passage_opens": np.frombuffer(self._opens, np.uint8),
            "passage_traits": np.frombuffer(self._traits, np.uint8),
            "section_text": text,
            "section_bounds": record_bounds(text),
            "section_name": np.asarray(self._names),
        }


def _title_length(label: SectionLabel) -> int:
    """A signature is read for its name."""
    return 2 if label.name and "(" in label.title else label.title.count(" ") + 1 if label.title else 0


def record_bounds(text: Array) -> Array:
    return np.append(0, np.flatnonzero(text == ord(_RECORD_END)) + 1).astype(np.uint32)


class SectionSpans:
    """What ranking needs of a snapshot's sections, by number. A page's title counts as its first."""

    def __init__(self, traits: Array, passage_starts: Array) -> None:
        opens = traits != 0
        self.of_passage = opens.cumsum(dtype=np.int32) - 1
        self.first_passages = np.append(opens.nonzero()[0], len(traits))
        self.starts = passage_starts[self.first_passages]  # positions
        self.traits = traits[opens]


class SectionTable:
    """Passages and sections are numbered across a snapshot."""

    def __init__(self, opens: Array, forwards: Sequence[Forward]) -> None:
        self.opens = opens.data
        self.of_passage = (opens != CONTINUES).astype(np.int32)
        self.of_passage[:1] -= 1
        self.of_passage.cumsum(out=self.of_passage)
        self._records = [(each.column("section_text").data, each.column("section_bounds").data) for each in forwards]
        self._bases = [0, *accumulate(len(bounds) - 1 for _, bounds in self._records)]

    def page(self, title_passage: int) -> list[str]:
        """Its card. Empty for a bare title: those come by the million, and stay packed."""
        return self.fields(self.of_passage.item(title_passage))[1:] if self.opens[title_passage] else []

    def fields(self, number: int) -> list[str]:
        """A section's name, anchor, title and `up`."""
        segment = bisect_right(self._bases, number) - 1
        (text, bounds), at = self._records[segment], number - self._bases[segment]
        return str(text[bounds[at] : bounds[at + 1] - 1], "utf-8").split(_FIELD_END)
