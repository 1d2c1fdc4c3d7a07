"""The pages as the server sends them, with no JavaScript."""

import re
import shutil
import subprocess
from urllib.parse import urljoin

import pytest
from parsel import Selector
from starlette.applications import Starlette
from starlette.routing import Mount

from sitebee import add_records
from sitebee.indexing.engines import IndexUnavailable
from sitebee.web.display import text_html, url_steps
from sitebee.web.wording import LANGUAGES, preferred_language, wording_in
from tests.conftest import require
from tests.servers import free_port, wait_for_port
from tests.sitebee.web.conftest import MARKUP
from tests.sitebee.web.server import TOKEN, select, texts
from tests.website import page


def follow(server, response, css):
    return server.get(urljoin(str(response.url), select(response, css).attrib["href"]))


def test_a_hit_has_a_highlighted_snippet_and_links_to_its_section(server):
    response = server.get("", q="cardboard")
    assert texts(response, ".snippet mark") == ["cardboard"]
    assert select(response, ".hit").attrib["href"] == "https://docs.test/swarms.html#catching"


def test_paging_goes_through_every_hit_once(server):
    response = server.get("", q="honey")
    titles = texts(response, ".hit")
    while select(response, "[rel=next]"):
        response = follow(server, response, "[rel=next]")
        titles += texts(response, ".hit")
    assert len(titles) == len(set(titles)) == 25


def test_a_page_past_the_end_is_a_404_with_a_way_back(server):
    response = server.get("", q="honey", page=4)
    assert response.status_code == 404
    assert len(texts(follow(server, response, ".note a"), ".hit")) == 10


def test_a_facet_can_be_chosen_and_taken_off_again(server):
    narrowed = follow(server, server.get("", q="honey"), ".facets a[href*='language=zh']")
    assert texts(narrowed, ".hit") == ["蜂蜜的保存"]
    assert texts(follow(server, narrowed, ".chosen"), "#summary") == ["25 results"]


def test_a_typo_is_corrected_and_the_page_says_so(server):
    response = server.get("", q="cardbord")
    assert texts(response, ".note") == ["Showing results for cardboard"]
    assert texts(response, ".hit") == ["Swarms"]


def test_finding_nothing_under_a_filter_offers_to_drop_it(server):
    response = server.get("", q="cardboard", site="shop.test")
    assert texts(response, "#summary") == ["Nothing found for “cardboard”"]
    assert texts(follow(server, response, ".nothing p a"), ".hit") == ["Swarms"]


def test_markup_in_pages_and_parameters_stays_text(server):
    assert texts(server.get("", q="ignore"), ".hit") == [f"Tags {MARKUP}"]
    hostile = f'"></title>{MARKUP}'
    for path, name in (("", "q"), ("submit", "url")):
        assert not select(server.get(path, **{name: hostile}), "[onerror]")
    assert not select(server.get("", q="honey", site=hostile), "[onerror]")
    assert not select(server.get("", sort=hostile), "[onerror]")


def test_a_local_file_is_shown_but_not_linked(serve, sitebee):
    sitebee.run("index", sitebee.write({"a.html": page("Wax", "comb")}))
    response = serve().get("", q="comb")
    assert texts(response, ".hits h2") == ["Wax"]
    assert not select(response, "a[href^=file]")


def test_the_page_speaks_the_browsers_language(server):
    def summary(language):
        return texts(server.get("", {"Accept-Language": language}, q="honey"), "#summary")[0]

    assert list(map(summary, ["zh-CN,zh;q=0.9", "ru", "fr"])) == ["25 条结果", "25 результатов", "25 results"]


@pytest.mark.parametrize(
    ("header", "language"),
    [("de, ru;q=0.8, en;q=0.5", "ru"), ("en;q=0.1,zh-Hant-TW", "zh"), ("ru;q=0", "en"), ("ru;q=x,,;", "en")],
)
def test_the_most_wanted_language_that_we_have_is_chosen(header, language):
    assert preferred_language(header) == language


def test_russian_counts_take_their_proper_forms():
    endings = [wording_in("ru")("results", count).partition("результат")[2] for count in (1, 3, 5, 11, 21, 112)]
    assert endings == ["", "а", "ов", "ов", "", "ов"]


def test_every_language_has_every_message_with_the_same_blanks():
    def blanks(language):
        return {name: set(re.findall(r"{\w+}", str(text))) for name, text in wording_in(language).messages.items()}

    assert all(blanks(language) == blanks("en") for language in LANGUAGES)


def assert_all_works_under(server, home):
    response = server.get(home, q="honey")
    links = select(response, "[href], [src], [action]").xpath("@href | @src | @action").getall()
    for url in {urljoin(home, link) for link in links if "://" not in link}:
        assert url.startswith(home) and server.get(url).status_code == 200, url
    assert f'template="{home}?q=' in server.get(f"{home}opensearch.xml").text
    assert "error" in server.get(f"{home}api/search?page=0").json()
    for path, form in (("submit", {"url": "new.test"}), ("admin", {"token": TOKEN})):
        location = urljoin(home, server.post(home + path, **form).headers["location"])
        assert location.startswith(home + path) and server.get(location).status_code == 200


def test_the_app_can_be_mounted_in_another(handbook, serve):
    server = serve(wrap=lambda app: Starlette(routes=[Mount("/site/search", app)]), admin_token=TOKEN)
    assert_all_works_under(server, f"{server.url}site/search/")


def test_the_app_works_behind_nginx_under_a_sub_path(handbook, serve, tmp_path):
    nginx, port = require(shutil.which("nginx") or shutil.which("/usr/sbin/nginx"), "nginx"), free_port()
    home = f"http://127.0.0.1:{port}/find/"
    server = serve(public_url=home, admin_token=TOKEN)
    scratch = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (tmp_path / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid pid; events {{}}
        http {{
            access_log off; {scratch}
            server {{ listen 127.0.0.1:{port}; location /find/ {{ proxy_pass {server.url}; }} }}
        }}""")
    with subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "errors"]) as proxy:
        try:
            wait_for_port(port)
            assert_all_works_under(server, home)
        finally:
            proxy.terminate()


def test_a_hit_shows_the_title_of_its_section(server):
    assert texts(server.get("", q="cardboard"), ".place") == ["Catching one"]


def test_enter_keeps_what_typing_found(server):
    for query, title in (("cardb", "Swarms"), ("cardboard bo", "Swarms"), ("honey site:sh", "Jars")):
        response = server.get("", q=query)
        assert (texts(response, ".hit"), texts(response, ".partial")) == ([title], []), query


def test_hits_are_shown_even_if_completions_fail(server, monkeypatch):
    def fail(*_):
        raise IndexUnavailable("gone")

    monkeypatch.setattr(server.backend.suggestions, "completions", fail)
    assert texts(server.get("api/panel", q="cardb", typing=1, dialog=1), ".hit") == ["Swarms"]


def test_newest_is_offered_if_any_hit_has_a_date_and_explains_its_total(serve, sitebee):
    records = [{"url": f"https://a.test/{n}", "title": "Wax comb", "text": f"Wax comb {n}"} for n in range(10)]
    records += [
        {"url": "https://a.test/dated", "title": "Old", "text": "comb, then much else, then wax", "date": "2020-01-01"}
    ]
    records += [
        {"url": "https://a.test/half", "title": "Half", "text": "wax"},
        {"url": "https://a.test/other", "title": "Other", "text": "comb"},
    ]
    add_records("notes", records, data=sitebee.data)
    server = serve()
    response = server.get("", q="wax comb")
    assert (texts(response, "#summary"), texts(response, "time")) == (["13 results · 2 lack a word"], [])
    newest = follow(server, response, ".order a[href*=date]")
    assert texts(newest, ".note") == ["“Newest” leaves out 2 results that lack some of the words."]
    assert select(newest, "input[name=sort]").attrib["value"] == "date"


def test_addresses_are_shown_in_their_own_letters(serve, sitebee):
    sitebee.index({"рой/мёд.html": page("Мёд", "воск")}, base="https://пчела.рф/")
    response = serve().get("", q="воск", site="пчела.рф".encode("idna").decode())
    assert texts(response, ".trail bdi") == ["пчела.рф", "рой", "мёд.html"]
    assert texts(response, ".chosen b") == ["пчела.рф"]
    assert url_steps("https://xn--0.test/%FF/%0Aa") == ["xn--0.test", "%FF", "a"]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (
            "Call json.dumps(obj, f(x)) or send_file with --no-verify.",
            ["json.dumps(obj, f(x))", "send_file", "--no-verify"],
        ),
        ("Use std::vector, getElementById and <b>(x).", ["std::vector", "getElementById"]),
        ("Then await task.run() self.done = is_done", ["await task.run() self.done = is_done"]),
        ("The page(s), e.g. on an iPhone (or macOS), i.e. in the U.S. at 3.14 -- with JavaScript.", []),
    ],
)
def test_code_is_told_from_prose(text, code):
    shown = Selector(text_html(text, ((5, 12),)))
    assert [node.xpath("string()").get() for node in shown.css("code")] == code
    assert (shown.xpath("string()").get(), "".join(shown.css("mark::text").getall())) == (text, text[5:12])


def test_a_documentation_hit_has_no_card_and_its_other_versions_keep_the_anchor(manual):
    response = manual.server.get("", q="cardboard box")
    assert select(response, ".other").attrib["href"] == f"{manual.site.url}v1/swarms.html#catching"
    assert not select(manual.server.get("", q="honey buckfast"), ".pictured, .offer, .details")


def test_a_pinned_page_lacks_no_word(handbook, serve):
    server = serve(pins={"glass cardboard": "https://docs.test/notes/1.html", "zzz": "https://shop.test/jars.html"})
    alone, among = server.get("", q="zzz"), server.get("", q="glass cardboard")
    assert (texts(alone, ".hit"), texts(alone, ".partial, .missing")) == (["Jars"], [])
    assert [bool(row.css(".missing")) for row in select(among, ".hits .row")] == [False, True, True]
    assert texts(among, ".partial") == [] and texts(among, ".hits li")[1] == "With only some of the words"


def test_counts_hold_for_a_half_typed_name_and_versions_of_two_sites_do_not_mix(serve, sitebee):
    def record(site, n, text, version):
        return {"url": f"https://{site}/{n}", "title": f"Page {n}", "text": text, "fields": {"version": version}}

    records = [record("a.test", n, f"Read request.form in step{n}.", "1") for n in range(3)]
    records += [record("a.test", n, f"A request in any form, for step{n}.", "2") for n in range(3, 5)]
    records += [record("a.test", n, f"Any request for step{n}.", "2") for n in range(5, 12)]
    records += [record("b.test", n, f"Send the request, step{n}.", str(n)) for n in (1, 7)]
    add_records("manuals", records, data=sitebee.data)
    server = serve()
    typed = server.get("", q="request.fo", typing=1, site="a.test")
    for version in "12":
        link = f".choice[data-key='version:{version}']"
        assert len(texts(follow(server, typed, link), ".hit")) == int(texts(typed, f"{link} .count")[0])
    mixed = server.get("", q="request")
    assert texts(mixed, ".facets h2") == ["Site"]
    assert texts(follow(server, mixed, "[data-key='site:b.test']"), "[data-key^=version] .value") == ["1", "7"]
