"""Content codings, the proxy variables, and where trusted certificates come from."""

import asyncio
import gzip
import random
import ssl
import sys
import zlib
from types import SimpleNamespace

import brotli
import certifi
import pytest

from sitebee.crawler.fetch.routing import Router
from sitebee.crawler.fetch.wire.tls import tls_context
from sitebee.crawler.state.run_end import Stop
from sitebee.settings.site_options import SiteOptions
from tests.website import Reply, page

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

LIMIT = 1_000_000
FILLER = random.Random(1).randbytes(150_000).hex() + " " * 300_000
ENCODERS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "br": lambda data: brotli.compress(data, quality=1),
    "zstd": zstd.compress,
    "identity": bytes,
}


def html(name):
    return f"<title>{name}</title><!-- {FILLER} --><p>{name} ending".encode()


def coded(codings, body):
    for coding in codings.split(", "):
        body = ENCODERS[coding](body)
    return Reply(body, headers={"Content-Encoding": codings})


def labelled(coding, body):
    return Reply(body, headers={"Content-Encoding": coding})


STACKS = ["br", "zstd", "gzip, br", "br, gzip", "gzip, gzip", "identity, gzip", "zstd, deflate, br, gzip, zstd, br"]
READABLE = {f"stack{at}": coded(codings, html(f"stack{at}")) for at, codings in enumerate(STACKS)} | {
    "two-headers": Reply(
        coded("gzip, br", html("two")).body, headers={"Content-Encoding": "gzip", "content-encoding": "br"}
    ),
    "newline": labelled("gzip", gzip.compress(html("newline")) + b"\n"),
    "comment": labelled("gzip", gzip.compress(html("comment")) + b"<!-- cached -->" * 9000),
    "inner": labelled("gzip, br", brotli.compress(gzip.compress(html("inner")) + b"\0" * 9, quality=1)),
    "members": labelled("gzip", gzip.compress(html("members")[:99]) + gzip.compress(html("members")[99:]) + b"junk"),
    "deflate": labelled("deflate", zlib.compress(html("deflate")) + b"junk"),
    "bare": labelled("deflate", zlib.compress(html("bare"), wbits=-15)),
}
REFUSED = {
    "bomb": (coded("gzip, br, zstd", b"<p>x" * 10 * LIMIT), "too large"),
    "hollow": (labelled("gzip, gzip", gzip.compress(gzip.compress(b"<p>x") + bytes(20 * LIMIT))), "too large"),
    "wrong-order": (labelled("br, gzip", coded("gzip, br", b"<p>x").body), "malformed response"),
    "cut": (labelled("zstd", zstd.compress(html("cut"))[:-900]), "malformed response"),
    "deep": (coded(", ".join(["gzip"] * 11), b"<p>x"), "malformed response"),
}


@pytest.fixture(scope="module")
def crawl(shared):
    replies = READABLE | {name: reply for name, (reply, _) in REFUSED.items()}
    site = shared.serve(
        "site", {f"/{name}": reply for name, reply in replies.items()} | {"/": page("Home", "", replies)}
    )
    shared.crawl(site.url, env={"SITEBEE_MAX_BYTES": str(LIMIT)}, succeeds=None)
    return shared


def test_any_stack_of_codings_is_undone_and_what_follows_a_stream_is_ignored(crawl):
    assert sorted(crawl.found("ending")) == sorted(READABLE)


@pytest.mark.parametrize("name", REFUSED)
def test_a_coded_body_that_is_broken_or_too_large_at_any_stage_is_refused(crawl, name):
    assert REFUSED[name][1] in str(crawl.why(f"/{name}"))


def proxy_for(origin, **proxies):
    site = SimpleNamespace(url=f"{origin}/", options=SiteOptions(), submitted=False)
    return asyncio.run(Router(site, SimpleNamespace(proxies=proxies)).route(origin, origin, {}))[0]


@pytest.mark.parametrize(
    ("no_proxy", "direct", "proxied"),
    [
        ("localhost, 10.0.0.0/8", "10.2.3.4:8080", "11.0.0.1"),
        ("192.168.1.7/24", "192.168.1.200", "192.168.2.7"),
        ("10.0.0.0/8,fd00::/8", "[fd12::1]:81", "[fe80::1]"),
        ("0::1", "[::1]", "[::2]"),
        ("*.Corp.test,10.0.0.0/99", "wiki.corp.test", "notcorp.test"),
        (".corp.test,10.0.0.0/8", "wiki.corp.test", "10.0.0.1.test"),
    ],
)
def test_no_proxy_takes_ranges_and_wildcards(monkeypatch, no_proxy, direct, proxied):
    monkeypatch.setenv("no_proxy", no_proxy)
    chosen = [proxy_for(f"http://{host}", http="http://proxy.test", no=no_proxy) for host in (direct, proxied)]
    assert chosen == [None, "http://proxy.test"]


def test_all_proxy_yields_to_the_schemes_own_and_is_never_passed_over_in_silence():
    assert proxy_for("https://a.test", https="http://proxy.test", all="socks5://proxy.test") == "http://proxy.test"
    with pytest.raises(Stop):
        proxy_for("http://a.test", https="http://proxy.test", all="socks5://proxy.test")


def test_a_crawl_follows_all_proxy_and_a_range_in_no_proxy(crawls):
    site = crawls.serve("site", {"/": page("Direct", "straight")})
    proxy = crawls.serve("proxy", {site.url: page("Proxied", "relayed")})
    crawls.crawl(site.url, env={"ALL_PROXY": proxy.origin})
    assert (crawls.found("relayed"), site.paths) == ([""], [])
    crawls.crawl(site.url, env={"ALL_PROXY": proxy.origin, "no_proxy": "127.0.0.0/8"})
    assert crawls.found("straight") == [""]


@pytest.mark.parametrize("own", ["nothing", "ca.pem", "1234abcd.0"])
def test_mozillas_authorities_are_trusted_only_by_a_python_with_none(tmp_path, monkeypatch, authority, own):
    authority.cert_pem.write_to_path(tmp_path / own)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    mozillas = ssl.create_default_context(cafile=certifi.where()).get_ca_certs()
    assert (tls_context.__wrapped__("").get_ca_certs() == mozillas) == (own == "nothing")
