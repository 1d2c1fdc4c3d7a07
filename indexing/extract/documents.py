"""Files that are not HTML: PDF, plain text, Markdown, Word, PowerPoint and Excel."""

import re
from collections import Counter
from collections.abc import Iterator
from io import BytesIO
from typing import NamedTuple
from zipfile import ZipFile

from w3lib.encoding import html_to_unicode

from sitebee.indexing.document import Document, Heading
from sitebee.indexing.extract.dates import iso_day
from sitebee.indexing.extract.front_matter import read_front_matter
from sitebee.indexing.extract.hidden_parts import HIDDEN_SHEET, HIDDEN_SLIDE, SPEAKER_NOTE, PartialReading
from sitebee.indexing.extract.html import read_markup
from sitebee.indexing.extract.source import MAX_TEXT_LENGTH, Reading, Source, robots_directives
from sitebee.indexing.fate import Fate
from sitebee.indexing.text.cleaning import one_line

MAX_UNZIPPED_BYTES = 256 * 2**20
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")  # in saved terminal output
# What programs write when the author gave no title.
_PLACEHOLDER_TITLE = re.compile(
    r"untitled|word document|microsoft \w+ - .*|.*\.(docx?|dvi|indd|qxd|tex)", re.IGNORECASE
)


class _Block(NamedTuple):
    text: str
    level: int = 0
    anchor: str = ""
    left_out: str = ""  # the kind of hidden part that stood here


def read_document(source: Source) -> Reading:
    if source.kind == "markdown":
        return _read_markdown(source)
    if source.kind in ("docx", "pptx", "xlsx"):
        with ZipFile(BytesIO(source.body)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNZIPPED_BYTES:
                return Reading(Fate.TOO_LARGE, f"over {MAX_UNZIPPED_BYTES >> 20} MB unzipped")
    document = Document(source.url, type=source.kind)
    lines: list[str] = []
    left_out: Counter[str] = Counter()
    length = 0
    for block in _READERS[source.kind](source, document):
        if block.left_out:
            left_out[block.left_out] += 1
        elif text := one_line(block.text):
            if block.level or block.anchor:
                name = text if block.level else ""
                document.headings.append(Heading(line=len(lines), level=block.level, text=name, anchor=block.anchor))
            lines.append(text)
            length += len(text)
            if length > MAX_TEXT_LENGTH:
                break
    title = one_line(document.title)
    document.text, document.title = "\n".join(lines), "" if _PLACEHOLDER_TITLE.fullmatch(title) else title
    reading = Reading(Fate.INDEXED, "", document) if lines else Reading(Fate.EMPTY, "it holds no text")
    return PartialReading(**vars(reading), left_out=left_out) if left_out else reading


def _decoded(source: Source) -> str:
    text = html_to_unicode(source.content_type, source.body, url=source.url)[1]
    # Enough to fill a document and to show that there was more.
    return _COLOUR_CODE.sub("", text[: 2 * MAX_TEXT_LENGTH]).replace("\r\n", "\n").replace("\r", "\n")


def _read_markdown(source: Source) -> Reading:
    from markdown_it import MarkdownIt

    text = _decoded(source)
    front_matter = read_front_matter(text)
    if front_matter.unpublished:
        return Reading(Fate.UNPUBLISHED, f"its front matter says {front_matter.unpublished}")
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    tokens = parser.parse(text[front_matter.end :])
    used: Counter[str] = Counter()
    for number, token in enumerate(tokens):
        if token.type == "heading_open":
            # The ids that GitHub and most site generators give to headings.
            words = (part.content for part in tokens[number + 1].children or () if part.type in ("text", "code_inline"))
            slug = re.sub(r"[^\w\- ]", "", "".join(words).lower()).replace(" ", "-")
            token.attrSet("id", f"{slug}-{used[slug]}" if used[slug] else slug)
            used[slug] += 1
    html = parser.renderer.render(tokens, parser.options, {})
    robots = robots_directives(front_matter.robots)
    reading = read_markup(source._replace(robots=source.robots | robots), html)
    if reading.document:
        reading.document.type = "markdown"
        reading.document.title = front_matter.title or reading.document.title
        if "nofollow" in robots:
            reading.document.links, reading.document.navigation = [], []
        if "noindex" in robots:
            reading.fate, reading.detail = Fate.NOINDEX, "robots in its front matter"
    return reading


def _text_blocks(source: Source, document: Document) -> Iterator[_Block]:
    return map(_Block, re.split(r"\n\s*\n", _decoded(source)))


def _pdf_blocks(source: Source, document: Document) -> Iterator[_Block]:
    import pypdfium2

    with pypdfium2.PdfDocument(source.body) as pdf:
        document.title = pdf.get_metadata_value("Title")
        document.modified = iso_day(pdf.get_metadata_value("ModDate").removeprefix("D:")[:8])
        for number, page in enumerate(pdf, 1):
            # PDFium puts U+0002 or U+FFFE where a word is hyphenated across lines.
            text = page.get_textpage().get_text_bounded().replace("\ufffe", "")
            page.close()
            yield _Block(text, anchor=f"page={number}")


def _word_blocks(source: Source, document: Document) -> Iterator[_Block]:
    import docx
    from docx.table import Table

    file = docx.Document(BytesIO(source.body))
    document.title = file.core_properties.title
    for item in file.iter_inner_content():
        if isinstance(item, Table):
            # By XPath, a merged cell comes once and a nested table is not missed.
            yield from (_Block(paragraph.text) for paragraph in item._element.xpath(".//w:p"))
        else:
            heading = re.fullmatch(r"Title|Heading ([1-6])", (item.style and item.style.name) or "")
            yield _Block(item.text, int(heading[1] or 1) if heading else 0)


def _slide_blocks(source: Source, document: Document) -> Iterator[_Block]:
    import pptx

    for slide in pptx.Presentation(BytesIO(source.body)).slides:
        if slide.element.get("show") in ("0", "false"):
            yield _Block("", left_out=HIDDEN_SLIDE)
            continue
        notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
        if notes is not None and notes.text.strip():
            yield _Block("", left_out=SPEAKER_NOTE)
        title = slide.shapes.title
        title_paragraphs = title.element.xpath(".//a:p") if title else []
        # Paragraphs by XPath take in tables and grouped shapes as well.
        for paragraph in slide.element.xpath(".//a:p"):
            yield _Block(paragraph.text, 2 if paragraph in title_paragraphs else 0)


def _sheet_blocks(source: Source, document: Document) -> Iterator[_Block]:
    import openpyxl

    for sheet in openpyxl.load_workbook(BytesIO(source.body), read_only=True, data_only=True):
        if sheet.sheet_state != "visible":
            yield _Block("", left_out=HIDDEN_SHEET)
            continue
        yield _Block(sheet.title)
        for row in sheet.iter_rows(values_only=True):
            yield _Block(" ".join(str(cell) for cell in row if cell is not None))


_READERS = {
    "text": _text_blocks,
    "pdf": _pdf_blocks,
    "docx": _word_blocks,
    "pptx": _slide_blocks,
    "xlsx": _sheet_blocks,
}
