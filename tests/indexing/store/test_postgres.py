import json
import os
import random
import signal
import time

import psycopg
import pytest
import sqlalchemy as sa

from sitebee.indexing.store.database import upgrade
from sitebee.indexing.store.schema import sites
from tests.search.pages import bodies
from tests.trials.workers import check_workers
from tests.website import Reply, page


def test_workers_share_sites_and_take_over_from_one_that_is_killed(new_database):
    outcome = check_workers(new_database, site_count=40, at_once=4)
    assert outcome.pages == outcome.expected_pages == 40 * 4
    assert (outcome.are_equal, outcome.overlaps) == (True, 0)
    assert outcome.taken_over > 0


def test_a_worker_that_lost_its_lease_writes_no_more(sitebee, use, website):
    use("postgres")
    sitebee.env["SITEBEE_LEASE_SECONDS"] = "1"
    frozen = []

    def freeze_the_first_worker(asked):
        if frozen:
            return page("New", "second")
        frozen.append(True)
        # Not while it holds the site's row or the index.
        while True:
            os.kill(worker.pid, signal.SIGSTOP)
            if is_idle():
                return Reply(page("Stale", "first"))
            os.kill(worker.pid, signal.SIGCONT)
            time.sleep(0.02)

    def is_idle():
        time.sleep(0.1)
        with psycopg.connect(os.environ["SITEBEE_DATABASE_URL"]) as db:
            busy = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND state <> 'idle'"
            locks = "SELECT count(*) FROM pg_locks JOIN pg_database d ON d.oid = database"
            locks += " WHERE locktype = 'advisory' AND datname = current_database()"
            return db.execute(busy).fetchone()[0] == 1 and db.execute(locks).fetchone()[0] == 1

    site = website({"/": freeze_the_first_worker})
    with sitebee.start("crawl", site.url) as worker:
        try:
            while not any(asked.path == "/" and asked.status for asked in site.log):
                assert worker.poll() is None
                time.sleep(0.05)
            time.sleep(1.1)
            sitebee.run("recrawl")
        finally:
            worker.send_signal(signal.SIGCONT)
        worker.communicate(timeout=60)
    assert [json.loads(line)["title"] for line in sitebee.run("export").splitlines()] == ["New"]


def test_one_command_moves_a_data_directory_into_the_cluster(sitebee, use, website):
    site = website({"/": page("Home", "zebra crossing", ["/a"]), "/a": page("Зебра", "斑马 zebra")})
    sitebee.run("crawl", site.url, "--interval", "3h")
    sitebee.index(bodies(p1="zebra notes"))
    before = [sitebee.run("export"), sitebee.json("sites", "list"), sitebee.found("zebra")]
    site.log.clear()
    use("opensearch+postgres")
    sitebee.run("move-to-cluster")
    assert [sitebee.run("export"), sitebee.json("sites", "list"), sitebee.found("zebra")] == before
    assert site.log == []
    assert "already holds sites" in sitebee.run("move-to-cluster", succeeds=False)
    sitebee.index(bodies(p9="zebra again"), base="https://new.test/", name="new")
    assert sitebee.search("zebra").total == 4


@pytest.mark.parametrize("address", ["mysql://host/db", "nonsense", "postgresql://bee:honey@127.0.0.1:{port}/db"])
def test_a_bad_database_url_is_a_clear_error_that_shows_no_password(sitebee, website, address):
    closed = website()
    closed.close()
    printed = sitebee.run("status", env={"SITEBEE_DATABASE_URL": address.format(port=closed.port)}, succeeds=False)
    assert "postgresql" in printed
    assert "honey" not in printed


@pytest.mark.parametrize("is_migrated", [False, True])
def test_a_seed_may_be_as_long_as_any_url_and_is_still_one_site(sitebee, use, website, is_migrated):
    use("postgres")
    engine = sa.create_engine(os.environ["SITEBEE_DATABASE_URL"].replace(":", "+psycopg:", 1), poolclass=sa.NullPool)
    if is_migrated:
        with engine.begin() as db:
            upgrade(db)
    path = f"/{random.Random(0).randbytes(1750).hex()}/"  # which does not compress
    site = website({path: page("Long", "zebra")})
    sitebee.run("crawl", site.origin + path)
    assert sitebee.found("zebra") == [path[1:]]
    with engine.connect() as db, pytest.raises(sa.exc.IntegrityError, match="exclusion"):
        db.execute(sites.insert().values(dict(db.execute(sites.select()).one()._mapping, id=2)))
