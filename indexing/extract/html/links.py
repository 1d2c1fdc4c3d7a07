"""Where a page's links lead."""

from collections.abc import Iterator
from itertools import islice
from operator import itemgetter
from urllib.parse import unquote

from sitebee.indexing.extract.conventions import VIEWER
from sitebee.indexing.extract.source import MAX_LINKS
from sitebee.indexing.page.document import Link
from sitebee.indexing.urls.identity import LinkResolver, resolve

MAX_LINK_TEXT_LENGTH = 100
_first, _second = itemgetter(0), itemgetter(1)


def _tidy(texts: list[str]) -> list[str]:
    """They come with plain spaces only, and with a NUL for each invisible character."""
    joined = " ".join(texts)
    is_tidy = not ("\0" in joined or "\n" in joined or "  " in f" {joined} ")
    if is_tidy and max(map(len, texts), default=0) <= MAX_LINK_TEXT_LENGTH:
        return texts
    return [" ".join(text.replace("\0", "").split())[:MAX_LINK_TEXT_LENGTH] for text in texts]


class PageLinks:
    def __init__(self, url: str, link_to: LinkResolver) -> None:
        self._url, self._link_to = url, link_to

    def content(self, hrefs: list[str], texts: list[str]) -> tuple[list[Link], list[str]]:
        """The links to other pages, and the URLs with their fragments of those that have one."""
        own, urls = self._url, list(self._urls(hrefs))
        found = dict.fromkeys(zip(urls, texts, strict=False))
        pairs = zip(hrefs, urls, strict=False)
        anchors = {url + href[href.index("#") :]: None for href, url in pairs if url and "#" in href and url != own}
        links = [(url, text) for url, text in found if url and url != own]
        texts = list(map(_second, links))
        if (tidy := _tidy(texts)) is not texts:
            links = list(dict.fromkeys(zip(map(_first, links), tidy, strict=True)))
        return links[:MAX_LINKS], list(islice(anchors, MAX_LINKS))

    def navigation(self, hrefs: list[str], room: int) -> list[str]:
        urls = dict.fromkeys(filter(None, self._urls(hrefs)))
        urls.pop(self._url, None)
        return list(islice(urls, room))

    def _urls(self, hrefs: list[str]) -> Iterator[str | None]:
        references = [href.partition("#")[0] for href in hrefs[: 4 * MAX_LINKS]]
        urls = self._link_to.each(references)
        if "=" in "".join(urls):
            urls = {reference: _viewed(url) if url and "=" in url else url for reference, url in urls.items()}
        return map(urls.get, references)


def _viewed(url: str) -> str:
    """A link to a viewer stands for the document that it shows."""
    found = VIEWER.search(url)
    return (found and resolve(url, unquote(found[1]))) or url
