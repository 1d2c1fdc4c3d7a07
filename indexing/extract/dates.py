"""Dates as pages, feeds and servers write them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

_LONGEST_DATE = 100
_LAST_YEAR = 253_370_764_800  # when 9999 begins: no zone takes this past the end of Python's dates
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
_IN_MONTHS = ("", "en", "ru", "de", "fr", "es")
_IN_NUMBERS = re.compile(r"(?<![\d.])(\d{4}|\d\d?) ?([-/.年년]) ?(\d\d?) ?[-/.月월] ?(\d{4}|\d\d?)(?!\d|\.\d)[日일]?")
_WORD = r"(?P<month>[^\W\d]{3,}+|tháng \d\d?)\.?"
_IN_WORDS = (
    re.compile(
        rf"(?<!\d)(?P<day>\d\d?)(?:[^\W\d]{{0,2}}\.? (?:de |of )?|-){_WORD},?[ -](?:de |năm )?(?P<year>\d{{4}})"
    ),
    re.compile(rf"\b{_WORD} (?P<day>\d\d?)[^\W\d]{{0,2}},? (?:[\d:]{{5,8}} (?:[a-z]+ )?)?(?P<year>\d{{4}})"),
    re.compile(rf"(?P<year>\d{{4}})\. {_WORD} (?P<day>\d\d?)"),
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


def written_moment(text: str, zone: str = "") -> int:
    """Seconds since 1970, or zero for no date or a placeholder. A day means its start, in `zone` or else in UTC."""
    day = clear_day(text)
    if day < "1000":
        return 0
    try:
        moment = datetime.fromisoformat(re.sub(r" (?=[+-]\d)", "", text.strip()))
    except ValueError:
        moment = datetime.fromisoformat(day)
    if not moment.tzinfo:
        moment = moment.replace(tzinfo=UTC)
        with suppress(LookupError, ValueError, OSError):
            moment = moment.replace(tzinfo=ZoneInfo(zone))
    return min(max(int(moment.timestamp()), 1), _LAST_YEAR)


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


def day_in(line: str, language: str) -> tuple[str, int, int]:
    """The first day that a line names, and where. Empty if there is none, or if it could be either of two."""
    line, days = line.lower().replace("\xa0", " "), []
    if found := _IN_NUMBERS.search(line):
        first, mark, second, last = found.groups()
        if len(first) == 4:
            days.append((found.span(), first, int(second), last))
        elif len(last) == 4 and (mark != "/" or int(first) > 12 or first == second or language not in ("", "en")):
            days.append((found.span(), last, int(second), first))
        elif len(last) == 4 and int(second) > 12:
            days.append((found.span(), last, int(first), second))
    for found in filter(None, (pattern.search(line) for pattern in _IN_WORDS)):
        if month := _month_number(found["month"], language):
            days.append((found.span(), found["year"], month, found["day"]))
    if not days:
        return "", 0, 0
    (start, end), year, month, day = min(days)
    return written_day(f"{int(year)}-{month:02}-{int(day):02}"), start, end


def only_day(days: Iterable[str]) -> str:
    """Several different days are those of a list's entries."""
    distinct = set(days) - {""}
    return distinct.pop() if len(distinct) == 1 else ""


def _month_number(name: str, language: str) -> int:
    if language not in _IN_MONTHS and (number := _month_names(language).get(name)):
        return number
    return next((number for number, starts in enumerate(_MONTHS, 1) if re.match(starts, name)), 0)


@lru_cache(maxsize=32)
def _month_names(language: str) -> dict[str, int]:
    """From CLDR, in every form."""
    from babel import Locale, UnknownLocaleError

    try:
        months = Locale.parse(language).months
    except (UnknownLocaleError, ValueError):
        return {}
    forms = (months[context][width] for context in ("format", "stand-alone") for width in ("wide", "abbreviated"))
    return {name.lower().rstrip("."): number for names in forms for number, name in names.items()}
