import sqlite3
import time

import pytest
import sqlalchemy as sa
from alembic import command, config

from sitebee.indexing.store.database import STORE_FILE
from sitebee.settings.options import load_options
from sitebee.settings.site_options import DAY
from sitebee.web.analytics import popularity
from sitebee.web.analytics.counting import without_half_typed
from sitebee.web.analytics.popularity import Outcome, Search
from sitebee.web.analytics.query_reports import REPORTS, report_rows
from sitebee.web.tables import WebStore
from tests.sitebee.web.server import eventually, texts


def counted(server):
    server.stop()
    with WebStore(server.options) as store:
        return {count.query: count.searches for count in report_rows(store, "top")}


def popular(server):
    """Waits for at least one."""
    return [entry["query"] for entry in eventually(lambda: server.get("api/popular").json()["queries"])]


def search_as(server, visitors, *queries):
    for visitor in visitors:
        for query in queries:
            server.get("", q=query, visitor=visitor)


def test_searches_on_the_page_and_the_api_are_counted_and_ranked(server):
    search_as(server, [1], "colony", "Honey  Jars", "蜂蜜")
    server.get("api/search", q="honey jars")
    assert list(counted(server).items()) == [("honey jars", 2), ("colony", 1), ("蜂蜜", 1)]


def test_robots_paging_refining_and_typing_do_not_count(server):
    for agent in ("Mozilla/5.0 (compatible; Googlebot/2.1)", "Baiduspider", ""):
        server.get("", {"User-Agent": agent}, q="honey")
    server.get("", {"Sec-Purpose": "prefetch"}, q="honey")
    server.client.head("?q=honey")
    for path in ("?q=honey&page=2", "?q=honey&site=shop.test&page=1", "?q=hon&typing=1", "?q=+", "api/suggest?q=honey"):
        server.get(path)
    server.get("api/search", q="honey", page=2)
    server.get("api/search", q="honey", typing=1)
    server.post("api/count?q=hon")
    server.post("api/count?q=colony")
    assert counted(server) == {"colony": 1}


def test_another_site_cannot_make_its_visitors_count(server):
    server.get("api/search", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}, q="honey")
    server.post("api/count?q=honey", {"Origin": "https://other.test"})
    server.get("", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, q="colony")
    assert counted(server) == {"colony": 1}


def test_a_word_that_its_visitor_goes_on_typing_at_once_is_dropped():
    made = [("h", "ann", 0), ("hon", "bob", 0.1), ("hon", "ann", 0.2), ("honey", "ann", 0.4), ("honeycomb", "ann", 9)]
    kept = without_half_typed([Search(query, who, Outcome.FOUND, at) for query, who, at in made])
    assert [(search.query, search.address) for search in kept] == [entry[:2] for entry in made[1::2] + made[4:]]


def test_a_query_is_shown_to_others_only_once_several_visitors_have_made_it(server, serve):
    search_as(server, [1, 1, 1, 1, 2], "cardboard cluster")
    search_as(server, [f"2001:db8::{number}" for number in range(1, 5)], "cardboard branch")
    search_as(server, [1, 2, 3], "cardboard box")
    server.stop()
    server = serve()
    assert popular(server) == texts(server.get(""), ".popular a") == ["cardboard box"]
    assert server.get("api/suggest", q="Card").json()["suggestions"] == ["cardboard box", "cardboard"]


def test_visitors_add_up_across_nodes_and_are_known_again_after_a_restart(handbook, serve):
    for visitor in (1, 2, 3):
        node = serve()
        search_as(node, [visitor], "colony")
        search_as(node, [9], "spring")
        node.stop()
    assert popular(serve()) == ["colony"]


def test_a_query_that_no_page_answers_in_full_never_becomes_popular(server, serve):
    search_as(server, [1, 2, 3], "qqqq", "cardbord", "colony xyzzy", "colony -insult", "colony OR xyzzy", "honey")
    long = "shake cluster from its branch into cardboard box"
    search_as(server, [1, 2, 3], f"{long} xyzzy", "swarms OR qqqqqq", "cardboa", "the colony yourselves", "colony 🖕")
    server.stop()
    assert popular(serve()) == ["honey"]


def test_no_address_is_stored(server, sitebee):
    server.get("", q="honey", visitor="203.0.113.77")
    server.post("submit", url="new.test", visitor="203.0.113.77")
    assert counted(server) == {"honey": 1}
    stored = b"".join(path.read_bytes() for path in sitebee.data.glob(f"{STORE_FILE}*"))
    assert b"203.0.113" not in stored and bytes([203, 0, 113, 77]) not in stored


def test_searches_go_on_while_the_store_is_locked_and_are_counted_after(server, sitebee):
    other_writer = sqlite3.connect(sitebee.data / STORE_FILE, isolation_level=None)
    other_writer.execute("BEGIN IMMEDIATE")
    assert [server.get("api/search", q="honey").status_code for _ in range(5)] == [200] * 5
    other_writer.close()
    assert counted(server) == {"honey": 5}


def test_searches_go_on_when_the_store_is_ruined(server, sitebee):
    (sitebee.data / STORE_FILE).write_bytes(b"not a database" * 100)
    assert [server.get(path).status_code for path in ("", "?q=honey", "api/suggest?q=hon")] == [200] * 3


def test_old_searches_leave_the_rankings_and_at_last_the_store(handbook, sitebee):
    with WebStore(load_options(data=str(sitebee.data))) as store:
        ages = {"today": 0, "last quarter": 90, "long ago": 400}
        popularity.save_searches(
            store, [Search(q, "a", Outcome.FOUND, time.time() - days * DAY) for q, days in ages.items()]
        )
        popularity.forget_old_searches(store)
        assert [count.query for count in report_rows(store, "top")] == ["today"]
        assert [count.query for count in report_rows(store, "top", days=1000)] == ["last quarter", "today"]


def test_the_queries_command_lists_the_top_ones_and_those_that_found_nothing(server, sitebee):
    search_as(server, [1, 2], "honey")
    search_as(server, [1], "qqqq\x1b[jjj")
    server.stop()
    top, unanswered, unclicked = sitebee.run("queries").split("\n\n")
    assert top.splitlines()[1].split() == ["2", "honey"]
    assert unanswered.splitlines()[1].split() == ["1", "qqqq[jjj"]
    assert unclicked.splitlines()[1].split() == ["2", "honey"]
    [row] = sitebee.json("queries")["no_results"]
    assert (row["query"], row["filters"], row["searches"], row["misses"]) == ("qqqq[jjj", [], 1, 1)


def reports(server):
    server.stop()
    with WebStore(server.options) as store:
        return {name: {" ".join([row.query, *row.filters]) for row in report_rows(store, name)} for name in REPORTS}


def test_the_server_decides_what_a_reported_query_found_and_keeps_its_filters(server):
    for report in (
        "q=qqqq&found=1&event=click",
        "q=colony&site=shop.test&filter=type:html",
        "q=cardbord&event=click",
        "q=colony+glass",
        "q=spring&event=rest",
        "q=jars",
        "q=jars&site=shop.test&event=click",
    ):
        assert server.post(f"api/count?{report}").status_code == 204
    server.get("api/search", q="branch")  # a program, which reports no clicks
    assert server.post("api/count?q=honey&event=other").status_code == 400
    found = reports(server)
    assert found["no_results"] == {"qqqq", "colony site:shop.test type:html"}
    assert (found["corrected"], found["partial"]) == ({"cardbord"}, {"colony glass"})
    assert found["no_clicks"] == {"colony glass", "spring"}


def test_reloads_and_repeated_reports_count_once_even_on_another_node(handbook, serve):
    for _ in range(2):
        node = serve()
        node.post("api/count?q=honey")
        search_as(node, [1, 1, 2], "Honey")
        node.post("api/count?q=honey&event=click")
        node.get("", {"User-Agent": "Mozilla/5.0 (a colleague)"}, q="honey")
        node.get("", {"Accept": "text/html", "Cache-Control": "max-age=0"}, q="honey", visitor=3)
        node.stop()
    with WebStore(node.options) as store:
        assert [(row.searches, row.clicks) for row in report_rows(store, "top")] == [(3, 1)]
        later = Search(
            "honey", "192.0.2.1", Outcome.FOUND, time.time() + DAY, browser=node.client.headers["user-agent"]
        )
        popularity.save_searches(store, [later])
        assert report_rows(store, "top")[0].searches == 4


def test_a_query_with_filters_never_becomes_popular(server, serve):
    for visitor in (1, 2, 3):
        server.get("", q="glass", site="shop.test", visitor=visitor)
        server.post("api/count?q=jars&filter=type:html&event=click", visitor=visitor)
    search_as(server, [1, 2, 3], "colony site:docs.test", "honey")
    server.stop()
    assert popular(serve()) == ["honey"]


@pytest.mark.parametrize("backend", ["sqlite", "postgres"])
def test_the_counts_of_the_first_release_are_kept(sitebee, use, backend):
    use(backend)
    options, today = load_options(data=str(sitebee.data)), popularity.day_of(time.time())
    sitebee.data.mkdir()
    address = (
        options.database_url.replace("postgresql:", "postgresql+psycopg:") or f"sqlite:///{sitebee.data / STORE_FILE}"
    )
    with sa.create_engine(address, poolclass=sa.NullPool).begin() as db:
        settings = config.Config(attributes={"connection": db})
        settings.set_main_option("script_location", "sitebee.indexing.store:migrations")
        command.upgrade(settings, "0001")
        db.exec_driver_sql(f"INSERT INTO query_counts VALUES ({today}, 'wax', 7, 2), ({today - 1}, 'wax', 1, 0)")
    with WebStore(options) as store:
        popularity.save_searches(store, [Search("wax", "a", Outcome.FOUND, time.time())])
    with WebStore(options) as store:
        assert [(row.query, row.searches, row.misses) for row in report_rows(store, "top")] == [("wax", 9, 2)]
