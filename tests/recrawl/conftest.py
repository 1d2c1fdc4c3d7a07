import json
import sqlite3
import threading
import time
from contextlib import closing

import pytest

from sitebee.cli import main
from sitebee.indexing.store.database import Store
from sitebee.settings.options import Options
from tests.conftest import Sitebee
from tests.website import page

ANIMALS = ["ant", "bee", "cat", "dog", "eel", "fox", "gnu", "hen"]


def zoo(names=ANIMALS):
    """A front page that links to a page for each name."""
    pages = {f"/{name}": page(name.title(), f"All about the animal called {name}.") for name in names}
    return {"/": page("Zoo", "Welcome.", list(pages))} | pages


def zoo_files(names=ANIMALS):
    return {f"{name}.html": zoo(names)[f"/{name}"] for name in names}


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


class Gate:
    """A page that keeps its first visitor waiting until the gate is opened."""

    def __init__(self, reply):
        self._reply, self._reached, self._opened = reply, threading.Event(), threading.Event()

    def __call__(self, _):
        if not self._reached.is_set():
            self._reached.set()
            self._opened.wait(120)
        return self._reply

    def wait(self):
        assert self._reached.wait(90)

    def open(self):
        self._opened.set()


def zoo_with_gate(website):
    """A crawl of it gets through five pages, and then waits."""
    site = website(zoo())
    site.pages["/eel"] = gate = Gate(site.pages["/eel"])
    return site, gate


class Operator(Sitebee):
    """Adds quick ways to run the commands that need no process of their own, and to let time pass."""

    capture = None

    def call(self, *arguments, succeeds=True, env=None):
        self.capture.readouterr()
        with pytest.MonkeyPatch.context() as patch:
            for variable, value in (self.env | (env or {})).items():
                patch.setenv(variable, value)
            status = main(list(map(str, arguments)))
        printed = "".join(self.capture.readouterr())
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


@pytest.fixture
def sitebee(tmp_path, capsys):
    operator = Operator(tmp_path)
    operator.capture = capsys
    return operator
