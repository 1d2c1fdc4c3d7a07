"""What a Searcher needs to search by meaning: the model, and the vectors that go with a pool of pages."""

import logging
import math
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from sitebee.indexing.meaning import ENGLISH, ModelUnavailable
from sitebee.indexing.meaning.files import VectorFiles, shard_of
from sitebee.indexing.meaning.table import Table
from sitebee.indexing.runtime.arrays import Array
from sitebee.indexing.segment.snapshot import Snapshot
from sitebee.search.query.parser import Query
from sitebee.search.query.question import question_of
from sitebee.search.query.spelling import IsWord
from sitebee.search.rank.similarities import Similarities, link_levels
from sitebee.settings import StoreError
from sitebee.settings.options import Options

if TYPE_CHECKING:
    from sitebee.indexing.meaning.model import Model
    from sitebee.indexing.store.database import Store

_SECONDS_TO_LOAD = 10  # longer means a download, for which only the search that began it waits
_SECONDS_BETWEEN_TRIES = 300
_SHORTEST_QUESTION = 3  # words
_END_OF_LATIN = "\u024f"

logger = logging.getLogger(__name__)


class Meaning:
    """Safe to share between threads. Whatever is missing, it says so once, and the search goes on by words."""

    def __init__(self, options: Options, store: Callable[[], "Store"]) -> None:
        self._options, self._store = options, store
        self._files = VectorFiles(options.data_dir / "index")
        self._model: Model | None = None
        self._loading, self._tried, self._tried_at = threading.Lock(), ("", 0), -math.inf
        self._rows: tuple[Snapshot, Table, Array, Array] | None = None
        self._said: set[str] = set()

    def similarities(self, query: Query, corrected: Query | None, snapshot: Snapshot) -> Similarities | None:
        table = self._table(snapshot) if snapshot.page_count else None
        if not (table and (model := self._model_of(table))):
            return None
        question = question_of(query, corrected, model.pieces)
        if not question or (table.model == ENGLISH and _is_in_another_script(question.text)):
            return None
        by_row = model.similarities(question.text, table.products)
        return Similarities(question, table, *self._pages_of(snapshot, table), by_row)

    def word_test(self, query: Query) -> IsWord | None:
        """In a question, a common word that the site lacks is no typo, but the model's to understand.

        A cluster adds no pages by meaning, so there a guess is better than nothing.
        """
        if len(query.expressions) < _SHORTEST_QUESTION or self._options.opensearch_url:
            return None
        model = self._model_of(table) if (table := self._files.table()) else None
        return (lambda word: model.pieces(word) == 1) if model else None

    def _table(self, snapshot: Snapshot) -> Table | None:
        if self._options.opensearch_url:
            return self._stored(snapshot.column("page_id").tolist())
        if not (table := self._files.table()):
            self._say("The index has no vectors yet. `sitebee rebuild` makes them, with the `meaning` extra.")
        return table

    def _stored(self, page_ids: list[int]) -> Table | None:
        from sitebee.indexing.store import vectors

        try:
            with self._store().read() as db:
                rows = vectors.load(db, page_ids)
        except StoreError as error:
            self._say(str(error))
            return None
        return Table([shard_of(rows)]) if rows else None

    def _model_of(self, table: Table) -> "Model | None":
        if not self._fitting(table):
            patience = self._tried_at + _SECONDS_TO_LOAD - time.monotonic()
            if self._loading.acquire(timeout=max(patience, 0.05)):
                try:
                    self._load(table)
                finally:
                    self._loading.release()
        return self._fitting(table)

    def _fitting(self, table: Table) -> "Model | None":
        model = self._model
        return model if model and model.fingerprint == table.fingerprint else None

    def _load(self, table: Table) -> None:
        # The option comes first, since a model's folder may be elsewhere on this machine.
        wanted = self._options.model or table.model, table.fingerprint
        if self._fitting(table) or (
            wanted == self._tried and time.monotonic() < self._tried_at + _SECONDS_BETWEEN_TRIES
        ):
            return
        self._tried, self._tried_at = wanted, time.monotonic()
        try:
            from sitebee.indexing.meaning.model import Model

            self._model = Model(wanted[0])
        except ModelUnavailable as error:
            self._say(str(error))
        else:
            if not self._fitting(table):
                self._say(f"The index's vectors are not those of {wanted[0]}. `sitebee rebuild` makes them again.")

    def _pages_of(self, snapshot: Snapshot, table: Table) -> tuple[Array, Array]:
        """For each doc, its page in the table, or -1, and for each row, the level of the links to its section.

        So a page that the snapshot lacks or hides is never found.
        """
        known = self._rows
        if not (known and known[0] is snapshot and known[1] is table):
            page_ids = snapshot.column("page_id")
            at = table.page_ids.searchsorted(page_ids)
            is_there = (table.page_ids.take(at, mode="clip") == page_ids) & snapshot.live
            pages = np.where(is_there, at, -1)
            self._rows = known = snapshot, table, pages, link_levels(snapshot, table, pages)
        return known[2:]

    def _say(self, problem: str) -> None:
        if problem not in self._said:
            self._said.add(problem)
            logger.warning("%s Search by words goes on.", problem)


def _is_in_another_script(text: str) -> bool:
    letters = [letter > _END_OF_LATIN for letter in text if letter.isalpha()]
    return 4 * sum(letters) > len(letters)
