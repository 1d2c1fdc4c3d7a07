"""A run works out only those signals that its changes bear on. The result must be that of working out all of them."""

import math
import random

import pytest
from msgspec.structs import replace

from sitebee.indexing.signals import update
from sitebee.indexing.signals.edits import RANK_TOLERANCE
from sitebee.indexing.signals.rows import load_rows
from sitebee.indexing.signals.touched import Touched
from sitebee.indexing.signals.whole_site import WholeSite
from sitebee.indexing.signals.workings import Workings
from sitebee.indexing.store.database import Store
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
    assert 10 < len(passes) < 45
