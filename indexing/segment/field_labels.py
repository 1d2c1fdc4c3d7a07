"""One segment's field labels, by name and key. Reading them takes long where each page has its own values.

So they are kept with the segment, which outlasts a commit, and `field_table` only joins arrays.
"""

from bisect import bisect_left
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sitebee.indexing.page.fields import SEPARATOR, keys_of
from sitebee.indexing.runtime.arrays import Array
from sitebee.indexing.segment.forward import Forward


class KeyedLabels(NamedTuple):
    """Of one field. They run in parallel, in the order of the keys."""

    keys: Array  # of str
    spellings: Array  # of str
    numbers: Array  # places in the segment's labels


class FieldLabels:
    def __init__(self, forward: Forward) -> None:
        self.forward, self.labels = forward, forward.labels["field_values"]
        self._keyed: dict[str, KeyedLabels] = {}

    @cached_property
    def names(self) -> tuple[dict[str, int], Array]:
        """The number of each name, and of each label's name."""
        names = [label.partition(SEPARATOR)[0] for label in self.labels]
        numbers = {name: at for at, name in enumerate(dict.fromkeys(names))}
        return numbers, np.fromiter(map(numbers.__getitem__, names), np.int32, len(names))

    def keyed(self, name: str) -> KeyedLabels:
        """Only for one of its `names`."""
        if name not in self._keyed:
            numbers, start = np.flatnonzero(self.names[1] == self.names[0][name]), len(name + SEPARATOR)
            spellings = [self.labels[number][start:] for number in numbers.tolist()]
            keys = keys_of(name, spellings)
            order = np.array(sorted(range(len(keys)), key=keys.__getitem__), np.intp)
            texts = np.array([keys, spellings], object)[:, order]
            self._keyed[name] = KeyedLabels(texts[0], texts[1], numbers[order])
        return self._keyed[name]

    def has(self, name: str, key: str) -> bool:
        """Deleted pages count too."""
        return name in self.names[0] and place_of(key, self.keyed(name).keys) >= 0


def place_of(key: str, keys: Array) -> int:
    """Among sorted keys, or -1."""
    at = bisect_left(keys, key)
    return at if at < len(keys) and keys[at] == key else -1
