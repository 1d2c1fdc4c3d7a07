"""What a search asks of an engine, in terms that any engine can follow."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from sitebee.indexing.page.fields import VERSION
from sitebee.indexing.segment.quantities import Bases
from sitebee.indexing.segment.snapshot import Term as Term
from sitebee.indexing.segment.snapshot import Totals as Totals
from sitebee.indexing.urls.identity import without_port

GROUP = "a group"  # the filter for a set of copies. No field can have this name.
ANY_PAGE = "any page"  # and the filter that all pass


class Pattern(NamedTuple):
    """Terms at these offsets from each other."""

    terms: tuple[tuple[int, Term], ...]
    width: int = 1  # positions that it covers
    exact: bool = False  # in the text itself, and not as part of an identifier
    in_title: bool = False


class Bounds(NamedTuple):
    """Amounts from `low` to `high`, with both."""

    bases: Bases
    low: float = -math.inf
    high: float = math.inf


class Order(NamedTuple):
    """By a field's amounts. A page goes by the first of its own, and one without any comes last."""

    field: str
    groups: tuple[Bases, ...]  # such as currencies. Each is ordered by itself
    is_descending: bool


class Filter(NamedTuple):
    field: str  # any field's name, or path, after, before or url
    value: str
    path: str = ""  # of path:, of site:example.org/docs, or of a url
    bounds: Bounds | None = None  # of a range, which has no value

    def paths(self) -> tuple[list[str], list[str]]:
        """The whole paths that pass, and the starts of those that do. A path matches by whole segments."""
        folder = self.path.removesuffix("/index.html").rstrip("/")
        if self.field == "url":
            return [self.path] if "?" in self.path else [folder, f"{folder}/", f"{folder}/index.html"], []
        if self.path.endswith("*") or "?" in self.path:
            return [], [self.path.removesuffix("*")]
        if self.path.endswith("/index.html"):
            return [self.path, f"{folder}/"], []
        return [folder], [f"{folder}/", f"{folder}?"]


class AnyFilter(NamedTuple):
    filters: list[Filter]
    negated: bool = False


class WeightedClause(msgspec.Struct, gc=False, kw_only=True):
    """One word, phrase or set of alternatives of a query, with its weight among the others."""

    patterns: tuple[Pattern, ...]  # any of them will do
    weight: float  # those of the clauses that make a match add up to 1
    makes_match: bool  # having it can make a page a match; the others only add to a score
    is_essential: bool  # a page without it is a partial match
    is_required: bool  # a page without it is no match


class PageVersion(NamedTuple):
    label: str
    url: str
    rank: int
    is_copy: bool


class SiteCount(NamedTuple):
    site: str
    pages: int
    versions: dict[str, int]  # each with its rank


def asks_for_version(filters: Sequence[AnyFilter]) -> bool:
    return any(wanted.field == VERSION for group in filters if not group.negated for wanted in group.filters)


def sites_of(host: str) -> list[str]:
    """The site filters that a host passes: a site takes in its subdomains and, unless it names a port, every port."""
    names = dict.fromkeys([host, without_port(host)])
    return [name.split(".", skipped)[-1] for name in names for skipped in range(name.count(".") + 1)]
