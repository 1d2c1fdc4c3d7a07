import shutil

import pytest

from sitebee.settings.options import load_options
from sitebee.web.tables import WebStore, secrets
from tests.conftest import ROOT, Sitebee, require
from tests.sitebee.web.screens import MARKUP as MARKUP
from tests.sitebee.web.screens import _manual, manual, screen  # noqa: F401
from tests.sitebee.web.server import Server
from tests.website import page

ESCAPED = "&lt;img src=x onerror=alert(1)&gt;"
HANDBOOK = {
    "swarms.html": """<html lang=en><title>Swarms</title><h1>Swarms</h1><p>A colony divides in spring.
        <h2 id=catching>Catching one</h2><p>Shake the cluster from its branch into a cardboard box.""",
    "markup.html": page(f"Tags {ESCAPED}", f"Bees 🐝🐝 ignore {ESCAPED} entirely."),
    "zh.html": "<html lang=zh><meta charset=utf-8><title>蜂蜜的保存</title><p>蜂蜜结晶是正常现象。 honey",
    **{
        f"notes/{n}.html": f"<html lang=en><title>Hive {n}</title><p>Hive number {n} gave {n * 7} jars of honey."
        for n in range(1, 24)
    },
}


@pytest.fixture(scope="session")
def _handbook_data(tmp_path_factory):
    built = Sitebee(tmp_path_factory.mktemp("handbook"))
    built.index(HANDBOOK)
    built.index({"jars.html": page("Jars", "Glass jars for honey.")}, base="https://shop.test/", name="shop")
    # With a known key, whether two visitors' marks collide is not left to chance.
    with WebStore(load_options(data=str(built.data))) as store, store.write() as db:
        db.execute(secrets.insert().values(name="visitors", value=b"fixed"))
    return built.data


@pytest.fixture
def handbook(sitebee, _handbook_data):
    """Two indexed sites, in the data directory of `sitebee`."""
    shutil.copytree(_handbook_data, sitebee.data)


@pytest.fixture
def serve(sitebee):
    """Call it with options. Each call starts another node on the same data."""
    started = []

    def start(**options):
        started.append(Server(sitebee.data, **options))
        return started[-1]

    yield start
    for server in started:
        server.stop()


@pytest.fixture
def server(handbook, serve):
    return serve()


@pytest.fixture
def new_tab(_handbook_data, chromium):
    """Call it with a browser context's options. A script error or a breach of a page's policy fails the test."""
    contexts, problems = [], []

    def open_tab(**options):
        contexts.append(chromium.new_context(**options))
        tab = contexts[-1].new_page()
        tab.on("pageerror", lambda error: problems.append(error))
        tab.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
        tab.on("dialog", lambda alert: (problems.append(alert), alert.dismiss()))
        return tab

    yield open_tab
    for context in contexts:
        context.close()
    assert not problems


@pytest.fixture
def axe():
    """Call it with a tab. It returns the serious violations."""
    script = ROOT / "node_modules" / "axe-core" / "axe.min.js"
    require(script.exists(), "axe-core: npm install --no-save axe-core")

    def check(tab):
        tab.evaluate(script.read_text("utf-8"))
        found = tab.evaluate("axe.run({preload: false})")["violations"]
        return [(v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")]

    return check
