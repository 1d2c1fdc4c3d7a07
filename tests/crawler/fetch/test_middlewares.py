"""Users' downloader middlewares, in a Scrapy project of their own that names our spider."""

from urllib.parse import urlsplit

import pytest
from scrapy import Request, signals
from scrapy.exceptions import CloseSpider, IgnoreRequest
from scrapy.http import HtmlResponse

from tests.conftest import ROOT
from tests.website import Reply, page, redirect

SECRETS = {"KEY": "keysecret", "COOKIE": "session=cookiesecret"}
LOGIN = ["-a", "header_env=X-Key=KEY", "-a", "cookie_env=COOKIE"]


class ByPath:
    """Does to a request what its path says. The setting OTHER names another server."""

    def __init__(self, crawler):
        self.other, self.ignored = crawler.settings["OTHER"], crawler.settings.getlist("IGNORED")
        crawler.signals.connect(self.downloaded, signals.response_downloaded)

    @classmethod
    def from_crawler(cls, crawler):
        return cls(crawler)

    def downloaded(self, response):
        print(f"downloaded {urlsplit(response.url).path}")

    async def process_request(self, request):
        path = urlsplit(request.url).path
        if path in self.ignored:
            raise IgnoreRequest("not today")
        match path:
            case "/proxied":
                request.meta["proxy"], request.headers["Proxy-Authorization"] = self.other, "Basic cHJveHk="
            case "/direct":
                request.headers["Proxy-Authorization"] = "Basic cHJveHk="
            case "/made":
                return HtmlResponse(request.url, body=page("Made", "synthetic мёд"), encoding="cp1251")
            case "/replaced":
                return request.replace(url=f"{self.other}mirror")
            case "/fresh":
                return Request(f"{self.other}fresh-mirror")
            case "/local":
                return request.replace(url="file:///dev/null")
            case "/restless":
                return request.copy()
            case "/buggy":
                raise KeyError("a user's bug")
            case "/stamped":
                request.headers["X-Token"] = (await Request(f"{self.other}token")).text
                request.cookies["mine"] = "1"
            case "/closing":
                raise CloseSpider("enough")
        return None

    def process_response(self, request, response):
        is_edited = response.url.endswith("/edited")
        return response.replace(body=response.text.replace("draft", "polished")) if is_edited else response

    def process_exception(self, request, exception):
        if request.url.endswith("/dropped"):
            return HtmlResponse(request.url, body=page("Rescued", type(exception).__name__), encoding="utf-8")
        return None


class AlwaysElsewhere:
    """Sends every request through the other server, or to it."""

    @classmethod
    def from_crawler(cls, crawler):
        self = cls()
        self.other, self.how = crawler.settings["OTHER"], crawler.settings["HOW"]
        return self

    def process_request(self, request):
        if self.how == "proxy":
            request.meta["proxy"] = self.other
        elif not request.url.startswith(self.other):
            return Request(self.other)
        return None


def run_project(crawls, *arguments, middleware=ByPath, succeeds=True, **settings):
    stock = ["retry.RetryMiddleware", "redirect.RedirectMiddleware", "httpproxy.HttpProxyMiddleware"]
    middlewares = {f"scrapy.downloadermiddlewares.{name}": 600 + place for place, name in enumerate(stock)}
    settings |= {
        "SPIDER_MODULES": ["sitebee.crawler.spider"],
        "DOWNLOADER_MIDDLEWARES": middlewares | {f"{__name__}.{middleware.__name__}": 543},
        "ROBOTSTXT_OBEY": True,
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
        "LOG_LEVEL": "WARNING",
    }
    folder = crawls.write(
        {"theirs.py": "".join(f"{name} = {value!r}\n" for name, value in settings.items())}, "project"
    )
    env = SECRETS | {"SCRAPY_SETTINGS_MODULE": "theirs", "PYTHONPATH": f"{folder}:{ROOT}"}
    crawls.printed = crawls.run("crawl", "site", *arguments, program="scrapy", env=env, succeeds=succeeds)
    return crawls.printed


@pytest.fixture(scope="module")
def crawl(shared):
    names = ["proxied", "direct", "made", "replaced", "fresh", "local", "restless", "buggy", "stamped", "edited"]
    names += ["dropped", "ignored", "moved", "failing"]
    site = shared.serve("site", {f"/{name}": page(name, f"original draft {name}") for name in [*names, "target"]})
    site.pages |= {"/": page("Home", "", names), "/dropped": lambda _: None, "/failing": Reply(status=500)}
    site.pages["/moved"] = redirect("/target")
    elsewhere = {f"{site.url}proxied": "relayed", "/mirror": "mirrored", "/fresh-mirror": "mirrored afresh"}
    other = shared.serve("other", {path: page(text, text) for path, text in elsewhere.items()} | {"/token": "t0ken"})
    run_project(shared, "-a", f"url={site.url}", *LOGIN, OTHER=other.url, IGNORED=["/ignored"])
    return shared


def asked(site, path):
    """The first request. A page may be asked for again without the login."""
    return next(asked.headers for asked in site.log if asked.path.endswith(path))


def test_a_proxy_that_a_middleware_sets_is_used_and_its_password_reaches_no_site(crawl):
    assert crawl.found("relayed") == ["proxied"] and "/proxied" not in crawl.sites["site"].paths
    assert asked(crawl.sites["other"], "/proxied")["Proxy-Authorization"] == "Basic cHJveHk="
    assert "Proxy-Authorization" not in asked(crawl.sites["site"], "/direct")


def test_a_middleware_may_answer_edit_or_rescue_a_request(crawl):
    assert crawl.found("synthetic мёд") == ["made"] and "/made" not in crawl.sites["site"].paths
    assert crawl.found("polished") == ["edited"]
    assert crawl.found("ResponseDataLossError") == ["dropped"]


def test_a_request_that_a_middleware_returns_stands_for_the_page_and_carries_no_secret_elsewhere(crawl):
    assert sorted(crawl.found("mirrored")) == ["fresh", "replaced"]
    for path in ("/mirror", "/fresh-mirror", "/token"):
        assert asked(crawl.sites["other"], path)
    assert not any({"X-Key", "Cookie"} & set(each.headers) for each in crawl.sites["other"].log if each.path[0] == "/")


def test_a_middleware_may_make_requests_of_its_own_and_add_headers_and_cookies(crawl):
    headers = asked(crawl.sites["site"], "/stamped")
    assert (headers["X-Token"], headers["X-Key"]) == ("t0ken", "keysecret")
    assert headers["Cookie"] == "session=cookiesecret; mine=1"


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("/ignored", "ignored by a downloader middleware not today"),
        ("/local", "not http or https"),
        ("/restless", "keep replacing"),
        ("/buggy", "a user's bug"),
    ],
)
def test_a_middleware_that_refuses_or_fails_costs_only_that_page(crawl, path, words):
    answer = crawl.why(path)
    assert words in f"{answer.reason} {answer.detail}"


def test_scrapys_stock_middlewares_do_not_interfere(crawl):
    paths = [asked.path for asked in crawl.sites["site"].log if asked.headers["X-Key"]]
    assert (paths.count("/robots.txt"), paths.count("/failing"), paths.count("/target")) == (1, 2, 1)
    assert crawl.reason("/moved") == "redirect"
    assert asked(crawl.sites["site"], "/target")["User-Agent"].startswith("sitebee/")


def test_the_downloaders_signals_are_sent(crawl):
    assert "downloaded /target" in crawl.printed


def test_ignored_pages_keep_their_stored_copies_however_many_there_are(crawls):
    pages = {f"/{number}": page(f"Page {number}", f"kept {number}") for number in range(8)}
    site = crawls.serve("site", pages | {"/": page("Home", "", pages), "/new": page("New", "arrival")})
    crawls.crawl(site.url)
    site.pages["/"] = page("Home", "", [*pages, "new"])
    run_project(crawls, "-a", f"url={site.url}", IGNORED=[*pages, "/sitemap.xml"])
    assert (len(crawls.found("kept")), crawls.found("arrival")) == (8, ["new"])


def test_scrapys_http_cache_replays_a_crawl_and_keeps_no_304_and_no_part_of_a_page(crawls):
    site = crawls.serve("site", {"/": page("Home", "front", ["a"]), "/a": redirect("b"), "/b": page("B", "cached")})
    crawls.crawl(site.url)
    cache = ["-s", "HTTPCACHE_ENABLED=1", "-s", f"HTTPCACHE_DIR={crawls.folder / 'cache'}", "-a", f"url={site.url}"]

    def crawl_into(name, *arguments):
        crawls.data = crawls.folder / name
        crawls.scrapy(*cache, *arguments, env={"SITEBEE_DATA": str(crawls.data)})

    crawl_into("data")
    crawl_into("titles", "-a", "titles_only=1", "-a", "depth=0")
    crawl_into("first")
    site.log.clear()
    crawl_into("second")
    assert (sorted(crawls.found("front OR cached")), site.paths) == (["", "b"], [])


def test_the_http_cache_holds_nothing_of_a_site_with_a_login(crawls):
    site, cache = crawls.serve("site", {"/": page("Home", "private")}), crawls.folder / "cache"
    run_project(crawls, "-a", f"url={site.url}", *LOGIN, HTTPCACHE_ENABLED=True, HTTPCACHE_DIR=str(cache))
    assert crawls.found("private") == [""] and not any(path.is_file() for path in cache.rglob("*"))


@pytest.mark.parametrize("how", ["proxy", "request"])
def test_no_middleware_leads_a_submitted_site_to_a_private_address(crawls, how):
    site, other = crawls.serve("site"), crawls.serve("other")
    crawls.run("sites", "add", site.url)
    crawls.update_sites(submitted=True)
    printed = run_project(crawls, middleware=AlwaysElsewhere, succeeds=None, OTHER=other.url, HOW=how)
    assert "a private address" in printed and site.paths == other.paths == []


def test_a_middleware_may_close_the_spider(crawls):
    site = crawls.serve("site", {"/": page("Home", "front", ["closing"])})
    assert "enough: Stopped early" in run_project(crawls, "-a", f"url={site.url}")
