from concurrent.futures import ThreadPoolExecutor

import pytest

from sitebee.indexing.store.schema import sites
from sitebee.indexing.store.site_rows import ACTIVE, REJECTED, select_sites
from sitebee.indexing.store.sites import add_sites, find_site, new_site, set_state
from sitebee.indexing.urls.ip_ranges import is_public
from sitebee.indexing.urls.scope import parse_seed
from sitebee.settings.options import load_options
from sitebee.settings.site_options import LISTED_SITE_LIMITS, SUBMITTED_SITE_LIMITS, SiteOptions
from sitebee.web.tables import WebStore
from tests.sitebee.web.admin.conftest import STAND_IN
from tests.sitebee.web.server import texts
from tests.website import page, redirect


def state(server, url):
    return texts(server.get("submit", url=url), ".state h2")


def submitted(server):
    with WebStore(server.options) as store, store.read() as db:
        return select_sites(db, sites.c.submitted)


def test_a_proposed_site_is_crawled_only_after_approval(serve, sitebee, website, recrawl):
    server, site = serve(), website({"/": page("Meadow", "clover")}, host=STAND_IN)
    assert server.post("submit", url=site.url).status_code == 303
    recrawl()
    assert (state(server, site.url), site.log) == (["Waiting for approval"], [])
    sitebee.run("sites", "approve", site.url)
    assert state(server, site.url) == ["Accepted, and waiting to be crawled"]
    recrawl()
    assert state(server, site.url) == ["In the index, with 1 page"]
    assert server.get("api/search", q="clover").json()["total"] == 1
    assert submitted(server)[0].given_options == SUBMITTED_SITE_LIMITS


def test_the_submitter_learns_that_robots_txt_forbids_us(serve, website, recrawl):
    server = serve(auto_approve=True)
    site = website({"/": page("Meadow", "clover"), "/robots.txt": "User-agent: *\nDisallow: /"}, host=STAND_IN)
    server.post("submit", url=site.url)
    recrawl()
    assert state(server, site.url) == ["Your robots.txt forbids us"]


def test_a_noindex_home_page_is_not_blamed_on_robots_txt(serve, website, recrawl):
    server, home = serve(auto_approve=True), page("Home", "", ["/cart"], '<meta name="robots" content="noindex">')
    pages = {"/": redirect("/en/"), "/en/": home, "/robots.txt": "User-agent: *\nDisallow: /cart"}
    site = website(pages, host=STAND_IN)
    server.post("submit", url=site.url)
    recrawl()
    assert state(server, site.url) == ["Your start page asks not to be indexed"]


def test_the_first_proposal_does_not_fix_where_a_site_starts(serve, sitebee, website, recrawl):
    server = serve(auto_approve=True)
    site = website({"/": page("Meadow", "clover")}, host=STAND_IN)
    without_index = website({"/docs/intro.html": page("Intro", "thyme")}, host=STAND_IN)
    for url in (f"{site.url}gone.html?from=me", f"{without_index.url}docs/intro.html"):
        server.post("submit", url=url)
    recrawl()
    assert sitebee.found("clover") == [""]
    assert state(server, f"{without_index.url}docs/") == ["We could not read any page"]

    for url in (f"{site.url}other.html", f"{without_index.url}docs/intro.html"):
        server.post("submit", url=url)
    assert [each.url for each in submitted(server)] == [site.url, f"{without_index.url}docs/intro.html"]
    recrawl()
    assert sitebee.found("thyme") == ["docs/intro.html"]


def test_a_site_that_is_approved_again_starts_afresh(serve, sitebee, website, recrawl):
    server, site = serve(auto_approve=True), website({"/": page("Meadow", "clover")}, host=STAND_IN)
    server.post("submit", url=site.url)
    recrawl()
    with WebStore(server.options) as store:
        for verdict in (REJECTED, ACTIVE):
            set_state(store, submitted(server)[0], verdict)
    assert state(server, site.url) == ["Accepted, and waiting to be crawled"]


def test_a_proposal_that_the_owner_takes_over_loses_the_visitors_limits_and_address(server):
    for url in ("http://www.new.test/", "listed.test"):
        server.post("submit", url=url)
    with WebStore(server.options) as store:
        add_sites(store, [parse_seed("new.test")], {"depth": 9})
        add_sites(store, [parse_seed("listed.test")], {}, LISTED_SITE_LIMITS)
        own, listed = find_site(store, "new.test"), find_site(store, "listed.test")
    assert (own.url, own.state, own.options) == ("https://new.test/", ACTIVE, SiteOptions(depth=9))
    assert listed.options == SiteOptions(**LISTED_SITE_LIMITS)


def test_an_imported_list_does_not_revive_a_rejected_site(server, sitebee):
    server.post("submit", url="spam.test")
    sitebee.run("sites", "reject", "spam.test")
    (sitebee.folder / "list.txt").write_text("www.spam.test\nfine.test\n")
    printed = sitebee.run("sites", "import", "list.txt")
    assert "spam.test/ was rejected, and stays so" in printed and "Registered 1 site" in printed
    assert state(server, "spam.test") == ["Not accepted"]


def test_a_submitted_site_cannot_redirect_us_to_a_private_address(serve, website, recrawl):
    server, inner = serve(auto_approve=True), website({"/": page("Inner", "secret")})
    by_robots = website({"/robots.txt": redirect(f"{inner.url}robots.txt")}, host=STAND_IN)
    by_page = website({"/": redirect(inner.url), "/robots.txt": f"Sitemap: {inner.url}map.xml"}, host=STAND_IN)
    for site in (by_robots, by_page):
        server.post("submit", url=site.url)
    recrawl()
    assert by_robots.log and "/" in by_page.paths and not inner.log
    assert state(server, by_robots.url) == ["We could not read any page"]


def test_the_crawler_refuses_a_private_literal_or_dns_answer_unless_the_site_is_the_owners(sitebee, website):
    inner, owners = website({"/": page("Inner", "secret")}), website({"/": page("Intranet", "canteen")})
    seeds = [parse_seed(f"http://{host}:{inner.port}/") for host in ("127.0.0.1", "localhost", "name.localhost")]
    with WebStore(load_options(data=str(sitebee.data)), create=True) as store:
        add_sites(store, [parse_seed(owners.url)], {})
        with store.write() as db:
            db.execute(sites.insert(), [new_site(seed.key, seed.url, {}, submitted=True) for seed in seeds])
    assert sitebee.run("recrawl", succeeds=None).count("private address") == 3
    assert not inner.log and sitebee.found("canteen") == [""]


def test_only_addresses_on_the_public_internet_are_public():
    private = (
        "127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 :: ::1 fe80::1 fd00::1"
    )
    wrapped = "::ffff:127.0.0.1 64:ff9b::a00:1 2002:7f00:1:: name"
    assert not list(filter(is_public, f"{private} {wrapped}".split()))
    assert all(map(is_public, ["93.184.216.34", "2606:2800::1", "::ffff:93.184.216.34"]))


def test_what_is_no_public_web_address_is_refused_with_a_reason(server):
    local = ["127.0.0.1", "http://[::1]/", "localhost:81", "a.localhost", "http://2130706433/", "0x7f.1", "127.1"]
    malformed = ["", "word", "javascript:alert(1)", "file:///tmp/", "ftp://a.test/", "http://u:p@a.test/", "http://["]
    for urls, reason in ((local, "public internet"), ([*malformed, "a.test/" + "x" * 600], "not a web address")):
        for url in urls:
            response = server.post("submit", url=url)
            assert response.status_code == 400 and reason in texts(response, ".problem")[0], url
    assert not submitted(server)


def test_another_spelling_or_a_part_of_a_known_site_is_a_duplicate(server):
    server.post("submit", url="https://new.test/")
    for url in ("NEW.test", "http://www.new.test/index.html", "new.test/blog/", "docs.test/notes/"):
        assert "We know this site already" in server.get(server.post("submit", url=url).headers["location"]).text
    assert [site.url for site in submitted(server)] == ["https://new.test/"]


def test_a_rejected_site_stays_rejected(handbook, serve, sitebee):
    serve().post("submit", url="new.test")
    sitebee.run("sites", "reject", "new.test")
    server = serve(auto_approve=True)
    server.post("submit", url="new.test")
    assert state(server, "new.test") == ["Not accepted"]


def test_a_visitors_limit_holds_across_nodes_and_under_a_rush(handbook, serve):
    nodes = [serve(submissions_per_day=3), serve(submissions_per_day=3)]
    with ThreadPoolExecutor(8) as threads:
        answers = threads.map(lambda n: nodes[n % 2].post("submit", url=f"site{n}.test").status_code, range(8))
        assert sorted(answers) == [303] * 3 + [429] * 5
    assert nodes[0].post("submit", url="other.test", visitor=2).status_code == 303


@pytest.mark.parametrize("auto_approve", [False, True])
def test_the_queue_has_a_cap(handbook, serve, auto_approve):
    server = serve(max_pending=2, auto_approve=auto_approve)
    answers = [server.post("submit", url=f"site{n}.test", visitor=n) for n in range(3)]
    assert [answer.status_code for answer in answers] == [303, 303, 429]
    assert "Too many sites are waiting" in answers[2].text


def test_a_private_site_looks_like_one_that_we_have_never_heard_of(server):
    with WebStore(server.options) as store:
        add_sites(store, [parse_seed("https://staff.test/")], {"auth_env": "STAFF_LOGIN"})

    def story(host):
        seen = [server.get("submit", url=host)]
        for url in (f"{host}/wiki/", host, host, f"{host}/news/"):
            seen.append(server.get(server.post("submit", url=url).headers["location"]))
        return [response.text.replace(host, "HOST") for response in seen]

    assert story("staff.test") == story("stranger.test")
    assert {site.host for site in submitted(server)} == {"stranger.test"}


def test_a_form_from_another_site_or_of_absurd_size_is_refused(server):
    assert server.post("submit", {"Origin": "https://other.test"}, url="new.test").status_code == 403
    assert server.post("submit", url="x" * 20_000).status_code == 413
    broken = server.client.post(
        "submit", content=b"\xff--", headers={"Content-Type": "multipart/form-data; boundary=b"}
    )
    assert broken.status_code == 400
    assert not submitted(server)


def test_submissions_can_be_turned_off(handbook, serve):
    server = serve(submissions_per_day=0)
    assert server.post("submit", url="new.test").status_code == 404
    assert "submit" not in server.get("").text
