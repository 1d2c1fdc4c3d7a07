"""What a page says of itself in JSON-LD."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from html import unescape
from typing import Any

from sitebee.indexing.extract.html.page import HIDDEN
from sitebee.indexing.extract.html.tree import Element, attribute

Thing = dict[str, Any]
_STRING_OR_SLIP = re.compile(r"""("(?:[^"\\]|\\.)*+"?)|,(?=\s*+[,}\]])|//[^\n]*|/\*.*?(?:\*/|\Z)""", re.DOTALL)
ARTICLES = ("Article", "Posting", "Report", "Recipe", "Review")
_OTHERS_WORK = ("Comment", "ImageObject", "WebSite", "Organization", "Person", "ListItem", "UserReview")


class LinkedData:
    def __init__(self, scripts: list[Element]) -> None:
        self._things: list[Thing] = []
        self.quotable: list[Thing] = []  # as written, without those in a data-nosnippet element
        for script in scripts:
            if "ld+json" in attribute(script, "type").lower():
                text = script.text
                start = min((at for at in (text.find("{"), text.find("[{")) if at >= 0), default=0)
                start = text.index("[") if text.lstrip().startswith("[") else start
                with suppress(ValueError, RecursionError):
                    self._things += _things(decoded := _decoded(text[start:]))
                    self.quotable += [] if script.closest(f"[{HIDDEN}]") else _things(decoded, ("@graph",))
        self._things.sort(key=lambda thing: not is_a(thing, *ARTICLES))

    @property
    def is_article(self) -> bool:
        return any(is_a(thing, *ARTICLES) for thing in self._things)

    def values(self, name: str) -> list[str]:
        """Of the page's own subject, an article's first."""
        return [text for thing in self._things if not is_a(thing, *_OTHERS_WORK) for text in texts(thing.get(name))]

    def site_names(self) -> list[str]:
        return [text for thing in self._things if is_a(thing, "WebSite") for text in texts(thing.get("name"))]

    def breadcrumbs(self) -> list[str]:
        trail = next((thing for thing in self._things if is_a(thing, "BreadcrumbList")), {})
        steps = [step for step in listed_values(trail.get("itemListElement")) if isinstance(step, dict)]
        steps.sort(key=lambda step: str(step.get("position", "")).zfill(9))
        return [name for step in steps for name in (texts(step.get("name")) or _item_names(step))[:1]]


class Things:
    """Those at the top of a page's descriptions, which may refer to each other by id."""

    def __init__(self, described: list[Thing]) -> None:
        self._by_id = {key: thing for thing in described if len(thing) > 1 for key in texts(thing.get("@id"))}
        entities = (entity for thing in described for entity in self.under(thing, "mainEntity"))
        self.all = list({id(thing): thing for thing in (*described, *entities)}.values())

    def under(self, thing: Thing, name: str) -> list[Thing]:
        """The things that a property holds or refers to."""
        found = (entry for entry in listed_values(thing.get(name)) if isinstance(entry, dict))
        return [self._by_id.get("".join(texts(entry.get("@id"))), {}) | entry for entry in found]

    def with_variants_grouped(self) -> list[Thing]:
        """A product group may list its variants, or each of them may name the group."""
        by_key = {key: thing for thing in self.all for key in _keys_as_group(thing)}
        listed = {key for thing in self.all for own in self.under(thing, "hasVariant") for key in texts(own.get("@id"))}
        variants: dict[int, list[Thing]] = {id(thing): [] for thing in self.all}
        for thing in self.all:
            keys = [key for group in self.under(thing, "isVariantOf") for key in texts(group.get("@id"))]
            group = next(filter(None, map(by_key.get, keys + texts(thing.get("inProductGroupWithID")))), None)
            if is_a(thing, "ProductGroup"):
                continue
            if group:
                variants[id(group)].append(thing)
            if group or listed.intersection(texts(thing.get("@id"))):
                del variants[id(thing)]
        kept = ((thing, variants[id(thing)]) for thing in self.all if id(thing) in variants)
        return [thing | {"hasVariant": [*listed_values(thing.get("hasVariant")), *own]} for thing, own in kept]


def _keys_as_group(thing: Thing) -> list[str]:
    return texts(thing.get("@id")) + texts(thing.get("productGroupID")) if is_a(thing, "ProductGroup") else []


def _decoded(text: str) -> Any:
    """Sites leave line breaks in strings, commas before closing brackets, and comments or semicolons around it all.

    Numbers stay as they are written.
    """
    decode = json.JSONDecoder(strict=False, parse_float=str, parse_int=str).raw_decode
    try:
        return decode(text)[0]
    except ValueError:
        return decode(_STRING_OR_SLIP.sub(r"\1", text))[0]


def _things(value: Any, inner: tuple[str, ...] = ("@graph", "mainEntity", "breadcrumb")) -> Iterator[Thing]:
    for thing in listed_values(value):
        if isinstance(thing, dict):
            yield thing
            for name in inner:
                yield from _things(thing.get(name), inner)


def _item_names(step: Thing) -> list[str]:
    return texts(step["item"].get("name")) if isinstance(step.get("item"), dict) else []


def is_a(thing: Thing, *endings: str) -> bool:
    return any(name.endswith(endings) for name in texts(thing.get("@type")))


def listed_values(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def texts(value: Any) -> list[str]:
    values = (entry.get("@value") if isinstance(entry, dict) else entry for entry in listed_values(value))
    return [unescape(entry) for entry in values if isinstance(entry, str) and entry]
