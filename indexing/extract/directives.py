"""What robots meta tags and X-Robots-Tag headers ask of us, by the meanings that Google publishes."""

import re
from collections.abc import Set

from sitebee.indexing.extract.dates import parse_date
from sitebee.settings.options import ROBOTS_TOKEN

_MAX_SNIPPET, _UNAVAILABLE_AFTER = "max-snippet:", "unavailable_after:"
_MEANINGS = {
    "noindex": {"noindex"},
    "nofollow": {"nofollow"},
    "none": {"noindex", "nofollow"},
    "nosnippet": {f"{_MAX_SNIPPET}0"},
}
# Sites put anything between rules, and dates hold commas, so rules are picked out rather than split apart.
_TOKEN = re.compile(
    rf"""(?<![\w-])(?:
        (?P<rule>{"|".join(_MEANINGS)}|index|follow|all|noarchive)(?![\w-])
        | max-snippet\s*+[:=]\s*+\+?(?P<length>\d{{1,9}})(?!\d)
        | max-[\w-]++\s*+[:=]\s*+(?:none\b)?
        | unavailable_after\s*+[:=](?=\s*+(?P<date>.{{0,80}}))
        | (?P<agent>[a-z*][\w*./-]{{0,60}}+)\s*+:(?=\s*+[a-z])
    )""",
    re.VERBOSE | re.DOTALL,
)
_WEEKDAY = re.compile(r"^(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*")
_MOST_DATE_WORDS = 5
_LAST_SECOND = 253_402_300_799  # of the year 9999, where Python's dates end


def robots_directives(value: str) -> frozenset[str]:
    """Those in one header or tag that restrict us: noindex, nofollow, max-snippet:N and unavailable_after:SECONDS."""
    directives, ours = set[str](), True
    for token in _TOKEN.finditer(value.lower()):
        if token["agent"]:
            ours = token["agent"] in (ROBOTS_TOKEN, "*")
        elif not ours:
            continue
        elif token["length"]:
            directives.add(f"{_MAX_SNIPPET}{int(token['length'])}")
        elif token["date"] and (moment := _leading_date(token["date"])):
            directives.add(f"{_UNAVAILABLE_AFTER}{moment}")
        else:
            directives.update(_MEANINGS.get(token["rule"], ()))
    return frozenset(directives)


def changes_what_is_stored(directives: Set[str]) -> bool:
    """Whether a page that comes with these headers is stored otherwise than one without. A 304 may bring new ones."""
    return bool(directives)


def max_snippet(directives: Set[str]) -> int | None:
    """The most characters that may be quoted, or None for no limit."""
    return _least(directives, _MAX_SNIPPET)


def unavailable_after(directives: Set[str]) -> int | None:
    """When the page leaves search, in seconds since 1970, or None for never."""
    return _least(directives, _UNAVAILABLE_AFTER)


def _least(directives: Set[str], name: str) -> int | None:
    return min((int(rule.removeprefix(name)) for rule in directives if rule.startswith(name)), default=None)


def _leading_date(text: str) -> int | None:
    """The longest run of first words that is a date. A day without a time means its start."""
    words = re.findall(r"[\w:.+-]+", _WEEKDAY.sub("", text.upper().lstrip("\"'")))[:_MOST_DATE_WORDS]
    for count in range(len(words), 0, -1):
        date = " ".join(words[:count])
        if moment := parse_date(date) or parse_date(f"{date} 00:00 GMT"):
            return min(max(int(moment.timestamp()), 1), _LAST_SECOND)
    return None
