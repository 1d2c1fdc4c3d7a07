"""Logins, certificates, proxies and the guard on submitted sites."""

import asyncio
import base64
import select
import shutil
import socket
import ssl
import subprocess
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
from scrapy.exceptions import DownloadFailedError

from sitebee import Searcher
from sitebee.crawler.fetch.routing import Router
from sitebee.settings.site_options import SiteOptions
from tests.conftest import require
from tests.website import Reply, page, redirect

SECRETS = {"LOGIN": "ann:pässw0rdsecret", "COOKIE": "session=cookiesecret", "KEY": "keysecret"}
BASIC = base64.b64encode(SECRETS["LOGIN"].encode()).decode()


@pytest.fixture(scope="module")
def crawl(shared):
    def guarded(asked):
        sent = [asked.headers[name] for name in ("Authorization", "Cookie", "X-Key")]
        is_known = sent == [f"Basic {BASIC}", SECRETS["COOKIE"], SECRETS["KEY"]]
        return page("Staff", "confidential", ["logout", sub]) if is_known else Reply(status=401)

    other, site = shared.serve("other"), shared.serve("site")
    sub = f"http://blog.bee.localhost:{site.port}/post"
    site.pages = {"/": guarded, "/robots.txt": redirect(other.url)}
    flags = ["--auth-env", "LOGIN", "--cookie-env", "COOKIE", "--header-env", "X-Key=KEY", "--subdomains"]
    shared.crawl(f"http://bee.localhost:{site.port}/", *flags, env=SECRETS)
    shared.printed += shared.scrapy("-a", f"url=http://bee.localhost:{site.port}/", "-L", "DEBUG", env=SECRETS)
    return shared


def test_pages_behind_a_login_are_searchable_but_not_public(crawl):
    assert crawl.found("confidential") == [""]
    with Searcher(crawl.data, public_only=True) as public:
        results = public.search("confidential")
        assert (results.total, public.complete("confid"), public.search("confidentail").suggestion) == (0, [], None)


def test_secrets_go_to_no_other_origin(crawl):
    to_subdomain = [asked for asked in crawl.sites["site"].log if asked.headers["Host"].startswith("blog.")]
    assert to_subdomain and crawl.sites["other"].log
    for asked in to_subdomain + crawl.sites["other"].log:
        assert not {"Authorization", "Cookie", "X-Key"} & set(asked.headers)


def test_secrets_are_neither_logged_nor_stored(crawl):
    written = crawl.printed.encode() + b"".join(path.read_bytes() for path in crawl.data.rglob("*") if path.is_file())
    assert not any(secret.encode() in written for secret in ("w0rdsecret", "cookiesecret", "keysecret", BASIC))


def test_a_logout_link_is_not_followed(crawl):
    assert "/logout" not in crawl.sites["site"].paths


@pytest.mark.parametrize(
    ("flags", "value", "message"),
    [
        (["--cookie-env", "VALUE"], "", "VALUE must hold"),
        (["--auth-env", "VALUE"], "no-colon", "must hold user:password"),
        (["--proxy-env", "VALUE"], "socks5://127.0.0.1:1", "must be an http or https URL"),
        (["--login-url", "http://127.0.0.1/login"], "", "need --login-env"),
        (["--ca-file", "missing.pem"], "", "missing.pem"),
    ],
)
def test_a_wrong_access_option_is_named_before_anything_is_fetched(crawls, flags, value, message):
    site = crawls.serve("site")
    assert message in crawls.crawl(site.url, *flags, env={"VALUE": value}, succeeds=False)
    assert site.paths == []


def test_a_certificate_is_verified_and_a_private_authority_can_be_trusted(crawls, authority, tls):
    site = crawls.serve("site", {"/": page("Intranet", "trusted")}, tls=tls)
    assert "bad TLS certificate" in crawls.crawl(site.url, succeeds=False)
    assert site.paths == []
    authority.cert_pem.write_to_path(crawls.folder / "ca.pem")
    crawls.crawl(site.host, "--ca-file", "ca.pem")
    assert crawls.search("trusted").hits[0].url == site.url


def test_a_proxy_carries_every_request(crawls):
    site = crawls.serve("site")
    proxy = crawls.serve("proxy", {site.url: page("Proxied", "relayed")})
    crawls.crawl(site.url, "--proxy-env", "VIA", env={"VIA": f"http://ann:pw@{proxy.host}"})
    assert (crawls.found("relayed"), site.paths) == ([""], [])
    assert all(asked.headers["Proxy-Authorization"] for asked in proxy.log)


def test_a_submitted_site_reaches_no_private_address_even_by_name_or_proxy(crawls):
    site, proxy = crawls.serve("site"), crawls.serve("proxy")
    crawls.run("sites", "add", site.url, f"http://bee.localhost:{site.port}/")
    crawls.update_sites(submitted=True)
    printed = crawls.run("recrawl", env={"http_proxy": proxy.url}, succeeds=None)
    assert printed.count("a private address") == 2
    assert site.paths == proxy.paths == []


def serve_tls(crawls, certificate):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate)
    return crawls.serve("site", {"/": page("Intranet", "trusted")}, tls=context)


def test_an_authority_from_plain_openssl_is_trusted_on_every_python(crawls):
    require(shutil.which("openssl"), "openssl")
    (crawls.folder / "names").write_text("subjectAltName=IP:127.0.0.1")
    new_key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    for command in (
        f"req -x509 {new_key} -subj /CN=authority -keyout ca.key -out ca.pem",
        f"req {new_key} -subj /CN=site -keyout site.key -out site.csr",
        "x509 -req -in site.csr -CA ca.pem -CAkey ca.key -CAcreateserial -extfile names -out site.crt",
    ):
        subprocess.run(["openssl", *command.split()], cwd=crawls.folder, check=True, capture_output=True)
    both = crawls.folder / "site.pem"
    both.write_text("".join((crawls.folder / name).read_text() for name in ("site.key", "site.crt")))
    crawls.crawl(serve_tls(crawls, both).url, "--ca-file", "ca.pem")
    assert crawls.found("trusted") == [""]


def test_a_missing_intermediate_is_explained_and_can_be_given(crawls, authority):
    intermediate = authority.create_child_ca()
    issued, leaf = intermediate.issue_cert("127.0.0.1"), crawls.folder / "leaf.pem"
    leaf.write_bytes(issued.private_key_pem.bytes() + issued.cert_chain_pems[0].bytes())
    site = serve_tls(crawls, leaf)
    authority.cert_pem.write_to_path(crawls.folder / "root.pem")
    assert "leaves out its intermediate" in crawls.crawl(site.url, "--ca-file", "root.pem", succeeds=False)
    intermediate.cert_pem.write_to_path(crawls.folder / "intermediate.pem")
    crawls.crawl(site.url, "--ca-file", "intermediate.pem")


def test_a_secret_bars_the_fallback_to_http_and_the_message_says_what_to_type(crawls):
    site = crawls.serve("site")
    printed = crawls.crawl(site.host, "--auth-env", "LOGIN", env=SECRETS | {"SITEBEE_TIMEOUT": "3"}, succeeds=False)
    assert f"give its address as {site.url}" in printed and site.paths == []


def test_an_https_site_is_reached_through_a_tunnel_that_keeps_the_proxys_password(crawls, authority, tls):
    site = crawls.serve("site", {"/": page("Tunnelled", "relayed")}, tls=tls)

    def tunnel(asked):
        with socket.create_connection(("127.0.0.1", site.port)) as far:
            near = asked.connection.connection
            near.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
            while data := (end := select.select([near, far], [], [])[0][0]).recv(2**16):
                (far if end is near else near).sendall(data)

    proxy = crawls.serve("proxy", {site.host: tunnel})
    authority.cert_pem.write_to_path(crawls.folder / "ca.pem")
    crawls.crawl(site.url, "--ca-file", "ca.pem", env={"https_proxy": f"http://ann:pw@{proxy.host}"})
    assert crawls.found("relayed") == [""] and proxy.log[0].headers["Proxy-Authorization"]
    assert not any("Proxy-Authorization" in asked.headers for asked in site.log)


@pytest.mark.parametrize(
    ("site", "allowed", "is_guarded"),
    [("public", (), True), ("public", ("private.test",), False), ("intranet", (), False)],
)
def test_robots_txt_leads_to_a_private_host_only_from_a_private_site_or_with_leave(site, allowed, is_guarded):
    async def addresses(name):
        return [(socket.AF_INET, "1.2.3.4" if name == "public.test" else "10.0.0.1")]

    async def run():
        network = SimpleNamespace(proxies={}, resolver=SimpleNamespace(addresses=addresses))
        options, other = SiteOptions(allow_host=allowed), "http://private.test"
        router = Router(SimpleNamespace(url=f"http://{site}.test/", options=options, submitted=False), network)
        await router.admit(f"{other}/sitemap.xml")
        assert await router.route(other, other, {}) == (None, is_guarded)
        with pytest.raises(DownloadFailedError) if is_guarded else nullcontext():
            await router.route(other, other, {"proxy": "http://proxy.test"})

    asyncio.run(run())
