"""From POST /api/refresh to searchable, under `serve --recrawl` with the default delay.

    python -m tests.benchmarks.refresh [100 100000] [--rounds 5]

Each site is generated and crawled first. A change counts when /api/search shows it. The first request comes
five seconds after the server has started, and each later one a second after the last has shown.
"""

import argparse
import os
import random
import statistics
import subprocess
import tempfile
import time
from functools import partial

import httpx

from tests.benchmarks.measure import IMPOLITE, SITEBEE, sitebee, table
from tests.website import Reply, Website, page

_WORDS, _LINKS = 300, 20
_VOCABULARY = [f"w{number}" for number in range(20_000)]


def generated(size, asked):
    name = asked.path[1:] or "0"
    if not (name.isdecimal() and (number := int(name)) < size):
        return Reply(status=404)
    children = range(_LINKS * number + 1, min(_LINKS * (number + 1) + 1, size))
    text = " ".join(random.Random(number).choices(_VOCABULARY, k=_WORDS))
    return page(f"Page {number}", f"own{number}x {text}", [f"/{child}" for child in children])


def until_shown(client, url, word, *, is_found):
    time.sleep(1)
    started = time.perf_counter()
    client.post("api/refresh", json={"urls": [url]}).raise_for_status()
    while bool(client.get("api/search", params={"q": f'"{word}"'}).json()["hits"]) != is_found:
        assert time.perf_counter() - started < 120, f"{url} never showed"
        time.sleep(0.03)
    return time.perf_counter() - started


def measure(size, rounds):
    site, seconds = Website(fallback=partial(generated, size)), {"changed": [], "new": [], "gone": []}
    with tempfile.TemporaryDirectory() as data:
        sitebee(data, "crawl", site.url, env=IMPOLITE)
        command = [SITEBEE, "--data", data, "serve", "--recrawl", "--port", "0"]
        environment = os.environ | {"SITEBEE_API_TOKEN": "token"}
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
            try:
                url = server.stdout.readline().split()[1]
                client = httpx.Client(base_url=url, headers={"Authorization": "Bearer token"}, timeout=60)
                time.sleep(4)
                for turn in range(rounds):
                    changed, gone = size - 1 - 2 * turn, size - 2 - 2 * turn
                    for kind, name in (("changed", changed), ("new", f"new{turn}")):
                        site.pages[f"/{name}"] = page(f"Page {name}", word := f"{kind}{turn}x")
                        seconds[kind].append(until_shown(client, f"{site.url}{name}", word, is_found=True))
                    site.pages[f"/{gone}"] = Reply(status=404)
                    seconds["gone"].append(until_shown(client, f"{site.url}{gone}", f"own{gone}x", is_found=False))
            finally:
                server.terminate()
    site.close()
    return [(f"{size:,}", kind, statistics.median(times), max(times)) for kind, times in seconds.items()]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sizes", type=int, nargs="*", default=[100, 100_000])
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    rows = [row for size in arguments.sizes for row in measure(size, arguments.rounds)]
    table(["pages", "the page is", "median s", "longest s"], rows)
