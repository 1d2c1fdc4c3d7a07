import pytest

from sitebee.indexing.store.schema import sites
from sitebee.web.tables import WebStore, admin_sessions
from tests.web.conftest import MARKUP
from tests.web.server import TOKEN, eventually, select, texts


@pytest.fixture
def owner(handbook, serve):
    """A server whose client is signed in."""
    server = serve(admin_token=TOKEN)
    server.post("admin", token=TOKEN)
    return server


def form_of(server, css):
    return {field.attrib["name"]: field.attrib["value"] for field in select(server.get("admin"), f"{css} input")}


def cookie_of(server):
    return {"Cookie": f"sitebee_admin={server.client.cookies['sitebee_admin']}"}


def test_admin_is_off_until_a_token_is_set(server):
    assert server.get("admin").status_code == server.post("admin", token="").status_code == 404


def test_a_wrong_token_shows_nothing_and_guessing_is_cut_short(handbook, serve):
    server = serve(admin_token=TOKEN)
    assert "docs.test" not in server.get("admin").text
    assert [server.post("admin", token=f"ключ {n}").status_code for n in range(11)] == [401] * 10 + [429]
    assert server.post("admin", token=TOKEN).status_code == 429
    cookie = server.post("admin", {"X-Forwarded-Proto": "https"}, token=TOKEN, visitor=2).headers["set-cookie"]
    assert {"HttpOnly", "SameSite=strict", "Secure"} <= set(cookie.split("; "))


def test_a_session_holds_on_any_node_until_sign_out(owner, serve):
    cookie, other = cookie_of(owner), serve(admin_token=TOKEN)
    assert other.get("admin", cookie).status_code == 200
    owner.post("admin", action="sign_out", **form_of(owner, "header"))
    assert other.get("admin", cookie).status_code == 401


def test_a_session_ends_with_a_new_token_or_with_age(owner, serve):
    assert serve(admin_token="another").get("admin", cookie_of(owner)).status_code == 401
    with WebStore(owner.options) as store, store.write() as db:
        db.execute(admin_sessions.update().values(expires_at=1))
    assert owner.get("admin").status_code == 401


def test_a_change_needs_the_session_its_form_token_and_our_own_origin(owner, serve):
    owner.post("submit", url="new.test")
    form = form_of(owner, "#pending") | {"action": "approve"}
    refused = [
        serve(admin_token=TOKEN).post("admin", **form),
        owner.post("admin", **form | {"form_token": "forged"}),
        owner.post("admin", {"Sec-Fetch-Site": "same-site"}, **form),
        owner.post("admin", {"Origin": "http://other.test"}, **form),
        owner.post("admin", **form | {"site": "9" * 30}),
        owner.post("admin", **form | {"site": "1", "action": "reject"}),  # the owner's own site
    ]
    assert [response.status_code for response in refused] == [401, 403, 403, 403, 400, 404]
    assert select(owner.get("admin"), "#pending")
    owner.post("admin", {"Origin": owner.url[:-1]}, **form)
    assert not select(owner.get("admin"), "#pending")


def test_rejecting_a_crawled_site_takes_its_pages_out_of_search(owner):
    with WebStore(owner.options) as store, store.write() as db:
        db.execute(sites.update().where(sites.c.host == "shop.test").values(submitted=True))
    owner.post("admin", action="reject", **form_of(owner, "#sites"))
    assert owner.get("api/search", q="honey", site="shop.test").json()["total"] == 0


def test_the_owner_sees_health_charts_and_queries_with_no_results(owner):
    owner.get("", q="honey")
    owner.get("", q=f"title:qqqq -{MARKUP} site:nowhere.test")
    eventually(lambda: "2 searches" in owner.get("admin").text)
    response = owner.get("admin")
    assert texts(response, "#sites .health") == ["ok", "ok"]
    assert select(response, ".chart::attr(aria-label)").getall() == [
        "Searches by day: 2 searches, of which 1 found nothing",
        "Crawl runs by day: 2 runs, of which 0 went wrong",
    ]
    assert MARKUP in texts(response, "section:contains('Queries with no results') td")[0]
    assert not select(response, "[onerror]")


def test_the_why_lookup_explains_a_url_or_says_that_it_is_none(owner):
    def verdict(url):
        return texts(owner.get("admin", why=url), "#why strong")[0]

    assert verdict("https://docs.test/swarms.html") == "indexed"
    assert verdict("https://elsewhere.test/") == "out of scope"
    assert verdict("javascript:\0alert(1)") == "cannot be looked up"
