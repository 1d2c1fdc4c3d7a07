"""The visit to one URL: whether it is worth a request, what its answer means, and where it leads."""

from msgspec.structs import replace

from sitebee.crawler.causes import Cause, cause
from sitebee.crawler.fetch.wire.handler import Want
from sitebee.crawler.pipeline import ItemPipeline, PipelineError
from sitebee.crawler.progress import Progress
from sitebee.crawler.sources.web.dispatch import BusyPages
from sitebee.crawler.sources.web.frontier import Entry, Frontier
from sitebee.crawler.sources.web.listings import Listings
from sitebee.crawler.sources.web.login.wall import login_wall
from sitebee.crawler.sources.web.page_fetcher import PageFetcher
from sitebee.crawler.sources.web.soft404 import Soft404s, notice_in_place_of
from sitebee.crawler.sources.web.traps import Traps
from sitebee.crawler.sources.web.triage import Triage
from sitebee.crawler.state.decision import bars_the_way
from sitebee.crawler.state.run_end import Stop
from sitebee.crawler.state.sign_in_pages import is_sign_in_url
from sitebee.crawler.state.site_state import SiteState
from sitebee.crawler.state.visits import Visit
from sitebee.indexing.extract.source import LITTLE_KEPT, Extraction
from sitebee.indexing.page.document import Document
from sitebee.indexing.page.fate import KEPT, Fate
from sitebee.indexing.store.pages import PageState
from sitebee.indexing.store.runs import Outcome
from sitebee.indexing.urls.identity import MAX_REDIRECTS, follow_redirects, resolve, site_host, split_origin


class PageVisits:
    def __init__(
        self,
        site_state: SiteState,
        frontier: Frontier,
        pages: PageFetcher,
        busy_pages: BusyPages,
        listings: Listings,
        triage: Triage,
        pipeline: ItemPipeline,
        progress: Progress,
        *,
        read_all: bool,
    ) -> None:
        """`read_all` asks for every body, changed or not."""
        self._site_state, self._frontier, self._pages, self._busy_pages = site_state, frontier, pages, busy_pages
        self._listings, self._pipeline, self._progress, self._read_all = listings, pipeline, progress, read_all
        self._triage, self.traps = triage, Traps()
        front = site_state.destination(site_state.site.url)
        self._soft_404s = Soft404s(
            pages, frontier.scope, front.fingerprint if front else 0, titles_only=site_state.site.options.titles_only
        )
        self._cut_short = 0, ""  # how many, and an example
        self._is_start_nofollow = False

    def notes(self) -> list[Cause]:
        count, example = self._cut_short
        notes = self.traps.notes() + ([cause("cut_short", count=count, example=example)] if count else [])
        if self._is_start_nofollow and self._is_one_page() and not self._site_state.site.submitted:
            notes.append(cause("start_nofollow"))
        return notes

    async def visit(self, entry: Entry) -> None:
        site_state, frontier, options = self._site_state, self._frontier, self._site_state.site.options
        site_state.reached.add(entry.key)
        page = site_state.current(entry.key)
        if refusal := self._own_refusal(entry) or await self._pages.refusal(entry.url):
            if refusal.fate is not Fate.TRAP or self.traps.is_worth_recording:
                site_state.record(Visit(entry.url, entry.depth, refusal))
            return
        if page and self._busy_pages.postpone(entry):
            self._pass_on(entry, page)
            return
        needs_links = frontier.follows_links_at(entry.depth)
        # Where only the head was read, there are no stored links to follow.
        lacks_links = page is not None and options.titles_only and needs_links and not page.links_digest
        is_reread = lacks_links or self._read_all or entry.is_forced
        is_usable = page and not is_reread and (site_state.is_readable_as_stored(page) or site_state.is_idle(page))
        stored = page if is_usable else None
        if stored and not site_state.needs_visit(stored):
            self._listings.pass_over(entry, stored.fate)
            if stored.fate is Fate.REDIRECT:
                self._follow_redirect(entry, stored.detail)
            self._pass_on(entry, stored)
            return

        want = Want.HEAD if options.titles_only and not (needs_links or options.render) else Want.PAGE
        is_comparable = (
            stored
            and (stored.fate in KEPT or stored.fate in (Fate.BY_PRODUCT, Fate.FOLLOW_ONLY))
            and entry.key not in site_state.staged
        )
        visit = await self._pages.fetch(entry.url, entry.depth, want, stored if is_comparable else None)
        self._progress.visited += 1
        if visit is None:
            site_state.confirm(entry.key, entry.depth)
        links = await self._take(entry, visit, want) if visit else None
        if page := site_state.current(entry.key):
            self._pass_on(entry, page, links if page.failure is None else None, visit)

    def _pass_on(
        self, entry: Entry, page: PageState, links: list[str] | None = None, visit: Visit | None = None
    ) -> None:
        """Without `links`, the stored ones. A copy must be known for one before its links can be refused."""
        parent = entry.url if links is None else page.url
        links = list(self._site_state.current_links(entry.key)) if links is None else links
        if page.size or page.title:
            self.traps.observe_copies(entry.key, entry.parent, page.digest, links, has_text=bool(page.size))
        self._triage.observe(entry, page, links, visit)
        self._frontier.offer(links, entry.depth, parent)

    async def _take(self, entry: Entry, visit: Visit, want: Want) -> list[str]:
        """Returns the links to follow."""
        if entry.depth == 0 and site_host(visit.url) == self._site_state.site.host:
            self._frontier.home = split_origin(visit.url)[0]
        if verdict := await self._overruling(entry, visit):
            self._site_state.record(replace(visit, extraction=verdict))
            return []
        if entry.depth == 0 and self._has_unfollowed_pages(visit):
            self._is_start_nofollow = True
            if self._is_one_page():
                visit = replace(visit, etag="", last_modified="")  # so that the next run finds this again
        extraction, document = visit.extraction, visit.extraction.document
        if extraction.fate is Fate.REDIRECT:
            if entry.depth == 0 and not self._site_state.is_kept(entry.key):
                self._site_state.record(visit)  # the run may end here, and should leave word of where it led
            self._follow_redirect(entry, extraction.detail)
        elif extraction.fate is Fate.LISTING:
            self._triage.note_way(entry, extraction.entries)
            self._listings.take_linked(visit.url, entry.depth, extraction)
        elif extraction.fate is Fate.INDEXED and extraction.detail and LITTLE_KEPT not in extraction.detail:
            count, example = self._cut_short
            self._cut_short = count + 1, max(example, f"{visit.url}: {extraction.detail}")  # the same in any order
        self._listings.note_programs(extraction.programs)
        links = []
        if document:
            if want is Want.HEAD:
                document.navigation = []
            links = [url for url, _ in document.links] + document.navigation
        if extraction.fate is Fate.INDEXED and document and not self._is_left_out(visit.url):
            await self._record_through_pipeline(visit, document)
        else:
            self._site_state.record(visit)
        return links

    def _has_unfollowed_pages(self, visit: Visit) -> bool:
        """Whether nofollow keeps the crawl from pages of the site."""
        if not self._frontier.follows_links_at(0):
            return False
        urls = (resolve(visit.url, href) for href in visit.extraction.unfollowed)
        return any(url and url != visit.url and self._frontier.scope.refusal(url) is None for url in urls)

    def _is_one_page(self) -> bool:
        staged = self._site_state.staged
        return self._site_state.kept_count - sum(page.fate not in KEPT for page in staged.values()) <= 1

    def _is_left_out(self, url: str) -> bool:
        """By the owner."""
        return self._site_state.is_removed(url) or self._frontier.scope.is_follow_only(url)

    async def _overruling(self, entry: Entry, visit: Visit) -> Extraction | None:
        """What the page really is, when only the rest of the site shows that."""
        fate, detail, document = visit.extraction.fate, visit.extraction.detail, visit.extraction.document
        if document and visit.asks_to_sign_in and self._bars_the_way(entry, document.title):
            return Extraction(Fate.SIGN_IN)
        if fate is Fate.REDIRECT and (entry.hops >= MAX_REDIRECTS or self._leads_back(entry, detail)):
            return Extraction(Fate.REDIRECT_LOOP, f"by way of {detail}")
        before = self._site_state.known.get(entry.key)
        if fate is Fate.INDEXED and (notice := notice_in_place_of(self._site_state, entry.key, visit.extraction)):
            return notice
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
        by_redirect = entry.hops > 0 and (entry.depth > 0 or self._site_state.site.pages > 0)
        stored = self._site_state.known.get(entry.key)
        return bars_the_way(stored, title, logs_in=self._site_state.site.options.logs_in, by_redirect=by_redirect)

    def _own_refusal(self, entry: Entry) -> Extraction | None:
        if self._site_state.is_kept(entry.key):
            refusal = self._frontier.scope.refusal(entry.url)
            return Extraction(Fate.OUT_OF_SCOPE, refusal) if refusal else None
        if refusal := entry.parent and self.traps.refusal(entry.url, entry.parent):
            self.traps.count(entry.url, refusal)
            return Extraction(Fate.TRAP, refusal)
        return None

    def _follow_redirect(self, entry: Entry, target: str) -> None:
        if entry.depth == 0 and (refusal := self._frontier.scope.refusal(target)):
            if self._site_state.site.options.logs_in and is_sign_in_url(target):
                raise login_wall(entry.url)
            raise Stop(Outcome.MOVED, cause("moved", url=entry.url, target=target, reason=refusal))
        self._triage.note_way(entry, [target])
        self._frontier.push_redirect(target, entry)

    def _leads_back(self, entry: Entry, target: str) -> bool:
        def target_of(key: str) -> str | None:
            page = self._site_state.current(key)
            if key == entry.key:
                return target
            return self._site_state.redirect_target(key) if page and page.run == self._site_state.site.run else None

        return follow_redirects(target, target_of) is None

    def mark_earlier_soft_404s(self) -> None:
        for key, _ in list(self._site_state.kept()) if self._soft_404s.fingerprint else ():
            page = self._site_state.current(key)
            if page and page.depth and page.fingerprint == self._soft_404s.fingerprint:
                self._site_state.record(Visit(page.url, page.depth, Extraction(Fate.SOFT_404)))
