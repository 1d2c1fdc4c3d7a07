"""The cells of a workbook that show their number as a percentage, of which calamine tells nothing."""

import re
import struct
from collections.abc import Iterator
from io import BytesIO
from zipfile import ZipFile

from sitebee.indexing.extract.documents.hidden_markup import attribute
from sitebee.indexing.extract.documents.workbook_parts import (
    elements,
    number_in,
    records,
    sheet_parts,
    sheet_starts,
    xls_stream,
)
from sitebee.indexing.extract.file_types import OLE_START

Decimals = dict[tuple[int, int], int]  # that each cell shows, by its row and column, counted from 0

_BUILT_IN = {9: "0%", 10: "0.00%"}  # number formats that a file need not spell out
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
_REFERENCE = re.compile(r"([A-Z]{1,3})\d+")
_FORMAT, _XF, _MUL_RK = 0x41E, 0xE0, 0xBD  # records of [MS-XLS]
_NUMBER_CELLS = (0x203, 0x27E, 0x06)  # Number, RK and Formula
_MOST_REPEATS, _MOST_DECIMALS = 1000, 15


def percent_cells(body: bytes) -> list[Decimals]:
    """For each sheet, in the workbook's order. Empty if no cell can be one."""
    if body.startswith(OLE_START):
        return list(_in_xls(xls_stream(body)))
    with ZipFile(BytesIO(body)) as archive:
        if "content.xml" in archive.namelist():
            return list(_in_ods(archive.read("content.xml")))
        name = next((name for name in archive.namelist() if name.lower().endswith("styles.xml")), "")
        styles = _xlsx_styles(archive.read(name)) if name else {}
        return [_in_xlsx(part, styles) for part in sheet_parts(archive)] if styles else []


def _percent_styles(formats: dict[int, str], format_of_style: list[int]) -> dict[int, int]:
    """The decimals of each style that multiplies by 100. A percent sign in quotes does not."""
    codes = (_LITERAL.sub("", formats.get(number, "")).partition(";")[0] for number in format_of_style)
    return {at: min(code.partition(".")[2].count("0"), _MOST_DECIMALS) for at, code in enumerate(codes) if "%" in code}


def _xlsx_styles(part: bytes) -> dict[int, int]:
    formats, format_of_style = dict(_BUILT_IN), []
    for name, element in elements(part, "numFmt", "xf"):
        holder = str(getattr(element.getparent(), "tag", ""))
        if name == "numFmt" and holder.endswith("numFmts"):
            formats[number_in(element, "numFmtId", 0)] = element.get("formatCode", "")
        elif holder.endswith("cellXfs"):
            format_of_style.append(number_in(element, "numFmtId", 0))
    return _percent_styles(formats, format_of_style)


def _in_xlsx(part: bytes, styles: dict[int, int]) -> Decimals:
    found, row = {}, 0
    for _, element in elements(part, "row"):
        row, column = number_in(element, "r", row + 1), 0
        for cell in element.iterchildren("{*}c"):
            reference = _REFERENCE.fullmatch(cell.get("r", ""))
            column = sum(26**at * (ord(c) - 64) for at, c in enumerate(reference[1][::-1])) if reference else column + 1
            if len(cell) and (style := number_in(cell, "s", 0)) in styles:
                found[row - 1, column - 1] = styles[style]
    return found


def _in_xls(stream: bytes) -> Iterator[Decimals]:
    formats, format_of_style = dict(_BUILT_IN), []
    for kind, data in records(stream, 0):
        if kind == _FORMAT and len(data) > 5:
            formats[int.from_bytes(data[:2], "little")] = data[5:].decode(
                "utf-16-le" if data[4] & 1 else "latin-1", "ignore"
            )
        elif kind == _XF:
            format_of_style.append(int.from_bytes(data[2:4], "little"))
    styles = _percent_styles(formats, format_of_style)
    for start in sheet_starts(stream) if styles else ():
        found: Decimals = {}
        for kind, data in records(stream, start):
            if (kind in _NUMBER_CELLS or kind == _MUL_RK) and len(data) >= 10:
                row, first = struct.unpack_from("<HH", data)
                places = range(4, len(data) - 7, 6) if kind == _MUL_RK else [4]
                own = (int.from_bytes(data[at : at + 2], "little") for at in places)
                found |= {(row, column): styles[style] for column, style in enumerate(own, first) if style in styles}
        yield found


def _in_ods(part: bytes) -> Iterator[Decimals]:
    """Each cell also has its text as it is shown."""
    found: Decimals = {}
    row = 0
    for name, element in elements(part, "table", "table-row") if b"percentage" in part else ():
        if next(element.iterancestors("{*}table-cell", "{*}shapes"), None) is not None:
            continue  # of a table within the sheet
        if name == "table":
            yield found
            found, row = {}, 0
            continue
        rows, column = number_in(element, "number-rows-repeated", 1), 0
        for cell in element.iterchildren("{*}table-cell", "{*}covered-table-cell"):
            columns = number_in(cell, "number-columns-repeated", 1)
            if attribute(cell, "value-type") == "percentage":
                fraction = re.search(r"[.,](\d+)\s*%", "".join(map(str, cell.itertext())))
                decimals = min(len(fraction[1]), _MOST_DECIMALS) if fraction else 0
                for at in range(min(rows * columns, _MOST_REPEATS)):
                    found[row + at // columns, column + at % columns] = decimals
            column += columns
        row += rows
