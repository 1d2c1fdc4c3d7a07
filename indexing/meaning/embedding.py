"""Embeds the pages that lack vectors. Each batch is saved, so a run that is cut off loses only seconds."""

import asyncio
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from sitebee.indexing.batches import chunks
from sitebee.indexing.meaning import ModelUnavailable, files
from sitebee.indexing.meaning.choice import default_model
from sitebee.indexing.meaning.excerpts import Excerpt, excerpts, excerpts_per_page
from sitebee.indexing.meaning.table import Embedded, decoded, quantised
from sitebee.indexing.packing import hash64
from sitebee.indexing.store import feed, vectors
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.vectors import PageVectors

if TYPE_CHECKING:
    from sitebee.indexing.meaning.model import Model

_BATCH = 128  # excerpts at most
_SECONDS_BETWEEN_FILES = 5


class _Work(NamedTuple):
    model: str
    page_ids: list[int]
    page_count: int  # of the whole index


class Embedder:
    def __init__(self, store: Store, *, verbose: bool) -> None:
        self._store, self._shows_progress = store, verbose and sys.stderr.isatty()
        self._model: Model | None = None
        self.passages = 0  # that the model has read

    async def run(self) -> tuple[list[str], list[str]]:
        """Returns notes and problems. If another process is at it, that one takes these pages too."""
        lock, started = self._store.lock("vectors"), time.monotonic()
        try:
            while (await asyncio.to_thread(self._work)).page_ids and lock.try_acquire():
                try:
                    await self._embed(await asyncio.to_thread(self._work))
                finally:
                    lock.release()
                    self._show("")
            await asyncio.to_thread(files.publish, self._store)
        except (ModelUnavailable, OSError) as error:
            cause = error if isinstance(error, ModelUnavailable) else f"Cannot write the vectors: {error}."
            return [], [f"{cause} Search by words goes on."]
        if not (self._model and self.passages):
            return [], []
        return [f"Embedded: {self.passages:,} passages in {time.monotonic() - started:.1f} s ({self._model.name})"], []

    def _work(self) -> _Work:
        with self._store.read() as db:
            languages = vectors.pages_by_language(db)
            name = self._store.options.model or default_model(languages, vectors.model_in_use(db))
            if (folder := Path(name).expanduser()).is_dir():
                name = str(folder.absolute())
            return _Work(name, vectors.waiting(db, name), sum(languages.values()))

    async def _embed(self, work: _Work) -> None:
        from sitebee.indexing.meaning.model import Model

        if not (self._model and self._model.name == work.model):
            self._model = await asyncio.to_thread(Model, work.model)
        model, threads = self._model, ThreadPoolExecutor(self._store.options.workers)
        with self._store.write() as db:
            vectors.adopt(db, model.name, model.fingerprint)
        most, published = excerpts_per_page(work.page_count, model.cost), time.monotonic()
        size = _BATCH // most
        try:
            for number, page_ids in enumerate(chunks(work.page_ids, size)):
                self._show(f"Searchable by words. Embedding: {number * size:,} of {len(work.page_ids):,} pages")
                by_page, known = await asyncio.to_thread(self._claim, page_ids, most)
                texts = {_hash(excerpt): excerpt.text for own in by_page.values() for excerpt in own}
                new = [key for key in texts if key not in known]
                jobs = (asyncio.wrap_future(threads.submit(model.of_passage, texts[key])) for key in new)
                known |= zip(new, map(quantised, await asyncio.gather(*jobs)), strict=True)
                rows = [_row(model, page_id, own, known) for page_id, own in by_page.items()]
                with self._store.write() as db:
                    vectors.save(db, page_ids, rows)
                self.passages += len(new)
                if time.monotonic() - published > _SECONDS_BETWEEN_FILES:
                    await asyncio.to_thread(files.publish, self._store)
                    published = time.monotonic()
        finally:
            threads.shutdown(cancel_futures=True)

    def _claim(self, page_ids: Sequence[int], most: int) -> tuple[dict[int, list[Excerpt]], dict[int, bytes]]:
        """The pages' excerpts, and the stored vectors that may serve them, by the hash of their text."""
        with self._store.write() as db:
            vectors.claim(db, page_ids)
        pages = (page for private in (False, True) for page in feed.load(self._store, page_ids, private=private))
        by_page = {page.id: excerpts(page, most) for page in pages}
        with self._store.read() as db:
            alike = vectors.starting_with(db, [_hash(own[0]) for own in by_page.values()])
            rows = vectors.load(db, list({*page_ids, *alike}))
        return by_page, {excerpt.text_hash: excerpt.vector for row in rows for excerpt in decoded(row.excerpts)}

    def _show(self, line: str) -> None:
        if self._shows_progress:
            print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)


def _hash(excerpt: Excerpt) -> int:
    return hash64(excerpt.text.encode())


def _row(model: "Model", page_id: int, own: list[Excerpt], known: dict[int, bytes]) -> PageVectors:
    embedded = [Embedded(key := _hash(excerpt), excerpt.passage, known[key]) for excerpt in own]
    packed = msgspec.msgpack.encode(embedded)
    return PageVectors(page_id, model.name, model.fingerprint, embedded[0].text_hash, hash64(packed), packed)
