"""The hidden rows and columns of a workbook, of which calamine tells nothing.

Those that a filter hides are among them: whoever saved the file chose what it shows, and Excel marks both alike.
"""

import re
import struct
from collections.abc import Iterator
from io import BytesIO
from typing import NamedTuple
from zipfile import ZipFile

from sitebee.indexing.extract.documents.hidden_markup import OFF, attribute
from sitebee.indexing.extract.documents.workbook_parts import (
    elements,
    number_in,
    records,
    sheet_parts,
    sheet_starts,
    xls_stream,
)
from sitebee.indexing.extract.file_types import OLE_START

# Only a sheet that holds one of these is parsed here. Any that is not in UTF-8 holds a zero byte.
_MAY_HIDE = re.compile(rb"""hidden\s*=\s*["'][1t]|(?:ht|width)\s*=\s*["']0[.0]*["']|\0""")
_MAY_COLLAPSE = re.compile(rb"""visibility\s*=|display\s*=\s*["']f|\0""")
_ROW, _COL_INFO = 0x208, 0x7D  # records of [MS-XLS]
_ZERO_HEIGHT = 0x20


class HiddenCells(NamedTuple):
    rows: list[range]  # counted from 0
    columns: list[range]


def hidden_cells(body: bytes) -> list[HiddenCells]:
    """For each sheet, in the workbook's order. There may be fewer, if the later sheets hide nothing."""
    if body.startswith(OLE_START):
        stream = xls_stream(body)
        return [_in_xls(stream, start) for start in sheet_starts(stream)]
    with ZipFile(BytesIO(body)) as archive:
        if "content.xml" in archive.namelist():
            return list(_in_ods(archive.read("content.xml")))
        return [_in_xlsx(part) for part in sheet_parts(archive)]


def _in_xls(stream: bytes, start: int) -> HiddenCells:
    hidden = HiddenCells([], [])
    for kind, data in records(stream, start):
        if kind == _ROW and len(data) > 12 and data[12] & _ZERO_HEIGHT:
            row = int.from_bytes(data[:2], "little")
            hidden.rows.append(range(row, row + 1))
        elif kind == _COL_INFO and len(data) >= 10:
            first, last, width, _, flags = struct.unpack_from("<5H", data)
            if flags & 1 or not width:
                hidden.columns.append(range(first, last + 1))
    return hidden


def _in_xlsx(part: bytes) -> HiddenCells:
    hidden, row = HiddenCells([], []), 0
    for name, element in elements(part, "row", "col") if _MAY_HIDE.search(part) else ():
        size = element.get("ht" if name == "row" else "width", "1")
        is_hidden = element.get("hidden", "0") not in OFF or not size.strip("0.")
        if name == "row":
            row = number_in(element, "r", row + 1)
            if is_hidden:
                hidden.rows.append(range(row - 1, row))
        elif is_hidden:
            hidden.columns.append(range(number_in(element, "min", 1) - 1, number_in(element, "max", 0)))
    return hidden


def _in_ods(part: bytes) -> Iterator[HiddenCells]:
    hidden, reached = HiddenCells([], []), {"row": 0, "column": 0}
    for name, element in elements(part, "table", "table-row", "table-column") if _MAY_COLLAPSE.search(part) else ():
        if next(element.iterancestors("{*}table-cell", "{*}shapes"), None) is not None:
            continue  # of a table within the sheet
        if name == "table":
            yield hidden
            hidden, reached = HiddenCells([], []), {"row": 0, "column": 0}
            continue
        way = name.removeprefix("table-")
        span = range(reached[way], reached[way] + number_in(element, f"number-{way}s-repeated", 1))
        reached[way] = span.stop
        groups = (attribute(group, "display") for group in element.iterancestors(f"{{*}}{name}-group"))
        if attribute(element, "visibility") in ("collapse", "filter") or "false" in groups:
            (hidden.rows if way == "row" else hidden.columns).append(span)
