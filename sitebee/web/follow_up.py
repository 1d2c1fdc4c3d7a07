"""The pass over whole sites that an owner's decision calls for, made after the reply, since it can take long."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from sitebee.indexing.indexer import update_index
from sitebee.indexing.store.database import Store
from sitebee.settings import SitebeeError

logger = logging.getLogger(__name__)


class FollowUp:
    """A site stays flagged in the store until its pass is written, so the next run makes any that is not made here."""

    def __init__(self, store: Callable[[], Store]) -> None:
        self._store, self._thread = store, ThreadPoolExecutor(1, "follow-up")

    def ask(self) -> None:
        self._thread.submit(self._run)

    def close(self) -> None:
        self._thread.shutdown()

    def _run(self) -> None:
        try:
            update_index(self._store())
        except Exception as error:  # nobody waits for the result
            is_ours = isinstance(error, SitebeeError | OSError)
            logger.warning("The next run finishes the owner's last change. %s", error, exc_info=not is_ours)
