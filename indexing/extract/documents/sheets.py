"""Spreadsheets, through calamine. It streams a sheet, and goes by its cells and not by its declared size."""

from collections import Counter
from collections.abc import Iterator
from io import BytesIO

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from sitebee.indexing.extract.documents.converted import Refused, locked
from sitebee.indexing.extract.documents.tables import tables_html
from sitebee.indexing.extract.hidden_parts import HIDDEN_SHEET, UNREADABLE_SHEET
from sitebee.indexing.fate import Fate


def sheets_html(body: bytes) -> tuple[str, Counter[str]]:
    """The visible sheets, and a count of those left out."""
    try:
        workbook = CalamineWorkbook.from_filelike(BytesIO(body))
    except PasswordError:
        raise locked() from None
    except CalamineError as error:
        raise Refused(Fate.UNREADABLE, str(error)) from None
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    errors: list[CalamineError] = []

    def rows(name: str) -> Iterator[list[str]]:
        try:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        except CalamineError as error:
            errors.append(error)
            return
        for row in sheet.iter_rows() if sheet.height else ():
            if row.count("") < len(row):
                yield [cell if isinstance(cell, str) else _shown(cell) for cell in row]

    html = tables_html((name, rows(name)) for name in visible)
    if errors and not html:
        raise Refused(Fate.UNREADABLE, str(errors[0]))
    return html, +Counter({HIDDEN_SHEET: len(sheets) - len(visible), UNREADABLE_SHEET: len(errors)})


def _shown(value: object) -> str:
    """A spreadsheet shows 15 digits, and a whole number has no point."""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e20 else f"{value:.15g}"
    return str(value)
