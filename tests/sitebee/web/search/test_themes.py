"""The dialog in real builds, with their themes' own scripts. Each is made from the lines that the manual gives."""

import mimetypes
import os
import re
import shutil
import subprocess
from functools import partial
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.conftest import BIN, ROOT, Sitebee, require
from tests.sitebee.web.screens import PHONE, search
from tests.sitebee.web.server import Server, eventually
from tests.website import Reply, Website

FILLER = "\n\n".join(f"Frame {n} is drawn." for n in range(80))
PAGES = {"index": ("Home", FILLER), "swarms": ("Swarms", "Shake the cluster into a cardboard box.")}
# For each theme: what shows that its own search is open, and its search button on a desktop and on a phone.
THEMES = {
    "pydata": ("#pst-search-dialog[open]", ".search-button__button", ".search-button__button"),
    "material": ("#__search:checked", ".md-search__input", ".md-header__button[for=__search]"),
}


def manuals_lines(heading, home):
    section = (ROOT / "docs/dialog.md").read_text("utf-8").split(f"### {heading}\n")[1].split("\n##")[0]
    return re.findall(r"```\w+\n(.*?)```", section.replace("https://search.example.org/", home), re.S)


def build(folder, files, program, *arguments):
    found = require(shutil.which(program, path=f"{BIN}{os.pathsep}{os.environ['PATH']}"), program)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    subprocess.run([found, *arguments], cwd=folder, check=True, capture_output=True)
    return folder / "site"


def sphinx(folder, home, _url, theme="pydata_sphinx_theme"):
    (lines,) = manuals_lines("Sphinx", home)
    files = {f"docs/{name}.rst": f"{title}\n======\n\n{text}\n" for name, (title, text) in PAGES.items()}
    files["docs/index.rst"] += "\n.. toctree::\n\n   swarms\n"
    files["docs/conf.py"] = f"html_title = 'Bees'\nhtml_theme = {theme!r}\n{lines}"
    return build(folder, files, "sphinx-build", "-b", "dirhtml", "docs", "site")


def mkdocs(folder, home, url, theme="material"):
    settings, template = manuals_lines("MkDocs", home)
    settings = f"site_name: Bees\nsite_url: {url}\n{settings.replace('material', theme)}"
    files = {f"docs/{name}.md": f"# {title}\n\n{text}\n" for name, (title, text) in PAGES.items()}
    files["mkdocs.yml"] = f"{settings}  font: false\n  features: [navigation.instant, navigation.footer]\n"
    return build(folder, files | {"overrides/main.html": template}, "mkdocs", "build")


def static_file(folder, asked):
    path = folder / urlsplit(asked.path).path[1:]
    if not (path := path / "index.html" if path.is_dir() else path).exists():
        return Reply(status=404)
    return Reply(path.read_bytes(), headers={"Content-Type": mimetypes.guess_type(path)[0]})


@pytest.fixture(scope="module", params=THEMES)
def themed(request, tmp_path_factory):
    """The site's URL, and its row of THEMES."""
    folder, site = tmp_path_factory.mktemp(request.param), Website()
    request.addfinalizer(site.close)
    indexed = Sitebee(folder)
    indexed.index({"swarms/index.html": "<title>{}</title><p>{}".format(*PAGES["swarms"])}, base=site.url)
    server = Server(indexed.data, allowed_origins=[site.origin], requests_per_minute=0)
    request.addfinalizer(server.stop)
    built = {"pydata": sphinx, "material": mkdocs}[request.param](folder / "source", server.url, site.url)
    site.fallback = partial(static_file, built)
    return site.url, *THEMES[request.param]


def visit(tab, url):
    tab.goto(url)
    tab.locator("sitebee-search").wait_for(state="attached")
    return tab.locator("sitebee-search dialog")


def test_each_way_in_opens_our_dialog_alone_and_leaves_the_page_usable(themed, new_tab):
    url, own_search, button, _ = themed
    tab = new_tab()
    dialog, opener = visit(tab, url), tab.locator(f"{button}:visible").first
    expect(tab.locator("sitebee-search .open")).to_be_hidden()
    ways = [
        (lambda: tab.keyboard.press("Control+k"), "Escape"),
        (lambda: tab.keyboard.press("Control+k"), "Control+k"),
        (lambda: tab.keyboard.press("/"), "Escape"),
        (opener.click, "Escape"),
        (lambda: opener.press("Enter"), "Escape"),
    ]
    for way_in, way_out in ways:
        way_in()
        tab.keyboard.type("s/f")
        expect(dialog.get_by_role("searchbox")).to_have_value("s/f")
        assert not tab.locator(own_search).count()
        tab.keyboard.press(way_out)
        expect(dialog).to_be_hidden()
        tab.wait_for_timeout(50)
        assert not tab.locator(own_search).count()

    tab.evaluate("document.querySelector('script[data-opener]').dataset.opener = ''")
    opener.evaluate("element => element.dataset.sitebeeOpen = ''")
    tab.keyboard.press("Control+k")  # the tag is read again
    tab.keyboard.press("Escape")
    opener.click()
    tab.keyboard.type("cardboard")
    assert not tab.locator(own_search).count()
    tab.keyboard.press("Enter")
    expect(tab).to_have_url(re.compile(f"{url}swarms/"))


def test_on_a_phone_back_closes_it_and_the_history_holds_only_pages(themed, new_tab):
    url, own_search, _, button = themed
    tab = new_tab(**PHONE)
    dialog, opener = visit(tab, url), tab.locator(f"{button}:visible").first
    place = "[navigation.currentEntry.index, scrollY, window.isSamePage]"
    tab.evaluate("isSamePage = true; scrollTo({top: 600, behavior: 'instant'})")
    tab.wait_for_timeout(200)  # Material notes the place after a pause
    before = tab.evaluate(place)
    for way_out in (tab.go_back, dialog.get_by_role("button", name="Close").tap, lambda: tab.keyboard.press("Escape")):
        opener.dispatch_event("click")
        expect(dialog).to_be_visible()
        way_out()
        expect(dialog).to_be_hidden()
        tab.wait_for_timeout(200)
        assert eventually(lambda: tab.evaluate(place)[0] == before[0]) and tab.evaluate(place) == before

    # Material follows this link without loading a page.
    tab.locator("a[href$='swarms/']").last.dispatch_event("click")
    expect(tab.locator("h1")).to_contain_text("Swarms")
    tab.go_back()
    expect(tab.locator("h1")).to_contain_text("Home")
    opener.tap()
    search(tab, "cardboard")
    assert not tab.locator(own_search).count()
    dialog.locator(".hit").tap()
    expect(tab.locator("h1")).to_contain_text("Swarms")
    assert tab.evaluate("navigation.entries().map(entry => entry.url.split('/')[3])") == ["", "swarms"]
