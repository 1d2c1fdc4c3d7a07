"""Time and peak memory of `sitebee add` at several sizes, and the time to replace one record afterwards."""

import argparse
import json
import random
import tempfile
from itertools import accumulate
from pathlib import Path

from tests.benchmarks import measure

WORDS = [f"w{number:x}" for number in range(50_000)]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def write_records(path, count, seed):
    choose = random.Random(seed).choices
    with path.open("w") as file:
        for number in range(count):
            title, text = (" ".join(choose(WORDS, cum_weights=ZIPF, k=length)) for length in (5, 150))
            record = {"url": f"https://shop.test/{number}", "title": title, "text": text}
            print(json.dumps(record | {"fields": {"brand": choose(WORDS[:50])}}), file=file)
    return path


def costs(count):
    with tempfile.TemporaryDirectory() as scratch:
        data, file = Path(scratch, "data"), Path(scratch, "records.jsonl")
        whole = measure.sitebee(data, "add", "shop", write_records(file, count, 1))
        one = measure.sitebee(data, "add", "shop", write_records(file, 1, 2))
        return f"{count:,}", whole.seconds, round(whole.megabytes), one.seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=[20, 10_000, 100_000, 300_000])
    heads = ["records of 150 words", "seconds", "peak MB", "one more change, seconds"]
    measure.table(heads, map(costs, parser.parse_args().sizes))
