"""A site's pages as its readers get them, whatever that takes: detours, cookies, a login or a browser."""

from collections.abc import Iterator

from cachetools import LRUCache
from msgspec.structs import replace

from sitebee.crawler.causes import Cause
from sitebee.crawler.fetch.fetcher import Fetcher
from sitebee.crawler.fetch.network import Network
from sitebee.crawler.fetch.wire.handler import Want
from sitebee.crawler.pipeline import only_stores
from sitebee.crawler.sources.web.detours import Detours, Errand, Refusal
from sitebee.crawler.sources.web.frontier import Frontier
from sitebee.crawler.sources.web.index_delay import IndexDelay
from sitebee.crawler.sources.web.login.logouts import Logouts
from sitebee.crawler.sources.web.login.sign_in import FormLogin
from sitebee.crawler.sources.web.login.wall import without_login
from sitebee.crawler.sources.web.login.watch import LoginWatch
from sitebee.crawler.sources.web.page_reader import PageReader, Read
from sitebee.crawler.sources.web.session import Session
from sitebee.crawler.sources.web.triage import is_worth_learning
from sitebee.crawler.state.site_state import SiteState
from sitebee.crawler.state.visits import Visit
from sitebee.indexing.extract.source import Extraction, Rules
from sitebee.indexing.store.pages import PageState
from sitebee.indexing.urls.identity import MAX_REDIRECTS

_VISITS_AHEAD = 2 * MAX_REDIRECTS
_MOST_ROUNDS = 10


class PageFetcher:
    def __init__(
        self, site_state: SiteState, network: Network, fetcher: Fetcher, read: Read, frontier: Frontier
    ) -> None:
        site, options = site_state.site, site_state.site.options
        scope, logouts = frontier.scope, Logouts(site)
        read = IndexDelay(site_state, fetcher, read).read

        def reader_for(fetcher: Fetcher, twin: PageReader | None = None) -> PageReader:
            renderer = None
            if options.render and not site.submitted:
                from sitebee.crawler.browser.rendering import Renderer

                renderer = Renderer(network, fetcher, scope, twin.renderer if twin else None)
            # Scripts and users' pipelines may make something else of the same bytes.
            hashes = not (options.titles_only or renderer) and only_stores(network.crawler.settings)
            return PageReader(read, Rules.of(options), renderer, compares=is_worth_learning(options), hashes=hashes)

        def is_known(key: str) -> bool:
            return key in frontier.queued or site_state.is_kept(key)

        async def refusal(url: str) -> Extraction | None:
            return logouts.refusal(url) or await fetcher.refusal(url)

        self.refusal: Refusal = refusal
        self._reader = reader_for(fetcher)
        form = FormLogin(site, network) if options.login_env else None
        self._session = Session(Detours(fetcher, self._reader, scope, refusal, is_known), fetcher, form, is_known)
        self.login = None
        if options.logs_in:
            stranger = Fetcher(without_login(site), network, uses_cache=False)
            detours = Detours(stranger, reader_for(stranger, self._reader), scope, refusal, is_known)
            anonymous = Session(detours, stranger, None, is_known)
            self.login = LoginWatch(site_state, self._session, anonymous, logouts, refusal)
        # Met on a way that did not lead back, and soon asked for.
        self._ahead = LRUCache[tuple[str, Want], Visit](_VISITS_AHEAD)

    async def fetch(self, url: str, depth: int, want: Want, stored: PageState | None) -> Visit | None:
        """None when the page is as `stored`, whose validators are then renewed. The URL must have passed `refusal`."""
        if ahead := self._ahead.pop((url, want), None):
            return replace(ahead, depth=depth)
        errand, moment = Errand(url, depth, want, stored), self._session.moment()
        trip = await (self.login or self._session).visit(errand)
        is_sound = await self._session.check(trip, moment)
        # What a link has set on the way is not for the pages that it leads to.
        if is_sound and (depth == 0 or not trip.jar.own):
            self._ahead.update({(other.url, want): other for other in trip.visits[1:]})
        if stored and trip.validators:
            stored.etag, stored.last_modified = trip.validators
        return trip.visits[0] if trip.visits else None

    def stale_pages(self) -> Iterator[list[str]]:
        """For the end of a crawl: rounds of URLs to read again, since the session was not right for them before."""
        for _ in range(_MOST_ROUNDS):
            urls = self._session.take_stale() or (self.login.take_stale() if self.login else [])
            if not urls:
                return
            self._ahead.clear()
            yield list(dict.fromkeys(urls))

    def notes(self) -> list[Cause]:
        renderer = self._reader.renderer
        return (renderer.notes() if renderer else []) + (self.login.notes() if self.login else [])
