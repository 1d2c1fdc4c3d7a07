"""The search page, and its panel alone, which the page's script and the dialog fetch as the visitor types."""

from collections.abc import Iterator
from itertools import islice
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace
from starlette.requests import Request
from starlette.responses import Response

from sitebee.indexing.page.fields import VERSION
from sitebee.indexing.urls.identity import normalize, split_origin, without_query
from sitebee.search.searcher import Searcher
from sitebee.web.backend import backend_of
from sitebee.web.rendering import render
from sitebee.web.search.panel import Panel
from sitebee.web.search.panel_cards import cards_of
from sitebee.web.search.panel_facets import facets_of, orders_of
from sitebee.web.search.panel_fields import FieldWording, between
from sitebee.web.search.panel_search import fill_panel
from sitebee.web.search.parameters import DialogParameters, SearchParameters, read_parameters
from sitebee.web.wording import language_of, visitors_language, wording_in

_MOST_PLACES = 5
_Short = Annotated[str, Meta(max_length=200)]


class _RangeForm(Struct, frozen=True, rename={"low": "from", "high": "to"}):
    range: _Short = ""  # the field
    low: _Short = ""
    high: _Short = ""


async def show(request: Request) -> Response:
    backend, asked = backend_of(request), _asked(request)
    panel = await _panel(request, asked, DialogParameters())
    if panel.results and not asked.typing and "page" not in request.query_params:
        backend.counter.add(request, asked.q, asked.filters, panel.results, is_half_typed=panel.asked.typing)
    is_past_the_end = asked.page > max(panel.last_page, 1)
    return _drawn(request, "search.html", panel, 404 if is_past_the_end else 200)


async def show_panel(request: Request) -> Response:
    """It counts nothing. The script reports the queries that were meant."""
    panel = await _panel(request, _asked(request), read_parameters(request, DialogParameters))
    return _drawn(request, "panel.html", panel)


def _drawn(request: Request, template: str, panel: Panel, status: int = 200) -> Response:
    options, say = backend_of(request).options, wording_in(language_of(request))
    fields = FieldWording(say, options.field_labels, panel.tally.ranges)
    facets, cards = facets_of(panel), cards_of(panel, fields, options)
    return render(
        request,
        template,
        status,
        panel=panel,
        fields=fields,
        facets=facets,
        cards=cards,
        orders=orders_of(panel, facets),
    )


def _asked(request: Request) -> SearchParameters:
    """With a form's from and to as a filter."""
    asked = read_parameters(request, SearchParameters)
    if "range" not in request.query_params:
        return asked
    form = read_parameters(request, _RangeForm)
    ends = [form.low, form.high]
    if all(ends):  # a visitor who gives the higher first means the same
        try:
            ends.sort(key=float)
        except ValueError:
            ends.sort()
    return (
        replace(asked, filter=(*asked.filter, f"{form.range}:{between(*ends)}")) if form.range and any(ends) else asked
    )


async def _panel(request: Request, asked: SearchParameters, place: DialogParameters) -> Panel:
    backend = backend_of(request)
    is_entered = "page" not in request.query_params  # and not reached by a link of the panel
    if asked.typing or not asked.q:
        await backend.suggestions.refresh()

    def fill() -> Panel:
        scope = _scope_of(backend.searcher, place.opened_on).items()
        scoped = replace(asked, **{name: value for name, value in scope if name not in request.query_params})
        language = visitors_language(request)
        return fill_panel(backend, scoped, in_dialog=place.dialog, is_entered=is_entered, language=language)

    return await backend.in_search_thread(request, fill)


def _scope_of(searcher: Searcher, given: str) -> dict[str, str]:
    """The version and language of the dialog's page, or else of its nearest folder, if its site has others."""
    if not (url := normalize(given)):
        return {}
    origin, path = split_origin(without_query(url))
    for place in islice(_places(path), _MOST_PLACES):
        near = searcher.search("", 1, filters={"site": origin + place}, facets=True, snippets=False)
        if near.hits:
            break
    else:
        return {}
    on_site = searcher.search("", 0, filters={"site": origin}, facets=True).facets or {}
    # A version may have several names, such as 2.0 and latest.
    own = {VERSION: near.hits[0].fields.get(VERSION, []), "language": [near.hits[0].language]}
    return {
        name: values[0]
        for name, values in own.items()
        if set((near.facets or {}).get(name, ())) == set(values) and set() < set(values) < set(on_site.get(name, ()))
    }


def _places(path: str) -> Iterator[str]:
    """The page itself, and then each folder above it. As a filter, a folder's index.html stands for that page alone."""
    yield f"{path}index.html" if path.endswith("/") else path
    while path := path.rpartition("/")[0]:
        yield f"{path}/"
