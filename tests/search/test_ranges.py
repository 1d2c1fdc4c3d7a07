"""Ranges, orders and SKUs in one seeded shop, which each engine indexes once."""

import random
import time
from datetime import date, timedelta
from itertools import pairwise

import pytest

import sitebee
from sitebee import InputError, Searcher
from sitebee.settings.options import load_options
from tests import servers

SHOP = "https://shop.test/"
PINS = {"blue teapot": f"{SHOP}1", "lid": f"{SHOP}2"}
SPELLINGS = [
    lambda price: price,
    lambda price: f"${price:,.2f}",
    lambda price: f"{price:,.2f} USD".replace(",", "\xa0").replace(".", ","),
    lambda price: f"{price:_.2f}".replace(".", ",").replace("_", "."),
]

GRAMS = {"250 g": 250, "500g": 500, "0,5 кг": 500, "1.1 kg": 1100, "1100 grams": 1100, "1.5 kg": 1500, "2 KG": 2000}
GRAMS |= {"12 kg": 12_000, "30 kg": 30_000, "17.6 oz": 498.95, "2 lbs": 907.18, "7": None, "3 m": None}


def catalogue():
    """Each record with the amounts that its fields stand for."""
    rng = random.Random(30)
    for number in range(150):
        prices = [round(10 ** rng.uniform(0, 3.4), rng.choice([0, 2])) for _ in range(rng.choice([0, 1, 1, 1, 2]))]
        day = date(2027, 1, 1) + timedelta(rng.randrange(300))
        amounts = {"price": prices, "chill": [rng.randint(-20, 8)], "starts": [day.isoformat()]}
        weight = list(GRAMS)[number % len(GRAMS)]
        amounts["weight"] = [GRAMS[weight]] if GRAMS[weight] else []
        fields = {
            "weight": weight,
            "price": [rng.choice(SPELLINGS)(price) for price in prices] or ["on request"] * (number % 2),
            "chill": f"{amounts['chill'][0]} °C",
            "starts": rng.choice([day, f"{day}T23:30:00-05:00", f"{day:%d.%m.%Y}", f"{day.day} {day:%B %Y}"]),
            "brand": f"maker{number % 37}",
            "sku": f"KT-{number}" if number % 3 else str(70_000 + number),
            "age": rng.choice(["<18", "adult", "any"]),
        }
        title = f"{rng.choice(['Red', 'Blue'])} {rng.choice(['kettle', 'teapot'])}"
        yield (
            {
                "url": f"{SHOP}{number}",
                "title": title,
                "text": f"Model m{number}x.",
                "language": "en",
                "fields": fields,
            },
            amounts,
        )


AMOUNTS = {record["url"]: amounts for record, amounts in catalogue()}
LONG_TEXT = "A lid that two shops sell under one description, which makes them copies of each other. " * 3
OTHERS = [
    {"url": f"{SHOP}guide", "title": "KT-7", "text": "KT-7 descaling: KT-7, 70003 and 70003.", "image": "/g.png"},
    *(
        {"url": f"https://{host}.test/lid", "title": "Lid", "text": LONG_TEXT, "fields": {"price": 20}}
        for host in ("one", "two")
    ),
]


@pytest.fixture(autouse=True)
def backend():
    """The shop chooses its engine."""


@pytest.fixture(scope="module", params=["whoosh", "opensearch"])
def shop(request, tmp_path_factory):
    data = tmp_path_factory.mktemp("shop")
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "opensearch":
            url, name = request.getfixturevalue("opensearch_url"), f"test{time.monotonic_ns()}"
            patch.setenv("SITEBEE_OPENSEARCH_URL", url)
            patch.setenv("SITEBEE_OPENSEARCH_INDEX", name)
            request.addfinalizer(lambda: servers.ask(f"{url}/{name}.*", "DELETE"))
        patch.setenv("SITEBEE_WORKERS", "1")
        sitebee.add_records("shop", [*(record for record, _ in catalogue()), *OTHERS], data=data)
        secret = {"url": "https://staff.test/a", "title": "Red kettle", "fields": {"price": 9999.125, "margin": 40}}
        sitebee.add_records("staff", [secret], data=data, public=False)
        with Searcher(load_options(data=str(data), pins=PINS), public_only=True) as searcher:
            yield searcher


def urls(results):
    return [hit.url for hit in results.hits if hit.url in AMOUNTS]


def having(name, passes):
    return {url for url, amounts in AMOUNTS.items() if any(map(passes, amounts[name]))}


@pytest.mark.parametrize(
    ("query", "filters", "name", "passes"),
    [
        ("", {"price": {"min": 10, "max": 50}}, "price", lambda price: 10 <= price <= 50),
        ("", {"price": [{"max": 2}, "1,000.."]}, "price", lambda price: not 2 < price < 1000),
        ("price:<$50", {}, "price", lambda price: price < 50),
        ("model price: <100", {}, "price", lambda price: price < 100),
        ("Price: >= 100", {}, "price", lambda price: price >= 100),
        ("price: 10..50 model", {}, "price", lambda price: 10 <= price <= 50),
        ("price:10-50", {}, "price", lambda price: 10 <= price <= 50),
        ("", {"chill": -5}, "chill", lambda chill: chill == -5),
        ("starts:2027-03", {}, "starts", lambda day: day.startswith("2027-03")),
        ("weight:<1", {}, "weight", lambda grams: grams < 1000),
        ("weight:<500g", {}, "weight", lambda grams: grams < 500),
        ("weight:500..1100g", {}, "weight", lambda grams: 500 <= grams <= 1100),
        ("weight:1.1", {}, "weight", lambda grams: grams == 1100),
        ("", {"weight": {"min": "32 oz", "max": 1.5}}, "weight", lambda grams: 900 < grams <= 1500),
        ("chill:>-5", {}, "chill", lambda chill: chill > -5),
        ("chill:>=-5", {}, "chill", lambda chill: chill >= -5),
        ("chill:<0", {}, "chill", lambda chill: chill < 0),
        ("chill:<=0", {"price": {"min": None}}, "chill", lambda chill: chill <= 0),
        ("model chill:-10..-3", {}, "chill", lambda chill: -10 <= chill <= -3),
        ("model -chill:..3", {}, "chill", lambda chill: chill > 3),
        ("starts:2027-03..2027-04", {}, "starts", lambda day: "2027-03" < day < "2027-05"),
        ("starts:>2027-06", {}, "starts", lambda day: day > "2027-07"),
        ("", {"starts": {"max": date(2027, 2, 10)}}, "starts", lambda day: day <= "2027-02-10"),
    ],
)
def test_a_range_finds_the_pages_with_any_value_in_it(shop, query, filters, name, passes):
    assert set(urls(shop.search(query, 200, filters=filters, snippets=False))) == having(name, passes) != set()


@pytest.mark.parametrize(
    ("query", "filters", "sort"),
    [
        ("", {}, "price"),
        ("red kettle", {}, "relevance"),
        ("red kettle", {}, "-chill"),
        ("blue teapot", {}, "relevance"),
        ("lid", {}, "relevance"),
        ("teapot starts:<2027-02", {"price": {"min": 3, "max": 700}}, "relevance"),
    ],
)
def test_each_band_counts_what_its_filter_finds(shop, query, filters, sort):
    ranges = shop.search(query, 0, filters=filters, sort=sort, facets=True).ranges
    assert ranges.keys() == {"price", "chill", "starts", "weight"}
    for name, found in ranges.items():
        assert 1 <= len(found.bands) <= 5
        assert all(before.max < after.min for before, after in pairwise(found.bands))
        for band in found.bands:
            narrowed = filters | {name: {"min": band.min, "max": band.max}}
            assert shop.search(query, 0, filters=narrowed, sort=sort).total == band.count > 0, (name, band)


def test_a_range_spans_the_public_values_in_round_bands(shop):
    ranges = shop.search("model", 0, facets=True).ranges
    weight = ranges.pop("weight")
    assert (weight.min, weight.max, weight.unit) == (0.25, 30, "kg")
    for name, found in ranges.items():
        amounts = [amount for own in AMOUNTS.values() for amount in own[name]]
        assert (found.min, found.max) == (min(amounts), max(amounts))
    starts = [band.min for band in ranges["price"].bands]
    assert starts[0] is None and len(starts) == 5 and {str(start).strip("0") for start in starts[1:]} <= set("125")
    assert ranges["starts"].kind == "date" and all(band.min.endswith("-01") for band in ranges["starts"].bands[1:])


@pytest.mark.parametrize("sort", ["price", "-price", "chill", "-starts", "weight"])
def test_pages_come_in_order_and_those_without_a_value_last(shop, sort):
    is_descending, name = sort.startswith("-"), sort.lstrip("-")
    found = [url for page in (1, 2, 3) for url in urls(shop.search("model", 60, page, sort=sort, snippets=False))]
    keys = [(max if is_descending else min)(AMOUNTS[url][name], default=None) for url in found]
    present = [key for key in keys if key is not None]
    assert sorted(found) == sorted(AMOUNTS)
    assert keys[: len(present)] == sorted(present, reverse=is_descending)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"query": "price:<cheap"}, "'cheap' is not a number"),
        ({"query": "kettle price:50..10"}, "50, is after its end"),
        ({"query": "starts:2027-02-30.."}, "'2027-02-30' is not a date"),
        ({"filters": {"price": {"min": float("nan")}}}, "'nan' is not a number"),
        ({"filters": {"price": {"from": 1}}}, '"min": 10'),
        ({"filters": {"sku": {"min": 1}}}, "These do: chill, price, starts, weight.$"),
        ({"sort": "margin"}, "'margin'.* has chill, price, starts, weight.$"),
        ({"query": "weight:<3cm"}, "'3cm' is not a number of kg"),
        ({"query": "price:$1..5€"}, "two currencies"),
        ({"sort": "-brand"}, "'-brand'"),
    ],
)
def test_a_mistake_is_named(shop, asked, message):
    with pytest.raises(InputError, match=message):
        shop.search(**{"query": "kettle"} | asked)


def test_a_value_that_looks_like_a_range_stays_a_value(shop):
    assert shop.search("age:<18", 0).total == shop.search("model", 0, facets=True).facets["age"]["<18"]


def test_a_facet_can_give_all_its_values(shop):
    facets = shop.search("model", 0, facets=True, all_values=["Brand"]).facets
    assert (len(facets["brand"]), sum(facets["brand"].values()), len(facets["sku"])) == (37, 150, 20)


@pytest.mark.parametrize(("query", "number"), [("kt-7", 7), ("KT-7 type:html", 7), ("70003", 3)])
def test_a_whole_sku_puts_its_product_first(shop, query, number):
    first, *others = shop.search(query).hits
    assert (first.url, first.pinned, first.complete, first.image) == (f"{SHOP}{number}", False, True, "")
    assert (others[0].url, others[0].image) == (f"{SHOP}guide", f"{SHOP}g.png")


def test_a_language_with_a_region_is_that_language(shop):
    totals = {shop.search("kettle", 0, filters={"language": tag}).total for tag in ("en", "en-GB", "EN_latn_US")}
    assert len(totals) == 1 and totals != {0}


def test_a_band_starts_at_the_roundest_amount_in_a_gap(tmp_path, monkeypatch):
    monkeypatch.delenv("SITEBEE_OPENSEARCH_URL", raising=False)  # the shop may still have it set
    records = [{"url": f"{SHOP}{n}", "title": "Jug", "fields": {"holds": f"{n} l"}} for n in (0.75, 1, 2.5)]
    sitebee.add_records("shop", records, data=tmp_path)
    with Searcher(tmp_path) as searcher:
        assert [band.min for band in searcher.search("jug", facets=True).ranges["holds"].bands] == [None, 1, 2]


def test_a_space_after_a_colon_is_text_unless_a_range_follows_a_field_of_numbers(shop):
    for query in ("brand: <100", '"price: <100"', "price: 100", "price: <b>", "price: 5... wait"):
        assert shop.search(query, 0).query == query


@pytest.fixture(params=["whoosh", "opensearch"])
def each_engine(request, monkeypatch):
    monkeypatch.delenv("SITEBEE_OPENSEARCH_URL", raising=False)  # the shop may still have it set
    if request.param == "opensearch":
        url, name = request.getfixturevalue("opensearch_url"), f"test{time.monotonic_ns()}"
        monkeypatch.setenv("SITEBEE_OPENSEARCH_URL", url)
        monkeypatch.setenv("SITEBEE_OPENSEARCH_INDEX", name)
        request.addfinalizer(lambda: servers.ask(f"{url}/{name}.*", "DELETE"))


def test_currencies_are_never_compared(each_engine, tmp_path):
    goods = {
        "usd5": {"price": "$5 – $9"},
        "usd20": {"price": 20, "currency": "USD"},
        "usd30": {"price": 30},
        "usd900": {"price": "900 USD"},
        "rub10": {"price": "10 руб.", "currency": "RUB"},
        "rub500": {"price": 500, "currency": "RUB"},
        "cad25": {"price": "$25", "currency": "CAD"},
        "none": {"price": "on request"},
    }
    records = [{"url": SHOP + name, "title": f"Jug {name}", "fields": fields} for name, fields in goods.items()]
    sitebee.add_records("shop", records, data=tmp_path)
    with Searcher(tmp_path) as searcher:

        def found(query, sort="price"):
            return " ".join(hit.url.removeprefix(SHOP) for hit in searcher.search(query, sort=sort).hits)

        assert found("jug") == "usd5 usd20 usd30 usd900 rub10 rub500 cad25 none"
        assert found("jug", "-price") == "usd900 usd30 usd20 usd5 rub500 rub10 cad25 none"
        assert found("price:<600") == found("price:<$600") == "usd5 usd20 usd30"
        assert found("price:<600RUB") == found("price:1..600₽") == found("currency:rub price:<600") == "rub10 rub500"
        assert found("price:<600GBP") == ""
        for query, extent in {
            "jug": (5, 900, "USD"),
            "jug currency:RUB": (10, 500, "RUB"),
            "jug price:<600RUB": (10, 500, "RUB"),
        }.items():
            prices = searcher.search(query, facets=True).ranges["price"]
            assert (prices.min, prices.max, prices.unit) == extent
            for band in prices.bands:
                assert searcher.search(query, filters={"price": {"min": band.min, "max": band.max}}).total == band.count


def test_a_search_is_in_the_currency_that_it_names_or_that_its_hits_have(each_engine, tmp_path):
    goods = {
        "5": ("Jar pen", {"price": "$5", "weight": "500 g"}),
        "20": ("Jar", {"price": 20, "currency": "USD", "weight": "1.5 kg"}),
        "700": ("Jar", {"price": "$700", "weight": "3 kg"}),
        "800": ("Jar", {"price": "$800"}),
        "300": ("Jar veil", {"price": "300 ₽"}),
        "1900": ("Jar veil", {"price": "1 900 руб."}),
    }
    records = [{"url": SHOP + name, "title": title, "fields": fields} for name, (title, fields) in goods.items()]
    sitebee.add_records("shop", records, data=tmp_path)
    roubles = ["<500 ₽", " < 500 RUB", "<500 руб.", "<500 rub", "<500rubles", "<500 Roubles", "1 ₽..500 ₽", "300 ₽"]
    expected = {f"price:{written}": "300" for written in [*roubles, "<1 500 ₽"]} | {
        "price: < 500 €": "",
        "price:<500 dollars": "5 20",
        "price:<500 pen": "5",
        "weight:<2 kg": "5 20",
        "weight:400..600 g jar": "5",
        "currency:RUB": "300 1900",
        "currency:USD": "5 20 700 800",
        "jar -currency:usd": "300 1900",
        "jar price:<500": "5 20",
        "veil price:<500": "300",
        "jar veil price:<500": "300",
        "veil price:<$500": "",
    }
    with Searcher(tmp_path) as searcher:
        found = {query: searcher.search(query, sort="price").hits for query in expected}
        assert {query: " ".join(hit.url.removeprefix(SHOP) for hit in found[query]) for query in found} == expected
        assert searcher.search("", filters={"price": {"max": "500RUB"}}).total == 1
        assert searcher.search("jar", facets=True).facets["currency"] == {"USD": 4, "RUB": 2}
        prices = searcher.search("veil", facets=True).ranges["price"]
        assert (prices.min, prices.max, prices.unit) == (300, 1900, "RUB")
        for band in prices.bands:
            assert searcher.search("veil", filters={"price": {"min": band.min, "max": band.max}}).total == band.count
        with pytest.raises(sitebee.InputError, match="'xyz' is not a known currency"):
            searcher.search("price:<50XYZ")
