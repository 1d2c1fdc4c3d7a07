import re

from sitebee.indexing.store.schema import runs, sites
from sitebee.indexing.store.site_rows import select_sites
from sitebee.reports.why import why
from sitebee.settings import SitebeeError
from sitebee.settings.options import load_options
from sitebee.web.admin import notices
from sitebee.web.tables import WebStore, sessions
from tests.sitebee.web.conftest import MARKUP
from tests.sitebee.web.owner import change_site, decide, form_token, hits, site_id
from tests.sitebee.web.server import TOKEN, eventually, select, texts
from tests.website import Reply, page, redirect

SWARMS = "https://docs.test/swarms.html"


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
    owner.post("admin", action="sign_out", form_token=form_token(owner.client))
    assert other.get("admin", cookie).status_code == 401


def test_a_session_ends_with_a_new_token_or_with_age(owner, serve):
    assert serve(admin_token="another").get("admin", cookie_of(owner)).status_code == 401
    with WebStore(owner.options) as store, store.write() as db:
        db.execute(sessions.update().values(expires_at=1))
    assert owner.get("admin").status_code == 401


def test_a_change_needs_the_session_its_form_token_and_our_own_origin(owner, serve):
    owner.post("submit", url="new.test")
    form = {"form_token": form_token(owner.client), "site": site_id(owner, "new.test"), "action": "approve"}
    refused = [
        serve(admin_token=TOKEN).post("admin", **form),
        owner.post("admin", **form | {"form_token": "forged"}),
        owner.post("admin", {"Sec-Fetch-Site": "same-site"}, **form),
        owner.post("admin", {"Origin": "http://other.test"}, **form),
        owner.post("admin", **form | {"site": "9" * 30}),
        owner.post("admin", **form | {"site": "1", "action": "reject"}),  # the owner's own site
    ]
    assert [response.status_code for response in refused] == [401, 403, 403, 403, 400, 409]
    assert all("nothing was changed" in refused[at].text.lower() for at in (0, 1, 4, 5))
    assert select(owner.get("admin"), "#pending")
    owner.post("admin", {"Origin": owner.url[:-1]}, **form)
    assert not select(owner.get("admin"), "#pending")


def test_rejecting_an_indexed_site_asks_first(owner):
    change_site(owner, "shop.test", submitted=True)
    reject = {"action": "reject", "site": site_id(owner, "shop.test")}
    assert "deletes 1 page" in decide(owner.client, **reject)
    assert hits(owner, "glass")
    assert "and deleted its 1 page." in decide(owner.client, **reject, confirmed=1)
    assert not hits(owner, "glass") and not select(owner.get("admin"), "#notice")
    assert decide(owner.client, **reject, confirmed=1).endswith("was rejected already. Nothing was changed.")


def test_a_site_is_added_recrawled_and_its_hold_accepted_by_the_next_recrawl(owner, sitebee, website):
    paths = [f"/{n}" for n in range(12)]
    site = website({"/": page("Meadow", "clover", paths)} | {path: page(path, f"clover field{path}") for path in paths})
    assert decide(owner.client, action="add_site", url=site.url) == (
        f"Added {site.url}. No recrawler is running, so it waits for the next “sitebee recrawl”."
    )
    assert "one of your sites already" in decide(owner.client, action="add_site", url=site.host)
    sitebee.run("recrawl")
    this = {"site": site_id(owner, site.host)}
    assert "has no held change" in decide(owner.client, action="accept_hold", confirmed=1, **this)

    site.pages |= dict.fromkeys(paths, Reply(status=404))
    assert "is now due" in decide(owner.client, action="recrawl", **this)
    sitebee.run("recrawl", succeeds=None)
    assert texts(owner.get("admin"), ".sites .health")[0] == "held" and len(hits(owner, "clover", limit=20)) == 13
    question = decide(owner.client, action="accept_hold", **this)
    assert "12 of 13 pages" in question and "press “Accept change”" in question and "--" not in question
    assert "--accept" in sitebee.call("status")
    [cause] = texts(owner.get("admin", {"Accept-Language": "ru"}), ".sites .causes")
    assert "12 из 13 (не найдена: 12)" in cause and not re.search("[a-z]", cause)
    with WebStore(owner.options) as store, store.write() as db:
        db.execute(runs.update().values(causes=None))  # as release 0.2.0 left them
    assert "12 of 13 pages" in texts(owner.get("admin", {"Accept-Language": "ru"}), ".sites [lang=en]")[0]
    failed, broken = (owner.get("admin", view="site", id=this["site"], part=part) for part in ("failed", "broken"))
    assert texts(failed, "#list h2") == ["Failed pages: 12"] and set(texts(broken, ".source")) == {site.url}
    assert "will accept the change" in decide(owner.client, action="accept_hold", confirmed=1, **this)
    sitebee.run("recrawl", succeeds=None)
    assert hits(owner, "clover") == [site.url]
    with WebStore(owner.options) as store, store.read() as db:
        assert not select_sites(db, sites.c.accepts_hold)  # the next outage is held again


def test_a_site_that_is_added_as_private_hides_its_pages_at_once(owner):
    question = decide(owner.client, action="add_site", url="docs.test/notes/1.html", private="on")
    assert "everything under https://docs.test/notes/" in question and "address of one page" in question
    assert "hides 23 pages" in question and hits(owner, "hive")
    decide(owner.client, action="add_site", url="docs.test/notes/", private="on", confirmed=1)
    assert not hits(owner, "hive") and hits(owner, "cardboard")
    assert "Hidden from visitors" in owner.get("admin", why="docs.test/notes/1.html").text
    assert "Hidden from visitors" not in owner.get("admin", why=SWARMS).text


def test_a_page_is_taken_down_after_a_question_and_can_be_let_in_again(owner, sitebee):
    assert f"Take down {SWARMS}?" in decide(owner.client, action="take_down", url=SWARMS)
    assert hits(owner, "cardboard")
    assert "1 page has left the search" in decide(owner.client, action="take_down", url=SWARMS, confirmed=1)
    assert not hits(owner, "cardboard")
    assert texts(owner.get("admin", view="pages"), "#list li div") == [SWARMS]
    assert "may come back" in decide(owner.client, action="let_in", url=SWARMS)
    assert texts(owner.get("admin", why=SWARMS), "#why strong") == ["not crawled yet"]
    assert "is not taken down" in decide(owner.client, action="let_in", url=SWARMS)


def test_a_decision_that_cannot_be_made_says_so(owner):
    refused = [
        ("not a web address", {"action": "add_site", "url": MARKUP}),
        ("not a web address", {"action": "add_site", "url": "file:///tmp/"}),
        ("not a web address", {"action": "take_down", "url": "a\0b c"}),
        ("on none of your sites", {"action": "take_down", "url": "https://elsewhere.test/"}),
        ("has been removed", {"action": "recrawl", "site": 999}),
        ("not in the index", {"action": "pin", "query": "wax", "url": "https://docs.test/none.html"}),
        ("incomplete", {"action": "pin", "query": "?", "url": SWARMS}),
        ("two different words", {"action": "add_synonym", "query": "Wax", "synonym": "wax"}),
        ("two different words", {"action": "add_synonym", "query": "a b c d e", "synonym": "wax"}),
        ("two different words", {"action": "add_synonym", "query": "bees", "synonym": "bee"}),
        *(
            ("not plain words", {"action": "add_synonym", "query": query, "synonym": "wax"})
            for query in ('"bee glue"', "«клей»", "-glue", "glu*", "site:docs.test", "glue OR gum", "title:glue")
        ),
        ("deleted already", {"action": "delete_rule", "rule": 1}),
        ("incomplete", {"action": "other"}),
    ]
    for reason, form in refused:
        notice = decide(owner.client, **form)
        assert reason in notice and notice.endswith("Nothing was changed."), notice


def test_a_decision_that_the_index_cannot_follow_says_how_far_it_got(owner, monkeypatch):
    def fail(store, **how):
        raise SitebeeError("The disk is full.")

    monkeypatch.setattr(notices, "update_for_visitors", fail)
    notice = decide(owner.client, action="take_down", url=SWARMS, confirmed=1)
    assert "is saved, but searches do not show it yet (The disk is full.)" in notice


def test_pins_and_synonyms_reach_every_searcher_until_they_are_deleted(owner, serve, sitebee):
    other = serve()
    assert not hits(other, "qqqq zzzz") and not hits(other, "crate")
    decide(owner.client, action="pin", query="Qqqq  zzzz", url="docs.test/swarms.html#catching")
    decide(owner.client, action="add_synonym", query="crate", synonym="cardboard box")
    decide(owner.client, action="add_synonym", query="蜜罐", synonym="glass")
    [hit] = other.get("api/search", q="qqqq zzzz").json()["hits"]
    assert (hit["url"], hit["anchor"], hit["pinned"]) == (SWARMS, "catching", True)
    assert hits(other, "crate") == hits(other, "crate", typing=1) == [SWARMS]
    assert hits(other, "蜜罐")[0] == "https://shop.test/jars.html"
    assert "there already" in decide(owner.client, action="add_synonym", query="crate", synonym="cardboard box")

    (sitebee.data / "steering.json").unlink()  # as after restoring a backup of the store
    sitebee.run("rebuild")
    assert sitebee.found("crate") == ["swarms.html"]
    for rule in select(owner.get("admin", view="queries"), "[name=rule]::attr(value)").getall():
        decide(owner.client, action="delete_rule", rule=rule)
    assert not hits(other, "qqqq zzzz") and not hits(other, "crate")


def test_what_is_said_of_a_pin_is_true(handbook, serve):
    owner = serve(admin_token=TOKEN, staff_password="a password")
    owner.post("admin", token=f" {TOKEN} ")

    def pin(url, **parameters):
        form = {"form_token": form_token(owner.client), "action": "pin", "query": "skep", "url": url}
        return texts(owner.client.post("admin", params=parameters, data=form, follow_redirects=True), "#notice")[0]

    def steering(query, css):
        return texts(owner.get("admin", view="steer", q=query), css)

    assert pin(SWARMS).endswith("swarms.html first.")
    assert "in place 2" in pin("docs.test/notes/1.html")
    assert "rule the page out" in pin("shop.test/jars.html", filter="site:docs.test")
    decide(owner.client, action="take_down", url=SWARMS, confirmed=1)
    decide(owner.client, action="add_site", url="docs.test/notes/", private="on", confirmed=1)
    gone, private = steering("skep", "#rules .problem")
    assert "does nothing" in gone and "visitors do not see it" in private
    assert [("private" in hit) for hit in steering("skep", "#now li")] == [True, False]

    assert "Neither finds a page" in decide(owner.client, action="add_synonym", query="straw dome", synonym="蜂箱")
    listed = {"Skep?": 3, "skeptic": 0, "old skep": 0, "old straw domes": 1, "straw domestic": 0, "旧蜂箱": 1}
    assert {query: len(steering(query, "#rules li")) for query in listed} == listed


def test_the_owner_sees_health_charts_and_every_query_that_failed(owner):
    owner.get("", q="honey")
    owner.get("", q=f"title:qqqq -{MARKUP}", site="nowhere.test")
    for number in range(30):
        owner.post(f"api/count?q=zzz{number:02}qqq")
    eventually(lambda: "32 in 30 days" in owner.get("admin").text)
    response = owner.get("admin")
    assert texts(response, ".sites .health") == ["ok", "ok"]
    assert select(response, ".chart::attr(aria-label)").getall() == [
        "Searches: 32 in 30 days, 31 found nothing",
        "Crawl runs: 2 in 30 days, 0 went wrong",
    ]
    assert len(select(owner.get("admin", site="SHOP"), ".sites .health")) == 1
    first, second = (owner.get("admin", view="queries", page=number) for number in (1, 2))
    assert len({*texts(first, ".query"), *texts(second, ".query")}) == 31
    assert MARKUP in texts(first, ".query")[0] and texts(first, ".queries .tag") == ["site:nowhere.test"]
    assert not select(first, "[onerror]") and not select(owner.get("admin", view="steer", q=MARKUP), "[onerror]")


def test_a_reported_query_links_to_its_search_with_its_filters(owner):
    owner.post("api/count?q=honey&site=shop.test&event=rest")
    [link] = eventually(lambda: select(owner.get("admin", view="queries", report="no_clicks"), ".query::attr(href)"))
    found = owner.get(link.get()).text
    assert "jars.html" in found and "notes/" not in found
    offer = select(owner.get("admin", view="queries", report="no_clicks"), ".change a::attr(href)").get()
    offered = owner.get(offer).text
    assert "jars.html" in offered and "notes/" not in offered


def test_addresses_are_shown_in_their_own_letters(owner, sitebee):
    sitebee.index({"рой.html": page("Рой", "Пчёлы")}, base="https://пример.test/", name="ru")
    assert "https://пример.test/" in texts(owner.get("admin"), ".sites a")
    assert texts(owner.get("admin", why="https://пример.test/рой.html"), "#why a")[0] == "https://пример.test/рой.html"
    assert owner.get("api/suggest", q="site:при").json()["suggestions"] == ["site:пример.test"]


def test_the_why_lookup_explains_a_url_or_says_that_it_is_none(owner):
    def verdict(url):
        return texts(owner.get("admin", why=url), "#why strong")[0]

    assert verdict(SWARMS) == "indexed"
    assert verdict("https://elsewhere.test/") == "out of scope"
    assert verdict("javascript:\0alert(1)") == "cannot be looked up"


def test_why_knows_the_spellings_of_a_folders_address(sitebee, website):
    links = ["/guide/", "/moved", "/file/index.html", "/both", "/both/"]
    site = website({"/": page("Home", "start", links), "/moved": redirect("/moved/")})
    site.pages |= {
        path: page(path, f"words of {path}") for path in ("/guide/", "/moved/", "/file/index.html", "/both/")
    }
    sitebee.run("crawl", site.url)
    with WebStore(load_options(data=str(sitebee.data))) as store:
        for stored in ("guide/", "moved/", "file/index.html"):
            for ending in ("", "/", "/index.html"):
                answer = why(store, site.url + stored.partition("/")[0] + ending)
                assert (answer.url, answer.indexed, answer.link_count > 0) == (site.url + stored, True, True)
        assert why(store, f"{site.url}index.html").url == site.url
        assert why(store, f"{site.url}both").reason == "not found"


def test_adding_a_known_site_again_says_what_stays_public_or_moves_its_start(owner, sitebee, website):
    site = website(
        {
            "/": page("Meadow", "clover", ["/staff/"]),
            "/staff/": page("Staff", "rota", ["/staff/p1.html", "/staff/p2.html"]),
            "/staff/p1.html": page("One", "payday"),
            "/staff/p2.html": page("Two", "holidays"),
        }
    )
    add, staff = {"action": "add_site", "private": 1, "confirmed": 1}, f"{site.url}staff/"
    decide(owner.client, url=f"{staff}p1.html", **add)
    sitebee.run("recrawl")
    assert "one of your sites already. Nothing" in decide(owner.client, url=f"{staff}p2.html", **add)
    assert "now start at that address" in decide(owner.client, action="add_site", url=staff)
    sitebee.run("recrawl")
    assert f"{staff}p2.html" in sitebee.call("search", "holidays") and not hits(owner, "holidays")

    decide(owner.client, action="add_site", url=site.url)
    said = decide(owner.client, url=f"{site.url}salary.html", **add)
    assert "still public" in said and "Take down" in said and site.url in said
    sitebee.run("recrawl")
    decide(owner.client, action="remove_site", site=site_id(owner, site.host), confirmed=1)
    assert "a recrawl may bring it in" in sitebee.call("why", staff)
