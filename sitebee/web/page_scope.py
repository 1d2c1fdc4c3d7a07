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
        near = searcher.search("", 1, filters={"site": origin + place}, facets=True, snippets=False)
        if near.hits:
            break
    else:
        return {}
    on_site = searcher.search("", 0, filters={"site": origin}, facets=True).facets or {}
    # A version may have several names, such as 2.0 and latest.
    own = {VERSION: near.hits[0].fields.get(VERSION, []), "language": [near.hits[0].language]}
    return {
        name: values[0]
        for name, values in own.items()
        if set((near.facets or {}).get(name, ())) == set(values) and set() < set(values) < set(on_site.get(name, ()))
    }


def _places(path: str) -> Iterator[str]:
    """The page itself, and then each folder above it. As a filter, a folder's index.html stands for that page alone."""
    yield f"{path}index.html" if path.endswith("/") else path
    while path := path.rpartition("/")[0]:
        yield f"{path}/"
