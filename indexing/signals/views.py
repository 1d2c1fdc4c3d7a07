"""Pages that only show what other pages hold: archives, attachment pages, redirect stubs, old revisions, edit forms."""

import re
import shlex
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import unquote

from sitebee.indexing.page.fate import Fate
from sitebee.indexing.signals.leads import Site
from sitebee.indexing.signals.lists import Repeats
from sitebee.indexing.urls.identity import split_origin
from sitebee.indexing.urls.scope import Patterns
from sitebee.indexing.urls.shapes import tool_in_query

_END = r"(?=(?:/|/index\.\w+|\.html?)?(?:$|\?))"
_VALUE_END = r"(?=$|&)"
# In each, the first group that matches is what an include pattern has to spell out.
_PAGED = re.compile(
    rf"/(pages?|p(?=/))[/-]?\d+{_END}|/(index)[-_]?\d+\.html?$"
    rf"|(?<=[?&])(paged?|pg|page_?n(?:um|o)\w*|pagen_\d|start|offset|limitstart|skip|pagefrom|pageuntil)=[^&]+",
    re.IGNORECASE,
)
_DATED = re.compile(
    rf"/(19|20)\d\d(?:[/-]\d\d?){{0,2}}{_END}|/(archives?)(?:/\d{{6}})?{_END}"
    rf"|[?&](m|year|month)=(?:19|20)\d\d[\d-]*{_VALUE_END}"
)
_BY_AUTHOR = re.compile(rf"/(author)s?/[^/?]+{_END}|[?&](author)(?:_name)?=[^&]+")
# Outside a wiki, a version is more often that of a product.
_REVISED = re.compile(
    rf"(?<=[?&])(rev|revision|oldid|revid|pageVersion)=[\da-f]+{_VALUE_END}|/(revisions?)/\d+(?:/view)?{_END}"
)
_REVISED_IN_WIKI = re.compile(rf"(?<=[?&])(version)=\d+{_VALUE_END}")
_SORTED = re.compile(r"[?&](?:@|%40)?(?:sort|order)(?:_?by)?=", re.IGNORECASE)
_MARKED = {"attachment": Fate.ATTACHMENT, "redirect": Fate.STUB, "revision": Fate.REVISION}


class View(NamedTuple):
    fate: Fate
    detail: str


class Views:
    def __init__(self, site: Site, repeats: Mapping[int, Repeats], include: tuple[str, ...], folder_url: str) -> None:
        self._include = [(unquote(pattern).lower(), Patterns((pattern,), folder_url)) for pattern in include]
        self._repeats, self._find, self._is_gone = repeats, site.find, site.is_gone

    def of(self, number: int, url: str, role: str) -> View | None:
        """`role` is what the page's markup says that it is."""
        if not (role or number in self._repeats or "?" in url or "/revision" in url):
            return None
        path = split_origin(url)[1]
        if role in _MARKED:
            # Its own name, or that of its kind, such as File: or attachment_id.
            last = unquote(path).rstrip("/").rpartition("/")[2]
            fate, what, names = _MARKED[role], "", re.findall(r"[^\W\d_]{2,}", last) or [last]
        elif role == "editor":
            fate, what, names = Fate.EDIT_FORM, "", ["edit"]
        elif _SORTED.search(path) and tool_in_query(url).startswith("export"):
            fate, what, names = Fate.ARCHIVE, "the export of a sorted list; ", ["export"]
        elif found := self._revision(url, path):
            fate, what, names = Fate.REVISION, "", [_name_in(found)]
        elif archive := self._archive(number, url, path):
            fate, what = Fate.ARCHIVE, f"{archive}, whose text is that of the pages that it links to; "
            names = [_name_in(found) for shape in (_PAGED, _DATED, _BY_AUTHOR) if (found := shape.search(path))]
        else:
            return None
        names = [name.lower() for name in names if name not in ("index", "php", "html")] or ["index"]
        if any(any(name in pattern for name in names) and matcher.match(path) for pattern, matcher in self._include):
            return None
        return View(fate, f"{what}to index it with the rest, use --include {shlex.quote(path)} --include /")

    def _revision(self, url: str, path: str) -> re.Match[str] | None:
        found = _REVISED.search(path) or (_REVISED_IN_WIKI.search(path) if "wiki" in url.lower() else None)
        current = _without(url, found) if found else ""
        return found if found and (self._find(current) >= 0 or self._is_gone(current)) else None

    def _archive(self, number: int, url: str, path: str) -> str:
        repeats = self._repeats.get(number)
        if repeats is None or not repeats.is_list or repeats.has_more:
            return ""
        if paged := _PAGED.search(path):
            # A later page of a thread may have little but a list of similar threads. Its first page has more.
            first = self._find(_without(url, paged))
            opening = self._repeats.get(first, Repeats([], is_list=first < 0))
            is_archive = opening.is_list and set(opening.intro).issuperset(repeats.intro)
            return "a later page of a list" if is_archive else ""
        if _BY_AUTHOR.search(path):
            return "a list by author"
        return "a list by date" if _DATED.search(path) and not repeats.intro else ""


def _name_in(found: re.Match[str]) -> str:
    return found[found.lastindex or 0]


def _without(url: str, found: re.Match[str]) -> str:
    rest = found.string[: found.start()] + found.string[found.end() :]
    return split_origin(url)[0] + (re.sub(r"(?<=[?&])&", "", rest).rstrip("?&") or "/")
