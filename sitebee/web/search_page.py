"""The search page, and its panel alone, which the page's script and the dialog fetch as the visitor types."""

from msgspec.structs import replace
from starlette.requests import Request
from starlette.responses import Response

from sitebee.web.backend import backend_of
from sitebee.web.page_scope import scope_of
from sitebee.web.panel import Panel
from sitebee.web.panel_search import fill_panel
from sitebee.web.parameters import DialogParameters, SearchParameters, read_parameters
from sitebee.web.rendering import render


async def show(request: Request) -> Response:
    backend, panel = backend_of(request), await _panel(request, DialogParameters())
    asked = read_parameters(request, SearchParameters)
    if panel.results and not asked.typing and "page" not in request.query_params:
        backend.counter.add(request, asked, panel.results, is_half_typed=panel.asked.typing)
    is_past_the_end = asked.page > max(panel.last_page, 1)
    return render(request, "search.html", 404 if is_past_the_end else 200, panel=panel)


async def show_panel(request: Request) -> Response:
    """It counts nothing. The script reports the queries that were meant."""
    return render(request, "panel.html", panel=await _panel(request, read_parameters(request, DialogParameters)))


async def _panel(request: Request, place: DialogParameters) -> Panel:
    backend, asked = backend_of(request), read_parameters(request, SearchParameters)
    if asked.typing or not asked.q:
        await backend.suggestions.refresh()

    def fill() -> Panel:
        scope = scope_of(backend.searcher, place.opened_on).items()
        scoped = replace(asked, **{name: value for name, value in scope if name not in request.query_params})
        return fill_panel(backend, scoped, in_dialog=place.dialog)

    return await backend.in_search_thread(request, fill)
