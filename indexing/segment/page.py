"""A page on its way from the store to an engine."""

import pickle
from collections.abc import Iterator

import msgspec

from sitebee.indexing.page.document import Signals
from sitebee.indexing.runtime.packing import compress, decompress


class PageSize(msgspec.Struct, gc=False):
    id: int
    site_id: int
    size: int
    private: bool


class IndexPage(Signals, kw_only=True):
    id: int
    site_id: int
    url: str
    title: str
    language: str = ""
    type: str = "html"
    day: int = 0
    depth: int = 1
    link_share: int = 0
    digest: int = 0
    is_exact_copy: bool = False  # of another page of its site
    is_textless: bool = False  # its text is left to its original
    is_only_for_visitors: bool = False  # everyone else is shown a private page at its URL
    content: bytes | None = None
    site_url: str = ""
    template: frozenset[str] = frozenset()


class PageParcel:
    """Many pages, kept compressed, so that a whole segment's worth is light to hold and to send to a worker."""

    def __init__(self) -> None:
        self._runs: list[bytes] = []

    def add(self, run: list[IndexPage]) -> None:
        if run:
            self._runs.append(compress(pickle.dumps(run)))

    def __bool__(self) -> bool:
        return bool(self._runs)

    def __iter__(self) -> Iterator[IndexPage]:
        for run in self._runs:
            yield from pickle.loads(decompress(run))
