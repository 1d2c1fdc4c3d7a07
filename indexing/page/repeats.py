"""The stretches of a page's text that only repeat pages that it links to, as they are stored and left out."""

import re
from collections.abc import Iterable

Stretch = tuple[int, int]  # its start and end in the text
_CHARACTER = re.compile(".")


def merged(text: str, stretches: Iterable[Stretch]) -> list[Stretch]:
    """In order. Those that overlap, or have only space between them, become one."""
    joined: list[Stretch] = []
    for start, end in sorted(stretches):
        if joined and not text[joined[-1][1] : start].strip():
            start, end = joined[-1][0], max(end, joined.pop()[1])
        joined.append((start, end))
    return joined


def stored_form(stretches: list[Stretch], digest: int) -> str | None:
    return " ".join(map(str, [digest, *(edge for stretch in stretches for edge in stretch)])) if stretches else None


def stretches_in(stored: str | None, digest: int) -> list[Stretch]:
    """None, if the page has changed since they were found."""
    own, *edges = map(int, (stored or "0").split())
    return list(zip(edges[::2], edges[1::2], strict=True)) if own == digest else []


def without(text: str, stretches: Iterable[Stretch], filler: str = "") -> str:
    """Every line keeps its number. With a filler, every character also keeps its place. They must be merged."""
    parts, reached = list[str](), 0
    for start, end in stretches:
        gap = _CHARACTER.sub(filler, text[start:end]) if filler else "\n" * text.count("\n", start, end)
        parts += (text[reached:start], gap)
        reached = end
    return "".join(parts) + text[reached:]
