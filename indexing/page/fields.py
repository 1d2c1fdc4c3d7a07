"""The one schema of what pages can be filtered and counted by. Each field is a filter, a facet and part of a hit."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import islice

from sitebee.indexing.page.document import FILTERED, IN_ROW, facts
from sitebee.indexing.text.cleaning import one_line

# Every page has one value of each of these, so each is a column. Any other field may have several values.
SINGLE = ("site", *facts(IN_ROW | FILTERED))
VERSION, TAG = "version", "tag"
CURRENCY = "currency"  # of a page's prices
PRICE, SKU, EVENT_DATE, PLACE = "price", "sku", "event_date", "place"  # ordinary fields, which tell items apart
BUILT_IN = (*SINGLE, VERSION, TAG)
OTHER_OPERATORS = ("title", "lang", "path", "after", "before")
MAX_FIELDS, MAX_VALUES, MAX_VALUE_LENGTH = 50, 100, 200  # on one page
MAX_NAME_LENGTH = 200
MAX_FACETS = 200  # of one search, besides the single ones. An index can have any number of fields.
SEPARATOR = "\x1f"  # between a name and a value, in a label

_NOT_IN_NAME = re.compile(r"[^\w.-]+")
_TAKEN = frozenset({*SINGLE, *OTHER_OPERATORS, "url", "http", "https"})
_SYNONYMS = {"tags": TAG, "lang": "language"}


def name_of(text: str) -> str:
    name = _NOT_IN_NAME.sub("_", text.strip().lower())[:MAX_NAME_LENGTH]
    return _SYNONYMS.get(name, name)


def key_of(name: str, value: str) -> str:
    """Equal for the values that a filter does not tell apart."""
    key = unicodedata.normalize("NFKC", one_line(value)[:MAX_VALUE_LENGTH]).casefold().strip()
    return key[1:] if name == VERSION and key[:1] == "v" and key[1:2].isdigit() else key


def keys_of(name: str, values: Sequence[str]) -> list[str]:
    """`key_of` for many of the values that `indexed_fields` gives."""
    if name == VERSION or not values:
        return [key_of(name, value) for value in values]
    return list(map(str.strip, unicodedata.normalize("NFKC", "\n".join(values)).casefold().split("\n")))


def indexed_fields(stored: Mapping[str, Sequence[str]], version: str | None) -> dict[str, list[str]]:
    """`version` is the one that the page's URL shows, and comes before any that it declares."""
    by_key: dict[str, dict[str, str]] = {VERSION: {key_of(VERSION, version): version}} if version else {}
    for written, values in islice(stored.items(), MAX_FIELDS):
        if (name := name_of(written)) and name not in _TAKEN:
            for value in filter(
                None, (one_line(str(value))[:MAX_VALUE_LENGTH].strip() for value in values[:MAX_VALUES])
            ):
                by_key.setdefault(name, {}).setdefault(key_of(name, value), value)
    return {name: list(values.values()) for name, values in by_key.items()}


def labels_of(fields: Mapping[str, Sequence[str]]) -> list[str]:
    return [f"{name}{SEPARATOR}{value}" for name, values in fields.items() for value in values]


def facet_names(in_index: Sequence[str]) -> list[str]:
    """The built-in ones first."""
    others = sorted(in_index, key=lambda name: (name not in BUILT_IN, name != VERSION, name))
    return [*SINGLE, *others]
