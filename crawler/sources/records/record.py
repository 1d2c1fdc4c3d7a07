"""A record as users write it, checked and put into one form."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from html import escape
from typing import Any, NamedTuple
from urllib.parse import urljoin

from sitebee.indexing.extract.dates import clear_day
from sitebee.indexing.extract.source import Source
from sitebee.indexing.text.cleaning import one_line
from sitebee.indexing.urls.identity import as_sent, normalize, with_own_fragment
from sitebee.settings import InputError

BODIES = ("html", "markdown", "text")  # the first that a record has is read
KEYS = frozenset(
    {"url", "title", "description", "date", "published", "modified", "language", "image", "fields", *BODIES}
)
FIELD_PREFIX = "fields."  # for a table's columns, which cannot nest
_LANGUAGE = re.compile(r"([a-z]{2,3})(?:[-_]\w+)*")


class BadRecord(ValueError):
    pass


class Given(NamedTuple):
    """A record as it came, and where to find it again."""

    place: str
    values: object  # or the BadRecord that stopped it from being read


class Record(NamedTuple):
    source: Source
    title: str
    description: str
    published: str
    modified: str
    language: str
    image: str
    fields: dict[str, list[str]]
    float_fields: list[str]  # those that were given as numbers, whose point is surely a decimal one
    unknown_keys: list[str]


def numbered(records: Iterable[object]) -> Iterator[Given]:
    if isinstance(records, Mapping | str | bytes) or not isinstance(records, Iterable):
        raise InputError("Give a list of records, or any other iterable of them, even for one record.")
    return (r if isinstance(r, Given) else Given(f"record {number}", r) for number, r in enumerate(records, 1))


def checked(given: object, base_url: str | None, max_bytes: int) -> Record:
    """Raises BadRecord."""
    if isinstance(given, BadRecord):
        raise given
    if not isinstance(given, Mapping):
        raise BadRecord(f"it is of the type {type(given).__name__}, and not a set of keys and values")
    values = {key_of(name): value for name, value in given.items()}
    url = record_url(_text(values, "url"), base_url)
    try:
        return _record(url, values, max_bytes)
    except BadRecord as error:
        raise BadRecord(f"{error} ({url})") from None


def key_of(name: object) -> str:
    return str(name).strip().lower()


def record_url(given: str, base_url: str | None) -> str:
    if not (given := given.strip()):
        raise BadRecord("it has no url")
    try:
        url = normalize(urljoin(base_url, given) if base_url else given)
    except ValueError:
        url = None
    if url is None or url.startswith("file:"):
        advice = "" if base_url or ":" in given else "; give a base URL for relative ones"
        raise BadRecord(f"{given[:200]!r} is not an http or https URL{advice}")
    return with_own_fragment(url, given)


def _record(url: str, values: dict[str, Any], max_bytes: int) -> Record:
    title, description = (one_line(_text(values, key)) for key in ("title", "description"))
    kind, body = next(((kind, body) for kind in BODIES if (body := _text(values, kind)).strip()), ("", ""))
    if not (body or title or description):
        raise BadRecord("it has no title, text, html or markdown")
    if len(data := body.encode(errors="replace")) > max_bytes:
        raise BadRecord(f"its {kind} is over {max_bytes:,} bytes")
    source = Source(url, data, kind, f"text/{'plain' if kind == 'text' else kind}; charset=utf-8")
    language = _LANGUAGE.fullmatch(tag := _text(values, "language").strip().lower())
    if tag and not language:
        raise BadRecord(f"its language, {tag[:40]!r}, is not a code like en, ru or zh-CN")
    return Record(
        source if body else bare_source(url, title),
        title,
        description,
        published=_checked_day(values, "published") or _checked_day(values, "date"),
        modified=_checked_day(values, "modified"),
        language=language[1] if language else "",
        image=_image(values, url),
        fields=_fields(given_fields := _given_fields(values)),
        float_fields=[name for name, value in given_fields.items() if isinstance(value, float | Decimal)],
        unknown_keys=[key for key in values if key and key not in KEYS and not key.startswith(FIELD_PREFIX)],
    )


def bare_source(url: str, title: str) -> Source:
    """For a record with no body. Its title still shows its language."""
    return Source(url, f"<title>{escape(title or url)}</title>".encode(), "html", "text/html; charset=utf-8")


def _text(values: dict[str, Any], key: str) -> str:
    """Scrapy's selectors and item loaders give lists of strings."""
    return "\n".join(_strings(values.get(key), key))


def _strings(value: object, key: str) -> list[str]:
    entries = list(value) if isinstance(value, list | tuple | set | frozenset) else [value]
    if any(isinstance(entry, Mapping | list | tuple | bytes) for entry in entries):
        raise BadRecord(f"its {key} is not text")
    # Data frames write a missing value as NaN.
    present = (entry for entry in entries if entry is not None and not (isinstance(entry, float) and math.isnan(entry)))
    return [str(entry).lower() if isinstance(entry, bool) else str(entry) for entry in present]


def _image(values: dict[str, Any], url: str) -> str:
    """The first of several. One that is no web address costs only the picture, since earlier releases took any."""
    given = values.get("image")
    entries = given if isinstance(given, list | tuple) else [given]
    found = (as_sent(url, entry.strip()) for entry in entries if isinstance(entry, str) and entry.strip())
    return next(filter(None, found), "")


def _checked_day(values: dict[str, Any], key: str) -> str:
    if not (text := _text(values, key).strip()):
        return ""
    if not (day := clear_day(text)):
        raise BadRecord(f"its {key}, {text[:40]!r}, is unclear; write it like 2027-01-31")
    return day


def _given_fields(values: dict[str, Any]) -> dict[str, object]:
    nested = values.get("fields") or {}
    if not isinstance(nested, Mapping):
        raise BadRecord("its fields are not a set of names and values")
    flat = {key.removeprefix(FIELD_PREFIX): value for key, value in values.items() if key.startswith(FIELD_PREFIX)}
    return {one_line(key_of(name)): value for name, value in {**nested, **flat}.items()}


def _fields(given: dict[str, object]) -> dict[str, list[str]]:
    fields = {
        name: list(dict.fromkeys(filter(None, map(one_line, _strings(value, f"field {name}")))))
        for name, value in given.items()
    }
    return {name: entries for name, entries in fields.items() if name and entries}
