"""Records, fields, versions, Markdown, MCP, meaning and an upgrade, through each interface, at several sizes."""

import argparse
import json
import random
import tempfile
from itertools import accumulate
from pathlib import Path

import sitebee
from sitebee.settings.options import options_for
from tests.benchmarks import measure
from tests.benchmarks.measure import milliseconds

BASE = "https://docs.test/"
VERSIONS = 4
WORDS = [f"w{number:x}" for number in range(50_000)]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
# Records share these few openings. So the model, whose cost for each page is known, has little to do, and all the
# other work on vectors is at full size.
SUBJECTS = ["bee smoker", "cedar hive", "mesh veil", "honey jar", "wax foundation", "queen cage", "frame wire"]
OPENING = "A {0} is made by hand from local materials, and it should last a careful keeper for many seasons. " * 5
QUESTION = "what protects my face from stings w{:x}"
MEANING = {"SITEBEE_MEANING": "true"}


def words(chance, count):
    return " ".join(chance.choices(WORDS, cum_weights=ZIPF, k=count))


def records(count, seed):
    chance = random.Random(seed)
    for number in range(count):
        subject, brand = chance.choice(SUBJECTS), chance.choice(WORDS[:50])
        text = "\n\n".join([OPENING.format(subject)] * 2 + [words(chance, 150)])
        yield {"url": f"https://shop.test/{number}", "title": subject, "text": text, "fields": {"brand": brand}}


def write_records(path, count):
    with path.open("w") as file:
        file.writelines(json.dumps(record) + "\n" for record in records(count, 1))
    return path


def write_manual(folder, count):
    """Markdown pages with tags, each in several versions that differ a little."""
    chance = random.Random(0)
    for number in range(count // VERSIONS):
        head = f"---\ntitle: {words(chance, 4)}\ntags: [{chance.choice(WORDS[:50])}]\n---\n"
        body = "".join(f"\n## {words(chance, 2)}\n\n{words(chance, 50)}\n" for _ in range(3))
        for version in range(1, VERSIONS + 1):
            (path := folder / f"v{version}" / str(number // 100) / f"p{number}.md").parent.mkdir(0o755, True, True)
            path.write_text(f"{head}{body}\nSince {words(chance, 3)}.\n")
    return folder


def record_rows(scratch, count):
    data = scratch / "shop"
    yield "records: `add`", measure.sitebee(data, "add", "shop", write_records(scratch / "all.jsonl", count))
    yield "records: `add`, one more", measure.sitebee(data, "add", "shop", write_records(scratch / "one.jsonl", 1))
    yield (
        "records: `add_records`, one more",
        milliseconds(lambda seed: sitebee.add_records("shop", records(1, seed), data=data), 5),
    )
    yield "meaning: `rebuild`, less the model", measure.sitebee(data, "rebuild", env=MEANING)
    one = write_records(scratch / "one.jsonl", 1)
    yield "meaning: `add`, one more", measure.sitebee(data, "add", "shop", one, env=MEANING)
    yield "meaning: `search`", measure.sitebee(data, "search", QUESTION.format(1), env=MEANING)
    with sitebee.Searcher(options_for(data, meaning=True)) as searcher:
        questions = [QUESTION.format(number) for number in range(100)]
        yield "meaning: Python, p95", measure.latencies({"": searcher.search}, questions, ["warm up first"])[""][1]
    with measure.serving(data, env=MEANING) as (_, client):
        yield "meaning: HTTP", milliseconds(lambda n: client.get("/api/search", params={"q": QUESTION.format(n)}))


def manual_rows(scratch, count):
    data, page = scratch / "data", f"{BASE}v1/0/p1.md"
    index = ["index", write_manual(scratch / "manual", count), "--base-url", BASE]
    yield "versions, in Markdown: `index`", measure.sitebee(data, *index)
    with (scratch / "manual/v2/0/p0.md").open("a") as file:
        file.write("\nOne more line.\n")
    searchable, ended = measure.until_searchable(data, *index)
    yield "versions: `index`, one file changed: searchable", searchable
    yield "versions: `index`, one file changed: ended", ended
    yield "facets: `search --facets`", measure.sitebee(data, "search", "w9", "--filter", "version=2", "--facets")
    yield "Markdown: `export`", measure.sitebee(data, "export", "--format", "markdown", "--output", scratch / "out")
    yield "llms.txt: `export`", measure.sitebee(data, "export", "--format", "llms-txt")
    with sitebee.Searcher(data) as searcher:
        yield "versions: Python", milliseconds(lambda n: searcher.search(WORDS[n]))
        yield "facets: Python", milliseconds(lambda n: searcher.search(WORDS[n], filters={"version": "2"}, facets=True))
        yield "Markdown: Python", milliseconds(lambda _: searcher.page(page).markdown)
    with measure.serving(data) as (_, client):

        def tool(name, **arguments):
            call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
            result = client.post("/mcp", json=call, headers={"Accept": "application/json, text/event-stream"}).json()
            assert not result["result"].get("isError"), result

        yield "facets: HTTP", milliseconds(lambda n: client.get(f"/api/search?q={WORDS[n]}&version=2&facets=1"))
        yield "facets: the search page", milliseconds(lambda n: client.get(f"/?q={WORDS[n]}"))
        yield "MCP: `search`", milliseconds(lambda n: tool("search", query=WORDS[n], max_characters=5000))
        yield "MCP: `read_page`", milliseconds(lambda _: tool("read_page", url=page))
        yield "MCP: `list_sites`", milliseconds(lambda _: tool("list_sites"))


def costs(count, older):
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        yield from record_rows(scratch, count)
        yield from manual_rows(scratch, count)
        if older:
            measure.run(older, "--data", scratch / "old", "index", scratch / "manual", "--base-url", BASE)
            yield "upgrade: the first `search`", measure.sitebee(scratch / "old", "search", "w9")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=[20, 10_000, 100_000])
    parser.add_argument("--older", metavar="PROGRAM", help="an older release's `sitebee`, to time the upgrade from it")
    given = parser.parse_args()
    measure.cost_table({f"{size:,} pages": dict(costs(size, given.older)) for size in given.sizes})
