"""The bytes of a Whoosh 2.7.4 posting block, term dictionary and field length.

Whoosh unpickles a block into (doc gaps, weights, values) and only iterates over them. Ours pickles an
array and two byte strings at fixed offsets, so Whoosh reads it as usual and NumPy reads it in place.
"""

import numpy as np

FIELD = "text"
FIELD_KEY = b"\0\0"  # the number of our only indexed field
TERMS, POSTINGS, FORWARD, STORED = ".trm", ".pst", ".fwd", "._stored.col"

# One block holds a term's whole list. The byte strings are pickle opcodes.
BLOCK_HEAD = np.dtype(
    [
        ("magic", "S4"),
        ("length", ">i4"),  # of the rest; negative marks a term's last block
        ("open_info", "S2"),
        ("doc_count", "<i4"),
        ("next_int", "S1"),
        ("last_doc", "<i4"),
        ("next_byte", "S1"),
        ("most_weight", "u1"),
        ("open_array", "S23"),
        ("typecode", "u1"),
        ("open_gaps", "S1"),
        ("gap_bytes", "<u4"),
    ]
)
BLOCK_OPCODES = {
    "magic": b"W3Bl",
    "open_info": b"(J",
    "next_int": b"J",
    "next_byte": b"K",
    "open_array": b"K\0K\0K\xfft.carray\narray\n\x8c\x01",  # no compression; lengths from 0 to 255
    "open_gaps": b"B",
}
BEFORE_COUNTS = np.dtype([("opcodes", "S3"), ("count", "<u4")])  # b"\x86RB"
BEFORE_MARKS = np.dtype([("opcodes", "S1"), ("count", "<u4")])  # b"B"
# Whoosh stops reading at the pickle's end, so where the term's occurrences lie can follow it.
BLOCK_TAIL = np.dtype([("opcodes", "S2"), ("first_occurrence", "<u4"), ("end_occurrence", "<u4")])  # b"\x87."

KEY_HEAD = np.dtype([("key_length", ">i4"), ("value_length", ">i4"), ("field", ">u2")])
TERM_INFO = np.dtype(
    [
        ("flags", "u1"),
        ("weight", ">f4"),
        ("doc_count", ">u4"),
        ("least_length", "u1"),
        ("most_length", "u1"),
        ("most_weight", ">f4"),
        ("first_doc", ">u4"),
        ("last_doc", ">u4"),
        ("offset", ">i8"),
        ("length", ">i4"),
    ]
)
DICTIONARY_HEAD = b"HSH3\x01" + bytes(8)  # 1: keys are hashed with CRC-32
SLOT = np.dtype([("hash", ">u4"), ("position", ">i8")])
BUCKET = np.dtype([("position", ">i8"), ("slots", ">i4")])
BUCKETS = 256

# A field's length is kept as one byte, on this scale.
LENGTH_OF_BYTE = np.rint((1.033 ** np.arange(256) - 1) * 27)
