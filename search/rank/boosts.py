"""The owner's factors for parts of a site."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from sitebee.indexing.engines.query_parts import AnyFilter, Filter
from sitebee.indexing.runtime.arrays import Array
from sitebee.indexing.segment.snapshot import Snapshot
from sitebee.indexing.urls.identity import normalize, site_host, split_origin
from sitebee.indexing.urls.scope import Scope, parse_seed
from sitebee.search.query.filters import filter_of
from sitebee.search.rank.filtering import passing
from sitebee.settings.declared_sites import DeclaredSite
from sitebee.settings.site_options import SiteOptions

_LEAST = 1e-6  # so that buried pages keep their order among themselves


class Boosts:
    def __init__(self, sites: Sequence[DeclaredSite]) -> None:
        parts = [(_part(site, path), factor) for site in sites for path, factor in site.boost.items()]
        self._parts = sorted(parts, key=lambda entry: len(entry[0].path))
        self._factors: WeakKeyDictionary[Snapshot, Array] = WeakKeyDictionary()

    def __bool__(self) -> bool:
        return bool(self._parts)

    def factors(self, snapshot: Snapshot) -> Array:
        """For every doc. The longest path that a doc is under counts."""
        if (factors := self._factors.get(snapshot)) is None:
            docs, factors = np.arange(snapshot.size), np.ones(snapshot.size, np.float32)
            for part, factor in self._parts:
                factors[passing(snapshot, [AnyFilter([part])], docs)] = max(factor, _LEAST)
            self._factors[snapshot] = factors
        return factors


def _part(site: DeclaredSite, written: str) -> Filter:
    """A path that does not start as the site's own does is taken to lie under it."""
    url = parse_seed(site.url).url if site.url else ""
    prefix = Scope(url, SiteOptions()).prefix if url else "/"
    written = split_origin(whole)[1] if (whole := normalize(written)) else written
    path = found.path if (found := filter_of("path", written)) else "/"
    return Filter("site", url and site_host(url), path if f"{path}/".startswith(prefix) else prefix + path[1:])
