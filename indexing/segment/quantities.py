"""Field values that are numbers or dates, read as people write them, and which fields hold mostly those."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Literal, NamedTuple

from sitebee.indexing.extract.dates import day_in
from sitebee.indexing.page.fields import CURRENCY, PRICE
from sitebee.indexing.segment.currencies import CURRENCIES, currency_of, grouped, is_ambiguous, may_mean
from sitebee.indexing.segment.units import BY_SYMBOL, UNITS, Measure, Unit, rounded, unit_of

Kind = Literal["number", "date"] | Measure
# A value's basis is its currency, or else its kind. These are the bases of values that can be compared.
Bases = tuple[str, ...]
# A value's form is two bytes. That of a number is NUMBER plus its decimals. A CODE is a number only among numbers.
TEXT, DATE, CODE, NUMBER = range(4)
MANY_DECIMALS = 9  # stands for any more, too
# After those come the forms of each unit, again by their decimals.
_MEASURED, _UNIT_FORMS = NUMBER + MANY_DECIMALS + 1, 6
# And then, with room for more units, those of each currency.
_PRICED, _CURRENCY_FORMS = 512, MANY_DECIMALS + 1
FORMS = _PRICED + _CURRENCY_FORMS * len(CURRENCIES)

_CODE_NAME = re.compile(
    r"(?:^|[_.-])(?:sku|isbn|issn|ean|upc|gtin|mpn|asin|(?:post|postal|zip|bar)?code|zip|plz|(?:tele)?phone|tel|fax"
    r"|(?:product|item|order)?id|(?:article|item|part|model|serial|phone|order)[_-]?(?:number|no|nr)|model|serial"
    r"|version|tag|артикул|код|телефон|индекс|версия)_?\d*$|(?:编号|货号|邮编|电话|版本)$"
)
_HAS_DIGIT = re.compile(r"\d").search
_PLAIN = re.compile(r"-?(?:0|[1-9][0-9]{0,8})(?:\.([0-9]{1,2}))?").fullmatch
_CODE = re.compile(r"0\d+|\d{10,}").fullmatch
_FREE = re.compile(r"(?i:free(?: entry| admission| of charge)?|gratis|kostenlos|бесплатно|免费)[.!]?").fullmatch
_MONEY = r"(?:[A-Z]{0,3}[$¢£¥\u20a0-\u20bf฿]|(?i:usd|eur|gbp|rub|cny|rmb|jpy|chf|cad|aud|inr|pln|rs\.?|kr\.?))"
_WRITTEN = re.compile(
    r"(?:(?i:from|about|approx\.?|ca\.|ab|от|около) |[~≈约] ?)?"
    rf"(?P<sign>[-+−–]?)(?:(?P<money>{_MONEY}) ?(?P<minus>[-−]?))?"
    r"(?P<digits>\d(?:[\d.,'’ ]*\d)?|\.\d+)(?P<power>[eE][-+]?\d{1,2})?(?:[.,][-–])?"
    r" ?(?P<unit>[^\s\d.,:()+-][^\s\d]{0,11}(?:(?<=[mм])[23])?(?: [A-Z]{3})?)?"
).fullmatch
_FROM_TO = re.compile(r"(\D*\d(?:[\d.,'’ ]*\d)?)([^\d–—~-]{0,12}?) ?(?:[-–—~至到]|\b(?:to|до|bis)\b) ?(.+)").fullmatch
_MONEY_UNIT = re.compile(rf"(?:{_MONEY}|(?i:руб\w*|р|грн|zł|kč|euros?|元|円))(?!\w)").match
# Groups of three, or of two before the last three as in India.
_DIGITS = re.compile(
    r"(?P<whole>[1-9]\d{0,2}(?P<group>[.,'’ ])(?:\d{2,3}(?P=group))*\d{3}|\d*)(?:(?!(?P=group))[.,](?P<part>\d+))?"
).fullmatch
_YEAR_NAME = re.compile(r"year|год|年").search
_YEAR = re.compile(r"(\d{4}) ?(?:г\.?|года?|年)").fullmatch  # neither grams nor a length of time
_MONTH = re.compile(r"\d{4}-\d\d").fullmatch
_AROUND_DAY = re.compile(r"(?:[^\W\d]+[.,]* )?\0(?: ?г\.?| года)?(?:,? (?:at |в )?\d\d?:\d\d.{0,12})?").fullmatch
_SECONDS_IN_DAY = 86_400
_LARGEST_MEASURED = 1e15  # so that no conversion overflows


class Quantity(NamedTuple):
    amount: float  # times its unit's size. For a date, its day's ordinal plus the part of that day that has passed
    form: int


class Scale(NamedTuple):
    """Of a field that can be sorted and filtered by range."""

    kind: Kind
    decimals: int = 0  # the most that a value has
    unit: str = ""  # the symbol of the commonest. Bands, and the ends of ranges that name no other, are in it
    currencies: tuple[Bases, ...] = ()  # the commonest first, which takes in the bare numbers

    @property
    def groups(self) -> tuple[Bases, ...]:
        """Of values that can be compared, as an order has them."""
        return self.currencies or ((self.kind,),)

    def bases(self, wanted: Sequence[str] = ()) -> Bases:
        """Of the values in the commonest of these currencies, or else in the field's commonest."""
        if not (wanted and self.currencies):
            return self.groups[0]
        fitting = (
            own for own in self.currencies for each in wanted if may_mean(each, own[0]) or may_mean(own[0], each)
        )
        return next(fitting, (wanted[0],))

    def shown(self, amount: float) -> float:
        """In the field's unit, to its decimals."""
        if not self.unit:
            return amount
        steps = 10.0**self.decimals
        return math.floor(rounded(amount / BY_SYMBOL[self.unit].size * steps) + 0.5) / steps

    def span(self, shown: float) -> tuple[float, float]:
        """The least and the greatest amount that are shown so. Ounces seldom make a round number of grams."""
        if not self.unit:
            return shown, shown
        size, steps = BY_SYMBOL[self.unit].size, 10.0**self.decimals
        if round(shown, self.decimals) != shown:
            return rounded(shown * size), rounded(shown * size)
        low, high = (rounded((rounded(shown * steps) + half) / steps * size) for half in (-0.5, 0.5))
        return low, max(low, math.nextafter(high, -math.inf))


NO_QUANTITY = Quantity(0.0, TEXT)


def quantities_of(fields: Mapping[str, Sequence[str]], name: str, language: str) -> list[Quantity]:
    """Of one of a page's fields. A price that leaves its currency open is in the page's."""
    found = [quantity_of(name, value, language) for value in fields[name]]
    named = fields.get(CURRENCY, ()) if PRICE in name else ()
    currency = currency_of(named[0]) if len(named) == 1 else ""
    return [_in_currency(quantity, currency) for quantity in found] if currency else found


def with_currency(fields: Mapping[str, Sequence[str]], language: str) -> Mapping[str, Sequence[str]]:
    """A page that has no `currency` takes those that its prices are written with."""
    if PRICE not in fields or CURRENCY in fields:
        return fields
    written = {currency_in(form) for _, form in quantities_of(fields, PRICE, language)} - {""}
    return {**fields, CURRENCY: sorted(written)} if written else fields


def quantity_of(name: str, value: str, language: str) -> Quantity:
    if not _HAS_DIGIT(value):
        return Quantity(0.0, NUMBER) if PRICE in name and _FREE(value) else NO_QUANTITY
    if _holds_codes(name):
        return NO_QUANTITY
    if plain := _PLAIN(value):
        return Quantity(float(value), NUMBER + len((plain[1] or "").rstrip("0")))
    value = unicodedata.normalize("NFKC", value)
    if _YEAR_NAME(name) and (year := _YEAR(value)):
        return Quantity(float(year[1]), NUMBER)
    number = written_number(value, language, is_price=PRICE in name)
    return number or _date(value, language) or _lowest_price(value, language, is_price=PRICE in name) or NO_QUANTITY


def kind_of(form: int) -> Kind:
    """For any form but TEXT."""
    if _MEASURED <= form < _PRICED:
        return _unit_and_decimals(form)[0].measure
    return "date" if form == DATE else "number"


def currency_in(form: int) -> str:
    return CURRENCIES[(form - _PRICED) // _CURRENCY_FORMS] if form >= _PRICED else ""


def basis_of(form: int) -> str:
    """For any form but TEXT."""
    return currency_in(form) or kind_of(form)


@lru_cache(maxsize=256)
def forms_of(bases: Bases) -> tuple[int, ...]:
    used = *range(TEXT + 1, _MEASURED + _UNIT_FORMS * len(UNITS)), *range(_PRICED, FORMS)
    return tuple(form for form in used if basis_of(form) in bases)


def scales_of(counts: Iterable[tuple[str, int, int]]) -> dict[str, Scale]:
    """From how many values each field has in each form. At least half must be of one kind."""
    by_name: defaultdict[str, Counter[int]] = defaultdict(Counter)
    for name, form, count in counts:
        by_name[name][form] += count
    return {name: scale for name, forms in sorted(by_name.items()) if (scale := _scale(forms))}


def written_number(text: str, language: str = "", *, is_price: bool = False) -> Quantity | None:
    """With any currency, or a unit."""
    if not ((found := _WRITTEN(text)) and (digits := _DIGITS(found["digits"]))):
        return None
    whole, group, part = digits["whole"], digits["group"], digits["part"] or ""
    if group in (".", ",") and not part and whole.count(group) == 1 and _is_decimal(group, found, language, is_price):
        whole, part = whole.split(group)
    sign = "-" if found["sign"] not in ("", "+") or found["minus"] else ""
    amount = float(f"{sign}0{whole.replace(group or ' ', '')}.{part}{found['power'] or ''}")
    decimals = len(part.rstrip("0")) - int((found["power"] or "e0")[1:])
    unit = found["unit"] and not (is_price or found["money"]) and unit_of(found["unit"])
    if unit and abs(amount) < _LARGEST_MEASURED:
        first_form = _MEASURED + _UNIT_FORMS * UNITS.index(unit)
        return Quantity(rounded(amount * unit.size), first_form + min(max(decimals, 0), _UNIT_FORMS - 1))
    quantity = Quantity(amount, CODE if _CODE(text) else NUMBER + min(max(decimals, 0), MANY_DECIMALS))
    for written in (found["money"] or "", *(found["unit"] or "").split()):
        # Some codes are words too, as in "2 cup".
        if (currency := currency_of(written)) and (is_price or written.isupper() or _MONEY_UNIT(written)):
            quantity = _in_currency(quantity, currency)
    return quantity


def moment_amount(moment: datetime) -> float:
    """By its own clock, so that an event is on the day that its page says."""
    return moment.toordinal() + (3600 * moment.hour + 60 * moment.minute + moment.second) / _SECONDS_IN_DAY


def _in_currency(quantity: Quantity, currency: str) -> Quantity:
    """Unless it is no number, or has a definite one."""
    amount, form = quantity
    if form == TEXT or kind_of(form) != "number" or not is_ambiguous(currency_in(form)):
        return quantity
    return Quantity(amount, _PRICED + _CURRENCY_FORMS * CURRENCIES.index(currency) + _decimals(form))


def _decimals(form: int) -> int:
    """Of a number, with or without a currency."""
    return (form - _PRICED) % _CURRENCY_FORMS if form >= _PRICED else max(form - NUMBER, 0)


def _lowest_price(text: str, language: str, *, is_price: bool) -> Quantity | None:
    """10 – 20 € counts as "from 10 €" does. Sizes and ages are written so too, and stay texts."""
    if not (found := _FROM_TO(text)) or not (high := written_number(found[3], language, is_price=is_price)):
        return None
    currency = currency_in(high.form)
    low = written_number(found[1] + found[2], language, is_price=is_price or bool(currency))
    if not low or low.amount > high.amount or not (is_price or currency or currency_in(low.form)):
        return None
    return _in_currency(low, currency) if currency else low


def _scale(forms: Counter[int]) -> Scale | None:
    kinds = Counter[Kind]()
    for form in sorted(forms.keys() - {TEXT, CODE}, reverse=True):
        kinds[kind_of(form)] += forms[form]
    kind = next((kind for kind, count in kinds.items() if 2 * count >= forms.total()), None)
    if kind is None or kind == "date":
        return kind and Scale(kind)
    own = sorted(form for form in forms if form != TEXT and kind_of(form) == kind)
    if kind == "number":
        currencies = Counter[str]()
        for form in filter(currency_in, own):
            currencies[currency_in(form)] += forms[form]
        groups = tuple((*group, *[kind] * (at == 0)) for at, group in enumerate(grouped(currencies)))
        return Scale(kind, max(map(_decimals, own)), currencies=groups)
    written, units = list(map(_unit_and_decimals, own)), Counter[Unit]()
    for form, (unit, _) in zip(own, written, strict=True):
        units[unit] += forms[form]
    commonest = units.most_common(1)[0][0]
    decimals = max(decimals + _further_decimals(unit, commonest) for unit, decimals in written)
    return Scale(kind, min(max(decimals, 0), MANY_DECIMALS - 1), commonest.symbol)


def _unit_and_decimals(form: int) -> tuple[Unit, int]:
    place, decimals = divmod(form - _MEASURED, _UNIT_FORMS)
    return UNITS[place], decimals


def _further_decimals(unit: Unit, wanted: Unit) -> int:
    """That a value needs in the wanted unit: three for grams as kilograms. Two more if it must be rounded."""
    powers = rounded(math.log10(wanted.size / unit.size))
    return math.ceil(powers) + (0 if powers.is_integer() else 2)


def _is_decimal(mark: str, number: re.Match[str], language: str, is_price: bool) -> bool:
    """For the one mark in 1,299 or 1.299. Money seldom has three decimals, and a bare point is a program's."""
    if number["money"] or _MONEY_UNIT(number["unit"] or ""):
        return mark == "." and number["money"] in ("$", "£") and _decimal_mark(language) == "."
    if mark == ",":
        return not is_price and _decimal_mark(language) == ","
    return not (is_price or number["unit"]) or _group_mark(language) != "."


def _decimal_mark(language: str) -> str:
    return _marks(language)[0]


def _group_mark(language: str) -> str:
    return _marks(language)[1]


@lru_cache(maxsize=64)
def _marks(language: str) -> tuple[str, str]:
    if language not in ("", "en"):
        from babel import UnknownLocaleError, numbers

        with suppress(UnknownLocaleError, ValueError):
            return numbers.get_decimal_symbol(language), numbers.get_group_symbol(language)
    return ".", ","


def _date(text: str, language: str) -> Quantity | None:
    with suppress(ValueError):
        return Quantity(moment_amount(datetime.fromisoformat(f"{text}-01" if _MONTH(text) else text)), DATE)
    day, start, end = day_in(text, language)
    if day and _AROUND_DAY(f"{text[:start]}\0{text[end:]}"):
        return Quantity(moment_amount(datetime.fromisoformat(day)), DATE)
    return None


@lru_cache(maxsize=1024)
def _holds_codes(name: str) -> bool:
    return bool(_CODE_NAME.search(name))
