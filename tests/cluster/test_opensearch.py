import json
import ssl

import pytest
import trustme
from starlette.testclient import TestClient

from sitebee import IndexUnavailable, Searcher
from sitebee.web import create_app
from tests import servers
from tests.conftest import require
from tests.searching.pages import bodies
from tests.website import Reply, page

JSON = {"Content-Type": "application/json"}
PAGES = bodies(p1="zebra one", p2="zebra two", p3="zebra three")


@pytest.fixture(autouse=True)
def _on_opensearch(use):
    use("opensearch")


def refuse_first_item(body, forward, status):
    """As a busy or broken shard does: the request succeeds, and one of its items does not."""
    reply = forward(body.split(b"\n", 2)[2])
    answer = json.loads(reply.body)
    answer["items"].insert(0, {"index": {"_id": "1", "status": status, "error": {"reason": "no room"}}})
    return Reply(json.dumps(answer), headers=JSON)


def test_bulk_writes_back_off_on_429_and_resend_what_was_refused(sitebee, relay):
    bulks = []

    def meddle(asked, body, forward):
        if "_bulk" in asked.path:
            bulks.append(asked.at)
            if len(bulks) <= 2:
                return Reply("{}", 429, JSON) if len(bulks) == 1 else refuse_first_item(body, forward, 429)
        return forward()

    relay(meddle)
    sitebee.index(PAGES)
    assert sitebee.search("zebra").total == 3
    assert min(bulks[1] - bulks[0], bulks[2] - bulks[1]) >= 0.25


def test_a_refused_page_fails_the_run_and_is_sent_again_by_the_next(sitebee, relay):
    relay(lambda asked, body, forward: refuse_first_item(body, forward, 400) if "_bulk" in asked.path else forward())
    assert "refused page 1: no room" in sitebee.run("index", sitebee.write(PAGES), succeeds=False)
    relay(lambda asked, body, forward: forward())
    sitebee.index({})
    assert sitebee.search("zebra").total == 3


def test_results_from_some_shards_only_are_an_error(sitebee, relay):
    sitebee.index(PAGES)

    def meddle(asked, body, forward):
        answer = json.loads(forward().body)
        answer["_shards"]["failed"] = int(b"collapse" in body)
        return Reply(json.dumps(answer), headers=JSON)

    relay(meddle)
    with pytest.raises(IndexUnavailable, match="shards"):
        sitebee.search("zebra")


def test_while_opensearch_is_down_crawls_are_stored_and_searches_say_why(sitebee, website, monkeypatch, opensearch_url):
    site = website({"/": Reply(page("Home", "zebra", ["/a"]), pause=1.5), "/a": page("A", "zebra too")})
    down = website()
    down.close()
    monkeypatch.setenv("SITEBEE_OPENSEARCH_URL", down.origin)
    monkeypatch.setenv("SITEBEE_DATA", str(sitebee.data))
    assert "safe in the store" in sitebee.run("crawl", site.url, succeeds=False)
    assert "OpenSearch cannot be reached" in sitebee.run("search", "zebra", succeeds=False)
    with TestClient(create_app()) as client:
        assert client.get("/api/search?q=zebra").status_code == 503
    monkeypatch.setenv("SITEBEE_OPENSEARCH_URL", opensearch_url)
    asked = len(site.log)
    sitebee.run("recrawl")
    assert (sitebee.search("zebra").total, len(site.log)) == (2, asked)


def test_a_rebuild_swaps_the_alias_and_applies_new_shard_options(sitebee, monkeypatch, opensearch_url):
    def indexes():
        with Searcher(sitebee.data) as searcher:
            found = servers.ask(f"{opensearch_url}/{searcher.options.opensearch_index}.*/_settings")
        return {name: value["settings"]["index"] for name, value in found.items()}

    sitebee.index(PAGES)
    [before] = indexes()
    monkeypatch.setenv("SITEBEE_OPENSEARCH_SHARDS", "3")
    monkeypatch.setenv("SITEBEE_OPENSEARCH_REPLICAS", "0")
    sitebee.run("rebuild")
    [(after, settings)] = indexes().items()
    assert (after != before, settings["number_of_shards"], settings["number_of_replicas"]) == (True, "3", "0")
    assert sitebee.search("zebra").total == 3


def test_tls_is_verified_and_credentials_are_sent(sitebee, relay, monkeypatch, tmp_path):
    sitebee.index(PAGES)
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")

    def meddle(asked, body, forward):
        return forward() if asked.headers["Authorization"] == "Basic YmVlOmhvbmV5" else Reply("{}", 401, JSON)

    relay(meddle, tls=tls)
    for complaint, remedy in {
        "certificate": {"CA_FILE": str(tmp_path / "ca.pem")},
        "401": {"USER": "bee", "PASSWORD": "honey"},
    }.items():
        with pytest.raises(IndexUnavailable, match=complaint):
            sitebee.search("zebra")
        for name, value in remedy.items():
            monkeypatch.setenv(f"SITEBEE_OPENSEARCH_{name}", value)
    assert sitebee.search("zebra").total == 3


def test_searches_go_on_while_a_node_is_killed(sitebee, monkeypatch):
    require(servers.has_opensearch(), "OpenSearch")
    with servers.opensearch(nodes=2) as [(manager_url, _), (other_url, other)]:
        monkeypatch.setenv("SITEBEE_OPENSEARCH_URL", f"{other_url},{manager_url}")
        monkeypatch.setenv("SITEBEE_OPENSEARCH_SHARDS", "2")
        sitebee.index(PAGES)
        servers.ask(f"{manager_url}/_cluster/health?wait_for_status=green&timeout=60s")
        with Searcher(sitebee.data) as searcher:
            totals = [searcher.search("zebra").total for _ in range(5)]
            other.kill()
            totals += [searcher.search("zebra").total for _ in range(30)]
        assert servers.ask(f"{manager_url}/_cluster/health")["number_of_nodes"] == 1
    assert totals == [3] * 35
