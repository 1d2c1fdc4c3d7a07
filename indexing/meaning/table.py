"""Vectors as they are stored, a byte for each dimension, and many pages' vectors as one table to search."""

from collections.abc import Sequence
from typing import Self

import msgspec
import numpy as np

from sitebee.indexing.runtime.arrays import Array

OPENING = 4  # a page's first excerpts, which together say what it is about
_LEVELS = 127  # on each side of zero


class Embedded(msgspec.Struct, array_like=True, gc=False):
    """One excerpt. A page's are stored as a list."""

    text_hash: int
    passage: int
    vector: bytes


class Shard(msgspec.Struct, array_like=True, gc=False):
    """The stored excerpts of some pages, in order of id, by one model."""

    model: str
    fingerprint: int
    page_ids: list[int]
    counts: list[int]  # of each page's excerpts
    passages: list[int]
    vectors: bytes
    lengths: bytes  # float32, of each vector
    shares: bytes  # float32: with these, a page's opening vectors add up to one of length 1

    @classmethod
    def of(cls, model: str, fingerprint: int, pages: dict[int, bytes]) -> Self:
        by_page = list(map(decoded, pages.values()))
        every = [excerpt for excerpts in by_page for excerpt in excerpts]
        passages, vectors = [excerpt.passage for excerpt in every], b"".join(excerpt.vector for excerpt in every)
        counts = np.array(list(map(len, by_page)))
        rows, firsts = np.frombuffer(vectors, np.int8).reshape(len(every), -1), counts.cumsum() - counts
        lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows, dtype=np.int32).clip(1), dtype=np.float32)
        is_opening = np.arange(len(every)) - firsts.repeat(counts) < OPENING
        sums = np.add.reduceat(rows * (is_opening / lengths)[:, None], firsts)
        shares = is_opening / np.linalg.norm(sums, axis=1).clip(1).repeat(counts)
        columns = passages, vectors, lengths.tobytes(), shares.tobytes()
        return cls(model, fingerprint, list(pages), counts.tolist(), *columns)


class Table:
    def __init__(self, shards: Sequence[Shard]) -> None:
        """There is at least one shard, and they are in order and of one model."""
        self.model, self.fingerprint = shards[0].model, shards[0].fingerprint
        self.page_ids = np.concatenate([shard.page_ids for shard in shards])
        self.bounds = np.append(0, np.concatenate([shard.counts for shard in shards]).cumsum())  # of each page's rows
        self.passages = np.concatenate([shard.passages for shard in shards])
        self._parts = [np.frombuffer(shard.vectors, np.int8).reshape(len(shard.passages), -1) for shard in shards]
        self._lengths = np.frombuffer(b"".join(shard.lengths for shard in shards), np.float32)
        self.shares = np.frombuffer(b"".join(shard.shares for shard in shards), np.float32)

    def products(self, query: Array) -> Array:
        """With each row, taken to have length 1. The sums are of integers, so a page scores the same in any table."""
        levels = np.frombuffer(quantised(query), np.int8)
        sums = np.concatenate([np.einsum("ij,j->i", part, levels, dtype=np.int32) for part in self._parts])
        step = float(np.abs(query).max()) / _LEVELS
        products: Array = sums.astype(np.float32) * step / self._lengths
        return products


def quantised(vector: Array) -> bytes:
    levels: Array = np.rint(vector * (_LEVELS / max(np.abs(vector).max(), 1e-12)))
    return levels.astype(np.int8).tobytes()


def decoded(excerpts: bytes) -> list[Embedded]:
    return msgspec.msgpack.decode(excerpts, type=list[Embedded])
