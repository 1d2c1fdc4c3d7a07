"""The first search after an upgrade rebuilds an index of an older format."""

import asyncio
import json
import shutil
import subprocess
import sys
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from zlib import crc32

import msgspec
import pytest

from sitebee import IndexUnavailable, Searcher
from sitebee.indexing.engines import FORMAT
from sitebee.indexing.engines.opensearch.documents import STATE_ID
from sitebee.indexing.engines.whoosh.manifest import read_manifest
from sitebee.indexing.store.database import Store
from sitebee.settings.options import load_options
from tests.search.pages import bodies
from tests.sitebee.web.server import Server


def set_format(sitebee, number):
    options = load_options()
    if options.opensearch_url:
        address = f"{options.opensearch_url}/{options.opensearch_index}/_doc/{STATE_ID}"
        with urllib.request.urlopen(address) as answer:
            stored = json.load(answer)
        stored["_source"]["state"]["format"] = number
        address += f"?refresh=true&version_type=external_gte&version={stored['_version']}"
        body, headers = json.dumps(stored["_source"]).encode(), {"Content-Type": "application/json"}
        urllib.request.urlopen(urllib.request.Request(address, body, headers, method="PUT")).close()
    else:
        path = sitebee.data / "index" / "manifest"
        body = msgspec.msgpack.encode(msgspec.msgpack.decode(path.read_bytes()[4:]) | {"format": number})
        path.write_bytes(crc32(body).to_bytes(4) + body)


def make_old_index(sitebee):
    sitebee.index(bodies(p1="zebra", p2="yak"))
    shutil.rmtree(sitebee.folder / "site")
    set_format(sitebee, FORMAT - 1)


@pytest.mark.parametrize("backend", ["whoosh+sqlite", "opensearch+postgres"])
def test_a_search_upgrades_an_older_index_even_inside_an_event_loop(sitebee, use, backend):
    use(backend)
    make_old_index(sitebee)

    async def search():
        return sitebee.found("zebra")

    assert asyncio.run(search()) == ["p1.html"]


def test_threads_processes_and_a_server_that_all_search_at_once_rebuild_it_once(sitebee):
    make_old_index(sitebee)
    processes = [sitebee.start("search", "zebra", "--json") for _ in range(2)]
    server = Server(sitebee.data)
    with Searcher(sitebee.data) as searcher, ThreadPoolExecutor(4) as threads:
        served = threads.submit(server.get, "api/search?q=zebra")
        totals = list(threads.map(lambda _: searcher.search("zebra").total, range(3)))
    server.stop()
    totals += [served.result().json()["total"], *(json.loads(p.communicate()[0])["total"] for p in processes)]
    assert totals == [1] * 6
    assert read_manifest(sitebee.data / "index").generation == 2


@pytest.mark.parametrize("backend", ["whoosh", "opensearch"])
def test_a_newer_index_is_left_alone_by_searches_and_runs_until_a_rebuild(sitebee, use, backend):
    use(backend)
    sitebee.index(bodies(p1="zebra"))
    set_format(sitebee, FORMAT + 1)
    assert "newer sitebee" in sitebee.run("index", sitebee.write(bodies(p2="yak"), "other"), succeeds=False)
    with pytest.raises(IndexUnavailable, match="newer sitebee"):
        sitebee.search("zebra")
    sitebee.run("rebuild")
    assert sitebee.found("zebra") == ["p1.html"]


def test_a_search_does_not_replace_an_older_index_from_a_store_that_did_not_make_it(sitebee):
    make_old_index(sitebee)
    copy = sitebee.folder / "copy"
    Store(load_options(data=str(copy)), create=True).close()
    shutil.copytree(sitebee.data / "index", copy / "index")
    with Searcher(copy) as searcher, pytest.raises(IndexUnavailable, match="not made from the page store"):
        searcher.search("zebra")


def test_an_ordinary_search_loads_nothing_that_an_upgrade_needs(sitebee):
    sitebee.index(bodies(p1="zebra"))
    script = "import sys, sitebee; sitebee.Searcher(sys.argv[1]).search('zebra'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, sitebee.data], text=True).split()
    assert "sitebee.search.searcher" in loaded and not {"sitebee.search.upgrading", "sqlalchemy", "asyncio"} & set(
        loaded
    )
