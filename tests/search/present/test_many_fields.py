"""An index may have any number of field names, on each engine."""

import sitebee as api
from sitebee import Searcher
from sitebee.indexing.page.fields import MAX_FACETS, SINGLE
from tests.conftest import BASE


def add(sitebee, fields_of_each):
    records = (
        {"url": f"{BASE}{at}", "title": f"Item {at}", "text": f"hive only{at}x", "fields": fields}
        for at, fields in enumerate(fields_of_each)
    )
    api.add_records("shop", records, data=sitebee.data, workers=1)


def test_every_field_that_the_hits_have_is_a_facet(sitebee):
    add(sitebee, [{f"f{number:03}": f"v{at}" for number in range(at % 3, 120, 3)} for at in range(75)])
    facets = sitebee.search("hive", facets=True).facets
    assert list(facets)[len(SINGLE) :] == [f"f{number:03}" for number in range(120)]
    assert {tuple(counts.values()) for name, counts in facets.items() if name not in SINGLE} == {(1,) * 20}


def test_of_very_many_fields_the_commonest_among_the_hits_are_facets_and_all_are_filters(sitebee):
    own = [{f"f{at:02}_{number:02}": ["a", "b", "c"] for number in range(49)} for at in range(25)]
    add(sitebee, [fields | ({"zone": "north"} if at < 2 else {}) for at, fields in enumerate(own)])
    facets = sitebee.search("hive", facets=True).facets
    assert len(facets) == len(SINGLE) + MAX_FACETS and facets["zone"] == {"north": 2}
    assert set(sitebee.search("only24x", facets=True).facets) == {*SINGLE, *own[24]}
    assert sorted(sitebee.found("hive zone:north")) == ["0", "1"]
    with Searcher(sitebee.data) as searcher:
        assert searcher.complete("hive zone:n") == ["hive zone:north"]
