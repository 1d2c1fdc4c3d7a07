"""Runs that are killed, interrupted or short of disk, and what is done afterwards."""

import resource
import shutil
import signal

import pytest

from tests.trials.kills import PHASES, Trial
from tests.website import Reply, page, redirect
from tests.zoo import ANIMALS, Gate, wait_until, zoo, zoo_files, zoo_with_gate


def kill_at(gate, sitebee, *command, when):
    with sitebee.start(*command) as process:
        try:
            gate.wait()
            wait_until(when)
        finally:
            process.kill()
            gate.open()


def test_seeded_kills_in_every_phase_lose_nothing(tmp_path, website):
    trial = Trial(tmp_path, website(), seed=1)
    for phase in PHASES:
        trial.kill_and_resume(phase)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda number: number.name)
def test_a_stopped_crawl_resumes_at_once_without_fetching_stored_pages(sitebee, website, number):
    site, gate = zoo_with_gate(website)
    with sitebee.start("crawl", site.url) as process:
        gate.wait()
        wait_until(lambda: sitebee.count("pages") >= 5)
        assert sitebee.site()["health"] == "crawling"
        process.send_signal(number)
        printed = "".join(process.communicate(timeout=60))
    gate.open()
    assert process.returncode != 0 and "Traceback" not in printed
    if number != signal.SIGKILL:
        assert "The same command goes on from here" in printed
        assert "ant" in sitebee.found("animal")
    assert sitebee.site()["health"] == "interrupted"
    assert "Indexed: 9 pages (9 added" in sitebee.run("crawl", site.url)
    assert [site.paths.count(path) for path in ("/", "/ant", "/dog", "/eel")] == [1, 1, 1, 2]
    assert sorted(sitebee.found("animal")) == ANIMALS


def test_a_crawl_that_scrapy_closes_in_full_flow_is_not_taken_for_a_failing_site(sitebee, website):
    site = website(zoo([f"p{number}" for number in range(300)]))
    for _ in range(2):
        limit = ["-s", "CLOSESPIDER_ITEMCOUNT=20", "-s", "CONCURRENT_REQUESTS_PER_DOMAIN=8"]
        assert "Stopped early" in sitebee.scrapy("-a", f"url={site.url}", *limit)
        assert (sitebee.site()["health"], sitebee.site()["failures"]) == ("interrupted", 0)


def test_bad_news_from_before_a_kill_is_asked_for_again(sitebee, website):
    site = website(zoo())
    sitebee.run("crawl", site.url)
    gate = Gate(Reply(status=404))
    site.pages |= {"/ant": Reply(status=404), "/bee": page("Maintenance"), "/cat": Reply(status=410), "/dog": gate}
    kill_at(gate, sitebee, "crawl", site.url, when=lambda: sitebee.count("staged") == 3)
    site.pages = zoo()
    assert "(0 added, 0 changed, 0 removed)" in sitebee.run("crawl", site.url)
    assert sorted(sitebee.found("animal")) == ANIMALS


def test_a_login_page_stored_before_a_kill_is_taken_back(sitebee, website):
    site = website(zoo())
    sitebee.run("crawl", site.url)
    site.pages = dict.fromkeys(site.pages, redirect("/login", 302)) | {"/login": page("Sign in", "password")}
    site.pages["/hen"] = gate = Gate(site.pages["/hen"])
    kill_at(gate, sitebee, "crawl", site.url, when=lambda: sitebee.count("pages") == 10)
    assert "9 of 9 pages" in sitebee.run("crawl", site.url, succeeds=False)
    assert sitebee.found("password") == []


def test_a_run_that_was_cut_off_long_ago_looks_at_its_pages_again(sitebee, website):
    site, gate = zoo_with_gate(website)
    kill_at(gate, sitebee, "crawl", site.url, when=lambda: sitebee.count("pages") >= 5)
    sitebee.let_days_pass(30)
    site.pages["/ant"] = page("Ant", "revised")
    sitebee.run("crawl", site.url)
    assert sitebee.found("revised") == ["ant"]


def files_no_larger_than(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def test_a_full_disk_is_reported_and_the_same_command_finishes_the_job(sitebee, website):
    site = website(zoo())
    sitebee.run("crawl", site.url)
    for name in ANIMALS:
        words = " ".join(f"{name}{number * 7919 % 100_003:x}" for number in range(8000))
        site.pages[f"/{name}"] = page(name, f"revised animal {words}")
    for size in (0, 100_000, 400_000):
        printed = sitebee.run("crawl", site.url, succeeds=False, preexec_fn=files_no_larger_than(size))
        assert "Cannot " in printed
        assert sorted(sitebee.found("animal")) == ANIMALS
    sitebee.run("crawl", site.url)
    assert sorted(sitebee.found("revised")) == ANIMALS


def test_a_crawl_that_cannot_write_the_index_fails_and_keeps_its_pages(sitebee, website):
    sitebee.data.mkdir()
    (sitebee.data / "index").write_text("in the way")
    assert "Cannot write the index" in sitebee.scrapy("-a", f"url={website(zoo()).url}", succeeds=False)
    (sitebee.data / "index").unlink()
    sitebee.call("rebuild")
    assert sorted(sitebee.found("animal")) == ANIMALS


def truncate_files(folder):
    for path in folder.iterdir():
        path.write_bytes(path.read_bytes()[:10])


@pytest.mark.parametrize("damage", [shutil.rmtree, truncate_files])
def test_a_damaged_index_is_rebuilt_even_when_nothing_is_due(sitebee, damage):
    sitebee.index(zoo_files())
    damage(sitebee.data / "index")
    assert "Nothing is due" in sitebee.run("recrawl")
    assert len(sitebee.found("animal")) == 8


def test_a_backup_taken_during_a_crawl_restores_to_a_run_that_resumes(sitebee, website, tmp_path):
    site, gate = zoo_with_gate(website)
    with sitebee.start("crawl", site.url) as process:
        gate.wait()
        wait_until(lambda: sitebee.count("pages") >= 5)
        sitebee.call("backup", tmp_path / "backup.sqlite")
        gate.open()
        assert process.wait(60) == 0
    shutil.rmtree(sitebee.data)
    sitebee.data.mkdir()
    shutil.copy(tmp_path / "backup.sqlite", sitebee.data / "store.sqlite")
    sitebee.run("recrawl")
    assert sorted(sitebee.found("animal")) == ANIMALS
    assert site.paths.count("/ant") == 1


def test_an_index_left_beside_a_restored_store_is_not_trusted(sitebee, tmp_path):
    sitebee.index(zoo_files())
    sitebee.call("backup", tmp_path / "backup.sqlite")
    sitebee.index({"late.html": page("Late", "latecomer")}, name="other", base="https://other.test/")
    for path in sitebee.data.glob("store.sqlite*"):
        path.unlink()
    shutil.copy(tmp_path / "backup.sqlite", sitebee.data / "store.sqlite")
    sitebee.index({f"{name}.html": page(name, "revised") for name in ANIMALS[:4]})
    assert (len(sitebee.found("revised")), sitebee.found("latecomer")) == (4, [])


def test_a_backup_never_overwrites_and_leaves_no_part_behind(sitebee, tmp_path):
    sitebee.index(zoo_files())
    (tmp_path / "backups").mkdir()
    target = tmp_path / "backups" / "store.sqlite"
    sitebee.run("backup", target, succeeds=False, preexec_fn=files_no_larger_than(40_000))
    assert list(target.parent.iterdir()) == []
    target.write_text("precious")
    assert "already exists" in sitebee.call("backup", target, succeeds=False)
    assert target.read_text() == "precious"
