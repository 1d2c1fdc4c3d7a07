"""Runs the spider for a job. Twisted's reactor cannot restart, so each run takes up a process."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import closing
from tempfile import TemporaryFile

from sitebee.crawler.job import Job
from sitebee.crawler.parsers import Parsers
from sitebee.crawler.report import Report
from sitebee.indexing.runtime.collector import collect_seldom
from sitebee.indexing.runtime.workers import python_command
from sitebee.settings import SitebeeError
from sitebee.settings.scrapy_options import READY_OPTIONS


def run_here(job: Job) -> Report:
    """Works once in a process, and only in its main thread."""
    if "twisted.internet.reactor" in sys.modules or threading.current_thread() is not threading.main_thread():
        raise SitebeeError("Scrapy can run only once in a process, and in its main thread. Leave out subprocess=False.")
    with closing(Parsers(job.options.workers)) as parsers:
        if job.urls or job.refreshes:  # they load on another core while this one loads Scrapy
            parsers.warm_up(1 if job.options.delay else None)
        from scrapy.crawler import AsyncCrawlerProcess
        from scrapy.settings import Settings

        from sitebee.crawler.spider import SiteSpider

        settings = Settings()
        settings.setmodule("sitebee.settings.scrapy_settings", priority="project")
        settings.setdict({READY_OPTIONS: job.options, "LOG_ENABLED": job.verbose}, priority="project")
        if not job.verbose:
            settings.set("EXTENSIONS_BASE", {}, priority="project")  # they would count each page for nobody to read
        process = AsyncCrawlerProcess(settings)
        crawler = process.create_crawler(SiteSpider)
        process.crawl(crawler, job=job, parsers=parsers)
        process.start()
    if not isinstance(spider := crawler.spider, SiteSpider) or process.bootstrap_failed:
        raise SitebeeError("Scrapy could not start.")
    if spider.error:
        raise spider.error
    return spider.report


def run_in_child(job: Job) -> Report:
    """The child stops, and keeps its progress, when its input ends: on Ctrl-C here, or if this process dies."""
    command = python_command("from sitebee.crawler.runner import serve_parent; serve_parent()")
    with TemporaryFile() as outcome, TemporaryFile() as log:
        errors = None if job.verbose else log
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=outcome, stderr=errors, process_group=0) as child:
            assert child.stdin
            try:
                pickle.dump(job, child.stdin)
                child.stdin.flush()
                child.wait()
            finally:
                child.stdin.close()
                child.wait()
        outcome.seek(0)
        log.seek(0)
        if child.returncode:
            last_words = log.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise SitebeeError(f"The crawl's process ended with status {child.returncode}. {last_words}".strip())
        result: Report | SitebeeError = pickle.load(outcome)
    if isinstance(result, SitebeeError):
        raise result
    return result


def stop_with_parent() -> None:
    """When this process's input ends."""

    def wait() -> None:
        os.read(sys.stdin.fileno(), 1)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=wait, daemon=True).start()


def serve_parent() -> None:
    collect_seldom()
    job = pickle.load(sys.stdin.buffer)
    outcome = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    stop_with_parent()
    with outcome:
        try:
            pickle.dump(run_here(job), outcome)
        except SitebeeError as error:
            pickle.dump(error, outcome)
