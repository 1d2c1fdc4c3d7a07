"""Lists of sites as people have them: plain lines, rank,domain CSV, or a spreadsheet's export."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from sitebee.indexing.extract.decoding import encoding_of
from sitebee.indexing.extract.file_types import PACKED_STARTS
from sitebee.indexing.extract.separators import SEPARATORS, cells_of, separator_of
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.sites import add_sites, rejected_keys
from sitebee.indexing.text.cleaning import one_line
from sitebee.indexing.urls.scope import Seed, parse_seed
from sitebee.settings import InputError
from sitebee.settings.site_options import LISTED_SITE_LIMITS, checked_site_options

MAX_LIST_BYTES = 512 * 2**20
_PROBLEMS_SHOWN = 100
_SAMPLE_LINES = 500
_URL = re.compile(
    r"https?://\S+|(?:localhost|\[[\da-f:]+\]|\d+(?:\.\d+){3}|[^\s/@:,;]+[.。][^\W\d_][\w-]+\.?|[a-z][\w-]*(?=:\d))(?::\d+)?(?:/\S*)?",
    re.IGNORECASE,
)
_COLUMN_NAME = re.compile(
    r"\b(url|domain|site|website|host|hostname|homepage|address|сайт|домен)s?\b|网址|域名|网站", re.IGNORECASE
)
_FILE_NAME = re.compile(r"[^/]*\.(csv|tsv|txt|xlsx?|ods)", re.IGNORECASE)  # no top-level domain ends so
_COMMENT_LINE = re.compile(r"\W?\s*(?:#(?!N/A\b|[A-Z/0]+[!?])|//\s|```)")  # #N/A and #REF! are a spreadsheet's
_COMMENT_AFTER = re.compile(r"\s+#.*")
_OPEN_QUOTE = re.compile(r'(?:^|[\t;,|])"(?:[^"]|"")*$')
_CLOSING_QUOTE = re.compile(r'(?:[^"]|"")*"(?:[\t;,|]|$)')
_MOST_LINES_IN_A_CELL = 20


class SiteList(NamedTuple):
    seeds: list[Seed]
    problems: list[tuple[int, str]]  # line number, and what is wrong there


def import_sites(store: Store, path: Path, options: Mapping[str, Any]) -> tuple[list[int], list[str]]:
    """Register the good lines. Returns the sites' ids, and what is wrong with the other lines."""
    try:
        if path.stat().st_size > MAX_LIST_BYTES:
            raise InputError(f"{path} is over {MAX_LIST_BYTES >> 20} MB. Split it.")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if data.startswith(PACKED_STARTS):
        raise InputError(f"{path} is a workbook or an archive. Save the list as CSV or plain text.")
    options = dict(options)
    declared = checked_site_options({"encoding": options.pop("encoding", "")})["encoding"]  # the list's, not its sites'
    seeds, problems = parse_site_list(data, declared)
    bad_lines = [one_line(f"{path.name}, line {number}: {problem}") for number, problem in problems[:_PROBLEMS_SHOWN]]
    if not seeds:
        raise InputError(" ".join([f"{path} names no sites. Each line should hold a domain or a URL.", *bad_lines[:1]]))
    if more := [str(number) for number, _ in problems[_PROBLEMS_SHOWN:]]:
        bad_lines.append(f"{path.name}: also bad are lines {', '.join(more)}")
    rejected = rejected_keys(store)
    bad_lines += [
        f"{path.name}: {url} was rejected, and stays so. `sitebee sites approve` lets it in."
        for url in {seed.key: seed.url for seed in seeds if seed.key in rejected}.values()
    ]
    if not (seeds := [seed for seed in seeds if seed.key not in rejected]):
        raise InputError(f"{path} names only rejected sites. `sitebee sites approve` lets one in.")
    return add_sites(store, seeds, options, LISTED_SITE_LIMITS), bad_lines


def parse_site_list(data: bytes, declared: str | None = None) -> SiteList:
    encoding = encoding_of(data, declared)
    found = _parsed(encoding.decode(data))
    # A doubt matters only if it touches a URL, and not just the names beside them.
    if encoding.doubt and found.seeds != _parsed(data.decode("ascii", "replace")).seeds:
        raise InputError(f"The list was not read, since {encoding.doubt}.")
    return found


def _parsed(text: str) -> SiteList:
    lines = list(_numbered_lines(text))
    sample = [line for _, line in lines[:_SAMPLE_LINES]]
    separator = separator_of(sample, lambda cell: _is_url(_bare(cell)), f"{SEPARATORS} ")
    rows = [_cells(line, separator) for line in sample]
    column = _url_column(rows)
    is_table = any(len(row) > 1 for row in rows if _url_at(row, column))
    # Such as "a.org, b.org, c.org".
    is_all_urls = all(_is_url(cell) for row in rows for cell in row if cell)
    in_heading, found = True, SiteList([], [])
    for number, line in lines:
        cells = _cells(line, separator)
        if not any(cells):
            continue
        urls = list(filter(_is_url, cells))
        if not (is_all_urls and len(urls) == sum(map(bool, cells))):
            urls = urls[:1] if len(cells) <= column else list(filter(None, [_url_at(cells, column)]))
        for url in urls:
            try:
                found.seeds.append(parse_seed(url))
            except InputError as error:
                found.problems.append((number, str(error)))
        if urls or (in_heading and _is_header(cells, column)):
            in_heading = False
        # Titles stand above a table's header. In a plain list every line should be a site.
        elif not (in_heading and (not cells[0].isdigit() if is_table else _COLUMN_NAME.fullmatch(cells[0]))):
            found.problems.append((number, f"no domain or URL in {re.sub(r'//.*@', '//', line)[:80]!r}"))
    return found


def _numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """Without blanks and comments. A quoted cell may run over several lines; a stray quote costs only its own."""
    lines = [line.strip(" \ufeff\x1a") for line in re.split(r"\r\n?|\n", text)]
    start = 0
    while start < len(lines):
        end = start + 1
        if lines[start].count('"') % 2 and _OPEN_QUOTE.search(lines[start]):
            ahead = enumerate(lines[end : end + _MOST_LINES_IN_A_CELL], end + 1)
            end = next((after for after, line in ahead if _CLOSING_QUOTE.match(line)), end)
        if lines[start] and not _COMMENT_LINE.match(lines[start]):
            yield start + 1, " ".join(lines[start:end])
        start = end


def _cells(line: str, separator: str) -> list[str]:
    return list(map(_bare, cells_of(line, separator)))


def _bare(cell: str) -> str:
    return _COMMENT_AFTER.sub("", cell).strip().strip("'\u200b")


def _is_url(cell: str) -> bool:
    return bool(_URL.fullmatch(cell)) and not _FILE_NAME.fullmatch(cell)


def _url_at(row: list[str], column: int) -> str:
    return row[column] if column < len(row) and _is_url(row[column]) else ""


def _is_header(row: list[str], column: int) -> bool:
    """Whether the row names this column as the one with the sites."""
    is_wide = sum(map(bool, row)) > 1 and column < len(row) and not row[0].isdigit()
    return is_wide and bool(_COLUMN_NAME.search(row[column].replace("_", " ")))


def _url_column(rows: list[list[str]]) -> int:
    """The one with the most URLs. A header settles it between columns that come close."""
    counts = Counter(at for row in rows for at, cell in enumerate(row) if _is_url(cell))
    rivals = sorted(at for at, count in counts.items() if count >= max(counts.values()) / 2)
    heading = takewhile(lambda row: not any(map(_is_url, row)), rows)
    named = (at for row in heading for at in rivals if _is_header(row, at))
    return next(named, max(rivals, key=lambda at: counts[at], default=0))
