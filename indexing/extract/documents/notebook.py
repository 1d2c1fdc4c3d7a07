"""Jupyter notebooks, in version 4 of their format: text, code, and what the code printed."""

import json
import re
from collections.abc import Iterator
from typing import Any

from sitebee.indexing.extract.documents.converted import Converted, Refused
from sitebee.indexing.extract.documents.front_matter import metadata_of, split_front_matter
from sitebee.indexing.extract.documents.markdown import Renderer
from sitebee.indexing.extract.documents.plain_text import code_html
from sitebee.indexing.extract.source import Source
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.text.cleaning import without_colours

_OPTION = re.compile(r"^#\| ?(.*)\n?", re.M)  # Quarto's
# Jupyter Book's tags and Quarto's options that keep a part out of the published page.
_NO_CELL = {"remove-cell", "include:false"}
_NO_INPUT = {"remove-input", "echo:false"}
_NO_OUTPUT = {"remove-output", "output:false"}
_OBJECT = re.compile(r"\[?<[^\n]*>\]?")  # such as <Figure size 640x480 with 1 Axes>


def convert(source: Source) -> Converted:
    try:
        return _converted(json.loads(source.body))
    except (ValueError, LookupError, TypeError, AttributeError):
        raise Refused(Fate.UNREADABLE, "it is not a notebook in version 4 of Jupyter's format") from None


def _converted(notebook: dict[str, Any]) -> Converted:
    cells, metadata = notebook["cells"], notebook.get("metadata", {})
    about = metadata_of({**metadata, **metadata.get("nikola", {})})
    if cells and cells[0]["cell_type"] != "code":  # where Quarto and MyST keep front matter
        front_matter, rest = split_front_matter(_joined(cells[0]["source"]) + "\n")
        about = front_matter.or_else(about)
        cells = [cells[0] | {"source": rest}, *cells[1:]]
    language, renderer = metadata.get("language_info", {}).get("name", ""), Renderer()
    html = "".join(part for cell in cells for part in _cell_html(cell, language, renderer))
    return Converted(html, about, has_web_links=True)


def _cell_html(cell: dict[str, Any], language: str, renderer: Renderer) -> Iterator[str]:
    text, metadata = _joined(cell["source"]), cell.get("metadata", {})
    marks = {mark.replace("_", "-").replace(" ", "") for mark in [*metadata.get("tags", ()), *_OPTION.findall(text)]}
    if marks & _NO_CELL or metadata.get("slideshow", {}).get("slide_type") == "notes":
        return
    if cell["cell_type"] == "markdown":
        yield renderer.html(text)
    elif cell["cell_type"] == "code":
        if not marks & _NO_INPUT:
            yield code_html(_OPTION.sub("", text), language)
        if not marks & _NO_OUTPUT:
            yield from (_output_html(output, renderer) for output in cell.get("outputs", ()))


def _output_html(output: dict[str, Any], renderer: Renderer) -> str:
    """Pictures, warnings and tracebacks give nothing."""
    data = output.get("data", {})
    if "text/markdown" in data:
        return renderer.html(_joined(data["text/markdown"]))
    if "<table" in (html := _joined(data.get("text/html", ""))):
        return html
    text = _joined(output["text"] if output.get("name") == "stdout" else data.get("text/plain", ""))
    return code_html(without_colours(text)) if text and not _OBJECT.fullmatch(text) else ""


def _joined(lines: str | list[str]) -> str:
    return "".join(lines).replace("\r\n", "\n")
