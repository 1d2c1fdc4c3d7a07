"""Pins and boosts."""

import pytest

from sitebee import InputError, Searcher
from tests.conftest import BASE
from tests.website import page
from tests.zoo import wait_until

FILES = {
    "plans.html": page("Plans", "What it costs."),
    "blog/a.html": page("Pricing", "Pricing, pricing and more pricing."),
    "blogroll/b.html": page("Links", "Others on pricing, and on pricing."),
    "guide/c.html": page("Guide", "A word on pricing, among a great many other words."),
    "staff/d.html": page("Staff", "Ours."),
}
NATURAL = ["blog/a.html", "blogroll/b.html", "guide/c.html"]


def paths(results):
    return [hit.url.removeprefix(BASE) for hit in results.hits]


@pytest.fixture
def config(sitebee, monkeypatch):
    monkeypatch.setenv("SITEBEE_CONFIG", str(path := sitebee.folder / "sitebee.toml"))
    path.touch()
    return path


def test_pins_come_first_once_and_only_if_they_may_be_seen(sitebee, config):
    sitebee.index(FILES)
    sitebee.run("sites", "add", f"{BASE}staff/", "--no-public")
    urls = [f"{BASE}{path}" for path in ("staff/d.html", "none.html", "plans.html#top", "guide/c.html")]
    config.write_text(f'pins = {{ "Pricing" = {urls}, "zebra" = "{BASE}plans.html" }}')
    with Searcher(sitebee.data, public_only=True) as searcher:
        results = searcher.search(" PRICING ", facets=True, explain=True)
        assert paths(results) == ["plans.html", "guide/c.html", *NATURAL[:2]]
        assert [hit.pinned for hit in results.hits] == [True, True, False, False]
        assert (results.total, results.facets["site"], results.hits[0].anchor) == (4, {"docs.test": 4}, "top")
        assert [hit.complete for hit in results.hits[:2]] == [False, True]
        assert results.hits[0].explanation["pinned"] == 1
        assert [path for number in (1, 2, 3, 4) for path in paths(searcher.search("pricing", 1, number))] == paths(
            results
        )
        assert paths(searcher.search("pricing path:/blog")) == ["blog/a.html"]
        assert paths(searcher.search("zebra")) == ["plans.html"]
        sitebee.run("remove", f"{BASE}plans.html")
        assert paths(searcher.search("zebra")) == []
    assert sitebee.found("pricing")[0] == "staff/d.html"


def test_boosts_apply_to_a_running_searcher_and_a_bad_edit_changes_nothing(sitebee, config, caplog):
    sitebee.index(FILES)
    with Searcher(sitebee.data) as searcher:
        assert paths(searcher.search("pricing")) == NATURAL
        config.write_text(f'[[sites]]\nurl = "{BASE}"\nboost = {{ "/blog" = 0.01, "/guide/" = 20 }}')
        wait_until(lambda: paths(searcher.search("pricing")) == NATURAL[::-1], 5)
        assert [hit.explanation["boost"] for hit in searcher.search("pricing", explain=True).hits] == [20, 1, 0.01]
        config.write_text('pins = { "pricing" = "plans.html" }')
        wait_until(lambda: paths(searcher.search("pricing")) == NATURAL[::-1] and "whole URL" in caplog.text, 5)
    with pytest.raises(InputError, match="whole URL"):
        Searcher(sitebee.data)
