"""What anydoc does not do for a .doc: its properties, its text boxes, and leaving out deleted and hidden text.

The structures and their names are those of Microsoft's specification [MS-DOC].
"""

import re
import struct
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from functools import cache
from io import BytesIO
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from olefile import OleFileIO

from sitebee.indexing.extract.documents.converted import Metadata, Refused, damaged, locked
from sitebee.indexing.extract.documents.plain_text import paragraphs
from sitebee.indexing.page.fate import Fate

# Offsets in the Fib, which starts the WordDocument stream.
_VERSION, _FLAGS, _TEXT_LENGTHS = 0x02, 0x0A, 0x4C
_STYLES, _CHARACTER_PAGES, _PARAGRAPH_PAGES, _CLX = 0xA2, 0xFA, 0x102, 0x1A2
_FOOTNOTE_MARKS, _FOOTNOTES, _ENDNOTE_MARKS, _ENDNOTES, _SHAPES, _TEXT_BOXES = 0xAA, 0xB2, 0x20A, 0x212, 0x1DA, 0x25A
_WORD_97 = 0xC0
_ENCRYPTED, _SECOND_TABLE, _COMPRESSED = 0x100, 0x200, 0x40000000
_PAGE_BYTES = 512
_DELETED, _VANISH, _CHARACTER_STYLE = 0x0800, 0x083C, 0x4A30  # sprmCFRMarkDel, sprmCFVanish and sprmCIstd
_DEEPEST_STYLE = 100  # ends a circle of styles
_OPERAND_BYTES = (1, 1, 2, 4, 2, 2, 0, 3)  # by the top three bits of a Sprm; 0 where the operand says
_OPTIONAL_HYPHEN = 0x1F  # takes the place of a character, and shows as nothing
_KEPT_MARKS = (0x07, 0x0C, 0x0D, 0x13, 0x14, 0x15)  # they end cells, sections and paragraphs, and bound fields
_PARAGRAPH_MARKS = (0x07, 0x0D)
_FIELD_CODE = re.compile("\x13[^\x13\x14\x15]*")
_TITLE, _CODE_PAGE, _LAST_SAVED = 2, 1, 13  # in the summary information, which an .xls has too
_FIRST_SET, _STRING = 44, 0x1E


class _Text(NamedTuple):
    """Every character, in reading order."""

    offsets: NDArray[np.int64]  # in the WordDocument stream
    is_wide: NDArray[np.bool_]  # in UTF-16, and not in Windows-1252


class _Style(NamedTuple):
    parent: int
    modifiers: bytes  # of characters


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
    stream = file.openstream("WordDocument").read()
    [version], [flags] = struct.unpack_from("<H", stream, _VERSION), struct.unpack_from("<H", stream, _FLAGS)
    if flags & _ENCRYPTED:
        raise locked()
    if version < _WORD_97:
        raise Refused(Fate.UNSUPPORTED, "a Word file from before 1997")
    table = file.openstream("1Table" if flags & _SECOND_TABLE else "0Table").read()

    def structure(offset: int) -> bytes:
        start, length = struct.unpack_from("<II", stream, offset)
        return bytes(table[start : start + length])

    octets, (offsets, is_wide) = np.frombuffer(stream, np.uint8).copy(), _text(structure(_CLX), len(stream))
    units = octets[offsets].astype("<u2")
    units[is_wide] |= octets[offsets[is_wide] + 1].astype("<u2") << 8
    # The main text comes first, then footnotes, headers, a reserved part, comments, endnotes and text boxes.
    _, footnotes, _, _, _, endnotes, boxes, end = accumulate(
        struct.unpack_from("<7I", stream, _TEXT_LENGTHS), initial=0
    )
    hidden = _formatted_as_hidden(stream, structure, offsets, units)
    for start, stories in (
        (footnotes, _notes(structure(_FOOTNOTE_MARKS), structure(_FOOTNOTES))),
        (endnotes, _notes(structure(_ENDNOTE_MARKS), structure(_ENDNOTES))),
        (boxes, _boxes(structure(_SHAPES), structure(_TEXT_BOXES))),
    ):
        for mark, (first, last) in stories:
            if hidden[mark : mark + 1].any():
                hidden[start + first : start + last] = True
    hidden &= ~np.isin(units, _KEPT_MARKS)
    units[hidden] = octets[offsets[hidden]] = _OPTIONAL_HYPHEN
    octets[offsets[hidden & is_wide] + 1] = 0
    file.write_stream("WordDocument", octets.tobytes())
    return buffer.getvalue(), _boxes_html(units[boxes:end], is_wide[boxes:end])


def _plc(data: bytes, size: int) -> tuple[tuple[int, ...], list[bytes]]:
    """A list of bounds, and an item of this size between each two."""
    count = (len(data) - 4) // (4 + size)
    items = data[4 * (count + 1) :]
    return struct.unpack_from(f"<{count + 1}I", data), [items[at * size : (at + 1) * size] for at in range(count)]


def _text(clx: bytes, length: int) -> _Text:
    at = 0
    while clx[at] == 1:  # a Prc, which holds formatting
        at += 3 + struct.unpack_from("<H", clx, at + 1)[0]
    bounds, pieces = _plc(clx[at + 5 :][: struct.unpack_from("<I", clx, at + 1)[0]], 8)
    offsets, is_wide = [], []
    for (first, last), piece in zip(pairwise(bounds), pieces, strict=True):
        [place] = struct.unpack_from("<I", piece, 2)
        start, width = ((place - _COMPRESSED) // 2, 1) if place & _COMPRESSED else (place, 2)
        if not 0 <= first <= last <= length or start + (last - first) * width > length:
            raise damaged()
        offsets.append(np.arange(start, start + (last - first) * width, width))
        is_wide.append(np.full(last - first, width == 2))
    if not offsets:
        raise damaged()
    return _Text(np.concatenate(offsets), np.concatenate(is_wide))


def _formatted_as_hidden(
    stream: bytes, structure: Callable[[int], bytes], offsets: NDArray[np.int64], units: NDArray[np.uint16]
) -> NDArray[np.bool_]:
    styles = list(_styles(structure(_STYLES)))

    @cache
    def by_style(number: int, was_hidden: bool, depth: int = 0) -> bool:
        if number >= len(styles) or depth > _DEEPEST_STYLE:
            return was_hidden
        inherited = by_style(styles[number].parent, was_hidden, depth + 1)
        return _toggled(dict(_modifiers(styles[number].modifiers)).get(_VANISH), inherited)

    @cache
    def by_run(modifiers: bytes, was_hidden: bool) -> bool:
        said = dict(_modifiers(modifiers))
        styled = by_style(said[_CHARACTER_STYLE], was_hidden) if _CHARACTER_STYLE in said else was_hidden
        return _toggled(said.get(_DELETED), False) or _toggled(said.get(_VANISH), styled)

    # A paragraph has the formatting of the mark that ends it.
    starts, formats = _runs(stream, structure(_PARAGRAPH_PAGES), 13)
    numbers = (int.from_bytes((papx[1:] if papx[:1] != b"\0" else papx[2:])[:2], "little") for papx in formats)
    hides = np.array([by_style(number, False) for number in numbers])
    ends = np.union1d(np.flatnonzero(np.isin(units, _PARAGRAPH_MARKS)), np.arange(len(units))[-1:])
    in_hidden = np.repeat(hides[np.searchsorted(starts, offsets[ends], "right") - 1], np.diff(ends, prepend=-1))
    starts, formats = _runs(stream, structure(_CHARACTER_PAGES), 1)
    hides = np.array([[by_run(chpx[1:][: sum(chpx[:1])], was) for was in (False, True)] for chpx in formats])
    hidden: NDArray[np.bool_] = hides[np.searchsorted(starts, offsets, "right") - 1, in_hidden.view(np.uint8)]
    return hidden


def _runs(stream: bytes, pages: bytes, size: int) -> tuple[list[int], list[bytes]]:
    """Where each run of one formatting starts in the stream, and the bytes that start with its Chpx or PapxInFkp."""
    runs = {0: b""}
    for number in dict.fromkeys(_plc(pages, 4)[1]):
        start = (int.from_bytes(number, "little") & 0x3FFFFF) * _PAGE_BYTES
        page = stream[start : start + _PAGE_BYTES]
        bounds, items = _plc(page[: 4 + (4 + size) * page[-1]], size)
        runs.setdefault(bounds[-1], b"")
        runs |= {at: page[2 * item[0] :][:256] if item[0] else b"" for at, item in zip(bounds, items, strict=False)}
    return sorted(runs), [runs[at] for at in sorted(runs)]


def _styles(stsh: bytes) -> Iterator[_Style]:
    header, count, base = struct.unpack_from("<3H", stsh.ljust(6, b"\0"))
    at = 2 + header
    for _ in range(count):
        std = _counted(stsh, at)
        at += 2 + len(std) + len(std) % 2
        parent, kind = divmod(int.from_bytes(std[2:4], "little"), 16)
        upx = base + 4 + 2 * int.from_bytes(std[base : base + 2], "little")  # after its name
        if kind == 1:  # of a paragraph, whose own formatting comes first
            upx += 2 + (len(_counted(std, upx)) + 1) // 2 * 2
        yield _Style(parent, _counted(std, upx)) if kind in (1, 2) else _Style(count, b"")


def _counted(data: bytes, at: int) -> bytes:
    return data[at + 2 : at + 2 + int.from_bytes(data[at : at + 2], "little")]


def _modifiers(grpprl: bytes) -> Iterator[tuple[int, int]]:
    """Each Sprm, with its operand."""
    at = 0
    while at + 2 < len(grpprl):
        [sprm] = struct.unpack_from("<H", grpprl, at)
        length = _OPERAND_BYTES[sprm >> 13] or 1 + grpprl[at + 2]
        yield sprm, int.from_bytes(grpprl[at + 2 : at + 2 + length], "little")
        at += 2 + length


def _toggled(operand: int | None, inherited: bool) -> bool:
    """A ToggleOperand is off, on, as the style has it, or the opposite of that."""
    return {0: False, 1: True, 0x81: not inherited}.get(0x80 if operand is None else operand, inherited)


def _notes(marks: bytes, texts: bytes) -> Iterator[tuple[int, tuple[int, int]]]:
    """Where each is marked in the main text, and its bounds among the notes."""
    return zip(_plc(marks, 2)[0][:-1], pairwise(_plc(texts, 0)[0]), strict=False)


def _boxes(shapes: bytes, texts: bytes) -> Iterator[tuple[int, tuple[int, int]]]:
    """As `_notes`. An FTXBXS names the shape whose text it is, and a Spa starts with that name."""
    marks = {spa[:4]: mark for mark, spa in zip(*_plc(shapes, 26), strict=False)}
    bounds, boxes = _plc(texts, 22)
    return ((marks[box[14:18]], span) for span, box in zip(pairwise(bounds), boxes, strict=True) if box[14:18] in marks)


def _boxes_html(units: NDArray[np.uint16], is_wide: NDArray[np.bool_]) -> str:
    if not len(units):
        return ""
    widened = np.frombuffer(bytes(range(256)).decode("cp1252", "replace").encode("utf-16-le"), "<u2")
    units = np.where(is_wide, units, widened[units & 0xFF])
    text = units[units != _OPTIONAL_HYPHEN].tobytes().decode("utf-16-le", "replace")
    return paragraphs(re.sub("[\r\x07]", "\n\n", _FIELD_CODE.sub("", text).replace("\x1e", "-")))
