"""Printing. Text from pages and users never reaches a terminal with its control characters."""

import sys
import time
from collections.abc import Iterable, Sequence
from functools import cache

import msgspec

from sitebee.crawler.report import counted as counted
from sitebee.indexing.text.cleaning import printable


def say(line: str = "") -> None:
    print(printable(line))


def say_json(value: object) -> None:
    """As UTF-8 on one line, whatever the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.write(msgspec.json.encode(value) + b"\n")


def json_list(values: Iterable[object]) -> msgspec.Raw:
    """For `say_json`. Encoded one at a time, a long list takes a fraction of the memory."""
    return msgspec.Raw(b"[%b]" % b",".join(map(msgspec.json.encode, values)))


def say_table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [heads, *([f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row] for row in rows)]
    widths = [min(max(map(len, column)), 60) for column in zip(*cells, strict=True)]
    say("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells))


def local_time(moment: float | None) -> str:
    return _local_minute(int(moment // 60)) if moment else "never"


def due_time(moment: float) -> str:
    return local_time(moment) if moment > time.time() else "now"


@cache
def _local_minute(minute: int) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(minute * 60))
