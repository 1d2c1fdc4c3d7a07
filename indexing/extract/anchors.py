"""The id that a link to a heading should name."""

from sitebee.indexing.extract.tree import Element, Text

_MOST_SIBLINGS = 16
_WITH_TEXT = (Element, Text)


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
