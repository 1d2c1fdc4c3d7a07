"""The search page. Its script fetches this same page as the visitor types."""

import math
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from urllib.parse import urlencode

import msgspec
from starlette.requests import Request
from starlette.responses import Response

from sitebee.indexing.engines import IndexUnavailable
from sitebee.indexing.fields import SINGLE
from sitebee.indexing.text.cleaning import one_line
from sitebee.search.results import Results
from sitebee.web.backend import Backend, backend_of
from sitebee.web.parameters import DEEPEST_HIT, NAMED_FILTERS, SearchParameters, read_parameters
from sitebee.web.rendering import render
from sitebee.web.visitor_search import find

_COMPLETIONS, _POPULAR = 4, 8
_PAGE_LINKS, _OWN_FACET_VALUES = 5, 8
_DEFAULTS = msgspec.structs.asdict(SearchParameters())


@dataclass
class View:
    asked: SearchParameters
    page_count: int = 0
    results: Results | None = None
    completions: list[str] = field(default_factory=list)
    popular: list[str] = field(default_factory=list)

    @property
    def kept_parameters(self) -> list[tuple[str, str]]:
        """The filters, for a new query to keep."""
        named = [(name, value) for name in NAMED_FILTERS if (value := getattr(self.asked, name))]
        return named + [("filter", entry) for entry in self.asked.filter]

    @property
    def facets(self) -> dict[str, dict[str, int]]:
        """Those that offer a choice, or show one that was made."""
        counts, chosen, total = (
            (self.results and self.results.facets) or {},
            self.asked.filters,
            self.results and self.results.total,
        )
        shown = {name: dict.fromkeys(chosen.get(name, ()), 0) | counts.get(name, {}) for name in (*counts, *chosen)}
        return {
            name: dict(islice(values.items(), None if name in NAMED_FILTERS else _OWN_FACET_VALUES))
            for name, values in shown.items()
            if name in chosen or len(values) > 1 or (name not in SINGLE and total not in values.values())
        }

    def toggled(self, name: str, value: str) -> str:
        """A link to the same search with this value chosen, in place of any other, or no longer chosen."""
        others = tuple(entry for entry in self.asked.filter if entry.partition(":")[0] != name)
        is_chosen = value in self.asked.filters.get(name, ())
        if name in NAMED_FILTERS:
            return self.refined(1, **{name: "" if is_chosen else value, "filter": others})
        return self.refined(filter=others if is_chosen else (*others, f"{name}:{value}"))

    @property
    def last_page(self) -> int:
        total, limit = self.results.total if self.results else 0, self.asked.limit
        return min(math.ceil(total / limit), DEEPEST_HIT // limit)

    @property
    def nearby_pages(self) -> range:
        first = max(min(self.asked.page - _PAGE_LINKS // 2, self.last_page - _PAGE_LINKS + 1), 1)
        return range(first, min(first + _PAGE_LINKS, self.last_page + 1))

    def refined(self, page: int = 1, **changes: object) -> str:
        """A link to the same search, seen another way. It always names a page, and so is not counted again."""
        return f"{self._link(changes)}&page={page}"

    def new_search(self, query: str) -> str:
        return self._link({"q": query, "typing": False})

    def _link(self, changes: dict[str, object]) -> str:
        values = msgspec.structs.asdict(self.asked) | changes | {"page": 1, "facets": False}
        return "?" + urlencode(
            {name: 1 if v is True else v for name, v in values.items() if v != _DEFAULTS[name]}, doseq=True
        )


async def show(request: Request) -> Response:
    backend, asked = backend_of(request), read_parameters(request, SearchParameters)
    if asked.typing or not asked.q:
        await backend.suggestions.refresh()
    view = await backend.in_search_thread(request, lambda: _view(backend, asked))
    if view.results and not asked.typing and "page" not in request.query_params:
        backend.counter.add(request, asked, view.results)
    is_past_the_end = asked.page > max(view.last_page, 1)
    return render(request, "search.html", 404 if is_past_the_end else 200, view=view, asked=asked, results=view.results)


def _view(backend: Backend, asked: SearchParameters) -> View:
    view = View(asked)
    if one_line(asked.q):
        view.results = find(backend.searcher, msgspec.structs.replace(asked, facets=True)).results
        if asked.typing:
            view.completions = backend.suggestions.completions(asked.q, _COMPLETIONS, asked.filters)
        if view.results.total:
            return view
    try:
        view.page_count = backend.searcher.page_count
        view.popular = [count.query for count in backend.suggestions.popular(_POPULAR, asked.filters)]
    except IndexUnavailable:
        # Before the first crawl the home page says how to begin. Any other missing index is an outage.
        if backend.options.opensearch_url or not _is_absent(backend.options.data_dir / "index"):
            raise
    return view


def _is_absent(folder: Path) -> bool:
    """False as well if we may not look."""
    try:
        folder.stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False
