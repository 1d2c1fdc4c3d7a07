"""Ranges and orders, for the fields that hold numbers or dates."""

import math
import re
from calendar import monthrange
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime
from functools import cache
from typing import Literal

from sitebee.indexing.engines.query_parts import ANY_PAGE, AnyFilter, Bounds, Filter, Order
from sitebee.indexing.page.fields import BUILT_IN, CURRENCY, OTHER_OPERATORS, PRICE, name_of
from sitebee.indexing.segment.currencies import currency_of
from sitebee.indexing.segment.quantities import Bases, Scale, currency_in, kind_of, moment_amount, written_number
from sitebee.indexing.segment.units import unit_of
from sitebee.search.errors import BadRange, BadRequest

Scales = Mapping[str, Scale]
Sort = Literal["relevance", "date"] | Order

_COMPARISON = re.compile(r"([<>])(=?) ?(.*)|(≤|≥) ?(.*)")
_TWO_DOTS = re.compile(r"(?<!\.)\.\.(?!\.)")
_OTHER_SEPARATOR = re.compile(r"(?<=\d) ?(?:[-–]|\.\.\.) ?(?=\d)")
# A quoted text is matched only so that it is passed over.
_LOOSE_RANGE = re.compile(
    r'"[^"]*"|(?<!\S)(?P<start>-?(?P<field>[^\s:"]+):)\s*'
    r"(?:(?P<sign>[<>]=?|[≤≥])\s*(?=[^\s\d]{0,4}\d)|(?=[^\s\d]{0,4}\d\S{0,30}?(?<!\.)\.\.(?!\.)|\.\.[^\s\d.]{0,4}\d))"
)
_LOOSE_UNIT = re.compile(
    r'"[^"]*"|(?<!\S)-?(?P<field>[^\s:"]+):[^\s"]{0,40}\d(?: \d{3}){0,4} (?!in \w+(?![\w:]))'
    r'(?P<unit>[^\s\d".]{1,12})\.?(?:\.\.[^\s"]{0,40}(?:(?: \d{3}){0,4} (?P=unit))?|(?!\S))'
)
_UNIT_AT_END = re.compile(r"(?<=\d)\D+$").search
_PERIOD = re.compile(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?))?)?")
_FIELDS_NAMED, _LONGEST_SHOWN = 20, 40
_EXAMPLES = {"number": "10..50, 10.., ..50 or <50", "date": "2027-03-01..2027-03-31, 2027-03.. or <2028"}


def with_ranges_closed_up(query: str, scales: Callable[[], Scales]) -> str:
    """`price: < 100 €` as `price:<100€`. After any other word than a field of numbers or dates, it is text."""

    def closed(found: re.Match[str]) -> str:
        is_range = found["field"] and name_of(found["field"]) in scales()
        return found["start"] + (found["sign"] or "") if is_range else found[0]

    def joined(found: re.Match[str]) -> str:
        scale = found["field"] and scales().get(name := name_of(found["field"]))
        return found[0].replace(" ", "") if scale and _is_unit(found["unit"], name, scale) else found[0]

    return _LOOSE_UNIT.sub(joined, _LOOSE_RANGE.sub(closed, query)) if ":" in query else query


def with_ranges(
    groups: Sequence[AnyFilter], scales: Callable[[], Scales], is_a_value: Callable[[Filter], bool]
) -> list[AnyFilter]:
    """A value that is written as a range becomes one, unless some page has that very text, such as "<18"."""

    def read(wanted: Filter) -> Filter:
        if wanted.field in (*BUILT_IN, *OTHER_OPERATORS, "url", ANY_PAGE):
            return wanted
        scale = scales().get(wanted.field)
        ends = _ends(wanted.value) or (scale and _loose_ends(wanted.value, scale))
        if not ends or is_a_value(wanted):
            return wanted
        if not scale:
            others = f"These do: {_listed(list(scales()))}." if scales() else "No field of this index does."
            raise BadRange(f"`{wanted.field}` takes no range, since it does not hold numbers or dates. {others}")
        named = _currencies_in(wanted, scale) or first_named(wanted.field, scale)
        bases = scale.bases(named or _chosen_currencies(groups, wanted.field))
        return Filter(wanted.field, "", bounds=_bounds(wanted, scale, bases, *ends))

    @cache
    def first_named(name: str, scale: Scale) -> list[str]:
        """A range that names no currency is in that of another, which it may be a band of."""
        return next(filter(None, (_currencies_in(each, scale) for each in _required(groups, name))), [])

    return [AnyFilter(list(map(read, filters)), negated) for filters, negated in groups]


def range_text(name: str, given: Mapping[str, object]) -> str:
    """{"min": 10, "max": 50} as 10..50. Empty if it has neither end."""
    if not given.keys() <= {"min", "max"}:
        raise BadRange(f'Write a range for `{name}` like {{"min": 10, "max": 50}}.')
    if name in (*BUILT_IN, *OTHER_OPERATORS):
        raise BadRange(f"`{name}` takes no range.")
    ends = ["" if (end := given.get(key)) is None else str(end).strip() for key in ("min", "max")]
    # The spaces keep an end such as .5 apart from the dots.
    return " .. ".join(ends).strip() if any(ends) else ""


def order_of(sort: object, scales: Callable[[], Scales]) -> Sort:
    name = name_of(sort.strip().removeprefix("-")) if isinstance(sort, str) else ""
    if name == "date":
        return "date"
    if name == "relevance":
        return "relevance"
    if scale := scales().get(name):
        return Order(name, scale.groups, str(sort).strip().startswith("-"))
    raise BadRequest(
        f"Cannot sort by {str(sort)[:_LONGEST_SHOWN]!r}: `sort` must be date or relevance, or a field of numbers or "
        f"dates. This index has {_listed(list(scales())) or 'no such field'}."
    )


def bounds_within(groups: Sequence[AnyFilter], scales: Scales) -> dict[str, Bounds]:
    """For each field, the values that a search's own ranges leave."""
    within = {}
    for name, scale in scales.items():
        own = (wanted.bounds.bases for wanted in _required(groups, name) if wanted.bounds)
        within[name] = Bounds(next(own, scale.bases(_chosen_currencies(groups, name))))
    for (first, *others), negated in groups:
        if first.bounds and not (others or negated) and first.bounds.bases == within[first.field].bases:
            bases, low, high = within[first.field]
            within[first.field] = Bounds(bases, max(low, first.bounds.low), min(high, first.bounds.high))
    return within


def _is_money(name: str, scale: Scale) -> bool:
    return bool(scale.currencies) or (PRICE in name and scale.kind == "number")


def _currency_written(text: str, *, is_price: bool = True) -> str:
    number = written_number(text, is_price=is_price)
    return currency_in(number.form) if number else ""


def _is_unit(word: str, name: str, scale: Scale) -> bool:
    """Whether a word after an amount belongs to it. Some currencies are words too, such as cup, pen and pound."""
    if not _is_money(name, scale):
        return (unit := unit_of(word)) is not None and unit.measure == scale.kind
    if not (currency := _currency_written(f"1{word}")):
        return False
    is_plain_word = word.isascii() and not word.endswith("s") and not _currency_written(f"1{word}", is_price=False)
    return not is_plain_word or scale.bases([currency]) in scale.currencies


def _required(groups: Sequence[AnyFilter], name: str) -> list[Filter]:
    return [wanted for filters, negated in groups for wanted in filters if wanted.field == name and not negated]


def _chosen_currencies(groups: Sequence[AnyFilter], name: str) -> list[str]:
    chosen = _required(groups, CURRENCY) if PRICE in name else []
    return list(filter(None, (currency_of(wanted.value) for wanted in chosen)))


def _currencies_in(wanted: Filter, scale: Scale) -> list[str]:
    ends = scale.currencies and (_ends(wanted.value) or _loose_ends(wanted.value, scale))
    return list(filter(None, map(_currency_written, ends[:2] if ends else ())))


def _ends(text: str) -> tuple[str, str, bool] | None:
    """The lower and the upper as written, and whether they are left out. None for a text that is no range."""
    if found := _COMPARISON.fullmatch(text):
        end = found[3] or found[5] or ""
        is_strict = bool(found[1] and not found[2])
        return ("", end, is_strict) if text[0] in "<≤" else (end, "", is_strict)
    low, *high = _TWO_DOTS.split(text, maxsplit=1) if ".." in text else [text]
    return (low.strip(), high[0].strip(), False) if high else None


def _loose_ends(text: str, scale: Scale) -> tuple[str, str, bool] | None:
    """50 finds $50.00, and 2027-03 its days. People also write 10-50."""
    if _span(text, scale):
        return text, text, False
    low, *high = _OTHER_SEPARATOR.split(text, maxsplit=1)
    return (low, high[0], False) if high and scale.kind != "date" else None


def _span(end: str, scale: Scale) -> tuple[float, float] | None:
    return _period(end) if scale.kind == "date" else _number(end, scale)


def _bounds(wanted: Filter, scale: Scale, bases: Bases, low: str, high: str, is_strict: bool) -> Bounds:
    kind = "date" if scale.kind == "date" else "number"

    def problem(cause: str) -> BadRange:
        return BadRange(f"Bad range for `{wanted.field}`: {cause}. Write it like {_EXAMPLES[kind]}.")

    def span(end: str) -> tuple[float, float]:
        if not (found := _span(end, scale)):
            raise problem(f"{end[:_LONGEST_SHOWN]!r} is not a {kind}{scale.unit and f' of {scale.unit}'}")
        unit = _is_money(wanted.field, scale) and _UNIT_AT_END(end)
        if unit and any(map(str.isalpha, unit[0])) and not _currency_written(end):
            raise BadRange(
                f"Bad range for `{wanted.field}`: {unit[0].strip()!r} is not a known currency. "
                "Write a code or a sign, as in <50EUR or <50€."
            )
        return found

    if not (low or high):
        raise problem("it has neither end")
    if len({scale.bases([currency]) for currency in _currencies_in(wanted, scale)}) > 1:
        raise problem("its ends are in two currencies")
    if scale.unit and low and not _UNIT_AT_END(low) and (shared := _UNIT_AT_END(high)):
        low += shared[0]  # as in 1..2kg
    least, most = -math.inf, math.inf
    if low:
        least = math.nextafter(span(low)[1], math.inf) if is_strict else span(low)[0]
    if high:
        most = math.nextafter(span(high)[0], -math.inf) if is_strict else span(high)[1]
    if least > most:
        raise problem(f"its start, {low[:_LONGEST_SHOWN]}, is after its end, {high[:_LONGEST_SHOWN]}")
    return Bounds(bases, least, most)


def _number(text: str, scale: Scale) -> tuple[float, float] | None:
    """As programs write it, or else as people do."""
    try:
        amount = float(text)
    except ValueError:
        if not (found := written_number(text, is_price=not scale.unit)):
            return None
        if (kind := kind_of(found.form)) != "number":
            return (found.amount, found.amount) if kind == scale.kind else None
        amount = found.amount
    span = scale.span(amount + 0.0)
    return span if all(map(math.isfinite, span)) else None


def _period(text: str) -> tuple[float, float] | None:
    """The first and last moments of a year, a month or a day."""
    with suppress(ValueError):
        if not (found := _PERIOD.fullmatch(text)):
            moment = moment_amount(datetime.fromisoformat(text.upper()))
            return moment, moment
        year, month, day = int(found[1]), found[2], found[3]
        first, last_month = date(year, int(month or 1), int(day or 1)), int(month or 12)
        last = date(year, last_month, int(day or monthrange(year, last_month)[1]))
        return first.toordinal(), math.nextafter(last.toordinal() + 1, -math.inf)
    return None


def _listed(names: list[str]) -> str:
    return ", ".join(names[:_FIELDS_NAMED]) + (" and others" if len(names) > _FIELDS_NAMED else "")
