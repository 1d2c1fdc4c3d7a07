"""A changing site, and runs over it that are killed at random moments."""

import os
import random
import shutil
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx
import psutil

from sitebee.indexing.store.database import Store
from sitebee.search.stored import all_pages
from sitebee.settings.options import Options
from tests.conftest import Sitebee
from tests.website import Reply, page, redirect

PHASES = ("crawl", "recrawl", "commit", "merge", "refresh", "push")
PAGES = 30
_PAUSE = 0.025  # for each page, so that a crawl spans several writes to the store


class ChangingSite:
    """Each page has a word that no other page, and no other version of it, has."""

    def __init__(self, website, chance):
        self.website, self._chance, self._serial = website, chance, 0
        self.words, self.retired, self._moves = {}, set(), {}
        for _ in range(PAGES):
            self._add()
        self._publish()

    def change(self):
        """Edit four pages, remove two, add two and move one."""
        chosen = self._chance.sample(sorted(self.words), 7)
        self.retired = {self.words[path] for path in chosen[:6]}
        for path in chosen[:4]:
            self.words[path] = self._word()
        for path in chosen[4:6]:
            del self.words[path]
            self._add()
        self._moves = {chosen[6]: f"/{self._word()}"}
        self.words[self._moves[chosen[6]]] = self.words.pop(chosen[6])
        self._publish()

    def _word(self):
        self._serial += 1
        return "zq" + "".join("bcdfghjkmn"[int(digit)] for digit in f"{self._serial:05}")

    def _add(self):
        self.words[f"/{self._word()}"] = self._word()

    def _publish(self):
        # A tree, so that a resumed run has to follow stored links to get to the rest.
        paths = list(self.words)
        pages = {"/": page("Front", "everywhere", paths[:3])}
        for number, path in enumerate(paths, 1):
            html = page("Page", f"everywhere {self.words[path]}", paths[3 * number : 3 * number + 3])
            pages[path] = Reply(html, pause=_PAUSE)
        self.website.pages = pages | {old: redirect(new) for old, new in self._moves.items()}


class Trial:
    def __init__(self, folder, website, seed):
        self._chance = random.Random(seed)
        self._sitebee, self._site = Sitebee(folder), ChangingSite(website, self._chance)
        self._command = ("crawl", website.url)
        self._seconds = 2.0  # of a run, as last measured

    def kill_and_resume(self, phase):
        """Returns how many bodies were sent twice, or None if the run ended before it could be killed."""
        if phase in ("refresh", "push"):
            return self._kill_server(phase)
        is_recrawl = phase in ("recrawl", "merge")
        if not is_recrawl:
            shutil.rmtree(self._sitebee.data, ignore_errors=True)
        elif not self._sitebee.data.exists():
            self._sitebee.run(*self._command)
        before = dict(self._site.words)
        self._site.change()
        self._site.website.log.clear()
        was_killed = self._kill(phase)
        if is_recrawl:
            untouched = {path[1:] for path, word in self._site.words.items() if before.get(path) == word}
            assert untouched <= set(self._sitebee.found("everywhere")), "a search missed pages after the kill"
        self._sitebee.run(*self._command)
        self._check()
        sent = Counter(asked.path for asked in self._site.website.log if asked.status == 200)
        return sent.total() - len(sent) if was_killed else None

    def _kill_server(self, phase):
        """What it has answered for must not need sending again. A push is sent again if it got no answer."""
        sitebee, site = self._sitebee, self._site
        if not sitebee.data.exists():
            sitebee.run(*self._command)
        before = dict(site.words)
        if phase == "refresh":
            site.change()
            changed = dict(before.items() ^ site.words.items())
            path, body = "api/refresh", {"urls": [site.website.origin + path for path in changed]}
        else:
            mark = f"pushed{self._chance.getrandbits(40)}x"
            path, body = (
                "api/records/shop",
                [{"url": f"https://shop.test/{n}", "text": f"{mark} {n}"} for n in range(9)],
            )
        site.website.log.clear()
        with ThreadPoolExecutor(1) as thread, self._serving("--recrawl") as post:
            answer = thread.submit(post, path, body)
            if phase == "refresh":
                answer.result()
                while not site.website.log and self._chance.random() > 0.001:
                    time.sleep(0.005)
            time.sleep(self._chance.uniform(0, 0.6))
        if answer.exception():
            with self._serving() as post:
                post(path, body)
        if phase == "push":
            assert len(sitebee.found(mark)) == len(body), "records that were pushed are missing"
            sitebee.run("sites", "remove", "shop")
        sitebee.run("recrawl")  # no site is due, so it takes only what was accepted
        self._check()
        sent = Counter(asked.path for asked in site.website.log if asked.status == 200)
        return sent.total() - len(sent)

    @contextmanager
    def _serving(self, *flags):
        """It ends in a kill, of its children too."""
        with self._sitebee.start("serve", "--port", 0, *flags, env={"SITEBEE_API_TOKEN": "token"}) as server:
            url, headers = server.stdout.readline().split()[1], {"Authorization": "Bearer token"}
            try:
                httpx.get(f"{url}healthz", timeout=60)
                yield lambda path, body: httpx.post(
                    url + path, json=body, headers=headers, timeout=60
                ).raise_for_status()
            finally:
                family = psutil.Process(server.pid).children(recursive=True)
                server.kill()
                for child in family:
                    with suppress(psutil.Error):
                        child.kill()

    def _kill(self, phase):
        files, started = self._index_files(), time.monotonic()
        with self._sitebee.start(*self._command) as process:
            if phase in ("commit", "merge"):
                while process.poll() is None and self._index_files() == files:
                    time.sleep(0.001)
                self._seconds = time.monotonic() - started
                time.sleep(self._chance.uniform(0, 0.015))
            else:
                # Start-up takes much of a small run, and gets a fifth of the kills.
                if self._chance.random() > 0.2:
                    while process.poll() is None and not self._site.website.log:
                        time.sleep(0.005)
                time.sleep(self._chance.uniform(0, max(self._seconds - (time.monotonic() - started), 0.8)))
            process.kill()
            return process.wait() == -signal.SIGKILL

    def _index_files(self):
        folder = self._sitebee.data / "index"
        return set(os.listdir(folder)) if folder.exists() else set()  # noqa: PTH208

    def _check(self):
        sitebee, words, origin = self._sitebee, self._site.words, self._site.website.origin
        with Store(Options(data=str(sitebee.data))) as store:
            stored = sorted((found.url.removeprefix(origin), found.text.split()[:2]) for found in all_pages(store))
        assert [path for path, _ in stored] == sorted(["/", *words]), "the store has other pages than the site"
        assert {path: text[1] for path, text in stored[1:]} == words, "the store has old text"
        assert sorted(sitebee.found("everywhere")) == [path[1:] for path, _ in stored], "the index has other pages"
        for path, word in words.items():
            assert path[1:] in sitebee.found(f'"everywhere {word}"'), f"the index lacks the text of {path}"
        for word in self._site.retired:
            assert not sitebee.found(f'"everywhere {word}"'), "the index has old text"
