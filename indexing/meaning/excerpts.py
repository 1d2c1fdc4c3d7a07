"""The parts of a page that are embedded: its opening, and the starts of sections spread over the rest."""

from typing import NamedTuple

from sitebee.indexing.segment.page import IndexPage
from sitebee.indexing.segment.passages import outline

_OPENING, _MOST = 2, 6  # excerpts
_SMALL_INDEX = 500  # pages
# In bytes of UTF-8, which follow the number of tokens across scripts better than characters do.
_FULL, _ENOUGH_FOR_A_SECTION, _LONGEST_TITLE = 380, 120, 150


class Excerpt(NamedTuple):
    passage: int  # its first, counted as the index does: the title is 0
    text: str  # after the page's title


def excerpts_per_page(page_count: int) -> int:
    """The opening brings nearly all of the gain in ranking. A small index can afford later sections too."""
    return _MOST if page_count <= _SMALL_INDEX else _OPENING


def excerpts(page: IndexPage, most: int) -> list[Excerpt]:
    layout = outline(page)
    title = " ".join(layout.own_title.split())[:_LONGEST_TITLE]
    # A page whose sections can each have an excerpt gets one for each, so that a hit can open the right one.
    by_section = len(layout.sections) <= most and layout.size <= most * _FULL
    runs: list[tuple[int, list[str]]] = []
    section_starts, number, size = [], 0, _FULL
    for section in layout.sections:
        for at, text in enumerate(section.passages):
            number += 1
            may_end_early = not at and (by_section or len(runs) > _OPENING)
            if size >= (_ENOUGH_FOR_A_SECTION if may_end_early else _FULL):
                if not at and len(runs) >= _OPENING:
                    section_starts.append(len(runs))
                runs.append((number, []))
                size = 0
            runs[-1][1].append(text)
            size += len(text.encode())
    room = most - _OPENING
    later = _spread(section_starts, room)
    later += _spread(sorted(set(range(_OPENING, len(runs))).difference(later)), room - len(later))
    chosen = runs[:_OPENING] + [runs[at] for at in sorted(later)]
    return [Excerpt(first, " ".join([f"{title}.", *"".join(texts).split()])) for first, texts in chosen] or [
        Excerpt(0, title)
    ]


def _spread(values: list[int], count: int) -> list[int]:
    count = min(count, len(values))
    return [values[at * len(values) // count] for at in range(count)]
