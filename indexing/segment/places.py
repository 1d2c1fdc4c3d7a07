"""Where within a section a hit can open: at a table's row, or at any anchor."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping
from operator import itemgetter

from sitebee.indexing.page.structure import Kind, Structure

SCREEN = 1200  # characters that a reader sees at once, less a passage
# The bits of a passage's place: it is over a screen below its anchor, it starts a table's row, or it starts at
# an anchor within its section.
FAR_FROM_ANCHOR, IN_ROW, AT_ANCHOR = 1, 2, 4
# First line, the line after the last, anchor, the characters from the anchor on, and whether it starts a row.
Piece = tuple[int, int, str, int, bool]


class Places:
    """Cuts the sections of a page in turn."""

    def __init__(self, structure: Structure, starts: list[int], blanked: list[str], mask: Callable[[str], str]) -> None:
        """`starts` are the stored lines', and `blanked` has a NUL for each hidden character, if there are any."""
        self._starts = starts
        self._blanked = blanked
        self._all = [(line, mask(anchor)) for line, anchor in structure.places if line < len(starts) - 1]
        self._all.sort(key=itemgetter(0))
        self._anchors = dict(self._all)
        rows = structure.stretches(Kind.ROW) if Kind.ROW in structure.kinds else ()
        self._rows = {bisect_right(self._starts, start + 1) - 1 for start, end, _ in rows if start < end}
        self._cuts = sorted(self._rows | self._anchors.keys())
        self._of_section, self._nearest = ("", 0), ("", 0)  # an anchor, and where in the text it is

    def levels(self, linked: Mapping[str, int], section_starts: list[int]) -> dict[int, int]:
        """By the number of each section that has a place among the linked anchors, the highest level of those."""
        found = [(linked[anchor], line) for line, anchor in self._all if anchor in linked]
        return {bisect_right(section_starts, line) - 1: level for level, line in sorted(found)}

    def anchor_at(self, line: int, end: int) -> str:
        """An anchor is often made from the words that it leads to, so none of those may be hidden."""
        anchor = self._anchors.get(line, "")
        return "" if anchor and "\0" in "".join(self._blanked[line:end]) else anchor

    def pieces(self, start: int, end: int, anchor: str, *, is_own: bool, is_entry: bool) -> list[Piece]:
        """Of a section with this anchor, which `is_own` unless it is that of an earlier section."""
        starts = self._starts
        if is_own or anchor != self._of_section[0]:
            # The text after an entry goes back to an anchor that is far above.
            self._of_section = self._nearest = anchor, starts[start] - SCREEN * (not is_own)
        cuts = self._cuts[bisect_right(self._cuts, start) : bisect_left(self._cuts, end)]
        if is_own and not cuts:  # most are
            return [(start, end, anchor, 0, start in self._rows)]
        if is_entry:
            # An entry is best read from its term.
            cuts = [line for line in cuts if line in self._rows or starts[line] - starts[start] > SCREEN]
        pieces = []
        for first, after in zip([start, *cuts], [*cuts, end], strict=True):
            if not (first == start and is_own) and (place := self.anchor_at(first, after)):
                self._nearest = place, starts[first]
            elif first in self._rows and starts[first] - self._of_section[1] <= SCREEN:
                self._nearest = self._of_section  # rather than another row
            pieces.append((first, after, self._nearest[0], starts[first] - self._nearest[1], first in self._rows))
        return pieces
