"""A cache that keeps what was used last, up to a total size."""

from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class LruCache(Generic[T]):
    def __init__(self, limit: int) -> None:
        self._free = limit
        self._kept: OrderedDict[Hashable, tuple[T, int]] = OrderedDict()

    def get(self, key: Hashable) -> T | None:
        if key not in self._kept:
            return None
        self._kept.move_to_end(key)
        return self._kept[key][0]

    def pop(self, key: Hashable) -> T | None:
        value, size = self._kept.pop(key, (None, 0))
        self._free += size
        return value

    def put(self, key: Hashable, value: T, size: int = 1) -> None:
        self.pop(key)
        self._kept[key], self._free = (value, size), self._free - size
        while self._free < 0:
            self._free += self._kept.popitem(last=False)[1][1]
