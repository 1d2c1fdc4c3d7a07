"""After any seeded history of edits, an index answers just as one that was made from the files in one go."""

import os
import random
import shutil
from dataclasses import asdict
from itertools import product

import pytest

from sitebee import Searcher
from sitebee.indexing.engines.whoosh import writer
from tests.conftest import Sitebee

SEEDS = range(int(os.environ.get("FRESH_SEEDS", "3")))
FOLDERS = ["", "v1/", "v2/", "latest/"]
NAMES = [f"{folder}p{number}.html" for folder in FOLDERS for number in range(7)]
TARGETS = [*NAMES, "", "moved.html", "missing.html"]
STEMS = ["".join(letters) for letters in product("bdk", "aeo", "lmr", "ai", "nt")]
WORDS = [stem + ending for stem in STEMS for ending in ("", "s", "ing")]
LINK_TEXTS = ["next", "next", "next", "zebra", "yak", "walrus", "", *STEMS[:4]]
LINES = [
    "Subscribe to the gazette for all of our news and offers",
    "Printed on recycled electrons, without any warranty",
]
TAGS = ["red", "Red", "blue", *STEMS[:25]]


class EditedSite:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pages = {name: self.new_page() for name in self.random.sample(NAMES, 20)}

    def words(self):
        weights = [1 / number for number in range(1, len(WORDS) + 1)]
        return " ".join(self.random.choices(WORDS, weights, k=self.random.randrange(40, 120)))

    def links(self, count):
        return [(self.random.choice(TARGETS), self.random.choice(LINK_TEXTS)) for _ in range(count)]

    def new_page(self):
        return {
            "title": self.random.choice(STEMS[:10]),
            "text": self.words(),
            "links": self.links(4),
            "lines": {line for line in LINES if self.random.random() < 0.78},
            "tags": self.random.sample(TAGS, 3),
            "canonical": "",
            "language": "en",
            "robots": "all",
        }

    def edit(self):
        choice, name = self.random.choice, self.random.choice(NAMES)
        page, other = self.pages.setdefault(name, self.new_page()), self.pages[choice(sorted(self.pages))]
        edits = [
            {"text": self.words()},
            {"text": f"{page['text']} {choice(WORDS)}"},
            {"title": other["title"]},
            other,
            other | {"text": f"{other['text']} {choice(WORDS)}"},
            {"links": page["links"][: self.random.randrange(6)] + self.links(2)},
            {"links": [(choice(TARGETS), text) for _, text in page["links"]]},
            {"links": [(choice([target, None]), text) for target, text in page["links"]]},
            *[{"lines": page["lines"] ^ {line}} for line in LINES],
            {"tags": self.random.sample(TAGS, 3)},
            {"canonical": choice(["", *NAMES[:3]])},
            {"language": choice(["en", "en", "de"])},
            {"robots": choice(["all", "noindex", "nosnippet"])},
        ]
        match self.random.randrange(20):
            case 0:
                self.release(choice(FOLDERS), choice(FOLDERS))
            case 1 | 2 | 3:
                del self.pages[name]
            case _:
                page.update(choice(edits))

    def release(self, old, new):
        """Pages of one version become those of another."""
        for number in self.random.sample(range(7), 5):
            if page := self.pages.get(f"{old}p{number}.html"):
                self.pages[f"{new}p{number}.html"] = dict(page)

    def files(self):
        moved = '<meta http-equiv="refresh" content="0; url=/p3.html">'
        # Without its canonical, it would keep the URL that the links of its first run gave it.
        front = (
            f'<link rel=canonical href=/><title>Front</title><p>Welcome to <a href="/{min(self.pages)}">the manual</a>'
        )
        return {"moved.html": moved, "index.html": front} | {name: html(page) for name, page in self.pages.items()}


def html(page):
    menu, *links = (text if url is None else f'<a href="/{url}">{text}</a>' for url, text in page["links"])
    head = f"<html lang={page['language']}><title>{page['title']}</title><meta name=robots content={page['robots']}>"
    head += "".join(f'<meta property="article:tag" content="{tag}">' for tag in page["tags"])
    head += f'<link rel=canonical href="/{page["canonical"]}">' * bool(page["canonical"])
    lines = "".join(f"<p>{line}" for line in sorted(page["lines"]))
    return f"{head}<nav>{menu}</nav><main><p>{page['text']} {' '.join(links)}{lines}</main>"


def queries(chance):
    words = [*chance.sample(WORDS[:30], 4), *chance.sample(WORDS, 6)]
    filters = ["path:/v1/", "version:v2", "-version:latest", "tag:red"]
    return [
        *("gazette", "electrons", "zebra", "yak", "next", *words),
        *(f"{word} {chance.choice(WORDS[:30])}" for word in words[:5]),
        *(f"{chance.choice(WORDS[:5])} {each}" for each in filters),
        *(word[:3] for word in words[:5]),
        *(f"{word[:2]}x{word[3:]}" for word in words),
        '"{} {}"'.format(*chance.choices(WORDS[:4], k=2)),
    ]


def described(hit):
    return asdict(hit) | {name: pytest.approx(getattr(hit, name), rel=1e-5) for name in ("score", "explanation")}


def assert_same_answers(updated, fresh, chance):
    with Searcher(updated.data) as ours, Searcher(fresh.data) as theirs:
        assert (ours.page_count, ours.sites()) == (theirs.page_count, theirs.sites())
        for query in queries(chance):
            found, wanted = (
                searcher.search(query, limit=100, facets=True, explain=True) for searcher in (ours, theirs)
            )
            assert (found.total, found.suggestion) == (wanted.total, wanted.suggestion), query
            assert repr(found.facets) == repr(wanted.facets), query
            # Of pages with the very same score, the one that was stored first comes first.
            hits, wanted_hits = (sorted(each.hits, key=lambda hit: hit.url) for each in (found, wanted))
            assert [hit.url for hit in hits] == [hit.url for hit in wanted_hits], query
            for hit, wanted_hit in zip(hits, wanted_hits, strict=True):
                assert asdict(hit) == described(wanted_hit), query
            assert ours.complete(query[:-1]) == theirs.complete(query[:-1]), query


def publish(sitebee, files, before):
    for name in before.keys() - files.keys():
        (sitebee.folder / "site" / name).unlink()
    sitebee.index({name: text for name, text in files.items() if text != before.get(name)}, "--accept")


@pytest.mark.parametrize("seed", SEEDS)
def test_an_updated_index_answers_as_a_fresh_one(sitebee, tmp_path, monkeypatch, seed):
    monkeypatch.setattr(writer, "SMALLEST_SEGMENT", 100)
    monkeypatch.setattr("sitebee.indexing.signals.template.SAMPLE_SIZE", 12)
    site, fresh, before = EditedSite(seed), Sitebee(tmp_path / "fresh"), {}
    for _ in range(15):
        files = site.files()
        publish(sitebee, files, before)
        shutil.rmtree(fresh.folder, ignore_errors=True)
        fresh.index(files)
        assert_same_answers(sitebee, fresh, site.random)
        before = files
        for _ in range(site.random.choice([1, 2, 6])):
            site.edit()


@pytest.mark.parametrize(("first", "then", "found"), [(16, 13, 13), (13, 16, 0)])
def test_a_line_joins_and_leaves_the_template_at_the_same_share(sitebee, first, then, found):
    for count in (first, then):
        line = f"<p>{LINES[0]}"
        sitebee.index({f"p{n}.html": f"<title>Page {n}</title><p>About w{n}{line * (n < count)}" for n in range(20)})
    assert sitebee.search("gazette").total == found
