"""Aggregations that count hits. A set of copies and versions is one hit."""

import re
from collections.abc import Callable, Iterator

from sitebee.indexing.engines.opensearch.client import Json
from sitebee.indexing.engines.opensearch.documents import URLS
from sitebee.indexing.page.fields import SEPARATOR, SINGLE

COPIES = {"copies": {"filter": {"term": {"has_copies": True}}, "aggs": {"sets": {"cardinality": {"field": "group"}}}}}
_VALUES_AT_ONCE = 5000  # an answer may have 65,535 buckets, with those inside them


def by_value(search: Callable[[Json], Json], field: str, aggs: Json) -> Iterator[tuple[str, Json]]:
    """Every value of a field with its bucket, however many there are. `search` answers the aggregations given."""
    paging = {"sources": [{field: {"terms": {"field": field}}}], "size": _VALUES_AT_ONCE}
    while True:
        found = search({"values": {"composite": paging, "aggs": aggs}})["aggregations"]["values"]
        yield from ((bucket["key"][field], bucket) for bucket in found["buckets"])
        if len(found["buckets"]) < _VALUES_AT_ONCE:
            return
        paging["after"] = found["after_key"]


def hits_in(bucket: Json) -> int:
    """Of a bucket that has COPIES."""
    surplus = max(bucket["copies"]["doc_count"] - bucket["copies"]["sets"]["value"], 0)
    return int(bucket["doc_count"] - surplus)


def among_urls(passing: Json, aggs: Json) -> Json:
    return {URLS: {"nested": {"path": URLS}, "aggs": {"passing": {"filter": passing, "aggs": aggs}}}}


def of_urls(bucket: Json) -> Json:
    """The answers to the aggregations that `among_urls` was given."""
    found: Json = bucket[URLS]["passing"]
    return found


def commonest_values(name: str, size: int) -> Json:
    if name in SINGLE:
        return {"terms": {"field": f"{URLS}.{name}", "size": size}}
    return {"terms": {"field": f"{URLS}.field_labels", "size": size, "include": starting_with(name + SEPARATOR)}}


def starting_with(text: str) -> str:
    """As one of Lucene's regular expressions."""
    return re.sub(r"\W", r"\\\g<0>", text) + ".*"
