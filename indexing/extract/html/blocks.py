"""What text alone does not say of a code block or a table."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice

from sitebee.indexing.extract import conventions
from sitebee.indexing.extract.html import tree
from sitebee.indexing.extract.html.tree import BLOCKS, Element, Node, Text, attribute
from sitebee.indexing.text.cleaning import spaced_printable

_NUMBERS = re.compile(r"[\d\s]+")
_NUMBERED = re.compile(r"\s*+\d|\s+\S[^\n]*+\n")  # the first lines may have blanks for numbers
_AS_X = bytes(code if code in b" \t\n" else ord("x") for code in range(256))
_LINE_BREAKING = BLOCKS | {"br"}
_TABLE_PARTS = ("td", "tr", "tbody", "table")
_LANGUAGE_NAME = re.compile(r"[\w+#.-]{1,30}")
_WRAPPERS = 3  # around a <pre>, not counting a table that sets line numbers beside it
_WIDEST_SPAN = 50


def code_details(pres: list[Element]) -> list[str]:
    """The language and whitespace of each one that has text."""
    details = []
    for pre in pres:
        if pre.tag != "pre":  # one that is inside another has become a <span> by now
            continue
        code = pre.text
        if _NUMBERS.fullmatch(code) and _is_number_column(pre):
            pre.clear()
            continue
        if _NUMBERED.match(code):
            _remove_styled_numbers(pre)
            code = pre.text
        if code.strip(tree.WHITESPACE):
            if next(pre.iter_elements(_LINE_BREAKING), None) is not None:
                _write_line_breaks(pre)
                code = pre.text
            details.append(f"{_language(pre)}\n{_whitespace(code)}")
    return details


def _remove_styled_numbers(pre: Element) -> None:
    """Line numbers that have an inline style in place of a class."""
    for span in pre.select("span[style]"):
        if _NUMBERS.fullmatch(span.text) and conventions.LINE_NUMBER_STYLE.search(attribute(span, "style")):
            before = span.previous_sibling
            if not isinstance(before, Element | Text) or before.text[-1:] in ("", "\n"):
                span.extract()


def _whitespace(code: str) -> str:
    """With an x for each word."""
    code = spaced_printable(code).rstrip()
    code = code[code.rfind("\n", 0, len(code) - len(code.lstrip())) + 1 :]
    # Only the last letter of each word is kept. A pattern would take five times as long.
    letters = f"{code} ".encode().translate(_AS_X)
    ends = letters.replace(b"x ", b"X ").replace(b"x\n", b"X\n").replace(b"x\t", b"X\t")
    return ends.translate(None, b"x").lower()[:-1].decode()


def _write_line_breaks(pre: Element) -> None:
    for line_break in list(pre.iter_elements("br")):
        line_break.replace_with(Text("\n"))
    if tree.holds(pre, *BLOCKS):
        _write_line_feeds(pre, is_at_start=True)


def _write_line_feeds(parent: Element, *, is_at_start: bool) -> bool:
    """Make the blocks inside code spans with line feeds around them. Returns whether it ends at a line's start."""
    for node in list(parent):
        if isinstance(node, Text) and node.data:
            is_at_start = node.data.endswith("\n")
        elif isinstance(node, Element) and node.tag not in BLOCKS:
            is_at_start = _write_line_feeds(node, is_at_start=is_at_start)
        elif isinstance(node, Element):
            node.tag, following = "span", node.next_sibling
            if not is_at_start:
                node.insert_before(Text("\n"))
            is_fed = isinstance(following, Text) and following.data.startswith("\n")
            if not (_write_line_feeds(node, is_at_start=True) or is_fed):
                node.append(Text("\n"))
            is_at_start = True
    return is_at_start


def _is_number_column(pre: Element) -> bool:
    """Line numbers in a table cell of their own, beside the code."""
    cell = pre.closest("td")
    if cell is None or not (numbers := pre.text.split()) or cell.text.split() != numbers:
        return False
    beside = next((node for node in cell.next_siblings if isinstance(node, Element)), None)
    counted = (str(int(numbers[0][:9]) + step) for step in range(len(numbers)))
    return len(numbers) > 1 and bool(beside and tree.holds(beside, "pre")) and numbers == list(counted)


def _language(pre: Element) -> str:
    wrappers = [
        outer for outer in islice(pre.ancestors, 8) if isinstance(outer, Element) and outer.tag not in _TABLE_PARTS
    ]
    for element in (*islice(pre.iter_elements("code"), 1), pre, *wrappers[:_WRAPPERS]):
        get = element.attr
        named = get("data-lang") or get("data-language") or _named_by(get("class"))
        if named and element.tag not in ("body", "html"):
            return named.lower() if _LANGUAGE_NAME.fullmatch(named) and named not in conventions.NO_LANGUAGE else ""
    return ""


@lru_cache(maxsize=1024)
def _named_by(classes: str | None) -> str:
    found = conventions.CODE_LANGUAGE.search(classes or "")
    return found[1] if found else ""


class _Grid:
    """Where the cells of one group of rows fall."""

    def __init__(self) -> None:
        self._number = 0
        self._taken_until: dict[int, int] = {}  # for a column, the row where a cell from above ends

    def place(self, row: Iterable[Element]) -> dict[Element, str]:
        """For each cell with text, the number of columns without text before it, if there are any."""
        self._number += 1
        taken_until, skipped, column, filled = self._taken_until, {}, 0, 0
        for cell in row:
            while column in taken_until and taken_until[column] > self._number and column - filled < _WIDEST_SPAN:
                column += 1
            end = column + (min(_count(columns), _WIDEST_SPAN) if (columns := cell.attr("colspan")) else 1)
            if (rows := cell.attr("rowspan")) and _count(rows) > 1:
                taken_until |= dict.fromkeys(range(column, end), self._number + _count(rows))
            if cell.text.strip(tree.WHITESPACE):
                skipped[cell], filled = str(column - filled) if column > filled else "", column + 1
            column = end
        return skipped


def cell_details(cells: list[Element]) -> dict[str, list[str]]:
    """For the cells with text of each tag, in order: the number of empty columns before each."""
    rows: defaultdict[Node | None, list[Element]] = defaultdict(list)
    for cell in cells:
        rows[cell.parent].append(cell)
    grids: defaultdict[Node | None, _Grid] = defaultdict(_Grid)
    skipped: dict[Element, str] = {}
    for row, own in rows.items():
        skipped |= grids[row and row.parent].place(own)
    details: dict[str, list[str]] = {"td": [], "th": []}
    for cell in filter(skipped.__contains__, cells) if any(skipped.values()) else ():
        details[cell.tag].append(skipped[cell])
    return details


def first_number(ordered_list: Element) -> str:
    start = attribute(ordered_list, "start").strip()
    return start if start.isascii() and start.isdigit() and len(start) < 9 else ""


def _count(value: str) -> int:
    return max(int(value), 1) if len(value) < 6 and value.isdecimal() else 1
