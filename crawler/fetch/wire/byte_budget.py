"""A number of bytes that tasks share."""

import asyncio
from collections import deque
from typing import Self


class Budget:
    """First come, first served. A share that is larger than the whole is granted when it can be the only one."""

    def __init__(self, limit: int) -> None:
        self.limit, self.used = limit, 0
        self._waiting: deque[tuple[int, asyncio.Future[None]]] = deque()

    def try_take(self, size: int) -> bool:
        if self._waiting or self.used + size > self.limit:
            return False
        self.used += size
        return True

    async def take(self, size: int) -> None:
        """A task that waits while it holds a share of the same budget may wait for ever."""
        if self.try_take(size):
            return
        self._waiting.append((size, turn := asyncio.get_running_loop().create_future()))
        self._grant()
        try:
            await turn
        except asyncio.CancelledError:
            self.give_back(0 if turn.cancelled() else size)
            raise

    def give_back(self, size: int) -> None:
        self.used -= size
        self._grant()

    def _grant(self) -> None:
        while self._waiting:
            size, turn = self._waiting[0]
            if not turn.cancelled():
                if self.used and self.used + size > self.limit:
                    return
                self.used += size
                turn.set_result(None)
            self._waiting.popleft()


class Share:
    """What one task holds of one budget at a time, at most until its `with` block ends."""

    __slots__ = ("_budget", "size")

    def __init__(self) -> None:
        self._budget: Budget | None = None
        self.size = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.shrink(0)

    async def take(self, budget: Budget, size: int) -> None:
        self.shrink(0)
        await budget.take(size)
        self._budget, self.size = budget, size

    def shrink(self, size: int) -> None:
        if self._budget and size < self.size:
            self._budget.give_back(self.size - size)
            self.size = size
