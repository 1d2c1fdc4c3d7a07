import pytest

from sitebee.indexing.extract.file_types import OLE_START, could_be_read, file_name_in, kind_of
from tests.indexing.extract.samples import sample


@pytest.mark.parametrize(
    ("content_type", "name", "start", "kind"),
    [
        ("", "page", b"<!DOCTYPE HTML><p>", "html"),
        ("text/plain", "page", b"\xef\xbb\xbf\n<!-- c --><html>", "html"),
        ("application/octet-stream", "page", b"<table><tr>", "html"),
        ("application/xhtml+xml", "page", b"text", "html"),
        ("text/html", "download?id=1", b"%PDF-1.4", "pdf"),
        ("text/html", "gone.pdf", b"<html>", "html"),
        ("text/html", "feed", b"<?xml version='1.0'?><!-- a > b --><rss version='2.0'>", "listing"),
        ("text/plain", "README.md", b"<div align=center>", "markdown"),
        ("application/octet-stream", "notes.txt", b"notes", "text"),
        ("text/html", "data", bytes(100), None),
        ("application/zip", "all.zip", b"PK\x03\x04", None),
        ("application/xml", "pom.xml", b"<?xml version='1.0'?><project>", None),
        ("", "comments", b"<!---->" * 140, None),
        ("application/vnd.ms-excel", "export.csv", b"a,b", "csv"),
        ("application/vnd.ms-excel", "export.xls", b"a\tb", "csv"),
        ("application/vnd.ms-excel", "export.xls", b"<html xmlns:x>", "html"),
        ("application/msword", "letter.doc", b"{\\rtf1", "rtf"),
        ("text/plain", "guide.rst", b"Guide", "rst"),
        ("text/plain", "guide.rst.txt", b"Guide", "text"),
        ("application/octet-stream", "guide.mdx", b"<div>", "mdx"),
        ("application/octet-stream", "get.php?id=1", sample("prices.ods"), "ods"),
        ("application/octet-stream", "setup.msi", OLE_START, None),
        ("application/vnd.ms-powerpoint", "talk", OLE_START, None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_the_first_bytes_outrank_the_content_type(content_type, name, start, kind):
    assert kind_of(content_type, f"https://site.test/{name}", start) == kind


def test_json_is_fetched_only_when_it_is_a_notebook():
    assert could_be_read("application/x-ipynb+json")
    assert could_be_read("application/json", "https://site.test/a.ipynb?raw=1")
    assert not could_be_read("application/json", "https://site.test/a.json")


@pytest.mark.parametrize(
    ("header", "name"),
    [
        ('attachment; filename="a; b.pdf"', "a; b.pdf"),
        ("inline; FILENAME=Annual report.pdf", "Annual report.pdf"),
        ("attachment; filename*=UTF-8''%D0%BC%D1%91%D0%B4.pdf; filename=med.pdf", "мёд.pdf"),
        ('attachment; filename="%D0%BC%D1%91%D0%B4.pdf"', "мёд.pdf"),
        ('attachment; filename="мёд.pdf"', "мёд.pdf"),
        ('attachment; filename="../files/a.pdf"', "a.pdf"),
        ("attachment; filename*=a; filename*0=b", ""),
        ("attachment", ""),
    ],
)
def test_a_downloads_name_is_read_as_browsers_read_it(header, name):
    assert file_name_in(header) == name
