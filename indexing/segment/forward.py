"""Everything a search needs beside postings: columns, positions, names, spellings and the text itself.

It is one file for each segment: a MessagePack header, then large arrays that are read in place.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, Self

import msgspec
import numpy as np

from sitebee.indexing.runtime.arrays import Array
from sitebee.indexing.runtime.batches import chunks
from sitebee.indexing.runtime.packing import compress, decompress, pack

FIELD_SEPARATOR = "\x1f"
_RECORD_SEPARATOR = "\x1e"
_SLUG = "\1"  # stands for the end of a page's URL, which a directory would otherwise store twice
_PASSAGES_PER_BLOCK, _TITLES_PER_BLOCK = 16, 96
_ALIGNMENT = 8
# A search reads a few entries of these large columns, so they are not packed.
_IN_PLACE = ("section_text", "section_bounds")


class PassageWriter:
    """Compresses passages in small blocks, so that a snippet unpacks only what it shows."""

    def __init__(self) -> None:
        self.per_block = 0
        self._waiting: list[str] = []
        self._blocks: list[bytes] = []

    def add(self, records: list[str]) -> None:
        self._waiting += records
        if len(self._waiting) >= _TITLES_PER_BLOCK:
            # Titles are short, and need more company to compress.
            self.per_block = self.per_block or (_TITLES_PER_BLOCK if len(records) == 1 else _PASSAGES_PER_BLOCK)
            self._flush(len(self._waiting) // self.per_block * self.per_block)

    def blocks(self) -> list[bytes]:
        self.per_block = self.per_block or _PASSAGES_PER_BLOCK
        self._flush(len(self._waiting))
        return self._blocks

    def _flush(self, count: int) -> None:
        for start in range(0, count, self.per_block):
            block = _RECORD_SEPARATOR.join(self._waiting[start : start + self.per_block])
            self._blocks.append(compress(block.encode()))
        del self._waiting[:count]


class NameTable(NamedTuple):
    first_doc: int  # its entries count docs from here
    keys: Array  # sorted
    entries: Array  # doc << 8 | marks


class _Header(msgspec.Struct):
    columns: dict[str, tuple[str, memoryview]]  # dtype and compressed values
    labels: dict[str, list[str]]
    words: memoryview
    passages_per_block: int
    arrays: dict[str, tuple[str, int]] = {}  # dtype and length of those that follow the header


class Forward:
    def __init__(self, header: _Header, arrays: dict[str, Array]) -> None:
        self._header, self._arrays = header, arrays
        self.labels = header.labels
        self.occurrences = arrays["occurrences"]
        self.name_tables = [NameTable(0, arrays["name_keys"], arrays["name_entries"])]
        self._last_block = -1, b""  # a snippet often runs on into the next passage
        self._text, self._block_bounds = arrays["text"].data, arrays["block_bounds"].data.cast("B").cast("I")

    @classmethod
    def of(
        cls,
        columns: Mapping[str, Array],
        labels: dict[str, list[str]],
        spellings: Mapping[str, int],
        passages: PassageWriter,
        names: tuple[Array, Array],
        occurrences: Array,
        rests: Sequence[str],
    ) -> Self:
        words, blocks = sorted(spellings), passages.blocks()
        columns = {**columns, "word_count": np.array([spellings[word] for word in words], int)}
        header = _Header(
            {name: _pack_column(values) for name, values in columns.items() if name not in _IN_PLACE},
            labels,
            memoryview(compress("\n".join(words).encode())),
            passages.per_block,
        )
        arrays = {
            **{name: columns[name] for name in _IN_PLACE},
            "occurrences": occurrences,
            "name_keys": names[0],
            "name_entries": names[1],
            "block_bounds": np.cumsum([0, *map(len, blocks)], dtype=np.uint32),
            "text": np.frombuffer(b"".join(blocks), np.uint8),
        }
        rest_blocks = cls(header, arrays)._packed_rests(rests)
        arrays["rest_bounds"] = np.cumsum([0, *map(len, rest_blocks)], dtype=np.uint32)
        arrays["rests"] = np.frombuffer(b"".join(rest_blocks), np.uint8)
        return cls(header, arrays)

    @classmethod
    def from_buffer(cls, buffer: memoryview) -> Self:
        offset = 8 + int.from_bytes(buffer[:8])
        header = msgspec.msgpack.decode(buffer[8:offset], type=_Header)
        arrays = {}
        for name, (dtype, length) in header.arrays.items():
            offset += -offset % _ALIGNMENT
            arrays[name] = np.frombuffer(buffer, dtype, length, offset)
            offset += arrays[name].nbytes
        return cls(header, arrays)

    def pieces(self) -> list[bytes | memoryview]:
        """The file's contents."""
        self._header.arrays = {name: (values.dtype.str, len(values)) for name, values in self._arrays.items()}
        header = msgspec.msgpack.encode(self._header)
        pieces: list[bytes | memoryview] = [len(header).to_bytes(8), header]
        for values in self._arrays.values():
            pieces += (bytes(-sum(map(len, pieces)) % _ALIGNMENT), values.view(np.uint8).data)
        return pieces

    def column(self, name: str) -> Array:
        if name in _IN_PLACE:
            return self._arrays[name]
        dtype, packed = self._header.columns[name]
        planes = np.frombuffer(decompress(packed), np.uint8).reshape(np.dtype(dtype).itemsize, -1)
        return planes.T.copy().view(dtype).ravel()

    def words(self) -> str:
        """Sorted, one to a line. The column word_count says how often each occurs."""
        return decompress(self._header.words).decode()

    def passage(self, number: int) -> tuple[str, str]:
        """Its anchor and text. A page's first passage is its URL and title."""
        block, at = divmod(number, self._header.passages_per_block)
        label, _, text = self._block(block).split(b"\x1e", at + 1)[at].decode().partition(FIELD_SEPARATOR)
        return label, text

    def texts(self, start: int, end: int) -> list[str]:
        """Of a stretch of passages."""
        size = self._header.passages_per_block
        blocks = b"\x1e".join(map(self._block, range(start // size, (end - 1) // size + 1)))
        records = blocks.decode().split(_RECORD_SEPARATOR)[start % size :][: end - start]
        return [record.partition(FIELD_SEPARATOR)[2] for record in records]

    def rest(self, doc: int) -> str:
        """The words that a page is found by and that its passages lack. They are never shown."""
        block, at = divmod(doc, _TITLES_PER_BLOCK)
        start, end = self._arrays["rest_bounds"][block : block + 2]
        rest = msgspec.msgpack.decode(decompress(self._arrays["rests"][start:end].data), type=list[str])[at]
        return rest.replace(_SLUG, _slug(self.passage(self._url_passages.item(doc))[0]), 1)

    def labels_of(self, numbers: list[int]) -> list[str]:
        """The anchors or URLs of many passages, given in order."""
        found, current, records = [], -1, []
        for number in numbers:
            block, at = divmod(number, self._header.passages_per_block)
            if block != current:
                current, records = block, self._block(block).split(b"\x1e")
            found.append(records[at].partition(b"\x1f")[0].decode())
        return found

    @cached_property
    def _url_passages(self) -> Array:
        counts = self.column("passage_count").astype(np.int64)
        firsts: Array = counts.cumsum() - counts
        return firsts

    def _packed_rests(self, rests: Sequence[str]) -> list[bytes]:
        blocks = []
        for number, some in enumerate(chunks(rests, _TITLES_PER_BLOCK)):
            urls = self.labels_of(self._url_passages[number * _TITLES_PER_BLOCK :][: len(some)].tolist())
            blocks.append(pack([rest.replace(_slug(url), _SLUG, 1) for rest, url in zip(some, urls, strict=True)]))
        return blocks

    def _block(self, number: int) -> bytes:
        last, block = self._last_block
        if number != last:
            block = decompress(self._text[self._block_bounds[number] : self._block_bounds[number + 1]])
            self._last_block = number, block
        return block


def _slug(url: str) -> str:
    """The last step of its path, without a suffix. Never empty."""
    return url.partition("?")[0].rstrip("/").rpartition("/")[2].partition(".")[0] or "/"


def _pack_column(values: Array) -> tuple[str, memoryview]:
    if len(values) and values.min() >= 0 and values.max() < 2**32:
        values = values.astype(np.min_scalar_type(values.max()))
    # All first bytes, then all second bytes: the high ones hardly vary, and so compress away.
    return values.dtype.str, memoryview(compress(values.view(np.uint8).reshape(-1, values.itemsize).T.tobytes()))
