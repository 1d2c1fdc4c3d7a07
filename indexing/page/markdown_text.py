"""One line of a page as Markdown: its links, code and emphasis, and its text escaped so that it stays text."""

import re
from itertools import groupby, pairwise

from sitebee.indexing.page.structure import Kind, Span

_NESTING = (Kind.LINK, Kind.STRONG, Kind.EMPHASIS, Kind.MATH, Kind.CODE)  # the outermost first
INLINE = frozenset(_NESTING)
_SIGNS = {Kind.STRONG: "**", Kind.EMPHASIS: "*"}
_SPECIAL = re.compile(r"[\\`*\[\]]|(?<![^\W_])_|_(?![^\W_])|<(?=[A-Za-z/!?])|&(?=#?\w+;)|~(?=~)")
_TAG_START = re.compile(r"<(?=[A-Za-z/!?])|(?<=\])(?=\()")
_HIDDEN = re.compile(r"[ \0]*\0[ \0]*")

_Piece = tuple[str, dict[str, str]]  # text, and the detail of each kind of span that it is in


def marked_up(line: str, spans: list[Span], *, bold: bool = False) -> str:
    """NULs stand for hidden characters."""
    bounds = sorted({0, len(line), *(span.start for span in spans), *(span.end for span in spans)})
    pieces: list[_Piece] = [(line[start:end], {}) for start, end in pairwise(bounds)]
    numbers = {bound: number for number, bound in enumerate(bounds)}
    for start, end, kind, detail in spans:
        if not (bold and kind in _SIGNS):
            for _, kinds in pieces[numbers[start] : numbers[end]]:
                kinds[kind] = detail
    text = _HIDDEN.sub(" ", _nested(pieces, 0)).strip()
    return f"**{text}**" if bold and text else text


def backticks(code: str, fewest: int) -> str:
    return "`" * max(fewest, 1 + max(map(len, re.findall("`+", code)), default=0))


def _nested(pieces: list[_Piece], depth: int) -> str:
    if depth == len(_NESTING):
        return _SPECIAL.sub(r"\\\g<0>", "".join(text for text, _ in pieces))
    kind, parts = _NESTING[depth], list[str]()
    groups = [(detail, list(group)) for detail, group in groupby(pieces, lambda piece: piece[1].get(kind))]
    plain = ["".join(text for text, _ in group) for _, group in groups]
    for at, (detail, group) in enumerate(groups):
        text = plain[at] if detail is not None and kind in (Kind.CODE, Kind.MATH) else _nested(group, depth + 1)
        words = text.strip()
        if detail is not None and words:
            before, after = (parts[-1][-1:] if parts else ""), "".join(plain[at + 1 : at + 2])[:1]
            if kind == Kind.LINK and before == "!":
                parts[-1] = parts[-1][:-1] + "\\!"
            # Markdown shows the asterisks of emphasis that touches a word.
            if kind not in _SIGNS or not (before.isalnum() or after.isalnum()):
                text = text.replace(words, _wrapped(words, kind, detail), 1)
        parts.append(text)
    return "".join(parts)


def _wrapped(text: str, kind: Kind, detail: str) -> str:
    if kind == Kind.LINK:
        return f"[{text}]({detail})"
    if kind == Kind.CODE:
        ticks, space = backticks(text, 1), " " * ("`" in (text[0], text[-1]))
        return f"{ticks}{space}{text}{space}{ticks}"
    if kind == Kind.MATH:
        # TeX ignores these spaces, and a renderer that knows no TeX then sees no tag or link.
        return "$" + _TAG_START.sub(r"\g<0> ", text) + "$"
    return f"{_SIGNS[kind]}{text}{_SIGNS[kind]}"
