"""The lines that a program prints about a page: when it was written or edited, and how often it has been read."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from sitebee.indexing.extract import conventions
from sitebee.indexing.extract.dates import day_in, only_day
from sitebee.indexing.extract.html import tree
from sitebee.indexing.extract.html.head import Head
from sitebee.indexing.extract.html.page import HIDDEN, ParsedPage
from sitebee.indexing.extract.html.subject import is_in_site_footer
from sitebee.indexing.extract.html.tree import BLOCKS, Element, Text
from sitebee.indexing.text.cleaning import one_line

_LONGEST_LINE, _LONGEST_COUNTER = 200, 80
_LONGEST_ENDING = 10
_MOST_LINES = 50
_AT_EDGE, _EDGE_LENGTH = 15, 800  # pieces of text; characters
_YEAR = re.compile(r"20\d\d(?!\d)")
_LABEL = re.compile(f"(?P<edited>{conventions.EDITED})|{conventions.POSTED}")
# A label starts its clause, and only a name or a small word stands between it and the date.
_BEFORE_LABEL = re.compile(rf"(?:^|[^\w\s]|\d)\s*(?:(?:{conventions.LAST})\w*\s*){{0,3}}$")
_AFTER_LABEL = re.compile(r"\w{0,6}\W*+(?:(?:by|von|par|por) .{1,40}?)?(?:\w{1,4}\W*+){0,2}")
_AFTER_DATE = re.compile(r"(?:[\W\d]|\b\w{1,4}\b)*+(?:(?<=by ).{1,40})?")
_THIS_PAGE = re.compile(rf"\W*(?:{conventions.THIS_PAGE})")
_PER_VISIT = re.compile(conventions.PER_VISIT)
_QUOTED = "pre,code,blockquote,figure"


class Stamp(NamedTuple):
    element: Element
    day: str
    is_edit: bool
    is_alone: bool  # its element says nothing else


def dated_lines(page: ParsedPage, head: Head) -> list[Stamp]:
    """The page's own. Most generators print the day of the build so, and are believed only by their conventions."""
    language = head.language()
    named = [line for line in page.having(conventions.EDIT_LINES) if tree.length(line) <= 2 * _LONGEST_LINE]
    if named:
        # The page's name may come first, and hold a date.
        days = ((line, day_in(line.text.rpartition("·")[2], language)[0]) for line in named)
        return [Stamp(line, day, is_edit=True, is_alone=True) for line, day in days]
    if head.is_built:
        return []
    stamps = (stamp for line in _lines_with_years(page) for stamp in _stamps(line, language))
    return [stamp for stamp in stamps if head.subject.owns(stamp.element)]


def days_of(stamps: list[Stamp]) -> tuple[str, str]:
    """Of publication and of the last change."""
    shown = [stamp for stamp in stamps if not stamp.element.attr(HIDDEN)]
    return only_day(s.day for s in shown if not s.is_edit), only_day(s.day for s in shown if s.is_edit)


def per_visit_lines(parts: list[Element]) -> list[Element]:
    """Counters and timings at the start or the end of the content. They would make each visit find a change."""
    text = "".join(map(tree.text_of, parts))
    if not _may_count(text[:_EDGE_LENGTH] + text[-_EDGE_LENGTH:]):
        return []
    texts = list(chain.from_iterable(part.stripped_strings for part in parts))
    edges = {*texts[:_AT_EDGE], *texts[-_AT_EDGE:]}
    suspects = {text for text in edges if len(text) <= _LONGEST_COUNTER and _may_count(f" {text}")}
    if not suspects:
        return []
    nodes = (node for part in parts for node in part.descendants if isinstance(node, Text))
    holders = (islice(tree.ancestors(node), 2) for node in nodes if node.data.strip() in suspects)
    return [
        element
        for element in dict.fromkeys(islice(chain.from_iterable(holders), _MOST_LINES))
        if _PER_VISIT.fullmatch(one_line(element.text).lower().strip(" .。()·|"))
        and not (element in parts or element.closest(f"{_QUOTED},table,h1,h2,h3,h4") or _is_in_sentence(element))
    ]


def _may_count(text: str) -> bool:
    return any(map(text.lower().__contains__, conventions.PER_VISIT_WORDS))


def _is_in_sentence(element: Element) -> bool:
    return element.tag not in BLOCKS and tree.length(_block_of(element)) > _LONGEST_LINE


def _block_of(element: Element) -> Element:
    return next((box for box in chain([element], tree.ancestors(element)) if box.tag in BLOCKS), element)


def _lines_with_years(page: ParsedPage) -> Iterator[Element]:
    """Most pages have no label near a year, which their plain text shows far sooner than their tree."""
    text = page.root.text
    years = [year.start() for year in _YEAR.finditer(text)]
    near = (text[max(at - 100, 0) : at + 40].lower() for at in years[:_MOST_LINES] + years[_MOST_LINES:][-_MOST_LINES:])
    if not any(map(_LABEL.search, near)):
        return
    holders = tree.with_years(page.root)
    lines: dict[Element, None] = {}
    for holder in holders[:_MOST_LINES] + holders[-_MOST_LINES:]:
        for line in islice(chain([holder], tree.ancestors(holder)), 3):
            if len(words := one_line(line.text)) > _LONGEST_LINE or line.tag in ("body", "main", "html"):
                break
            # A label may have a cell or a term of its own.
            if _LABEL.search(words.lower()) and _YEAR.search(words):
                lines[line] = None
                break
            if line.tag in BLOCKS and line.tag not in ("td", "dd"):
                break
    yield from (line for line in lines if not line.closest(_QUOTED))


def _stamps(element: Element, language: str) -> Iterator[Stamp]:
    line = one_line(" ".join(element.strings) if element.tag in ("tr", "dl") else element.text).lower()
    is_about_page = bool(_THIS_PAGE.match(line))
    if _is_in_sentence(element) or (is_in_site_footer(element) and not is_about_page):
        return
    labels = list(_LABEL.finditer(line))
    for label, stop in zip(labels, [*(later.start() for later in labels[1:]), None], strict=False):
        before, after = line[: label.start()], line[label.end() : stop]
        day, start, end = day_in(after, language)
        if day and (is_about_page or _BEFORE_LABEL.search(before)) and _AFTER_LABEL.fullmatch(after[:start]):
            starts_line = is_about_page or bool(_BEFORE_LABEL.match(line[: labels[0].start()]))
            is_alone = starts_line and stop is None and bool(_AFTER_DATE.fullmatch(after[end:]))
            yield Stamp(element, day, bool(label["edited"]), is_alone and not tree.holds(element, *tree.HEADINGS))
        elif is_about_page and len(after) < _LONGEST_ENDING and (day := day_in(before, language)[0]):  # verb last
            yield Stamp(element, day, bool(label["edited"]), is_alone=True)
