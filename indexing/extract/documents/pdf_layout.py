"""A PDF's lines as headings, paragraphs, lists, tables and code, judged by their type and their places."""

import math
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from html import escape
from itertools import groupby, pairwise
from statistics import median_low
from typing import NamedTuple

from sitebee.indexing.extract.documents.plain_text import code_html
from sitebee.indexing.extract.documents.tables import tables_html
from sitebee.indexing.text.chinese import HAN

LINE_END_HYPHEN = "\ufffe"
_BROKEN = re.compile(rf"\b(\w++){LINE_END_HYPHEN}(\w++)")
_SPELLED = re.compile(rf"[\w{LINE_END_HYPHEN}-]+")
_SHORTEST_TELLING_HALF = 4  # shorter syllables are often words too
_HEADING_SCALE = 1.15  # of the size of the body's type
_LONGEST_HEADING = 200
_PARAGRAPH_GAP = 1.25  # of the usual distance between lines
_SHORT_LINE = 0.7  # of a full line
_CHARACTER_WIDTH = 0.6  # of the size of monospaced type
_DEEPEST_INDENT = 40
_BULLET = re.compile("[•◦▪▫■□●○‣⁃\uf0a7\uf0b7]\\s*|[*–-] ")  # Word's bullets are in the private use area
_ITEM_MARK = re.compile(r"[^\w\s]|\(?\w{1,2}[.)]")
_UNSPACED = f"[{HAN}\u3001-\u30ff\uff01-\uff1f]"
_NEEDLESS_BREAK = re.compile(f"\n(?:(?<={LINE_END_HYPHEN}\n)|(?<={_UNSPACED}\n)(?={_UNSPACED}))")
_WORD = re.compile(r"[^\W\d_]{2}")


class Cell(NamedTuple):
    text: str
    left: float
    right: float


class Spellings:
    """Whether a hyphen that ends a line is the word's own (well-known), by how the rest of the file spells it."""

    def __init__(self, texts: list[str]) -> None:
        broken = {pair for text in texts if LINE_END_HYPHEN in text for pair in _BROKEN.findall(text.lower())}
        self._words = {word for text in texts for word in _SPELLED.findall(text.lower())} if broken else set()
        self._is_typeset = any(start + end in self._words for start, end in broken)

    def mended(self, text: str) -> str:
        if LINE_END_HYPHEN not in text:
            return text
        return _BROKEN.sub(lambda word: self._spellings(word)[0], text).replace(LINE_END_HYPHEN, "-")

    def others(self, text: str) -> list[str]:
        """Where the document does not settle a word, the spelling that `mended` did not choose."""
        words = _BROKEN.finditer(text) if LINE_END_HYPHEN in text else ()
        return [other for word in words for other in self._spellings(word)[1:]]

    def _spellings(self, word: re.Match[str]) -> list[str]:
        """Those that are possible, the likelier first."""
        start, end = word.groups()
        whole, compound = start + end, f"{start}-{end}"
        if compound.lower() in self._words or not whole.isalpha():
            return [compound]
        if whole.lower() in self._words:
            return [whole]
        known = sum(len(half) >= _SHORTEST_TELLING_HALF and half.lower() in self._words for half in (start, end))
        is_compound = known > self._is_typeset or start[-1].isupper() != end[0].isupper()
        return [compound, whole] if is_compound else [whole, compound]


class Line(NamedTuple):
    text: str
    left: float
    baseline: float
    size: float
    is_code: bool
    cells: tuple[Cell, ...] = ()

    @property
    def is_row(self) -> bool:
        return len(self.cells) > 1 and not _ITEM_MARK.fullmatch(self.cells[0].text)


class Layout(NamedTuple):
    html: str
    title: str  # the largest heading of the first page
    places: list[tuple[str, str]]  # each page's text and anchor
    other_spellings: list[str]  # of words that are broken across lines


class _Block(NamedTuple):
    tag: str
    text: str
    html: str = ""  # unless it is just the text in the tag


def lay_out(pages: dict[int, list[Line]]) -> Layout:
    types: Counter[tuple[float, bool]] = Counter()
    for lines in pages.values():
        for line in lines:
            types[line.size, line.is_code] += len(line.text)
    if not types:
        return Layout("", "", [], [])
    # In a typescript, monospaced type is not code.
    is_typescript = all(is_code for _, is_code in types)
    body_size = max(types, key=lambda style: (is_typescript or not style[1], types[style]))[0]
    large = sorted({size for size, _ in types if size >= _HEADING_SCALE * body_size}, reverse=True)
    levels = {size: min(level, 6) for level, size in enumerate(large, 1)}
    spellings = Spellings([_joined(lines) for lines in pages.values()])
    parts: list[str] = []
    places: list[tuple[str, str]] = []
    other_spellings: list[str] = []
    titles: list[tuple[float, str]] = []
    for number, lines in pages.items():
        blocks = []
        for block in _blocks(lines, is_typescript):
            first, text = block[0], spellings.mended(_joined(block))
            if len(block) > 1 and all(line.is_row and LINE_END_HYPHEN not in line.text for line in block):
                blocks.append(_table(block))
            elif first.size in levels and len(text) <= _LONGEST_HEADING and _WORD.search(text):
                blocks.append(_Block(f"h{levels[first.size]}", text))
                if not parts:
                    titles.append((first.size, text))
            elif first.is_code and not is_typescript:
                code = _indented(block)
                blocks.append(_Block("pre", code, code_html(code)))
            elif bullet := _BULLET.match(text):
                blocks.append(_Block("li", text[bullet.end() :]))
            else:
                blocks.append(_Block("p", text))
        other_spellings += spellings.others(_joined(lines))
        places.append((" ".join(block.text for block in blocks), f"page={number}"))
        if blocks:
            parts.append(_page_html(number, blocks))
    title = max(titles, key=lambda title: title[0], default=(0, ""))[1]
    return Layout("".join(parts), title, places, list(dict.fromkeys(other_spellings)))


def _blocks(lines: list[Line], is_typescript: bool) -> Iterator[list[Line]]:
    if not lines:
        return
    gaps = [above.baseline - below.baseline for above, below in pairwise(lines) if above.size == below.size]
    usual_gap = median_low([gap for gap in gaps if gap > 0] or [0])
    full_length = sorted(len(line.text) for line in lines)[len(lines) * 3 // 4]
    block = [lines[0]]
    for above, line in pairwise(lines):
        if above.text.endswith(LINE_END_HYPHEN) or (above.is_row and line.is_row):
            is_new = False
        elif above.is_row or line.is_row or not _is_same_type(above, line):
            is_new = True
        elif line.is_code and not is_typescript:
            is_new = False
        else:
            gap = above.baseline - line.baseline
            # The lines of a heading are short, and as far apart as their type is large.
            is_apart = gap > _PARAGRAPH_GAP * max(usual_gap, 1.1 * line.size)
            is_ended = len(above.text) < _SHORT_LINE * full_length and line.size <= usual_gap
            is_new = bool(_BULLET.match(line.text)) or ((is_apart or is_ended) and not line.text[0].islower())
        if is_new:
            yield block
            block = []
        block.append(line)
    yield block


def _is_same_type(above: Line, line: Line) -> bool:
    return line.is_code == above.is_code and math.isclose(line.size, above.size, rel_tol=0.1)


def _joined(lines: list[Line]) -> str:
    return _NEEDLESS_BREAK.sub("", "\n".join(line.text for line in lines)).replace("\n", " ")


def _indented(block: list[Line]) -> str:
    margin = min(line.left for line in block)
    indents = (round((line.left - margin) / (_CHARACTER_WIDTH * line.size or 1)) for line in block)
    lines = (" " * min(indent, _DEEPEST_INDENT) + line.text for indent, line in zip(indents, block, strict=True))
    return "\n".join(lines).replace(LINE_END_HYPHEN, "-")


def _table(block: list[Line]) -> _Block:
    """Cells that overlap from row to row make a column."""
    starts, right = [], -math.inf
    for cell in sorted((cell for line in block for cell in line.cells), key=lambda cell: cell.left):
        if cell.left > right + block[0].size:
            starts.append(cell.left)
        right = max(right, cell.right)
    rows = [[""] * len(starts) for _ in block]
    for row, line in zip(rows, block, strict=True):
        for cell in line.cells:
            column = bisect_right(starts, cell.left) - 1
            row[column] = f"{row[column]} {cell.text}".lstrip()
    return _Block("table", " ".join(map(" ".join, rows)), tables_html([("", rows)]))


def _page_html(number: int, blocks: list[_Block]) -> str:
    parts = []
    for tag, group in groupby(blocks, key=lambda block: block.tag):
        anchor = f' id="page={number}"' if tag[0] == "h" else ""
        html = "".join(block.html or f"<{tag}{anchor}>{escape(block.text, quote=False)}</{tag}>" for block in group)
        parts.append(f"<ul>{html}</ul>" if tag == "li" else html)
    return "".join(parts)
