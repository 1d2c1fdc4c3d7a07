"""A crawled shop and some records, on the page as the server sends it."""

import random
import re
from urllib.parse import urljoin

import pytest

from sitebee import add_records
from sitebee.search.results import Range
from sitebee.web.search.panel_fields import FieldWording
from sitebee.web.wording import wording_in
from tests.sitebee.web.conftest import MARKUP
from tests.sitebee.web.server import Server, select, texts


def follow(server, response, link):
    link = select(response, link)[0] if isinstance(link, str) else link
    return server.get(urljoin(str(response.url), link.attrib["href"]))


def total(response):
    found = re.match(r"(\d+) result", texts(response, "#summary")[0])
    return int(found[1]) if found else 0


def groups(response):
    return texts(response, ".facets h2")


def prices(response):
    return [float(text.partition("€")[2]) for text in texts(response, ".price")]


def test_a_product_shows_its_picture_its_price_and_the_field_that_matched(store):
    product = store.products[5]
    response = store.server.get("", q=product.sku.lower())
    assert texts(response, ".price")[0] == f"Price €{product.price:.2f}"
    assert texts(response, ".details")[0] == f"Brand {product.brand}SKU {product.sku}"
    assert texts(response, ".hits li:first-child dd mark") == product.sku.split("-")
    picture = select(response, ".hits img").attrib
    assert (picture["loading"], picture["referrerpolicy"]) == ("lazy", "no-referrer")
    assert picture["src"] == f"{store.site.url}pictures/5.svg"
    assert set(texts(store.server.get("", q="kettles by birch"), ".hits li:first-child dd mark")) == {"Birch"}
    assert texts(store.server.get("", q="kettle recyc", typing=1), ".hits li:first-child dd mark") == ["recycled"]


def test_prices_and_availability_are_in_the_pages_language(store):
    product = store.having(stock="OutOfStock")[0]
    amount = f"{product.price:.2f}"
    for language, price, stock in (
        ("ru", f"Цена {amount.replace('.', ',')}\xa0€", "Нет в наличии"),
        ("zh", f"价格 €{amount}", "缺货"),
    ):
        response = store.server.get("", {"Accept-Language": language}, q=product.sku)
        assert (texts(response, ".price")[0], texts(response, ".stock")[0]) == (price, stock)


@pytest.mark.parametrize(
    ("values", "currencies", "shown"),
    [
        (["1299"], ["usd"], "$1,299.00"),
        (["30", "12.5"], ["GBP"], "£12.50 – £30.00"),
        (["1500"], ["JPY"], "¥1,500"),
        (["1 299,5"], [], "1,299.50"),
        (["9" * 40], ["EUR"], "9" * 40 + " EUR"),
        (["from $5"], ["USD"], "from $5"),
        (["on request"], ["EUR"], "on request"),
        (["5", "6"], ["EUR", "USD"], "5 EUR"),
    ],
)
def test_a_price_is_formatted_only_if_it_is_a_bare_number(values, currencies, shown):
    assert FieldWording(wording_in("en"), {}, {}).prices(values, currencies, "en") == shown


@pytest.mark.parametrize(("language", "shown"), [("en", "0.5 kg – 2 kg"), ("ru", "0,5 кг – 2 кг")])
def test_a_band_names_its_unit(language, shown):
    wording = FieldWording(wording_in(language), {}, {"weight": Range("number", 0.5, 2, [], "kg")})
    assert wording.choice("weight", "0.5..2") == shown
    assert wording.with_unit("weight") == shown[-2:]


def test_a_hit_shows_the_field_that_it_is_sorted_by(sitebee):
    fields = [{name: f"{name}{number}" for name in "abcde"} | {"rating": number} for number in (1, 2)]
    records = [{"url": f"https://shop.test/{own['a']}", "title": "Mug", "fields": own} for own in fields]
    add_records("shop", records, data=sitebee.data)
    server = Server(sitebee.data)
    response = server.get("", q="mug", sort="-rating")
    server.stop()
    assert [text[-8:] for text in texts(response, ".details")] == ["Rating 2", "Rating 1"]


def test_the_owner_allows_other_hosts_and_chooses_fields_and_labels(store):
    first = store.products[0]
    assert not select(store.server.get("", q=first.sku), ".hits li:first-child img")
    labels = {"sku": {"en": "Item", "ru": "Товар"}, "brand": "Maker"}
    server = Server(store.data, image_hosts=[store.elsewhere.host], hit_fields=["sku", "brand"], field_labels=labels)
    response = server.get("", q=first.sku)
    listed = server.get("", q="kettle")
    server.stop()
    assert select(response, ".hits img").attrib["src"] == f"{store.elsewhere.url}pictures/0.svg"
    assert (texts(response, ".hits li:first-child dt"), texts(response, ".offer")) == (["Item", "Maker"], [])
    assert "Maker" in groups(listed)


@pytest.mark.parametrize("query", ["kettle", "red kettle", ""])
def test_every_count_is_what_the_visitor_gets(store, query):
    chance, response = random.Random(query), store.server.get("", q=query, filter="tag:gift")
    for _ in range(12):
        if not (choices := select(response, ".choice:not([aria-current])")):
            break
        choice, before = chance.choice(choices), total(response)
        count, response = choice.css(".count::text").get(), follow(store.server, response, choice)
        assert total(response) == int(count) + before * count.startswith("+"), response.url
        assert total(response) != before or not count.startswith("+")
    assert len(select(response, ".chosen")) > 2


def test_several_values_more_values_and_a_fourth_field(store):
    response = store.server.get("", q="kettle")
    assert groups(response) == ["Price", "Brand", "Availability", "Tag"]  # and not one currency, or each SKU
    assert len(select(response, "[data-key^='brand:'].choice")) == 8
    response = follow(store.server, response, ".more")
    for brand in ("Linden", "Kestrel"):
        response = follow(store.server, response, f".choice[data-key='brand:{brand}']")
    assert len(select(response, "[data-key^='brand:'].choice")) == 12
    assert sorted(set(texts(response, ".details"))) == ["Brand Kestrel", "Brand Linden"]
    assert texts(follow(store.server, response, ".chosen"), ".chosen b") == ["Kestrel"]

    one = store.products[4]
    chosen = [f"brand:{one.brand}", "price:1..", "currency:EUR", f"tag:{one.tags[0]}", f"sku:{one.sku}"]
    assert sorted(groups(store.server.get("", filter=chosen))) == ["Brand", "Currency", "Price", "SKU", "Tag"]


def test_a_from_and_a_to_and_an_order(store):
    within = sorted(product.price for product in store.having(kind="mug") if 20 <= product.price <= 70.5)
    for ends in ({"from": 20, "to": 70.5}, {"from": 70.5, "to": 20}):
        response = store.server.get("", q="mug", limit=50, range="price", **ends)
        assert (texts(response, ".chosen b"), sorted(prices(response))) == (["€20 – €70.50"], within)
    assert select(response, ".between [type=number]::attr(value)").getall() == ["20", "70.5"]
    assert texts(response, ".orders a") == ["Best match", "Price: low to high", "Price: high to low"]
    assert prices(follow(store.server, response, ".orders a:last-child")) == within[::-1]
    assert texts(store.server.get("", q="mug", range="price", to=".5"), ".chosen b") == ["Up to €0.50"]
    assert not select(store.server.get("", q="mug", range="price", to=""), ".chosen")
    refused = store.server.get("", q="mug", range="price", to=MARKUP)
    assert refused.status_code == 400 and "is not a number" in refused.text and not select(refused, "[onerror]")
    mistyped = store.server.get("", q=f"{MARKUP} price:9..2")
    assert select(mistyped, "[name=q]").attrib["value"] == f"{MARKUP} price:9..2" and not select(mistyped, "[onerror]")
    assert texts(mistyped, "main code") == ["price"] and "with the lower end first" in mistyped.text


def test_an_empty_box_with_a_filter_lists_its_items(store):
    for path, place in (("", {}), ("api/panel", {"dialog": 1, "typing": 1})):
        assert total(store.server.get(path, filter="brand:alder", **place)) == len(store.having(brand="Alder"))
    assert texts(store.server.get("", filter="brand:none"), "#summary") == ["Nothing passes these filters"]
    assert not select(store.server.get("api/panel", dialog=1, language="en"), ".hit")


def test_hits_that_lack_a_word_are_set_apart_and_name_it(store):
    red = len(store.having(kind="kettle", colour="red"))
    response = store.server.get("", q="red kettle", limit=50)
    rows = select(response, ".hits > li")
    assert texts(response, "#summary") == [f"{red} results · {len(rows) - red - 1} more lack a word"]
    assert [at for at, row in enumerate(rows) if row.attrib["class"] == "apart"] == [red]
    for row in rows.css(".row"):
        text = row.css(".snippet").xpath("string()").get()
        assert row.css(".missing s::text").getall() == [word for word in ("red", "kettle") if f" {word} " not in text]


def test_events_show_their_day_and_values_stay_text(serve, sitebee):
    fields = [
        {"event_date": f"2027-0{n}-14", "topic": MARKUP if n % 2 else "蜂蜜酒", "price": f"${n}"} for n in range(1, 7)
    ]
    events = [{"url": f"https://a.test/{n}", "title": "Talk", "fields": own} for n, own in enumerate(fields)]
    add_records("events", events, data=sitebee.data)
    server = serve()
    response = server.get("", q="talk", sort="-event_date", range="event_date", to="2027-03-31")
    assert texts(response, ".hits li:first-child dd") == ["Mar 14, 2027", MARKUP]
    assert texts(response, ".chosen b") == ["Until Mar 31, 2027"]
    assert texts(response, ".orders summary") == ["Order: Date: latest first"]
    assert not select(response, "[onerror]")
    chosen = texts(server.get("", filter=["event_date:2027-02-01..2027-02-28", "price:..4"]), ".chosen b")
    assert [" ".join(text.split()) for text in chosen] == ["Feb 1 – 28, 2027", "Up to $4"]
    assert set(texts(server.get("", q="蜂蜜"), "dd mark")) == {"蜂蜜"}


def test_a_picture_is_shown_from_its_own_site_or_an_allowed_host_and_as_it_is_spelt(serve, sitebee):
    shown = ["https://a.test/p?utm_source=x&sig=%2f", "https://img.a.test/p", "https://eu.cdn.test/p"]
    refused = ["https://a.test.b.test/p", "https://a.test@b.test/p", "https://ba.test/p", "https://cdn.test/p"]
    records = [
        {"url": f"https://www.a.test/{n}", "title": "Lid", "image": url} for n, url in enumerate(shown + refused)
    ]
    add_records("lids", records, data=sitebee.data)
    response = serve(image_hosts=["*.cdn.test"]).get("", q="lid")
    assert sorted(select(response, ".hits img::attr(src)").getall()) == sorted(shown)


def test_bands_say_which_currency_they_are_in(sitebee, serve):
    prices = [(10, "USD"), (20, "USD"), (30, "USD"), (500, "RUB"), (900, "RUB")]
    records = [
        {"url": f"https://shop.test/{price}", "title": f"Jar {price}", "fields": {"price": price, "currency": currency}}
        for price, currency in prices
    ]
    add_records("shop", records, data=sitebee.data)
    server = serve()
    for chosen, sign in {"": "$", "currency:RUB": "RUB"}.items():
        response = server.get("", q="jar", filter=[chosen] if chosen else [])
        bands = texts(response, "section:has(.between) .value")
        assert bands and all(sign in band for band in bands) and texts(response, ".between span")[-1] == sign
    assert texts(server.get("api/panel", q="jar price: <25", typing=1), "#summary")[0].startswith("2 ")
    assert server.get("api/panel", q="jar price: 25..1", typing=1).status_code == 200


def test_the_page_follows_the_currency_of_its_hits(sitebee, serve):
    goods = [("Jar", {"price": f"${price}"}) for price in (5, 20, 30, 700)]
    goods += [("Jar veil", {"price": "300 ₽"}), ("Jar veil", {"price": "20 – 60", "currency": "RUB"})]
    records = [
        {"url": f"https://shop.test/{at}", "title": f"{title} {at}", "fields": fields}
        for at, (title, fields) in enumerate(goods)
    ]
    add_records("shop", records, data=sitebee.data)
    server = serve()
    response = server.get("", q="veil")
    assert texts(response, ".between span")[-1] == "RUB" and "sort=-price" in response.text
    assert "20 – 60 RUB" in response.text and "300 ₽ RUB" not in response.text
    response = server.get("", q="jar", filter=["price:..50", "currency:RUB"])
    assert texts(response, '[data-key="currency:$"] .count') == ["3"]
    link = select(response, '[data-key="currency:$"]::attr(href)').get()
    assert texts(server.client.get(server.url + link), "#summary")[0].startswith("3 ")
