"""Numbers that are written in groups of three digits. Each is a term as a whole, beside its groups."""

import re

# Starting with a digit lets the search skip ahead. What a point or a comma runs on from is a version or a list.
_GROUPED = r"[1-9](?<![0-9A-Za-z_][1-9])(?<![0-9][.,'][1-9])[0-9]{0,2}+([%s' ])[0-9]{3}(?:\1[0-9]{3})*+(?![0-9])"
_IN_ENGLISH, _ELSEWHERE = re.compile(_GROUPED % ","), re.compile(_GROUPED % ".")
_SHAPES = bytes.maketrans(b"123456789.' ", b"000000000,,,")


def may_have_groups(text: bytes) -> bool:
    """It takes a third of the time that `grouped_numbers` takes to find none."""
    return b"0,000" in text.translate(_SHAPES)


def grouped_numbers(language: str) -> re.Pattern[str]:
    """For a page's stemmer. The first group of a match is what stands between the digits."""
    return _IN_ENGLISH if language == "en" else _ELSEWHERE


def whole_numbers(text: str, language: str) -> dict[int, str]:
    """By where each starts."""
    return {found.start(): found[0].replace(found[1], "") for found in grouped_numbers(language).finditer(text)}
