"""The names that titles and headings hold."""

import re
from collections.abc import Callable

_TITLE_SEPARATOR = re.compile(r" (?:[-–—·»•/]|::) | ?[|｜] ?| (?=\(.*\)$)")
_TITLE_PARTS = re.compile(f"({_TITLE_SEPARATOR.pattern})")
_LONGEST_SIGNATURE, _LONGEST_HEADING = 60, 150  # characters
_NUMBERING = re.compile(r"(?:\w++ )?(?:[A-Z]\.|\d+\.)(?:\d+\.?)* ")
_ARGUMENTS = re.compile(r"[(<\[=（]")


def title_segments(title: str) -> list[str]:
    """ "Install | Acme docs" has two."""
    return _TITLE_SEPARATOR.split(title)


def without_segments(title: str, is_unwanted: Callable[[str], bool]) -> str:
    """A title that has nothing else stays whole. The last two segments may be one name, as in Acme (2.0)."""
    parts = ["", *_TITLE_PARTS.split(title)]
    segments = list(zip(parts[::2], parts[1::2], strict=True))  # each after its separator
    if len(segments) > 2 and segments[-1][0] == " " and is_unwanted(f"{segments[-2][1]} {segments[-1][1]}"):
        del segments[-2:]
    kept = [part for separator, text in segments if not is_unwanted(text) for part in (separator, text)]
    return "".join(kept[1:]) or title


def heading_title(heading: str, *, is_term: bool) -> str:
    """Short enough to show: a long signature loses its arguments."""
    if is_term and len(heading) > _LONGEST_SIGNATURE and (at := heading.find("(", 1, _LONGEST_HEADING)) > 0:
        return f"{heading[:at]}(…)"
    return heading if len(heading) <= _LONGEST_HEADING else f"{heading[: _LONGEST_HEADING - 1].rstrip()}…"


def bare_name(text: str) -> str:
    """Without a section number before it, or arguments after it."""
    if "." in text and (number := _NUMBERING.match(text)):
        text = text[number.end() :]
    arguments = _ARGUMENTS.search(text, 1)
    return text[: arguments.start()] if arguments else text
