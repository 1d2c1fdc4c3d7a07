"""CSV files, and any other rows of values, as HTML tables."""

import csv
import re
from collections.abc import Iterable
from html import escape
from io import StringIO

from sitebee.indexing.extract.documents.converted import Converted
from sitebee.indexing.extract.documents.plain_text import text_of
from sitebee.indexing.extract.separators import EXCEL_HINT, separator_of
from sitebee.indexing.extract.source import MAX_TEXT_LENGTH, Source

# Reading a cell takes some 400 bytes, however little it holds. Later rows are lines of one block.
MAX_CELLS = 300_000
_ROW = re.compile(r'(?:[^"\n]++|"[^"]*+"|")++')  # a quoted cell may run over several lines
_SAMPLE_LENGTH = 100_000


def convert(source: Source) -> Converted:
    text = text_of(source, may_guess=False)  # one wrong sign makes a price wrong
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    separator = separator_of(_ROW.findall(text, 0, _SAMPLE_LENGTH))
    lines = StringIO(text[hint.end() :] if (hint := EXCEL_HINT.match(text)) else text)
    return Converted(tables_html([("", csv.reader(lines, delimiter=separator, skipinitialspace=True))]))


def tables_html(tables: Iterable[tuple[str, Iterable[list[str]]]]) -> str:
    """Each table has a name, which may be empty. Rows are taken only until a document is full."""
    parts: list[str] = []
    length = cells = 0
    for name, rows in tables:
        kept: list[list[str]] = []
        lines: list[str] = []
        for row in rows:
            if line := " ".join(" ".join(row).split()):
                length, cells = length + len(line) + 1, cells + len(row)
                if cells <= MAX_CELLS:
                    kept.append(row)
                else:
                    lines.append(line)
            if length > MAX_TEXT_LENGTH + 1:
                return "".join([*parts, _table_html(name, kept, lines)])
        parts.append(_table_html(name, kept, lines))
    return "".join(parts)


def _table_html(name: str, rows: list[list[str]], lines: list[str]) -> str:
    heading = f"<h2>{escape(name)}</h2>" if name and (rows or lines) else ""
    body = "".join(_row_html(row, "<td>" if number else "<th>") for number, row in enumerate(rows))
    rest = escape("\n".join(lines), quote=False)
    return heading + (body and f"<table>{body}</table>") + (rest and f"<pre>{rest}</pre>")


def _row_html(row: list[str], tag: str) -> str:
    return "<tr>" + "".join([tag + escape(cell, quote=False) for cell in row])
