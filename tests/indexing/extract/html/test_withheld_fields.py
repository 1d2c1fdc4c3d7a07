"""What a page withholds from snippets is in none of its fields."""

import pytest

from sitebee.indexing.page.masks import Mask
from tests.indexing.extract.samples import document_of

BOX = """<title>T</title><div class=box>plain <span class=s id=secret title=secret data-nosnippet>secret
<b>secret</b><meta itemprop=code content=secret></span><i>after</i>
<noscript><span data-nosnippet>secret</span></noscript></div>"""


@pytest.mark.parametrize(
    ("rule", "values"),
    [
        *((rule, None) for rule in [".s", ".s b", ".s::text", "b::text", "span::attr(title)", "//span/@id", "meta"]),
        ("string(//span)", None),
        (".box", ["plain after"]),
        (".box ::text", ["plain", "after"]),
        ("normalize-space(//div)", ["plain after"]),
        (".s + i", ["after"]),
    ],
)
def test_a_selector_gets_nothing_from_under_data_nosnippet(rule, values):
    assert document_of(BOX, fields=(("own", rule),)).fields.get("own") == values


def test_nor_do_the_built_in_fields_or_the_description():
    document = document_of(
        """<title>T</title><p>text<div data-nosnippet><meta itemprop=keywords content=secret>
        <meta itemprop=description content=secret><a title=secret data-pagefind-filter="author[title]">a</a></div>"""
    )
    assert (document.fields, document.description) == ({}, "")


@pytest.mark.parametrize(
    ("rule", "kept"),
    [("nosnippet", "brand sku"), ("max-snippet:10", "brand sku size"), ("max-snippet:-1", "about brand lead sku size")],
)
def test_selectors_quote_no_more_than_max_snippet_allows(rule, kept):
    html = f"""<meta name=robots content={rule}><meta name=brand content=Acme><title>T</title>
    <meta name=description content="All about this kettle"><p data-sku=K1>A kettle that whistles <b>large</b>"""
    rules = {"about": "[name=description]", "brand": "[name=brand]", "lead": "p", "sku": "//@data-sku", "size": "b"}
    assert list(document_of(html, fields=tuple(rules.items())).fields) == kept.split()


@pytest.mark.parametrize("secret", ["abc", "x7", "4821", "hunter", "k3J9x", "a%2Bb"])
def test_a_short_secret_of_the_seed_is_masked_under_any_name(secret):
    mask = Mask(1, f"https://site.test/?token={secret}")
    for pair in (f"t={secret}", f"next=%2F%3Ft%3D{secret}", f"next=/?t={secret}", secret):
        assert mask.url(f"https://site.test/a?{pair}&n=1") == "https://site.test/a?n=1"
    assert secret not in mask.url(f"https://site.test/a;s={secret}") + mask.text(f"See /a?t={secret}.")
    assert mask.url(longer := f"https://site.test/a?t={secret}0") == longer


def test_a_short_secret_leaves_chance_likenesses_alone():
    assert Mask(1, "https://site.test/?key=2").url("https://site.test/?page=2") == "https://site.test/?page=2"
    assert Mask(1, "https://site.test/?key=docs").text("the docs at /docs/") == "the docs at /docs/"
    assert Mask(1, "https://site.test/?key=k3J9x").url("https://site.test/k3J9x/a") == "https://site.test/***/a"
