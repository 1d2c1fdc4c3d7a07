import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from sitebee import Searcher
from sitebee.cli import main
from sitebee.indexing.store.database import Store
from sitebee.settings.options import Options
from tests import fork_server, servers
from tests.website import Website

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent
BASE = "https://docs.test/"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """`make test-fast` runs the tests that need no files or servers, and those of searching an index on disk."""
    for item in items:
        is_pure = {"tmp_path_factory", "website", "chromium", "new_database", "model"}.isdisjoint(item.fixturenames)
        if "opensearch" not in item.name and (is_pure or item.path.is_relative_to(ROOT / "tests" / "search")):
            item.add_marker("fast")
    # Workers take whole files in this order. They end together if the slow ones come first and the quick ones last.
    pace = defaultdict(set)
    for item in items:
        pace[item.path].add(_pace(item))
    items.sort(key=lambda item: min(pace[item.path]))


def _pace(item):
    needs = {*item.fixturenames}
    if item.path.parent == ROOT / "tests" or "opensearch" in item.nodeid or needs & {"chromium", "firefox", "model"}:
        return 0
    return 1 if "website" in needs else 2 if "tmp_path_factory" in needs else 3


def require(found, what):
    """Skip for want of a browser or a server, except under .ci/run, which installs them all."""
    if not found:
        (pytest.fail if os.environ.get("REQUIRE_ALL_TESTS") else pytest.skip)(f"needs {what}")
    return found


class Sitebee:
    """The installed product, with a data directory of its own."""

    def __init__(self, folder):
        self.folder, self.data = folder, folder / "data"
        self.env = {"SITEBEE_DATA": str(self.data), "SITEBEE_DELAY": "0", "SITEBEE_WORKERS": "1"}

    def start(self, *arguments, program="sitebee", env=None, popen=subprocess.Popen, **options):
        command = [BIN / program, *map(str, arguments)]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "cwd": self.folder} | options
        return popen(command, env=os.environ | self.env | (env or {}), **options)

    def run(self, *arguments, succeeds=True, **options):
        """Returns all that it printed. `succeeds=None` takes any exit status.

        Unlike `start`, it forks the process where it can. See fork_server.
        """
        with self.start(*arguments, popen=fork_server.Popen, **options) as process:
            try:
                printed = "".join(process.communicate(timeout=150))
            finally:
                process.kill()
        assert "Traceback" not in printed, printed
        assert succeeds in (None, process.returncode == 0), printed
        return printed

    def scrapy(self, *arguments, **options):
        return self.run("crawl", "site", *arguments, program="scrapy", cwd=ROOT, **options)

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json"))

    def write(self, pages, name="site"):
        folder = self.folder / name
        for path, content in pages.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder

    def index(self, pages, *flags, base=BASE, name="site"):
        """Write files and index them through the CLI's own code, in this process, which is quicker."""
        with pytest.MonkeyPatch.context() as patch:
            for variable, value in self.env.items():
                patch.setenv(variable, value)
            assert main(["index", str(self.write(pages, name)), "--base-url", base, *flags]) == 0

    def search(self, query, **options):
        with Searcher(self.data) as searcher:
            return searcher.search(query, **options)

    def found(self, query, **options):
        """The paths of the hits, in order."""
        return [hit.url.split("/", 3)[3] for hit in self.search(query, **{"limit": 1000} | options).hits]


class Operator(Sitebee):
    """Adds quick ways to run the commands that need no process of their own, and to let time pass."""

    request = None

    def call(self, *arguments, succeeds=True, env=None):
        capture = self.request.getfixturevalue("capsys")
        capture.readouterr()
        with pytest.MonkeyPatch.context() as patch:
            for variable, value in (self.env | (env or {})).items():
                patch.setenv(variable, value)
            status = main(list(map(str, arguments)))
        printed = "".join(capture.readouterr())
        assert (status == 0) == succeeds, printed
        return printed

    def sites(self):
        return json.loads(self.call("status", "--json"))["sites"]

    def site(self):
        [site] = self.sites()
        return site

    def exported(self):
        return [json.loads(line) for line in self.call("export").split("\n") if line]

    def store(self):
        return Store(Options(data=str(self.data)))

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.data / "store.sqlite", timeout=60)) as store, store:
            return store.execute(statement, values).fetchall()

    def count(self, table):
        return self.sql(f"SELECT count(*) FROM {table}")[0][0]

    def let_days_pass(self, days):
        seconds = int(days * 86_400)
        self.sql("UPDATE pages SET checked_at = checked_at - ?", seconds)
        self.sql("UPDATE pages SET failing_since = failing_since - ? WHERE failing_since > 0", seconds)
        self.sql("UPDATE sites SET accepted_at = max(accepted_at - ?, 0)", seconds)
        self.sql("UPDATE sites SET due_at = max(due_at - ?, 0), held_since = held_since - ?", seconds, seconds)

    def index_files(self):
        return {path.name: path.stat().st_mtime_ns for path in (self.data / "index").iterdir()}


@pytest.fixture(autouse=True, scope="session")
def _no_outside_options():
    for name in [name for name in os.environ if name.startswith("SITEBEE_") or name.lower().endswith("_proxy")]:
        del os.environ[name]


@pytest.fixture(autouse=True, scope="session")
def _fork_server(_no_outside_options):
    with fork_server.running():
        yield


@pytest.fixture
def sitebee(tmp_path, request):
    operator = Operator(tmp_path)
    operator.request = request
    return operator


@pytest.fixture(scope="session")
def new_database():
    require(servers.postgres_programs(), "PostgreSQL")
    with servers.postgres() as create:
        yield create


@pytest.fixture(scope="session")
def opensearch_url(tmp_path_factory, worker_id):
    require(servers.has_opensearch(), "OpenSearch (python -m tests.servers install)")
    folder = tmp_path_factory.getbasetemp()
    with servers.shared_opensearch(folder if worker_id == "master" else folder.parent) as url:
        yield url


@pytest.fixture
def use(request, sitebee, monkeypatch):
    """Call it with "postgres", "opensearch" or both in a string, to move the sitebee fixture onto them."""

    def switch(backend):
        options = {}
        if "postgres" in backend:
            options["SITEBEE_DATABASE_URL"] = request.getfixturevalue("new_database")()
        if "opensearch" in backend:
            url, name = request.getfixturevalue("opensearch_url"), f"test{os.getpid()}x{time.monotonic_ns()}"
            options |= {"SITEBEE_OPENSEARCH_URL": url, "SITEBEE_OPENSEARCH_INDEX": name}
            request.addfinalizer(lambda: servers.ask(f"{url}/{name}.*", "DELETE"))
        for variable, value in options.items():
            monkeypatch.setenv(variable, value)

    return switch


@pytest.fixture(scope="module")
def chromium():
    """For one module only: while Playwright runs, its thread has an event loop and cannot start another."""
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=20_000)
    flags = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    program = require(shutil.which("chromium"), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=flags, chromium_sandbox=os.geteuid() != 0)


@pytest.fixture
def website():
    """Call it like Website. Every server is closed after the test."""
    started = []

    def start(*arguments, **options):
        started.append(Website(*arguments, **options))
        return started[-1]

    yield start
    for server in started:
        server.close()
