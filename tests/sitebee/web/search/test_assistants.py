"""What the official MCP client gets, in this process and over HTTP, and what export writes."""

import asyncio
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from mcp import Client

from sitebee import Searcher, add_records
from sitebee.cli import main
from sitebee.mcp import create_server
from sitebee.web.search import assistants
from tests.conftest import BASE, Sitebee
from tests.indexing.engines.test_unreadable import forbidden
from tests.search.pages import filler
from tests.sitebee.web.server import Server
from tests.website import page

YAML = "services:\n  web:\n    ports:\n      - 8000"
PADDING = "".join(f"<h2 id=part{n}>Part {n}</h2><p>{filler(n, 500)}" for n in range(12))
MANUAL = {
    # As Sphinx writes it.
    "api.html": f"""<title>API</title><h1>API</h1>{PADDING}
<dl><dt id=acme.send_files>acme.send_files(paths)<dd><p>Calls send_file for each, as send_file would.</dl>
<dl><dt id=acme.send_file>acme.send_file(path)<dd><p>Sends one.<dl><dt>Parameters<span>:</span>
<dd><ul><li><b>path</b> – Where it lies.</ul></dl><p>Added in 0.2.</dl>
<dl><dt id=acme.abort>acme.abort(code)<dd><p>Gives up.</dl>""",
    # As MkDocs does.
    "deploy.html": f"""<title>Deploying</title><h1>Deploying</h1>{PADDING}<h2 id=compose>Compose</h2><p>Use this.
<h2>The file</h2><div class="language-yaml highlight"><pre><code>{YAML}</code></pre></div>
<h2 id=after>Afterwards</h2><p>Rest.""",
}
ENTRY = "**acme.send_file(path)**\n\nSends one.\n\n**Parameters:**\n\n- **path** – Where it lies.\n\nAdded in 0.2."


def converse(server, talk):
    """`talk` gets a function that calls a tool, and returns its result or the text of its error."""

    async def run():
        async with Client(server) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                return result.content[0].text if result.is_error else result.structured_content

            return await talk(call)

    return asyncio.run(run())


def call_once(server, tool, **arguments):
    return converse(server, lambda call: call(tool, **arguments))


async def read_best(call, query):
    found = await call("search", query=query)
    return (await call("read_page", url=found["hits"][0]["url"]))["text"]


@pytest.mark.parametrize("backend", ["whoosh+sqlite", "opensearch+postgres"])
def test_two_calls_reach_a_whole_entry_or_an_indented_block(sitebee, use, serve, backend):
    use(backend)
    sitebee.index(MANUAL)

    async def talk(call):
        assert await read_best(call, "acme.send_file") == ENTRY
        block = await read_best(call, "services web ports")
        assert f"```yaml\n{YAML}\n```" in block and "Afterwards" not in block

    converse(f"{serve().url}mcp", talk)


def test_search_brings_sections_within_a_size_and_an_outline_leads_to_each(sitebee):
    sitebee.index(MANUAL)

    async def talk(call):
        [whole] = (await call("search", query="acme.send_file", max_characters=1000))["hits"]
        assert (whole["text"], whole["next_offset"], whole["breadcrumbs"]) == (ENTRY, None, ["API", "Part 11"])
        [cut] = (await call("search", query="acme.send_file", max_characters=30))["hits"]
        rest = await call("read_page", url=cut["url"], offset=cut["next_offset"])
        assert len(cut["text"]) == 30 and cut["text"] + rest["text"] == ENTRY
        both = (await call("search", query="amber", max_characters=4000))["hits"]
        assert [hit["text"] is None for hit in both] == [False, True]
        assert (await call("search", query=" ".join(f"w{n}" for n in range(300))))["cut_short"]

        headings = (await call("outline", url=f"{BASE}api.html"))["headings"]
        assert headings[-2] == {"level": 7, "title": "acme.send_file(path)", "url": f"{BASE}api.html#acme.send_file"}
        assert "Call outline" in await call("read_page", url=f"{BASE}api.html#nowhere")
        assert "max_characters" in await call("search", query="amber", max_characters=-1)

    with Searcher(sitebee.data) as searcher:
        converse(create_server(searcher), talk)


def test_an_assistant_lists_the_versions_and_searches_one(sitebee):
    sitebee.index({f"{v}/{name}.html": page(name, f"{name} in {v}") for v in ("v1", "v2") for name in ("wax", "comb")})

    async def talk(call):
        [site] = (await call("list_sites"))["sites"]
        assert (site["site"], site["versions"], site["current_version"]) == ("docs.test", ["v2", "v1"], "v2")
        [current] = (await call("search", query="wax"))["hits"]
        assert current["other_versions"] == [{"version": "v1", "url": f"{BASE}v1/wax.html"}]
        [old] = (await call("search", query="wax", filters={"version": ["v1"]}))["hits"]
        assert (old["url"], old["version"]) == (f"{BASE}v1/wax.html", "v1")
        assert "offset" in await call("list_sites", offset=-1)

    with Searcher(sitebee.data) as searcher:
        converse(create_server(searcher), talk)


def test_over_http_assistants_see_public_pages_within_the_rate_limit(sitebee, serve, caplog):
    assert str(sitebee.data) not in call_once(f"{serve().url}mcp", "search", query="wax")
    assert str(sitebee.data) in caplog.text
    sitebee.index({"a.html": page("Wax", "wax")}, "--no-public")
    url = f"{serve().url}mcp"
    assert call_once(url, "search", query="wax")["total"] == 0 and call_once(url, "list_sites")["sites"] == []
    assert all("not in the index" in call_once(url, tool, url=f"{BASE}a.html") for tool in ("read_page", "outline"))

    server = serve(requests_per_minute=3)
    message = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": "search", "arguments": {"query": "a"}},
    }
    origins = [{"Origin": "https://other.test"}, {}, {}, {}]
    replies = [server.client.post("mcp", json=message, headers=origin) for origin in origins]
    assert [reply.status_code for reply in replies] == [403, 200, 200, 429]
    assert replies[1].json()["result"]["structuredContent"]["total"] == 0


def test_without_the_extra_only_the_mcp_route_is_missing(server, monkeypatch):
    monkeypatch.setattr(assistants, "find_spec", lambda name: None)
    reply = server.client.post("mcp", json={})
    assert reply.status_code == 404 and "`mcp` extra" in reply.json()["error"]
    assert server.get("api/search", q="honey").json()["total"]


def test_exports_for_publishing_leave_out_what_visitors_may_not_see(sitebee):
    head = '<meta name=description content="All about [wax]">'
    sitebee.index({"index.html": page("Wax [new]", "Open <span data-nosnippet>hidden</span>", head=head)})
    sitebee.index({"pay.html": page("Pay", "salaries")}, "--no-public", base="https://staff.test/", name="staff")
    listed = f"# docs.test\n\n## Pages\n\n- [Wax \\[new\\]]({BASE}index.html): All about \\[wax\\]\n"
    assert sitebee.run("export", "--format", "llms-txt") == listed
    assert "## staff.test" in sitebee.run("export", "--format", "llms-txt", "--private")
    sitebee.run("export", "--format", "markdown")
    [file] = (sitebee.folder / "markdown").rglob("*.md")
    assert file == sitebee.folder / "markdown/docs.test/index.md"
    assert file.read_text() == f'---\ntitle: "Wax [new]"\nurl: "{BASE}index.html"\n---\n\nOpen\n'
    assert "not empty" in sitebee.run("export", "--format", "markdown", succeeds=False)


def test_every_page_gets_a_file_of_its_own_inside_the_folder(sitebee):
    paths = ["a", "a.html", "A", "a/", "a.md/b", "a?x=1", "a~2", "..%2F..%2Fout", "%00", "con", "é" * 200, "d/" * 300]
    records = [{"url": BASE + path, "title": "T", "text": f"page {n}"} for n, path in enumerate(paths)]
    stored = add_records("odd", records, data=sitebee.data).indexed
    sitebee.run("export", "--format", "markdown", "--output", "in/here")
    files = [path for path in sitebee.folder.rglob("*.md") if path.is_file()]
    assert len(files) == stored >= len(paths) - 2
    assert all(file.is_relative_to(sitebee.folder / "in/here/docs.test") for file in files)


@pytest.mark.parametrize("log", ["none", "in use", "copied"])
def test_a_read_only_data_directory_serves_everything(log, capfd):
    # Another user cannot enter pytest's own folder.
    with TemporaryDirectory() as scratch:
        Path(scratch).chmod(0o777)
        sitebee = Sitebee(Path(scratch))
        sitebee.index(MANUAL)
        with closing(sqlite3.connect(sitebee.data / "store.sqlite", isolation_level=None)) as writer:
            writer.execute("UPDATE pages SET title = 'Newest'")
            if log == "none":
                writer.close()
            data = sitebee.data
            if log == "copied":
                data = shutil.copytree(data, Path(scratch, "copy"), ignore=shutil.ignore_patterns("*-shm"))

            async def talk(call):
                assert await read_best(call, "acme.send_file") == ENTRY
                assert (await call("outline", url=f"{BASE}api.html"))["title"] == "Newest"

            server = Server(data)
            try:
                with forbidden([data, *data.rglob("*")], 0o555):
                    converse(f"{server.url}mcp", talk)
                    assert server.get("", q="amber").status_code == server.get("api/popular").status_code == 200
                    assert main(["--data", str(data), "export", "--format", "llms-txt"]) == 0
                    assert main(["--data", str(data), "rebuild"]) != 0
            finally:
                server.stop()
    assert "[Newest]" in capfd.readouterr().out
