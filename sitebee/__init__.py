"""Site search in one install.

sitebee.crawl("https://example.org/docs/", data="data")
with sitebee.Searcher("data") as searcher:
    hits = searcher.search("thread pool").hits
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sitebee.api import add_records, crawl, index_folder, recrawl, refresh, remove_records
    from sitebee.crawler.report import Report
    from sitebee.indexing.engines import IndexUnavailable
    from sitebee.search.results import Band, Hit, Page, Range, Results, Section
    from sitebee.search.searcher import Searcher
    from sitebee.settings import InputError, SitebeeError, StoreError

__all__ = [
    "Band",
    "Hit",
    "IndexUnavailable",
    "InputError",
    "Page",
    "Range",
    "Report",
    "Results",
    "Searcher",
    "Section",
    "SitebeeError",
    "StoreError",
    "add_records",
    "crawl",
    "index_folder",
    "recrawl",
    "refresh",
    "remove_records",
]

# Each is loaded on first use, so that `import sitebee` and `sitebee --help` do not wait for NumPy.
_HOMES = {
    **dict.fromkeys(["add_records", "crawl", "index_folder", "recrawl", "refresh", "remove_records"], "api"),
    **dict.fromkeys(["Band", "Hit", "Page", "Range", "Results", "Section"], "search.results"),
    **dict.fromkeys(["InputError", "SitebeeError", "StoreError"], "settings"),
    "IndexUnavailable": "indexing.engines",
    "Report": "crawler.report",
    "Searcher": "search.searcher",
}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # a type checker would take any misspelt name for one of these

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'sitebee' has no attribute {name!r}")
        return getattr(import_module(f"sitebee.{_HOMES[name]}"), name)
