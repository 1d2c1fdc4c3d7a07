"""The endpoints that change the index."""

import os
import re
import socket
import subprocess
import urllib.error
import urllib.request

import pytest

from sitebee.settings import InputError
from sitebee.settings.options import load_options
from tests.conftest import BASE, ROOT
from tests.sitebee.web.server import Server
from tests.website import page

TOKEN = {"Authorization": "Bearer secret"}
ENDPOINTS = [("POST", "api/refresh"), ("POST", "api/records/shop"), ("DELETE", "api/records/shop")]


@pytest.fixture
def pushed_to(sitebee):
    sitebee.index({"a.html": page("A", "first")})
    server = Server(sitebee.data, api_token="secret", admin_token="admin", workers=1)
    yield server
    server.stop()


def test_they_need_a_token_of_their_own(sitebee, pushed_to):
    without = Server(sitebee.data, admin_token="secret")
    for method, path in ENDPOINTS:
        assert without.client.request(method, path, headers=TOKEN, json=[]).status_code == 404
        for wrong in ({}, {"Authorization": "Bearer admin"}, {"Authorization": "Bearer"}, {"Authorization": "secret"}):
            assert pushed_to.client.request(method, path, headers=wrong, json=[]).status_code == 401
    without.stop()
    with pytest.raises(InputError, match="api_token"):
        load_options(api_token="same", admin_token="same")


def test_a_bad_record_is_named_and_the_rest_go_in(pushed_to):
    body = rb'[{"url": "k", "title": "Kettle"}, {"title": "No URL"}, 7,'
    body += rb'{"url": "\ud800", "date": "x"}, {"url": "p", "text": "pot \ud800"}]'
    answer = pushed_to.client.post(f"api/records/shop?base_url={BASE}", content=body, headers=TOKEN).json()
    assert answer["added"] == 2
    assert [problem.partition(":")[0] for problem in answer["problems"]] == ["record 2", "record 3", "record 4"]
    assert pushed_to.get("api/search", q="kettle").json()["hits"]
    delete = {"json": {"urls": [f"{BASE}k"]}, "headers": TOKEN}
    assert pushed_to.client.request("DELETE", "api/records/shop", **delete).json()["removed"] == 1
    assert not pushed_to.get("api/search", q="kettle").json()["hits"]
    assert pushed_to.client.request("DELETE", "api/records/other", **delete).status_code == 404


def test_a_bad_body_gets_a_clear_answer(pushed_to):
    for method, path in ENDPOINTS:
        for body in (b"", b"{", b"\xff", b"[" * 100_000, b"{}", b'{"urls": [1]}', b'{"urls": "a"}'):
            answer = pushed_to.client.request(method, path, content=body, headers=TOKEN)
            assert (answer.status_code, set(answer.json())) == (400, {"error"}), body[:20]
    assert pushed_to.client.post("api/records/a b", json=[], headers=TOKEN).status_code == 400


def test_a_large_body_is_refused_before_it_is_sent(pushed_to):
    head = "POST /api/refresh HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer secret\r\n"
    with socket.create_connection(("127.0.0.1", pushed_to.port), 30) as connection:
        connection.sendall(f"{head}Content-Length: {2**30}\r\n\r\n".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    chunks = (b" " * 2**20 for _ in range(11))
    assert pushed_to.client.post("api/records/shop", content=chunks, headers=TOKEN).status_code == 413


def test_a_client_that_sends_all_before_it_reads_gets_the_refusal(pushed_to):
    for (method, path), (headers, status) in zip(ENDPOINTS, [(TOKEN, 413), (TOKEN, 413), ({}, 401)], strict=True):
        request = urllib.request.Request(pushed_to.url + path, b" " * 30 * 2**20, headers, method=method)
        with pytest.raises(urllib.error.HTTPError) as refusal:
            urllib.request.urlopen(request, timeout=30)
        assert refusal.value.status == status and b"error" in refusal.value.read()


def test_a_record_is_deleted_by_any_spelling_of_its_url(pushed_to):
    records = [{"url": url, "title": f"Kettle {url}"} for url in ("a/", "b", "c/index.html", "d", "d/", "e#1", "e#2")]
    pushed_to.client.post(f"api/records/shop?base_url={BASE}", json=records, headers=TOKEN)
    urls = ["a", "a/index.html", "b/", "http://www.DOCS.test/c/", "d", "e#1", "f"]
    answer = pushed_to.client.request("DELETE", f"api/records/shop?base_url={BASE}", json={"urls": urls}, headers=TOKEN)
    assert (answer.json()["removed"], answer.json()["skipped"]) == (5, {"not in the collection": 1})
    assert {hit["url"] for hit in pushed_to.get("api/search", q="kettle").json()["hits"]} == {f"{BASE}d/", f"{BASE}e#2"}


def test_each_refused_url_is_named(pushed_to):
    body = rb'{"urls": ["%sa.html", "https://other.test/", "a.html", "https://\ud800/\u0000"]}' % BASE.encode()
    answer = pushed_to.client.post("api/refresh", content=body, headers=TOKEN)
    assert (answer.status_code, answer.json()["accepted"], len(answer.json()["refused"])) == (202, [f"{BASE}a.html"], 3)
    answer = pushed_to.client.post("api/refresh", json={"urls": ["https://other.test/"]}, headers=TOKEN)
    assert answer.status_code == 400
    assert "no registered site" in answer.json()["error"]


def test_the_manuals_ci_job_refreshes_what_the_last_commit_changed(sitebee, pushed_to):
    script = re.search(r"## From a CI job.*?```sh\n(.*?)```", (ROOT / "docs/push.md").read_text(), re.DOTALL)[1]
    script = script.replace("https://search.example.org/", pushed_to.url).replace("https://example.org/", BASE)
    commit = "git add public; git -c user.name=a -c user.email=a@a.test commit -qm deploy"
    before = f"git init -q; mkdir public; echo 1 > public/gone.html; {commit}; mv public/gone.html 'public/é #1.html'"
    environment = os.environ | {"SITEBEE_API_TOKEN": "secret"}
    subprocess.run(["sh", "-ec", f"{before}; {commit}; {script}"], cwd=sitebee.folder, env=environment, check=True)
    sitebee.write({"é #1.html": page("New", "quince")})
    assert "gone.html" in sitebee.run("recrawl")
    assert sitebee.found("quince")
    no_page = f"echo 1 > public/robots.txt; {commit}; {script}"
    assert b"is no page" in subprocess.check_output(["sh", "-ec", no_page], cwd=sitebee.folder, env=environment)
