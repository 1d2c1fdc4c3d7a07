"""What the search page and the dialog both show below the box: its content, and its links."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import urlencode

import msgspec

from sitebee.indexing.page.fields import VERSION, key_of, name_of
from sitebee.search.results import Results
from sitebee.web.search.panel_counts import Tally
from sitebee.web.search.parameters import DEEPEST_HIT, NAMED_FILTERS, SearchParameters

_PAGE_LINKS = 5
_DEFAULTS = msgspec.structs.asdict(SearchParameters())


@dataclass
class Panel:
    asked: SearchParameters
    in_dialog: bool = False
    page_count: int = 0
    results: Results | None = None
    # Changes that keep another view to what was searched for, since under other filters a name may end another way.
    finished: dict[str, object] = field(default_factory=dict)
    tally: Tally = field(default_factory=Tally)
    has_dates: bool = False
    left_out_by_order: int = 0
    total_elsewhere: int = 0  # without the filters, if there is nothing within them
    completions: list[str] = field(default_factory=list)
    popular: list[str] = field(default_factory=list)

    @cached_property
    def chosen(self) -> dict[str, list[str]]:
        """The filters that the visitor may take off. A dialog's site is its owner's choice."""
        chosen: dict[str, list[str]] = {}
        for name, values in self.asked.filters.items():
            chosen.setdefault(name_of(name), []).extend(values)
        return {name: values for name, values in chosen.items() if self.is_open(name)}

    def is_open(self, name: str) -> bool:
        return not (self.in_dialog and name == "site")

    def is_chosen(self, name: str, value: str) -> bool:
        return any(key_of(name, other) == key_of(name, value) for other in self.chosen.get(name, ()))

    @property
    def lists_items(self) -> bool:
        """Whether an empty box has hits. A dialog chooses a version and a language by itself."""
        return bool(self.chosen.keys() - ({VERSION, "language"} if self.in_dialog else set()))

    @property
    def is_only_scoped(self) -> bool:
        """Whether the filters only say where to search."""
        return self.chosen.keys() <= {*NAMED_FILTERS, "path"}

    @property
    def first_partial(self) -> int | None:
        """The place on this page from which every hit lacks a word, if no better hit comes after them."""
        if not (results := self.results) or results.partial in (0, results.total):
            return None
        first = max(results.total - results.partial - (results.page - 1) * results.limit, 0)
        is_apart = all(bool(hit.missing) == (at >= first) for at, hit in enumerate(results.hits))
        return first if is_apart else None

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

    def range_parameters(self, name: str) -> list[tuple[str, object]]:
        """What a form sends beside its from and to."""
        return [*self._parameters(**self.finished | self.without(name)), ("page", 1), ("range", name)]

    def without(self, *names: str) -> dict[str, object]:
        """The changes that take these fields' filters off."""
        return self._choosing({name: [] for name in names})

    def toggled(self, name: str, value: str, *, alone: bool = False) -> str:
        """A link to the same search with this value no longer chosen, or else chosen beside the others, or `alone`."""
        values = [other for other in self.chosen.get(name, ()) if key_of(name, other) != key_of(name, value)]
        if not self.is_chosen(name, value):
            values = [value] if alone else [*values, value]
        return self.refined(1, **self._choosing({name: values}))

    def _choosing(self, chosen: dict[str, list[str]]) -> dict[str, object]:
        """A field that has a parameter of its own keeps its first value there."""
        entries = [entry for entry in self.asked.filter if name_of(entry.partition(":")[0]) not in chosen]
        entries += (f"{name}:{value}" for name, values in chosen.items() for value in values[name in NAMED_FILTERS :])
        named = {name: next(iter(values), "") for name, values in chosen.items() if name in NAMED_FILTERS}
        return {"filter": tuple(entries), **named}

    def with_list_toggled(self, name: str) -> str:
        """A link that shows all of a field's values, or only the commonest again."""
        others = tuple(other for other in self.asked.all_values if other != name)
        return self.refined(self.asked.page, all_values=others if name in self.asked.all_values else (*others, name))

    @property
    def widened(self) -> str:
        return self.refined(1, **self.without(*self.chosen))

    @property
    def own_link(self) -> str:
        return "?" + urlencode([*self._parameters(), ("page", self.asked.page)])

    def refined(self, page: int = 1, **changes: object) -> str:
        """A link to the same search, seen another way. It always names a page, and so is not counted again."""
        view = urlencode(self._parameters(**self.finished | changes)) if changes else self._same_view
        return f"?{view}&page={page}" if view else f"?page={page}"

    @cached_property
    def _same_view(self) -> str:
        return urlencode(self._parameters(**self.finished))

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
