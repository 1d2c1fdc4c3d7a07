"""Lists of sites as people have them: plain lines, rank,domain CSV, or a spreadsheet's export."""

import csv
import re
import sys
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from w3lib.encoding import html_to_unicode

from indexing.scope import Seed, parse_seed
from indexing.store.database import Store
from indexing.store.sites import add_sites
from indexing.text.cleaning import one_line
from settings import SitebeeError
from settings.site_options import LISTED_SITE_LIMITS

MAX_LIST_BYTES = 512 * 2**20
_PROBLEMS_SHOWN = 100
_SAMPLE_LINES = 500
_ADDRESS = re.compile(
    r"https?://\S+|(?:localhost|\[[\da-f:]+\]|\d+(?:\.\d+){3}|[^\s/@:,;]+[.。][^\W\d_][\w-]+\.?|[\w-]+(?=:\d))(?::\d+)?(?:/\S*)?",
    re.IGNORECASE,
)
_COLUMN_NAME = re.compile(
    r"\b(url|domain|site|website|host|hostname|homepage|address|сайт|домен)s?\b|网址|域名|网站", re.IGNORECASE
)
_COMMENT = re.compile(r"^\W?\s*(?:#|//\s).*|\s+#\s.*")


class SiteList(NamedTuple):
    seeds: list[Seed]
    problems: list[tuple[int, str]]  # line number, and what is wrong there


def import_sites(store: Store, path: Path, options: Mapping[str, Any]) -> list[int]:
    """Register the good lines and report the others."""
    try:
        if path.stat().st_size > MAX_LIST_BYTES:
            raise SitebeeError(f"{path} is over {MAX_LIST_BYTES >> 20} MB. Split it.")
        data = path.read_bytes()
    except OSError as error:
        raise SitebeeError(f"Cannot read {path}: {error.strerror}.") from None
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        raise SitebeeError(f"{path} is a workbook or an archive. Save the list as CSV or plain text.")
    seeds, problems = parse_site_list(data)
    for number, problem in problems[:_PROBLEMS_SHOWN]:
        print(one_line(f"{path.name}, line {number}: {problem}"), file=sys.stderr)
    if more := [str(number) for number, _ in problems[_PROBLEMS_SHOWN:]]:
        print(f"{path.name}: also bad are lines {', '.join(more)}", file=sys.stderr)
    if not seeds:
        raise SitebeeError(f"{path} names no sites. Each line should hold a domain or a URL.")
    return add_sites(store, seeds, options, LISTED_SITE_LIMITS)


def parse_site_list(data: bytes) -> SiteList:
    lines = [
        _COMMENT.sub("", line).strip(" \ufeff\x1a") for line in re.split(r"\r\n?|\n", html_to_unicode(None, data)[1])
    ]
    sample = [line for line in lines if line][:_SAMPLE_LINES]
    separator = max("\t;,| ", key=lambda separator: _fit(sample, separator))
    rows = [_cells(line, separator) for line in sample]
    column = _address_column(rows)
    # Titles and headers stand above a table. In a plain list every line should be a site.
    in_heading = any(len(row) > 1 for row in rows if _address_at(row, column))
    found = SiteList([], [])
    for number, line in enumerate(lines, 1):
        cells = _cells(line, separator)
        if not any(cells):
            continue
        addresses = [cell for cell in cells if _ADDRESS.fullmatch(cell)]
        address = _address_at(cells, column) or (addresses[0] if len(cells) <= column and addresses else "")
        if address:
            try:
                found.seeds.append(parse_seed(address))
            except SitebeeError as error:
                found.problems.append((number, str(error)))
        elif found.seeds or not (in_heading or _COLUMN_NAME.fullmatch(cells[0])):
            found.problems.append((number, f"no domain or URL in {re.sub(r'//.*@', '//', line)[:80]!r}"))
    return found


def _cells(line: str, separator: str) -> list[str]:
    if '"' not in line or len(line) > csv.field_size_limit():
        cells = line.split(None if separator == " " else separator)
    else:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip().strip("'\u200b") for cell in cells]


def _address_at(row: list[str], column: int) -> str:
    return row[column] if column < len(row) and _ADDRESS.fullmatch(row[column]) else ""


def _fit(lines: list[str], separator: str) -> tuple[int, bool]:
    """How many lines then have an address, and whether nearly all lines use this separator."""
    rows = [_cells(line, separator) for line in lines]
    rows = [row for row in rows if any(map(_ADDRESS.fullmatch, row))]
    return len(rows), sum(len(row) > 1 for row in rows) >= 0.9 * len(rows)


def _address_column(rows: list[list[str]]) -> int:
    """The one with the most addresses. A header settles it between columns that come close."""
    counts = Counter(at for row in rows for at, cell in enumerate(row) if _ADDRESS.fullmatch(cell))
    if not counts:
        return 0
    rivals = sorted(at for at, count in counts.items() if count >= max(counts.values()) / 2)
    for row in rows:
        if any(map(_ADDRESS.fullmatch, row)):
            break
        if len(row) > rivals[-1] and (named := [at for at in rivals if _COLUMN_NAME.search(row[at].replace("_", " "))]):
            return named[0]
    return max(rivals, key=lambda at: counts[at])
