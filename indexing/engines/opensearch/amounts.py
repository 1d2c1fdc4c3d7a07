"""The numbers and dates of a search's matches, added up by OpenSearch."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

from sitebee.indexing.engines.opensearch.client import Json
from sitebee.indexing.engines.opensearch.counting import COPIES, hits_in
from sitebee.indexing.engines.opensearch.documents import QUANTITIES
from sitebee.indexing.engines.opensearch.queries import AMOUNT, amounts_within
from sitebee.indexing.engines.query_parts import Bounds


class ClusterAmounts:
    def __init__(self, of_urls: Callable[[Json], Json], within: Mapping[str, Bounds]) -> None:
        """`of_urls` answers aggregations over the URLs that match."""
        self._of_urls, self._within = of_urls, within

    def extents(self) -> dict[str, tuple[float, float]]:
        found = self._by_field({name: {"stats": {"field": AMOUNT}} for name in self._within})
        return {name: (stats["min"], stats["max"]) for name, stats in found.items() if stats["count"]}

    def values_between(self, edges: Mapping[str, Sequence[float]]) -> dict[str, list[int]]:
        found = self._by_field({name: _between(own) for name, own in edges.items()})
        return {name: [bucket["doc_count"] for bucket in found[name]["buckets"]] for name in found}

    def hits_between(self, edges: Mapping[str, Sequence[float]]) -> dict[str, list[int]]:
        pages = {"aggs": {"pages": {"reverse_nested": {}, "aggs": COPIES}}}
        found = self._by_field({name: _between(own) | pages for name, own in edges.items()})
        return {name: [hits_in(bucket["pages"]) for bucket in found[name]["buckets"]] for name in found}

    def _by_field(self, aggs: dict[str, Json]) -> dict[str, Json]:
        each = {
            str(at): {"filter": amounts_within(name, self._within[name]), "aggs": {"own": own}}
            for at, (name, own) in enumerate(aggs.items())
        }
        found = self._of_urls({"amounts": {"nested": {"path": QUANTITIES}, "aggs": each}})["amounts"]
        return {name: found[str(at)]["own"] for at, name in enumerate(aggs)}


def _between(edges: Sequence[float]) -> Json:
    """OpenSearch takes `from` in, and leaves `to` out."""
    ranges = [{"from": low, "to": high} for low, high in pairwise([None, *edges, None])]
    return {"range": {"field": AMOUNT, "ranges": ranges}}
