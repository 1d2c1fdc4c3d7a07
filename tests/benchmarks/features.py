"""Records, ranges, retyping, versions, Markdown, MCP, meaning and an upgrade, by each interface, at several sizes."""

import argparse
import json
import random
import statistics
import tempfile
from collections import defaultdict
from itertools import accumulate, cycle
from pathlib import Path

import sitebee
from sitebee.settings.options import options_for
from tests.benchmarks import catalogue, measure
from tests.benchmarks.measure import milliseconds

BASE = "https://docs.test/"
VERSIONS = 4
WORDS = [f"w{number:x}" for number in range(50_000)]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
# Records share these few openings. So the model, whose cost for each page is known, has little to do, and all the
# other work on vectors is at full size.
SUBJECTS = {
    "bee smoker": "дымарь 烟雾",
    "cedar hive": "улей 蜂箱",
    "mesh veil": "сетка 面纱",
    "honey jar": "банка 蜂蜜",
    "wax foundation": "вощина 蜂蜡",
    "queen cage": "клетка 笼子",
    "frame wire": "проволока 铁丝",
}
# Each has one query for each subject, so that none is answered from memory.
TYPED = {
    "a question": [f"how many seasons should a {subject} last?" for subject in SUBJECTS],
    "joined": [subject.replace(" ", "") for subject in SUBJECTS],
    "split": ["smo ker", "ce dar", "me sh", "hon ey", "found ation", "qu een", "fra me"],
    "other layout": ["lsvfhm", "ektq", "ctnrf", ",fyrf", "djobyf", "rktnrf", "ghjdjkjrf"],
    "pinyin": ["yanwu", "fengxiang", "miansha", "fengmi", "fengla", "longzi", "tiesi"],
}
OPENING = "A {0} is made by hand from local materials, and it should last a careful keeper for many seasons. " * 5
QUESTION = "what protects my face from stings w{:x}"
MEANING = {"SITEBEE_MEANING": "true"}
TOKEN = "benchmark"


def words(chance, count):
    return " ".join(chance.choices(WORDS, cum_weights=ZIPF, k=count))


def records(count, seed):
    chance = random.Random(seed)
    for product, (subject, names) in zip(catalogue.records(count), cycle(SUBJECTS.items())):
        text = "\n\n".join([OPENING.format(subject)] * 2 + [words(chance, 150), names])
        yield product | {"title": subject, "text": text}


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


def searches(job, data, searcher, client, queries, check, **given):
    """Rows for the four interfaces. `check` is given the query's number and the titles and fields of its hits."""
    parameters = {"facets": 1} | given if given else {}

    def in_python(number):
        results = searcher.search(queries[number], facets=bool(given), **given)
        check(number, [(hit.title, hit.fields) for hit in results.hits])
        return [hit.url for hit in results.hits]

    def over_http(number):
        hits = client.get("/api/search", params={"q": queries[number]} | parameters).json()["hits"]
        check(number, [(hit["title"], hit["fields"]) for hit in hits])

    def on_the_page(number):
        assert f'href="{first_urls[number]}' in client.get("/", params={"q": queries[number]} | given).text

    yield f"{job}: Python", milliseconds(in_python, len(queries) - 1)
    first_urls = [in_python(number)[0] for number in range(len(queries))]
    yield f"{job}: HTTP", milliseconds(over_http, len(queries) - 1)
    yield f"{job}: the search page", milliseconds(on_the_page, len(queries) - 1)
    flags = [f"--{name}={value}" for name, value in given.items()] + ["--facets"] * bool(given)
    cost = measure.sitebee(data, "search", queries[0], *flags)
    assert first_urls[0] in cost.output, cost.output
    yield f"{job}: `search`", cost


def has_subject(number, hits):
    assert hits[0][0] == list(SUBJECTS)[number], hits


def has_prices_in_order(number, hits):
    prices = [float(fields["price"][0].strip("$").replace(",", "")) for _, fields in hits]
    assert prices and prices == sorted(prices) and 10 + number <= prices[0] <= prices[-1] <= 500, prices


def push_rows(client):
    """A push is answered once it is searchable. The search that follows it is the first of a new commit."""
    times = defaultdict(list)

    def timed(job, method, path, **request):
        reply = client.request(method, path, headers={"Authorization": f"Bearer {TOKEN}"}, **request)
        times[job].append(1000 * reply.elapsed.total_seconds())
        return reply.json()

    for number in range(5):
        url, word = f"https://shop.test/new/{number}", f"pushed{number}x"
        record = {"url": url, "title": word, "fields": {"price": "$12.34", "sku": f"NEW-{number}"}}
        assert timed("push: `POST /api/records`", "POST", "/api/records/shop", json=[record])["added"] == 1
        ranged = {"q": f"{word} seasons price:12.34..12.34", "sort": "price", "facets": 1}
        hits = timed("push: the next range, with facets", "GET", "/api/search", params=ranged)["hits"]
        assert url in [hit["url"] for hit in hits]
        assert timed("push: `DELETE /api/records`", "DELETE", "/api/records/shop", json={"urls": [url]})["removed"] == 1
        assert not timed("push: the next plain search", "GET", "/api/search", params={"q": f'"{word}"'})["hits"]
    return [(job, statistics.median(each)) for job, each in times.items()]


def shop_rows(data):
    with sitebee.Searcher(data) as searcher, measure.serving(data, env={"SITEBEE_API_TOKEN": TOKEN}) as (_, client):
        ranges = [f"seasons price:{low}..500" for low in range(10, 30)]
        yield from searches("a range, by price", data, searcher, client, ranges, has_prices_in_order, sort="price")
        for job, queries in TYPED.items():
            yield from searches(job, data, searcher, client, queries, has_subject)
        yield from push_rows(client)


def record_rows(scratch, count):
    data = scratch / "shop"
    yield "records: `add`", measure.sitebee(data, "add", "shop", write_records(scratch / "all.jsonl", count))
    yield "records: `add`, one more", measure.sitebee(data, "add", "shop", write_records(scratch / "one.jsonl", 1))
    yield (
        "records: `add_records`, one more",
        milliseconds(lambda seed: sitebee.add_records("shop", records(1, seed), data=data), 5),
    )
    yield from shop_rows(data)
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
