"""A versioned manual, and the two screens that search it: the search page, and the dialog on one of its pages."""

import asyncio
import threading
from urllib.parse import parse_qsl

import pytest
from starlette.responses import Response

from tests.conftest import Sitebee
from tests.sitebee.web.server import Server
from tests.website import Reply, Website

PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
TAG = '<script {attributes}>addEventListener("load", () => import("{script}"))</script>'  # as the manual gives it
MARKUP = "<img src=x onerror=alert(1)>"
LONG_WORD = "supersedurequeencell"


def _page(title, body, language="en", head=""):
    return f"<html lang={language}><meta charset=utf-8><title>{title}</title>{head}<main><h1>{title}</h1>{body}</main>"


def _version(news):
    catching = (
        "<p>A colony divides in spring.<h2 id=outdoors>Outdoors</h2><p>Wear a veil."
        "<h3 id=catching>Catching one</h3><p>Shake the cluster into a cardboard box with hive.shake(branch)."
        f"<h2 id=housing>Housing one</h2><p>Leave the cardboard open at dusk. {news}"
    )
    entry = "<dl><dt id=hive.gather>hive.gather(frames)<dd>Collects the honey from each of the frames.</dl>"
    return {"swarms.html": _page("Swarms", catching), "api.html": _page("Reference", f"{entry}<p>{news}")}


MANUAL = {
    **{f"v1/{path}": text for path, text in _version("Skeps are woven.").items()},
    **{f"v2/{path}": text for path, text in _version("Plastic is allowed.").items()},
    "zh/honey.html": _page("蜂蜜的保存", "<p>蜂蜜结晶是正常现象。 honey", "zh"),
    "markup.html": _page("Tags &lt;img src=x onerror=alert(1)&gt;", "<p>Bees 🐝🐝 ignore tags entirely."),
    "queens.html": _page("Queens", f"<p>A very long and rambling question about {LONG_WORD}ar and {LONG_WORD}cup."),
    **{
        f"notes/{n}.html": _page(
            f"Hive {n}",
            f"<p>Hive number {n} gave {n * 7} jars of honey.",
            head=f'<meta data-pagefind-filter="breed:{"carniolan" if n % 3 else "buckfast"}">',
        )
        for n in range(1, 24)
    },
}


class Gate:
    """Stands before the app. It logs the reports, and can hold requests up or answer them with a status."""

    def __init__(self):
        self.reports, self.status, self.open = [], None, threading.Event()
        self.open.set()

    def __call__(self, app):
        async def gated(scope, receive, send):
            while not self.open.is_set():
                await asyncio.sleep(0.01)
            if scope["path"] == "/api/count":
                self.reports.append(dict(parse_qsl(scope["query_string"].decode())))
            refusal = self.status and Response(None, self.status, {"Access-Control-Allow-Origin": "*"})
            await (refusal or app)(scope, receive, send)

        return gated


class Manual:
    def __init__(self, folder):
        self.site, self.gate, built = Website(), Gate(), Sitebee(folder)
        built.index(MANUAL, base=self.site.url)
        built.index({"jars.html": _page("Jars", "<p>Glass jars for honey.")}, base="https://shop.test/", name="shop")
        self.data = built.data
        self.server = Server(built.data, self.gate, allowed_origins=[self.site.origin], requests_per_minute=0)
        self.site.fallback = Reply("a hit")

    def tag(self, attributes=""):
        return TAG.format(attributes=attributes, script=f"{self.server.url}embed.js")

    def host(self, path="host.html", *, tag=None, body="", style="", headers=None):
        """Puts the dialog on a page of the site, and returns its address."""
        self.site.pages["/host.css"] = Reply(style, headers={"Content-Type": "text/css"})
        self.site.pages[f"/{path}"] = Reply(
            f"""<!DOCTYPE html><html xmlns="http://www.w3.org/1999/xhtml" lang="en"><head><title>Host</title>
            <meta name="viewport" content="width=device-width" /><link rel="stylesheet" href="/host.css" />
            {tag or self.tag()}</head><body><main><h1>Host</h1>{body}</main></body></html>""",
            headers=headers or {},
        )
        return self.site.url + path

    def events(self):
        return [(report["q"], report.get("event", "rest")) for report in self.gate.reports]


@pytest.fixture(scope="session")
def _manual(tmp_path_factory):
    manual = Manual(tmp_path_factory.mktemp("manual"))
    yield manual
    manual.server.stop()
    manual.site.close()


@pytest.fixture
def manual(_manual):
    _manual.gate.reports.clear()
    yield _manual
    _manual.gate.status = None
    _manual.gate.open.set()


def open_dialog(tab, url):
    tab.goto(url)
    tab.locator("sitebee-search").wait_for(state="attached")
    tab.keyboard.press("Control+k")
    tab.locator(".panel").wait_for()
    return tab


@pytest.fixture(params=["page", "dialog"])
def screen(request, manual, new_tab):
    """Call it with a browser context's options, for a tab with the focus in the box."""

    def start(**context):
        tab = new_tab(**context)
        tab.clock.install()
        if request.param == "dialog":
            return open_dialog(tab, manual.host())
        tab.goto(manual.server.url)
        tab.focus("#q")
        return tab

    return start


def search(tab, query):
    """Types it, and waits for its answer."""
    tab.get_by_role("searchbox").fill(query)
    tab.locator(".holder:not([aria-busy])").wait_for(state="attached")
