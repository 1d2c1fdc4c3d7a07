"""What a search does about an index that is out of date or gone. The ordinary search path never imports this."""

import logging
import sys

from sitebee.indexing.engines import IndexUnavailable
from sitebee.indexing.engines.formats import OlderIndex
from sitebee.indexing.indexer import update_index
from sitebee.indexing.store import changes
from sitebee.indexing.store.cursor import Cursor
from sitebee.indexing.store.database import Store
from sitebee.settings import SitebeeError
from sitebee.settings.options import Options

logger = logging.getLogger(__name__)


def upgrade(options: Options, index: OlderIndex) -> None:
    """Migrate the store and rebuild the index from it. Processes take turns, and only the first has work to do."""
    level = logging.WARNING if sys.stderr and sys.stderr.isatty() else logging.INFO
    logger.log(level, "%s was written by an older sitebee. Rebuilding it, once, from the page store.", index.name)
    try:
        with Store(options) as store:
            # A node that only searches may have an empty store of its own, which must not replace a good index.
            if _head(store).store_id != index.store_id:
                raise SitebeeError(f"It was not made from the page store {store.name}.")
            update_index(store)
    except (SitebeeError, OSError) as error:
        raise IndexUnavailable(
            f"{index.name} was written by an older sitebee, and cannot be upgraded from here. "
            f"Run `sitebee rebuild` as a user who can write to it and to its page store. ({error})"
        ) from error


def is_latest(options: Options, cursor: Cursor) -> bool:
    """Whether the store has had no change since this cursor."""
    try:
        with Store(options) as store:
            return _head(store) == cursor
    except (SitebeeError, OSError):
        return False


def _head(store: Store) -> Cursor:
    with store.read() as db:
        return changes.log(db).head
