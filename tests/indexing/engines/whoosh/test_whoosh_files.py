import shutil
import subprocess
import sys

import pytest
from whoosh import index as whoosh_index
from whoosh.qparser import QueryParser
from whoosh.util.numeric import byte_to_length

from sitebee import IndexUnavailable, Searcher, add_records
from sitebee.indexing.engines import FORMAT
from sitebee.indexing.engines.whoosh import layout
from sitebee.indexing.engines.whoosh.building import build_segment
from sitebee.indexing.engines.whoosh.manifest import Manifest
from sitebee.indexing.engines.whoosh.table_of_contents import write_table_of_contents
from sitebee.indexing.segment.page import IndexPage, PageParcel
from sitebee.indexing.store.database import Store
from sitebee.settings.options import load_options
from tests.search.pages import bodies


def test_plain_whoosh_ranks_and_lists_our_index_without_sitebee(sitebee):
    sitebee.index(bodies(p1="zebra crossing", p2="zebra zebra zebra", p3="зебра 斑马"))
    script = """
import sys
sys.modules["sitebee"] = sys.modules["numpy"] = None
from whoosh import index, qparser
opened = index.open_dir(sys.argv[1])
with opened.searcher() as searcher:
    print([hit["url"] for hit in searcher.search(qparser.QueryParser("text", opened.schema).parse("Zebra"))])
    terms = [term.decode() for term in searcher.reader().expand_prefix("text", "з")]
    print(terms, searcher.doc_frequency("text", "斑马"))
"""
    printed = subprocess.run([sys.executable, "-c", script, sitebee.data / "index"], capture_output=True, text=True)
    assert printed.stdout == "['https://docs.test/p2.html', 'https://docs.test/p1.html']\n['зебр'] 1\n", printed.stderr


def test_wide_gaps_between_pages_read_the_same_in_both_readers(tmp_path):
    titles = {0: "near mid far", 200: "near", 60_000: "mid", 65_999: "far"}
    pages = [
        IndexPage(id=n + 1, site_id=1, url=f"https://docs.test/{n % 7}", title=titles.get(n, "other"))
        for n in range(66_000)
    ]
    folder = tmp_path / "index"
    folder.mkdir()
    (parcel := PageParcel()).add(pages)
    manifest = Manifest(FORMAT, 1, ("store", 0), [build_segment(folder, parcel, 1, False)])
    write_table_of_contents(folder, manifest)
    manifest.commit(folder)
    plain = whoosh_index.open_dir(folder)
    with plain.searcher() as whoosh, Searcher(tmp_path) as ours:
        for word, last in {"near": 200, "mid": 60_000, "far": 65_999}.items():
            assert sorted(whoosh.search(QueryParser("text", plain.schema).parse(word)).docs()) == [0, last]
            assert ours.pages_with(word) == ["https://docs.test/0", f"https://docs.test/{last % 7}"]


def test_a_segment_keeps_the_pages_of_each_site_together(sitebee):
    for path in ("1", "2"):
        for host in ("a.test", "b.test"):
            add_records(host, [{"url": f"https://{host}/{path}", "text": f"zebra {path}"}], data=sitebee.data)
    with whoosh_index.open_dir(sitebee.data / "index").searcher() as searcher:
        urls = [fields["url"] for fields in searcher.all_stored_fields()]
    assert urls == ["https://a.test/1", "https://a.test/2", "https://b.test/1", "https://b.test/2"]


def test_field_lengths_are_on_whooshs_scale():
    assert layout.LENGTH_OF_BYTE.tolist() == list(map(byte_to_length, range(256)))


@pytest.mark.parametrize(
    ("module", "unneeded"),
    [
        ("engines.whoosh.building", {"whoosh", "sqlalchemy", "turbohtml"}),
        ("extract.extractor", {"Stemmer", "sqlalchemy", "numpy"}),
    ],
)
def test_a_worker_process_loads_only_what_its_job_needs(module, unneeded):
    script = f"import sys, sitebee.indexing.{module}; print(*sys.modules)"
    assert not unneeded & set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def truncate(path):
    path.write_bytes(path.read_bytes()[:10])


def overwrite(path):
    path.write_bytes(bytes(path.stat().st_size))


@pytest.mark.parametrize("pattern", ["manifest", "*.pst", "*.fwd", "*.toc"])
@pytest.mark.parametrize("damage", [truncate, overwrite, lambda path: path.unlink()])
def test_a_damaged_index_is_never_searched_and_the_next_run_mends_it(sitebee, pattern, damage):
    pages = bodies(p1="zebra", p2="yak")
    sitebee.index(pages)
    damage(next((sitebee.data / "index").glob(pattern)))
    if pattern != "*.toc":
        with pytest.raises(IndexUnavailable, match="sitebee rebuild"):
            sitebee.search("zebra")
    sitebee.index({})
    assert sitebee.found("zebra") == ["p1.html"]
    assert whoosh_index.open_dir(sitebee.data / "index").doc_count() == 2


def test_an_open_searcher_goes_on_when_its_index_is_deleted(sitebee):
    sitebee.index(bodies(p1="zebra"))
    with Searcher(sitebee.data) as searcher:
        assert searcher.search("zebra").total == 1
        shutil.rmtree(sitebee.data / "index")
        assert searcher.search("zebra").total == 1
        sitebee.index(bodies(p2="another zebra"))
        assert searcher.search("zebra").total == 2


def test_an_index_that_is_ahead_of_a_restored_store_is_remade(sitebee):
    sitebee.index(bodies(p1="zebra"))
    sitebee.run("backup", "old.sqlite")
    sitebee.index(bodies(p1="zebra", p2="yak"))
    for path in sitebee.data.glob("store.sqlite*"):
        path.unlink()
    shutil.copy(sitebee.folder / "old.sqlite", sitebee.data / "store.sqlite")
    sitebee.run("sites", "approve", "1")
    assert (sitebee.found("zebra"), sitebee.found("yak")) == (["p1.html"], [])


def test_a_second_writer_waits_its_turn(sitebee):
    sitebee.index(bodies(p1="zebra"))
    with Store(load_options(data=str(sitebee.data))) as store, store.lock("index"):
        rebuild = sitebee.start("rebuild")
        with pytest.raises(subprocess.TimeoutExpired):
            rebuild.wait(2.5)
        assert sitebee.found("zebra") == ["p1.html"]
    assert (rebuild.communicate()[0], rebuild.returncode) == ("Rebuilt the index.\n", 0)


def test_an_index_that_cannot_be_written_fails_the_run_and_loses_no_page(sitebee):
    sitebee.data.mkdir()
    (sitebee.data / "index").write_text("in the way")
    assert "Cannot write the index" in sitebee.run("index", sitebee.write(bodies(p1="zebra")), succeeds=False)
    (sitebee.data / "index").unlink()
    sitebee.run("rebuild")
    assert sitebee.search("zebra").total == 1
