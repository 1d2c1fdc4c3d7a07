"""Data that a release stored opens whole. Each archive holds the demo site, as that release indexed it."""

import json
import tarfile
from pathlib import Path

import pytest

RELEASES = sorted(Path(__file__).with_name("released").iterdir())


@pytest.mark.parametrize("archive", RELEASES, ids=lambda path: path.name)
def test_a_released_data_directory_is_searched_exported_and_added_to(sitebee, archive):
    with tarfile.open(archive) as files:
        files.extractall(sitebee.folder, filter="data")
    then = json.loads((sitebee.folder / "search.json").read_text("utf-8"))

    def shown(results):
        # The release kept the site's name in a title, and the heading in a snippet.
        return [(hit["url"], hit["title"].partition(" | ")[0], hit["snippet_html"][-30:]) for hit in results["hits"]]

    assert shown(sitebee.json("search", then["query"])) == shown(then) != []
    assert sitebee.run("export") == (sitebee.folder / "export.jsonl").read_text("utf-8")
    sitebee.index({"new.html": "<title>Zebra</title>"}, base="https://other.test/")
    assert sitebee.found("zebra") == ["new.html"]
    sitebee.run("rebuild")
    assert set(shown(sitebee.json("search", then["query"]))) == set(shown(then))
