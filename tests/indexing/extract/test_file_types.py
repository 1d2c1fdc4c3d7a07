import os

import pytest

from sitebee.indexing.urls.scope import Scope
from sitebee.settings.site_options import SiteOptions
from tests.indexing.extract.samples import FOLDER, pdf

NAMES = ["a.txt", "b.md", "c.markdown", "d.mdx", "e.rst", "f.csv", "g.tsv"]
TEXTS = {name: f"Honey of hive {number}" for number, name in enumerate(NAMES)}


def test_a_suffix_is_a_filter_and_no_word_of_any_page(sitebee):
    # A file with no heading has its name for a title.
    pages = {name: f"Hives\n=====\n\n{TEXTS[name]}" for name in ("b.md", "c.markdown", "d.mdx", "e.rst")}
    sitebee.index(pages)
    for name in pages:
        suffix = name.partition(".")[2]
        assert sitebee.found(suffix) == []
        assert name in sitebee.found(f"honey type:{suffix}")


def test_a_checkout_dates_no_source_of_a_page_but_a_document_has_its_files_time(sitebee):
    folder = sitebee.write(TEXTS | {"own.rst": ":date: 2019-05-06\n\nHoney in May", "scan.pdf": pdf("Honey jars")})
    for path in folder.iterdir():
        os.utime(path, (1.6e9, 1.6e9))
    sitebee.index({})
    dates = {hit.url.rpartition("/")[2]: hit.date for hit in sitebee.search("honey").hits}
    documents = [name for name in [*NAMES, "scan.pdf"] if name.endswith(("txt", "csv", "tsv", "pdf"))]
    assert dates == dict.fromkeys(NAMES, "") | dict.fromkeys(documents, "2020-09-13") | {"own.rst": "2019-05-06"}


@pytest.mark.parametrize("name", NAMES)
def test_a_seed_that_is_a_file_stands_for_its_folder(name):
    assert not Scope(f"{FOLDER}{name}", SiteOptions()).refusal(f"{FOLDER}next.html")
