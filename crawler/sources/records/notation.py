"""What 2,125 or 3/4/2027 means, which the other values of its field show when records are added together."""

import re
from collections import defaultdict

from sitebee.crawler.sources.records.record import Record
from sitebee.indexing.extract.dates import iso_day
from sitebee.indexing.page.fields import PRICE, name_of
from sitebee.indexing.segment.quantities import NUMBER, quantity_of

_NUMBER = re.compile(r"(\D*)(\d(?:[\d ,.]*\d)?)([.,])(\d+)(\D*)").fullmatch  # around its last mark
_SLASHED_DAY = re.compile(r"(\d\d?)/(\d\d?)/(\d{4})( .*)?").fullmatch
_GROUP, _MONTHS = 3, 12


class Notations:
    """A field has one only if all its clear values agree."""

    def __init__(self) -> None:
        self._decimal_marks: defaultdict[str, set[str]] = defaultdict(set)
        self._day_is_first: defaultdict[str, set[bool]] = defaultdict(set)

    def learn(self, record: Record) -> None:
        for name in record.float_fields:
            self._decimal_marks[name].add(".")
        for name, values in record.fields.items():
            for value in values:
                if (number := _NUMBER(value)) and not _is_unclear(number):
                    is_group = number[3] in number[2]
                    self._decimal_marks[name].add(",."[number[3] == ","] if is_group else number[3])
                elif (day := _SLASHED_DAY(value)) and max(int(day[1]), int(day[2])) > _MONTHS:
                    self._day_is_first[name].add(int(day[1]) > _MONTHS)

    def clear_fields(self, record: Record, language: str) -> dict[str, list[str]]:
        """A value is written anew only if it would be misread on its own."""
        return {
            name: [self._day(name, self._number(name, value, language, name in record.float_fields)) for value in own]
            for name, own in record.fields.items()
        }

    def _number(self, name: str, value: str, language: str, is_float: bool) -> str:
        marks = {"."} if is_float else self._decimal_marks.get(name, set())
        if len(marks) != 1 or not ((number := _NUMBER(value)) and _is_unclear(number)):
            return value
        before, whole, mark, part, after = number.groups()
        amount, form = quantity_of(name_of(name), value, language)
        is_read_whole = abs(amount) == int(whole + part)
        if form < NUMBER or is_read_whole != (mark in marks):
            return value
        if not is_read_whole:
            return f"{before}{whole} {part}{after}"
        # Money seldom has three decimals. With a fourth, no reader takes them for thousands.
        return (
            value if (PRICE in name or before.strip("-")) and not is_float else f"{before}{whole}{mark}{part}0{after}"
        )

    def _day(self, name: str, value: str) -> str:
        orders = self._day_is_first.get(name, ())
        if len(orders) != 1 or not (found := _SLASHED_DAY(value)):
            return value
        day, month = found.group(1, 2) if True in orders else found.group(2, 1)
        return written + (found[4] or "") if (written := iso_day(f"{found[3]}-{month:0>2}-{day:0>2}")) else value


def _is_unclear(number: re.Match[str]) -> bool:
    whole = number[2]
    return len(number[4]) == _GROUP and whole.isdigit() and len(whole) <= _GROUP and whole[0] != "0"
