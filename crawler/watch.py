"""`sitebee recrawl --watch`: starts a run, as a child process, whenever sites are due.

Another child stays loaded to refresh the pages that are asked for over HTTP.
"""

import math
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from sitebee.crawler.job import Job
from sitebee.crawler.runner import run_here, stop_with_parent
from sitebee.indexing.runtime.collector import collect_seldom
from sitebee.indexing.runtime.workers import python_command
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.declarations import apply_declarations
from sitebee.indexing.store.leases import due_sites, free_leases_of_the_dead
from sitebee.indexing.store.refreshes import waiting_sites
from sitebee.indexing.store.sites import ask_for_full_visit
from sitebee.settings import SitebeeError, StoreError
from sitebee.settings.options import Options
from sitebee.settings.reloading import ReloadedOptions

_RECRAWL = "from sitebee.crawler.watch import recrawl; recrawl()"
_REFRESH = "from sitebee.crawler.watch import serve_refreshes; serve_refreshes()"
_REFRESHER_PAUSE = 10  # between starts, for one that fails at once
_LOCK = "watch"
_POLL_SECONDS = 1
_MOST_RUNS = 3
_LONGEST_PAUSE = 600
_SECONDS_TO_STOP = 20


def watch(options: Options, *, revisit_all: bool = False) -> None:
    """Until SIGTERM or Ctrl-C. A long run does not hold up other sites."""
    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    with Store(options, create=True) as store:
        if revisit_all:
            ask_for_full_visit(store)
        _watch_until(stopping, store)


@contextmanager
def watching(options: Options) -> Iterator[None]:
    """Watches from another thread while the block runs."""
    stopping = threading.Event()
    with Store(options, create=True) as store:
        thread = threading.Thread(target=_watch_until, args=(stopping, store), name="watch")
        thread.start()
        try:
            yield
        finally:
            stopping.set()
            thread.join()


def is_watched(store: Store) -> bool:
    """Whether any process, on any node, is watching for sites that fall due."""
    lock = store.lock(_LOCK)
    is_free = lock.try_acquire()
    if is_free:
        lock.release()
    return not is_free


def _watch_until(stopping: threading.Event, store: Store) -> None:
    with closing(_Watcher(store)) as watcher:
        while not stopping.is_set():
            watcher.start_run_if_needed()
            watcher.keep_refresher()
            stopping.wait(_POLL_SECONDS)


def recrawl() -> None:
    """One run, in a process of its own, for the job that comes on its input."""
    collect_seldom()
    try:
        report = run_here(pickle.load(sys.stdin.buffer))
    except SitebeeError as error:
        sys.exit(f"sitebee: {error}")
    report.show()
    sys.exit(not report.ok)


def serve_refreshes() -> None:
    """Until SIGTERM, or until its input ends, as when the watcher is killed."""
    job = pickle.load(sys.stdin.buffer)
    stop_with_parent()
    try:
        run_here(job)
    except SitebeeError as error:
        sys.exit(f"sitebee: {error}")


class _Watcher:
    def __init__(self, store: Store) -> None:
        self._store, self._reloaded = store, ReloadedOptions(store.options)
        self._applied: Options | None = None
        self._remarks: list[str] | None = None  # None while the declared sites are not applied
        # With when each began, and the sites that it has yet to take.
        self._runs: dict[subprocess.Popen[bytes], tuple[float, set[int]]] = {}
        self._next_start, self._setbacks = -math.inf, 0
        self._sign_of_life, self._shows_life = store.lock(_LOCK), False
        self._refresher: subprocess.Popen[bytes] | None = None
        self._refreshers_options, self._refresher_due = store.options, -math.inf

    def keep_refresher(self) -> None:
        """Loading takes a second, so with an API token one stands by. Without, another process may have the token."""
        options = self._store.options
        if self._refresher and (self._refresher.poll() is not None or options != self._refreshers_options):
            self._refresher_due = self._refresher_due if self._refresher.returncode is not None else -math.inf
            self._stop_refresher()
        if self._refresher or self._remarks is None or time.monotonic() < self._refresher_due:
            return
        with suppress(StoreError):  # which the search for due sites reports
            if options.api_token or waiting_sites(self._store):
                self._refreshers_options, self._refresher_due = options, time.monotonic() + _REFRESHER_PAUSE
                self._refresher = child = subprocess.Popen(
                    python_command(_REFRESH), stdin=subprocess.PIPE, process_group=0
                )
                assert child.stdin
                with suppress(BrokenPipeError):
                    pickle.dump(Job(options, serves_refreshes=True, remarks=[]), child.stdin)
                    child.stdin.flush()

    def _stop_refresher(self) -> None:
        """Its requests stay in the store until they are done."""
        child, self._refresher = self._refresher, None
        if child and child.stdin:
            with suppress(BrokenPipeError):
                child.stdin.close()
            try:
                child.wait(_SECONDS_TO_STOP)
            except subprocess.TimeoutExpired:
                child.kill()

    def start_run_if_needed(self) -> None:
        try:
            # Of several watchers one has the lock, and another takes it when that one ends.
            self._shows_life = self._shows_life or self._sign_of_life.try_acquire()
            if (options := self._reloaded.current()) != self._applied:
                self._applied = self._store.options = options
                self._remarks = None
                self._remarks = apply_declarations(self._store)
            free_leases_of_the_dead(self._store)
            due = set(due_sites(self._store, now := time.time(), only_free=True))
            for began, untaken in self._runs.values():
                # A site that was visited and has fallen due again, all between two looks, needs another run.
                untaken &= due
                untaken.intersection_update(due_sites(self._store, began) if untaken else ())
        except SitebeeError as error:
            print(f"sitebee: {error}", file=sys.stderr)
            if isinstance(error, StoreError):  # it may pass, and PostgreSQL's lock may have gone with it
                self._sign_of_life.release()
                self._applied, self._shows_life = None, False
            return
        for run, (_, untaken) in list(self._runs.items()):
            if run.poll() is not None:
                del self._runs[run]
                # A run that failed without taking its sites, as on a full disk, would fail again at once.
                self._setbacks = self._setbacks + 1 if run.returncode and untaken else 0
                self._next_start = time.monotonic() + min(2**self._setbacks - 1, _LONGEST_PAUSE)
        # Any run also mends the index and catches it up, so now and then one starts with nothing due.
        is_idle = not self._runs and time.monotonic() - self._next_start > _LONGEST_PAUSE
        is_needed = due.difference(*(untaken for _, untaken in self._runs.values())) or is_idle
        if is_needed and len(self._runs) < _MOST_RUNS and time.monotonic() >= self._next_start:
            run = subprocess.Popen(python_command(_RECRAWL), stdin=subprocess.PIPE, process_group=0)
            self._runs[run] = now, due
            assert run.stdin
            with suppress(BrokenPipeError), run.stdin:
                pickle.dump(Job(self._store.options, is_watchers=True, remarks=self._remarks), run.stdin)
            self._next_start = time.monotonic()

    def close(self) -> None:
        self._sign_of_life.release()
        for run in self._runs:
            run.terminate()
        self._stop_refresher()
        deadline = time.monotonic() + _SECONDS_TO_STOP
        for run in self._runs:
            try:
                run.wait(max(deadline - time.monotonic(), 0))
            except subprocess.TimeoutExpired:
                run.kill()
