"""The version and language of the page on which the dialog is opened."""

from collections.abc import Iterator
from itertools import islice

from sitebee.indexing.fields import VERSION
from sitebee.indexing.urls import normalize, split_origin, without_query
from sitebee.search.searcher import Searcher

_MOST_PLACES = 5


def scope_of(searcher: Searcher, address: str) -> dict[str, str]:
    """Each is given only if the page's site has others. A page that is not indexed goes by its nearest folder."""
    if not (url := normalize(address)):
        return {}
    origin, path = split_origin(without_query(url))
    for place in islice(_places(path), _MOST_PLACES):
        near = searcher.search("", 1, site=origin + place, facets=True, snippets=False)
        if near.hits:
            break
    else:
        return {}
    on_site = searcher.search("", 0, site=origin, facets=True).facets or {}
    scope = {}
    for name, value in ((VERSION, near.hits[0].version), ("language", near.hits[0].language)):
        counts = (near.facets or {}).get(name, {})
        is_shared = counts.get(value) == near.total and (near.total == 1 or len(counts) == 1)
        if is_shared and len(on_site.get(name, ())) > 1:
            scope[name] = value
    return scope


def _places(path: str) -> Iterator[str]:
    """The page itself, and then each folder above it. As a filter, a folder's index.html stands for that page alone."""
    yield f"{path}index.html" if path.endswith("/") else path
    while path := path.rpartition("/")[0]:
        yield f"{path}/"
