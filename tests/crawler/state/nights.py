"""Many sites taken through their nights side by side, so that one process crawls them all."""

import json
from collections import defaultdict
from types import SimpleNamespace

from sitebee import Searcher
from tests.website import page

PATHS = [f"/p{number}" for number in range(20)]
SIGN_IN = page("Sign in", '<form method="post"><input name="user"><input type="password" name="secret"></form> Sign in')


def article(path, edition=0, head=""):
    name = path.strip("/")
    words = " ".join(f"{name}word{number}" for number in range(12))
    return page(f"Article {name}", f"An article on {words}, in edition e{edition}.", head=head)


def magazine(paths=PATHS):
    return {"/": page("Magazine", "Each article is here.", paths)} | {path: article(path) for path in paths}


def survey(sitebee, websites):
    """For each site: its status, its pages that a search finds with their own words, and any other hits."""
    sites = {site["url"]: site for site in json.loads(sitebee.run("status", "--json"))["sites"]}
    found = defaultdict(lambda: ({}, set()))
    with Searcher(sitebee.data) as searcher:
        for website in websites.values():
            for hit in searcher.search(f"site:{website.host}", limit=1000).hits:
                path, text = hit.url.removeprefix(website.origin), searcher.page(hit.url).text
                own, strange = found[website]
                if "article" in text:
                    own[path] = text
                else:
                    strange.add(path)
    return {
        name: SimpleNamespace(site=sites[website.url], texts=found[website][0], strange=found[website][1])
        for name, website in websites.items()
    }
