"""What the search page and the dialog both show below the box: its content, and its links."""

import math
from dataclasses import dataclass, field
from itertools import islice
from urllib.parse import urlencode

import msgspec

from sitebee.indexing.page.fields import BUILT_IN, SINGLE, TAG
from sitebee.search.results import Results
from sitebee.web.search.parameters import DEEPEST_HIT, NAMED_FILTERS, SearchParameters

_PAGE_LINKS, _OWN_FACET_VALUES = 5, 8
_DEFAULTS = msgspec.structs.asdict(SearchParameters())


@dataclass
class Panel:
    asked: SearchParameters
    in_dialog: bool = False
    page_count: int = 0
    results: Results | None = None
    counts: dict[str, dict[str, int]] = field(default_factory=dict)  # for each facet, as if none of it were chosen
    has_dates: bool = False
    left_out_by_order: int = 0
    total_elsewhere: int = 0  # without the filters, if there is nothing within them
    completions: list[str] = field(default_factory=list)
    popular: list[str] = field(default_factory=list)

    @property
    def chosen(self) -> dict[str, list[str]]:
        """The filters that the visitor may take off. A dialog's site is its owner's choice."""
        return {name: values for name, values in self.asked.filters.items() if self._is_open(name)}

    @property
    def facets(self) -> dict[str, dict[str, int]]:
        """Those that offer a choice."""
        own = {entry for name, counts in self.counts.items() if name not in BUILT_IN for entry in counts.items()}
        # Some generators' fields are tags as well.
        tags = {value: count for value, count in self.counts.get(TAG, {}).items() if (value, count) not in own}
        return {
            name: dict(islice(counts.items(), None if name in NAMED_FILTERS else _OWN_FACET_VALUES))
            for name, counts in (self.counts | {TAG: tags}).items()
            if self._is_open(name) and any(self._changes_hits(name, *entry) for entry in counts.items())
        }

    def _changes_hits(self, name: str, value: str, count: int) -> bool:
        """A value that every hit has is no choice. But one hit may stand for a page in several versions."""
        if name in self.chosen or not self.results:
            return value not in self.chosen.get(name, ())
        if name in SINGLE:
            return len(self.counts[name]) > 1
        return count != self.results.total or any(value not in hit.fields.get(name, ()) for hit in self.results.hits)

    def _is_open(self, name: str) -> bool:
        return not (self.in_dialog and name == "site")

    @property
    def last_page(self) -> int:
        total, limit = self.results.total if self.results else 0, self.asked.limit
        return min(math.ceil(total / limit), DEEPEST_HIT // limit)

    @property
    def nearby_pages(self) -> range:
        first = max(min(self.asked.page - _PAGE_LINKS // 2, self.last_page - _PAGE_LINKS + 1), 1)
        return range(first, min(first + _PAGE_LINKS, self.last_page + 1))

    @property
    def kept_parameters(self) -> list[tuple[str, object]]:
        """The filters and the order, for a new query to keep."""
        return self._parameters(q="", typing=False)

    def without(self, *names: str) -> dict[str, object]:
        """The changes that take these fields' filters off."""
        others = tuple(entry for entry in self.asked.filter if entry.partition(":")[0] not in names)
        return {"filter": others} | {name: "" for name in names if name in NAMED_FILTERS}

    def toggled(self, name: str, value: str) -> str:
        """A link to the same search with this value chosen, in place of any other, or no longer chosen."""
        if value in self.chosen.get(name, ()):
            others = tuple(entry for entry in self.asked.filter if entry != f"{name}:{value}")
            return self.refined(1, filter=others, **{name: ""} if getattr(self.asked, name, "") == value else {})
        if name in NAMED_FILTERS:
            return self.refined(1, **self.without(name) | {name: value})
        others = tuple(entry for entry in self.asked.filter if entry.partition(":")[0] != name)
        return self.refined(filter=(*others, f"{name}:{value}"))

    @property
    def widened(self) -> str:
        return self.refined(1, **self.without(*self.chosen))

    def refined(self, page: int = 1, **changes: object) -> str:
        """A link to the same search, seen another way. It always names a page, and so is not counted again."""
        return "?" + urlencode([*self._parameters(**changes), ("page", page)])

    def new_search(self, query: str) -> str:
        return "?" + urlencode(self._parameters(q=query, typing=False))

    def _parameters(self, **changes: object) -> list[tuple[str, object]]:
        values = {"q": ""} | msgspec.structs.asdict(self.asked) | changes | {"page": 1, "facets": False}
        return [
            (name, 1 if each is True else each)
            for name, value in values.items()
            if value != _DEFAULTS[name]
            for each in (value if isinstance(value, tuple) else [value])
        ]
