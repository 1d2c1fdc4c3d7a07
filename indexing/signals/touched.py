"""What a run did to a site, which says how much of its signals must be worked out again."""

from dataclasses import dataclass, field

from sitebee.indexing.fate import Fate
from sitebee.indexing.store.pages import PageState


@dataclass
class Touched:
    is_known: bool = True  # False after a run that was cut off
    page_ids: set[int] = field(default_factory=set)  # a new page has none yet, and counts as 0
    only_texts: bool = True  # every page kept its address, fate and links
    old_digests: set[int] = field(default_factory=set)

    def __bool__(self) -> bool:
        return bool(self.page_ids) or not self.is_known

    def add(self, page: PageState, old: PageState | None = None, *, has_same_links: bool = False) -> None:
        self.page_ids.add(page.id)
        if old and has_same_links and _standing(old) == _standing(page) == (page.url, Fate.INDEXED, None):
            self.old_digests.add(old.digest)
        else:
            self.only_texts = False


def _standing(page: PageState) -> tuple[str, Fate, Fate | None]:
    return page.url, page.fate, page.failure
