import asyncio
import os
import socket

import httpx
from mcp import Client, StdioServerParameters

from sitebee import Searcher
from sitebee.indexing.store.schema import sites
from sitebee.mcp import TEXT_AT_ONCE, create_server
from sitebee.settings.options import load_options
from sitebee.web.tables import WebStore
from tests.conftest import BIN, ROOT
from tests.website import page
from tests.zoo import wait_until

DEMO = ROOT / "docs" / "demo" / "run.py"


def test_serve_starts_on_loopback_with_no_data_and_says_what_to_do(sitebee):
    with sitebee.start("serve", "--port", 0) as process:
        try:
            url = process.stdout.readline().split()[1]
            assert url.startswith("http://127.0.0.1:")
            assert "sitebee crawl URL" in process.stdout.readline()
            assert "There is nothing to search yet" in httpx.get(url, timeout=30).text
            sitebee.index({"a.html": page("Wax", "comb")})
            assert "Wax" in httpx.get(f"{url}?q=comb", timeout=30).text
        finally:
            process.terminate()
        assert "Traceback" not in "".join(process.communicate())
    assert sitebee.json("queries")["top"][0]["query"] == "comb"  # saved on the way out


def test_serve_keeps_the_declared_sites_fresh_and_stops_cleanly(sitebee):
    sitebee.write({"a.html": page("Wax", "comb")})
    (sitebee.folder / "sitebee.toml").write_text('[[sites]]\nurl = "https://docs.test/"\nfolder = "site"')
    with sitebee.start("serve", "--port", 0, "--recrawl") as process:
        try:
            url = process.stdout.readline().split()[1]
            wait_until(lambda: "Wax" in httpx.get(f"{url}?q=comb", timeout=30).text)
        finally:
            process.terminate()
        assert "Traceback" not in "".join(process.communicate()) and process.returncode == 0


def test_a_busy_port_or_a_bad_option_is_explained(sitebee):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in sitebee.run("serve", "--port", taken.getsockname()[1], succeeds=False)
    assert "allowed_origins" in sitebee.run("serve", env={"SITEBEE_ALLOWED_ORIGINS": "blog.test"}, succeeds=False)
    assert "--days" in sitebee.run("queries", "--days", 0, succeeds=False)


def test_an_assistant_can_search_and_read_public_pages_only(handbook, sitebee):
    with WebStore(load_options(data=str(sitebee.data))) as store, store.write() as db:
        db.execute(sites.update().where(sites.c.host == "shop.test").values(private=True))

    async def converse():
        command = StdioServerParameters(command=str(BIN / "sitebee"), args=["mcp"], env=os.environ | sitebee.env)
        async with Client(command) as client:
            found = (await client.call_tool("search", {"query": "cardboard"})).structured_content
            read = await client.call_tool("read_page", {"url": found["hits"][0]["url"]})
            assert "## Catching one\n\nShake the cluster" in read.structured_content["text"]
            hidden = await client.call_tool("read_page", {"url": "https://shop.test/jars.html"})
            assert hidden.is_error and "not in the index" in hidden.content[0].text
            wrong = await client.call_tool("search", {"query": "honey", "page": 0})
            assert wrong.is_error and "pages start at 1" in wrong.content[0].text

    asyncio.run(converse())


def test_an_assistant_reads_a_long_page_in_parts(sitebee):
    sitebee.index({"long.html": page("Long", " ".join(f"word{n}" for n in range(TEXT_AT_ONCE // 4)))})

    async def read(searcher):
        text, offset = "", 0
        async with Client(create_server(searcher)) as client:
            while offset is not None:
                part = await client.call_tool("read_page", {"url": "https://docs.test/long.html", "offset": offset})
                assert len(part.structured_content["text"]) <= TEXT_AT_ONCE
                text, offset = text + part.structured_content["text"], part.structured_content["next_offset"]
        return text

    with Searcher(sitebee.data) as searcher:
        assert asyncio.run(read(searcher)) == searcher.page("https://docs.test/long.html").markdown


def test_the_demo_crawls_its_site_searches_it_in_three_languages_and_exits(sitebee):
    printed = sitebee.run(DEMO, "--no-serve", program="python")
    assert "Indexed: 14 pages" in printed and "1. Steel hive tool" in printed and "price: 9.90" in printed
    assert all(f"1. {title}" in printed for title in ("Varroa mites", "Зимовка пчёл", "蜂蜜的采收与保存"))
    assert (sitebee.folder / "demo-data").is_dir() and not sitebee.data.exists()
