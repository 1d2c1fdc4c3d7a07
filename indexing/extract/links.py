"""Where a page's links lead."""

from collections.abc import Iterator
from itertools import islice
from operator import itemgetter

from sitebee.indexing.document import Link
from sitebee.indexing.extract.source import MAX_LINKS
from sitebee.indexing.urls import LinkResolver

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

    def content(self, hrefs: list[str], texts: list[str]) -> list[Link]:
        own = self._url
        found = dict.fromkeys(zip(self._urls(hrefs), texts, strict=False))
        links = [(url, text) for url, text in found if url and url != own]
        texts = list(map(_second, links))
        if (tidy := _tidy(texts)) is not texts:
            links = list(dict.fromkeys(zip(map(_first, links), tidy, strict=True)))
        return links[:MAX_LINKS]

    def navigation(self, hrefs: list[str], room: int) -> list[str]:
        urls = dict.fromkeys(filter(None, self._urls(hrefs)))
        urls.pop(self._url, None)
        return list(islice(urls, room))

    def _urls(self, hrefs: list[str]) -> Iterator[str | None]:
        addresses = [href.partition("#")[0] for href in hrefs[: 4 * MAX_LINKS]]
        return map(self._link_to.each(addresses).get, addresses)
