"""The names to which the search answers. Under any other, a foreign site's scripts would pass for its own."""

import socket

import httpx
import pytest
import trustme
from starlette.applications import Starlette
from starlette.routing import Mount

from sitebee.settings import InputError
from sitebee.settings.options import load_options
from tests import servers
from tests.conftest import require
from tests.sitebee.web.server import TOKEN
from tests.website import page

PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
PATHS = ("?q=honey", "api/search?q=honey", "api/panel?q=honey", "api/suggest?q=hon", "api/popular", "submit")
FOREIGN = (
    "other.example",
    "other.example:8000",
    "OTHER.example.",
    "localhost.other.example",
    "127.0.0.1.other.example",
    "other.notlocal",
    "localhost:80@other.example",
    "[other.example]",
)


def statuses(client, host, headers=None):
    """Of every route that shows pages, as a script on a page of that host would ask."""
    headers = {"Host": host, "Origin": f"http://{host}"} | (headers or {})
    replies = [client.get(path, headers=headers) for path in PATHS] + [client.post("mcp", json=PING, headers=headers)]
    assert all("allowed_hosts" in reply.text for reply in replies if reply.status_code == 403)
    return {reply.status_code for reply in replies}


def test_a_foreign_name_is_refused_whatever_else_the_request_claims(handbook, serve):
    server = serve(allowed_origins=["*"], staff_header="X-User", admin_token=TOKEN)
    claims = {"X-Forwarded-For": "192.0.2.1", "X-Forwarded-Proto": "https", "X-Forwarded-Host": "localhost"}
    for host in FOREIGN:
        assert statuses(server.client, host) == statuses(server.client, host, claims | {"X-User": "ann"}) == {403}
    assert server.post("admin", {"Host": FOREIGN[0]}, token=TOKEN).status_code == 403
    assert server.get("healthz", {"Host": FOREIGN[0]}).status_code == 200


def test_addresses_and_names_that_no_stranger_can_own_need_no_option(server):
    own = ("192.0.2.7:8080", "[::1]:8000", "LocalHost.", "a.localhost", "search_1:80", "s.ns.svc.cluster.local")
    for host in (*own, "wiki.internal", socket.gethostname(), socket.getfqdn()):
        assert statuses(server.client, host) == {200}, host


def test_options_name_further_hosts(handbook, serve, monkeypatch):
    assert statuses(serve(allowed_hosts=["*"]).client, "other.example") == {200}
    monkeypatch.setenv("SITEBEE_ALLOWED_HOSTS", "Find.example:8080, *.wiki.example, поиск.example")
    client = serve(public_url="https://www.example/search/").client
    for host in ("www.example", "find.example", "a.b.wiki.example:81", "поиск.example".encode("idna").decode()):
        assert statuses(client, host) == {200}, host
    for host in ("a.www.example", "notwiki.example", "find.example.other.example"):
        assert statuses(client, host) == {403}, host
    with pytest.raises(InputError, match=r"Write `allowed_hosts\[0\]` like search.example.org"):
        load_options(allowed_hosts=["https://example.org/"])


def test_a_mounted_app_has_the_same_rule(handbook, serve):
    server = serve(wrap=lambda app: Starlette(routes=[Mount("/search", app)]), allowed_hosts=["www.example"])
    with httpx.Client(base_url=f"{server.url}search/") as client:
        assert [statuses(client, host) for host in ("www.example", "other.example")] == [{200}, {403}]
        assert client.get("healthz", headers={"Host": "other.example"}).status_code == 200


def test_a_trusted_proxy_on_another_machine_may_use_any_name(sitebee, serve):
    require(servers.nginx_program(), "nginx")
    sitebee.index({"a.html": page("Honey", "honey")})
    server = serve(trusted_proxies=["127.0.0.1", "127.0.0.2"])
    locations = "".join(
        f"location /{n}/ {{ proxy_pass {server.url}; proxy_bind 127.0.0.{n}; proxy_set_header Host box.example; }}"
        for n in (1, 2, 3)
    )
    with (
        servers.nginx(locations, trustme.CA().issue_cert("127.0.0.1")) as origin,
        httpx.Client(base_url=origin, verify=False) as client,
    ):
        assert [client.get(f"{n}/api/search?q=honey").status_code for n in (1, 2, 3)] == [403, 200, 403]
        origins = ({}, {"Origin": "http://box.example"})
        assert [client.post("2/mcp", json=PING, headers=origin).status_code for origin in origins] == [200, 403]
