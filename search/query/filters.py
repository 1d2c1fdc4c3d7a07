"""Filters, from the `name:value` words of a query or from a caller's data."""

import re
from collections.abc import Iterable, Mapping
from datetime import date
from urllib.parse import unquote

from sitebee.indexing.engines.query_parts import ANY_PAGE, AnyFilter, Filter
from sitebee.indexing.extract.file_types import FILE_TYPES, KINDS_BY_SUFFIX
from sitebee.indexing.page.content import day_number
from sitebee.indexing.page.fields import key_of, name_of
from sitebee.indexing.urls.identity import normalize, site_host, split_origin
from sitebee.search.errors import BadRequest
from sitebee.search.query.ranges import range_text

MAX_VALUES = 200  # in the filters of one search
_LONGEST_PATH = 4096
_HOST_LENGTH = 300  # enough for any host, with its scheme and port
_NO_PAGE = Filter("type", "\0")
EVERY_PAGE = AnyFilter([Filter(ANY_PAGE, "")])
_TYPES = KINDS_BY_SUFFIX | {kind: kind for kind in FILE_TYPES}

Value = str | int | float | date
Ends = Mapping[str, Value | None]  # "min" and "max"
Filters = Mapping[str, Value | Ends | Iterable[Value | Ends] | None]


def given_filters(filters: Filters) -> list[AnyFilter]:
    """A page must pass each field, by any of its values. An empty value counts as not given."""
    if not isinstance(filters, Mapping):
        raise BadRequest('Give filters as a mapping, such as {"version": "2.0", "tag": ["ops", "cache"]}.')
    groups = []
    for written, given in filters.items():
        name = name_of(str(written))
        entries = given if isinstance(given, Iterable) and not isinstance(given, str | Mapping) else [given]
        values = [range_text(name, value) if isinstance(value, Mapping) else value for value in entries]
        if texts := [str(value).strip() for value in values if value not in (None, "")]:
            groups.append(AnyFilter([_given_filter(name, text) for text in texts]))
    if sum(len(group.filters) for group in groups) > MAX_VALUES:
        raise BadRequest(f"Filters take up to {MAX_VALUES} values in all.")
    return groups


def _given_filter(name: str, value: str) -> Filter:
    found = filter_of(name, value)
    if found is None and name in ("after", "before"):
        raise BadRequest(f"Write the filter `{name}` like 2024 or 2024-06-01.")
    return found or _NO_PAGE


def filter_of(name: str, value: str) -> Filter | None:
    """None if the value cannot be one of that field's."""
    match name:
        case "site":
            # A URL that is too long for any page is still a filter.
            return site_filter(value) or (site_filter(value[:_HOST_LENGTH]) and _NO_PAGE)
        case "path" if value:
            url = normalize(f"http://host/{unquote(value[:_LONGEST_PATH]).strip('*').lstrip('/')}")
            return Filter(name, "", split_origin(url)[1] + "*" * value.endswith("*")) if url else _NO_PAGE
        case "language":
            code = re.fullmatch(r"([a-z]{2,3})([-_]\w+)*", value.lower())
            return Filter(name, code[1]) if code else None
        case "type":
            return Filter(name, kind) if (kind := _TYPES.get(value.lower())) else None
        case "after" | "before":
            return _date_filter(name, value)
    return Filter(name, key) if (key := key_of(name, value)) and name != "url" else None


def site_filter(site: str) -> Filter | None:
    url = normalize(site if "://" in site else f"http://{site}")
    if url is None:
        return None
    path = split_origin(url)[1]
    return Filter("site", site_host(url), "" if path == "/" else path)


def url_filter(url: str) -> Filter:
    """For the one page at a normalized URL."""
    return Filter("url", site_host(url), split_origin(url)[1])


def _date_filter(name: str, value: str) -> Filter | None:
    if not (parts := re.fullmatch(r"(\d{4})(?:[-/](\d\d?)(?:[-/](\d\d?)(?:[T ].*)?)?)?", value)):
        return None
    try:
        return Filter(name, str(day_number(date(*(int(part or 1) for part in parts.groups())).isoformat())))
    except ValueError:
        return None
