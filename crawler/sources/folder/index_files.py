"""Whether a folder's routing/index.html goes by that URL, or by routing/."""

from collections import Counter
from collections.abc import Iterable
from operator import itemgetter

from sitebee.crawler.state.site_state import SiteState
from sitebee.indexing.extract.source import Extraction
from sitebee.indexing.page.document import Document
from sitebee.indexing.page.fate import KEPT
from sitebee.indexing.urls.identity import directory_of_index, page_key


class IndexFiles:
    """Its canonical decides, else the links to it, else how it is stored, else how the site's others go."""

    def __init__(self, site_state: SiteState, urls: Iterable[str]) -> None:
        self._site_state = site_state
        # A browser shows a local directory as a list of files.
        served = () if site_state.site.url.startswith("file:") else urls
        self._directories = {url: directory for url in served if (directory := directory_of_index(url))}
        if len(set(self._directories.values())) < len(self._directories):  # index.htm beside index.html
            self._directories = {url: short for url, short in self._directories.items() if url.endswith(".html")}
        self._spellings = {url: url for url in self._directories}
        self._spellings |= {url: short for short in self._directories.values() for url in (short, short[:-1])}
        self._links: Counter[str] = Counter()
        self._lead = sum(1 if self.stored_url(url) != url else -1 for url in self._directories if self._is_kept(url))

    def stored_url(self, url: str) -> str:
        """The URL that a file was last recorded under."""
        directory = self._directories.get(url)
        page = directory and self._site_state.current(page_key(directory))
        return directory if directory and page and page.etag else url

    def observe(self, document: Document) -> None:
        if self._spellings:
            targets = self._spellings.keys() & [*document.navigation, *map(itemgetter(0), document.links)]
            linked = {self._spellings[url] for url in targets}
            self._links.update(linked)
            # Many sites link to their root, whatever they do for the rest.
            self._lead += sum(1 if url.endswith("/") else -1 for url in linked if url != self._site_state.site.url)

    def certain_url(self, url: str, extraction: Extraction) -> str | None:
        """None if it depends on the links of other pages."""
        document = extraction.document
        if url not in self._directories or document is None:
            return self.stored_url(url)
        # A stored page that leaves the index does so under its own URL, where the guard can see why.
        if extraction.fate not in KEPT and self._is_kept(url):
            return self.stored_url(url)
        # A build is often indexed under another base URL than the one that it was made for.
        directory = self._directories[url]
        inside = directory.removeprefix(self._site_state.site.url)
        canonical = document.canonical
        if canonical.endswith(f"/{inside}") or (inside and canonical.endswith(f"/{inside[:-1]}")):
            return directory
        return url if canonical.endswith(f"/{inside}{url.removeprefix(directory)}") else None

    def likeliest_url(self, url: str) -> str:
        directory = self._directories[url]
        if lead := self._links[directory] - self._links[url]:
            return directory if lead > 0 else url
        if self._is_kept(url):
            return self.stored_url(url)
        return directory if self._lead > 0 else url

    def _is_kept(self, url: str) -> bool:
        page = self._site_state.current(page_key(self.stored_url(url)))
        return page is not None and page.fate in KEPT
