"""What divides the cells of a table, in a CSV page, a file of records or a list of sites."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Sequence

SEPARATORS = "\t;,|"  # of two that fit equally, the first wins: numbers and prose hold commas
EXCEL_HINT = re.compile(r'"?sep=(.)"?$\n?', re.IGNORECASE | re.MULTILINE)


def separator_of(lines: Sequence[str], is_sought: Callable[[str], bool] | None = None, among: str = SEPARATORS) -> str:
    """The one that sets a sought cell apart in most lines, and then the one that cuts most of them to one width.

    csv.Sniffer gives up at a title or a ragged row.
    """
    if lines and (hint := EXCEL_HINT.match(lines[0])) and hint[1] not in '"\r':
        return hint[1]

    def fit(separator: str) -> tuple[int, int]:
        rows = [cells_of(line, separator) for line in lines]
        rows = [row for row in rows if (any(map(is_sought, row)) if is_sought else len(row) > 1)]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        is_table = widths.total() >= 0.9 * len(rows)  # and not a list with a comma in one URL
        return len(rows) if is_sought else 0, max(widths.values(), default=0) if is_table else 0

    return max(among, key=fit)


def cells_of(line: str, separator: str) -> list[str]:
    if '"' not in line or len(line) > csv.field_size_limit():
        return line.split(None if separator == " " else separator)
    return next(csv.reader([line.replace("\n", " ")], delimiter=separator, skipinitialspace=True))
