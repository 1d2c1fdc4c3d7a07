"""Numbers and dates as people write them."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitebee.indexing.segment.quantities import DATE, FORMS, NUMBER, TEXT, currency_in, kind_of, quantity_of, scales_of

NUMBERS = {
    1299: [
        *("1299", "1 299,00 €", "$1,299.00", "1.299,00", "1 299 руб.", "¥1299", "￥1,299", "1,299", "1.299 €"),
        *(
            "CHF 1'299.–",
            "1\u202f299\xa0₽",
            "1299元",
            "от 1 299 р.",
            "From US$1,299",
            "1.299,- EUR",
            "1.299e3",
            "１２９９",
        ),
    ],
    1.5: ["1.5 m", "1,5 л", "1.5g", "+1.5", "1.50 m²", "€1,50"],
    -5: ["-5", "−5 °C", "-$5", "$-5.00"],
    0.125: ["0,125", "0.125", ".125", "$0.125"],
    1.299: ["1.299", "1.299 m", "$1.299"],
    1234567.5: ["1,234,567.5", "1.234.567,50", "₹12,34,567.50"],
}


@pytest.mark.parametrize("amount", NUMBERS)
def test_numbers(amount):
    found = {text: quantity_of("size", text, "en") for text in NUMBERS[amount]}
    assert {text: own for text, own in found.items() if own.amount != amount or own.form < NUMBER} == {}


@pytest.mark.parametrize(
    ("name", "text", "language", "amount"),
    [
        ("weight", "1,250 кг", "ru", 1250),
        ("weight", "1.250 g", "de", 1250),
        ("weight", "1.125", "de", 1.125),
        ("price", "1.299", "de", 1299),
        ("price", "1,299", "ru", 1299),
        ("price", "1.299", "xx", 1.299),
    ],
)
def test_one_mark_before_three_digits_goes_by_the_language_and_the_field(name, text, language, amount):
    assert quantity_of(name, text, language).amount == amount


@pytest.mark.parametrize("text", ["2027-03-14", "14.03.2027", "3/14/2027", "Sun, 14 March 2027", "14 марта 2027 г."])
def test_dates(text):
    assert quantity_of("starts", text, "en") == (date(2027, 3, 14).toordinal(), DATE)


@pytest.mark.parametrize(
    "text", ["on request", "1.2.3", "10-20", "3/4/2027", "12 Baker Street", "978-3-16-148410-0", "A4", "1,2,3", "2x4"]
)
def test_other_values_are_text(text):
    assert quantity_of("size", text, "en").form == TEXT


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("price", ["10", "on request"], "number"),
        ("people", ["1400000000", "5", "12"], "number"),
        ("starts", ["2027-01-01", "soon"], "date"),
        ("brand", ["3M", "Elm", "Oak"], None),
        ("book", ["9783161484100", "9780306406157"], None),
        ("area", ["01067", "04109", "10115"], None),
        *((name, ["12345"], None) for name in ("sku", "isbn13", "postcode", "zip_code", "item_id", "version", "tag")),
        ("weight", ["500 g", "1.5 kg", "3"], "mass"),
        ("size", ["500 g", "2 l", "30 cm"], None),
        ("год_издания", ["2019 г.", "2020 год", "2021年"], "number"),
        ("network", ["4G", "5G"], "number"),
        ("price", ["Free", "бесплатно", "on request"], "number"),
        ("shipping", ["Free", "free", "5"], None),
        ("grid", ["12345"], "number"),
    ],
)
def test_a_field_is_what_most_of_its_values_are(name, values, kind):
    scales = scales_of((name, quantity_of(name, value, "").form, 1) for value in values)
    assert (scales[name].kind if scales else None) == kind


@pytest.mark.parametrize(
    "values",
    [
        ["9 mm", '1"', "3 см", "1 ft", "1米"],
        ["330ml", "75 cl", "1 L"],
        ["512 MB", "2GB", "1 ТБ"],
        ["45 min", "2 hours", "10 дней", "6 months", "2 года"],
        ["800 W", "2,2 кВт"],
    ],
)
def test_units_of_one_measure_are_converted(values):
    quantities = [quantity_of("size", value, "en") for value in values]
    assert quantities == sorted(quantities) and len({kind_of(form) for _, form in quantities}) == 1


@pytest.mark.parametrize(
    ("text", "amount", "currency"),
    [
        ("10 – 20", 10, ""),
        ("10-20", 10, ""),
        ("$10 - $20", 10, "$"),
        ("9,90–19,90 €", 9.9, "EUR"),
        ("10 € – 20 €", 10, "EUR"),
        ("от 1 000 до 2 500 руб.", 1000, "RUB"),
        ("from 1,200 to 1,500 USD", 1200, "USD"),
        ("10~20元", 10, "CNY"),
        ("$20 CAD", 20, "CAD"),
        ("R$ 20", 20, "BRL"),
        ("20 sek", 20, "SEK"),
        ("5 €/kg", 5, "EUR"),
        ("5 each", 5, ""),
    ],
)
def test_a_price_keeps_its_currency_and_a_range_counts_as_its_start(text, amount, currency):
    found = quantity_of("price", text, "en")
    assert (found.amount, currency_in(found.form)) == (amount, currency)


def test_only_money_is_read_as_a_range_or_a_currency():
    assert quantity_of("fee", "$10 – $20", "en").amount == 10
    assert quantity_of("price", "20 – 10", "en").form == quantity_of("age", "10 – 20", "en").form == TEXT
    assert quantity_of("flour", "2 cup", "en").form == NUMBER


@given(st.lists(st.tuples(st.decimals(0, 9999, places=2), st.sampled_from(["g", "kg", "oz", "lb"])), min_size=1))
def test_a_value_is_in_the_span_of_what_is_shown_for_it(values):
    quantities = [quantity_of("weight", f"{number} {unit}", "en") for number, unit in values]
    scale = scales_of(("weight", form, 1) for _, form in quantities)["weight"]
    for amount, _ in quantities:
        low, high = scale.span(scale.shown(amount))
        assert low <= amount <= high


@given(st.text("0123456789 .,'-+e$€٣²TW:/", max_size=30))
def test_any_text_has_a_finite_amount(text):
    for name in ("size", "price"):
        amount, form = quantity_of(name, text, "de")
        assert abs(amount) < float("inf") and 0 <= form < FORMS <= 2**16
