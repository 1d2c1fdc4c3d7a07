"""How often a hit on a long page opens at the place that the site's own index names, or just above it."""

import argparse
import math
import re
from functools import cache
from urllib.parse import unquote

from parsel import Selector

from sitebee import Searcher
from tests.benchmarks.doc_sites import prepare
from tests.benchmarks.measure import judged_queries, table
from tests.benchmarks.relevance import BASE, in_scratch, index_site

LONG, ABOVE, BELOW = 6000, 1500, 300  # characters of text. A little below the place, its paragraph is still in sight


@cache
def laid_out(path):
    """The page's text with single spaces, and where in it each anchor is."""
    parts, length, places = [" "], 1, {}
    root = Selector(path.read_text("utf-8", "replace"), type="html").root
    for node in root.xpath("//body//text() | //body//@id | //body//a/@name"):
        if node.is_attribute:
            places.setdefault(str(node), length)
        elif part := re.sub(r"\s+", " ", node).removeprefix(" " * parts[-1].endswith(" ")):
            parts.append(part)
            length += len(part)
    return "".join(parts), places


def opens_at(link, text, places):
    """As a browser does: at the first match of the text fragment, or else at the anchor."""
    anchor, _, directive = link.partition("#")[2].partition(":~:text=")
    words = " ?".join(re.escape(unquote(term)) for term in directive.split(",-"))
    found = directive and re.search(words, text, re.IGNORECASE)
    return found.start() if found else places.get(unquote(anchor), 0)


def landings(searcher, home):
    """For each query whose first hit is a right page that is long, how far above each right place it opens."""
    for entry in judged_queries(home):
        hits = searcher.search(entry["query"], 1).hits
        if hits and (path := unquote(hits[0].url.removeprefix(BASE))) in entry["relevant"]:
            text, places = laid_out(home / "site" / path)
            links = [link for link in entry["links"] if link.startswith(f"{path}#")]
            if links and len(text) > LONG:
                yield [opens_at(link, text, places) - opens_at(hits[0].link, text, places) for link in links]


def figures(found):
    """An index often names a whole section for one of its rows, so a hit that opens below the place may be right."""
    shares = (
        sum(any(least <= above <= ABOVE for above in own) for own in found) / len(found)
        for least in (-math.inf, -BELOW)
    )
    return [len(found), *(f"{share:.0%}" for share in shares)]


def site_row(name, scratch):
    index_site(name, scratch)
    with Searcher(scratch) as searcher:
        return [name, *figures(list(landings(searcher, prepare(name))))]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", nargs="*", default=["postgres", "sqlite", "django"])
    heads = ["site", "queries", "not far above the place", "nor below it"]
    table(heads, (in_scratch(site_row, name) for name in parser.parse_args().sites))
