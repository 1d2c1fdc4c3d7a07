"""Popular queries that are fit to show, and completions."""

import asyncio
import logging
import time
from collections.abc import Callable
from itertools import islice

from sitebee.indexing.store.database import Store
from sitebee.search.query.filters import Filters
from sitebee.search.query.parser import Text, parse
from sitebee.search.searcher import Searcher
from sitebee.settings import SitebeeError
from sitebee.web.analytics.popularity import QueryCount, counted_form, shared_queries

_CANDIDATES = 2000
_PATIENCE_SECONDS = 0.1
_FRESH_SECONDS = 1
_REST_FACTOR = 50  # ranking a long history may take a fiftieth of the time
_TRIES_PER_PLACE = 3

logger = logging.getLogger(__name__)


class Suggestions:
    def __init__(self, searcher: Searcher, store: Callable[[], Store]) -> None:
        self._searcher, self._store = searcher, store
        self._ranking: list[QueryCount] = []
        self._stale_at = 0.0

    async def refresh(self) -> None:
        """Reread the ranking if it is old. If the store is slow, the old one serves meanwhile."""
        if time.monotonic() > self._stale_at:
            self._stale_at = float("inf")
            reading = asyncio.get_running_loop().run_in_executor(None, self._read_ranking)
            await asyncio.wait([reading], timeout=_PATIENCE_SECONDS)

    def popular(self, limit: int, filters: Filters, start: str = "") -> list[QueryCount]:
        matching = (count for count in self._ranking if count.query.startswith(start) and count.query != start)
        tried = islice(matching, _TRIES_PER_PLACE * limit)
        return list(islice((count for count in tried if self._is_answered(count.query, filters)), limit))

    def completions(self, typed: str, limit: int, filters: Filters) -> list[str]:
        """Popular queries first, then words from the index. Each finds a page within the filters."""
        if not (whole := counted_form(typed)):
            return []
        start = whole + " " * typed[-1].isspace()
        found = {count.query: count.query for count in self.popular(limit, filters, start)}
        for completion in self._searcher.complete(typed, limit + 1, filters=filters):
            found.setdefault(completion.lower(), completion)
        found.pop(whole, None)
        return list(found.values())[:limit]

    def _is_answered(self, query: str, filters: Filters) -> bool:
        """Whether one public page has all of it, today. So nothing of a removed or private site is shown."""
        # Sorting by date leaves out partial matches if there is a complete one.
        results = self._searcher.search(query, 1, filters=filters, sort="date", snippets=False)
        return any(hit.complete for hit in results.hits) and not (results.suggestion or results.prefixes)

    def _read_ranking(self) -> None:
        started = time.monotonic()
        try:
            self._ranking = [count for count in shared_queries(self._store(), _CANDIDATES) if _is_plain(count.query)]
        except SitebeeError as error:
            logger.debug("No popular queries: %s", error)
        finally:
            now = time.monotonic()
            self._stale_at = now + min(max(_FRESH_SECONDS, _REST_FACTOR * (now - started)), 60)


def _is_plain(query: str) -> bool:
    """An excluded word or a filter could carry any message past the test of finding a page."""
    return all(
        not expression.negated and isinstance(expression.options[0], Text) for expression in parse(query).expressions
    )
