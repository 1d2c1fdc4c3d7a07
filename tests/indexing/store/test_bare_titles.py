"""A titles-only page stores nothing that follows from its title."""

from sitebee import Searcher
from tests.conftest import BASE
from tests.website import page
from tests.zoo import zoo_files


def test_a_bare_title_has_no_digest_and_its_changes_are_still_seen(sitebee):
    files = zoo_files() | {"index.html": page("Zoo", links=["ant.html"])}
    files["bee.html"] = files["bee.html"].replace("<html>", "<html lang=en>")
    sitebee.index(files, "--titles-only")
    before = sitebee.index_files()
    sitebee.index({name: f"{html}<p>More." for name, html in files.items()})
    assert sitebee.index_files() == before
    assert sitebee.sql("SELECT DISTINCT digest, fingerprint, type FROM pages") == [(0, 0, "")]
    assert sitebee.count("link_marks") == 0
    assert sitebee.json("why", f"{BASE}ant.html")["linked_from"] == [f"{BASE}index.html"]
    sitebee.index({"ant.html": page("Zebra"), "bee.html": files["bee.html"].replace("=en", "=de")})
    assert (sitebee.found("zebra type:html"), sitebee.found("bee lang:de")) == (["ant.html"], ["bee.html"])


def test_the_words_of_a_removed_title_s_url_are_no_longer_completed(sitebee):
    names = [f"page{number}.html" for number in range(20)]
    sitebee.index(dict.fromkeys([*names, "quokka-facts.html"], page("Animal")), "--titles-only")
    with Searcher(sitebee.data) as searcher:
        assert searcher.complete("quok") == ["quokka"]
        sitebee.call("remove", f"{BASE}quokka-facts.html")
        assert searcher.complete("quok") == []
