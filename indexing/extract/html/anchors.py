"""The id that a link to a heading should name, and the other places that a link can lead to."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from sitebee.indexing.extract.html.page import HIDDEN
from sitebee.indexing.extract.html.tree import HEADINGS, Element, Text, is_shown

PLACE = "data-sitebee-place"
_MOST_SIBLINGS = 16
_MOST_PLACES = 10_000  # on a page
_NOTE = re.compile(r"(?:^|\s)(?:note|tip|hint|warning|caution|important|danger|admonition|callout|alert)(?:$|\s)", re.I)
_LINES = frozenset({"p", "li", "dt", "td", "th", *HEADINGS})
_SHORT_LINE, _SHORT_ROW = 200, 20  # characters, and lines: an anchor anywhere in one shows its start too
_WITH_TEXT = (Element, Text)


class Place(NamedTuple):
    anchors: list[str]
    is_listed: bool  # in a table or a list


def own_anchor(element: Element) -> str:
    if anchor := element.attr("id") or (element.tag == "a" and element.attr("name")):
        return anchor
    for inner in () if is_plain(element) else element.iter_elements():
        if anchor := inner.attr("id") or (inner.tag == "a" and inner.attr("name")):
            return anchor
    return ""


def is_plain(element: Element) -> bool:
    """Whether it is one text and nothing else, as most headings and terms are."""
    return len(element) == 1 and type(element[0]) is Text


def section_anchor(heading: Element) -> str:
    parent = heading.parent
    return (isinstance(parent, Element) and parent.tag == "section" and parent.attr("id")) or ""


def anchor_before(element: Element) -> str:
    """The id of an enclosing section or an empty anchor that starts where this element does."""
    while isinstance(parent := element.parent, Element) and parent.tag != "html":
        anchor = _empty_anchor_before(element)
        if anchor is not None:
            return anchor or (parent.tag == "section" and parent.attr("id")) or ""
        if parent.tag == "body":
            break
        if anchor := parent.attr("id") or (parent.tag == "a" and parent.attr("name")) or "":
            return anchor
        element = parent
    return ""


def _empty_anchor_before(element: Element) -> str | None:
    """An anchor with no text between it and the element. None if neither an anchor nor text precedes it."""
    sibling = element.previous_sibling
    for _ in range(_MOST_SIBLINGS):
        if sibling is None:
            return None
        if isinstance(sibling, _WITH_TEXT) and sibling.text.strip():
            return ""
        if isinstance(sibling, Element) and (anchor := own_anchor(sibling)):
            return anchor
        sibling = sibling.previous_sibling
    return ""


def mark_places(content: Element, taken: Iterable[str]) -> list[Place]:
    """Give PLACE to the elements that anchors lead to. Returns them in turn.

    `taken` are those of the headings.
    """
    seen, places = set(taken), dict[Element, list[str]]()
    for element in content.select("[id],a[name]")[:_MOST_PLACES]:
        anchor = element.attr("id") or element.attr("name")
        # A browser goes to the first element of an id.
        if not anchor or anchor in seen:
            continue
        seen.add(anchor)
        if anchor.isprintable() and element.attr(HIDDEN) is None and (place := _led_to(element, content)) is not None:
            places.setdefault(place, []).append(anchor)
    for place in places:
        place.attrs[PLACE] = "1"
    marked = content.select(f"[{PLACE}]") if places else []
    return [Place(places.get(each, []), each.closest("li,tr") is not None) for each in marked if _has_text(each)]


def _has_text(element: Element) -> bool:
    """As `is_shown`, but it stops at the first word: an anchor's element may hold the whole page."""
    return any(element.stripped_strings) or is_shown(element)


def _led_to(element: Element, content: Element) -> Element | None:
    """The row that it is in, or else the first element with text from it on. Lines of code are no places."""
    if (around := element.closest("tr,pre")) is not None:
        if around.tag == "pre" and around != element:
            return None
        if around.tag == "tr" and _is_short_row(around, element):
            return around
    if _has_text(element):
        return element
    node: Element | Text = element
    for _ in range(_MOST_SIBLINGS):
        if (following := _next_sibling(node)) is None:
            parent = node.parent
            if not isinstance(parent, Element) or parent == content:
                break
            if parent.tag in _LINES and 0 < len(parent.text.strip()) <= _SHORT_LINE:
                return parent
            node = parent
        elif not following.text.strip():
            node = following
        elif isinstance(following, Element):
            return following
        else:
            following.wrap(span := Element("span"))
            return span
    return None


def _is_short_row(row: Element, inner: Element) -> bool:
    """Whether it is one record, and not the layout of a page."""
    blocks = row.iter_elements(("p", "li", "tr", "div", "br", *HEADINGS))
    return row == inner or next(islice(blocks, _SHORT_ROW, None), None) is None


def _next_sibling(node: Element | Text) -> Element | Text | None:
    other = node.next_sibling
    while other is not None and not isinstance(other, _WITH_TEXT):
        other = other.next_sibling
    return other


def is_note_heading(heading: Element) -> bool:
    """Whether it only labels a note, tip or warning that stands in a section."""
    box = heading.parent
    if heading.tag in HEADINGS[:2] or not isinstance(box, Element) or box.tag not in ("div", "aside", "blockquote"):
        return False
    is_note = _NOTE.search(box.attr("class") or "") or box.attr("role") in ("note", "alert", "doc-tip", "doc-notice")
    return bool(is_note) and next(box.iter_elements(HEADINGS)) == heading
