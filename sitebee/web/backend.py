"""What the handlers of one app share."""

import asyncio
import threading
from collections.abc import Callable
from copy import copy
from typing import TypeVar

from starlette.requests import ClientDisconnect, Request

from sitebee.indexing.store.database import Store
from sitebee.search.searcher import Searcher
from sitebee.settings.options import Options
from sitebee.web.analytics.counting import SearchCounter
from sitebee.web.analytics.suggestions import Suggestions
from sitebee.web.follow_up import FollowUp
from sitebee.web.serving.fair_queue import FairQueue, QueueFull
from sitebee.web.serving.rate_limit import TooManyRequests
from sitebee.web.serving.security import admission, subscriber, visitor_address
from sitebee.web.tables import WebStore

# A local search is all computing, and more threads would only fight over the interpreter. A remote one waits.
_LOCAL_THREADS, _REMOTE_THREADS = 2, 32
UNAVAILABLE = "Search is unavailable. The server's log says why."
T = TypeVar("T")


class _LazyStore:
    """Call it for the store, which is opened, or made, on first need. Searches work without it."""

    def __init__(self, options: Options) -> None:
        self._options, self._opening = options, threading.Lock()
        self._store: Store | None = None

    def __call__(self) -> Store:
        with self._opening:
            self._store = self._store or WebStore(self._options, create=True)
            return self._store

    def close(self) -> None:
        if self._store:
            self._store.close()


class Backend:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.searcher = Searcher(options, public_only=True)
        self.store = _LazyStore(options)
        self.counter = SearchCounter(options, self.store)
        self.suggestions = Suggestions(self.searcher, self.store)
        self.follow_up = FollowUp(self.store)
        self._health_checks = FairQueue(2, "health")
        self._searches = FairQueue(_REMOTE_THREADS if options.opensearch_url else _LOCAL_THREADS, "search")
        self._assistants = FairQueue(_REMOTE_THREADS if options.opensearch_url else _LOCAL_THREADS, "assistant")
        self.for_staff = self._with_private_pages() if options.staff_password or options.staff_header else self

    def _with_private_pages(self) -> "Backend":
        """It shares the threads, the store and the counts."""
        twin = copy(self)
        twin.searcher = Searcher(self.options, masked=True)
        twin.suggestions = Suggestions(twin.searcher, self.store)
        return twin

    async def in_search_thread(self, request: Request, work: Callable[[], T]) -> T:
        """These threads never wait for the store, so a busy database holds up no search."""
        return await _in_turn(self._searches, request, work)

    async def in_assistant_thread(self, request: Request, work: Callable[[], T]) -> T:
        """Assistants read whole pages from the store, so they queue apart from people's searches."""
        return await _in_turn(self._assistants, request, work)

    async def page_count(self, request: Request) -> int:
        """For health checks, which wait behind no search."""
        return await _in_turn(self._health_checks, request, lambda: self.searcher.page_count)

    def close(self) -> None:
        self.counter.close()
        self.follow_up.close()
        self.searcher.close()
        if self.for_staff is not self:
            self.for_staff.searcher.close()
        self.store.close()


async def _in_turn(queue: FairQueue, request: Request, work: Callable[[], T]) -> T:
    result = asyncio.wrap_future(queue.submit(subscriber(visitor_address(request)), work))
    watcher = asyncio.create_task(_cancel_on_disconnect(request, result))
    try:
        return await result
    except QueueFull:
        raise TooManyRequests(1) from None
    except asyncio.CancelledError:
        if watcher.done():
            raise ClientDisconnect from None
        raise
    finally:
        watcher.cancel()


async def _cancel_on_disconnect(request: Request, result: asyncio.Future[T]) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        await asyncio.sleep(0)  # a body means nothing to a search
    result.cancel()


def backend_of(request: Request) -> Backend:
    """Its searcher and suggestions show what this request may see."""
    backend: Backend = request.app.state.backend
    return backend.for_staff if admission(request) else backend
