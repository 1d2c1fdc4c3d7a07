"""A stored page as Markdown, whole or one section of it. Light to import: it needs no parser."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from urllib.parse import quote, unquote

from sitebee.indexing.page.content import Content, Links
from sitebee.indexing.page.document import DEFINITION
from sitebee.indexing.page.markdown_text import INLINE, backticks, marked_up
from sitebee.indexing.page.masks import Mask
from sitebee.indexing.page.quoting import hidden_blanked, quotable
from sitebee.indexing.page.structure import Kind, Span, Structure, unpack_structure
from sitebee.indexing.urls.identity import resolve

_DEEPEST = 32  # blocks that are nested further are laid out at this depth
_CELLS = (Kind.CELL, Kind.HEADER_CELL)
_TERMS = (Kind.TERM, Kind.DEFINED_TERM)
_MOST_PADDING = 10_000  # cells that are added to make a table's rows equally long
_BLOCK_START = re.compile(r"^(\d{1,9}(?=[.)](?: |$))|(?=[#>|]|[-+](?: |$)|[-=~ ]{3}))")
_LIST_START = re.compile(r"- |1\. ")


def to_markdown(
    url: str, content: Content, links: Links, anchor: str = "", *, mask: Mask | None = None, quotable_only: bool = False
) -> str | None:
    """The page at `url`, or the section at `anchor` with its subsections. None if it has no such section.

    A page that was stored without its structure gives headings and paragraphs. Pass the content as it is stored:
    `mask` and `quotable_only` apply a visitor's limits.
    """
    content = mask.content(content) if mask else content
    if quotable_only and content.max_snippet is not None:
        content = quotable(content)
    page = _Page(hidden_blanked(content) if quotable_only else content.text, content.headings)
    structure = unpack_structure(content.structure)
    page.add(_with_targets(structure, url, links, mask))
    places = [(line, mask.text(name) if mask else name) for line, name in structure.places] if anchor else []
    bounds = page.section(anchor) or page.from_place(anchor, places) if anchor else (0, len(page.lines))
    return bounds and "\n\n".join(page.blocks(page.tree(*bounds)))


def _with_targets(structure: Structure, url: str, links: Links, mask: Mask | None) -> Iterator[Span]:
    """Only links that are stored with the page count: nofollow or an item pipeline may have taken some away."""
    known = {url, *(target for target, _ in links.content)}
    for span in structure.spans():
        if span.kind != Kind.LINK:
            yield span
            continue
        href, mark, fragment = span.detail.strip().partition("#")
        target = resolve(structure.base or url, href) if href else url
        if span.detail and target in known and (shown := mask.link(target) if mask else target):
            fragment = quote(mask.text(fragment) if mask else fragment, "%/:@!$&'*+,;=?")
            yield span._replace(detail=shown.replace("(", "%28").replace(")", "%29") + mark + fragment)


@dataclass
class _Block:
    first: int
    end: int  # the line after its last
    kind: str = ""
    detail: str = ""
    children: list["_Block"] = field(default_factory=list)

    def descendants(self) -> Iterator["_Block"]:
        for child in self.children:
            yield child
            yield from child.descendants()


class _Page:
    """Hidden characters of the text are NULs."""

    def __init__(self, text: str, headings: list[tuple[int, int, str]]) -> None:
        self.lines = text.split("\n")
        self._text, self._starts = text, [0, *accumulate(len(line) + 1 for line in self.lines)]
        self._headings = [heading for heading in headings if heading[0] < len(self.lines)]
        self._levels = {line: level for line, level, _ in self._headings if level}
        self._heading_lines = sorted(line for line, level in self._levels.items() if level < DEFINITION)
        self._blocks: list[_Block] = []
        self._inline: defaultdict[int, list[Span]] = defaultdict(list)

    def add(self, spans: Iterator[Span]) -> None:
        for start, end, kind, detail in spans:
            end = min(end, len(self._text))
            if start < end:
                start, end = start + (self._text[start] == "\n"), end - (self._text[end - 1] == "\n")
            if start >= end:
                continue
            first, after = bisect_right(self._starts, start) - 1, bisect_right(self._starts, end - 1)
            if kind not in INLINE:
                self._blocks.append(_Block(first, after, kind, detail))
            elif "\0" not in self._text[start:end]:
                for line in range(first, after):
                    offset = self._starts[line]
                    inside = max(start - offset, 0), min(end - offset, len(self.lines[line]))
                    self._inline[line].append(Span(*inside, kind, detail))

    def section(self, anchor: str) -> tuple[int, int] | None:
        """Its first line, and the line after its last."""
        names = {anchor.removeprefix("#"), unquote(anchor.removeprefix("#"))} - {""}
        sections = [block.first for block in self._blocks if block.kind == Kind.HEADING and block.detail in names]
        for at, (line, level, name) in enumerate(self._headings):
            # An anchor is often made from the words of its heading.
            if (name in names or line in sections[:1]) and "\0" not in self.lines[line]:
                if level == DEFINITION and (end := self._end_of_entry(line)):
                    return line, end
                # A hit under a heading that cannot be linked to has the anchor before it.
                ends = (
                    later
                    for later, rank, own in self._headings[at + 1 :]
                    if rank <= level and (rank or not level) and own and "\0" not in self.lines[later]
                )
                return line, next(ends, len(self.lines))
        return None

    def from_place(self, anchor: str, places: list[tuple[int, str]]) -> tuple[int, int] | None:
        """The lines from an anchor to the next section. A row comes with its table, whose head explains it."""
        names = anchor.removeprefix("#"), unquote(anchor.removeprefix("#"))
        line = next((line for line, name in places if name in names and line < len(self.lines)), None)
        if line is None or "\0" in self.lines[line]:
            return None
        if own := next((name for first, _, name in self._headings if first == line), ""):
            return self.section(own)
        above = max((first for first, _, _ in self._headings if first <= line), default=0)
        tables = [
            block for block in self._blocks if block.kind == Kind.TABLE and above <= block.first <= line < block.end
        ]
        ends = (later for later, _, name in self._headings if later > line and name)
        return tables[-1].first if tables else line, next(ends, len(self.lines))

    def _end_of_entry(self, line: int) -> int:
        """Several terms may share their descriptions. Zero if the term has none."""
        end, is_described = line, False
        for block in self._blocks:
            if block.first == end and (block.kind == Kind.DESCRIPTION or (block.kind in _TERMS and not is_described)):
                end, is_described = block.end, block.kind == Kind.DESCRIPTION
        return end if is_described else 0

    def tree(self, first: int, end: int) -> _Block:
        stack = [_Block(first, end)]
        for block in self._blocks:
            if first <= block.first < end:
                while block.first >= stack[-1].end:
                    stack.pop()
                block.end = min(block.end, stack[-1].end)
                if len(stack) < _DEEPEST:
                    stack[-1].children.append(block)
                    stack.append(block)
        return stack[0]

    def blocks(self, block: _Block) -> list[str]:
        if block.kind == Kind.CODE_BLOCK:
            return self._code(block)
        if block.kind == Kind.TABLE and self._is_grid(block):
            return self._table(block)
        # Lists that hold headings are a page's layout.
        if block.kind in (Kind.BULLETS, Kind.NUMBERS) and not self._has_heading(block):
            return self._list(block)
        if block.kind in _TERMS and not (block.children or self._has_heading(block)):
            return [text for line in range(block.first, block.end) if (text := self._line(line, bold=True))]
        parts = [part for child in self._parts(block) for part in self._part(child)]
        if block.kind == Kind.QUOTE and parts:
            return ["\n".join(f"> {line}".rstrip() for line in "\n\n".join(parts).split("\n"))]
        return parts

    def _parts(self, block: _Block) -> Iterator[_Block | int]:
        """Its blocks, and the numbers of the lines between them."""
        line = block.first
        for child in block.children:
            yield from range(line, child.first)
            yield child
            line = child.end
        yield from range(line, block.end)

    def _part(self, part: _Block | int) -> list[str]:
        if isinstance(part, _Block):
            return self.blocks(part)
        level = self._levels.get(part, 0)
        if not (text := self._line(part, bold=level == DEFINITION)):
            return []
        return [f"{'#' * level} {text}" if 0 < level < DEFINITION else _BLOCK_START.sub(r"\1\\", text)]

    def _line(self, line: int, *, bold: bool = False) -> str:
        return marked_up(self.lines[line], self._inline.get(line, []), bold=bold)

    def _has_heading(self, block: _Block) -> bool:
        return bisect_right(self._heading_lines, block.first - 1) < bisect_right(self._heading_lines, block.end - 1)

    def _code(self, block: _Block) -> list[str]:
        language, _, spacing = block.detail.partition("\n")
        words, gaps = " ".join(self.lines[block.first : block.end]).replace("\0", " ").split(), spacing.split("x")
        if not words:
            return []
        # Words are missing where part of the code is hidden, or is past the longest text.
        code = "".join(map(str.__add__, gaps, words)) if len(gaps) == len(words) + 1 else " ".join(words)
        fence = backticks(code, 3)
        return [f"{fence}{language}\n{code}\n{fence}"]

    def _list(self, block: _Block) -> list[str]:
        number, items, before = int(block.detail or 1), list[str](), list[str]()
        marker = ""
        for part in self._parts(block):
            if not (parts := self._part(part)):
                continue
            if isinstance(part, _Block) and part.kind == Kind.ITEM:
                marker, number = "- " if block.kind == Kind.BULLETS else f"{number}. ", number + 1
                lead = marker
            elif not (lead := " " * len(marker)):
                before += parts
                continue
            text = parts[0] + "".join(("\n" if _LIST_START.match(more) else "\n\n") + more for more in parts[1:])
            first, *rest = text.split("\n")
            items += [lead + first, *(line and " " * len(marker) + line for line in rest)]
        return [*before, "\n".join(items)] if items else before

    def _is_grid(self, table: _Block) -> bool:
        """Other tables are a page's layout, or hold what a Markdown cell cannot."""
        inside = list(table.descendants())
        return (
            sum(block.kind in _CELLS for block in inside) > 1
            and not self._has_heading(table)
            and not any(
                block.kind == Kind.TABLE or (block.kind == Kind.CODE_BLOCK and block.detail.count("\n") > 1)
                for block in inside
            )
        )

    def _table(self, table: _Block) -> list[str]:
        caption, rows, has_header = list[str](), list[list[str]](), False
        for part in self._parts(table):
            if isinstance(part, int) or part.kind != Kind.ROW:
                caption += self._part(part)
                continue
            has_header = has_header if rows else all(cell.kind == Kind.HEADER_CELL for cell in part.children)
            rows.append([])
            for cell in part.children:
                lines = filter(None, map(self._line, range(cell.first, cell.end)))
                skipped = int(cell.detail or 0) if cell.kind in _CELLS else 0
                rows[-1] += [*[""] * skipped, "<br>".join(lines).replace("|", "\\|")]
        if not any(map(any, rows)):
            return caption
        width = max(map(len, rows))
        header = rows.pop(0) if has_header else []
        if width * len(rows) - sum(map(len, rows)) <= _MOST_PADDING:
            rows = [row + [""] * (width - len(row)) for row in rows]
        rows[:0] = [header + [""] * (width - len(header)), ["---"] * width]
        return [*caption, "\n".join(f"| {' | '.join(row)} |" for row in rows)]
