"""How often a name opens its definition: the first hit is on the right page, and at the right place.

The names come from each generator's own markup or search index, and not from what sitebee extracts.
"""

import argparse
import random
import re
import tempfile
from collections import defaultdict
from html import unescape
from pathlib import Path
from urllib.parse import unquote

from sitebee import Searcher
from tests.benchmarks.doc_sites import javadoc_entries, prepare
from tests.benchmarks.measure import table
from tests.benchmarks.relevance import BASE, index_site

NAMES_PER_SITE = 1000
ANYWHERE = ""  # an anchor that every place on the page starts with


def sphinx(site):
    for path in sorted(site.glob("library/*.html")):
        for name in re.findall(r'<dt class="sig sig-object py" id="([\w.]+)"', path.read_text("utf-8")):
            if not re.fullmatch(r"id\d+", name):
                yield name, f"library/{path.name}", f"{name}$"


def javadoc(site):
    """Class.member. Any overload will do."""
    module = {entry["l"]: entry["m"] for entry in javadoc_entries(site, "package") if "m" in entry}
    for entry in javadoc_entries(site, "member"):
        member = entry["l"].partition("(")[0]
        if entry["p"] in module and member != entry["c"].rpartition(".")[2]:
            page = f"{module[entry['p']]}/{entry['p'].replace('.', '/')}/{entry['c']}.html"
            yield f"{entry['c']}.{member}", page, member + ("(" if "(" in entry["l"] else "$")


def doxygen(site):
    """Scope::function, for each function that has an entry of its own and is no constructor."""
    pages = {}
    for script in sorted(site.glob("search/functions_*.js")):
        for function, links in re.findall(r"\['\w+',\['(\w+)',(.*)\]\]", script.read_text("utf-8")):
            for page, anchor, scope in re.findall(r"'\.\./([^'#]+)#(\w+)',1,'([\w:]+)", links):
                if page not in pages:
                    pages[page] = set(re.findall(r'"permalink"><a href="#(\w+)"', (site / page).read_text("utf-8")))
                if anchor in pages[page] and not re.search(rf"(class|struct|_1_1){function}(\.|_3)", page):
                    name = scope if scope.endswith(f"::{function}") else f"{scope}::{function}"
                    yield name, page, f"{anchor}$"


def boostbook(site):
    for path in sorted(site.glob("boost/**/*.html")):
        found = re.search(r'class="refnamediv">.*?<p>([^<]*)', path.read_text("utf-8", "replace"), re.S)
        if found and re.fullmatch(r"\w+(::\w+)+", name := unescape(found[1]).partition(" — ")[0].strip()):
            yield name, path.relative_to(site).as_posix(), ANYWHERE


GENERATORS = {"python": sphinx, "jdk": javadoc, "eigen": doxygen, "boost": boostbook}


def row(site, data, show_misses):
    places = defaultdict(list)
    for name, page, anchor in GENERATORS[site](prepare(site) / "site"):
        places[name].append((page, anchor))
    names = random.Random(0).sample(sorted(places), min(NAMES_PER_SITE, len(places)))
    on_page = at_place = reciprocal_ranks = 0
    with Searcher(data) as searcher:
        for name in names:
            hits = [(unquote(hit.url.removeprefix(BASE)), f"{hit.anchor}$") for hit in searcher.search(name).hits]
            ranks = [rank for rank, (url, _) in enumerate(hits, 1) if url in dict(places[name])]
            is_right = any(
                url == page and at.startswith(anchor) for url, at in hits[:1] for page, anchor in places[name]
            )
            on_page, at_place = on_page + (1 in ranks), at_place + is_right
            reciprocal_ranks += 1 / ranks[0] if ranks else 0
            if show_misses and not is_right:
                print(name, "gave", hits[:1], "and not", places[name][0])
    shares = (f"{count / len(names):.1%}" for count in (at_place, on_page))
    return [site, GENERATORS[site].__name__, str(len(names)), *shares, f"{reciprocal_ranks / len(names):.3f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", nargs="*", default=list(GENERATORS))
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the indexes for the next run")
    parser.add_argument("--misses", action="store_true", help="print each name that opens another place")
    arguments, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        for site in arguments.sites:
            if not (data := Path(arguments.keep or scratch, site)).exists():
                index_site(site, data)
            rows.append(row(site, data, arguments.misses))
    table(["site", "generator", "names", "opens the definition", "right page first", "MRR@10"], rows)


if __name__ == "__main__":
    main()
