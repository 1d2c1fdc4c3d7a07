from concurrent.futures import ThreadPoolExecutor

from sitebee.indexing.store.sites import find_site
from sitebee.reports.status import visited_so_far
from sitebee.web.analytics import query_reports
from sitebee.web.tables import WebStore
from tests.conftest import require
from tests.servers import postgres, postgres_programs
from tests.sitebee.web.owner import decide
from tests.sitebee.web.server import TOKEN, eventually, texts


def test_two_nodes_share_counts_limits_and_sessions_through_postgresql(handbook, serve):
    require(postgres_programs(), "PostgreSQL")
    with postgres() as new_database:
        options = {"database_url": new_database(), "admin_token": TOKEN, "submissions_per_day": 2}
        nodes = [serve(**options), serve(**options)]
        assert nodes[0].get("admin").status_code == 401
        with ThreadPoolExecutor(6) as threads:
            answers = threads.map(lambda n: nodes[n % 2].post("submit", url=f"site{n}.test").status_code, range(6))
            assert sorted(answers) == [303] * 2 + [429] * 4
        for visitor in range(6):
            nodes[visitor % 2].get("", q="蜂蜜", visitor=visitor)
        eventually(lambda: nodes[0].get("api/popular").json()["queries"] == [{"query": "蜂蜜", "searches": 6}])

        nodes[1].client.cookies = nodes[0].post("admin", token=TOKEN).cookies
        assert len(texts(nodes[1].get("admin"), "#pending li")) == 2
        for part in ("runs", "options", "failed", "broken", "left_out"):
            assert nodes[1].get("admin", view="site", id=1, part=part).status_code == 200
        assert "No page in the index" in decide(nodes[1].client, action="remove_site", site=1)
        with WebStore(nodes[0].options) as store:
            assert visited_so_far(store, find_site(store, "1")) == 0
            assert sum(day.searches for day in query_reports.daily_counts(store)) == 6
        for node in nodes:
            node.stop()
