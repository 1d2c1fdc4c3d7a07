"""Counting searches in the background, so that it neither slows nor fails one.

A search that is not `typing` is counted as it is served, so visitors without JavaScript count. Scripts report the rest:

    POST /api/count?q=...&event=rest     the visitor stopped on this query, or pressed Enter on it in the dialog
    POST /api/count?q=...&event=click    the visitor opened one of its hits

Both take the search's own parameters (`site`, `language`, `type`, `version`, `filter`), have no body and answer 204,
so `navigator.sendBeacon` and `<a ping>` can send them. `event` defaults to `rest`. A click counts its search too.

The server makes the search again to learn what it found. It counts a visitor's search and click once an hour for the
same query and filters, so a script may report freely: after a reload, after Enter, or for each hit that is opened.
"""

import atexit
import logging
import re
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence

from starlette.requests import Request

from sitebee.indexing.store.database import Store
from sitebee.search.results import Results
from sitebee.settings import SitebeeError
from sitebee.settings.options import Options
from sitebee.web.analytics.popularity import (
    Outcome,
    Search,
    counted_filters,
    counted_form,
    forget_old_searches,
    save_searches,
)
from sitebee.web.serving.security import admission, is_from_allowed_origin, local_path, visitor_address

_ROBOT = re.compile(
    r"(?<!cu)bot\b|bot[/_-]|crawl|spider|slurp|scrapy|wget|archiver|preview|monitor|uptime|lighthouse"
    r"|externalhit|\+https?:"
)
_PAUSE_SECONDS = 0.5
_KEYSTROKE_SECONDS = 1
_RETRY_SECONDS = 5
_TIDY_SECONDS = 3600
_SECONDS_TO_STOP = 5
_MOST_WAITING = 50_000  # searches; while the store is away, the oldest give way

logger = logging.getLogger(__name__)


class SearchCounter:
    def __init__(self, options: Options, store: Callable[[], Store]) -> None:
        self._options, self._store = options, store
        self._arrived: deque[Search] = deque(maxlen=_MOST_WAITING)
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None

    def add(
        self,
        request: Request,
        typed: str,
        filters: dict[str, list[str]],
        results: Results,
        *,
        is_half_typed: bool = False,
        is_clicked: bool = False,
    ) -> None:
        """Call it on the event loop. It only appends to a queue."""
        outcome, is_clicked = _outcome(results, is_half_typed), is_clicked and results.total > 0
        if is_half_typed and outcome is Outcome.PREFIX and not is_clicked:
            return  # a pause in the middle of a word
        if not (_is_deliberate(request, self._options) and (query := counted_form(typed))):
            return
        address, chosen = visitor_address(request), counted_filters(filters)
        browser, is_staff = _browser(request), bool(admission(request))
        self._arrived.append(Search(query, address, outcome, time.time(), chosen, browser, is_clicked, is_staff))
        if self._thread is None:
            self._stopping.clear()
            self._thread = threading.Thread(target=self._keep_saving, name="counter", daemon=True)
            self._thread.start()
            atexit.register(self.close)

    def close(self) -> None:
        """Saves what is waiting."""
        if thread := self._thread:
            self._stopping.set()
            thread.join(_SECONDS_TO_STOP)
            self._thread = None
            atexit.unregister(self.close)

    def _keep_saving(self) -> None:
        waiting: list[Search] = []
        pause, tidy_at, is_last = _PAUSE_SECONDS, 0.0, False
        while not is_last:
            is_last = self._stopping.wait(pause)
            waiting += [self._arrived.popleft() for _ in range(len(self._arrived))]
            waiting = without_half_typed(waiting[-_MOST_WAITING:])
            # The newest may yet turn out to be half-typed.
            settled = sum(is_last or search.at < time.time() - _KEYSTROKE_SECONDS for search in waiting)
            if not settled:
                continue
            try:
                save_searches(self._store(), waiting[:settled])
                waiting, pause = waiting[settled:], _PAUSE_SECONDS
                if time.monotonic() > tidy_at:
                    forget_old_searches(self._store())
                    tidy_at = time.monotonic() + _TIDY_SECONDS
            except (SitebeeError, OSError) as error:
                if pause == _PAUSE_SECONDS:
                    logger.warning("Searches cannot be counted for now: %s", error)
                pause = _RETRY_SECONDS


def without_half_typed(searches: Sequence[Search]) -> list[Search]:
    """Drop a search whose last word its visitor went on with at once, for clients that do not say `typing`."""
    kept: list[Search] = []
    following: dict[str, Search] = {}
    for search in reversed(searches):
        later, following[search.address] = following.get(search.address), search
        is_soon = later is not None and later.at - search.at < _KEYSTROKE_SECONDS
        goes_on = later and later.query.startswith(search.query) and later.query[len(search.query) :][:1].strip()
        if search.is_clicked or not (is_soon and goes_on):
            kept.append(search)
    return kept[::-1]


def _outcome(results: Results, is_half_typed: bool) -> Outcome:
    if not results.total:
        return Outcome.NOTHING
    if results.suggestion and not is_half_typed:
        return Outcome.CORRECTED
    if not any(hit.complete or hit.pinned for hit in results.hits):
        return Outcome.PARTIAL
    return Outcome.PREFIX if is_half_typed or results.prefixes else Outcome.FOUND


def _browser(request: Request) -> str:
    """Empty for a program that calls the API, which may do so for many people."""
    agent = request.headers["user-agent"]
    return "" if local_path(request.scope) == "/api/search" and not agent.startswith("Mozilla/") else agent[:300]


def _is_deliberate(request: Request, options: Options) -> bool:
    """Not a robot's, a browser's guess or a reload, and not one that another site has made its visitors send."""
    headers = request.headers
    agent = headers.get("user-agent", "").lower()
    if request.method == "HEAD" or not agent or _ROBOT.search(agent) or "sec-purpose" in headers:
        return False
    if "text/html" in headers.get("accept", "") and headers.get("cache-control") in ("max-age=0", "no-cache"):
        return False
    if headers.get("sec-fetch-dest") == "document":
        return True
    return is_from_allowed_origin(request, options)
