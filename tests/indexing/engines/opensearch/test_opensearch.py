import json
import os
import ssl

import pytest
import trustme
from starlette.testclient import TestClient

from sitebee import IndexUnavailable, Searcher
from sitebee.indexing.engines.opensearch import joining, writer
from sitebee.indexing.indexer import update_index
from sitebee.indexing.store.database import Store
from sitebee.settings.options import load_options
from sitebee.web import create_app
from tests import servers
from tests.conftest import require
from tests.search.pages import bodies, filler, marked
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


def test_candidates_score_as_in_a_local_index(sitebee, monkeypatch):
    words = ["file", "image", "stream", "zebra", "thread", "socket"]
    titles = [*words, *(f"{word}s" for word in words), "File streams", "Stream file"]
    sitebee.index({f"p{n}.html": page(title, f"{title} {filler(n, 20 + n)}") for n, title in enumerate(titles)})

    def scores():
        with Searcher(sitebee.data) as searcher:
            return {(query, hit.url): hit.score for query in titles for hit in searcher.search(query).hits}

    remote = scores()
    monkeypatch.delenv("SITEBEE_OPENSEARCH_URL")
    sitebee.run("rebuild")
    assert len(remote) > len(titles)
    assert remote == pytest.approx(scores())


def test_a_search_is_three_requests_and_fetches_the_text_of_its_hits_only(sitebee, relay):
    sitebee.index(bodies(**{f"p{n}": f"zebra crossing {filler(n)}" for n in range(30)}))
    answers = []

    def meddle(asked, body, forward):
        answers.append(json.loads((reply := forward()).body))
        return reply

    relay(meddle)
    with Searcher(sitebee.data) as searcher:
        assert searcher.page_count == 30
        answers.clear()
        assert [marked(hit) for hit in searcher.search("zebra crossing").hits] == [["zebra", "crossing"]] * 10
    with_text = [sum("body" in hit.get("fields", ()) for hit in answer["hits"]["hits"]) for answer in answers]
    assert with_text == [0, 0, 10]


def test_a_page_that_changes_during_a_search_is_shown_without_a_snippet(sitebee, relay, monkeypatch, opensearch_url):
    sitebee.index(PAGES)

    def meddle(asked, body, forward):
        if b'"body"' in body:
            changed = sitebee.write(bodies(p1="zebra one", p2=f"{filler(0)} <h2>Yak</h2> yak"))
            (changed / "p3.html").unlink()
            sitebee.run("index", changed, env={"SITEBEE_OPENSEARCH_URL": opensearch_url})
        return forward()

    relay(meddle)
    assert [hit.snippet for hit in sitebee.search("zebra").hits] == ["zebra one", "", ""]


@pytest.mark.parametrize("most_positions", [1, 40, 10_000])
def test_candidates_read_the_same_in_any_number_of_segments(sitebee, monkeypatch, most_positions):
    monkeypatch.setattr(joining, "_MOST_POSITIONS", most_positions)
    sitebee.index(bodies(p1="red fox", p2="old dog, red", p3="fox red fox", p4="fox red", p5="a red dog and a red fox"))
    hits = {hit.url[-7:-5]: marked(hit) for hit in sitebee.search('"red fox"').hits}
    assert hits == {name: ["red fox"] for name in ("p1", "p3", "p5")}


def test_a_large_new_index_is_compacted_and_can_still_be_written(sitebee, monkeypatch, opensearch_url):
    def size():
        index = f"{opensearch_url}/{os.environ['SITEBEE_OPENSEARCH_INDEX']}.*"
        servers.ask(f"{index}/_flush", "POST")
        return servers.ask(f"{index}/_stats/store")["_all"]["primaries"]["store"]["size_in_bytes"]

    sitebee.index(bodies(**{f"p{n}": filler(n, 1000) for n in range(30)}))
    before = size()
    monkeypatch.setattr(writer, "_WORTH_COMPACTING", range(30, 100))
    with Store(load_options(data=str(sitebee.data))) as store:
        update_index(store, rebuild=True)
    assert size() < 0.6 * before
    sitebee.index(bodies(p30="zebra"))
    assert (sitebee.search("amber").total, sitebee.search("zebra").total) == (30, 1)


@pytest.mark.parametrize("refused", ["_settings", "_clone", "_forcemerge"])
def test_an_index_that_may_not_be_compacted_is_used_as_it_is(sitebee, monkeypatch, relay, opensearch_url, refused):
    monkeypatch.setattr(writer, "_WORTH_COMPACTING", range(100))
    relay(lambda asked, body, forward: Reply("{}", 403, JSON) if refused in asked.path else forward())
    sitebee.index(PAGES)
    sitebee.index(bodies(p4="zebra four"))
    assert sitebee.search("zebra").total == 4
    assert len(servers.ask(f"{opensearch_url}/{os.environ['SITEBEE_OPENSEARCH_INDEX']}.*/_alias")) == 1
