"""Which of the things that a page describes are its own subject, and not entries of its lists or its neighbours."""

import re
from functools import cached_property
from typing import Literal, NamedTuple
from urllib.parse import parse_qsl

from sitebee.indexing.extract.html.linked_data import ARTICLES, Thing, Things, is_a, texts
from sitebee.indexing.extract.html.microdata import ELEMENT
from sitebee.indexing.extract.html.page import ParsedPage
from sitebee.indexing.extract.html.subject import Subject
from sitebee.indexing.extract.html.tree import attribute
from sitebee.indexing.page.document import Document
from sitebee.indexing.text.names import title_segments
from sitebee.indexing.urls.identity import alias_key, resolve, split_origin

Family = Literal["product", "event", "article"]
_PRODUCTS = ("Product", "ProductGroup", "ProductModel", "Book", "Vehicle", "Car")
_EVENTS = ("Event", "Festival", "Hackathon", "CourseInstance", "EventSeries")
_LISTINGS = ("CollectionPage", "SearchResultsPage", "ItemList", "OfferCatalog")
_SELLERS = ("Organization", "Store", "Business", "Person", "WebSite", "Offer")
_MOST_CANDIDATES, _MOST_LINKS, _MOST_HEADINGS = 300, 1000, 3
_WORD = re.compile(r"\w+")


class _Claim(NamedTuple):
    """How well a thing fits the page. Any of these is enough."""

    is_the_heading: bool = False
    names_the_url: bool = False
    is_in_the_title: bool = False


class MainItems:
    def __init__(self, things: Things, page: ParsedPage, document: Document, base: str) -> None:
        self._things, self._page, self._document, self._base = things, page, document, base

    def by_family(self) -> dict[Family, list[Thing]]:
        """A subject may be described several times, as by a theme and by a plugin for reviews."""
        candidates: dict[Family, list[Thing]] = {}
        for thing in self._things.with_variants_grouped()[:_MOST_CANDIDATES]:
            if family := _family(thing):
                candidates.setdefault(family, []).append(thing)
        best = {family: self._best(things) for family, things in candidates.items()}
        best = {
            family: (claim, things)
            for family, (claim, things) in best.items()
            if things and (claim.is_the_heading or not self._is_teaser(things[0]))
        }
        claimed = {family: things for family, (claim, things) in best.items() if any(claim)}
        if claimed or any(is_a(thing, *_LISTINGS) for thing in self._things.all):
            return claimed
        return {family: things for family, (_, things) in best.items()}

    def variants(self, product: Thing) -> list[Thing]:
        """Those that this page sells, if each has a page of its own."""
        variants = self._things.under(product, "hasVariant")
        return [variant for variant in variants if self._names_the_url(variant)] or variants

    def _best(self, things: list[Thing]) -> tuple[_Claim, list[Thing]]:
        """None of them, if different ones fit equally well."""
        claims = [(self._claim(thing), thing) for thing in things]
        # A product may be listed under several URLs, but then it is the only one and the page is named after it.
        is_alone = len(things) == 1 and claims[0][0].is_the_heading and not self._is_teaser(things[0])
        claims = [(claim, thing) for claim, thing in claims if is_alone or not self._is_elsewhere(thing)]
        top = max((claim for claim, _ in claims), default=_Claim())
        names = {_name(thing) for claim, thing in claims if claim == top}
        if len(names - {""}) > 1 or (not any(top) and len(claims) > 1 and names == {""}):
            return _Claim(), []
        ranked = sorted(claims, key=lambda entry: entry[0], reverse=True)
        return top, [thing for claim, thing in ranked if claim == top or _name(thing) in names - {""}]

    def _claim(self, thing: Thing) -> _Claim:
        names = set(map(_name, [thing, *self._things.under(thing, "hasVariant")])) - {""}
        return _Claim(
            is_the_heading=not names.isdisjoint(self._headings),
            names_the_url=bool(self._names_the_url(thing)),
            is_in_the_title=any(f" {name} " in f" {heading} " for name in names for heading in self._headings),
        )

    def _is_elsewhere(self, thing: Thing) -> bool:
        if (element := thing.get(ELEMENT)) is not None and element.tag not in ("html", "body"):
            if element.select_one("h1"):
                return False
            if not self._subject.owns(element):
                return True
        return self._names_the_url(thing) is False

    def _names_the_url(self, thing: Thing) -> bool | None:
        """None if it names no URL. An offer's may be that of a cart, and an id need not be any page's."""
        own = [thing, *self._things.under(thing, "hasVariant")]
        hrefs = [href for each in own for name in ("url", "mainEntityOfPage") for href in _hrefs(each, name)]
        offers = [href for each in own for offer in self._things.under(each, "offers") for href in _hrefs(offer, "url")]
        ids = [href for href in texts(thing.get("@id")) if "/" in href]
        if any(map(self._is_here, hrefs or offers + ids)):
            return True
        return False if hrefs else None

    def _is_here(self, href: str) -> bool:
        """Hosts are not compared, since a site may be read from a copy. Further parameters choose a variant."""
        if (url := resolve(self._base, href)) is None:
            return False
        path, parameters = _place(url)
        return any(path == here and (own <= parameters or parameters <= own) for here, own in self._places)

    def _is_teaser(self, thing: Thing) -> bool:
        """A review is somebody's word on the page's subject, and a name that links away is another page's."""
        if is_a(thing, "Review"):
            return True
        links = self._page.root.select("a[href]")[:_MOST_LINKS] if (name := _name(thing)) else []
        named = (link for link in links if f"{_plain(link.text)} ".startswith(f"{name} "))
        leads_away = not all(self._is_exactly_here(attribute(link, "href")) for link in named)
        # Where the thing names this very URL, such a link leads to a namesake.
        return leads_away and not any(map(self._is_exactly_here, _hrefs(thing, "url")))

    def _is_exactly_here(self, href: str) -> bool:
        return (url := resolve(self._base, href)) is None or _place(url) in self._places

    @cached_property
    def _places(self) -> list[tuple[str, set[tuple[str, str]]]]:
        return [_place(url) for url in (self._document.url, self._document.canonical) if url]

    @cached_property
    def _headings(self) -> set[str]:
        title = self._document.title
        headings = [heading.text for heading in self._page.tags["h1"][:_MOST_HEADINGS] if not heading.find("a")]
        return set(map(_plain, [title, *title_segments(title), *headings])) - {""}

    @cached_property
    def _subject(self) -> Subject:
        return Subject(self._page, self._document.title)


def _family(thing: Thing) -> Family | None:
    if is_a(thing, *_EVENTS):
        return "event"
    if is_a(thing, *_PRODUCTS) or ("offers" in thing and not is_a(thing, *_SELLERS, *_LISTINGS)):
        return "product"
    return "article" if is_a(thing, *ARTICLES) else None


def _hrefs(thing: Thing, name: str) -> list[str]:
    value = thing.get(name)
    return texts(value.get("@id") if isinstance(value, dict) else value)


def _place(url: str) -> tuple[str, set[tuple[str, str]]]:
    path, _, query = split_origin(url)[1].partition("?")
    return alias_key(f"//host{path}").removesuffix(".html"), set(parse_qsl(query))


def _name(thing: Thing) -> str:
    return _plain("".join((texts(thing.get("headline")) or texts(thing.get("name")))[:1]))


def _plain(text: str) -> str:
    return " ".join(_WORD.findall(text.casefold()))
