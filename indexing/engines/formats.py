"""What becomes of an index that another version of sitebee wrote."""

from sitebee.indexing.engines import IndexUnavailable


class OlderIndex(IndexUnavailable):
    """It can be rebuilt from the store that it followed."""

    def __init__(self, name: str, store_id: str) -> None:
        super().__init__(name, store_id)
        self.name, self.store_id = name, store_id

    def __str__(self) -> str:
        return f"{self.name} was written by an older sitebee. Run `sitebee rebuild`."


class NewerIndex(IndexUnavailable):
    """Only `sitebee rebuild` replaces it, since a newer sitebee may be searching it."""

    def __str__(self) -> str:
        return f"{self.args[0]} was written by a newer sitebee. Upgrade sitebee, or replace it with `sitebee rebuild`."
