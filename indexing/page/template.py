"""A page without its site's template: the lines that nearly every page repeats."""

from itertools import compress, count
from typing import Any

from sitebee.indexing.page.content import Content, unpack
from sitebee.indexing.page.document import MAX_TITLE_LENGTH
from sitebee.indexing.page.quoting import quotable
from sitebee.indexing.text.names import title_segments

_SHORTEST_INNER_RUN = 40


def own_title(title: str, content: bytes | None, template: frozenset[str]) -> str:
    """A title that nearly the whole site shares gives way to the page's main heading."""
    if not (content and template and template.issuperset(title_segments(title))):
        return title
    headings = (heading["text"] for heading in quotable(unpack(content, Content)).outline() if heading["level"] <= 2)
    return next((text[:MAX_TITLE_LENGTH] for text in headings if text not in template), title)


def without_site_picture(shown: dict[str, Any], template: frozenset[str]) -> dict[str, Any]:
    """A template also holds the URLs of the pictures that many pages repeat. An item pipeline may set any value."""
    image = shown.get("image")
    is_own = isinstance(image, str) and image.startswith(("http://", "https://")) and image not in template
    return shown if is_own else {name: value for name, value in shown.items() if name != "image"}


def blank_out(lines: list[str], template: frozenset[str]) -> None:
    """Empty the template's lines in place.

    A short one amid the page's own text, like a table's "Description", stays. So does all of a page
    that has nothing else. A tagline comes second, under the main heading.
    """
    repeated = list(compress(count(), map(template.__contains__, lines)))
    if len(repeated) == len(lines):
        return
    start = 0
    for at, number in enumerate(repeated, 1):
        if at == len(repeated) or repeated[at] != number + 1:
            first, start = repeated[start], at
            run = lines[first : number + 1]
            if first <= 1 or number == len(lines) - 1 or sum(map(len, run)) >= _SHORTEST_INNER_RUN:
                lines[first : number + 1] = [""] * len(run)
