"""Which links are worth a request, going by what URLs of their shape have yielded.

A view closes after three of its subjects have yielded nothing. A series is given longer, since pages come in series,
and once it has real pages it closes only to the links of barren pages.
"""

import time
from collections import Counter, deque
from collections.abc import Iterable
from zlib import crc32

from sitebee.crawler.causes import Cause, cause
from sitebee.crawler.sources.web.frontier import Entry, Frontier
from sitebee.crawler.sources.web.ledgers import FULL, REAL, Ledger, Line
from sitebee.crawler.sources.web.novelty import Novelty, Yield
from sitebee.crawler.sources.web.reputation import Reputation
from sitebee.crawler.sources.web.subjects import Listed, Subjects
from sitebee.crawler.sources.web.tries import (
    CHAIN_TRIES,
    ENDLESS_TRIES,
    PATH_TRIES,
    QUERY_TRIES,
    VIEW_TRIES,
    Try,
    patience,
)
from sitebee.crawler.state.site_state import SiteState
from sitebee.crawler.state.visits import Visit, is_from_file
from sitebee.indexing.page.fate import KEPT
from sitebee.indexing.store.pages import PageState
from sitebee.indexing.urls import shapes
from sitebee.indexing.urls.identity import page_key, split_origin
from sitebee.indexing.urls.programs import tool_at
from sitebee.indexing.urls.scope import Patterns, is_media_file
from sitebee.settings.site_options import DAY, SiteOptions

_GENERATIONS = 5  # of barren pages that share the credit for a new one
_SAMPLE_AFTER = 7 * DAY
_MOST_REMEMBERED, _MOST_BARREN, _MOST_NAMED = 300, 10_000, 8


def is_worth_learning(options: SiteOptions) -> bool:
    """Not for a directory, which takes only the titles of what each front page links to."""
    return options.depth is None or options.depth > int(options.titles_only)


class Triage:
    def __init__(self, site_state: SiteState, frontier: Frontier) -> None:
        self._site_state, self._frontier, site = site_state, frontier, site_state.site
        self._lessons = lessons = shapes.lessons_of(site.traps)
        self.programs, self._leads = list(lessons.programs), dict.fromkeys(lessons.leads)
        self.has_sitemap = False
        self._barren = dict.fromkeys(lessons.barren)
        self._learns = is_worth_learning(site.options)
        self._is_sampling = time.time() - lessons.sampled_at > _SAMPLE_AFTER
        self._line = Line(samples_remembered=self._is_sampling)
        self._subjects, self._listed = Subjects(), Listed(site_state)
        self._novelty = Novelty(site_state, self._subjects)
        self._includes = [Patterns((pattern,)) for pattern in site.options.include]
        closed = [Ledger(name, good=good) for name, good in lessons.series.items()]
        closed += (Ledger(shapes.view_name(marks), marks) for marks in map(frozenset, lessons.views))
        for ledger in closed:
            ledger.credit, ledger.is_remembered = 0, True
        self._ledgers = {ledger.name: ledger for ledger in closed}
        # By a mark that has come to nothing: the links of barren pages that have it.
        self._pools: dict[str, Ledger] = {}
        self._reputation = Reputation(lessons.marks)
        self._tries: dict[str, Try] = {}  # those under way, and those that gave no new content
        self._ways: dict[str, str] = {}  # to a key from that of the redirect or feed that named it
        self._tools = Counter[str]()
        self._files: set[str] = set()  # the URLs of pages that no program has made
        self._late: deque[Entry] = deque()
        self._deferred: set[str] = set()  # the keys of those that have been late
        self._revisions: set[str] = set()  # their hashes
        self._pending = 0  # tries that ledgers wait for

    def admits(self, entry: Entry) -> bool:
        """Whether to visit it now. If not, `next` may give it later."""
        if self._learns and self._is_late(entry):
            self._deferred.add(entry.key)
            self._late.append(entry)
            return False
        if not (self._learns and entry.parent) or (entry.parent in self._files and "?" not in entry.url):
            return True
        if entry.key in self._tries or self._is_owed(entry):
            return True
        attempt = self._classed(entry)
        if not attempt.is_included and (tool := tool_at(entry.url, self.programs, has_sitemap=self.has_sitemap)):
            self._tools[tool] += 1
            self._frontier.held[entry.key] = entry
            return False
        if gate := self._gate(attempt):
            self._hold(entry, gate)
            return False
        self._tries[entry.key] = attempt
        return True

    def next(self) -> Entry | None:
        """A URL that was held back, and is now worth a try."""
        while ledger := self._line.next():
            entry = self._frontier.held.pop(ledger.take(), None)
            attempt = entry and self._classed(entry)
            if attempt and (gate := self._gate(attempt) or ledger) is not ledger and not ledger.is_closed:
                self._hold(attempt.entry, gate)  # its subject has turned up since, or its other shape has closed
                attempt = None
            if attempt:
                ledger.pending, ledger.samples = ledger.pending + 1, ledger.samples + ledger.is_closed
                attempt.gate, self._tries[attempt.entry.key] = ledger, attempt
                self._pending += 1
            self._line.join(ledger)
            if attempt:
                return attempt.entry
        return self._late.popleft() if self._late and not self._pending else None

    def end(self, entry: Entry) -> None:
        """After each visit, whatever came of it."""
        if attempt := self._tries.get(entry.key):
            if gate := attempt.gate:
                gate.pending, attempt.gate = gate.pending - 1, None
                self._pending -= 1
                self._line.join(gate)
            if not (attempt.is_barren or attempt.view or attempt.has_led):
                del self._tries[entry.key]

    def note_way(self, entry: Entry, urls: Iterable[str]) -> None:
        """Of a redirect or a feed, before its URLs are queued."""
        if entry.parent:
            self._ways.update((key, entry.key) for key in map(page_key, urls) if key not in self._frontier.queued)

    def observe(self, entry: Entry, page: PageState, links: list[str], visit: Visit | None) -> None:
        """Without a `visit`, the page is as stored."""
        if visit and visit.extraction.program not in ("", *self.programs):
            self.programs.append(visit.extraction.program)
        if not self._learns:
            return
        if not entry.depth:
            self._subjects.name_site(page.title)
        if is_from_file(page.url, *((visit.etag, visit.last_modified) if visit else (page.etag, page.last_modified))):
            self._files.update((page.url, entry.url))
            if attempt := self._tries.get(entry.key):
                self._take_page(attempt, page, is_fresh=True)
            elif visit and self._tries:
                self._credit_way(entry)
            return
        attempt = self._tries[entry.key] = self._tries.get(entry.key) or self._classed(entry)
        subject = self._site_state.current(attempt.subject) if attempt.view else None
        stored = self._site_state.known.get(entry.key, page)
        was_read = bool(visit) and (page.fate not in KEPT or self._site_state.is_new(stored))
        if visit:
            result = self._novelty.judge(visit, page, subject if was_read else None, is_next_part=attempt.is_next_part)
        else:
            self._novelty.note(page)
        hashes = shapes.hashes_in(entry.url)
        if was_read and result is Yield.REVISION:
            self._revisions |= hashes
        elif was_read and not hashes.isdisjoint(self._revisions):
            result = Yield.REVISION  # in another form, such as its source
        if not was_read:  # for the first time
            is_barren = page.fate not in KEPT or _hash(entry.key) in self._barren
            has_changed = entry.key in self._site_state.staged and visit and result is Yield.NEW
            result = Yield.UNKNOWN if is_barren and not has_changed else Yield.NEW
        document = visit and visit.extraction.document
        is_ordinary = page.fate in KEPT and not (document and document.role)  # an attachment page has its file's name
        if result is Yield.NEW or (is_ordinary and self._subjects.claims(page.url, page.title)):
            self._take_page(attempt, page, is_fresh=was_read)
            return
        result = self._as_list(attempt, links, result) if links and result is not Yield.REVISION else result
        attempt.is_barren = result is not Yield.LIST and entry.key not in self._leads and entry.depth > 0
        if page.fate in KEPT:
            self._barren[_hash(entry.key)] = None
            if entry.depth and not attempt.view:
                self._subjects.add(page.url, page.title, is_view=False)
        if result is Yield.LIST and was_read and (attempt.is_next_part or not attempt.view):
            attempt.series.credit = min(attempt.series.credit + FULL / 4, FULL)
            self._line.join(attempt.series)
        elif result not in (Yield.LIST, Yield.UNKNOWN) and entry.parent:
            self._charge(attempt, result)

    def lessons(self) -> shapes.Lessons:
        closed = [ledger for ledger in self._ledgers.values() if ledger.is_closed]
        closed = sorted(closed, key=lambda ledger: -len(ledger.waiting))[:_MOST_REMEMBERED]
        leading = (key for key, each in self._tries.items() if each.has_led and (each.view or each.series).is_closed)
        marks = self._reputation.discredited() if closed else []
        return shapes.Lessons(
            self.programs,
            self.has_sitemap and bool(self.programs),
            {ledger.name: ledger.good for ledger in closed if not ledger.marks},
            [sorted(ledger.marks) for ledger in closed if ledger.marks],
            list(dict.fromkeys([*self._pools, *marks]))[:_MOST_REMEMBERED],
            list(self._leads | dict.fromkeys(leading))[-_MOST_REMEMBERED:],
            list(self._barren)[-_MOST_BARREN:],
            int(time.time()) if closed and self._is_sampling else self._lessons.sampled_at,
        )

    def left_out(self) -> Counter[str]:
        """How many URLs of each shape."""
        counts, held = self._tools.copy(), self._frontier.held
        for ledger in (*self._ledgers.values(), *self._pools.values()):
            counts[ledger.name] += sum(map(held.__contains__, ledger.waiting)) if ledger.is_closed else 0
        return +counts

    def untried(self) -> int:
        return len(self._late) + sum(len(ledger.waiting) for ledger in self._ledgers.values() if not ledger.is_closed)

    def notes(self) -> list[Cause]:
        if not (counts := self.left_out()):
            return []
        named = counts.most_common(_MOST_NAMED)
        listed = [cause("shape", reason=name, count=count) for name, count in named]
        if rest := counts.total() - sum(count for _, count in named):
            listed.append(cause("other_shapes", count=rest))
        return [cause("shapes_left_out", shapes=listed)]

    def _is_late(self, entry: Entry) -> bool:
        """A URL with a hash goes last, since a revision that came before its page would pass for the original."""
        if not entry.depth or entry.hops or entry.is_forced or entry.parent in self._files:
            return False
        return (
            entry.key not in self._deferred
            and not self._site_state.current(entry.key)
            and bool(shapes.hashes_in(entry.url))
        )

    def _is_owed(self, entry: Entry) -> bool:
        """It is stored or vouched for, or costs no request."""
        key, site_state = entry.key, self._site_state
        if key in self._frontier.vouched or key in self._leads or self._frontier.scope.is_follow_only(entry.url):
            return True
        page = site_state.current(key)
        return page is not None and (page.fate in KEPT or page.failing_since > 0 or not site_state.needs_visit(page))

    def _classed(self, entry: Entry) -> Try:
        url, parent = entry.url, self._parent(entry)
        subject, marks = self._subjects.of(url, entry.parent, parent.subject if parent else "")
        view = self._ledger(shapes.view_name(marks), marks) if marks else None
        is_next_part = bool(entry.parent) and shapes.is_next_part(url, entry.parent)
        is_included = bool(self._includes) and self._is_included(url, subject)
        series, marks = self._ledger(shapes.series_of(url)), marks | shapes.query_marks(url)
        return Try(entry, series, view, subject and page_key(subject), marks, is_next_part, is_included)

    def _ledger(self, name: str, marks: frozenset[str] = frozenset()) -> Ledger:
        return self._ledgers.get(name) or self._ledgers.setdefault(name, Ledger(name, marks))

    def _parent(self, entry: Entry) -> Try | None:
        return self._tries.get(page_key(entry.parent)) if entry.parent else None

    def _has_barren_parent(self, attempt: Try) -> bool:
        parent = self._parent(attempt.entry)
        return parent is not None and parent.is_barren

    def _is_included(self, url: str, subject: str) -> bool:
        """By a pattern that singles it out. One that only says which part of the site to crawl does not."""
        plainer = subject or (url.partition("?")[0] if "?" in url else self._site_state.site.url)
        path, other = split_origin(url)[1], split_origin(plainer)[1]
        return any(pattern.match(path) and not pattern.match(other) for pattern in self._includes)

    def _gate(self, attempt: Try) -> Ledger | None:
        """The ledger that it has to wait for, if any."""
        series, view, has_barren_parent = attempt.series, attempt.view, self._has_barren_parent(attempt)
        if attempt.is_included:
            return series if series.is_closed and has_barren_parent else None
        if attempt.is_next_part and not has_barren_parent:
            return None
        if view and hash(attempt.subject) in view.fertile:
            view = None  # it has given new content of this subject, so its series decides
        if view and view.is_closed:
            return view
        # What a view has given of other subjects says little of one whose view has failed.
        is_promising = view and view.is_proven and hash(attempt.subject) not in view.charged
        if series.is_closed and series.revisions > 4 * series.good:
            return series
        if series.is_closed and (has_barren_parent or series.good < REAL) and not is_promising:
            return series
        mark = self._reputation.bad_mark(attempt)
        is_hopeless = (
            view and not view.fertile and attempt.is_compound and all(map(self._reputation.is_discredited, view.marks))
        )
        if mark and (has_barren_parent or is_hopeless):
            marks = frozenset([mark])
            pool = Ledger(shapes.view_name(marks), marks, credit=0, is_remembered=mark in self._lessons.marks)
            return self._pools.setdefault(mark, pool)
        if view and not view.is_proven and (view.tries or not series.is_proven):
            return view
        if view and (is_promising or not view.tries):
            view.tries += 1
            return None
        is_doubtful = "?" in attempt.entry.url or has_barren_parent or series.credit < FULL
        return series if is_doubtful and series.good < REAL else None

    def _hold(self, entry: Entry, ledger: Ledger) -> None:
        self._frontier.held[entry.key] = entry
        ledger.waiting.append(entry.key)
        self._line.join(ledger)

    def _take_page(self, attempt: Try, page: PageState, *, is_fresh: bool) -> None:
        attempt.is_barren = False
        self._barren.pop(_hash(attempt.entry.key), None)
        if attempt.entry.depth:
            # What the front page offers is for the whole site, and no view of it.
            self._subjects.add(page.url, page.title, is_view=bool(attempt.view))
        self._reward(attempt, reopens=is_fresh)
        if is_fresh:
            self._credit_way(attempt.entry)

    def _reward(self, attempt: Try, *, reopens: bool = True) -> None:
        self._reputation.reward(attempt.marks if reopens else attempt.marks.difference(self._lessons.marks))
        view, ledgers = attempt.view, {attempt.series, attempt.gate} - {attempt.view}
        # One page with many good links, such as a log of commits, says little of the same view of other pages.
        if view and hash(attempt.subject) not in view.fertile:
            ledgers.add(view)
            view.fertile.add(hash(attempt.subject))
        for ledger in filter(None, ledgers):
            if reopens or not ledger.is_closed:
                ledger.reward(is_page=not attempt.has_led)
                self._line.join(ledger)
        if attempt.series.good == REAL:  # most of those that wait for it no longer have to
            held, waiting = self._frontier.held, attempt.series.waiting
            self._frontier.queue.extend(held.pop(key) for key in waiting if key in held)
            waiting.clear()

    def _release_fertile(self, view: Ledger) -> None:
        """The URLs that wait for a view, though it has given new content of their subject."""
        held = self._frontier.held
        for key in view.waiting:
            if (entry := held.get(key)) and view.fertile & {hash(key.partition("?")[0]), hash(page_key(entry.parent))}:
                self._frontier.queue.append(held.pop(key))

    def _credit_way(self, entry: Entry) -> None:
        """The pages without content of their own that have led to a new one."""
        for _ in range(_GENERATIONS):
            way = self._tries.get(self._ways.pop(entry.key, "")) or self._parent(entry)
            if way is None or way.has_led or not way.is_barren:
                return
            if not self._revisions.isdisjoint(shapes.hashes_in(way.entry.url)):
                return  # its page links to much the same
            way.is_barren, way.has_led, entry = False, True, way.entry
            self._barren.pop(_hash(entry.key), None)
            self._reward(way)

    def _as_list(self, attempt: Try, links: list[str], result: Yield) -> Yield:
        view, url = attempt.view, attempt.entry.url
        kind = "views" if view or (attempt.is_compound and not attempt.is_next_part) else attempt.series.name
        if attempt.is_next_part and not view:
            kind = repr([part for part in shapes.parts_of(url) if not part.is_paging])
        elsewhere = [attempt.subject, attempt.entry.parent and page_key(attempt.entry.parent)]
        fresh = self._listed.first_shown(kind, url, links, elsewhere)
        pages = list(filter(self._is_real, fresh))
        is_new_subject = view and not attempt.is_next_part and hash(attempt.subject) not in view.charged
        if len(pages) == 1 and not attempt.is_next_part and shapes.is_dated(url) and self._listed.is_common(pages[0]):
            return result  # a day's archive, where other lists are the better way
        if len(pages) >= (5 if is_new_subject else 1):
            if view:
                view.is_first_from(attempt.subject)
            return Yield.LIST
        return Yield.THIN if fresh and attempt.is_next_part and not view and result is not Yield.UNKNOWN else result

    def _is_real(self, url: str) -> bool:
        key = page_key(url)
        is_page = self._site_state.is_kept(key) or key in self._frontier.vouched
        return (is_page and _hash(key) not in self._barren) or is_media_file(url)

    def _charge(self, attempt: Try, result: Yield) -> None:
        view, series, is_suspect = attempt.view, attempt.series, bool(self._reputation.bad_mark(attempt))
        if attempt.is_included:
            series.charge(FULL / CHAIN_TRIES * self._has_barren_parent(attempt))
        elif result is Yield.REVISION and (not view or hash(attempt.subject) in view.charged):
            series.revisions += 1
            series.charge(FULL / PATH_TRIES)
        elif view and view.is_first_from(attempt.subject):
            tries = 2 if is_suspect else VIEW_TRIES if self._site_state.is_kept(attempt.subject) else QUERY_TRIES
            if view.fertile and result is Yield.UNINDEXED:
                tries = PATH_TRIES  # it has led to content, as a list of attachments does that is empty for most pages
            view.charge(FULL / tries)
            if view.is_closed and view.fertile:
                self._release_fertile(view)
            self._reputation.charge(attempt.marks)
            series.charge(FULL / ENDLESS_TRIES * self._has_barren_parent(attempt))
        elif tries := patience(attempt, self._parent(attempt.entry), result):
            series.charge(FULL / (2 if is_suspect and tries == QUERY_TRIES else tries))
            if tries <= QUERY_TRIES and not attempt.is_next_part:
                self._reputation.charge(attempt.marks)


def _hash(key: str) -> int:
    return crc32(key.encode())
