"""Dates as pages, feeds and servers write them."""

from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import lru_cache


def parse_date(text: str) -> datetime | None:
    """An ISO 8601 or HTTP date; None for anything else. UTC unless it names a zone."""
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError):
            moment = parse(text.strip())
            return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None


def iso_moment(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()


@lru_cache(maxsize=256)
def iso_day(text: str) -> str:
    moment = parse_date(text) if text else None
    return moment.date().isoformat() if moment else ""
