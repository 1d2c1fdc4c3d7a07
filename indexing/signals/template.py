"""Lines that a site repeats on nearly every page."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress, count

from sitebee.indexing.content import Content, unpack
from sitebee.indexing.document import MAX_TITLE_LENGTH
from sitebee.indexing.quoting import quotable
from sitebee.indexing.text.names import title_segments

SAMPLE_SIZE = 100
_FEWEST_PAGES = 4
_SHARE_TO_ENTER, _SHARE_TO_STAY = (0.75, 0.6)  # the gap keeps a borderline line from reindexing the site each run
_SHORTEST_INNER_RUN = 40


def learn(sample: Sequence[tuple[str, Content]], current: frozenset[str]) -> frozenset[str]:
    """From titles and contents. Parts of titles count as lines."""
    if len(sample) < _FEWEST_PAGES:
        return frozenset()
    seen: Counter[str] = Counter()
    for title, content in sample:
        seen.update({*content.text.split("\n"), content.description, *title_segments(title)} - {""})
    return frozenset(
        line
        for line, pages in seen.items()
        if pages >= _FEWEST_PAGES and pages >= len(sample) * (_SHARE_TO_STAY if line in current else _SHARE_TO_ENTER)
    )


def own_title(title: str, content: bytes | None, template: frozenset[str]) -> str:
    """A title that nearly the whole site shares gives way to the page's main heading."""
    if not (content and template and template.issuperset(title_segments(title))):
        return title
    headings = (heading["text"] for heading in quotable(unpack(content, Content)).outline() if heading["level"] <= 2)
    return next((text[:MAX_TITLE_LENGTH] for text in headings if text not in template), title)


def blank_out(lines: list[str], template: frozenset[str]) -> None:
    """Empty the template's lines in place.

    A short one amid the page's own text, like a table's "Description", stays. So does all of a page
    that has nothing else.
    """
    repeated = list(compress(count(), map(template.__contains__, lines)))
    if len(repeated) == len(lines):
        return
    start = 0
    for at, number in enumerate(repeated, 1):
        if at == len(repeated) or repeated[at] != number + 1:
            first, start = repeated[start], at
            run = lines[first : number + 1]
            if first == 0 or number == len(lines) - 1 or sum(map(len, run)) >= _SHORTEST_INNER_RUN:
                lines[first : number + 1] = [""] * len(run)
