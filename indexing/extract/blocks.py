"""What text alone does not say of a code block or a table."""

import re
from collections import defaultdict
from functools import lru_cache
from itertools import islice

from sitebee.indexing.extract import conventions, tree
from sitebee.indexing.extract.tree import BLOCKS, Element, Node, Text, attribute
from sitebee.indexing.text.cleaning import spaced_printable

_NUMBERS = re.compile(r"[\d\s]+")
_NUMBERED = re.compile(r"\s*+\d|\s+\S[^\n]*+\n")  # the first lines may have blanks for numbers
_WORD = re.compile(r"[^ \t\n]+")
_LANGUAGE_NAME = re.compile(r"[\w+#.-]{1,30}")
_WRAPPERS = 3  # around a <pre>, not counting a table that sets line numbers beside it
_WIDEST_SPAN = 50


def code_details(pres: list[Element]) -> list[str]:
    """The language and whitespace of each one that has text."""
    details = []
    for pre in pres:
        # One that is inside another has become a <span> by now.
        if pre.tag == "pre" and _is_number_column(pre):
            pre.clear()
        elif pre.tag == "pre":
            _remove_styled_numbers(pre)
            if tree.is_shown(pre):
                details.append(_code_detail(pre))
    return details


def _remove_styled_numbers(pre: Element) -> None:
    """Line numbers that have an inline style in place of a class."""
    for span in pre.select("span[style]") if _NUMBERED.match(pre.text) else ():
        if _NUMBERS.fullmatch(span.text) and conventions.LINE_NUMBER_STYLE.search(attribute(span, "style")):
            before = span.previous_sibling
            if not isinstance(before, Element | Text) or before.text[-1:] in ("", "\n"):
                span.extract()


def _code_detail(pre: Element) -> str:
    for line_break in list(pre.iter_elements("br")):
        line_break.replace_with(Text("\n"))
    if tree.holds(pre, *BLOCKS):
        _write_line_feeds(pre, is_at_start=True)
    code = spaced_printable(pre.text).rstrip()
    code = code[code.rfind("\n", 0, len(code) - len(code.lstrip())) + 1 :]
    return f"{_language(pre)}\n{_WORD.sub('x', code)}"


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
    cell = pre.closest("td") if _NUMBERS.fullmatch(pre.text) else None
    if cell is None or not (numbers := pre.text.split()) or cell.text.split() != numbers:
        return False
    beside = next((node for node in cell.next_siblings if isinstance(node, Element)), None)
    counted = (str(int(numbers[0][:9]) + step) for step in range(len(numbers)))
    return len(numbers) > 1 and bool(beside and tree.holds(beside, "pre")) and numbers == list(counted)


def _language(pre: Element) -> str:
    wrappers = (outer for outer in islice(tree.ancestors(pre), 8) if outer.tag not in ("td", "tr", "tbody", "table"))
    for element in (*islice(pre.iter_elements("code"), 1), pre, *islice(wrappers, _WRAPPERS)):
        named = element.attr("data-lang") or element.attr("data-language") or _named_by(attribute(element, "class"))
        if named and element.tag not in ("body", "html"):
            return named.lower() if _LANGUAGE_NAME.fullmatch(named) and named not in conventions.NO_LANGUAGE else ""
    return ""


@lru_cache(maxsize=1024)
def _named_by(classes: str) -> str:
    found = conventions.CODE_LANGUAGE.search(classes)
    return found[1] if found else ""


class _Grid:
    """Where the cells of one group of rows fall."""

    def __init__(self) -> None:
        self._row: Node | None = None
        self._number = self._column = self._filled = 0
        self._taken_until: dict[int, int] = {}  # for a column, the row where a cell from above ends

    def place(self, cell: Element) -> int | None:
        """The number of columns without text before the cell. None if it has no text itself."""
        if cell.parent != self._row:
            self._row, self._number, self._column, self._filled = cell.parent, self._number + 1, 0, 0
        while self._taken_until.get(self._column, 0) > self._number and self._column - self._filled < _WIDEST_SPAN:
            self._column += 1
        column = self._column
        self._column += min(_count(cell.attr("colspan")), _WIDEST_SPAN)
        if (rows := _count(cell.attr("rowspan"))) > 1:
            self._taken_until |= dict.fromkeys(range(column, self._column), self._number + rows)
        if not tree.is_shown(cell):
            return None
        skipped, self._filled = column - self._filled, column + 1
        return skipped


def cell_details(cells: list[Element]) -> dict[str, list[str]]:
    """For the cells with text of each tag, in order: the number of empty columns before each."""
    grids: defaultdict[Node | None, _Grid] = defaultdict(_Grid)
    details: dict[str, list[str]] = {"td": [], "th": []}
    for cell in cells:
        skipped = grids[cell.parent and cell.parent.parent].place(cell)
        if skipped is not None:
            details[cell.tag].append(str(skipped) if skipped else "")
    return details


def first_number(ordered_list: Element) -> str:
    start = attribute(ordered_list, "start").strip()
    return start if start.isascii() and start.isdigit() and len(start) < 9 else ""


def _count(value: str | None) -> int:
    return max(int(value), 1) if value and len(value) < 6 and value.isdecimal() else 1
