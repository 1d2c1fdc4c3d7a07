"""One site that serves everything a server can get wrong. Each bad answer must cost only its own page."""

import gzip
import time
import zlib
from contextlib import suppress

import pytest

from tests.indexing.extract.samples import pdf
from tests.website import Reply, page, raw

LIMIT = 1_000_000


def typed(body, content_type, **headers):
    return Reply(body, headers={"Content-Type": content_type} | headers)


def endless(content_type, chunk, pause=0.0):
    def write(asked):
        with suppress(OSError):
            asked.connection.wfile.write(f"HTTP/1.1 200 OK\r\nContent-Type: {content_type}\r\n\r\n".encode())
            while True:
                asked.connection.wfile.write(chunk)
                time.sleep(pause)

    return write


def packed(body, encoding="gzip"):
    return Reply(body, headers={"Content-Encoding": encoding})


GOOD = {
    "untyped": typed(page("Untyped", "readable"), None),
    "mistyped": typed(page("Mistyped", "readable"), "application/octet-stream"),
    "gzip": packed(gzip.compress(page("Gzip", "readable").encode())),
    "deflate": packed(zlib.compress(page("Deflate", "readable").encode()), "deflate"),
    "koi8": typed(page("Пчелы", "readable переносят пыльцу").encode("koi8-r"), "text/html; charset=koi8-r"),
    "notes.txt": typed("readable notes", "text/plain"),
    "guide.md": typed("# Guide\n\nreadable *guide*", "text/plain"),
    "manual": typed(pdf("readable cover", "second sheet about propolis"), "application/pdf"),
    "old-server": raw(b"HTTP/1.0 200 OK\nContent-type: text/html\n\n<title>Old</title>readable"),
    "odd-headers": raw(
        b"HTTP/1.1 200 \xc4\xe0\r\nX-Name: \xff\r\nETag: \xff\r\nLast-Modified: 0\r\nX-Long: a\r\n b\r\n"
        b"Content-Type: text/html\r\nContent-Type: text/html\r\nConnection: close\r\n\r\n<title>Odd</title>readable"
    ),
}
BAD = {
    "video": (endless("video/mp4", bytes(1000)), "unsupported file type", "video/mp4"),
    "binary": (endless("application/octet-stream", bytes(1000)), "unsupported file type", "octet-stream"),
    "endless": (endless("text/html", b"<p>more" * 1000), "too large", "over 1,000,000 bytes"),
    "large": (Reply("<p>" + "x" * LIMIT), "too large", "over 1,000,000 bytes"),
    "bomb": (packed(gzip.compress(b"<p>x" * 10 * LIMIT, 1)), "too large", "over 1,000,000 bytes"),
    "drip": (endless("text/html", b"x", 0.1), "unreachable", "timed out"),
    "cut": (raw(b"HTTP/1.1 200 OK\r\nContent-Length: 500\r\n\r\n<p>half"), "unreachable", "connection dropped"),
    "bad-gzip": (packed(b"not gzip at all"), "unreachable", "malformed response"),
    "not-http": (raw(b"hello\r\n\r\n"), "unreachable", "malformed response"),
    "corrupt.pdf": (typed(b"%PDF-1.4 junk", "application/pdf"), "unreadable", "format"),
    "locked.pdf": (typed(pdf("secret", encrypted=True), "application/pdf"), "unreadable", "password"),
    "blank": (Reply(""), "empty", ""),
    "forbidden": (Reply(page("No", "readable"), 403), "access denied", "HTTP 403"),
    "nowhere": (Reply(status=302), "HTTP error", "redirect to nowhere"),
}


@pytest.fixture(scope="module")
def crawl(shared):
    replies = {name: case[0] for name, case in BAD.items()} | GOOD
    pages = {f"/{name}": reply for name, reply in replies.items()} | {"/": page("Home", "", replies)}
    shared.crawl(shared.serve("site", pages).url, env={"SITEBEE_MAX_BYTES": str(LIMIT), "SITEBEE_TIMEOUT": "3"})
    return shared


def test_whatever_can_be_read_is_indexed(crawl):
    assert sorted(crawl.found("readable")) == sorted(GOOD)
    assert crawl.found("пыльца") == ["koi8"]


def test_a_hit_in_a_pdf_links_to_its_page(crawl):
    assert crawl.search("propolis").hits[0].anchor == "page=2"


@pytest.mark.parametrize("name", BAD)
def test_a_bad_answer_is_explained(crawl, name):
    answer, (_, reason, detail) = crawl.why(f"/{name}"), BAD[name]
    assert answer.reason == reason
    assert detail in answer.detail


def test_the_summary_counts_each_refusal_under_its_reason(crawl):
    for count in ("Indexed: 11 pages", "2 unsupported file type", "3 too large", "1 HTTP 403"):
        assert count in crawl.printed


def test_titles_only_stops_reading_after_the_head(crawls):
    site = crawls.serve("site", {"/": endless("text/html", b"<title>Apiary</title></head><body>" + b"honey " * 500)})
    crawls.crawl(site.url, "--titles-only", "--depth", 0)
    assert (crawls.found("apiary"), crawls.found("honey")) == ([""], [])


def test_soft_hyphens_part_the_words_of_a_crawled_page_too(crawls):
    crawls.crawl(crawls.serve("site", {"/": page("Bahnhof", "Der Fahrkarten&shy;automat steht hier.")}).url)
    assert crawls.found("Automat") == [""]


def test_keep_and_drop_rules_reach_a_crawl(crawls):
    site = crawls.serve("site", {"/": "<main>ignored</main><div id=doc>wanted <i class=ad>advert</i></div>"})
    crawls.crawl(site.url, "--keep", "#doc", "--drop", "//i")
    assert [crawls.found(word) for word in ("wanted", "ignored", "advert")] == [[""], [], []]
