import httpx
import pytest

from sitebee.settings import InputError
from sitebee.settings.options import load_options
from sitebee.web.analytics.popularity import shared_queries
from sitebee.web.analytics.query_reports import report_rows
from sitebee.web.tables import WebStore
from tests.sitebee.web.owner import decide
from tests.sitebee.web.server import TOKEN, select, texts
from tests.website import page

PASSWORD = "пароль for staff"
HEADER = {"X-Forwarded-User": "ann"}
SECRET = {"pay.html": page("Salaries", "Zephyrine earns the most honey.")}
# Every way to a page or to its words.
ROUTES = (
    "?q=earns",
    "?q=zephyrime",
    "?q=zeph&typing=1",
    "api/search?q=earns",
    "api/suggest?q=zeph",
    "api/suggest?q=zeph&format=opensearch",
)


@pytest.fixture
def intranet(handbook, sitebee):
    sitebee.index(SECRET, "--no-public", base="https://staff.test/", name="staff")


def sees_private(server, headers=None):
    """The same on every route."""
    [answer] = {"zephyrine" in server.get(route, headers).text.lower() for route in ROUTES}
    return answer


def test_by_default_nobody_is_staff(intranet, serve):
    server = serve(admin_token=TOKEN)
    server.post("admin", token=TOKEN)
    assert not sees_private(server, HEADER)
    assert server.get("sign-in").status_code == server.post("sign-in", password="").status_code == 404


def test_the_password_opens_private_pages_until_sign_out_or_a_new_password(intranet, serve):
    server = serve(staff_password=PASSWORD)
    assert server.post("sign-in", password="guess").status_code == 401
    assert not sees_private(server) and not sees_private(server, {"Cookie": "sitebee_staff=guess"})
    assert server.post("sign-in?q=earns", password=PASSWORD).headers["location"] == "./?q=earns"
    assert sees_private(server)

    cookie = {"Cookie": f"sitebee_staff={server.client.cookies['sitebee_staff']}"}
    assert sees_private(serve(staff_password=PASSWORD), cookie)
    assert not sees_private(serve(staff_password="new"), cookie) and not sees_private(serve(staff_header="X"), cookie)
    server.post("sign-in", action="sign_out")
    assert not sees_private(server, cookie)


def test_signing_in_from_a_search_leads_back_to_it(intranet, serve):
    form = serve(staff_password=PASSWORD).get("sign-in", {"Referer": "https://search.test/?q=earns&sort=date"})
    assert select(form, "main form::attr(action)").get() == "sign-in?q=earns&sort=date"


def test_guessing_the_password_is_cut_short_and_staff_are_not_the_owner(intranet, serve):
    server = serve(staff_password=PASSWORD, admin_token=TOKEN)
    assert [server.post("sign-in", password=n, visitor=2).status_code for n in range(11)] == [401] * 10 + [429]
    assert server.post("sign-in", {"Origin": "https://other.test"}, password=PASSWORD).status_code == 403
    session = server.post("sign-in", password=PASSWORD).cookies["sitebee_staff"]
    assert server.get("admin", {"Cookie": f"sitebee_admin={session}"}).status_code == 401


def test_the_header_counts_only_from_a_trusted_proxy(intranet, serve):
    server = serve(staff_header="X-Forwarded-User")
    assert sees_private(server, HEADER)
    assert not sees_private(server) and not sees_private(server, {"X-Forwarded-User": ""})
    twice = [("X-Forwarded-User", "eve"), ("X-Forwarded-User", "")]
    assert server.client.get("api/search?q=earns", headers=twice).json()["total"] == 0

    claims = HEADER | {"X-Forwarded-For": "192.0.2.7"}
    for proxies in (["192.0.2.0/24"], ["*"]):
        assert not sees_private(serve(staff_header="X-Forwarded-User", trusted_proxies=proxies), claims)
    with httpx.Client(transport=httpx.HTTPTransport(local_address="127.0.0.2")) as stranger:
        found = stranger.get(f"{server.url}api/search?q=earns", headers=HEADER | {"X-Forwarded-For": "127.0.0.1"})
    assert found.json()["total"] == 0


def test_the_header_may_need_a_value(intranet, serve):
    server = serve(staff_header="X-Staff: open sesame")
    assert sees_private(server, {"X-Staff": "open sesame"}) and not sees_private(server, {"X-Staff": "yes"})
    assert "sesame" not in str(server.get("").headers)


def test_no_cache_keeps_what_staff_see(intranet, serve):
    server = serve(staff_header="X-Forwarded-User")
    for route in (*ROUTES, "", "api/popular", "api/search?limit=x"):
        assert server.get(route, HEADER).headers["cache-control"] == "private, no-store"
        assert "Cookie, X-Forwarded-User" in server.get(route).headers["vary"]


def test_only_a_staff_origin_reads_private_pages_from_another_site(intranet, serve):
    server = serve(staff_header="X-Forwarded-User", allowed_origins=["*"], staff_origins=["https://wiki.test"])

    def ask(origin, **more):
        answer = server.get("api/search", HEADER | {"Origin": origin} | more, q="earns")
        return answer.json()["total"], answer.headers.get("access-control-allow-credentials")

    assert ask("https://wiki.test", **{"Sec-Fetch-Site": "same-site"}) == (1, "true")
    assert ask("https://blog.test", **{"Sec-Fetch-Site": "same-site"}) == ask("http://blog.test") == (0, None)
    assert ask("null") == (0, None)
    by_link = HEADER | {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert "Salaries" in server.get("?q=earns", by_link).text


def test_assistants_and_health_checks_get_the_public_pages_only(intranet, serve):
    server = serve(staff_header="X-Forwarded-User")
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    call["params"] = {"name": "search", "arguments": {"query": "honey", "limit": 30}}
    answer = server.client.post("mcp", json=call, headers=HEADER | {"Accept": "application/json, text/event-stream"})
    assert "docs.test" in answer.text and "staff.test" not in answer.text
    assert server.get("healthz", HEADER).json() == server.get("healthz").json()


def test_no_pin_synonym_or_count_shows_a_visitor_a_private_page(intranet, serve):
    server = serve(staff_header="X-Forwarded-User", admin_token=TOKEN)
    server.post("admin", token=TOKEN)
    decide(server.client, action="pin", query="qqqq", url="https://staff.test/pay.html")
    decide(server.client, action="add_synonym", query="wwww", synonym="zephyrine")
    searches = ("?q=qqqq", "api/search?q=qqqq", "api/search?q=wwww", "?q=honey", "api/search?q=honey&facets=1")
    assert all("staff.test" in server.get(route, HEADER).text for route in searches)
    # By now every cache that staff could fill is full.
    for route in (*searches, "", "api/popular", "api/suggest?q=site:st", "opensearch.xml", "openapi.json", "submit"):
        answer = server.get(route)
        assert answer.status_code == 200 and "staff.test" not in answer.text, route


def test_what_staff_search_for_is_reported_but_never_popular(intranet, serve):
    server = serve(staff_header="X-Forwarded-User")
    for visitor in (1, 2, 3):
        server.get("", HEADER, visitor, q="colony")
        server.post("api/count?q=zephyrine", HEADER, visitor)
    server.stop()
    with WebStore(server.options) as store:
        assert not shared_queries(store, 10) and not report_rows(store, "no_results")
        assert {row.query for row in report_rows(store, "top")} == {"colony", "zephyrine"}


@pytest.mark.parametrize("backend", ["local", "postgres and opensearch"])
def test_staff_see_neither_a_folders_place_nor_a_seeds_secret(sitebee, use, serve, website, backend):
    use(backend)
    seed = "/?token=k3Jx9QmZ7pLw"
    sitebee.run("index", sitebee.write(SECRET), "--no-public")
    sitebee.run("crawl", website({seed: page("Wiki", "Honey on the wiki.")}).origin + seed, "--no-public")
    server = serve(staff_header="X-Forwarded-User")
    assert server.get("api/search", HEADER, q="honey").json()["total"] == 2
    for route in ("?q=honey", "api/search?q=honey", "api/suggest?q=path:/", "api/suggest?q=k3j"):
        assert not [
            word for word in ("k3jx", sitebee.folder.name[:12]) if word in server.get(route, HEADER).text.lower()
        ]


def test_a_search_with_only_private_pages_asks_for_a_sign_in(sitebee, serve):
    sitebee.index(SECRET, "--no-public")
    assert "SITEBEE_STAFF_PASSWORD" in serve().get("").text
    assert "This search is for staff" in serve(staff_header="X-Forwarded-User").get("").text
    response = serve(staff_password=PASSWORD).get("?q=earns")
    assert (response.status_code, texts(response, "h1")) == (401, ["Staff sign-in"])
    assert select(response, "main form::attr(action)").get() == "sign-in?q=earns"


def test_options_that_would_open_too_much_are_refused():
    for options in ({"staff_origins": ["*"]}, {"staff_password": "a", "admin_token": "a"}, {"staff_header": "X Y"}):
        with pytest.raises(InputError, match=next(iter(options))):
            load_options(**options)
