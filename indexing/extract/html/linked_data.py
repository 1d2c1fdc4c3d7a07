"""What a page says of itself in JSON-LD."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from html import unescape
from typing import Any

from sitebee.indexing.extract.html.tree import Element, attribute

_Thing = dict[str, Any]
_STRING_OR_SLIP = re.compile(r"""("(?:[^"\\]|\\.)*+"?)|,(?=\s*+[,}\]])|//[^\n]*|/\*.*?(?:\*/|\Z)""", re.DOTALL)
_ARTICLES = ("Article", "Posting", "Report", "Recipe", "Review")
_OTHERS_WORK = ("Comment", "ImageObject", "WebSite", "Organization", "Person", "ListItem", "UserReview")


class LinkedData:
    def __init__(self, scripts: list[Element]) -> None:
        self._things: list[_Thing] = []
        for script in scripts:
            if "ld+json" in attribute(script, "type").lower():
                text = script.text
                start = min((at for at in (text.find("{"), text.find("[{")) if at >= 0), default=0)
                start = text.index("[") if text.lstrip().startswith("[") else start
                with suppress(ValueError, RecursionError):
                    self._things += _things(_decoded(text[start:]))
        self._things.sort(key=lambda thing: not _is(thing, *_ARTICLES))

    @property
    def is_article(self) -> bool:
        return any(_is(thing, *_ARTICLES) for thing in self._things)

    def values(self, name: str) -> list[str]:
        """Of the page's own subject, an article's first."""
        return [text for thing in self._things if not _is(thing, *_OTHERS_WORK) for text in _texts(thing.get(name))]

    def site_names(self) -> list[str]:
        return [text for thing in self._things if _is(thing, "WebSite") for text in _texts(thing.get("name"))]

    def breadcrumbs(self) -> list[str]:
        trail = next((thing for thing in self._things if _is(thing, "BreadcrumbList")), {})
        steps = [step for step in _listed(trail.get("itemListElement")) if isinstance(step, dict)]
        steps.sort(key=lambda step: str(step.get("position", "")).zfill(9))
        return [name for step in steps for name in (_texts(step.get("name")) or _item_names(step))[:1]]


def _decoded(text: str) -> Any:
    """Sites leave line breaks in strings, commas before closing brackets, and comments or semicolons around it all."""
    decode = json.JSONDecoder(strict=False).raw_decode
    try:
        return decode(text)[0]
    except ValueError:
        return decode(_STRING_OR_SLIP.sub(r"\1", text))[0]


def _things(value: Any) -> Iterator[_Thing]:
    for thing in _listed(value):
        if isinstance(thing, dict):
            yield thing
            for name in ("@graph", "mainEntity", "breadcrumb"):
                yield from _things(thing.get(name))


def _item_names(step: _Thing) -> list[str]:
    return _texts(step["item"].get("name")) if isinstance(step.get("item"), dict) else []


def _is(thing: _Thing, *endings: str) -> bool:
    return any(name.endswith(endings) for name in _texts(thing.get("@type")))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _texts(value: Any) -> list[str]:
    values = (entry.get("@value") if isinstance(entry, dict) else entry for entry in _listed(value))
    return [unescape(entry) for entry in values if isinstance(entry, str) and entry]
