"""Records from Python and from files."""

import csv
import io
import json
import sqlite3
from contextlib import closing
from datetime import date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sitebee as api
from sitebee.crawler.sources.records.files import read_records
from sitebee.crawler.sources.records.record import BadRecord, checked
from tests.zoo import zoo

SHOP = "https://shop.test/"


def record(name, text="", **values):
    return {"url": SHOP + name, "title": name.title(), "text": text or f"A fine {name} product."} | values


@pytest.mark.parametrize("backend", ["local", "postgres and opensearch"])
def test_records_are_added_replaced_and_removed(quick, found, use, backend):
    use(backend)
    first = api.add_records("shop", [record("hive"), record("veil"), record("smoker")], **quick)
    assert (first.ok, first.indexed, first.added) == (True, 3, 3)
    second = api.add_records("shop", [record("hive", "Spruce."), record("veil"), record("hive", "Cedar.")], **quick)
    assert (second.indexed, second.added, second.changed) == (3, 0, 1)
    assert [hit.url for hit in found("cedar")] == [f"{SHOP}hive"] and not found("spruce")
    third = api.remove_records("shop", [f"{SHOP}veil", f"{SHOP}never"], **quick)
    assert (third.indexed, third.removed, third.skipped) == (2, 1, {"not in the collection": 1})
    assert [hit.title for hit in found("product")] == ["Smoker"]
    assert api.recrawl(all=True, **quick).sites == {}


def test_each_kind_of_body_is_searchable(quick, found):
    records = [
        {"url": "/a", "html": "<title>Own title</title><nav>menu</nav><main><h2 id=x>Wax</h2><p>alpha</p></main>"},
        {"url": "/b", "title": "B", "markdown": "# Head\n\n**bravo**", "date": date(2026, 5, 1)},
        {"url": "/c", "title": "<b>C</b>", "text": "charlie <script>x</script> &amp;", "language": "de-AT"},
        {"url": "/d", "title": "Дымарь пасечный", "date": datetime(2026, 6, 1, 12)},
        {"URL": ["/e"], "Title": ["Echo"], "text": ["one", "echoes"], "fields": {"Tag": ["x", 2]}, "cost": "secret"},
    ]
    report = api.add_records("all", records, base_url=SHOP, **quick)
    assert report.problems == [] and "cost" in report.notes[0]
    hits = {hit.url.removeprefix(SHOP): hit for hit in found("alpha OR bravo OR charlie OR дымарь OR echoes")}
    assert [hits[name].title for name in "abcde"] == ["Own title", "B", "<b>C</b>", "Дымарь пасечный", "Echo"]
    assert "<script>x</script> &amp;" in hits["c"].snippet and not found("menu") and not found("secret")
    assert (hits["b"].date, hits["d"].date) == ("2026-05-01", "2026-06-01")
    assert (hits["c"].language, hits["d"].language) == ("de", "ru")


BAD = {
    "no url": {"title": "x"},
    "not an http or https URL; give a base URL": {"url": "/relative", "title": "x"},
    "not an http or https URL": {"url": "javascript:alert(1)", "title": "x"},
    "no title, text": {"url": f"{SHOP}empty", "text": float("nan")},
    "is unclear": record("day", date="1/2/2027"),
    "is not text": record("nested", title={"en": "x"}),
    "not a code": record("tongue", language="English language"),
    "it is of the type str": "just text",
    "over 1,000 bytes": record("long", "x " * 1000),
}


def test_a_bad_record_is_named_and_costs_only_itself(quick, found):
    report = api.add_records("shop", [*BAD.values(), record("hive")], max_bytes=1000, **quick)
    assert (report.ok, report.added, report.failed) == (False, 1, {"bad records": len(BAD)})
    for number, (cause, problem) in enumerate(zip(BAD, report.problems, strict=True), 1):
        assert problem.startswith(f"record {number}: ") and cause in problem


def test_records_are_read_in_the_callers_thread_and_an_error_there_adds_none(quick, found):
    with closing(sqlite3.connect(":memory:")) as db:
        api.add_records("shop", (record(name) for [name] in db.execute("SELECT 'hive'")), **quick)
    with pytest.raises(ZeroDivisionError):
        api.add_records("shop", (record(f"veil{1 // number}") for number in (1, 0)), **quick)
    assert [hit.title for hit in found("product")] == ["Hive"]


def test_privacy_and_removals_bind_records(sitebee, quick, found, website):
    api.add_records("staff", [record("rota")], public=False, **quick)
    api.add_records("shop", [record("hive"), record("veil"), record("trade/prices")], **quick)
    sitebee.run("sites", "add", f"{SHOP}trade/", "--no-public")
    sitebee.run("remove", f"{SHOP}veil")
    assert api.add_records("shop", [record("veil")], **quick).skipped == {"removed by the owner": 1}
    assert [hit.title for hit in found("product", public_only=True)] == ["Hive"]
    assert sitebee.json("why", f"{SHOP}hive")["site"] == "shop"
    sitebee.run("sites", "remove", "shop")
    assert [hit.title for hit in found("product")] == ["Rota"]


def test_an_export_can_be_added_again(sitebee, website):
    sitebee.run("crawl", (site := website(zoo())).url)
    (sitebee.folder / "pages.jsonl").write_text(sitebee.run("export") + "{broken\n")
    assert "pages.jsonl, line 10: " in sitebee.run("add", "copy", "pages.jsonl", succeeds=False)
    assert sitebee.found("bee") == ["bee"]  # one hit, although a site and a collection both have the page
    sitebee.run("sites", "remove", site.url)
    assert sitebee.found("bee") == ["bee"]


ROWS = [
    [f"{SHOP}a", "Улей; кедровый", 'Рамки, крыша и "дно".\nВторая строка.'],
    [f"{SHOP}b", "Дымарь", "Сталь и кожа."],
]


def table(separator=",", header=("url", "title", "text")):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([header, *ROWS])
    return text.getvalue()


def objects():
    return [dict(zip(("url", "title", "text"), row, strict=True)) for row in ROWS]


FILES = {
    "commas": table().encode(),
    "semicolons in windows-1251": table(";").encode("cp1251"),
    "tabs in UTF-16": table("\t").encode("utf-16"),
    "a byte order mark and capitals": table(header=("URL", " Title", "Text ")).encode("utf-8-sig"),
    "a title and empty rows": f"sep=;\r\nProducts;;\r\n;;\r\n{table(';')};;\r\n\r\n".encode(),
    "carriage returns": table().replace("\r\n", "\r").encode(),
    "JSON Lines": "\r\n\r\n".join(json.dumps(entry, ensure_ascii=False) for entry in objects()).encode("utf-8-sig"),
    "a JSON array": json.dumps(objects(), indent=2).encode(),
}


@pytest.mark.parametrize("case", FILES)
def test_a_file_gives_the_same_records_however_it_was_saved(tmp_path, case):
    (tmp_path / "file").write_bytes(FILES[case])
    assert [given.values for given in read_records(tmp_path / "file")] == objects()


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "neither"), (b"name,price\na,1", "column named url"), (b"PK\x03\x04", "workbook"), (b"url,URL", "two col")],
)
def test_a_file_that_is_not_records_is_refused(tmp_path, content, cause):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(api.InputError, match=cause):
        list(read_records(tmp_path / "file"))


VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(st.characters(), max_size=12),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=200)
@given(st.dictionaries(st.sampled_from(["url", "title", "text", "date", "language", "fields", "fields.a"]), VALUES))
def test_any_record_is_taken_or_refused_by_name(values):
    try:
        assert checked({"url": "/a"} | values, SHOP, 1000).source.url.startswith("http")
    except BadRecord as error:
        assert str(error)


@pytest.mark.parametrize(
    "day",
    [
        "2026-01-02T10:00Z",
        "2.1.2026",
        "2026/1/2",
        "2026年1月2日",
        "2 Jan 2026",
        "January 2, 2026",
        "2 января 2026",
    ],
)
def test_a_date_that_can_mean_only_one_day_is_read(day):
    assert checked(record("hive", date=day), None, 1000).published == "2026-01-02"


def test_records_may_be_parts_of_one_page(sitebee, quick, found):
    api.add_records("faq", [record("faq#ants", "Ants sting."), record("faq#bees", "Bees sting.")], **quick)
    assert sorted(hit.link for hit in found("sting")) == [f"{SHOP}faq#ants", f"{SHOP}faq#bees"]
    with api.Searcher(quick["data"]) as searcher:
        assert searcher.page(f"{SHOP}faq#bees").text == "Bees sting."
    sitebee.run("remove", f"{SHOP}faq")
    assert not found("sting")


def test_a_stray_quote_costs_only_its_own_row(tmp_path):
    (tmp_path / "file").write_text('url\ttitle\n/a\t"Open\n/b\t"Big" hive\n/c\t"Two\nlines"\n/d\t"Open\n/e\tEnd\n')
    read = [(given.place, given.values) for given in read_records(tmp_path / "file")]
    assert [place for place, values in read if isinstance(values, BadRecord)] == ["file, line 2", "file, line 6"]
    assert [values["title"] for _, values in read if isinstance(values, dict)] == ['"Big" hive', "Two\nlines", "End"]
