"""What the handlers of one app share."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from starlette.requests import Request

from indexing.store.database import Store
from search.searcher import Searcher
from search.web.counting import SearchCounter
from search.web.suggestions import Suggestions
from settings.options import Options

# A local search is all computing, and more threads would only fight over the interpreter. A remote one waits.
_LOCAL_THREADS, _REMOTE_THREADS = 2, 32
T = TypeVar("T")


class Backend:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.searcher = Searcher(options, public_only=True)
        self.counter = SearchCounter(self.store)
        self.suggestions = Suggestions(self.searcher, self.store)
        self._threads = ThreadPoolExecutor(_REMOTE_THREADS if options.opensearch_url else _LOCAL_THREADS, "search")
        self._store: Store | None = None
        self._opening_store = threading.Lock()

    def store(self) -> Store:
        """Opened, or made, on first need. Searches work without it."""
        with self._opening_store:
            self._store = self._store or Store(self.options, create=True)
            return self._store

    async def in_search_thread(self, work: Callable[[], T]) -> T:
        """These threads never wait for the store, so a busy database holds up no search."""
        return await asyncio.get_running_loop().run_in_executor(self._threads, work)

    def close(self) -> None:
        self.counter.close()
        self.searcher.close()
        if self._store:
            self._store.close()


def backend_of(request: Request) -> Backend:
    backend: Backend = request.app.state.backend
    return backend
