"""Applies changes to OpenSearch in bulk. Nothing shows until the refresh, or the alias swap, that ends an update."""

import asyncio
import logging
import re
import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial

import msgspec

from sitebee.indexing.engines import FORMAT, IndexUnavailable
from sitebee.indexing.engines.opensearch import counting, documents, queries
from sitebee.indexing.engines.opensearch.client import TOO_MANY_REQUESTS, WRITE_PAUSES, Client, Json, NoSuchIndex
from sitebee.indexing.engines.opensearch.copy_sets import CopySet, copy_sets
from sitebee.indexing.engines.opensearch.state import State, read_state
from sitebee.indexing.engines.query_parts import Totals
from sitebee.indexing.page.fields import SEPARATOR
from sitebee.indexing.runtime.batches import batches, chunks
from sitebee.indexing.runtime.workers import Workers
from sitebee.indexing.segment.quantities import Scale, scales_of
from sitebee.indexing.store import feed
from sitebee.indexing.store.cursor import Cursor
from sitebee.indexing.store.database import Store

logger = logging.getLogger(__name__)

_BATCH_PAGES, _BATCH_BYTES = 500, 1_500_000
_WORTH_A_PROCESS = 50  # pages
_MOST_URLS = 1_000_000  # of one page. OpenSearch's own limit is 10,000.
_WORTH_COMPACTING = range(1000, 200_000)  # documents in a shard. A larger one has merged most of its segments anyway.
_READ_ONLY = "index.blocks.write"
_OWN_FIELDS = {"state", "head", "postings", "body"}  # in the mapping of every version
_STALE = 409  # a later version of the page is there already


class OpenSearchWriter:
    def __init__(self, store: Store) -> None:
        self._store, self._client = store, Client(store.options, writes=True)
        self._workers = Workers(documents.__name__, store.options.workers)

    def cursor(self) -> Cursor | None:
        try:
            return read_state(self._client).cursor
        except NoSuchIndex:
            return None

    def warm_up(self) -> None:
        self._workers.warm_up()

    def close(self) -> None:
        self._workers.close()
        self._client.close()

    def withdraw(self, page_ids: Sequence[int]) -> bool:
        return False  # a document changes sides only by being sent again

    async def update(self, page_ids: Sequence[int] | None, cursor: Cursor, *, afresh: bool) -> None:
        index = await asyncio.to_thread(self._create) if afresh else self._client.alias
        if page_ids and not afresh:
            page_ids = await asyncio.to_thread(self._with_former_copy_sets, page_ids)
        found = await asyncio.to_thread(copy_sets, self._store, page_ids)
        waiting, written = _batches(found), set[int]()

        async def send_batches() -> None:
            for batch in waiting:
                written.update(await self._send(index, batch, cursor))

        # One more than there are workers, so that analysis goes on while OpenSearch takes a batch in.
        senders = [asyncio.create_task(send_batches()) for _ in range(self._store.options.workers + 1)]
        try:
            await asyncio.gather(*senders)
        finally:
            for sender in senders:
                sender.cancel()
        gone = [] if afresh else sorted({*(page_ids or ()), *(page.id for each in found for page in each)} - written)
        await asyncio.to_thread(self._commit, index, gone, cursor)

    def _with_former_copy_sets(self, page_ids: Sequence[int]) -> list[int]:
        """These pages, and those that share a document with any of them in the index as it stands."""
        self._client.call("POST", f"/{self._client.alias}/_refresh")  # for what a cut-off update wrote
        found, field = set(page_ids), f"{documents.URLS}.page"
        for ids in chunks(page_ids, 5000):
            query = queries.all_of([{"term": {"has_copies": True}}, queries.with_url({"terms": {field: ids}})])
            answer = self._client.search({"query": query, "size": len(ids), "_source": [field]})
            hits = answer["hits"]["hits"]
            found.update(entry["page"] for hit in hits for entry in hit["_source"][documents.URLS])
        return sorted(found)

    async def _send(self, index: str, batch: list[CopySet], cursor: Cursor) -> list[int]:
        """Returns the ids of the documents."""
        private, page_ids = batch[0][0].private, [page.id for copy_set in batch for page in copy_set]
        pages = {page.id: page for page in await asyncio.to_thread(feed.load, self._store, page_ids, private=private)}
        loaded = [own for copy_set in batch if (own := [pages[page.id] for page in copy_set if page.id in pages])]
        # A copy may have changed since the sets were worked out. The log will bring it up again.
        loaded = [[first, *(page for page in copies if page.is_textless)] for first, *copies in loaded]
        if len(pages) < _WORTH_A_PROCESS and sum(map(_size, batch)) < _BATCH_BYTES / 4:
            bodies = await asyncio.to_thread(documents.encode_copy_sets, loaded, private)
        else:
            bodies = await self._workers.run("encode_copy_sets", loaded, private)
        ids = [copy_set[0].id for copy_set in loaded]
        actions = [_action("index", id, cursor) + body + b"\n" for id, body in zip(ids, bodies, strict=True)]
        await asyncio.to_thread(self._bulk, index, actions)
        return ids

    def _bulk(self, index: str, actions: list[bytes]) -> None:
        """A bulk request succeeds even when its items fail, so each is looked at."""
        for pause in (0, *WRITE_PAUSES):
            if not actions:
                return
            time.sleep(pause)
            # Without require_alias, a write after the index was deleted would make a new one with no mapping.
            items = self._client.call(
                "POST", f"/{index}/_bulk", b"".join(actions), require_alias=str(index == self._client.alias).lower()
            )["items"]
            results = [next(iter(item.values())) for item in items]
            for result in results:
                if "error" in result and result["status"] not in (_STALE, TOO_MANY_REQUESTS):
                    raise IndexUnavailable(f"OpenSearch refused page {result['_id']}: {result['error'].get('reason')}.")
            actions = [a for a, result in zip(actions, results, strict=True) if result["status"] == TOO_MANY_REQUESTS]
        if actions:
            raise IndexUnavailable("OpenSearch is overloaded.")

    def _create(self) -> str:
        options, name = self._store.options, f"{self._client.alias}.{secrets.token_hex(6)}"
        settings = {
            "number_of_shards": options.opensearch_shards,
            "number_of_replicas": options.opensearch_replicas,
            "refresh_interval": -1,
            "mapping.nested_objects.limit": _MOST_URLS,
            "analysis": documents.ANALYSIS,
            "similarity": documents.SIMILARITY,
        }
        # A copy that someone else makes has the same mapping, but not one of these names.
        mappings = documents.MAPPING | {"_meta": {"sitebee_names": [name, _clone_name(name)]}}
        self._client.call("PUT", f"/{name}", {"settings": settings, "mappings": mappings})
        return name

    def _compacted(self, index: str) -> str:
        """A clone of under half the size, or the index itself where our user or the host allows no clone.

        OpenSearch keeps each document as it was sent, for replicas that fall behind, until a merge finds that none
        needs it. That takes half a minute to become known, except in a clone, which starts with no history.
        """
        client, clone = self._client, _clone_name(index)
        settings = {_READ_ONLY: None, "index.number_of_replicas": self._store.options.opensearch_replicas}
        with ExitStack() as undo:
            try:
                client.call("PUT", f"/{index}/_settings", {_READ_ONLY: True})
                undo.callback(client.call, "PUT", f"/{index}/_settings", {_READ_ONLY: None})
                client.call("POST", f"/{index}/_flush")
                client.call("POST", f"/{index}/_clone/{clone}", {"settings": settings})
                client.call("GET", f"/_cluster/health/{clone}", wait_for_status="yellow")
                client.call("POST", f"/{clone}/_forcemerge", max_num_segments="1")
                client.call("POST", f"/{clone}/_refresh")
            except IndexUnavailable as error:
                logger.warning("The new index could not be compacted, so it takes more disk. %s", error)
                return index
        return clone

    def _commit(self, index: str, gone: list[int], cursor: Cursor) -> None:
        client = self._client
        for page_ids in chunks(gone, 10_000):
            self._bulk(index, [_action("delete", page_id, cursor) for page_id in page_ids])
        client.call("POST", f"/{index}/_refresh")
        self._store.make_durable()
        (everything, scales), (public, public_scales) = (
            self._totals(index, public_only=only) for only in (False, True)
        )
        state = State(FORMAT, cursor, everything, public, scales, public_scales)
        self._bulk(
            index, [_action("index", documents.STATE_ID, cursor) + msgspec.json.encode({"state": state}) + b"\n"]
        )
        client.call("POST", f"/{index}/_refresh")
        if index != client.alias:
            if state.everything.page_count // self._store.options.opensearch_shards in _WORTH_COMPACTING:
                index = self._compacted(index)
            self._swap(index)

    def _swap(self, index: str) -> None:
        """Our earlier indexes go, with those of rebuilds that were cut off. Any other only loses the alias."""
        alias = self._client.alias
        actions: list[Json] = [{"add": {"index": index, "alias": alias}}]
        found = self._client.call("GET", f"/{alias},{alias}.*", ignore_unavailable="true")
        for name in found.keys() - {index}:
            aliases = found[name]["aliases"].keys()
            if aliases <= {alias} and _is_own(name, found[name], alias):
                actions.append({"remove_index": {"index": name}})
            elif alias in aliases:
                actions.append({"remove": {"index": name, "alias": alias}})
        self._client.call("POST", "/_aliases", {"actions": actions})

    def _totals(self, index: str, *, public_only: bool) -> tuple[Totals, dict[str, Scale]]:
        aggs = {"length": {"avg": {"field": "length"}}}
        side = {"bool": {"filter": queries.on_side(public_only), "must_not": {"term": {"is_exact_copy": True}}}}
        found = self._client.search({"size": 0, "track_total_hits": True, "query": side, "aggs": aggs}, index)
        search = partial(self._client.search, index=index)
        stemmers, forms = (
            dict(counting.by_value(lambda aggs: search({"size": 0, "query": side, "aggs": aggs}), field, {}))
            for field in ("stemmer", "field_forms")
        )
        entries = ((key.split(SEPARATOR), bucket["doc_count"]) for key, bucket in forms.items())
        counts = [(name, int(form), int(values) * pages) for (name, form, values), pages in entries]
        names = sorted({name for name, _, _ in counts})
        mean_length = found["aggregations"]["length"]["value"] or 0
        return Totals(found["hits"]["total"]["value"], max(mean_length, 1), sorted(stemmers), names), scales_of(counts)


def _clone_name(index: str) -> str:
    return f"{index}c"


def _is_own(name: str, index: Json, alias: str) -> bool:
    """Whether sitebee made this index, under this name and for this alias."""
    if not (named := re.fullmatch(rf"{re.escape(alias)}\.([0-9a-f]{{12}})c?", name)):
        return False
    mappings = index["mappings"]
    if "_meta" in mappings:
        return name in mappings["_meta"].get("sitebee_names", ())
    # Before 0.3.0 an index had no mark. Digits alone are more likely the date of someone's copy than our random name.
    return mappings.get("properties", {}).keys() >= _OWN_FIELDS and (
        alias in index["aliases"] or not named[1].isdigit()
    )


def _action(verb: str, document_id: int | str, cursor: Cursor) -> bytes:
    """The version keeps a writer that has lost its turn from undoing the work of the next."""
    return (
        msgspec.json.encode({verb: {"_id": str(document_id), "version": cursor.change, "version_type": "external_gte"}})
        + b"\n"
    )


def _batches(found: list[CopySet]) -> Iterator[list[CopySet]]:
    for private in (False, True):
        side = (copy_set for copy_set in found if copy_set[0].private == private)
        yield from batches(side, _size, _BATCH_PAGES, _BATCH_BYTES)


def _size(copy_set: CopySet) -> int:
    """A copy's text is read too, for its fields."""
    return copy_set[0].size * len(copy_set)
