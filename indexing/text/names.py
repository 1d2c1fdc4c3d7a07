"""The names that titles and headings hold."""

import re
from collections.abc import Callable

# The lookahead lets the search skip to the next space or bar.
_TITLE_SEPARATOR = re.compile(r"(?=[ |｜])(?: (?:[-–—·»•/]|::) | ?[|｜] ?| (?=\(.*\)$|\[[^\[\]]*\]$))")
_TITLE_PARTS = re.compile(f"({_TITLE_SEPARATOR.pattern})")
_COLON = re.compile(r": |： ?")
_REPLY = re.compile(r"(?:re|aw|fwd?)\W", re.IGNORECASE)  # most titles in a mail archive start so
_LONGEST_PREFIX = 80
_LONGEST_SIGNATURE, _LONGEST_HEADING = 60, 150  # characters
_NUMBERING = re.compile(r"(?:\w++ )?(?:[A-Z]\.|\d+\.)(?:\d+\.?)* ")
_ARGUMENTS = re.compile(r"[(<\[=（]")


def title_segments(title: str) -> list[str]:
    """ "Install | Acme docs" has two."""
    return _TITLE_SEPARATOR.split(title)


def title_prefixes(title: str) -> list[str]:
    """What may be a site's name before a colon, such as "Acme Wiki: ". The longest comes last."""
    return [] if _REPLY.match(title) else [title[: colon.end()] for colon in _COLON.finditer(title, 1, _LONGEST_PREFIX)]


def without_prefix(title: str, template: frozenset[str]) -> str:
    """Without the start that nearly all of its site's titles have."""
    if ": " not in title and "：" not in title:
        return title
    shared = [prefix for prefix in title_prefixes(title) if prefix in template]
    return title if not shared or title in template else title.removeprefix(shared[-1]) or title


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
