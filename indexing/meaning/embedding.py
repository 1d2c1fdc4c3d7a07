"""Embeds the pages that lack vectors. Each batch is saved, so a run that is cut off loses only seconds."""

import asyncio
import sys
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from sitebee.indexing.meaning import ENGLISH, MULTILINGUAL, ModelUnavailable, files
from sitebee.indexing.meaning.excerpts import Allowance, Excerpt, allowance, excerpts
from sitebee.indexing.meaning.table import Embedded, decoded, quantised
from sitebee.indexing.runtime.batches import chunks
from sitebee.indexing.runtime.packing import hash64
from sitebee.indexing.store import feed, vectors
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.vectors import PageVectors

if TYPE_CHECKING:
    from sitebee.indexing.meaning.model import Model

_BATCH = 128  # excerpts, not counting those of sections
_SECONDS_BETWEEN_FILES = 5
# The share of pages in other languages. A change of model embeds every page again, so the way back is longer.
_TO_MULTILINGUAL, _BACK_TO_ENGLISH = 0.05, 0.01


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
        allowed, published = allowance(work.page_count, model.cost), time.monotonic()
        size = _BATCH // allowed.with_the_rest
        try:
            for number, page_ids in enumerate(chunks(work.page_ids, size)):
                self._show(f"Searchable by words. Embedding: {number * size:,} of {len(work.page_ids):,} pages")
                by_page, known = await asyncio.to_thread(self._claim, page_ids, allowed)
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

    def _claim(self, page_ids: Sequence[int], allowed: Allowance) -> tuple[dict[int, list[Excerpt]], dict[int, bytes]]:
        """The pages' excerpts, and the stored vectors that may serve them, by the hash of their text."""
        with self._store.write() as db:
            vectors.claim(db, page_ids)
        pages = (page for private in (False, True) for page in feed.load(self._store, page_ids, private=private))
        by_page = {page.id: excerpts(page, allowed) for page in pages}
        with self._store.read() as db:
            alike = vectors.starting_with(db, [_hash(own[0]) for own in by_page.values()])
            rows = vectors.load(db, list({*page_ids, *alike}))
        return by_page, {excerpt.text_hash: excerpt.vector for row in rows for excerpt in decoded(row.excerpts)}

    def _show(self, line: str) -> None:
        if self._shows_progress:
            print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)


def default_model(pages_by_language: Mapping[str, int], in_use: str | None) -> str:
    """The English model is twice as quick and a fifth of the size. The other also reads English."""
    total, english = sum(pages_by_language.values()), pages_by_language.get("en", 0)
    others = total - english - pages_by_language.get("", 0)
    most_others, least_english = (_BACK_TO_ENGLISH, 0.75) if in_use == MULTILINGUAL else (_TO_MULTILINGUAL, 0.5)
    return ENGLISH if others <= most_others * total and english >= least_english * total else MULTILINGUAL


def _hash(excerpt: Excerpt) -> int:
    return hash64(excerpt.text.encode())


def _row(model: "Model", page_id: int, own: list[Excerpt], known: dict[int, bytes]) -> PageVectors:
    embedded = [Embedded(key := _hash(excerpt), excerpt.passage, known[key]) for excerpt in own]
    packed = msgspec.msgpack.encode(embedded)
    return PageVectors(page_id, model.name, model.fingerprint, embedded[0].text_hash, hash64(packed), packed)
