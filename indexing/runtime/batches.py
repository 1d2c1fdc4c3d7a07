"""Cutting work into batches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

_MAX_PARAMETERS = 900
T = TypeVar("T")


def chunks(values: Sequence[T], size: int = _MAX_PARAMETERS) -> Iterator[Sequence[T]]:
    """By default, slices short enough for an IN clause."""
    return (values[start : start + size] for start in range(0, len(values), size))


def batches(items: Iterable[T], bytes_of: Callable[[T], int], most_items: int, most_bytes: int) -> Iterator[list[T]]:
    """A batch ends with the item that reaches either limit."""
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += bytes_of(item)
        if len(batch) == most_items or size >= most_bytes:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
