"""A run works out only those signals that its changes bear on. The result must be that of working out all of them."""

import math
import random
from collections import defaultdict

import pytest
from msgspec.structs import replace

from sitebee.indexing.fate import Fate
from sitebee.indexing.scope import parse_seed
from sitebee.indexing.signals import update
from sitebee.indexing.signals.edits import RANK_TOLERANCE
from sitebee.indexing.signals.rows import load_rows
from sitebee.indexing.signals.touched import Touched
from sitebee.indexing.signals.whole_site import WholeSite
from sitebee.indexing.signals.workings import Workings
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.link_marks import linkers
from sitebee.indexing.store.pages import load_links
from sitebee.indexing.store.sites import add_sites
from sitebee.indexing.urls import page_key
from sitebee.settings.options import load_options

NAMES = [f"p{number}.html" for number in range(25)] + [f"d{number}/index.html" for number in range(5)]
ADDRESSES = [*NAMES, "d0/", "d1", "moved.html", "missing.html"]
LINK_TEXTS = ["next", "next", "next", "more", "more", "", *"abcdefgh"]


class EditedSite:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pages = {name: self.new_page() for name in NAMES}

    def words(self):
        return " ".join(f"w{self.random.randrange(500)}" for _ in range(120))

    def links(self, count):
        return [(self.random.choice(ADDRESSES), self.random.choice(LINK_TEXTS)) for _ in range(count)]

    def new_page(self):
        links = self.links(4)
        return {"title": f"T{self.random.randrange(12)}", "text": self.words(), "links": links, "canonical": ""}

    def change(self):
        """Returns the name of the page that it changed or removed."""
        name, other = self.random.choice(NAMES), self.pages[self.random.choice(sorted(self.pages))]
        page = self.pages.setdefault(name, self.new_page())
        changes = [
            *[{"text": self.words()}] * 5,
            {"title": other["title"]},
            {"title": other["title"], "text": other["text"]},
            *[{"title": other["title"], "text": f"{other['text']} w{self.random.randrange(500)}"}] * 3,
            *[{"text": f"{page['text']} w{self.random.randrange(500)}"}] * 2,
            *[{"links": page["links"][: self.random.randrange(6)] + self.links(1)}] * 6,
            *[{"links": [(self.random.choice(ADDRESSES), text) for _, text in page["links"]]}] * 2,
            {"canonical": self.random.choice(["", *NAMES[:3]])},
            None,
        ]
        if change := self.random.choice(changes):
            page.update(change)
        else:
            del self.pages[name]
        return name

    def html(self, name):
        page = self.pages[name]
        menu, *links = (f'<a href="/{address}">{text}</a>' for address, text in page["links"])
        head = f"<title>{page['title']}</title><link rel=canonical href='{page['canonical']}'>"
        return f"{head}<nav>{menu}</nav><main><p>{page['text']} {' '.join(links)}</main>"


def assert_as_after_a_whole_pass(store):
    with store.read() as db:
        fresh, rows = WholeSite(db, 1, Touched(is_known=False)), {row.id: row for row in load_rows(db)}
        for row in fresh.changed_rows():
            assert replace(row, authority=0) == replace(rows[row.id], authority=0)
        ids = [page.id for page in fresh.kept]
        nodes = Workings.stored(db, 1).nodes(db, ids)
        for page_id, node in fresh.workings().nodes(db, ids).items():
            assert nodes[page_id].texts == node.texts
            assert nodes[page_id].rank == pytest.approx(node.rank, rel=RANK_TOLERANCE + 0.02)
            assert abs(rows[page_id].authority - 2 * math.log2(node.rank)) < 1.2


def assert_marks_match_links(store):
    with store.read() as db:
        rows, expected = {row.id: row for row in load_rows(db)}, defaultdict(set)
        redirects = [(row.url, [row.detail]) for row in rows.values() if row.fate == Fate.REDIRECT]
        for source, urls in redirects + [(rows[id].url, links.urls()) for id, links in load_links(db, list(rows))]:
            for url in urls:
                expected[page_key(url)].add(source)
        keys = [f"docs.test/{address}" for address in ADDRESSES]
        for asked in (keys, keys[:1]):
            found = linkers(db, 1, asked)
            assert [{url for _, url in found.get(key, [])} for key in asked] == [expected[key] for key in asked]


@pytest.mark.parametrize("seed", range(3))
def test_any_run_leaves_the_signals_as_a_pass_over_the_whole_site_would(sitebee, monkeypatch, seed):
    monkeypatch.setattr("sitebee.indexing.signals.template.SAMPLE_SIZE", 5)
    monkeypatch.setattr("sitebee.indexing.signals.edits._FEWEST_PUSHES", 200)
    site, passes = EditedSite(seed), []
    monkeypatch.setattr(update, "WholeSite", lambda *arguments: passes.append(1) or WholeSite(*arguments))
    moved = {"moved.html": '<meta http-equiv="refresh" content="0; url=/p3.html">'}
    sitebee.index(moved | {name: site.html(name) for name in site.pages}, base="https://docs.test/")
    with Store(load_options(data=str(sitebee.data))) as store:
        for _ in range(60):
            names = {site.change() for _ in range(site.random.choice([1, 1, 1, 2]))}
            for name in names:
                (sitebee.folder / "site" / name).unlink(missing_ok=True)
            sitebee.index({name: site.html(name) for name in names if name in site.pages}, base="https://docs.test/")
            assert_as_after_a_whole_pass(store)
            assert_marks_match_links(store)
    assert 10 < len(passes) < 45


def test_pages_that_are_hidden_during_a_run_name_no_other_page(sitebee, monkeypatch):
    monkeypatch.setattr("sitebee.indexing.signals.template.SAMPLE_SIZE", 0)
    pages = {f"{name}.html": f"<title>{name}</title><p>About {name}" for name in ("open", "other")}
    pages["staff/plan.html"] = '<title>Plan</title><p>See <a href="/open.html">zebra</a>'
    sitebee.index(pages)
    assert "open.html" in sitebee.found("zebra")
    update_signals = update.update_signals

    def hide_first(store, *arguments):
        add_sites(store, [parse_seed("https://docs.test/staff/")], {"public": False})
        return update_signals(store, *arguments)

    monkeypatch.setattr(update, "update_signals", hide_first)
    sitebee.index({"other.html": "<title>other</title><p>About other things"})
    assert "open.html" not in sitebee.found("zebra")
