"""Several processes on one data directory, and `recrawl --watch`."""

import signal
import time

import psutil
import pytest

from sitebee.indexing.store.leases import Leases
from tests.website import page
from tests.zoo import ANIMALS, wait_until, zoo, zoo_files, zoo_with_gate


@pytest.fixture
def stalled(sitebee, website):
    """A crawl that waits in the middle of its site."""
    site, gate = zoo_with_gate(website)
    with sitebee.start("crawl", site.url, env={"SITEBEE_LEASE_SECONDS": "8"}) as process:
        try:
            gate.wait()
            yield site, gate, process
        finally:
            gate.open()
            process.kill()


def finish(process):
    printed = "".join(process.communicate(timeout=90))
    assert "Traceback" not in printed
    return printed


def test_overlapping_runs_never_take_the_same_site(sitebee, website, stalled):
    site, gate, first = stalled
    sitebee.call("sites", "add", website(zoo(["owl"])).url)
    assert "left to another process that is crawling them: 1" in sitebee.run("recrawl")
    assert sitebee.found("owl") == ["owl"]
    gate.open()
    assert "Indexed: 9 pages" in finish(first)
    assert all(site.paths.count(path) == 1 for path in site.pages)


def test_a_site_removed_in_mid_crawl_stays_removed(sitebee, stalled):
    site, _, process = stalled
    wait_until(lambda: sitebee.count("pages"))
    sitebee.call("sites", "remove", site.url)
    assert "the site was removed" in finish(process)
    assert process.returncode == 1
    assert [sitebee.count(table) for table in ("sites", "pages", "contents", "runs")] == [0, 0, 0, 0]
    assert sitebee.found("animal") == []


def test_options_changed_in_mid_crawl_take_effect(sitebee, stalled):
    site, gate, process = stalled
    sitebee.call("sites", "add", site.url, "--exclude", "/ant", "--exclude", "/hen")
    gate.open()
    assert "Indexed: 7 pages" in finish(process)
    assert process.returncode == 0
    assert sorted(sitebee.found("animal")) == ANIMALS[1:-1]


def test_a_frozen_process_loses_its_site_and_writes_nothing_afterwards(sitebee, stalled):
    site, gate, frozen = stalled
    # It must not be frozen inside a transaction, which would lock the store.
    with sitebee.store() as store, store.lock("index"), store.write() as db:
        frozen.send_signal(signal.SIGSTOP)
        db.exec_driver_sql("UPDATE sites SET lease_until = 1")
    site.pages["/eel"] = page("Eel", "A revised animal.")
    sitebee.run("recrawl")
    gate.open()
    frozen.send_signal(signal.SIGCONT)
    assert "taken over" in finish(frozen)
    assert (sitebee.count("pages"), sitebee.count("runs"), sitebee.found("revised")) == (9, 1, ["eel"])


def test_indexing_a_folder_waits_for_another_process_that_has_it(sitebee):
    sitebee.index(zoo_files())
    sitebee.let_days_pass(2)
    with sitebee.store() as store:
        other = Leases(store)
        assert other.claim([1], time.time())
        with sitebee.start("index", sitebee.write({"owl.html": page("Owl")})) as process:
            try:
                assert "Waiting for another process" in process.stderr.readline()
            finally:
                other.close()
            assert "1 added" in finish(process)
    assert process.returncode == 0


def test_watch_follows_sites_and_folders_and_stops_cleanly_on_sigterm(sitebee, website):
    sitebee.index(zoo_files(), "--interval", "1s")
    site, gate = zoo_with_gate(website)
    with sitebee.start("recrawl", "--watch") as watcher:
        try:
            sitebee.call("sites", "add", site.url)
            gate.wait()
            sitebee.write({"owl.html": page("Owl")})
            wait_until(lambda: sitebee.found("owl"))
            children = psutil.Process(watcher.pid).children(recursive=True)
        finally:
            watcher.terminate()
        finish(watcher)
    gate.open()
    assert watcher.returncode == 0
    assert children
    wait_until(lambda: not any(map(is_at_work, children)))
    assert sitebee.sites()[1]["health"] == "interrupted"


def is_at_work(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
