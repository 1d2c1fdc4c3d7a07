"""A page's microdata, in the shape of JSON-LD."""

import re
from collections.abc import Iterator
from itertools import takewhile

from sitebee.indexing.extract.html import tree
from sitebee.indexing.extract.html.linked_data import Thing
from sitebee.indexing.extract.html.page import HIDDEN, ParsedPage
from sitebee.indexing.extract.html.tree import Element, attribute

ELEMENT = "@element"  # the key of the element that a thing came from
_TELLING = ("price", "lowPrice", "sku", "brand", "availability", "startDate", "author", "image")
_HAS_TELLING = ",".join(f"[itemprop~={name}]" for name in _TELLING)
_MOST_PROPERTIES = 2000
_VALUE_ATTRIBUTES = {"time": "datetime", "data": "value", "meter": "value", "link": "href", "img": "src"}
_URL_PROPERTIES = ("url", "image", "contentUrl", "availability", "mainEntityOfPage")
_LAZY_SOURCES = ("data-src", "data-lazy-src", "data-original")
_NEIGHBOURS = re.compile(r"related|similar|recommend|up-?sell|cross-?sell|recently|comment", re.IGNORECASE)


def microdata(page: ParsedPage, longest_quote: int | None) -> list[Thing]:
    """The things that are no other's property. None are read from a page that has nothing for a field or a picture."""
    if not page.marked(_HAS_TELLING):
        return []
    things: dict[Element, Thing] = {}
    inner: set[Element] = set()

    def thing_of(scope: Element) -> Thing:
        if scope not in things:
            things[scope] = {"@type": attribute(scope, "itemtype").split(), ELEMENT: scope}
        return things[scope]

    for element in page.marked("[itemprop]")[:_MOST_PROPERTIES]:
        scope = next((box for box in tree.ancestors(element) if "itemscope" in box.attrs), None)
        if scope is None or element.attr(HIDDEN):
            continue
        if is_thing := "itemscope" in element.attrs:
            inner.add(element)
            if not element.select_one("[itemprop]"):  # such as a brand that is only its name
                thing_of(element)["name"] = _value(element, "name", longest_quote)
        if not any(map(_holds_neighbours, _boxes_between(element, scope))):
            for name in attribute(element, "itemprop").split():
                value = thing_of(element) if is_thing else _value(element, name, longest_quote)
                thing_of(scope).setdefault(name, []).append(value)
    return [thing for scope, thing in things.items() if scope not in inner]


def _boxes_between(element: Element, scope: Element) -> Iterator[Element]:
    return takewhile(lambda box: box != scope, tree.ancestors(element))


def _holds_neighbours(box: Element) -> bool:
    """Themes often leave other products inside the scope of the page's own."""
    return bool(_NEIGHBOURS.search(f"{attribute(box, 'class')} {attribute(box, 'id')}")) and not tree.holds(box, "h1")


def _value(element: Element, name: str, longest_quote: int | None) -> str:
    """By the standard, `content` counts only on <meta>, and a link's value is its URL. Pages mean otherwise."""
    sources = ["content", *_LAZY_SOURCES * (element.tag == "img"), _VALUE_ATTRIBUTES.get(element.tag, "content")]
    if value := next(filter(None, map(element.attr, sources + ["href"] * (name in _URL_PROPERTIES))), ""):
        return value
    if name in _URL_PROPERTIES[:3] or element.select_one(f"[{HIDDEN}]"):
        return ""
    text = element.text.strip()
    return text if longest_quote is None or len(text) <= longest_quote else ""
