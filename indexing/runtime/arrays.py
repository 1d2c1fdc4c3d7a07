"""NumPy arrays of any type, and runs within them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def spread(starts: Array, counts: Array) -> Array:
    """All of range(start, start + count), for each pair in turn."""
    ends = counts.cumsum()
    indices: Array = (starts - ends + counts).repeat(counts)
    indices += np.arange(len(indices))
    return indices


def run_bounds(values: Array) -> Array:
    """Where each run of equal values begins, and where the last one ends."""
    begins = np.empty(len(values) + 1, bool)
    begins[0] = begins[-1] = True
    np.not_equal(values[1:], values[:-1], begins[1:-1])
    return begins.nonzero()[0]
