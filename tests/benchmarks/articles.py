"""How well an article's text is told from the rest of its page, on Scrapinghub's article extraction benchmark."""

import argparse
import json
import re
import tarfile
from collections import Counter
from pathlib import Path
from statistics import fmean

from sitebee.indexing.extract.extractor import read
from sitebee.indexing.extract.source import Source
from tests.benchmarks.measure import table

HELD_OUT = 3  # every third page, by name, is not looked at while rules are written


def shingles(text):
    words = re.findall(r"\w+", text)
    return Counter(tuple(words[at : at + 4]) for at in range(max(len(words) - 3, bool(words))))


def scores(text, truth):
    """Precision and recall, in runs of four words."""
    ours, theirs = shingles(text), shingles(truth)
    shared = (ours & theirs).total()
    return shared / (ours.total() or 1), shared / (theirs.total() or 1)


def pages(folder):
    """Name, body and article text, by name."""
    truth = json.loads((folder / "truth.json").read_text("utf-8"))
    with tarfile.open(folder / "pages.tar.xz") as archive:
        bodies = {Path(member.name).stem: archive.extractfile(member).read() for member in archive if member.isfile()}
    return [(name, bodies[name], truth[name]) for name in sorted(truth)]


def document_of(name, body):
    return read(Source(f"https://news.test/story/{name}", body, "html", "text/html; charset=utf-8")).document


def row(label, results):
    precision, recall, dated = map(fmean, zip(*results, strict=True))
    figures = precision, recall, 2 * precision * recall / (precision + recall), dated
    return [label, len(results), *(f"{figure:.3f}" for figure in figures)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds pages.tar.xz and truth.json")
    results = []
    for name, body, truth in pages(parser.parse_args().folder):
        document = document_of(name, body)
        results.append((*scores(document.text, truth), bool(document.published or document.modified)))
    seen = [result for number, result in enumerate(results) if number % HELD_OUT]
    rows = [row("seen", seen), row("held out", results[::HELD_OUT]), row("all", results)]
    table(["pages", "count", "precision", "recall", "F1", "share with a date"], rows)


if __name__ == "__main__":
    main()
