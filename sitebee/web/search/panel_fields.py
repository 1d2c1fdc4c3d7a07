"""Fields' names and values, as a visitor reads them in their own language."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, time

from sitebee.indexing.extract.conventions import AVAILABILITIES
from sitebee.indexing.page.fields import BUILT_IN, EVENT_DATE, PLACE, PRICE, name_of
from sitebee.indexing.segment.quantities import currency_in, quantity_of, written_number
from sitebee.indexing.segment.units import BY_SYMBOL
from sitebee.search.results import Range
from sitebee.web.display import readable_site
from sitebee.web.wording import Wording, language_name

AUTHOR, AVAILABILITY = "author", "availability"
KNOWN_FIELDS = (PRICE, "brand", AVAILABILITY, EVENT_DATE, PLACE, AUTHOR)  # the most telling first
BETWEEN = ".."

_BARE_NUMBER = re.compile(r"\d[\d.,'’\s]*").fullmatch
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d").match
_TOO_LARGE = 1e15  # for a float to hold each digit
_LEAST_GROUPED = 10_000  # a smaller number may be a year
# Each availability has a message that words it, and says whether the thing can be had.
_STOCK = {
    "in stock": ("in_stock", "available"),
    "limited": ("few_left", "available"),
    "in store only": ("in_store", "available"),
    "made to order": ("to_order", "coming"),
    "pre-order": ("pre_order", "coming"),
    "back order": ("back_order", "coming"),
    "reserved": ("reserved", "gone"),
    "out of stock": ("out_of_stock", "gone"),
    "sold out": ("sold_out", "gone"),
    "discontinued": ("discontinued", "gone"),
    "cancelled": ("cancelled", "gone"),
    "postponed": ("postponed", "gone"),
}
# A record may spell it as schema.org or OpenGraph does.
_STOCK |= {spelling: _STOCK[name] for name, spellings in AVAILABILITIES.items() for spelling in spellings}


def between(low: object, high: object) -> str:
    """A range, as a filter spells it."""
    ends = ("" if end is None else str(end).strip() for end in (low, high))
    return BETWEEN.join(f"0{end}" if end.startswith(".") else end for end in ends)


def stock_of(value: str) -> tuple[str, str]:
    """A message's name, and "available", "coming" or "gone". Both are empty for the owner's own words."""
    return _STOCK.get(value) or _STOCK.get(re.sub(r"[\s_-]", "", value.rpartition("/")[2].lower()), ("", ""))


class FieldWording:
    """Babel is imported only once there is a number or a date to write."""

    def __init__(
        self,
        say: Wording,
        labels: Mapping[str, str | Mapping[str, str]],
        ranges: Mapping[str, Range],
    ) -> None:
        """`ranges` are those of all the hits."""
        self._say, self._ranges = say, ranges
        self._labels = {name_of(name): label for name, label in labels.items()}

    def label(self, name: str) -> str:
        own = self._labels.get(name, "")
        if label := own if isinstance(own, str) else own.get(self._say.language):
            return label
        if name in BUILT_IN:
            return self._say(name)
        if f"field_{name}" in self._say.messages:
            return self._say(f"field_{name}")
        return name[:1].upper() + name[1:].replace("_", " ")

    def value(self, name: str, value: str) -> str:
        match name:
            case "language":
                return language_name(value)
            case "type":
                return value.upper()
            case "site":
                return readable_site(value)
            case "availability" if message := stock_of(value)[0]:
                return self._say(message)
        return self._moment(value) if name not in BUILT_IN and _ISO_DAY(value) else value

    def choice(self, name: str, value: str) -> str:
        """A filter's value, which may be a range."""
        low, dots, high = value.partition(BETWEEN)
        if not dots or name in BUILT_IN or not (name in self._ranges or name == PRICE):
            return self.value(name, value)
        kind = self._ranges[name].kind if name in self._ranges else "number"
        if kind == "date":
            from babel.dates import format_interval

            with suppress(ValueError):  # an end is open, or is no whole day
                return format_interval(
                    date.fromisoformat(low), date.fromisoformat(high), "yMMMd", locale=self._say.language
                )
        low, high = self._end(name, low.strip()), self._end(name, high.strip())
        if low and high:
            return low if low == high else f"{low} – {high}"
        return self._say(f"{kind}_from" if low else f"{kind}_up_to", end=low or high)

    def order(self, sort: str) -> str:
        if (name := name_of(sort.removeprefix("-"))) in ("relevance", "date"):
            return self._say(name)
        kind = self._ranges[name].kind if name in self._ranges else "number"
        return self._say(f"{kind}_{'down' if sort.startswith('-') else 'up'}", field=self.label(name))

    def prices(self, values: Sequence[str], currencies: Sequence[str], language: str) -> str:
        """A page's own. One that says more than a number, such as "from $5" or "on request", stays as it is written."""
        numbers = [written_number(value, language, is_price=True) for value in values if _BARE_NUMBER(value)]
        amounts = sorted({number.amount for number in numbers if number and number.amount < _TOO_LARGE})
        if not amounts or len(currencies) > 1:
            amount, form = quantity_of(PRICE, "".join(values[:1]), language)
            lacks_currency = amount and not currency_in(form)
            return " ".join([*values[:1], *(currencies[:1] if lacks_currency else ())])
        ends = dict.fromkeys([amounts[0], amounts[-1]])
        return " – ".join(self._money(amount, next(iter(currencies), "").upper()) for amount in ends)

    def with_unit(self, name: str, number: str = "", amount: float = 0) -> str:
        """The unit is that of the field's range, if it has one. With no number, it stands alone."""
        if currency := self._currency(name):
            from babel.numbers import get_currency_symbol

            return get_currency_symbol(currency, self._say.language)
        if not (name in self._ranges and (unit := BY_SYMBOL.get(self._ranges[name].unit))):
            return number
        from babel.numbers import format_decimal
        from babel.units import format_unit

        # Given a text, Babel would use the singular.
        language = self._say.language
        written = format_unit(amount, f"{unit.measure}-{unit.name}", "short", locale=language)
        return written.replace(format_decimal(amount, locale=language), number, 1).strip()

    def _currency(self, name: str) -> str:
        unit = self._ranges[name].unit if name in self._ranges else ""
        return "" if unit in BY_SYMBOL else unit

    def _end(self, name: str, text: str) -> str:
        if name in self._ranges and self._ranges[name].kind == "date":
            return self._moment(text)
        with suppress(ValueError, ArithmeticError):
            if name == PRICE or self._currency(name):
                return self._money(float(text), self._currency(name), is_short=True)
            from babel.numbers import format_decimal

            is_grouped = abs(float(text)) >= _LEAST_GROUPED
            number = format_decimal(float(text), "#,##0.######", self._say.language, group_separator=is_grouped)
            return self.with_unit(name, number, float(text))
        return text

    def _money(self, amount: float, currency: str, *, is_short: bool = False) -> str:
        """If `is_short`, a whole amount has no decimals."""
        from babel import Locale
        from babel.numbers import format_currency, format_decimal

        language, is_whole = self._say.language, amount.is_integer()
        if not currency:
            return format_decimal(amount, "#,##0" if is_whole else "#,##0.00####", language)
        if is_short and is_whole:
            pattern = Locale(language).currency_formats["standard"].pattern.replace(".00", "")
            return format_currency(amount, currency, pattern, language, currency_digits=False)
        return format_currency(amount, currency, locale=language, decimal_quantization=False)

    def _moment(self, text: str) -> str:
        """By its own clock, as its page gives it."""
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            return text
        from babel.dates import format_date, format_time

        day = format_date(moment.date(), locale=self._say.language)
        return (
            day
            if moment.time() == time()
            else f"{day}, {format_time(moment.time(), 'short', locale=self._say.language)}"
        )
