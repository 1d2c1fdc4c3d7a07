"""The item, and the pipeline stage that stores it. Stages before it may change or drop a page."""

from collections.abc import Callable
from dataclasses import dataclass

from indexing.document import Document


@dataclass
class PageItem(Document):
    def __post_init__(self) -> None:
        # Not a field, so that feed exports leave it out.
        self.store: Callable[[Document], None] | None = None

    def __repr__(self) -> str:
        return f"PageItem({self.url})"


class StorePipeline:
    async def process_item(self, item: PageItem) -> PageItem:
        if item.store:
            item.store(item)
        return item
