"""Aggregations that count hits. A set of copies and versions is one hit."""

import re

from sitebee.indexing.engines.opensearch.client import Json
from sitebee.indexing.engines.opensearch.documents import ADDRESSES
from sitebee.indexing.fields import SEPARATOR, SINGLE

COPIES = {"copies": {"filter": {"term": {"has_copies": True}}, "aggs": {"sets": {"cardinality": {"field": "group"}}}}}


def hits_in(bucket: Json) -> int:
    """Of a bucket that has COPIES."""
    surplus = max(bucket["copies"]["doc_count"] - bucket["copies"]["sets"]["value"], 0)
    return int(bucket["doc_count"] - surplus)


def among_addresses(passing: Json, aggs: Json) -> Json:
    return {ADDRESSES: {"nested": {"path": ADDRESSES}, "aggs": {"passing": {"filter": passing, "aggs": aggs}}}}


def of_addresses(bucket: Json) -> Json:
    """The answers to the aggregations that `among_addresses` was given."""
    found: Json = bucket[ADDRESSES]["passing"]
    return found


def commonest_values(name: str, size: int) -> Json:
    if name in SINGLE:
        return {"terms": {"field": f"{ADDRESSES}.{name}", "size": size}}
    return {"terms": {"field": f"{ADDRESSES}.field_labels", "size": size, "include": starting_with(name + SEPARATOR)}}


def starting_with(text: str) -> str:
    """As one of Lucene's regular expressions."""
    return re.sub(r"\W", r"\\\g<0>", text) + ".*"
