"""The crawl of one site: where it starts, what follows in which order, and how it ends."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator
from posixpath import commonpath, dirname

from sitebee.crawler.causes import Cause, cause
from sitebee.crawler.fetch.fetcher import Fetcher
from sitebee.crawler.fetch.network import Network
from sitebee.crawler.parsers import Parsers
from sitebee.crawler.pipeline import ItemPipeline
from sitebee.crawler.progress import Progress
from sitebee.crawler.sources.web.dispatch import BusyPages, Dispatcher
from sitebee.crawler.sources.web.frontier import Entry, Frontier
from sitebee.crawler.sources.web.listings import Listings
from sitebee.crawler.sources.web.login.wall import check_login, login_wall
from sitebee.crawler.sources.web.page_fetcher import PageFetcher
from sitebee.crawler.sources.web.page_visits import PageVisits
from sitebee.crawler.sources.web.program_lists import ProgramLists
from sitebee.crawler.sources.web.sitemaps import Sitemaps
from sitebee.crawler.sources.web.triage import Triage
from sitebee.crawler.state.losses import SEVERAL, Change, Harm, is_denied
from sitebee.crawler.state.rules_hash import Ignored, ignored_in
from sitebee.crawler.state.run_end import Ending, Stop
from sitebee.crawler.state.site_state import SiteState
from sitebee.crawler.state.teasers import pages_with_teasers
from sitebee.crawler.state.visits import Visit
from sitebee.indexing.extract.source import Extraction
from sitebee.indexing.page.fate import KEPT, Fate
from sitebee.indexing.store.pages import PageState
from sitebee.indexing.store.runs import Outcome
from sitebee.indexing.urls.identity import page_key, split_origin
from sitebee.indexing.urls.scope import Scope

_MOST_FOLDERS = 5
_DEPARTURES = (Harm.GONE, Harm.WITHDRAWN, Harm.DENIED)


class SiteCrawl:
    """None of its parts refers back to it. In a cycle, thousands of finished sites would wait for the collector."""

    def __init__(
        self,
        site_state: SiteState,
        parsers: Parsers,
        progress: Progress,
        network: Network,
        pipeline: ItemPipeline,
        *,
        read_all: bool,
    ) -> None:
        self._site_state, site = site_state, site_state.site
        self._fetcher = fetcher = Fetcher(site, network)
        self._frontier = frontier = Frontier(
            Scope(site.url, site.options), split_origin(site.url)[0], site.options.depth
        )
        self._triage = triage = Triage(site_state, frontier)
        self._dispatcher = Dispatcher(frontier.queue, triage, site_state, network.throttle)
        self._listings = Listings(site_state, frontier, fetcher, parsers.read)
        self._reads_lists = not site.options.titles_only and frontier.follows_links_at(0)
        self._program_lists = ProgramLists(site_state, fetcher, self._listings)
        self._sitemaps = Sitemaps(site_state, frontier, fetcher, self._listings)
        self._busy_pages = BusyPages(site_state, fetcher.transport)
        self._pages = PageFetcher(site_state, network, fetcher, parsers.read, frontier)
        self._visits = PageVisits(
            site_state,
            frontier,
            self._pages,
            self._busy_pages,
            self._listings,
            triage,
            pipeline,
            progress,
            read_all=read_all,
        )
        self._is_complete, self._answering_url, self._login_fault = False, "", list[Cause]()

    async def run(self) -> Ending:
        stop = None
        try:
            await self._visit_all()
        except Stop as stopped:
            stop = stopped.with_traceback(None)
            self._busy_pages.note()
        finally:
            not_before = self.close()
        values: dict[str, object] = {"traps": self._triage.lessons().stored()}
        if self._pages.login:
            values["login_memory"] = self._pages.login.memory()
        if self._site_state.site.bare and self._answering_url:
            values |= {"url": self._answering_url, "bare": False}
        has_met_all = self._is_complete and not (stop or self._dispatcher.notes())  # which tell of limits
        return Ending(
            stop,
            self._is_complete,
            not_before=not_before,
            site_values=values,
            version_lists=self._listings.versions,
            patterns=self._frontier.scope.matches_among(self._urls_met()) if has_met_all else {},
            notes=self._notes(),
            left_out=self._triage.left_out().total(),
            fault=self._login_fault + _pipeline_fault(self._site_state),
            has_read_lists=self._reads_lists,
            keeps_denied=bool(self._login_fault),
        )

    async def sign_in(self) -> None:
        if self._pages.login:
            await self._pages.login.start()

    async def visit_alone(self, entry: Entry) -> None:
        """Outside a run, and after `sign_in`. What it leads to is not visited."""
        await self._busy_pages.visit_last(self._visits.visit, self._dispatcher)  # so that none is put off
        await self._visits.visit(entry)
        for urls in self._pages.stale_pages():
            if entry.url in urls:
                await self._visits.visit(entry)
        self._frontier.queue.clear()

    def close(self) -> float:
        """Returns the time until which the site asked to be left alone, or 0."""
        return self._fetcher.transport.close()

    async def _visit_all(self) -> None:
        site_state = self._site_state
        await self._visit_seed()
        if self._reads_lists:
            await self._read_lists()
        await self._dispatcher.drain(self._visits.visit)
        if self._reads_lists:
            await self._program_lists.read()  # of those that deeper pages have named
            await self._listings.read_version_lists()
            await self._dispatcher.drain(self._visits.visit)
        # A page that nothing links to any more is asked after, not assumed gone.
        site_state.orphans = {
            key for key, page in site_state.known.items() if key not in site_state.reached and _is_owed(page)
        }
        await self._revisit(site_state.orphans - self._drop_pages_behind_nofollow())
        if not site_state.revisit_all and self._looks_bad():
            # Only the pages that were not due can say whether the whole site does.
            site_state.revisit_all = True
            await self._revisit(
                key
                for key, page in site_state.kept()
                if page.run != site_state.site.run and key not in site_state.staged
            )
        await self._revisit_teasers()
        for urls in self._pages.stale_pages():
            for page in filter(None, (site_state.current(page_key(url)) for url in urls)):
                self._frontier.push(page.url, page.depth, is_forced=True)
            await self._dispatcher.drain(self._visits.visit)
        self._visits.mark_earlier_soft_404s()
        self._is_complete = not (self._frontier.queue or self._triage.untried())
        if self._pages.login:
            self._login_fault = await check_login(site_state, self._pages.login.works)
        await self._busy_pages.visit_last(self._visits.visit, self._dispatcher)

    async def _read_lists(self) -> None:
        await self._program_lists.read()
        failed = await self._sitemaps.read(self._dispatcher, self._busy_pages, self._triage.programs)
        self._triage.has_sitemap = self._sitemaps.has_entries
        if failed is not None:
            left = self._site_state.announcements.end_sitemaps(failed | self._program_lists.failed)
            self._listings.bring_forward(left)
        for entry in self._listings.to_visit_first():
            if self._dispatcher.has_enough:
                self._frontier.push(entry.url, entry.depth)
            else:
                await self._visits.visit(entry)

    async def _revisit_teasers(self) -> None:
        site_state = self._site_state
        if site_state.revisit_all or not self._reads_lists:
            return
        gone = [loss.change.before for loss in site_state.losses(site_state.texts()) if loss.harm in _DEPARTURES]
        for key in pages_with_teasers(site_state, gone):
            site_state.announcements.excused.add(key)
            self._frontier.push(site_state.known[key].url, max(site_state.known[key].depth, 1), is_forced=True)
        await self._dispatcher.drain(self._visits.visit)

    def _urls_met(self) -> Iterator[str]:
        """Stored links are offered again in each run, so these do not depend on which pages were due."""
        yield from self._frontier.met
        for key, page in self._site_state.known.items():
            yield from filter(None, (page.url, self._site_state.redirect_target(key)))

    def _drop_pages_behind_nofollow(self) -> set[str]:
        """Those that came in while nofollow was ignored, and that nothing leads to now that it is obeyed."""
        site_state = self._site_state
        if site_state.site.options.ignore_nofollow or self._frontier.queue:
            return set()
        keys = {key for key in site_state.orphans if Ignored.NOFOLLOW in ignored_in(site_state.known[key])}
        for page in (site_state.known[key] for key in keys):
            reason = Extraction(Fate.OUT_OF_SCOPE, "no link that may be followed leads to it")
            site_state.record(Visit(page.url, page.depth, reason))
        return keys

    def _looks_bad(self) -> bool:
        """Whether most of the pages visited are lost, or have lost their words with no new page to account for it."""
        site_state, texts = self._site_state, self._site_state.texts()
        visited = sum((site_state.current(key) or page).run == site_state.site.run for key, page in site_state.kept())
        losses = site_state.losses(texts)
        suspects = {loss.change.before.id for loss in losses}
        if visited < 2 * SEVERAL and not any(site_state.is_new(page) for _, page in site_state.kept()):
            changes = (
                Change(site_state.known[key], page) for key, page in site_state.staged.items() if page.fate in KEPT
            )
            suspects |= {change.before.id for change in changes if texts.is_rewritten(change)}
        if suspects:
            # What the site has announced is no surprise, unless it looks like a fault.
            announced = {page.id for key in site_state.announcements.due if (page := site_state.known.get(key))}
            suspects -= announced - {loss.change.before.id for loss in losses if loss.harm not in _DEPARTURES}
        return len(suspects) * 2 > visited

    async def _visit_seed(self) -> None:
        site, frontier = self._site_state.site, self._frontier
        # Secrets are never sent in the clear on a guess.
        seeds = (
            [site.url, site.url.replace("https:", "http:", 1)] if site.bare and not site.options.logs_in else [site.url]
        )
        problems = []
        for seed in seeds:
            if isinstance(problem := await self._fetcher.robots(seed), str):
                problems.append(problem)
            if not isinstance(problem, str) or problem.startswith("HTTP"):
                break
        if isinstance(problem, str):
            origin = split_origin(seed)[0]
            if problems[0] != problem:
                raise Stop(
                    Outcome.FAILED,
                    cause("no_robots_either_way", origin=origin, reason=problems[0], http_reason=problem),
                )
            causes = [cause("no_robots", origin=origin, reason=problem)]
            if site.bare and site.options.logs_in and not problem.startswith(("HTTP", "bad TLS")):
                causes.append(cause("http_not_tried", url=seed.replace("https:", "http:", 1)))
            raise Stop(Outcome.FAILED, *causes)
        await self.sign_in()
        frontier.home = split_origin(seed)[0]
        frontier.push(seed, 0)
        while frontier.queue and frontier.queue[0].depth == 0:
            await self._visits.visit(frontier.queue.popleft())
        start = self._site_state.current(page_key(seed))
        login = self._pages.login
        if login and not login.has_doubts and start and is_denied(start, self._site_state.destination):
            raise login_wall(seed)
        if self._site_state.kept_count:
            self._answering_url = frontier.home + split_origin(seed)[1]

    async def _revisit(self, keys: Iterable[str]) -> None:
        for page in sorted((self._site_state.known[key] for key in keys), key=lambda page: page.depth):
            self._frontier.push(page.url, max(page.depth, 1))
        await self._dispatcher.drain(self._visits.visit)

    def _notes(self) -> list[Cause]:
        notes = self._sitemaps.notes + self._dispatcher.notes() + self._pages.notes() + self._visits.notes()
        notes += self._triage.notes()
        site_state, frontier = self._site_state, self._frontier
        if site_state.kept_count == 1 and not site_state.site.options.titles_only and frontier.has_met_outsiders():
            notes.append(cause("links_outside", prefix=frontier.scope.prefix))
        if paths := frontier.documents_outside():
            notes.append(_advice_on_documents(paths, frontier.scope.prefix, site_state.site.options.include))
        return notes


def _advice_on_documents(paths: list[str], prefix: str, include: tuple[str, ...]) -> Cause:
    groups = defaultdict[str, list[str]](list)
    for path in sorted(paths):
        groups[path.split("/")[1]].append(path)
    # Two levels leave room for later uploads, which go in new folders. A folder above the seed's would name nothing.
    folders = (
        "/".join(commonpath([*map(dirname, group)]).split("/")[:3]).rstrip("/") + "/" for group in groups.values()
    )
    patterns = [
        pattern
        for folder, group in zip(folders, groups.values(), strict=True)
        for pattern in (group if prefix.startswith(folder) else [folder])
    ]
    wanted = [*(include or [prefix]), *patterns[:_MOST_FOLDERS]]
    flags = " ".join(f"--include {shlex.quote(each)}" for each in wanted)
    return cause("documents_outside", prefix=prefix, count=len(paths), flags=flags, patterns=", ".join(wanted))


def _pipeline_fault(site_state: SiteState) -> list[Cause]:
    states = site_state.known.values()
    failed = [p for p in states if p.run == site_state.site.run and (p.failure or p.fate) is Fate.PIPELINE_ERROR]
    return [cause("pipeline_failed", count=len(failed), url=page.url, error=page.detail) for page in failed[:1]]


def _is_owed(page: PageState) -> bool:
    """A visit, link or no link: it is stored, or the owner has removed it and may let it in again."""
    return page.fate in KEPT or (page.fate is Fate.REMOVED and page.failing_since > 0)
