"""Dates as pages, feeds and servers write them."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import lru_cache

_LONGEST_DATE = 100
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)(?!\d)", re.ASCII)
_DAY_FIRST = re.compile(r"(\d\d?)\.(\d\d?)\.(\d{4})(?!\d)", re.ASCII)  # with slashes, the month may be first
# How their names start in English, Russian, German, French and Spanish.
_MONTHS = (
    *("jan|янв|ene", "feb|фев|fév", "mar|мар|mär", "apr|апр|avr|abr", "may|ма[йя]|mai", "jun|июн|juin"),
    *("jul|июл|juil", "aug|авг|aoû|ago", "sep|сен", "oct|окт|okt", "nov|ноя", "dec|дек|dez|déc|dic"),
)
_MONTH_NAMED = re.compile(
    rf"(?:(?P<before>\d\d?)-?[^\W\d]{{0,2}}\.? (?:de |of )?)?(?P<month>{'|'.join(_MONTHS)})[^\W\d]*\.?"
    r"(?(before)|\s(?P<after>\d\d?)[^\W\d]{0,2}),? (?:de )?(?P<year>\d{4})"
)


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


def written_day(text: str) -> str:
    """As `clear_day`, but empty for a placeholder like year 1, which generators write for a page with no date."""
    day = clear_day(text)
    return day if "1000" < day < "2200" and day != "1970-01-01" else ""


def clear_day(text: str) -> str:
    """As `iso_day`, but also for the looser ways to write a day. 01/02/2024 could be either of two, and gives none."""
    text = text.strip()[:_LONGEST_DATE]
    day = iso_day(text)
    if not day and (found := _YEAR_FIRST.match(text)):
        day = iso_day(f"{found[1]}-{found[2]:0>2}-{found[3]:0>2}")
    elif not day and (found := _DAY_FIRST.match(text)):
        day = iso_day(f"{found[3]}-{found[2]:0>2}-{found[1]:0>2}")
    elif not day and (found := _MONTH_NAMED.search(" ".join(text.lower().split()))):
        month = next(number for number, names in enumerate(_MONTHS, 1) if re.fullmatch(names, found["month"]))
        day = iso_day(f"{found['year']}-{month:02}-{found['before'] or found['after']:0>2}")
    return day
