"""anydoc's document model as HTML. Its Markdown would need parsing again, and cannot hold a table in a table."""

from collections.abc import Iterable
from html import escape

import anydoc

from sitebee.indexing.extract.documents.plain_text import code_html


def document_html(document: anydoc.Document) -> str:
    return _blocks(document.blocks) + "".join(_blocks(note.blocks) for note in document.notes)


def _blocks(blocks: Iterable[anydoc.Block] | None) -> str:
    return "".join(map(_block, blocks or ()))


def _block(block: anydoc.Block) -> str:
    if block.kind == "heading":
        return f"<h{block.level}>{_inlines(block.content)}</h{block.level}>"
    if block.kind == "paragraph":
        return f"<p>{_inlines(block.content)}</p>"
    if block.kind == "block_quote":
        return f"<blockquote>{_blocks(block.blocks)}</blockquote>"
    if listing := block.list:
        items = "".join(f"<li>{_contents(item.blocks)}</li>" for item in listing.items)
        return f"<ul>{items}</ul>" if listing.marker == "bullet" else f'<ol start="{listing.start}">{items}</ol>'
    if table := block.table:
        return _table(table)
    return code_html(block.text, block.lang or "") if block.text else ""


def _contents(blocks: list[anydoc.Block]) -> str:
    """Of a cell or a list item, where a lone paragraph needs no tags."""
    return _inlines(blocks[0].content) if len(blocks) == 1 and blocks[0].kind == "paragraph" else _blocks(blocks)


def _table(table: anydoc.Table) -> str:
    # The places that a merged cell covers stay as empty cells, so that the columns line up.
    grid = [[cell.blocks if (cell := slot.cell) else [] for slot in row] for row in table.grid]
    if table.kind == "layout":
        return "".join(_blocks(cell) for row in grid for cell in row)
    rows = []
    for number, row in enumerate(grid):
        tag = "th" if number < table.header_rows else "td"
        rows.append("<tr>" + "".join(f"<{tag}>{_contents(cell)}</{tag}>" for cell in row) + "</tr>")
    return f"<table>{''.join(rows)}</table>"


def _inlines(inlines: Iterable[anydoc.Inline] | None) -> str:
    return "".join(map(_inline, inlines or ()))


def _inline(inline: anydoc.Inline) -> str:
    if inline.kind == "link":
        target, text = inline.target, _inlines(inline.content)
        if target and target.kind == "external":
            return f'<a href="{escape(target.value)}">{text}</a>'
        return f" {text} " if text.isdigit() else text  # a book's note number would stick to its word
    if inline.kind in ("line_break", "note_ref", "checkbox", "image"):
        return " "
    text = escape(inline.text or "", quote=False)
    return f"<code>{text}</code>" if (style := inline.style) and style.code else text
