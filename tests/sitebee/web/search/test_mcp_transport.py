"""/mcp keeps no connection waiting, and the allowed origins can use it from a browser."""

import socket

import httpx
import pytest

from tests.website import page

REVISION = "2026-07-28"
META = {"io.modelcontextprotocol/protocolVersion": REVISION, "io.modelcontextprotocol/clientCapabilities": {}}
SEARCH = {"name": "search", "arguments": {"query": "cardboard"}}
CALL = """async ([url, request]) => {
  const { headers, json } = request, options = json && { method: "POST", body: JSON.stringify(json) };
  const answer = await fetch(url, { headers, ...options }).catch(() => null);
  return answer && [answer.status, await answer.text()];
}"""


def request(method, parameters, *, is_modern=True):
    headers = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
    headers["MCP-Protocol-Version"] = REVISION if is_modern else "2025-06-18"
    if is_modern:
        headers |= {"Mcp-Method": method} | ({"Mcp-Name": parameters["name"]} if "name" in parameters else {})
        parameters = parameters | {"_meta": META}
    return {"headers": headers, "json": {"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}}


@pytest.mark.parametrize("is_modern", [True, False])
def test_no_request_opens_a_stream(server, is_modern):
    listen = request("subscriptions/listen", {"notifications": {"toolsListChanged": True}}, is_modern=is_modern)
    with server.client.stream("POST", "mcp", **listen) as reply:
        assert reply.headers["content-type"] == "application/json"
        reply.read()
    assert reply.json()["error"]["code"] == -32601  # no such method
    call = request("tools/call", SEARCH, is_modern=is_modern)
    for odd in ({"id": None}, {"id": 1.5}, {"id": "_GET_stream"}, {"method": "notifications/cancelled"}):
        with server.client.stream("POST", "mcp", headers=call["headers"], json=call["json"] | odd) as reply:
            assert "content-length" in reply.headers
    assert server.client.get("mcp", headers=call["headers"]).status_code == 405


def test_no_subscription_is_offered(server):
    offered = server.client.post("mcp", **request("server/discover", {})).json()["result"]["capabilities"]
    assert "tools" in offered and not any(any(flags.values()) for flags in offered.values())


def test_a_request_that_never_ends_is_dropped_when_the_server_stops(sitebee):
    with sitebee.start("serve", "--port", 0) as process:
        try:
            url = httpx.URL(process.stdout.readline().split()[1])
            with socket.create_connection((url.host, url.port), timeout=60) as client:
                head = "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\nExpect: 100-continue\r\n"
                client.sendall(f"{head}Accept: application/json\r\nContent-Type: application/json\r\n\r\n".encode())
                assert b" 100 " in client.recv(100)
                process.terminate()
                assert process.communicate(timeout=60)[1] == ""  # uvicorn says so if it has had to give up waiting
        finally:
            process.kill()


def test_a_page_of_an_allowed_origin_calls_the_tools_and_no_other_does(handbook, serve, website, new_tab):
    allowed, other = (website({"/": page("Host", "host")}) for _ in range(2))
    url, tab = f"{serve(allowed_origins=[allowed.origin]).url}mcp", new_tab()
    for is_modern in (True, False):
        call = request("tools/call", SEARCH, is_modern=is_modern)
        tab.goto(allowed.url)
        status, text = tab.evaluate(CALL, [url, call])
        assert status == 200 and "swarms.html" in text
        assert tab.evaluate(CALL, [url, {"headers": call["headers"]}])[0] == 405  # so a client knows there is no stream
        tab.goto(other.url)
        assert tab.evaluate(CALL, [url, call]) is None
