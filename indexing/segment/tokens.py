"""A number for each token of a text, without making a Python object of each."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from sitebee.indexing.runtime.arrays import Array

_CHUNK = 2**16  # bytes of text at a time, so that the temporaries stay in the processor's cache
_SLOT_BITS = 16
_KEY = np.dtype("V16")  # a token's first bytes, padded with zeros
_KEY_MASKS = (0xFF * np.tri(_KEY.itemsize + 1, _KEY.itemsize, -1, np.uint8)).view(_KEY).ravel()  # by length
_SCRAMBLER = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing


class TokenNumbering:
    """A dict decides the numbers. A table of recent short tokens, which NumPy reads, answers nine lookups in ten."""

    def __init__(self, known: dict[bytes, int], next_number: Callable[[], int]) -> None:
        self.by_token = defaultdict(next_number, known)
        self._recent_keys, self._recent_numbers = np.zeros(2**_SLOT_BITS, _KEY), np.zeros(2**_SLOT_BITS, np.int32)
        self._waiting, self._numbers = bytearray(b" "), bytearray()

    def add(self, text: bytes) -> None:
        """Only spaces part its tokens, and it holds no NUL."""
        self._waiting += text + b" "
        if len(self._waiting) >= _CHUNK:
            self._flush()

    def take(self) -> Array:
        """The numbers of all the tokens that were added, in order."""
        self._flush()
        numbers, self._numbers = self._numbers, bytearray()
        return np.frombuffer(numbers, np.int32)

    def _flush(self) -> None:
        text, self._waiting = bytes(self._waiting) + b" " * _KEY.itemsize, bytearray(b" ")
        is_space = np.frombuffer(text, np.uint8) == ord(" ")
        edges = np.flatnonzero(is_space[1:] != is_space[:-1]) + 1
        starts, ends = edges[::2], edges[1::2]
        lengths = ends - starts
        key_at = np.ndarray(len(text) - _KEY.itemsize + 1, _KEY, text, strides=(1,))
        halves = key_at[starts].view(np.uint64) & _KEY_MASKS.take(lengths, mode="clip").view(np.uint64)
        slots = ((halves[::2] + 31 * halves[1::2]) * _SCRAMBLER >> 64 - _SLOT_BITS).view(np.int64)
        numbers, changes = self._recent_numbers.take(slots), self._recent_keys.take(slots).view(np.uint64) ^ halves

        missed = np.flatnonzero((changes[::2] | changes[1::2] != 0) | (lengths >= _KEY.itemsize))
        by_token, bounds = self.by_token, zip(starts[missed].tolist(), ends[missed].tolist(), strict=True)
        numbers[missed] = [by_token[text[start:end]] for start, end in bounds]
        self._recent_keys[slots[missed]] = halves.view(_KEY)[missed]
        self._recent_numbers[slots[missed]] = numbers[missed]
        self._numbers += numbers.data
