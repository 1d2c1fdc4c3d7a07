"""Finds the pictures that many of a site's pages repeat, such as its logo or banner. They are part of its template."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from sitebee.indexing.page.content import Content
from sitebee.indexing.page.fields import EVENT_DATE, PRICE, SKU
from sitebee.indexing.text.names import title_segments, without_prefix

_FEWEST_PAGES = 4
# A product's sizes or an event's dates may have a page each, and rightly share a picture, even with one list of them.
_MOST_LISTS, _MOST_OF_ITEMS = 1, 0.5
_WORDS = re.compile(r"[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]+").findall

Titled = tuple[str, Content]


def repeated_pictures(
    sample: Sequence[Titled], everything: Callable[[], Iterable[Titled]], template: frozenset[str]
) -> frozenset[str]:
    """All the pages are read only if the sample shows that some have pictures of their own."""
    repeated = _repeated(sample, template)
    has_own = any(content.others.get("image", "") not in ("", *repeated) for _, content in sample)
    return _repeated(everything(), template) if has_own else repeated


def _repeated(pages: Iterable[Titled], template: frozenset[str]) -> frozenset[str]:
    on_items, on_others = Counter[str](), Counter[str]()
    shared_words: dict[str, set[str]] = {}  # in the names of all the items that have a picture
    for title, content in pages:
        url, is_item = content.others.get("image", ""), not content.fields.keys().isdisjoint((PRICE, SKU, EVENT_DATE))
        (on_items if is_item else on_others)[url] += 1
        if url and is_item and (words := _own_words(title, template)):
            shared_words[url] = shared_words.get(url, words) & words
    most_items = _MOST_OF_ITEMS * on_items.total()
    unrelated = {url for url, words in shared_words.items() if not words}
    common = (url for url, count in (on_items + on_others).items() if url and count >= _FEWEST_PAGES)
    return frozenset(
        url for url in common if on_others[url] > _MOST_LISTS or on_items[url] > most_items or url in unrelated
    )


def _own_words(title: str, template: frozenset[str]) -> set[str]:
    """Without the site's name."""
    segments = title_segments(without_prefix(title, template))
    return {word for segment in segments if segment not in template for word in _WORDS(segment.casefold())}
