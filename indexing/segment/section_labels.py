"""The title of each of a page's sections, and how they nest."""

from bisect import bisect_right

from sitebee.indexing.page.content import Content
from sitebee.indexing.page.document import DEFINITION
from sitebee.indexing.page.structure import Kind, Structure
from sitebee.indexing.segment.sections import SectionLabel
from sitebee.indexing.text.names import heading_title

_DEEPEST = 10  # headings in a section's breadcrumbs
_ENTRY_PARTS = Kind.TERM + Kind.DEFINED_TERM + Kind.DESCRIPTION


class Nesting:
    """Labels the sections of a page in turn."""

    def __init__(self, entries: dict[int, range]) -> None:
        self._entries = entries
        self._open: list[tuple[int, int, int, SectionLabel]] = []  # level, line, number and label of each not yet over
        self._count, self.anchor = 0, ""

    def label(self, line: int, level: int, anchor: str, heading: str, name: str) -> SectionLabel | None:
        """For the text from this line on. None if the section before it goes on."""
        depth = len(self._open)
        while self._open and (entry := self._entries.get(self._open[-1][1])) and entry.stop <= line:
            self._open.pop()
        has_left_entry = len(self._open) < depth
        if has_left_entry:
            self.anchor = self._open[-1][3].anchor if self._open else ""
        if self._count and not (heading or has_left_entry) and anchor in ("", self.anchor):
            return None
        self._count, self.anchor = self._count + 1, anchor or self.anchor
        if not heading:
            if anchor or not self._open:
                return SectionLabel(self.anchor)
            _, _, number, label = self._open[-1]
            return SectionLabel(label.anchor, label.title, label.up and label.up + self._count - number)
        while self._open and self._open[-1][0] >= level and line not in self._entries.get(self._open[-1][1], ()):
            self._open.pop()
        up = self._count - self._open[-1][2] if self._open else 0
        label = SectionLabel(self.anchor, heading_title(heading, is_term=level == DEFINITION), up, name, True)
        if len(self._open) < _DEEPEST:
            self._open.append((level, line, self._count, label))
        return label


def entries(content: Content, structure: Structure, line_starts: list[int]) -> dict[int, range]:
    """For the line of each term that can be linked to, the lines of its description."""
    terms = {line for line, level, anchor in content.headings if level == DEFINITION and anchor}
    if not (terms and structure.kinds):
        return {}
    blocks: dict[int, tuple[str, int]] = {}  # by first line, the outermost one's kind and end
    for start, end, kind in structure.stretches(_ENTRY_PARTS):
        if start < end:
            blocks.setdefault(bisect_right(line_starts, start + 1) - 1, (kind, bisect_right(line_starts, end - 1)))
    found, described = {}, dict[int, range]()
    for first, (kind, end) in sorted(blocks.items(), reverse=True):
        later = described.get(end) if end > first else None
        if kind == Kind.DESCRIPTION:
            described[first] = range(first, later.stop if later and later.start == end else end)
        elif later:
            described[first] = later
            if first in terms:
                found[first] = later
    return found
