"""Fields and pictures from schema.org and OpenGraph."""

import json

import pytest

from tests.indexing.extract.samples import FOLDER, document_of

HERE = f"{FOLDER}page.html"
OFFER = {"@type": "Offer", "price": "24.90", "priceCurrency": "eur", "availability": "https://schema.org/InStock"}
KETTLE = {"@type": "Product", "name": "Red kettle", "sku": 7, "brand": {"name": "Elm &amp; Oak"}, "offers": OFFER}
SOLD = {"price": ["24.90"], "currency": ["EUR"], "availability": ["in stock"]}
FIELDS = SOLD | {"sku": ["7"], "brand": ["Elm & Oak"]}
POT = {"@type": "Product", "name": "Teapot", "image": "pot.png", "offers": {"price": 5}}
MARKED = """<div itemscope itemtype="https://schema.org/Product">{}<img itemprop=image src="data:," data-src="k.png">
<a itemprop=brand href=/elm>Elm &amp; Oak</a> <span itemprop=sku>7</span>
<p itemprop=offers itemscope itemtype="https://schema.org/Offer"><b itemprop=price content=24.90>24,90 €</b>
<meta itemprop=priceCurrency content=EUR><link itemprop=availability href="http://schema.org/InStock"></p>{}</div>"""
OWN = MARKED.format("<h1 itemprop=name>Red kettle</h1>", "{}")
CARD = """<div itemscope itemtype="https://schema.org/Product"><h3><a href=pot.html itemprop=name>{}</a></h3>
<span itemprop=offers itemscope itemtype="https://schema.org/Offer"><i itemprop=price>5</i></span></div>"""
ARTICLE = {"@type": "NewsArticle", "headline": "Red kettle", "author": [{"name": "Ann"}, "Bo", "https://x.test/bo"]}


def linked(*things):
    return "".join(f'<script type="application/ld+json">{json.dumps(thing)}</script>' for thing in things)


def metas(**values):
    return "".join(f'<meta property="{name.replace("__", ":")}" content="{text}">' for name, text in values.items())


def read(markup, title="Red kettle | Shop", **rules):
    return document_of(f"<title>{title}</title><body><main><p>Some words.</p>{markup}</main>", **rules)


def variant(size, price, **more):
    return {"@type": "Product", "name": f"Kettle {size}", "sku": size, "offers": {"price": price}} | more


GROUP = {"@type": "ProductGroup", "@id": "#g", "name": "Red kettle"}
SIZES = {"price": ["9", "12.5"], "sku": ["S", "L"]}
CASES = {
    "a product": (linked(KETTLE), FIELDS),
    "an array": (linked([{"@type": "Organization", "name": "Shop"}, KETTLE]), FIELDS),
    "a graph with ids": (linked({"@graph": [KETTLE | {"offers": {"@id": "#o"}}, OFFER | {"@id": "#o"}]}), FIELDS),
    "a page's entity": (linked({"@type": "ItemPage", "mainEntity": KETTLE}), FIELDS),
    "two descriptions": (linked({"@type": "Product", "name": "Red kettle", "url": HERE}, KETTLE), FIELDS),
    "under another URL": (linked(KETTLE | {"url": "https://www.shop.test/p/7"}), FIELDS),
    "with neighbours": (linked(POT, KETTLE | {"isRelatedTo": POT}, {"@type": "ItemList"}), FIELDS),
    "with a namesake": (linked(POT | {"name": "Red kettle", "url": "/2"}, KETTLE), FIELDS),
    "with a review": (linked(KETTLE, {"@type": "Review", "author": "Ann"}, ARTICLE), FIELDS),
    "a span of prices": (
        linked(GROUP | {"offers": {"@type": "AggregateOffer", "lowPrice": 9, "highPrice": 12.5}}),
        {"price": ["9", "12.5"]},
    ),
    "several offers": (
        linked(
            KETTLE | {"offers": [OFFER | {"availability": "OutOfStock"}, OFFER | {"price": 3, "priceCurrency": "X"}]}
        ),
        FIELDS,
    ),
    "a former price": (
        linked(GROUP | {"offers": {"priceSpecification": [{"price": 20, "priceType": "ListPrice"}, {"price": 9}]}}),
        {"price": ["9"]},
    ),
    "listed variants": (linked(GROUP | {"hasVariant": [variant("S", 9), variant("L", 12.5)]}), SIZES),
    "variants apart": (
        linked([GROUP, variant("S", 9, isVariantOf={"@id": "#g"}), variant("L", 12.5, isVariantOf={"@id": "#g"})]),
        SIZES,
    ),
    "a page for each variant": (
        linked(GROUP | {"hasVariant": [variant("S", 9, url="s.html"), variant("L", 12.5, url=f"{HERE}?size=l")]}),
        {"price": ["12.5"], "sku": ["L"]},
    ),
    "microdata": (OWN.format(""), FIELDS),
    "microdata before neighbours": (OWN.format("") + CARD.format("Red kettle"), FIELDS),
    "microdata around neighbours": (OWN.format(CARD.format("Teapot")), FIELDS),
    "neighbours without a scope": (OWN.format("<ul class=related><li itemprop=sku>8</ul>"), FIELDS),
    "OpenGraph": (
        metas(product__price__amount="24.90", og__price__currency="EUR", product__availability="instock"),
        SOLD,
    ),
    "schema.org before OpenGraph": (metas(og__price__amount="1") + linked(KETTLE), FIELDS),
    "an event": (
        linked({"@type": "MusicEvent", "startDate": "2027-05-01T23:00-05:00", "location": {"name": "Hall"}}),
        {"event_date": ["2027-05-01"], "place": ["Hall"]},
    ),
    "a cancelled event": (
        linked(
            {
                "@type": "Event",
                "eventStatus": "https://schema.org/EventCancelled",
                "offers": {"availability": "InStock"},
            }
        ),
        {"availability": ["cancelled"]},
    ),
    "an article": (linked(ARTICLE, POT), {"author": ["Ann", "Bo"]}),
    "withheld": (f"<div data-nosnippet>{linked(KETTLE)}{OWN.format('')}</div>", {}),
    "nonsense": (linked({"@type": ["Product", {}], "@id": [], "offers": [[1], None, {"price": {}}], "name": {}}), {}),
}
LISTS = {
    "products": linked(KETTLE, POT),
    "products that name the list's URL": linked(KETTLE | {"url": HERE}, POT | {"url": HERE}),
    "an item list": linked({"@type": "ItemList", "itemListElement": [{"item": POT}]}),
    "a collection of one": linked({"@type": "CollectionPage"}, POT),
    "one with its URL": linked(POT | {"url": "pot.html"}),
    "one with a link": linked(POT) + "<a href=pot.html>Teapot, 5 €</a>",
    "one that the heading mentions": "<h1>Teapot sale</h1><a href=pot.html>Teapot</a>" + linked(KETTLE, POT),
    "cards": CARD.format("Teapot") + CARD.format("Kettle"),
    "one card with the list's name": CARD.format("Kitchen"),
    "one card": CARD.format("Teapot"),
    "a side bar": f"<aside>{MARKED.format('', '')}</aside>",
}


@pytest.mark.parametrize("case", CASES)
def test_a_page_has_the_fields_of_its_own_item(case):
    markup, fields = CASES[case]
    assert read(markup).fields == fields


@pytest.mark.parametrize("case", LISTS)
def test_a_list_takes_nothing_from_its_entries(case):
    document = read(f"<h1>Kitchen</h1>{LISTS[case]}", "Kitchen | Shop")
    assert (document.fields, document.image) == ({}, "")


@pytest.mark.parametrize(
    ("markup", "image"),
    [
        (linked(KETTLE | {"image": ["k.png", "b.png"]}) + metas(og__image="b.png"), "k.png"),
        (linked({"@graph": [ARTICLE | {"image": {"@id": "#i"}}, {"@id": "#i", "contentUrl": "k.png"}]}), "k.png"),
        (OWN.format(""), "k.png"),
        (metas(og__image=f"k.png?v={'1' * 300}"), f"k.png?v={'1' * 300}"),
        (linked(KETTLE | {"image": "logo-mug.png"}), "logo-mug.png"),
        (metas(og__image="site-logo.png"), ""),
        (metas(og__image="k.png") + linked({"@type": "Organization", "logo": {"url": "k.png"}}), ""),
        (metas(og__image="javascript:alert(1)", twitter__image="file:///k.png"), ""),
        (metas(og__image="k.png") + '<meta name=robots content="max-image-preview:none">', ""),
    ],
)
def test_a_pages_picture(markup, image):
    assert read(markup).image == (image and FOLDER + image)


@pytest.mark.parametrize(
    "sign",
    [
        '<meta name=generator content="mkdocs-1.6, mkdocs-material-9">',
        '<script src="_static/documentation_options.js"></script>',
        linked({"@type": "TechArticle"}),
    ],
)
def test_documentation_gains_nothing(sign):
    document = read(sign + linked(ARTICLE) + metas(og__image="card.png"))
    assert (document.fields, document.image) == ({}, "")


def test_the_owners_field_wins():
    assert read(linked(KETTLE) + "<b>19</b>", fields=(("price", "b"),)).fields == FIELDS | {"price": ["19"]}


def test_a_page_that_forbids_snippets_gives_only_what_is_not_its_text():
    document = read("<meta name=robots content=nosnippet>" + OWN.format(""))
    assert document.fields == SOLD
