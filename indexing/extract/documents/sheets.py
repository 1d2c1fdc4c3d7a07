"""Spreadsheets, through calamine. It streams a sheet, and goes by its cells and not by its declared size."""

from collections import Counter
from collections.abc import Iterator
from decimal import ROUND_HALF_UP, Decimal, localcontext
from io import BytesIO
from typing import TypeVar

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from sitebee.indexing.extract.documents.converted import Refused, locked
from sitebee.indexing.extract.documents.hidden_cells import hidden_cells
from sitebee.indexing.extract.documents.percent_cells import percent_cells
from sitebee.indexing.extract.documents.tables import tables_html
from sitebee.indexing.extract.hidden_parts import HIDDEN_COLUMN, HIDDEN_ROW, HIDDEN_SHEET, UNREADABLE_SHEET
from sitebee.indexing.page.fate import Fate

_Cell = TypeVar("_Cell")


def sheets_html(body: bytes) -> tuple[str, Counter[str]]:
    """The visible cells, and a count of the sheets, rows and columns that are left out."""
    try:
        workbook = CalamineWorkbook.from_filelike(BytesIO(body))
    except PasswordError:
        raise locked() from None
    except CalamineError as error:
        raise Refused(Fate.UNREADABLE, str(error)) from None
    hidden = dict(zip(workbook.sheet_names, hidden_cells(body), strict=False))
    percentages = dict(zip(workbook.sheet_names, percent_cells(body), strict=False))
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    left_out = Counter({HIDDEN_SHEET: len(sheets) - len(visible)})
    errors: list[CalamineError] = []

    def rows(name: str) -> Iterator[list[str]]:
        try:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        except CalamineError as error:
            errors.append(error)
            return
        if not (sheet.start and sheet.end):
            return
        # calamine gives the rows from the sheet's top, but the columns from the first that is filled.
        row_spans, column_spans = hidden.get(name, ([], []))
        hidden_rows = _places(row_spans, 0, sheet.end[0])
        hidden_columns = _places(column_spans, sheet.start[1], sheet.end[1])
        uncounted = set(hidden_columns)
        for number, row in enumerate(sheet.iter_rows()):
            if row.count("") == len(row):
                continue
            if number in hidden_rows:
                left_out[HIDDEN_ROW] += 1
                continue
            if filled := {at for at in uncounted if row[at] != ""}:
                left_out[HIDDEN_COLUMN] += len(filled)
                uncounted -= filled
            if decimals := percentages.get(name):
                row = [_in_percent(cell, decimals.get((number, at))) for at, cell in enumerate(row, sheet.start[1])]
            cells = [cell for at, cell in enumerate(row) if at not in hidden_columns] if hidden_columns else row
            yield [cell if isinstance(cell, str) else _shown(cell) for cell in cells]

    html = tables_html((name, rows(name)) for name in visible)
    if errors and not html:
        raise Refused(Fate.UNREADABLE, str(errors[0]))
    return html, left_out + Counter({UNREADABLE_SHEET: len(errors)})


def _places(spans: list[range], first: int, last: int) -> set[int]:
    """Counted from `first`."""
    return {at - first for span in spans for at in range(max(span.start, first), min(span.stop, last + 1))}


def _in_percent(value: _Cell, decimals: int | None) -> _Cell | str:
    if decimals is None or isinstance(value, bool) or not isinstance(value, int | float):
        return value
    with localcontext(rounding=ROUND_HALF_UP):
        return f"{Decimal(_shown(value)):.{decimals}%}"


def _shown(value: object) -> str:
    """A spreadsheet shows 15 digits, and a whole number has no point."""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e20 else f"{value:.15g}"
    return str(value)
