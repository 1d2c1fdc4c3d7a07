"""How far an index has followed its store."""

from typing import NamedTuple


class Cursor(NamedTuple):
    store_id: str
    change: int
