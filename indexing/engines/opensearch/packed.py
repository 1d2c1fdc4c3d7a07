"""What OpenSearch keeps of a page for our own ranking, in three parts, so that a search fetches little.

Every candidate brings its `head` and the query's share of its `postings`. Only a hit brings its `body`.
"""

from binascii import a2b_base64, b2a_base64
from collections.abc import Iterable
from zlib import crc32

import msgspec
import numpy as np

from sitebee.indexing.engines.opensearch.client import Json
from sitebee.indexing.runtime.arrays import Array, spread
from sitebee.indexing.runtime.batches import chunks
from sitebee.indexing.runtime.packing import compress, decompress
from sitebee.indexing.segment.columns import HIT_COLUMNS, LABELS, NUMBERS
from sitebee.indexing.segment.forward import FIELD_SEPARATOR, Forward
from sitebee.indexing.segment.inversion import Inverted

_PASSAGES_PER_BLOCK = 64
WORD = "<u4"

# `postings` is 32-bit words: the number of entries, their sorted keys, their bounds, and the entries.
# This runs in OpenSearch. It gives the length in words of each wanted entry, and then those entries.
_EXCERPT = """
int word(byte[] bytes, int at) {
  return bytes[at] & 255 | (bytes[at + 1] & 255) << 8 | (bytes[at + 2] & 255) << 16 | bytes[at + 3] << 24;
}
BytesRef postings = doc['postings'].value;
byte[] bytes = postings.bytes;
List wanted = params.keys;
int count = word(bytes, postings.offset), keys = postings.offset + 4;
int bounds = keys + 4 * count, entries = bounds + 4 * count + 4;
int[] starts = new int[wanted.size()], lengths = new int[wanted.size()];
int total = starts.length;
for (int n = 0; n < starts.length; n++) {
  int key = wanted.get(n), low = 0, high = count;
  while (low < high) {
    int middle = (low + high) >>> 1;
    if (word(bytes, keys + 4 * middle) < key) { low = middle + 1; } else { high = middle; }
  }
  if (low < count && word(bytes, keys + 4 * low) == key) {
    starts[n] = word(bytes, bounds + 4 * low);
    lengths[n] = word(bytes, bounds + 4 * low + 4) - starts[n];
    total += lengths[n];
  }
}
byte[] found = new byte[4 * total];
int filled = 4 * starts.length;
for (int n = 0; n < starts.length; n++) {
  for (int shift = 0; shift < 4; shift++) { found[4 * n + shift] = (byte) (lengths[n] >> 8 * shift); }
  System.arraycopy(bytes, entries + 4 * starts[n], found, filled, 4 * lengths[n]);
  filled += 4 * lengths[n];
}
return Base64.getEncoder().encodeToString(found);
"""


class UrlEntry(msgspec.Struct, array_like=True, gc=False):
    url: str
    title: str
    labels: list[str]  # one for each of LABELS


class PackedHead(msgspec.Struct, array_like=True, gc=False):
    """A page and its exact copies, which are a doc each."""

    url_entries: list[UrlEntry]
    numbers: bytes  # a row of NUMBERS for each
    field_labels: list[str]
    field_amounts: bytes
    field_forms: bytes
    passage_length_type: str
    passage_lengths: bytes
    passage_traits: bytes
    body_checksum: int  # the page may change between two requests


class Body(msgspec.Struct, array_like=True, gc=False):
    """Compressed in parts, so that a snippet unpacks only what it shows."""

    blocks: list[bytes]
    columns: list[bytes]  # one for each of HIT_COLUMNS

    def passage(self, number: int) -> tuple[str, str]:
        block, at = divmod(number, _PASSAGES_PER_BLOCK)
        record = decompress(self.blocks[block]).split(b"\x1e", at + 1)[at]
        label, _, text = record.decode().partition(FIELD_SEPARATOR)
        return label, text


class Candidate(msgspec.Struct, gc=False):
    page_id: int
    group: int  # its set of copies and versions
    head: PackedHead
    excerpt: bytes  # of its postings


class Lookups:
    """The terms and names that a query looks for in each candidate."""

    def __init__(self, terms: Iterable[str], names: Iterable[int]) -> None:
        self.terms = {term.encode(): number for number, term in enumerate(set(terms))}
        self.names = np.array(sorted(names), np.uint32)
        self.keys: list[int] = _keys(self.terms, self.names).tolist()

    def fetching(self) -> Json:
        """The part of a search's request that `read_candidate` needs."""
        script = {"source": _EXCERPT, "params": {"keys": self.keys}}
        return {"docvalue_fields": ["page", "group", "head"], "script_fields": {"excerpt": {"script": script}}}


_read_head = msgspec.msgpack.Decoder(PackedHead).decode


def read_candidate(hit: Json) -> Candidate:
    fields = hit["fields"]
    head, excerpt = _read_head(_decoded(fields["head"][0])), _decoded(fields["excerpt"][0])
    return Candidate(fields["page"][0], fields["group"][0], head, excerpt)


def read_body(encoded: str, head: PackedHead) -> Body | None:
    """None if it is not the one that goes with this head."""
    body = _decoded(encoded)
    return msgspec.msgpack.decode(body, type=Body) if crc32(body) == head.body_checksum else None


def packed_fields(inverted: Inverted, forward: Forward) -> dict[str, str]:
    """From a segment in which only the first doc has a text."""
    counts = forward.column("passage_count").astype(int)
    passages = [forward.passage(number) for number in range(counts.sum())]
    blocks = ("\x1e".join(map(FIELD_SEPARATOR.join, run)).encode() for run in chunks(passages, _PASSAGES_PER_BLOCK))
    columns = (forward.column(name).astype(kind).tobytes() for name, (kind, _) in HIT_COLUMNS.items())
    body = msgspec.msgpack.encode(Body([*map(compress, blocks)], [*map(compress, columns)]))
    labels = zip(*(_labels(forward, name) for name in LABELS), strict=True)
    cards, lengths = (passages[first] for first in counts.cumsum() - counts), forward.column("passage_length")
    lengths = lengths.astype(np.min_scalar_type(lengths.max()))
    head = PackedHead(
        url_entries=[UrlEntry(url, title, list(own)) for (url, title), own in zip(cards, labels, strict=True)],
        numbers=np.array([forward.column(name).tolist() for name in NUMBERS], "<i8").T.tobytes(),
        field_labels=_labels(forward, "field_values"),
        field_amounts=forward.column("field_amount").astype("<i8").tobytes(),
        field_forms=forward.column("field_form").astype("<u2").tobytes(),
        passage_length_type=lengths.dtype.str,
        passage_lengths=lengths.tobytes(),
        passage_traits=forward.column("passage_traits").astype(np.uint8).tobytes(),
        body_checksum=crc32(body),
    )
    parts = {"head": msgspec.msgpack.encode(head), "postings": _postings(inverted, forward), "body": body}
    return {name: b2a_base64(part, newline=False).decode() for name, part in parts.items()}


def _labels(forward: Forward, column: str) -> list[str]:
    return [forward.labels[column][number] for number in forward.column(column).tolist()]


def _postings(inverted: Inverted, forward: Forward) -> bytes:
    """An entry is count << 8 | marks, and then the occurrences. That of a name is only its marks."""
    [names] = forward.name_tables
    keys = _keys([term.encode() for term in inverted.terms], names.keys)
    order = keys.argsort(kind="stable")
    facts = np.append(inverted.counts.astype(np.uint32) << 8 | inverted.marks, names.entries & 0xFF)
    words = np.insert(inverted.occurrences, inverted.occurrence_bounds[:-1], facts[: len(inverted.terms)])
    words = np.append(words, facts[len(inverted.terms) :])
    lengths = np.append(np.diff(inverted.occurrence_bounds) + 1, np.ones(len(names.keys), int))
    entries = words[spread((lengths.cumsum() - lengths)[order], lengths[order])]
    return np.concatenate([[len(keys)], keys[order], [0], lengths[order].cumsum(), entries]).astype(WORD).tobytes()


def _keys(terms: Iterable[bytes], names: Array) -> Array:
    """Signed, as in Java. A name's key is a CRC too, so a term's is that of a text which no name can be."""
    return np.append(np.array([crc32(b" " + term) for term in terms], np.uint32), names).view(np.int32)


def _decoded(text: str) -> bytes:
    return a2b_base64(text + "==")  # OpenSearch leaves out the padding
