"""Applies changes to OpenSearch in bulk. Nothing shows until the refresh, or the alias swap, that ends an update."""

import asyncio
import secrets
import time
from collections.abc import Iterator, Sequence

import msgspec

from sitebee.indexing.batches import batches, chunks
from sitebee.indexing.cursor import Cursor
from sitebee.indexing.engines import FORMAT, IndexUnavailable
from sitebee.indexing.engines.opensearch import documents
from sitebee.indexing.engines.opensearch.client import TOO_MANY_REQUESTS, WRITE_PAUSES, Client, Json, NoSuchIndex
from sitebee.indexing.engines.opensearch.state import State, read_state
from sitebee.indexing.engines.query_parts import Totals
from sitebee.indexing.segment.page import PageSize
from sitebee.indexing.store import feed
from sitebee.indexing.store.database import Store
from sitebee.indexing.workers import Workers

_BATCH_PAGES, _BATCH_BYTES = 500, 1_500_000
_WORTH_A_PROCESS = 50  # pages
_MOST_NAMES = 1000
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

    async def update(self, page_ids: Sequence[int] | None, cursor: Cursor, *, afresh: bool) -> None:
        index = await asyncio.to_thread(self._create) if afresh else self._client.alias
        sizes = await asyncio.to_thread(feed.sizes, self._store, page_ids, whole_copies=True)
        waiting, written = _batches(sizes), set[int]()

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
        gone = [] if afresh else sorted(set(page_ids or ()) - written)
        await asyncio.to_thread(self._commit, index, gone, cursor)

    async def _send(self, index: str, batch: list[PageSize], cursor: Cursor) -> list[int]:
        private = batch[0].private
        pages = await asyncio.to_thread(
            feed.load, self._store, [page.id for page in batch], private=private, whole_copies=True
        )
        if len(pages) < _WORTH_A_PROCESS and sum(page.size for page in batch) < _BATCH_BYTES / 4:
            bodies = await asyncio.to_thread(documents.encode_pages, pages, private)
        else:
            bodies = await self._workers.run("encode_pages", pages, private)
        actions = [_action("index", page.id, cursor) + body + b"\n" for page, body in zip(pages, bodies, strict=True)]
        await asyncio.to_thread(self._bulk, index, actions)
        return [page.id for page in pages]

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
            "analysis": documents.ANALYSIS,
            "similarity": documents.SIMILARITY,
        }
        self._client.call("PUT", f"/{name}", {"settings": settings, "mappings": documents.MAPPING})
        return name

    def _commit(self, index: str, gone: list[int], cursor: Cursor) -> None:
        client = self._client
        for page_ids in chunks(gone, 10_000):
            self._bulk(index, [_action("delete", page_id, cursor) for page_id in page_ids])
        client.call("POST", f"/{index}/_refresh")
        self._store.make_durable()
        state = State(FORMAT, cursor, self._totals(index, [False, True]), self._totals(index, [False]))
        self._bulk(
            index, [_action("index", documents.STATE_ID, cursor) + msgspec.json.encode({"state": state}) + b"\n"]
        )
        client.call("POST", f"/{index}/_refresh")
        if index != client.alias:
            # Those of rebuilds that were cut off go too.
            others = [name for name in client.call("GET", f"/{client.alias}.*/_alias") if name != index]
            swap = [{"add": {"index": index, "alias": client.alias}}, *({"remove_index": {"index": n}} for n in others)]
            client.call("POST", "/_aliases", {"actions": swap})

    def _totals(self, index: str, private: list[bool]) -> Totals:
        aggs: Json = {name: {"terms": {"field": name, "size": _MOST_NAMES}} for name in ("stemmer", "field_names")}
        aggs["length"] = {"avg": {"field": "length"}}
        side = {"bool": {"filter": {"terms": {"private": private}}, "must_not": {"term": {"is_copy": True}}}}
        found = self._client.search({"size": 0, "track_total_hits": True, "query": side, "aggs": aggs}, index)
        groups = found["aggregations"]
        stemmers, names = (sorted(b["key"] for b in groups[name]["buckets"]) for name in ("stemmer", "field_names"))
        return Totals(found["hits"]["total"]["value"], max(groups["length"]["value"] or 0, 1), stemmers, names)


def _action(verb: str, document_id: int | str, cursor: Cursor) -> bytes:
    """The version keeps a writer that has lost its turn from undoing the work of the next."""
    return (
        msgspec.json.encode({verb: {"_id": str(document_id), "version": cursor.change, "version_type": "external_gte"}})
        + b"\n"
    )


def _batches(sizes: list[PageSize]) -> Iterator[list[PageSize]]:
    for private in (False, True):
        side = (page for page in sizes if page.private == private)
        yield from batches(side, lambda page: page.size, _BATCH_PAGES, _BATCH_BYTES)
