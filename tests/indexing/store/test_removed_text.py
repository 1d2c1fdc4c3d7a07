"""Text that `sitebee remove` took out stays out, whichever way it comes in again."""

import pytest

from sitebee import add_records
from tests.conftest import BASE
from tests.website import page
from tests.zoo import zoo, zoo_files

SHORT = "The gate code is quagga."
LONG = f"{SHORT} " + "Members may borrow the extractor on weekdays, and must bring it back clean. " * 3


def add(sitebee, *records, name="notes"):
    return add_records(name, records, base_url=BASE, data=sitebee.data, workers=1)


@pytest.mark.parametrize("text", [SHORT, LONG], ids=["short", "long"])
def test_a_removed_record_does_not_come_back_under_another_address(sitebee, text):
    record = {"url": "leak", "title": "Gate", "text": text}
    add(sitebee, record, {"url": "news", "title": "News", "text": "Nothing yet."})
    sitebee.call("remove", f"{BASE}leak")
    changes = [
        {"url": "moved"},
        {"url": "news"},
        {"url": "https://elsewhere.test/leak"},
        {"url": "dated", "date": "2026-01-02", "language": "de", "description": "New", "fields": {"tag": "gate"}},
        {"url": "marked-up", "markdown": "# Gate\n\n" + text.replace("code", "**code**")},
        {"url": "html", "html": page("Gate", text)},
    ]
    for name in ("notes", "others"):
        assert add(sitebee, *(record | change for change in changes), name=name).added == 0
    sitebee.index(zoo_files() | {"gate.html": page("Gate", text), "gate.md": f"# Gate\n\n{text}"})
    assert sitebee.found("quagga") == [] and "quagga" not in sitebee.call("export")
    sitebee.call("remove", "--undo", f"{BASE}leak")
    assert add(sitebee, record | {"url": "moved"}).added == 1


def test_a_crawled_text_stays_out_under_another_title_and_as_a_record(sitebee, website):
    site = website(zoo() | {"/ant": page("Gate", LONG)})
    sitebee.run("crawl", site.url)
    sitebee.call("remove", f"{site.url}ant")
    site.pages["/bee"] = page("Bee", LONG)
    sitebee.run("crawl", site.url)
    add(sitebee, {"url": f"{site.url}new", "title": "Notice", "text": LONG})
    assert sitebee.found("quagga") == []


def test_a_removed_text_stays_out_with_its_heading_and_as_a_description(sitebee):
    spare = {"url": "spare", "title": "Spare", "text": f"A spare key.\n\n{LONG}"}
    add(sitebee, {"url": "leak", "html": page("Gate", LONG)}, spare)
    sitebee.call("remove", f"{BASE}leak")
    copies = [
        {"url": "retitled", "title": "Notice", "html": f"<h1>Gate</h1><p>{LONG}"},
        {"url": "pasted", "title": "Gate", "text": f"Gate\n{LONG}"},
        {"url": "described", "title": "Notice", "description": LONG},
    ]
    add(sitebee, *copies, spare)
    assert sitebee.found("quagga") == ["spare"]  # which was there all along


def test_copies_that_other_sites_on_the_host_hold_go_at_once(sitebee):
    for name, base in (("a", f"{BASE}a/"), ("b", f"{BASE}b/"), ("c", "https://other.test/c/")):
        sitebee.index(zoo_files() | {"gate.html": page("Gate", SHORT)}, base=base, name=name)
    assert f"{BASE}b/gate.html, which is the same page" in sitebee.call("remove", f"{BASE}a/gate.html")
    assert sitebee.found("quagga") == ["c/gate.html"]


def test_other_pages_that_share_a_text_are_not_lost(sitebee):
    shirts = [{"url": colour, "title": f"A {colour} shirt", "text": LONG} for colour in ("red", "blue")]
    add(sitebee, *shirts, {"url": "hats", "title": "Hats", "text": "Coming soon."})
    sitebee.call("remove", f"{BASE}red", f"{BASE}hats")
    add(sitebee, shirts[1] | {"fields": {"price": "9"}}, {"url": "caps", "title": "Caps", "text": "Coming soon."})
    assert sitebee.found("price:9") == ["blue"] and sitebee.found("soon") == ["caps"]
