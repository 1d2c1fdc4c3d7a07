import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitebee.indexing.extract import listings
from sitebee.indexing.extract.source import Source
from sitebee.indexing.page.fate import Fate
from tests.indexing.extract.samples import sitemap

A, B = "https://site.test/a", "https://site.test/b?x=1&copy=2"
ENTRIES = f"<url><loc>{A}</loc></url><url><loc>{B}</loc></url>"


def read(body):
    body = body.encode() if isinstance(body, str) else body
    return listings.read_listing(Source("https://site.test/sitemap.xml", body, "listing"))


FORMS = {
    "escaped": sitemap(A, B.replace("&", "&amp;")),
    "bare ampersand": sitemap(A, B),
    "cdata and spaces": sitemap(f"\n  {A}\n", f"<![CDATA[{B}]]>"),
    "gzip": gzip.compress(sitemap(A, B).encode()),
    "bom": "\ufeff" + sitemap(A, B),
    "utf-16": sitemap(A, B).encode("utf-16"),
    "stray output": "<br><b>Warning</b>: oops\n" + sitemap(A, B),
    "cut off": sitemap(A, B).removesuffix("</urlset>") + "<url><lo",
    "wrong namespace": f"<urlset xmlns='wrong'>{ENTRIES}</urlset>",
    "undeclared prefix": f"<s:urlset>{ENTRIES.replace('<', '<s:').replace('<s:/', '</s:')}</s:urlset>",
    "images": f"<urlset>{ENTRIES.replace('<loc>', '<i:image><i:loc>/p</i:loc></i:image><loc>')}</urlset>",
    "no loc": f"<urlset><url>\n{A}\n</url><url>{B}</url></urlset>",
    "other schemes": sitemap(A, "file:///etc/hosts", "ftp://site.test/", "http://[", B),
    "text": f"\ufeff{A}\r\n\r\n# comment\r\nfile:///etc/hosts\r\n {B} ",
    "rss": f"<rss><channel><link>/</link><image><url>/logo</url></image>"
    f"<item><link>{A}</link></item><item><guid>{B}</guid></item></channel></rss>",
    "atom": f"<feed><entry><link rel='edit' href='/e'/><link href='/a'/></entry>"
    f"<entry><link href='{B}'/></entry></feed>",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_sitemap_and_feed_gives_its_urls(form):
    assert list(read(FORMS[form]).entries) == [A, B]


def test_an_index_gives_sitemaps_rather_than_pages():
    extraction = read(f"<sitemapindex><sitemap><loc>{A}</loc></sitemap></sitemapindex>")
    assert (extraction.sitemaps, extraction.entries) == ({A: 0}, {})


@pytest.mark.parametrize(
    ("body", "changed"),
    [
        (sitemap(A, changed="1970-01-02"), 86_400),
        (sitemap(A, changed="1970-01-02T01:00:00+01:00"), 86_400),
        (sitemap(A, changed="yesterday"), 0),
        (f"<rss><item><link>{A}</link><pubDate>Fri, 02 Jan 1970 00:00:00 GMT</pubDate></item></rss>", 86_400),
    ],
)
def test_an_entry_comes_with_its_date(body, changed):
    assert read(body).entries == {A: changed}


@pytest.mark.parametrize("body", ["", "  \n", "Not found", "<!doctype html><p>Home", "<urlset>", "<urlset "])
def test_what_is_no_sitemap_gives_nothing(body):
    assert read(body).entries == {}


def test_entities_are_not_expanded(tmp_path):
    (tmp_path / "private").write_text("secret")
    doctype = f'<!DOCTYPE urlset [<!ENTITY e SYSTEM "file://{tmp_path}/private">]>'
    assert list(read(f"{doctype}<urlset><url><loc>{A}?&e;</loc></url></urlset>").entries) == [f"{A}?e;"]


def test_a_sitemap_that_unzips_past_the_limit_is_refused():
    assert read(gzip.compress(bytes(listings.MAX_LISTING_BYTES + 1), 1)).fate is Fate.TOO_LARGE


def test_entries_past_the_limit_are_dropped_and_that_is_said(monkeypatch):
    monkeypatch.setattr(listings, "MAX_ENTRIES", 1)
    extraction = read(sitemap(A, B))
    assert (list(extraction.entries), extraction.detail) == ([A], "only its first 1 entries count")


@given(st.integers(0, 200), st.integers(0, 9), st.binary(max_size=6))
def test_a_damaged_sitemap_never_raises(at, length, junk):
    body = sitemap(A, B, changed="2024-01-01").encode()
    assert all(url.startswith("http") for url in read(body[:at] + junk + body[at + length :]).entries)
