"""The crawl of one site: where it starts, and where each answer leads."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from sitebee.crawler.fetch.fetcher import Fetcher
from sitebee.crawler.fetch.handler import Want
from sitebee.crawler.fetch.network import Network
from sitebee.crawler.parsers import Parsers
from sitebee.crawler.pipeline import ItemPipeline, PipelineError
from sitebee.crawler.progress import Progress
from sitebee.crawler.sources.version_lists import FILE_NAME, likely_roots, read_version_list
from sitebee.crawler.sources.web.busy_pages import BusyPages
from sitebee.crawler.sources.web.dispatch import Dispatcher
from sitebee.crawler.sources.web.form_login import FormLogin
from sitebee.crawler.sources.web.frontier import Entry, Frontier
from sitebee.crawler.sources.web.login_wall import check_login, login_wall, without_login
from sitebee.crawler.sources.web.page_fetcher import PageFetcher
from sitebee.crawler.sources.web.page_reader import PageReader
from sitebee.crawler.sources.web.sign_in import is_sign_in_address
from sitebee.crawler.sources.web.sitemaps import read_sitemaps
from sitebee.crawler.sources.web.soft404 import Soft404s
from sitebee.crawler.sources.web.traps import Traps
from sitebee.crawler.state.decision import bars_the_way
from sitebee.crawler.state.losses import SEVERAL, Change, is_denied
from sitebee.crawler.state.run_end import Ending, Stop
from sitebee.crawler.state.site_state import SiteState
from sitebee.crawler.state.visits import Visit
from sitebee.indexing.document import Document
from sitebee.indexing.extract.source import LITTLE_KEPT, Extraction, Rules
from sitebee.indexing.fate import KEPT, Fate
from sitebee.indexing.scope import Scope
from sitebee.indexing.store.pages import PageState
from sitebee.indexing.store.runs import Outcome
from sitebee.indexing.urls import MAX_REDIRECTS, follow_redirects, page_key, resolve, site_host, split_origin

_TRAPS_RECORDED = 1000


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
        """`read_all` asks for every body, changed or not."""
        self._site_state, self._parsers, self._progress, self._network = site_state, parsers, progress, network
        self._pipeline, self._read_all = pipeline, read_all
        self._site = site = site_state.site
        self._options, self._scope = site.options, Scope(site.url, site.options)
        self._fetcher = Fetcher(site, network)
        self._renderer = None
        if site.options.render and not site.submitted:
            from sitebee.crawler.fetch.rendering import Renderer

            self._renderer = Renderer(network, self._fetcher, self._scope)
        self._login = FormLogin(site, network, self._fetcher) if site.options.login_env else None
        reader = PageReader(parsers.read, Rules.of(site.options), self._renderer)
        self._frontier = frontier = Frontier(self._scope, split_origin(site.url)[0], site.options.depth)
        self._is_known: Callable[[str], bool] = lambda key: key in frontier.queued or site_state.is_kept(key)
        self._pages = PageFetcher(self._fetcher, reader, self._scope, self._is_known, self._login)
        self._traps = Traps(site.traps)
        self._soft_404s = Soft404s(self._pages, self._scope, titles_only=site.options.titles_only)
        self._dispatcher = Dispatcher(self._frontier.queue, site_state, network.throttle)
        self._changed_at: dict[str, float] = {}
        self._busy_pages = BusyPages(site_state, self._fetcher.transport)
        self._trapped = self._cut_short = 0
        self._trap_example = self._cut_example = self._answering_url = self._login_fault = ""
        self._version_lists: dict[str, dict[str, bool]] | None = None
        self._is_complete, self._notes = False, list[str]()

    async def run(self) -> Ending:
        stop = None
        try:
            await self._visit_all()
        except Stop as stopped:
            stop = stopped.with_traceback(None)
            self._busy_pages.note()
        finally:
            not_before = self._fetcher.transport.close()
        values: dict[str, object] = {"traps": sorted(self._traps.closed)}
        if self._site.bare and self._answering_url:
            values |= {"url": self._answering_url, "bare": False}
        return Ending(
            stop,
            self._is_complete,
            not_before=not_before,
            site_values=values,
            version_lists=self._version_lists,
            notes=self._all_notes(),
            fault=f"{self._login_fault} {self._pipeline_fault()}".strip(),
            keeps_denied=bool(self._login_fault),
        )

    async def _visit_all(self) -> None:
        site_state = self._site_state
        await self._visit_seed()
        if not self._options.titles_only and self._frontier.follows_links_at(0):
            await self._read_sitemaps()
        await self._dispatcher.drain(self._visit)
        if not self._options.titles_only and self._frontier.follows_links_at(0):
            self._version_lists = await self._read_version_lists()
            await self._dispatcher.drain(self._visit)
        # A page that nothing links to any more is asked after, not assumed gone.
        site_state.orphans = {
            key for key, page in site_state.known.items() if key not in site_state.reached and _is_owed(page)
        }
        await self._revisit(site_state.orphans)
        if not site_state.revisit_all and self._looks_bad():
            # Only the pages that were not due can say whether the whole site does.
            site_state.revisit_all = True
            await self._revisit(
                key for key, page in site_state.kept() if page.run != self._site.run and key not in site_state.staged
            )
        self._mark_earlier_soft_404s()
        self._is_complete = not self._frontier.queue
        if self._options.logs_in:
            self._login_fault = await check_login(site_state, self._pages, self._anonymous_pages)
        await self._busy_pages.visit_last(self._visit, self._dispatcher)

    async def _read_sitemaps(self) -> None:
        def is_postponed(url: str) -> bool:
            return self._busy_pages.postpone(Entry(url, page_key(url), 1))

        home, read = self._frontier.home, self._parsers.read
        async for sitemap in read_sitemaps(home, self._scope, self._fetcher, read, is_postponed):
            self._notes += sitemap.notes
            self._offer_listed(sitemap.entries, 0)
            if self._dispatcher.has_enough:
                break

    async def _read_version_lists(self) -> dict[str, dict[str, bool]]:
        """A list that cannot be had tonight stays as it was."""
        lists = {}
        for root in likely_roots(page.url for _, page in self._site_state.kept()):
            if self._scope.refusal(url := root + FILE_NAME) is None and not await self._fetcher.refusal(url):
                answer = await self._fetcher.get(url, Want.ANYTHING, retry=False)
                earlier = (self._site.version_lists or {}).get(root, {})
                listed = read_version_list(answer.response.body)
                lists[root] = earlier if answer.has_failed else listed.defaults
                # Only a script links the versions to each other.
                self._frontier.offer([found for address in listed.addresses if (found := resolve(root, address))], 0)
        return {root: listed for root, listed in lists.items() if listed}

    def _looks_bad(self) -> bool:
        """Whether most of the pages visited are lost, or have lost their words with no new page to account for it."""
        site_state, texts = self._site_state, self._site_state.texts()
        visited = sum((site_state.current(key) or page).run == self._site.run for key, page in site_state.kept())
        suspects = {loss.change.before.id for loss in site_state.losses(texts)}
        if visited < 2 * SEVERAL and not any(site_state.is_new(page) for _, page in site_state.kept()):
            changes = (
                Change(site_state.known[key], page) for key, page in site_state.staged.items() if page.fate in KEPT
            )
            suspects |= {change.before.id for change in changes if texts.is_rewritten(change)}
        return len(suspects) * 2 > visited

    def _anonymous_pages(self) -> PageFetcher:
        fetcher = Fetcher(without_login(self._site), self._network, uses_cache=False)
        reader = PageReader(self._parsers.read, Rules.of(self._options))
        return PageFetcher(fetcher, reader, self._scope, self._is_known)

    def _pipeline_fault(self) -> str:
        states = self._site_state.known.values()
        failed = [p for p in states if p.run == self._site.run and (p.failure or p.fate) is Fate.PIPELINE_ERROR]
        if not failed:
            return ""
        return f"An item pipeline failed on {len(failed):,} pages, such as {failed[0].url}: {failed[0].detail}."

    async def _visit_seed(self) -> None:
        site, frontier = self._site, self._frontier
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
            causes = "; over http: ".join(dict.fromkeys(problems))
            message = f"Cannot reach {split_origin(seed)[0]}/robots.txt ({causes}), so nothing may be fetched."
            if site.bare and site.options.logs_in and not problem.startswith(("HTTP", "bad TLS")):
                message += (
                    " Plain http was not tried, since it would send the secret in the clear. "
                    f"If the site has no https, give its address as {seed.replace('https:', 'http:', 1)}."
                )
            raise Stop(Outcome.FAILED, message)
        if self._login:
            await self._login.sign_in()
            self._fetcher.forget_robots()  # it may have been behind the login too
        frontier.home = split_origin(seed)[0]
        frontier.push(seed, 0)
        while frontier.queue and frontier.queue[0].depth == 0:
            await self._visit(frontier.queue.popleft())
        start = self._site_state.current(page_key(seed))
        if site.options.logs_in and start and is_denied(start, self._site_state.destination):
            raise login_wall(seed)
        if self._site_state.kept_count:
            self._answering_url = frontier.home + split_origin(seed)[1]

    async def _revisit(self, keys: Iterable[str]) -> None:
        for page in sorted((self._site_state.known[key] for key in keys), key=lambda page: page.depth):
            self._frontier.push(page.url, max(page.depth, 1))
        await self._dispatcher.drain(self._visit)

    async def _visit(self, entry: Entry) -> None:
        site_state, frontier = self._site_state, self._frontier
        site_state.reached.add(entry.key)
        page = site_state.current(entry.key)
        if refusal := self._own_refusal(entry) or await self._pages.refusal(entry.url):
            if refusal.fate is not Fate.TRAP or self._trapped <= _TRAPS_RECORDED:
                site_state.record(Visit(entry.url, entry.depth, refusal))
            return
        if page and self._busy_pages.postpone(entry):
            self._pass_on(entry, page)
            return
        needs_links = frontier.follows_links_at(entry.depth)
        # Where only the head was read, there are no stored links to follow.
        lacks_links = page is not None and self._options.titles_only and needs_links and not page.links_digest
        stored = (
            page if page and site_state.is_readable_as_stored(page) and not (lacks_links or self._read_all) else None
        )
        if stored and not site_state.needs_visit(stored, self._changed_at.get(entry.key, 0)):
            if stored.fate is Fate.REDIRECT:
                self._follow_redirect(entry, stored.detail)
            self._pass_on(entry, stored)
            return

        want = Want.HEAD if self._options.titles_only and not (needs_links or self._options.render) else Want.PAGE
        is_comparable = (
            stored and (stored.fate in KEPT or stored.fate is Fate.BY_PRODUCT) and entry.key not in site_state.staged
        )
        visit = await self._pages.fetch(entry.url, entry.depth, want, stored if is_comparable else None)
        self._progress.visited += 1
        if visit is None:
            site_state.confirm(entry.key, entry.depth)
        links = await self._take(entry, visit, want) if visit else None
        if page := site_state.current(entry.key):
            self._pass_on(entry, page, links if page.failure is None else None)

    def _pass_on(self, entry: Entry, page: PageState, links: list[str] | None = None) -> None:
        """Without `links`, the stored ones. A copy must be known for one before its links can be refused."""
        parent = entry.url if links is None else page.url
        links = list(self._site_state.current_links(entry.key)) if links is None else links
        if page.size or page.title:
            self._traps.observe_copies(entry.key, entry.parent, page.digest, links, has_text=bool(page.size))
        self._frontier.offer(links, entry.depth, parent)

    async def _take(self, entry: Entry, visit: Visit, want: Want) -> list[str]:
        """Returns the links to follow."""
        if entry.depth == 0 and site_host(visit.url) == self._site.host:
            self._frontier.home = split_origin(visit.url)[0]
        if verdict := await self._overruling(entry, visit):
            self._site_state.record(replace(visit, extraction=verdict))
            return []
        extraction, document = visit.extraction, visit.extraction.document
        if extraction.fate is Fate.REDIRECT:
            if entry.depth == 0 and not self._site_state.is_kept(entry.key):
                self._site_state.record(visit)  # the run may end here, and should leave word of where it led
            self._follow_redirect(entry, extraction.detail)
        elif extraction.fate is Fate.LISTING:
            self._offer_listed(extraction.entries | dict.fromkeys(extraction.sitemaps, 0), max(entry.depth - 1, 0))
        elif extraction.fate is Fate.INDEXED and extraction.detail and LITTLE_KEPT not in extraction.detail:
            self._cut_short, self._cut_example = self._cut_short + 1, f"{visit.url}: {extraction.detail}"
        links = []
        if document:
            if want is Want.HEAD:
                document.navigation = []
            if entry.parent:
                self._traps.observe(visit.url, entry.depth, document, entry.parent)
            links = [url for url, _ in document.links] + document.navigation
        if extraction.fate is Fate.INDEXED and document and not self._site_state.is_removed(visit.url):
            await self._record_through_pipeline(visit, document)
        else:
            self._site_state.record(visit)
        return links

    async def _overruling(self, entry: Entry, visit: Visit) -> Extraction | None:
        """What the page really is, when only the rest of the site shows that."""
        fate, detail, document = visit.extraction.fate, visit.extraction.detail, visit.extraction.document
        if document and visit.asks_to_sign_in and self._bars_the_way(entry, document.title):
            return Extraction(Fate.SIGN_IN)
        if fate is Fate.REDIRECT and (entry.hops >= MAX_REDIRECTS or self._leads_back(entry, detail)):
            return Extraction(Fate.REDIRECT_LOOP, f"by way of {detail}")
        before = self._site_state.known.get(entry.key)
        was_one = before is not None and before.fate is Fate.SOFT_404
        if fate is Fate.INDEXED and await self._soft_404s.is_one(visit, was_one=was_one):
            return Extraction(Fate.SOFT_404)
        return None

    async def _record_through_pipeline(self, visit: Visit, document: Document) -> None:
        try:
            processed = await self._pipeline.process(document)
            extraction = replace(visit.extraction, document=processed) if processed else Extraction(Fate.DROPPED)
            self._site_state.record(replace(visit, extraction=extraction))
        except (PipelineError, AttributeError, LookupError, TypeError, ValueError) as error:
            # All but the first come from a field that a stage has left unfit to store.
            self._site_state.record(replace(visit, extraction=Extraction(Fate.PIPELINE_ERROR, str(error))))

    def _bars_the_way(self, entry: Entry, title: str) -> bool:
        # A site may well be nothing but its sign-in page, unless it used to be more.
        by_redirect = entry.hops > 0 and (entry.depth > 0 or self._site.pages > 0)
        stored = self._site_state.known.get(entry.key)
        return bars_the_way(stored, title, logs_in=self._options.logs_in, by_redirect=by_redirect)

    def _own_refusal(self, entry: Entry) -> Extraction | None:
        if self._site_state.is_kept(entry.key):
            refusal = self._scope.refusal(entry.url)
            return Extraction(Fate.OUT_OF_SCOPE, refusal) if refusal else None
        if refusal := entry.parent and self._traps.refusal(entry.url, entry.depth, entry.parent):
            self._trapped += 1
            self._trap_example = f"{entry.url}: {refusal}"
            return Extraction(Fate.TRAP, refusal)
        return None

    def _follow_redirect(self, entry: Entry, target: str) -> None:
        if entry.depth == 0 and (refusal := self._scope.refusal(target)):
            if self._options.logs_in and is_sign_in_address(target):
                raise login_wall(entry.url)
            message = f"{entry.url} redirects to {target}, and {refusal}. Crawl that address if you want it."
            raise Stop(Outcome.MOVED, message)
        self._frontier.push_redirect(target, entry)

    def _leads_back(self, entry: Entry, target: str) -> bool:
        def target_of(key: str) -> str | None:
            page = self._site_state.current(key)
            if key == entry.key:
                return target
            return self._site_state.redirect_target(key) if page and page.run == self._site.run else None

        return follow_redirects(target, target_of) is None

    def _offer_listed(self, entries: dict[str, float], depth: int) -> None:
        for url, changed_at in entries.items():
            if changed_at and (page := self._site_state.current(key := page_key(url))):
                # A date without a time could mean any moment of that day.
                self._changed_at[key] = changed_at + (86_400 if changed_at % 86_400 == 0 else 0)
                # A feed may be read after the crawl has passed over its pages.
                was_passed_over = key in self._site_state.reached and not self._site_state.needs_visit(page)
                if was_passed_over and self._site_state.needs_visit(page, self._changed_at[key]):
                    self._site_state.reached.discard(key)
                    self._frontier.push(page.url, max(page.depth, 1))
        self._frontier.offer(entries, depth)

    def _mark_earlier_soft_404s(self) -> None:
        for key, _ in list(self._site_state.kept()) if self._soft_404s.fingerprint else ():
            page = self._site_state.current(key)
            if page and page.depth and page.fingerprint == self._soft_404s.fingerprint:
                self._site_state.record(Visit(page.url, page.depth, Extraction(Fate.SOFT_404)))

    def _all_notes(self) -> list[str]:
        notes, frontier = self._notes + self._dispatcher.notes(), self._frontier
        notes += self._renderer.notes() if self._renderer else []
        if self._trapped:
            notes.append(f"URLs skipped as a crawler trap: {self._trapped:,}, such as {self._trap_example}.")
        if self._cut_short:
            notes.append(f"Pages not read in full: {self._cut_short:,}, such as {self._cut_example}.")
        if self._site_state.kept_count == 1 and not self._options.titles_only and frontier.has_met_outsiders():
            notes.append(f"Links outside {self._scope.prefix} were not followed. Start higher up to take them in.")
        return notes


def _is_owed(page: PageState) -> bool:
    """A visit, link or no link: it is stored, or the owner has removed it and may let it in again."""
    return page.fate in KEPT or (page.fate is Fate.REMOVED and page.failing_since > 0)
