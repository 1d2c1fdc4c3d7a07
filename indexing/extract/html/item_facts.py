"""The fields and the picture that a page declares for its subject, in schema.org's terms or in OpenGraph's."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sitebee.indexing.extract import conventions
from sitebee.indexing.extract.dates import written_day
from sitebee.indexing.extract.html.head import Head
from sitebee.indexing.extract.html.linked_data import Thing, Things, is_a, listed_values, texts
from sitebee.indexing.extract.html.main_item import Family, MainItems
from sitebee.indexing.extract.html.microdata import microdata
from sitebee.indexing.extract.html.page import ParsedPage
from sitebee.indexing.extract.html.tree import attribute
from sitebee.indexing.page.document import Document
from sitebee.indexing.page.fields import EVENT_DATE, PLACE, PRICE, SKU
from sitebee.indexing.urls.identity import as_sent
from sitebee.settings.options import ROBOTS_TOKEN

Fields = dict[str, list[str]]
_METAS = frozenset([*conventions.PICTURE_METAS, *(meta for own in conventions.ITEM_METAS.values() for meta in own)])
_NO_PICTURES = re.compile(r"max-image-preview\s*[:=]\s*none|noimageindex", re.IGNORECASE)
_LOGO_FILE = re.compile(r"(?<![a-z])(?:logo|favicon|apple-touch-icon)(?![a-z])[^/]*$", re.IGNORECASE)
_FORMER_PRICES = ("ListPrice", "StrikethroughPrice", "MSRP", "SRP")
_IS_URL = re.compile(r"https?://|/").match
_NOT_A_LETTER = re.compile(r"[^a-z]")


class ItemFacts(NamedTuple):
    fields: Fields
    image: str = ""


def item_facts(page: ParsedPage, head: Head, document: Document, base: str, longest_quote: int | None) -> ItemFacts:
    described = head.data.quotable + microdata(page, longest_quote)
    if (not described and _METAS.isdisjoint(head.metas)) or _is_documentation(page, head, described):
        return ItemFacts({})
    things = Things(described)
    main = MainItems(things, page, document, base)
    items = main.by_family()
    found = [_offered(things, thing, main.variants(thing)) for thing in items.get("product", ())]
    found += (_of_event(things, event) for event in items.get("event", ()))
    # Beside a product, an article is a plugin's name for any page, and its author is whoever typed it in.
    found += ({"author": _names(things, article, "author")} for article in _subjects(items) if "article" in items)
    found.append(_of_metas(head))
    fields = {name: values for each in reversed(found) for name, values in each.items() if values}
    return ItemFacts(dict(sorted(fields.items())), _picture(page, head, things, main, items, base))


def _is_documentation(page: ParsedPage, head: Head, described: list[Thing]) -> bool:
    """Its themes make a card for each page and call each an article, and neither helps to choose among hits."""
    return bool(
        conventions.DOCUMENTATION_GENERATORS.search(head.generator)
        or head.first(*conventions.VERSION_METAS)
        or any(map(page.head_markup().__contains__, conventions.DOCUMENTATION_SIGNS))
        or any(is_a(thing, "TechArticle", "APIReference") for thing in described)
    )


def _subjects(items: dict[Family, list[Thing]]) -> list[Thing]:
    return items.get("product") or items.get("event") or items.get("article", [])


def _offered(things: Things, product: Thing, variants: list[Thing]) -> Fields:
    own = [product, *variants]
    return _of_offers(things, own) | {
        "brand": _first(_names(things, each, name) for name in ("brand", "manufacturer") for each in own),
        SKU: [sku for each in own + _offers(things, own) for sku in texts(each.get("sku"))],
        "author": _names(things, product, "author"),
    }


def _of_event(things: Things, event: Thing) -> Fields:
    places = _names(things, event, "location")
    for location in things.under(event, "location") if not places else ():
        places += ["online"] if is_a(location, "VirtualLocation") else texts(location.get("address"))
        places += (town for own in things.under(location, "address") for town in texts(own.get("addressLocality")))
    fields = _of_offers(things, [event]) | {EVENT_DATE: _days(texts(event.get("startDate"))), PLACE: places}
    # The offers of an event that is called off are often left as they were.
    return fields | {"availability": _availability(texts(event.get("eventStatus"))) or fields["availability"]}


def _offers(things: Things, sold: list[Thing]) -> list[Thing]:
    offers = [offer for each in sold for offer in things.under(each, "offers")]
    return offers + [inner for offer in offers for inner in things.under(offer, "offers")]


def _of_offers(things: Things, sold: list[Thing]) -> Fields:
    """The prices in the first currency, as the page gives them. Some pages put them on the product itself."""
    offers, priced = _offers(things, sold) or sold, list[tuple[str, str]]()
    for offer in offers:
        details = things.under(offer, "priceSpecification")
        current = [each for each in details if not "".join(texts(each.get("priceType"))).endswith(_FORMER_PRICES)]
        source = next(filter(_prices, [offer, *current]), offer)
        currency = _first(texts(each.get("priceCurrency")) for each in (source, offer, *details))
        priced += ((price, "".join(currency[:1]).upper()) for price in _prices(source))
    currencies = [currency for _, currency in priced if currency][:1]
    return {
        PRICE: [price for price, currency in priced if currency in ("", *currencies)],
        "currency": currencies,
        "availability": _availability(text for offer in offers for text in texts(offer.get("availability"))),
    }


def _prices(offer: Thing) -> list[str]:
    ends = [price for name in ("lowPrice", "highPrice", "minPrice", "maxPrice") for price in texts(offer.get(name))]
    return ends or texts(offer.get("price"))[:1]


def _of_metas(head: Head) -> Fields:
    fields = {name: [value] for name, metas in conventions.ITEM_METAS.items() if (value := head.first(*metas))}
    return fields | {
        "currency": [currency.upper() for currency in fields.get("currency", ()) if PRICE in fields],
        "availability": _availability(fields.get("availability", ())),
        EVENT_DATE: _days(fields.get(EVENT_DATE, ())),
        "author": [name for name in head.metas.get("article:author", ()) if not _IS_URL(name)],
    }


def _availability(written: Iterable[str]) -> list[str]:
    """The best among a product's offers."""
    keys = {_NOT_A_LETTER.sub("", re.split("[/:]", text.lower().rstrip("/"))[-1]) for text in written}
    return [readable for readable, own in conventions.AVAILABILITIES.items() if not keys.isdisjoint(own)][:1]


def _days(written: Iterable[str]) -> list[str]:
    return list(filter(None, map(written_day, written)))


def _names(things: Things, thing: Thing, name: str) -> list[str]:
    """Of a property that holds texts, or things with names."""
    names = []
    for entry in listed_values(thing.get(name)):
        names += texts(entry) or _first(texts(inner.get("name"))[:1] for inner in things.under({name: entry}, name))
    return [name for name in names if not _IS_URL(name)]


def _picture(
    page: ParsedPage, head: Head, things: Things, main: MainItems, items: dict[Family, list[Thing]], base: str
) -> str:
    own = [each for thing in _subjects(items) for each in (thing, *main.variants(thing))]
    hrefs = [href for thing in own for name in ("image", "thumbnailUrl") for href in _pictures(things, thing, name)]
    # A product may well be named after a logo.
    trusted = set(hrefs) if "product" in items else set()
    hrefs += (href for thing in things.all for href in _pictures(things, thing, "primaryImageOfPage"))
    hrefs += (href for meta in conventions.PICTURE_METAS for href in head.metas.get(meta, ()))
    if not hrefs or _forbids_pictures(page):
        return ""
    owners = [each for thing in things.all for each in (thing, *things.under(thing, "publisher"))]
    logos = {as_sent(base, href) for owner in owners for href in _pictures(things, owner, "logo")}
    urls = (as_sent(base, href.strip()) for href in hrefs if href.strip() and (href in trusted or not _is_logo(href)))
    return next((url for url in urls if url and url not in logos), "")


def _is_logo(href: str) -> bool:
    return bool(_LOGO_FILE.search(href.partition("?")[0][-200:]))


def _pictures(things: Things, thing: Thing, name: str) -> Iterator[str]:
    yield from texts(thing.get(name))
    for picture in things.under(thing, name):
        yield from texts(picture.get("contentUrl")) or texts(picture.get("url"))


def _forbids_pictures(page: ParsedPage) -> bool:
    rules = (meta for meta in page.tags["meta"] if attribute(meta, "name").lower() in ("robots", ROBOTS_TOKEN))
    return any(_NO_PICTURES.search(attribute(meta, "content")) for meta in rules)


def _first(lists: Iterable[list[str]]) -> list[str]:
    return next(filter(None, lists), [])
