"""A small site that many tests crawl, and ways to catch a crawl of it midway."""

import threading
import time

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
