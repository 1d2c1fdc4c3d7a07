"""Finds a site's template: the lines that it repeats on nearly every page."""

from collections import Counter
from collections.abc import Sequence

from sitebee.indexing.page.content import Content
from sitebee.indexing.text.names import title_prefixes, title_segments

SAMPLE_SIZE = 100
_FEWEST_PAGES = 4
_LEAST_SHARE = 0.75


def learn(sample: Sequence[tuple[str, Content]]) -> frozenset[str]:
    """From titles and contents. Parts of titles count as lines."""
    seen: Counter[str] = Counter()
    for title, content in sample:
        parts = *title_segments(title), *title_prefixes(title)
        seen.update({*content.text.split("\n"), content.description, *parts} - {""})
    least = max(_FEWEST_PAGES, len(sample) * _LEAST_SHARE)
    return frozenset(line for line, pages in seen.items() if pages >= least)
