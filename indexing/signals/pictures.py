"""Finds the pictures that many of a site's pages repeat, such as its logo or banner. They are part of its template."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from sitebee.indexing.page.content import Content
from sitebee.indexing.page.fields import EVENT_DATE, PRICE, SKU

_FEWEST_PAGES = 4
# A product's sizes or an event's dates may have a page each, and rightly share a picture, even with one list of them.
_MOST_LISTS, _MOST_OF_ITEMS = 1, 0.5


def repeated_pictures(sample: Sequence[Content], everything: Callable[[], Iterable[Content]]) -> frozenset[str]:
    """All the pages are read only if the sample shows that some have pictures of their own."""
    repeated = _repeated(sample)
    has_own = any(content.others.get("image", "") not in ("", *repeated) for content in sample)
    return _repeated(everything()) if has_own else repeated


def _repeated(contents: Iterable[Content]) -> frozenset[str]:
    on_items, on_others = Counter[str](), Counter[str]()
    for content in contents:
        is_item = not content.fields.keys().isdisjoint((PRICE, SKU, EVENT_DATE))
        (on_items if is_item else on_others)[content.others.get("image", "")] += 1
    most_items = _MOST_OF_ITEMS * on_items.total()
    common = (url for url, pages in (on_items + on_others).items() if url and pages >= _FEWEST_PAGES)
    return frozenset(url for url in common if on_others[url] > _MOST_LISTS or on_items[url] > most_items)
