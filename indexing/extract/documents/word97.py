"""What anydoc does not do for a .doc: its properties, its text boxes, and leaving out deleted and hidden text.

The structures and their names are those of Microsoft's specification [MS-DOC].
"""

import re
import struct
from bisect import bisect_right
from collections.abc import Iterator
from datetime import date, timedelta
from io import BytesIO
from typing import NamedTuple

from olefile import OleFileIO

from sitebee.indexing.extract.documents.converted import Metadata, Refused, damaged, locked
from sitebee.indexing.extract.documents.plain_text import paragraphs
from sitebee.indexing.fate import Fate

# Offsets in the Fib, which starts the WordDocument stream.
_VERSION, _FLAGS, _TEXT_LENGTHS, _CHARACTER_PAGES, _CLX = 0x02, 0x0A, 0x4C, 0xFA, 0x1A2
_WORD_97 = 0xC0
_ENCRYPTED, _SECOND_TABLE, _COMPRESSED = 0x100, 0x200, 0x40000000
_PAGE_BYTES = 512
_HIDING = (0x0800, 0x083C)  # sprmCFRMarkDel and sprmCFVanish
_OPERAND_BYTES = (1, 1, 2, 4, 2, 2, 0, 3)  # by the top three bits of a Sprm; 0 where the operand says
_OPTIONAL_HYPHEN = "\x1f"  # takes the place of a character, and shows as nothing
_FIELD_CODE = re.compile("\x13[^\x13\x14\x15]*")
_TITLE, _CODE_PAGE, _LAST_SAVED = 2, 1, 13  # in the summary information, which an .xls has too
_FIRST_SET, _STRING = 44, 0x1E


class _Piece(NamedTuple):
    start: int  # in the WordDocument stream
    end: int
    encoding: str


def properties(body: bytes) -> Metadata:
    try:
        file = OleFileIO(BytesIO(body))
    except (OSError, ValueError):
        raise damaged() from None
    if file.exists("EncryptedPackage"):  # a locked .docx, .pptx or .xlsx
        raise locked()
    try:
        return _summary(file.openstream("\x05SummaryInformation").read())
    except (OSError, LookupError, OverflowError, struct.error):
        return Metadata()


def _summary(stream: bytes) -> Metadata:
    """A property set of [MS-OLEPS]. olefile's own reader can loop for minutes on one that is damaged."""
    [start] = struct.unpack_from("<I", stream, _FIRST_SET)
    [count] = struct.unpack_from("<I", stream, start + 4)
    places = struct.iter_unpack("<II", stream[start + 8 : start + 8 + 8 * count])
    values = {name: start + offset + 4 for name, offset in places}  # each follows its type
    title = modified = ""
    if (at := values.get(_TITLE)) and stream[at - 4] == _STRING:
        [code_page] = struct.unpack_from("<H", stream, values[_CODE_PAGE])
        [length] = struct.unpack_from("<I", stream, at)
        encoding = "utf-16-le" if code_page == 1200 else f"cp{code_page}"
        title = stream[at + 4 : at + 4 + length].decode(encoding, "replace")
    if (at := values.get(_LAST_SAVED)) and (ticks := struct.unpack_from("<Q", stream, at)[0]):
        modified = (date(1601, 1, 1) + timedelta(microseconds=ticks // 10)).isoformat()
    return Metadata(title.partition("\0")[0], modified=modified)


def as_shown(body: bytes) -> tuple[bytes, str]:
    """The file with its deleted and hidden text blanked out, and its text boxes as HTML."""
    file = OleFileIO(buffer := BytesIO(body), write_mode=True)
    stream = bytearray(file.openstream("WordDocument").read())
    [version], [flags] = struct.unpack_from("<H", stream, _VERSION), struct.unpack_from("<H", stream, _FLAGS)
    if flags & _ENCRYPTED:
        raise locked()
    if version < _WORD_97:
        raise Refused(Fate.UNSUPPORTED, "a Word file from before 1997")
    table = file.openstream("1Table" if flags & _SECOND_TABLE else "0Table").read()

    def structure(offset: int) -> bytes:
        start, length = struct.unpack_from("<II", stream, offset)
        return bytes(table[start : start + length])

    pieces = _pieces(structure(_CLX))
    in_order = sorted(pieces)
    for start, end in list(_hidden_runs(stream, structure(_CHARACTER_PAGES))):
        for piece in in_order[bisect_right(in_order, start, key=lambda piece: piece.end) :]:
            if piece.start >= end:
                break
            span = slice(max(start, piece.start), min(end, piece.end))
            stream[span] = _blanked(stream[span], piece.encoding)
    file.write_stream("WordDocument", bytes(stream))
    return buffer.getvalue(), _text_boxes(stream, pieces)


def _pieces(clx: bytes) -> list[_Piece]:
    """Where the text is, in reading order."""
    at = 0
    while clx[at] == 1:  # a Prc, which holds formatting
        at += 3 + struct.unpack_from("<H", clx, at + 1)[0]
    count = (struct.unpack_from("<I", clx, at + 1)[0] - 4) // 12
    positions = struct.unpack_from(f"<{count + 1}I", clx, at + 5)
    pieces = []
    for number in range(count):
        [place] = struct.unpack_from("<I", clx, at + 5 + 4 * (count + 1) + 8 * number + 2)
        length = positions[number + 1] - positions[number]
        if place & _COMPRESSED:
            start = (place - _COMPRESSED) // 2
            pieces.append(_Piece(start, start + length, "cp1252"))
        else:
            pieces.append(_Piece(place, place + 2 * length, "utf-16-le"))
    return pieces


def _hidden_runs(stream: bytearray, pages: bytes) -> Iterator[tuple[int, int]]:
    """Offsets in the stream. `pages` is the PlcBteChpx, which lists the pages of character formatting."""
    count = max(len(pages) - 4, 0) // 8
    for number in struct.unpack_from(f"<{count}I", pages, len(pages) - 4 * count):
        start = (number & 0x3FFFFF) * _PAGE_BYTES
        page = stream[start : start + _PAGE_BYTES]
        runs = page[-1]
        bounds = struct.unpack_from(f"<{runs + 1}I", page)
        for run, half in enumerate(page[4 * (runs + 1) :][:runs]):
            if half and _hides(page[2 * half + 1 :][: page[2 * half]]):
                yield bounds[run], bounds[run + 1]


def _hides(modifiers: bytearray) -> bool:
    at = 0
    while at + 2 < len(modifiers):
        sprm, operand = struct.unpack_from("<HB", modifiers, at)
        if sprm in _HIDING and operand & 1:  # 1 is on, and 0x81 the opposite of the style
            return True
        at += 2 + (_OPERAND_BYTES[sprm >> 13] or 1 + operand)
    return False


def _blanked(text: bytearray, encoding: str) -> bytes:
    """Control characters stay: they end paragraphs, cells and fields."""
    blank = _OPTIONAL_HYPHEN.encode(encoding)
    units = (text[at : at + len(blank)] for at in range(0, len(text), len(blank)))
    return b"".join(unit if int.from_bytes(unit, "little") < 0x20 else blank for unit in units)


def _text_boxes(stream: bytearray, pieces: list[_Piece]) -> str:
    # They follow the main text, footnotes, headers, a reserved part, comments and endnotes.
    *before, length = struct.unpack_from("<7I", stream, _TEXT_LENGTHS)
    if not length:
        return ""
    units = b"".join(
        stream[start:end].decode(encoding, "replace").encode("utf-16-le") if encoding == "cp1252" else stream[start:end]
        for start, end, encoding in pieces
    )
    text = units[2 * sum(before) :][: 2 * length].decode("utf-16-le", "replace")
    text = _FIELD_CODE.sub("", text).replace(_OPTIONAL_HYPHEN, "").replace("\x1e", "-")
    return paragraphs(re.sub("[\r\x07]", "\n\n", text))
