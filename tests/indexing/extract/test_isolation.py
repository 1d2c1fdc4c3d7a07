"""A document that takes its parser down costs only itself, in a crawl or a folder."""

from tests.indexing.extract.samples import pdf


def test_a_folder_gives_every_type_that_a_crawl_does_despite_its_bad_files(sitebee):
    good = {
        "a.pdf": pdf("readable sheet"),
        "b.txt": "readable notes".encode("utf-16"),
        "c.md": "# readable guide",
        "d.HTM": "<p>readable: пчёлы летают с цветка на цветок".encode("cp1251"),
    }
    sitebee.index(good | {"corrupt.pdf": b"%PDF-1.4 junk", "corrupt.docx": b"PK\x03\x04junk", "noise.html": bytes(99)})
    assert sorted(sitebee.found("readable")) == sorted(good)
    assert sitebee.found("цветок") == ["d.HTM"]
