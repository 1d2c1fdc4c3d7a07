"""Files of records: JSON Lines, a JSON array, or a table as a spreadsheet saves it."""

import csv
import json
import sys
from collections import deque
from collections.abc import Iterator
from io import TextIOWrapper
from itertools import chain, islice
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import IO, TextIO

from sitebee.crawler.sources.records.record import BadRecord, Given, key_of
from sitebee.indexing.extract.decoding import encoding_of
from sitebee.indexing.extract.file_types import PACKED_STARTS
from sitebee.indexing.extract.separators import cells_of, separator_of
from sitebee.settings import InputError

_LINES_ABOVE_HEADER = 20
_SAMPLE_LINES = 10_000  # of those that are not ASCII, to tell the encoding by
_NOT_RECORDS = ("#", "//", "```")


def read_records(path: Path, encoding: str | None = None) -> Iterator[Given]:
    """One at a time. The content tells the format, whatever the file is called."""
    try:
        # A copy can be read twice, even if the original is a pipe.
        with path.open("rb") as original, TemporaryFile() as raw:
            if original.peek().startswith(PACKED_STARTS):
                raise InputError(f"{path} is a workbook or an archive. Save it as CSV or JSON Lines.")
            copyfileobj(original, raw)
            yield from _records(_as_text(raw, path.name, encoding), path.name)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def _as_text(raw: IO[bytes], name: str, declared: str | None) -> TextIO:
    raw.seek(0)
    start = raw.readline()  # which holds any byte order mark
    sample = start + b"".join(islice((line for line in raw if not line.isascii()), _SAMPLE_LINES))
    encoding = encoding_of(sample, declared)
    if encoding.doubt:
        raise InputError(f"{name}: {encoding.doubt}. Nothing was added.")
    raw.seek(0)
    return TextIOWrapper(raw, encoding.codec, encoding.errors)


def _records(file: TextIO, name: str) -> Iterator[Given]:
    head = [line.lstrip("\ufeff") for line in islice(file, _LINES_ABOVE_HEADER)]
    lines, starts = chain(head, file), [line.strip()[0] for line in head if line.strip()]
    rows = ["" if line.lstrip().startswith(("{", "[")) else line[:10_000] for line in head]
    separator = separator_of(rows, lambda cell: key_of(cell) == "url")
    for number, row in enumerate(rows):
        if "url" in map(key_of, cells_of(row, separator)):
            return _rows(islice(lines, number, None), separator, name, number)
    if starts[:1] == ["["]:
        return _array("".join(lines), name)
    if "{" in starts:
        return _json_lines(lines, name)
    raise InputError(f"{name} is neither JSON Lines nor a table with a column named url. Nothing was added.")


def _json_lines(lines: Iterator[str], name: str) -> Iterator[Given]:
    for number, line in enumerate(lines, 1):
        if (line := line.strip().strip("\ufeff\x1a")) and not line.startswith(_NOT_RECORDS):
            try:
                values = json.loads(line, strict=False)
            except (ValueError, RecursionError) as error:
                values = BadRecord(f"it is not one whole JSON object ({getattr(error, 'msg', error)})")
            yield Given(f"{name}, line {number}", values)


def _array(text: str, name: str) -> Iterator[Given]:
    try:
        records = json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid JSON: {error}. Nothing was added.") from None
    return (Given(f"{name}, record {number}", values) for number, values in enumerate(records, 1))


def _rows(lines: Iterator[str], separator: str, name: str, skipped: int) -> Iterator[Given]:
    csv.field_size_limit(sys.maxsize)  # a record that is too large is refused by name later
    header = list(map(key_of, cells_of(next(lines), separator)))
    if twice := next((key for key in header if key and header.count(key) > 1), None):
        raise InputError(f"{name} has two columns named {twice}. Nothing was added.")
    for number, cells in _cells_by_line(lines, separator):
        place = f"{name}, line {skipped + 1 + number}"
        if cells is None:
            yield Given(place, BadRecord("a quote is left open"))
        elif any(cell.strip() for cell in cells[len(header) :]):
            yield Given(place, BadRecord(f"it has more cells than the header; quote a cell that holds {separator!r}"))
        elif any(cell.strip(" \x1a`") for cell in cells) and list(map(key_of, cells)) != header:
            yield Given(place, dict(zip(header, cells, strict=False)))


def _cells_by_line(lines: Iterator[str], separator: str) -> Iterator[tuple[int, list[str] | None]]:
    """A row that is wrongly quoted costs only its first line: the lines that its quote took in are read again."""
    taken, again, number = list[str](), deque[str](), 1

    def remembered() -> Iterator[str]:
        while (line := again.popleft() if again else next(lines, None)) is not None:
            taken.append(line)
            yield line

    while True:
        taken.clear()
        try:
            cells: list[str] | None = next(
                csv.reader(remembered(), delimiter=separator, skipinitialspace=True, strict=True)
            )
        except StopIteration:
            return
        except csv.Error:
            again.extendleft(reversed(taken[1:]))
            del taken[1:]
            # Quotes that are closed, as in "Big" hive, are just text.
            cells = None if taken[0].count('"') % 2 else taken[0].rstrip("\n").split(separator)
        yield number, cells
        number += len(taken)
