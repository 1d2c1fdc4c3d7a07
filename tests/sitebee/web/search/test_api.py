import json
from urllib.parse import urljoin
from xml.etree import ElementTree

import pytest
from protego import Protego

from sitebee.indexing.indexer import update_index
from sitebee.indexing.store.changes import record_site
from sitebee.indexing.store.schema import sites
from sitebee.indexing.store.sites import find_site
from sitebee.settings import InputError
from sitebee.settings.options import load_options
from sitebee.web.tables import WebStore
from tests.sitebee.web.server import eventually
from tests.website import page


def test_the_api_returns_what_the_command_line_does(server, sitebee):
    answer = server.get("api/search", q="cardboard box").json()
    assert answer == sitebee.json("search", "cardboard box")
    assert answer["hits"][0]["anchor"] == "catching"


def test_facets_are_counted_and_each_narrows_a_search(server):
    def total(**filters):
        return server.get("api/search", q="honey", **filters).json()["total"]

    facets = server.get("api/search", q="honey", facets="true").json()["facets"]
    assert facets["site"] == {"docs.test": 24, "shop.test": 1}
    assert (total(site="shop.test"), total(language="zh"), total(type="pdf"), total(type="html")) == (1, 1, 0, 25)


def test_a_filter_stays_out_of_the_query_and_its_correction(server):
    answer = server.get("api/search", q="cardbord", language="en").json()
    assert (answer["query"], answer["suggestion"]) == ("cardbord", "cardboard")


def test_while_typing_an_unfinished_word_finds_pages(server):
    assert server.get("api/search", q="ca").json()["total"] == 0
    answer = server.get("api/search", q="cardboard bo", typing=1).json()
    assert (answer["query"], [hit["title"] for hit in answer["hits"]]) == ("cardboard bo", ["Swarms"])
    assert answer["hits"][0]["complete"]


def test_suggestions_finish_the_last_word(server):
    assert server.get("api/suggest", q="big card").json()["suggestions"] == ["big cardboard"]


def test_half_typed_names_and_filters_find_pages_while_typing(server):
    for typed, meant, total in (("honey site:sh", "honey site:shop.test", 1), ("cardboard.b", "cardboard.box", 1)):
        answer = server.get("api/search", q=typed, typing=1).json()
        assert (answer["suggestion"], answer["total"]) == (meant, total)


def test_completions_and_popular_queries_keep_within_the_filters(server, serve):
    for visitor in range(3):
        for query in ("glass", "cardboard", "cardb"):
            server.get("api/search", q=query, visitor=visitor)
    server.stop()
    server = serve()

    def popular(site):
        return [entry["query"] for entry in server.get("api/popular", site=site).json()["queries"]]

    assert (eventually(lambda: popular("shop.test")), popular("docs.test")) == (["glass"], ["cardboard"])
    offers = [server.get("api/suggest", q="g", site=site).json()["suggestions"] for site in ("shop.test", "docs.test")]
    assert offers == [["glass"], ["gave"]]


def test_bad_parameters_get_a_400_that_names_the_problem(server):
    wrong = ["page=0", "page=-1", "page=x", "page=" + "9" * 5000, "page=1001", "limit=0", "limit=1001", "limit=1.5"]
    wrong += ["sort=up", "facets=maybe", "language=a+b", "type=%00", "q=" + "a" * 2001, "page=nan", "page=1e99"]
    wrong += ["filter=after:soon"]
    for parameter in wrong:
        for path in ("api/search", ""):
            assert server.get(f"{path}?q=honey&{parameter}").status_code == 400, parameter
    assert "limit" in server.get("api/popular", limit=999).json()["error"]


def test_a_value_in_the_wrong_form_gets_an_example_and_no_regular_expression(server):
    assert server.get("api/search", language="English").json() == {"error": "Bad parameter: Write `language` like zh."}
    assert "`limit` must be a whole number from 1 to 1000" in server.get("api/search", limit="x").json()["error"]
    assert "`sort` must be date or relevance" in server.get("api/search", sort="up").json()["error"]
    with pytest.raises(InputError, match=r"Write `allowed_origins\[0\]` like https://example.org$"):
        load_options(allowed_origins=["example.org/docs"])


def test_any_text_is_a_query(server):
    odd = ["%00", "%FF%FE", "%ED%A0%80", "%22", "*", "-", "OR", "%0D%0A", "site:[", "'%3B--", "%F0%9F%90%9D"]
    for text in [*odd, "a+" * 900]:
        for path in ("api/search?", "api/search?typing=1&", "api/suggest?", "?", "?typing=1&"):
            assert server.get(f"{path}q={text}").status_code == 200, (path, text)
        assert server.get(f"?q=honey&site={text[:400]}").status_code == 200, text


def test_a_missing_index_is_a_503_that_names_no_folder(serve, sitebee):
    server = serve()
    for path in ("api/search?q=bee", "api/suggest?q=bee", "healthz", "?q=bee"):
        response = server.get(path)
        assert response.status_code == 503
        assert str(sitebee.data) not in response.text


def test_a_damaged_index_is_an_outage_even_on_the_home_page(handbook, serve, sitebee):
    for path in (sitebee.data / "index").iterdir():
        if path.is_file():
            path.write_bytes(b"damaged")
    assert serve().get("").status_code == 503


def test_new_pages_appear_without_a_restart(serve, sitebee):
    server = serve()
    assert "sitebee crawl" in server.get("").text
    sitebee.index({"a.html": page("Wax", "comb")})
    assert server.get("healthz").json() == {"status": "ok", "pages": 1}
    sitebee.index({"b.html": page("Propolis", "resin")})
    assert server.get("api/search", q="resin").json()["total"] == 1


def test_a_private_site_is_in_no_hit_count_completion_or_popular_query(server, serve):
    for visitor in range(3):
        server.get("", q="glass", visitor=visitor)
    server.stop()
    server = serve()
    assert server.get("api/search", q="glass").json()["total"] == 1
    with WebStore(server.options) as store:
        shop = find_site(store, "shop.test")
        with store.write() as db:
            db.execute(sites.update().where(sites.c.id == shop.id).values(private=True))
            record_site(db, shop.id)
        server.get("api/popular")
        update_index(store)
    for path in ("", "?q=honey", "?q=gla&typing=1", "api/search?q=glasz", "api/suggest?q=gl", "api/popular"):
        text = server.get(path).text.lower()
        assert "glass" not in text and "shop.test" not in text, path
    assert server.get("healthz").json()["pages"] == 26


def test_only_allowed_origins_may_read_the_api_and_nothing_else(handbook, serve):
    server = serve(allowed_origins=["https://Blog.test:443/"], admin_token="secret")

    def allowed(path, origin):
        return server.get(path, {"Origin": origin}).headers.get("access-control-allow-origin")

    assert allowed("api/search?q=honey", "https://blog.test") == "https://blog.test"
    assert allowed("api/search?page=0", "https://blog.test") == "https://blog.test"
    assert allowed("api/search?q=honey", "https://other.test") is None
    assert allowed("admin", "https://blog.test") is None


@pytest.mark.parametrize("path", ["", "api/search?q=a", "no/such/page"])
def test_every_response_has_a_strict_policy(server, path):
    headers = server.get(path).headers
    assert "default-src 'none'" in headers["content-security-policy"]
    assert "unsafe" not in headers["content-security-policy"]
    assert headers["x-content-type-options"] == "nosniff"


def test_the_openapi_document_describes_the_real_answers(server):
    document = server.get("openapi.json").json()
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            response = server.client.request(method, path, params={"q": "honey"})
            described = operation["responses"][str(response.status_code)]
            if response.content:
                name = described["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
                assert set(response.json()) == set(document["components"]["schemas"][name]["properties"])
    assert {"q", "limit", "page"} <= {entry["name"] for entry in document["paths"]["/api/search"]["get"]["parameters"]}


def test_the_opensearch_description_leads_a_browser_to_results_and_suggestions(server):
    description = ElementTree.fromstring(server.get("opensearch.xml").content)
    results, suggestions = (url.get("template") for url in description.findall("{*}Url"))
    assert "Swarms" in server.get(results.format(searchTerms="cardboard")).text
    assert json.loads(server.get(suggestions.format(searchTerms="card")).text) == ["card", ["cardboard"]]


def test_robots_txt_keeps_engines_off_results_but_not_off_the_home_page(server):
    robots = Protego.parse(server.get("robots.txt").text)
    allowed = [robots.can_fetch(urljoin(server.url, path), "any") for path in ("", "?q=a", "?page=2&q=a", "api/search")]
    assert allowed == [True, False, False, False]
