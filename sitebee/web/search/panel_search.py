"""The searches that fill a panel."""

import logging
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from sitebee.indexing.engines import IndexUnavailable
from sitebee.indexing.text.cleaning import one_line
from sitebee.search.results import Results
from sitebee.search.searcher import MAX_WHOLE_FACETS, Searcher
from sitebee.settings import SitebeeError
from sitebee.web.backend import Backend
from sitebee.web.search.panel import Panel
from sitebee.web.search.panel_counts import Recount
from sitebee.web.search.panel_fields import BETWEEN
from sitebee.web.search.parameters import NAMED_FILTERS, SearchParameters

_COMPLETIONS, _POPULAR = 4, 6

logger = logging.getLogger(__name__)


def fill_panel(backend: Backend, asked: SearchParameters, *, in_dialog: bool, is_entered: bool, language: str) -> Panel:
    panel = Panel(asked, in_dialog)
    if one_line(asked.q) or panel.lists_items:
        panel = _answered(backend.searcher, panel, is_entered, language)
    if asked.typing:
        panel.completions = _offers(lambda: backend.suggestions.completions(asked.q, _COMPLETIONS, asked.filters))
    if panel.results and panel.results.total:
        return panel
    try:
        panel.page_count = backend.searcher.page_count
    except IndexUnavailable:
        # Before the first crawl the home page says how to begin. Any other missing index is an outage.
        if in_dialog or backend.options.opensearch_url or not _is_absent(backend.options.data_dir / "index"):
            raise
    panel.popular = _offers(lambda: [count.query for count in backend.suggestions.popular(_POPULAR, asked.filters)])
    return panel


def _answered(searcher: Searcher, blank: Panel, is_entered: bool, language: str) -> Panel:
    asked, chosen = blank.asked, blank.chosen
    # What a further value adds is a difference of two counts, so neither list may be cut short.
    overlapping = [name for name, values in chosen.items() if name not in NAMED_FILTERS and BETWEEN not in values[0]]
    counted = replace(asked, facets=True, all_values=(*asked.all_values, *overlapping)[:MAX_WHOLE_FACETS])
    results, text, is_half_typed = counted.find(searcher, is_entered=is_entered, visitors_language=language)
    is_renamed = text not in (results.query, f"{results.query}*")
    recount = Recount(searcher, counted, text)
    panel = Panel(
        replace(asked, typing=asked.typing or is_half_typed),
        blank.in_dialog,
        results=results,
        finished={"q": text, "typing": False} if is_renamed else {"typing": is_half_typed},
        tally=recount.tally(results, chosen),
    )
    if not results.total:
        if chosen and text:
            panel.total_elsewhere = recount.search({name: [] for name in chosen}, facets=False).total
        return panel
    if asked.sort != "relevance" and text:
        panel.left_out_by_order = searcher.search(text, 0, filters=asked.filters).total - results.total
    if results.total > 1 and not panel.in_dialog and asked.sort != "date":
        panel.has_dates = _has_date(results) or (
            results.total > len(results.hits)
            and _has_date(searcher.search(text, 1, filters=asked.filters, sort="date", snippets=False))
        )
    return panel


def _has_date(results: Results) -> bool:
    return any(hit.date for hit in results.hits)


def _offers(look_up: Callable[[], list[str]]) -> list[str]:
    """Good hits are worth showing without them."""
    try:
        return look_up()
    except SitebeeError as error:
        logger.debug("No queries to offer: %s", error)
        return []


def _is_absent(folder: Path) -> bool:
    """False as well if we may not look."""
    try:
        folder.stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False
