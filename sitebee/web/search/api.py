"""The JSON API."""

from functools import partial

import msgspec
from starlette.requests import Request
from starlette.responses import Response

from sitebee.web.backend import backend_of
from sitebee.web.search.parameters import (
    CountParameters,
    PopularParameters,
    SearchParameters,
    SuggestParameters,
    read_parameters,
)
from sitebee.web.wording import visitors_language


class Completions(msgspec.Struct):
    query: str
    suggestions: list[str]


class PopularQuery(msgspec.Struct):
    query: str
    searches: int


class Popular(msgspec.Struct):
    queries: list[PopularQuery]


class Health(msgspec.Struct):
    status: str
    pages: int


class Problem(msgspec.Struct):
    error: str


def json_response(value: object, status: int = 200, media_type: str = "application/json") -> Response:
    return Response(msgspec.json.encode(value), status, {"Cache-Control": "no-cache"}, media_type)


async def search(request: Request) -> Response:
    """Search the public sites."""
    backend, asked = backend_of(request), read_parameters(request, SearchParameters)
    find = partial(asked.find, backend.searcher, visitors_language=visitors_language(request))
    results = (await backend.in_search_thread(request, find)).results
    if asked.page == 1 and not asked.typing:
        backend.counter.add(request, asked.q, asked.filters, results)
    response = json_response(results)
    response.headers.add_vary_header("Accept-Language")
    return response


async def count(request: Request) -> Response:
    """Report that a visitor rested on a query while typing, or opened one of its hits."""
    backend, reported = backend_of(request), read_parameters(request, CountParameters)
    asked = msgspec.structs.replace(reported, typing=True, limit=10, page=1, facets=False)
    searched = await backend.in_search_thread(request, lambda: asked.find(backend.searcher))
    how = {"is_half_typed": searched.is_half_typed, "is_clicked": asked.event == "click"}
    backend.counter.add(request, asked.q, asked.filters, searched.results, **how)
    return Response(status_code=204)


async def suggest(request: Request) -> Response:
    """Ways to finish a query: popular queries, then words from the index."""
    backend, asked = backend_of(request), read_parameters(request, SuggestParameters)
    await backend.suggestions.refresh()
    found = await backend.in_search_thread(
        request, lambda: backend.suggestions.completions(asked.q, asked.limit, asked.filters)
    )
    if asked.format == "opensearch":
        return json_response([asked.q, found], media_type="application/x-suggestions+json")
    return json_response(Completions(asked.q, found))


async def popular(request: Request) -> Response:
    """The most frequent queries among those that several visitors made and that find a page."""
    backend, asked = backend_of(request), read_parameters(request, PopularParameters)
    await backend.suggestions.refresh()
    found = await backend.in_search_thread(request, lambda: backend.suggestions.popular(asked.limit, asked.filters))
    return json_response(Popular([PopularQuery(entry.query, entry.searches) for entry in found]))


async def health(request: Request) -> Response:
    """Whether this node can search."""
    return json_response(Health("ok", await backend_of(request).page_count(request)))
