"""sitebee.crawl, index_folder and recrawl."""

import asyncio
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import psutil
import pytest

import sitebee
from tests.website import Reply, page
from tests.zoo import ANIMALS, wait_until, zoo, zoo_with_gate


def test_importing_sitebee_loads_nothing_heavy():
    script = "import sitebee, sys; sitebee.crawl; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "sitebee.api" in loaded and not {"scrapy", "jieba", "numpy", "sqlalchemy"} & set(loaded)


def test_calls_work_again_and_again_and_print_nothing(quick, found, website, tmp_path, capfd):
    site, environment = website(zoo() | {"/hen": Reply(status=404)}), dict(os.environ)
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/yak.html").write_text(page("Yak", "A hairy animal."))

    async def in_a_notebook():
        crawled = sitebee.crawl(site.url, exclude=["/ant"], interval=timedelta(hours=6), **quick)
        return crawled, sitebee.index_folder(tmp_path / "folder", "https://docs.test/", **quick)

    crawled, indexed = asyncio.run(in_a_notebook())
    assert (crawled.ok, crawled.indexed, crawled.added, crawled.failed) == (True, 7, 7, {"not found": 1})
    assert (indexed.indexed, indexed.problems) == (1, [])
    site.pages |= {"/bee": page("Bee", "A revised animal."), "/cat": Reply(status=410)}
    with ThreadPoolExecutor() as threads:
        again = threads.submit(sitebee.recrawl, all=True, **quick).result()
        assert threads.submit(sitebee.index_folder, tmp_path / "folder", **quick).result().added == 0
    assert (again.indexed, again.changed, again.removed, again.sites) == (7, 1, 1, {"ok": 2})
    assert len(found("animal")) == 6
    assert capfd.readouterr() == ("", "") and os.environ == environment


def test_a_site_that_fails_is_a_problem_in_the_report(quick, website, capfd):
    report = sitebee.crawl([website().url], verbose=True, **quick)
    assert not report.ok and "not found" in report.problems[0]
    assert report.problems[0] in capfd.readouterr().err


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda **o: sitebee.crawl("not an address", **o), sitebee.InputError, "not a web address"),
        (lambda **o: sitebee.crawl([], **o), sitebee.InputError, "at least one"),
        (lambda **o: sitebee.crawl("localhost:1", deepth=2, **o), sitebee.InputError, "no option `deepth`"),
        (lambda **o: sitebee.crawl("localhost:1", timeout=-1, **o), sitebee.InputError, "timeout"),
        (lambda **o: sitebee.crawl("localhost:1", keep="a[", **o), sitebee.InputError, r"a\["),
        (lambda **o: sitebee.index_folder("missing", **o), sitebee.InputError, "not a folder"),
        (lambda **o: sitebee.recrawl(**o), sitebee.StoreError, "data"),
    ],
)
def test_what_cannot_be_done_raises_a_typed_error(quick, call, error, cause):
    with pytest.raises(error, match=cause):
        call(**quick)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_crawl_ends_with_its_caller_and_keeps_its_progress(quick, found, website, ending):
    site, gate = zoo_with_gate(website)
    script = f"import sitebee; sitebee.crawl({site.url!r}, data={str(quick['data'])!r}, delay=0, workers=1)"
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE, text=True) as caller:
        gate.wait()
        [child] = psutil.Process(caller.pid).children()
        caller.send_signal(ending)
        assert ("KeyboardInterrupt" in caller.stderr.read()) == (ending == signal.SIGINT)
    wait_until(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)
    gate.open()
    assert found("welcome")
    assert sitebee.recrawl(**quick).indexed == len(ANIMALS) + 1
