"""A run works out only those signals that its changes bear on. The result must be that of working out all of them."""

import random

import pytest

from sitebee.indexing.signals import update
from sitebee.indexing.signals.touched import Touched
from sitebee.indexing.store.database import Store
from sitebee.settings.options import load_options

NAMES = [f"p{number}.html" for number in range(30)]


class EditedSite:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pages = {name: self.new_page() for name in NAMES}

    def words(self):
        return " ".join(f"w{self.random.randrange(500)}" for _ in range(120))

    def new_page(self):
        links = self.random.sample(NAMES, 3)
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
            {"links": self.random.sample(NAMES, 3)},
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
        links = "".join(f'<a href="{link}">{link[:2]}</a>' for link in page["links"])
        head = f"<title>{page['title']}</title><link rel=canonical href='{page['canonical']}'>"
        return f"{head}<nav>{links}</nav><p>{page['text']}"


@pytest.mark.parametrize("seed", range(3))
def test_a_full_pass_after_any_run_finds_nothing_left_to_change(sitebee, monkeypatch, seed):
    for module in ("template", "edits"):
        monkeypatch.setattr(f"sitebee.indexing.signals.{module}.SAMPLE_SIZE", 5)
    site, shortcuts, decide = EditedSite(seed), [], update.edits.leave_signals_alone
    monkeypatch.setattr(update.edits, "leave_signals_alone", lambda *a: shortcuts.append(decide(*a)) or shortcuts[-1])
    sitebee.index({name: site.html(name) for name in site.pages})
    with Store(load_options(data=str(sitebee.data))) as store:
        for _ in range(60):
            name = site.change()
            (sitebee.folder / "site" / name).unlink(missing_ok=True)
            sitebee.index({name: site.html(name)} if name in site.pages else {})
            assert update.update_signals(store, 1, Touched(is_known=False), lambda db: True) == {}
    assert 5 < sum(shortcuts) < 40
