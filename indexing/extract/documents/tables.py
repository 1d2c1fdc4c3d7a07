"""Rows of values as HTML tables."""

from collections.abc import Iterable
from html import escape

from sitebee.indexing.extract.source import MAX_TEXT_LENGTH

# Past this, a row's cells close up: a sparse sheet must not cost more than its text.
_MOST_EMPTY_CELLS = 1_000_000


def tables_html(tables: Iterable[tuple[str, Iterable[list[str]]]]) -> str:
    """Each table has a name, which may be empty. Rows are taken only until a document is full."""
    parts: list[str] = []
    length = empty_cells = 0
    for name, rows in tables:
        tag = "th"
        for row in rows:
            filled = list(filter(str.strip, row))
            if not filled:
                continue
            if tag == "th":
                parts.append(f"<h2>{escape(name)}</h2><table>" if name else "<table>")
            empty_cells += len(row) - len(filled)
            cells = row if empty_cells <= _MOST_EMPTY_CELLS else filled
            parts.append(f"<tr><{tag}>" + f"<{tag}>".join([escape(cell, quote=False) for cell in cells]))
            tag = "td"
            length += len(" ".join(" ".join(filled).split())) + 1
            if length > MAX_TEXT_LENGTH + 1:
                return "".join([*parts, "</table>"])
        if tag == "td":
            parts.append("</table>")
    return "".join(parts)
