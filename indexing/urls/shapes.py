"""The shapes of URLs: what those that a program makes in one way have in common.

Every URL is of a series, such as /ticket/N. One that adds marks to the URL of a page, its subject, is also a view of
it: /wiki/Bees?action=edit has the marks ?action and ?action=edit, and /history/Bees has the mark /history.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote, unquote_plus

import msgspec

from sitebee.indexing.urls.identity import site_host, split_origin
from sitebee.indexing.urls.programs import tool_at
from sitebee.indexing.urls.versions import could_be_version, is_plainly_version

LEFT_OUT = "left out for its shape"
_NUMBER = re.compile(r"-?(?<![a-z\d])(?=[a-f]*\d)[\da-f]{7,}(?![a-z\d])|-?\d+(?:[-.:_]\d+)*")  # or a hash, or a date
_HASH = re.compile(r"(?=\d*[a-f])(?=[a-f]*\d)[\da-f]{10,}")
_DATE = re.compile(
    r"(?<!\d)[12]\d{3}[-/_.]?(?:0?[1-9]|1[0-2])(?:[-/_.]?[0-3]?\d)?(?!\d)|[?&](?:year|month|week|day|date)="
    r"|(?i:calendar|agenda).*\d"
)
_DAY = re.compile(r"(?:19|20)\d\d-?[01]\d-?[0-3]\d")
_PAIRS, _PIECES = re.compile("[&;]"), re.compile("[/?&=]")
_WORDLIKE = re.compile(r"[A-Za-z][A-Za-z_:.-]{0,30}")
_LANGUAGE = re.compile(r"[a-z]{2}(?:[-_][A-Za-z]{2,4})?")
# Parameters that choose a part of the program, so that their values name a series. Any other can still mark a view.
_ACTIONS = {"a", "act", "action", "cmd", "controller", "do", "feed", "format", "func", "mode", "module", "op", "option"}
_ACTIONS |= {"route", "task", "view"}
_TOOL = re.compile(
    r"(?:edit|delete|rename|history|diff|revisions|revert|log_?(?:in|out)|register|upload|(?:un)?(?:subscribe|watch))"
    r"(?:[-_]?(?:page|post|form))?|export(?:[-_]\w+)?",
    re.IGNORECASE,
)
_PAGING = re.compile(
    r"(?:\w+[-_\[])?(?:page[ds]?|pg|pagen(?:um|umber|o)?)(?:\]|[-_]?N)?(?:\.html?)?|p|(?:limit)?start|offset|ofs|skip|from",
    re.IGNORECASE,
)
_CURSOR = re.compile("(?:page|file|subcat)from|after|before|cursor|page_?token", re.IGNORECASE)
_LANGUAGE_PARAMETERS = frozenset({"?lang", "?language", "?locale", "?hl"})
_FLAGS = ("", "true", "yes")  # the values of a parameter whose name says it all
_ANY_PAGE = "PAGE"


class Part(NamedTuple):
    """A segment of a path, or a parameter."""

    name: str  # the parameter's, or for a segment the one before it
    value: str
    is_parameter: bool

    @property
    def is_number(self) -> bool:
        return not self.value or bool(_NUMBER.fullmatch(self.value))

    @property
    def is_paging(self) -> bool:
        if self.is_parameter:
            return bool(_CURSOR.fullmatch(self.name) or (self.value.isdigit() and _PAGING.fullmatch(self.name)))
        return bool(_PAGING.fullmatch(self.name if self.value.isdigit() else _NUMBER.sub("N", self.value)))

    def names(self) -> list[str]:
        """What it may call a page. A small number means nothing without the word before it."""
        if self.is_number and len(self.value) < 7:
            return [f"{self.name} {self.value}"] if self.value else []
        pieces = [piece for piece in _PIECES.split(self.value) if piece] if self.is_parameter else [self.value]
        if len(pieces) > 1 and pieces[-1].isdigit():
            return [" ".join(pieces[-2:])]
        return [name.replace(" ", "_").replace("+", "_") for name in pieces[-1:]]


@lru_cache(maxsize=1024)
def parts_of(url: str) -> tuple[Part, ...]:
    path, _, query = split_origin(url)[1].partition("?")
    segments = [unquote(segment) for segment in path.split("/") if segment]
    pairs = (pair.partition("=") for pair in _PAIRS.split(query) if pair)
    return (
        *(Part(before, segment, False) for before, segment in zip(["", *segments], segments, strict=False)),
        *(Part(unquote(name), unquote_plus(value), True) for name, _, value in pairs),
    )


def series_of(url: str) -> str:
    parts = parts_of(url)
    segments = [_NUMBER.sub("N", part.value) for part in parts if not part.is_parameter]
    if parameters := {f"{part.name}={_kind_of_value(part)}" for part in parts if part.is_parameter}:
        return f"/{'/'.join(segments)}?{_NUMBER.sub('N', '&'.join(sorted(parameters)))}"
    folder = segments[:1] if segments[1:] else []
    if folder and could_be_version(parts[0].value) and not parts[0].value.isdigit():
        folder = [parts[0].value]
    rest = [segment if segment == "N" or _PAGING.fullmatch(segment) else "…" for segment in segments[len(folder) :]]
    return "/" + "/".join(folder + rest[:3])


def names_of(url: str) -> list[str]:
    """What a page may be called in the URLs of its views."""
    parts = parts_of(url)
    named = [part for part in parts if part.is_parameter and part.name not in _ACTIONS] or parts[-1:]
    if named and not named[-1].is_parameter and named[-1].value.startswith("index."):
        named = parts[-2:-1]
    return [name for part in named for name in part.names()]


def names_in(url: str) -> list[str]:
    """The names of pages that a URL may be a view of, from its end."""
    names = [name for part in reversed(parts_of(url)) for name in part.names()]
    return names + [name.partition(":")[2] for name in names if ":" in name]


def added_parts(url: str, other: str) -> list[Part]:
    had = parts_of(other)
    segments = {part.value for part in had if not (part.is_parameter or part.value.isdigit())}
    return [part for part in parts_of(url) if part not in had and (part.is_parameter or part.value not in segments)]


def view_marks(url: str, subject: str) -> frozenset[str]:
    """Empty if the URL is rather the page in another version or language, or its next part."""
    added, own = added_parts(url, subject), set(names_of(subject))
    if site_host(url) != site_host(subject) or _is_edition(url, added) or all(part.is_paging for part in added):
        return frozenset()
    marks = set[str]()
    for part in added:
        if own.isdisjoint(part.names()):
            prefix, _, rest = part.value.partition(":")
            marks.update(_marks(part._replace(value=f"{prefix}:") if rest in own else part))
        elif part.is_parameter:
            marks.add(f"?{_NUMBER.sub('N', part.name)}")
    return frozenset(marks)


def query_marks(url: str) -> frozenset[str]:
    return frozenset(mark for part in parts_of(url) if part.is_parameter for mark in _marks(part))


def view_name(marks: frozenset[str]) -> str:
    """As in PAGE/history or PAGE?action=edit&oldid."""
    told = {mark.partition("=")[0] for mark in marks if "=" in mark}
    path = "".join(sorted(mark for mark in marks if mark[0] == "/"))
    query = "&".join(sorted(mark[1:] for mark in marks - told if mark[0] == "?"))
    return f"{_ANY_PAGE}{path}{query and '?'}{query}"


def is_next_part(url: str, parent: str) -> bool:
    """Whether it only turns the page of the list or text that links to it."""
    added = added_parts(url, parent)
    return bool(added) and all(part.is_paging for part in added)


def tool_in_query(url: str) -> str:
    """The tool that its query asks for by name, as ?action=edit and ?edit do. ?title=Edit names a page."""
    for part in parts_of(url):
        verb = part.value if part.name.lstrip("@_").lower() in _ACTIONS else part.name * (part.value in _FLAGS)
        if part.is_parameter and _TOOL.fullmatch(verb):
            return verb.lower()
    return ""


def is_dated(url: str) -> bool:
    return bool(_DATE.search(split_origin(url)[1]))


def hashes_in(url: str) -> set[str]:
    """As the URL of a commit or a revision has. Only their starts, since links cut them to any length."""
    return {part.value[:10] for part in parts_of(url) if _HASH.fullmatch(part.value)}


def _kind_of_value(parameter: Part) -> str:
    """The archives of days are a series apart from those of months, which are fewer and show the same."""
    if parameter.name in _ACTIONS and _WORDLIKE.fullmatch(parameter.value):
        return parameter.value
    return "DAY" if _DAY.fullmatch(parameter.value) else "…"


def _marks(part: Part) -> list[str]:
    if not part.is_parameter:
        return [f"/{_NUMBER.sub('N', part.value)}"]
    name = f"?{_NUMBER.sub('N', part.name)}"
    return [name, f"{name}={part.value}"] if _WORDLIKE.fullmatch(part.value) and not part.is_paging else [name]


def _is_edition(url: str, added: list[Part]) -> bool:
    if added and all(part.is_parameter and f"?{part.name}" in _LANGUAGE_PARAMETERS for part in added):
        return True
    if not added or any(part.is_parameter for part in added) or parts_of(url)[-1] in added:
        return False
    values = [part.value for part in added]
    return any(map(is_plainly_version, values)) or all(could_be_version(v) or _LANGUAGE.fullmatch(v) for v in values)


class Lessons(msgspec.Struct, array_like=True):
    """What a site's crawls have learnt of its URLs."""

    programs: list[str] = []
    has_sitemap: bool = False
    series: dict[str, int] = {}  # those that are closed, with how many real pages each has had
    views: list[list[str]] = []  # the marks of those that are closed
    marks: list[str] = []  # that have only come to nothing
    leads: list[str] = []  # the keys of lists that have a closed shape, and yet led to pages
    barren: list[int] = []  # hashes of the keys of stored pages that had no new content
    sampled_at: int = 0

    def stored(self) -> list[object]:
        return list(msgspec.to_builtins(self)) if self != Lessons() else []

    def tool_rule(self, url: str, linkers: Iterable[str]) -> str:
        """The rule by which a URL is a tool or a view, if there is one. It is for reports, which have no subjects."""
        if tool := tool_at(url, self.programs):
            return f"it is one of {tool}"
        held = {mark for part in parts_of(url) for mark in _marks(part)}
        held.update(f"/{part.value.partition(':')[0]}:" for part in parts_of(url) if ":" in part.value)
        views = sorted((marks for marks in map(frozenset, self.views) if marks <= held), key=len)
        names = set(names_in(url))
        if views and ("?" in url or any(not names.isdisjoint(names_of(linker)) for linker in linkers)):
            return barren_rule(view_name(views[-1]))
        return ""

    def rule(self, url: str, linkers: Iterable[str]) -> str:
        """The rule that has left out a URL which was linked, if there is one."""
        if rule := self.tool_rule(url, linkers):
            return rule
        if archive := tool_at(url, self.programs, has_sitemap=self.has_sitemap):
            return f"it is one of {archive}"
        if (series := series_of(url)) in self.series:
            return barren_rule(series)
        marks = sorted({mark for part in parts_of(url) for mark in _marks(part)}.intersection(self.marks))
        return barren_rule(view_name(frozenset(marks[:1]))) if marks else ""


def lessons_of(stored: list[object]) -> Lessons:
    return msgspec.convert(stored, Lessons)


def barren_rule(shape: str) -> str:
    return f"URLs like {shape} have given no new content"
