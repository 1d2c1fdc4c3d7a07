"""PDF, through PDFium: each page's lines, with their place and their type."""

import ctypes
import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from functools import lru_cache

import pypdfium2
from pypdfium2 import raw

from sitebee.indexing.extract.dates import iso_day
from sitebee.indexing.extract.documents.converted import Converted, Metadata, Refused, locked
from sitebee.indexing.extract.documents.pdf_layout import Cell, Line, lay_out
from sitebee.indexing.extract.documents.titles import real_title
from sitebee.indexing.extract.hidden_parts import UNREADABLE_PAGE
from sitebee.indexing.extract.source import MAX_TEXT_LENGTH, Source
from sitebee.indexing.page.fate import Fate

# PDFium puts U+FFFE for a hyphen at the end of a line, and no line break after it.
_LINE = re.compile("[^\\s\ufffe](?:[^\r\n\ufffe]*[^\\s\ufffe])?\ufffe?")
_UNBROKEN = re.compile(r"\S+")
_WIDEST_PROSE = 0.56  # a character's average width, as a share of its size; a row of a table is wider
_COLUMN_GAP = 1.8  # from the start of one word's last character to the next word, in sizes
_BLEED = 12  # points; a character that starts this far off the page may still show
_MONOSPACED = re.compile(rb"mono(?!type)|courier|consol|menlo|monaco|typewriter|cmtt|sftt|nimbusmon|(?<!uni)code", re.I)


def convert(source: Source) -> Converted:
    try:
        pdf = pypdfium2.PdfDocument(source.body)
    except pypdfium2.PdfiumError as error:
        if error.err_code == raw.FPDF_ERR_PASSWORD:
            raise locked() from None
        raise Refused(Fate.UNREADABLE, str(error)) from None
    with pdf:
        pages, bad_pages = _read_pages(pdf)
        title, changed = (_property(pdf, name) for name in ("Title", "ModDate"))
    if bad_pages and not pages:
        raise Refused(Fate.UNREADABLE, "none of its pages can be read")
    layout = lay_out(pages)
    about = Metadata(
        real_title(title) or real_title(layout.title) or source.name, modified=iso_day(changed.removeprefix("D:")[:8])
    )
    left_out = +Counter({UNREADABLE_PAGE: bad_pages})
    return Converted(
        layout.html, about, left_out=left_out, places=layout.places, other_spellings=layout.other_spellings
    )


def _property(pdf: pypdfium2.PdfDocument, name: str) -> str:
    try:
        return str(pdf.get_metadata_value(name))
    except UnicodeDecodeError:
        return ""


def _read_pages(pdf: pypdfium2.PdfDocument) -> tuple[dict[int, list[Line]], int]:
    """Lines by page number, until a document is full, and how many pages could not be read."""
    pages: dict[int, list[Line]] = {}
    bad_pages = length = 0
    for index in range(len(pdf)):
        try:
            with closing(pdf[index]) as page:
                pages[index + 1] = lines = list(_lines(page))
        except pypdfium2.PdfiumError:
            bad_pages += 1
            continue
        length += sum(len(line.text) for line in lines)
        if length > 1.1 * MAX_TEXT_LENGTH:
            break
    return pages, bad_pages


def _lines(page: pypdfium2.PdfPage) -> Iterator[Line]:
    characters = _Characters(page)
    usual_size = 0.0
    for found in _LINE.finditer(characters.text):
        text, start, end = found[0], found.start(), found.end() - 1
        first, last = characters.origin(start), characters.origin(end)
        if not (characters.is_on_page(*first) or characters.is_on_page(*last)):
            continue
        size, is_code, angle = characters.style(start)
        # One large initial or one name in code type says nothing of the line.
        if size != usual_size or is_code:
            middle = start + len(text[: len(text) // 2 + 1].rstrip()) - 1
            sizes, are_code, _ = zip(*map(characters.style, (start, middle, end)), strict=True)
            size = usual_size = sorted(sizes)[1]
            is_code = all(are_code)
        is_spread = not (angle or is_code) and last[0] - first[0] > _WIDEST_PROSE * size * len(text)
        cells = characters.cells(start, end + 1, size) if is_spread else ()
        # Along and across the line, which may be turned.
        (x, y), cos, sin = first, math.cos(angle), math.sin(angle)
        yield Line(text, x * cos + y * sin, y * cos - x * sin, size, is_code, cells)


class _Characters:
    """A page's text, and what PDFium knows of the character at each offset. Each question costs a call into C."""

    def __init__(self, page: pypdfium2.PdfPage) -> None:
        self._text_page = page.get_textpage()
        self.text: str = self._text_page.get_text_range()
        self._handle, self._box = self._text_page.raw, page.get_bbox()
        self._is_aligned = len(self.text) == self._text_page.count_chars()
        self._x, self._y, self._matrix = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX()
        self._font = ctypes.create_string_buffer(128)

    def origin(self, offset: int) -> tuple[float, float]:
        raw.FPDFText_GetCharOrigin(self._handle, self._index(offset), self._x, self._y)
        return self._x.value, self._y.value

    def is_on_page(self, x: float, y: float) -> bool:
        left, bottom, right, top = self._box
        return bool(left - _BLEED <= x <= right and bottom - _BLEED <= y <= top)

    def style(self, offset: int) -> tuple[float, bool, float]:
        """Its size, whether it is monospaced, and its angle."""
        index, matrix = self._index(offset), self._matrix
        raw.FPDFText_GetMatrix(self._handle, index, matrix)
        raw.FPDFText_GetFontInfo(self._handle, index, self._font, len(self._font), None)
        size = abs(raw.FPDFText_GetFontSize(self._handle, index)) * math.hypot(matrix.c, matrix.d)
        return round(size, 1), _is_monospaced(self._font.value), math.atan2(matrix.b, matrix.a)

    def cells(self, start: int, end: int, size: float) -> tuple[Cell, ...]:
        """A line's stretches of words, which wide gaps set apart."""
        cells: list[Cell] = []
        for word in _UNBROKEN.finditer(self.text, start, end):
            left, last = self.origin(word.start())[0], self.origin(word.end() - 1)[0]
            if cells and left - cells[-1].right < _COLUMN_GAP * size:
                before = cells.pop()
                cells.append(Cell(f"{before.text} {word[0]}", before.left, last))
            else:
                cells.append(Cell(word[0], left, last))
        return tuple(cells)

    def _index(self, offset: int) -> int:
        return offset if self._is_aligned else int(raw.FPDFText_GetCharIndexFromTextIndex(self._handle, offset))


@lru_cache(maxsize=256)
def _is_monospaced(font_name: bytes) -> bool:
    return bool(_MONOSPACED.search(font_name))
