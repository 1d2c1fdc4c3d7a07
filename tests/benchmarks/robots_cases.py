"""Score the robots.txt parser on a file of cases, and print each disagreement.

    python -m tests.benchmarks.robots_cases CASES.jsonl

Each line holds robots_b64, agent, url, allowed, kind and source. Where a case and RFC 9309 differ, the RFC wins.
"""

import json
import sys
from base64 import b64decode
from collections import Counter
from pathlib import Path

from sitebee.crawler.fetch.robots import Robots
from sitebee.indexing.urls.identity import normalize


def score(path):
    agreed, total = Counter(), Counter()
    for case in map(json.loads, path.read_text("utf-8").splitlines()):
        body = b64decode(case["robots_b64"])
        # The crawler only ever asks about normalized URLs.
        url = normalize(case["url"], keep_tracking=True) or case["url"]
        allowed = Robots(body, case["agent"]).refusal(url) is None
        total[case["kind"]] += 1
        agreed[case["kind"]] += allowed == case["allowed"]
        if allowed != case["allowed"]:
            print(f"{case['kind']} {case['source'].rpartition('/')[2]}: we {'allow' if allowed else 'forbid'}")
            print(f"    {case['agent']!r} at {case['url'][:100]!r} under {body[:300]!r}")
    for kind in total:
        print(f"{kind}: {agreed[kind]} of {total[kind]}")
    print(f"all: {agreed.total()} of {total.total()}")


if __name__ == "__main__":
    if len(sys.argv) != 2 or not Path(sys.argv[1]).is_file():
        sys.exit("usage: robots_cases.py CASES.jsonl")
    score(Path(sys.argv[1]))
