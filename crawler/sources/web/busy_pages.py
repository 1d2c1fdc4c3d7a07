"""A page that asked for a long wait last time is visited last, so that it cannot hold up the others again."""

from sitebee.crawler.fetch.transport import Transport
from sitebee.crawler.sources.web.dispatch import Dispatcher, VisitEntry
from sitebee.crawler.sources.web.frontier import Entry
from sitebee.crawler.state.run_end import Stop
from sitebee.crawler.state.site_state import SiteState
from sitebee.crawler.state.visits import Visit
from sitebee.indexing.extract.source import Extraction
from sitebee.indexing.fate import Fate
from sitebee.indexing.store.runs import Outcome
from sitebee.indexing.urls import page_key


class BusyPages:
    def __init__(self, site_state: SiteState, transport: Transport) -> None:
        self._site_state, self._transport = site_state, transport
        self._postponed: dict[str, Entry] | None = {}  # None once their turn has come

    def postpone(self, entry: Entry) -> bool:
        page = self._site_state.current(entry.key)
        if self._postponed is None or page is None or (page.failure or page.fate) is not Fate.BUSY:
            return False
        self._postponed[entry.key] = entry
        self._site_state.reached.add(entry.key)
        return True

    async def visit_last(self, visit: VisitEntry, dispatcher: Dispatcher) -> None:
        """If the rest of the site has answered, another long wait does not defer the run."""
        site_state, entries, self._postponed = self._site_state, self._postponed or {}, None
        seen = (site_state.staged.get(key, page) for key, page in site_state.kept())
        has_answers = any(page.run == site_state.site.run and page.failure is None for page in seen)
        try:
            # The one that has waited longest goes first, since each may be the last of this run.
            for entry in sorted(entries.values(), key=lambda entry: site_state.known[entry.key].run):
                await visit(entry)
                await dispatcher.drain(visit)
        except Stop as stop:
            if not (stop.outcome is Outcome.DEFERRED and has_answers and self._transport.busy_url):
                raise
            self.note()

    def note(self) -> None:
        """Marks the page that has just asked for a long wait, if there is one."""
        url = self._transport.busy_url
        if url and not url.endswith("/robots.txt"):
            page = self._site_state.current(page_key(url))
            self._site_state.record(Visit(url, page.depth if page else 1, Extraction(Fate.BUSY, "Retry-After")))
