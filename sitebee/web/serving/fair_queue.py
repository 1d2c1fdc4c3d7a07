"""Threads that visitors take turns on, so that one visitor's slow searches hold up nobody else."""

import threading
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

MOST_WAITING, MOST_WAITING_EACH = 400, 200
T = TypeVar("T")


class QueueFull(Exception):
    pass


class _Job(NamedTuple):
    future: Future[Any]
    work: Callable[[], Any]


class FairQueue:
    def __init__(self, threads: int, name: str) -> None:
        self._threads, self._idle = ThreadPoolExecutor(threads, name), threads
        self._most_running_each = threads - max(threads // 4, 1)  # some are always left for others
        self._waiting: dict[str, deque[_Job]] = {}  # by visitor, in the order of their turns
        self._waiting_count = 0
        self._running = Counter[str]()
        self._lock = threading.RLock()

    def submit(self, visitor: str, work: Callable[[], T]) -> Future[T]:
        """Cancelling the future drops work that has not begun. It fails with QueueFull if there is no room."""
        job = _Job(Future(), work)
        # Naming `job` here would tie the future to itself, and keep its result until the next garbage collection.
        job.future.add_done_callback(lambda done: self._remove(visitor, _Job(done, work)) if done.cancelled() else None)
        with self._lock:
            queue = self._waiting.setdefault(visitor, deque())
            queue.append(job)
            self._waiting_count += 1
            if len(queue) > MOST_WAITING_EACH or self._waiting_count > MOST_WAITING:
                self._refuse_one()
            if self._idle and self._running[visitor] < self._most_running_each:
                self._idle -= 1
                self._threads.submit(self._work)
        return job.future

    def _refuse_one(self) -> None:
        """The newest job of the visitor who has the most."""
        visitor, queue = max(reversed(self._waiting.items()), key=lambda entry: len(entry[1]))
        self._remove(visitor, job := queue[-1])
        if job.future.set_running_or_notify_cancel():
            job.future.set_exception(QueueFull())

    def _remove(self, visitor: str, job: _Job) -> None:
        with self._lock:
            if job in (queue := self._waiting.get(visitor, deque())):
                queue.remove(job)
                self._waiting_count -= 1
                if not queue:
                    del self._waiting[visitor]

    def _work(self) -> None:
        while turn := self._next_turn():
            visitor, job = turn
            if job.future.set_running_or_notify_cancel():
                try:
                    job.future.set_result(job.work())
                except BaseException as error:
                    job.future.set_exception(error)
            with self._lock:
                self._running -= Counter([visitor])
                if visitor in self._waiting:
                    self._waiting[visitor] = self._waiting.pop(visitor)  # to the back of the line

    def _next_turn(self) -> tuple[str, _Job] | None:
        with self._lock:
            for visitor, queue in self._waiting.items():
                if self._running[visitor] < self._most_running_each:
                    self._running[visitor] += 1
                    self._remove(visitor, job := queue[0])
                    return visitor, job
            self._idle += 1
            return None
