"""The pages as the server sends them, with no JavaScript."""

import re
import shutil
import subprocess
from urllib.parse import urljoin

import pytest
from starlette.applications import Starlette
from starlette.routing import Mount

from sitebee.web.wording import LANGUAGES, preferred_language, wording_in
from tests.benchmarks.measure import free_port, wait_for_port
from tests.conftest import require
from tests.web.conftest import MARKUP
from tests.web.server import TOKEN, select, texts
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
    assert texts(follow(server, narrowed, ".facets [aria-current]"), "#summary") == ["25 results"]


def test_a_typo_gets_did_you_mean(server):
    response = server.get("", q="cardbord")
    assert texts(response, ".note")[0].startswith("Did you mean cardboard?")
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
