"""Search an index: `with Searcher("data") as searcher: searcher.search("thread pool")`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sitebee.indexing.engines import IndexUnavailable
    from sitebee.search.results import Hit, Page, Results
    from sitebee.search.searcher import Searcher
    from sitebee.settings import SitebeeError

__all__ = ["Hit", "IndexUnavailable", "Page", "Results", "Searcher", "SitebeeError"]

# Loaded on first use, so that `sitebee --help` does not wait for NumPy.
_HOMES = {
    "Searcher": "sitebee.search.searcher",
    "IndexUnavailable": "sitebee.indexing.engines",
    "SitebeeError": "sitebee.settings",
}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'sitebee' has no attribute {name!r}")
    return getattr(import_module(_HOMES.get(name, "sitebee.search.results")), name)
