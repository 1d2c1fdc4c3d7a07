"""Pages that need JavaScript, in the real Chromium."""

import shutil
from importlib.util import find_spec
from itertools import pairwise

import pytest

from sitebee import Searcher
from tests.conftest import require
from tests.crawler.conftest import Crawls
from tests.website import Reply, page, redirect

DELAY = 0.05
WRITE = "const write = html => document.getElementById('root').innerHTML = html;"


def shell(script):
    return f"<!doctype html><title>App</title><div id=root></div><script src=/lib.js></script><script>{script}</script>"


@pytest.fixture(scope="module")
def crawl(shared):
    require(find_spec("scrapy_playwright") and shutil.which("chromium"), "the render extra and Chromium")
    other = shared.serve("other", fallback="")
    escapes = f"""fetch('{other.url}fetch'); new Image().src = '{other.url}image'; new WebSocket('ws://{other.host}/');
        window.open('{other.url}popup'); navigator.sendBeacon('{other.url}beacon'); fetch('/forbidden'); fetch('/away');
        fetch('/excluded'); new Worker(URL.createObjectURL(new Blob(["fetch('{other.url}worker')"])));"""
    style = """Object.assign(document.createElement('link'),
        {rel: 'stylesheet', href: '/a.css', onload: () => write('styled')})"""
    pages = {
        "/app/data": shell(
            "fetch('/api', {headers: {Accept: 'text/json'}}).then(r => r.json()).then(data => write(data.text))"
        ),
        "/app/timer": shell("write('Loading...'); setTimeout(() => write('belated'), 1000)"),
        "/app/polling": shell("write('restless'); setInterval(() => fetch('/poll?_=' + Date.now()), 100)"),
        "/app/moving": shell("location.replace('/app/arrived')"),
        "/app/leaving": shell(f"location = '{other.url}'"),
        "/app/escaping": shell(f"write('contained'); alert('hello'); {escapes}"),
        "/app/styled": shell(f"document.head.append({style})"),
        "/app/lacking": "<title>App</title><div id=root></div><script src=/gone.js></script>",
        "/app/stuck": shell("while (true);"),
        "/app/legacy": Reply(
            shell(r"write('пчела \u871c\u8702')").encode("cp1251"),
            headers={"Content-Type": "text/html; charset=cp1251"},
        ),
    }
    links = "".join(f"<a href={path}>A link that a script wrote</a> " for path in pages)
    pages |= {
        "/app/": shell(f"write('{links}')"),
        "/app/arrived": page("Arrived", "destination of a redirect that was made by a script"),
        "/lib.js": Reply(WRITE, headers={"Content-Type": "text/javascript"}),
        "/api": lambda asked: '{"text": "fetched"}' if asked.headers["Accept"] == "text/json" else page("API browser"),
        "/away": Reply(status=302, headers={"Location": other.url}),
        "/robots.txt": "User-agent: *\nDisallow: /forbidden",
    }
    site = shared.serve("site", pages)
    env = {"SITEBEE_DELAY": str(DELAY), "SITEBEE_TIMEOUT": "8"}
    shared.crawl(f"{site.url}app/", "--render", "--exclude", "/excluded", env=env)
    return shared


@pytest.mark.parametrize(
    ("word", "path"),
    [
        ("fetched", "data"),
        ("belated", "timer"),
        ("restless", "polling"),
        ("styled", "styled"),
        ("пчела 蜜蜂", "legacy"),
    ],
)
def test_text_and_links_that_scripts_write_are_read(crawl, word, path):
    assert f"app/{path}" in crawl.found(f'"{word}"')


def test_a_redirect_by_script_is_followed(crawl):
    assert (crawl.reason("/app/moving"), crawl.found("destination")) == ("redirect", ["app/arrived"])


def test_the_browser_obeys_scope_and_robots_txt(crawl):
    assert crawl.found("contained") == ["app/escaping"]
    assert crawl.sites["other"].log == []
    assert not {"/forbidden", "/excluded"} & set(crawl.sites["site"].paths)


def test_the_browsers_requests_are_ours_and_few(crawl):
    site = crawl.sites["site"]
    assert all(asked.headers["User-Agent"].startswith("sitebee/") for asked in site.log)
    assert site.paths.count("/lib.js") == site.paths.count("/app/") == 1
    assert sum(path.startswith("/poll") for path in site.paths) <= 3


def test_the_browsers_requests_keep_the_delay(crawl):
    assert min(later.at - earlier.at for earlier, later in pairwise(crawl.sites["site"].log)) >= DELAY


def test_a_page_that_stays_empty_names_the_script_that_it_lacks(crawl):
    assert "/gone.js was not loaded (HTTP 404)" in crawl.why("/app/lacking").detail


def test_a_script_that_never_ends_costs_only_its_page(crawl):
    assert "never finished" in crawl.why("/app/stuck").detail


def test_a_missing_browser_is_named(crawls):
    require(find_spec("scrapy_playwright"), "the render extra")
    script = (
        "import sitebee.cli, sitebee.crawler.browser.driver as c; c.INSTALL_LOCATIONS = (); exit(sitebee.cli.main())"
    )
    site, env = (
        crawls.serve("site", {"/": shell("")}),
        dict.fromkeys(["PATH", "PLAYWRIGHT_BROWSERS_PATH"], str(crawls.folder)),
    )
    printed = crawls.run("-c", script, "crawl", site.url, "--render", program="python", env=env, succeeds=False)
    assert "Rendering needs Chromium or Chrome" in printed


def test_a_browser_off_the_path_is_found_where_playwright_or_an_installer_puts_it(crawls, monkeypatch):
    require(find_spec("scrapy_playwright"), "the render extra")
    from sitebee.crawler.browser import driver

    application = "Applications/Google Chrome.app/Contents/MacOS/Google Chrome"
    home = crawls.write({application: "", "playwright/chrome": ""})
    for name in (application, "playwright/chrome"):
        (home / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(home))
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setattr(driver, "INSTALL_LOCATIONS", [path for path in driver.INSTALL_LOCATIONS if path[0] == "~"])
    assert driver.find_chromium(str(home / "playwright/chrome")) == str(home / "playwright/chrome")
    assert driver.find_chromium(str(home / "missing")) == str(home / application)


def test_a_browser_that_does_not_start_is_named(crawls):
    require(find_spec("scrapy_playwright"), "the render extra")
    folder = crawls.write({"chromium": "#!/bin/sh\nexit 1\n"}, "bin")
    (folder / "chromium").chmod(0o755)
    site = crawls.serve("site", {"/": shell("")})
    assert "Chromium does not start" in crawls.crawl(site.url, "--render", env={"PATH": str(folder)}, succeeds=False)


def test_a_submitted_site_is_never_rendered(crawls):
    crawls.run("sites", "add", crawls.serve("site").url, "--render")
    crawls.update_sites(submitted=True)
    # A site that was to be rendered would stop at the missing extra, before the address guard.
    script = "import sys, sitebee.cli; sys.modules['playwright'] = None; exit(sitebee.cli.main())"
    assert "a private address" in crawls.run("-c", script, "recrawl", program="python", succeeds=None)


ROUTER = """const texts = {
    '#/': '<h1>Home</h1>The front of an application.<h2 id=news>News</h2><p>A swarm has come.</p>'
        + '<a href="#/guide">Guide</a> <a href="#top">Top</a>'
        + '<a href="#/guide?id=hives">Hives</a> <a href="#!/old">Old</a> <a rel=nofollow href="#/hidden">Hidden</a>'
        + '<a href="#/missing">Missing</a>',
    '#/guide': '<h1>Guide</h1><p>All that a beginner has to know.</p><h2 id=hives>Hives</h2><p>Keep a skep dry.</p>',
    '#!/old': '<h1>Old</h1>A page from the days of the hashbang, which is still a page.'};
document.body.innerHTML = texts[location.hash || '#/']
    ?? '<h1>404 - Not found</h1>There is no such page here, sorry'"""


@pytest.fixture(scope="module")
def routed(tmp_path_factory):
    require(find_spec("scrapy_playwright") and shutil.which("chromium"), "the render extra and Chromium")
    with Crawls(tmp_path_factory.mktemp("routed")) as crawls:
        script = Reply(ROUTER, headers={"Content-Type": "text/javascript", "Set-Cookie": "cdn=1"})
        cdn = crawls.serve("cdn", {"/latest.js": redirect("/1.0.js", 302), "/1.0.js": script})
        intranet = crawls.serve("intranet", fallback="")
        scripts = f"<script src={intranet.url}a.js></script><script type=module src={cdn.url}latest.js></script>"
        shell = Reply(f"<!doctype html><body><script>$docsify = {{}}</script>{scripts}", headers={"Set-Cookie": "s=2"})
        site = crawls.serve("site", {"/": shell})
        flags = ["--render", "--allow-host", cdn.host, "--header-env", "X-Key=KEY", "--public"]
        crawls.crawl(site.url, *flags, env={"KEY": "secret"})
        yield crawls


def test_scripts_come_from_an_allowed_host_once_and_without_the_sites_secrets(routed):
    cdn = routed.sites["cdn"]
    assert cdn.paths == ["/robots.txt", "/latest.js", "/1.0.js"]
    assert not any({"X-Key", "Cookie"} & set(asked.headers) for asked in cdn.log)


def test_another_private_host_is_refused_and_named(routed):
    assert routed.sites["intranet"].log == []
    assert f"{routed.sites['intranet'].host}. To allow one, use --allow-host" in routed.printed


def test_each_route_is_a_page(routed):
    assert sorted(routed.found("front OR beginner OR hashbang OR found")) == ["", "#!/old", "#/guide"]
    assert (routed.reason("/#/missing"), routed.reason("/#/hidden")) == (
        "not-found page served as 200",
        "not discovered",
    )
    assert not any("#" in path for path in routed.sites["site"].paths)


def test_a_hit_on_a_route_links_to_its_section_and_that_link_gives_the_page(routed):
    (hit,) = routed.search("skep").hits
    assert hit.link == f"{routed.sites['site'].url}#/guide?id=hives"
    assert routed.search("swarm").hits[0].link == f"{routed.sites['site'].url}#/?id=news"
    with Searcher(routed.data) as searcher:
        assert "beginner" in searcher.page(hit.link).text
