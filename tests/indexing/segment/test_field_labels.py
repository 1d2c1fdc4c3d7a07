"""A field's values across segments, whose labels are read once."""

import sitebee
from sitebee.indexing.engines.whoosh import writer
from sitebee.indexing.page.fields import indexed_fields, key_of, keys_of
from sitebee.indexing.segment import field_labels


def product(number, **fields):
    return {"url": f"https://shop.test/{number}", "title": f"Kettle {number}", "fields": fields}


def test_keys_made_together_are_those_made_alone():
    given = ["Straße", "ＡＢＣ", "\u0301a", "e", "\u0301", "´x", "two\nlines", "V2", "ΟΔΟΣ", "x" * 199 + " y", "ǅ"]
    for name, values in indexed_fields({"brand": given, "version": given}, "v3").items():
        assert keys_of(name, values) == [key_of(name, value) for value in values]


def test_a_commit_reads_only_the_labels_of_its_new_segment(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "SMALLEST_SEGMENT", 0)
    brands = ["Acme", "ACME", "ACME", "acme", "Zest", *["Bolt"] * 15]
    sitebee.add_records("shop", [product(at, brand=brand) for at, brand in enumerate(brands)], data=tmp_path)
    with sitebee.Searcher(tmp_path) as searcher:

        def facet():
            return list(searcher.search("kettle", facets=True).facets["brand"].items())

        assert facet() == [("Bolt", 15), ("ACME", 4), ("Zest", 1)]
        read = []
        monkeypatch.setattr(field_labels, "keys_of", lambda name, values: read.extend(values) or keys_of(name, values))
        more = [product(20, brand="Acme"), product(21, brand="Acme"), product(4, brand="Axe")]
        sitebee.add_records("shop", more, data=tmp_path)
        assert facet() == [("Bolt", 15), ("Acme", 6), ("Axe", 1)]
        assert sorted(read) == ["Acme", "Axe"]
        assert [searcher.search("", filters={"brand": key}).total for key in ("acme", "zest", "zz")] == [6, 0, 0]
