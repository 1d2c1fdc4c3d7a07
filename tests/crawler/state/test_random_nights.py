"""Seeded random nights, checked against a model of what each site's owner has published and withdrawn."""

import os
import random
from contextlib import ExitStack, closing

from tests.conftest import Operator
from tests.crawler.state.nights import PATHS, SIGN_IN, article, survey
from tests.website import Reply, Website, page, redirect

SEED = int(os.environ.get("NIGHTS_SEED", "1"))
SITES, NIGHTS = 24, 12
COOKIE = "session=good"

# What the owner's server answers for a withdrawn page, and the calm nights in a row that it may take to leave.
WITHDRAWALS = {
    "451": (lambda path: Reply(status=451), 1),
    "410": (lambda path: Reply(status=410), 2),
    "401": (lambda path: Reply(status=401), 3),
    "403": (lambda path: Reply(status=403), 3),
    "noindex": (lambda path: article(path, head='<meta name="robots" content="noindex">'), 2),
    "deleted": (lambda path: Reply(status=404), 2),
}
FAULTS = {
    "500": lambda path: Reply(status=500),
    "404": lambda path: Reply(status=404),
    "403": lambda path: Reply(status=403),
    "hang-up": lambda path: None,
    "maintenance": lambda path: page("Maintenance", "Back soon."),
    "database": lambda path: page(f"Article {path[1:]}", "Database connection failed"),
    "challenge": lambda path: page("Just a moment...", f"Checking your browser. Ray ID: {random.getrandbits(60):x}"),
    "sign-in": lambda path: redirect("/login", 302),
}


class Model:
    def __init__(self, number):
        self.random, self.logs_in = random.Random(f"{SEED} {number}"), number % 4 == 0
        self.editions = dict.fromkeys(PATHS, 0)
        self.withdrawn = {}  # by path: how, and for how many calm nights in a row
        self.expected = {"/", *PATHS}  # published, and seen since
        self.fault, self.stricken, self.story = None, set(), []

    def answer(self, asked):
        path = asked.path
        if path == "/login":
            return SIGN_IN
        if path == "/robots.txt":
            return Reply(status=404)
        if path in self.stricken:
            return FAULTS[self.fault](path)
        if self.logs_in and asked.headers.get("Cookie") != COOKIE:
            return redirect("/login", 302)
        if path in self.withdrawn:
            return WITHDRAWALS[self.withdrawn[path][0]][0](path)
        if path == "/":
            linked = [path for path in PATHS if self.withdrawn.get(path, [""])[0] != "deleted"]
            return page("Magazine", "Each article is here.", linked)
        return article(path, self.editions[path]) if path in self.editions else Reply(status=404)

    def begin_night(self):
        choose, path = self.random.choice, self.random.choice(PATHS)
        if path in self.withdrawn:
            del self.withdrawn[path]
        elif self.random.random() < 0.5:
            self.withdrawn[path] = [choose(list(WITHDRAWALS)), 0]
            self.expected.discard(path)
        else:
            self.editions[path] += 1
        # A fault on part of a site that repeats itself the next night is taken as meant.
        was_partial = self.stricken and "/" not in self.stricken
        self.fault, self.stricken = None, set()
        if not was_partial and self.random.random() < 0.4:
            live = [path for path in PATHS if path not in self.withdrawn]
            self.fault = choose(list(FAULTS))
            self.stricken = set(choose([["/", *PATHS], self.random.sample(live, self.random.randint(4, len(live)))]))
        self.story.append((path, self.withdrawn.get(path, ["live"])[0], self.fault, len(self.stricken)))

    def check(self, seen):
        for entry in self.withdrawn.values():
            entry[1] = 0 if self.fault else entry[1] + 1
        if not self.fault:
            self.expected |= set(PATHS) - self.withdrawn.keys()
        overdue = {path for path, (how, nights) in self.withdrawn.items() if nights >= WITHDRAWALS[how][1]}
        told = f"logs in: {self.logs_in}; {self.story}; {seen.site['last_run']['message']}"
        assert not self.expected - seen.texts.keys(), f"good pages are lost. {told}"
        assert not overdue & seen.texts.keys(), f"withdrawn pages stay. {told}"
        assert not seen.strange, f"a stand-in is a hit. {told}"
        if not self.fault:
            stale = [p for p in self.expected - {"/"} if f"edition e{self.editions[p]}." not in seen.texts[p]]
            assert not stale, f"edits are missed. {told}"
        return len(overdue)


def test_no_withdrawn_page_stays_and_no_good_page_is_lost(tmp_path):
    sitebee, models, withdrawals_checked = Operator(tmp_path), [Model(number) for number in range(SITES)], 0
    sitebee.env["MAGAZINE_COOKIE"] = COOKIE
    with ExitStack() as stack:
        websites = {model: stack.enter_context(closing(Website(fallback=model.answer))) for model in models}
        sitebee.run("crawl", *(websites[model].url for model in models if not model.logs_in))
        private = (websites[model].url for model in models if model.logs_in)
        sitebee.run("crawl", *private, "--cookie-env", "MAGAZINE_COOKIE")
        for _ in range(NIGHTS):
            for model in models:
                model.begin_night()
            sitebee.let_days_pass(1)
            sitebee.run("recrawl", "--all", succeeds=None)
            withdrawals_checked += sum(model.check(seen) for model, seen in survey(sitebee, websites).items())
    assert withdrawals_checked > SITES
