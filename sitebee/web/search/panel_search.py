"""The searches that fill a panel."""

import logging
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from sitebee.indexing.engines import IndexUnavailable
from sitebee.indexing.text.cleaning import one_line
from sitebee.search.results import Results
from sitebee.search.searcher import Searcher
from sitebee.settings import SitebeeError
from sitebee.web.backend import Backend
from sitebee.web.search.panel import Panel
from sitebee.web.search.parameters import SearchParameters

_COMPLETIONS, _POPULAR = 4, 6
_RECOUNTED_FACETS = 3  # each costs a search

logger = logging.getLogger(__name__)


def fill_panel(backend: Backend, asked: SearchParameters, *, in_dialog: bool = False, language: str = "") -> Panel:
    panel = _answered(backend.searcher, asked, in_dialog, language) if one_line(asked.q) else Panel(asked, in_dialog)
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


def _answered(searcher: Searcher, asked: SearchParameters, in_dialog: bool, language: str) -> Panel:
    results, text, is_half_typed = replace(asked, facets=True).find(
        searcher, is_entered=asked.page == 1, visitors_language=language
    )
    asked = replace(asked, typing=asked.typing or is_half_typed)
    panel = Panel(asked, in_dialog, results=results, counts=dict(results.facets or {}))

    def without(*names: str) -> Results:
        filters = {name: values for name, values in asked.filters.items() if name not in names}
        return searcher.search(text, 0, filters=filters, sort=asked.sort, facets=True)

    for name in islice(panel.chosen, _RECOUNTED_FACETS):
        panel.counts[name] = (without(name).facets or {}).get(name, {})
    if not results.total:
        panel.total_elsewhere = without(*panel.chosen).total if panel.chosen else 0
    elif asked.sort == "date":
        panel.left_out_by_order = searcher.search(text, 0, filters=asked.filters).total - results.total
    elif results.total > 1 and not in_dialog:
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
