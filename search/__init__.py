"""Search an index: `with Searcher("data") as searcher: searcher.search("thread pool")`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from indexing.engines import IndexUnavailable
    from search.results import Hit, Page, Results
    from search.searcher import Searcher
    from settings import SitebeeError

__all__ = ["Hit", "IndexUnavailable", "Page", "Results", "Searcher", "SitebeeError"]

# Loaded on first use, so that `sitebee --help` does not wait for NumPy.
_HOMES = {"Searcher": "search.searcher", "IndexUnavailable": "indexing.engines", "SitebeeError": "settings"}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'search' has no attribute {name!r}")
    return getattr(import_module(_HOMES.get(name, "search.results")), name)
