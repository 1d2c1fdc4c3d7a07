"""Where a page's links lead."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import compress, islice, repeat
from operator import itemgetter

from sitebee.indexing.document import Link
from sitebee.indexing.extract.source import MAX_LINKS
from sitebee.indexing.urls import LinkResolver

MAX_LINK_TEXT_LENGTH = 100
_MOST_SHARED = 20_000
_first = itemgetter(0)


class _Targets(dict[str, str | None]):
    """Where each href leads. Pages of one folder repeat most of each other's links, so they share these."""

    def __init__(self, base: str, encoding: str) -> None:
        self._link_to = LinkResolver(base, encoding)

    def __missing__(self, href: str) -> str | None:
        url = self[href] = self._link_to(href) if href.strip() else None
        return url


_shared_targets = lru_cache(maxsize=64)(_Targets)


def _tidy(texts: list[str]) -> list[str]:
    """They come with plain spaces only, and with a NUL for each invisible character."""
    joined = "\1".join(["", *texts, ""]).replace("\0", "").replace("\n", " ")
    texts = joined.split("\1")[1:-1]
    if "  " in joined or max(map(len, texts), default=0) > MAX_LINK_TEXT_LENGTH:
        return [" ".join(text.split())[:MAX_LINK_TEXT_LENGTH] for text in texts]
    return list(map(str.strip, texts))


class PageLinks:
    def __init__(self, url: str, base: str, encoding: str) -> None:
        self._url, self._base, self._encoding = url, base, encoding

    def content(self, hrefs: list[str], texts: list[str]) -> list[Link]:
        urls = self._urls(hrefs)
        if self._url in urls:
            urls = [None if url == self._url else url for url in urls]
        links = zip(filter(None, urls), _tidy(list(compress(texts, urls))), strict=False)
        return list(islice(dict.fromkeys(links), MAX_LINKS))

    def navigation(self, hrefs: list[str], room: int) -> list[str]:
        urls = dict.fromkeys(filter(None, self._urls(hrefs)))
        urls.pop(self._url, None)
        return list(islice(urls, room))

    def _urls(self, hrefs: list[str]) -> list[str | None]:
        addresses = list(map(_first, map(str.partition, hrefs[: 4 * MAX_LINKS], repeat("#"))))
        return list(map(self._targets(addresses).__getitem__, addresses))

    def _targets(self, addresses: Iterable[str]) -> _Targets:
        base, joined = self._base, "\0".join(addresses)
        shared = _shared_targets(base[: base.partition("?")[0].rindex("/") + 1], self._encoding)
        if len(shared) > _MOST_SHARED:
            shared.clear()
        # A link that is only a query belongs to the page, not to its folder.
        has_own = "?" in joined and any(address.lstrip().startswith("?") for address in addresses)
        return _Targets(base, self._encoding) if has_own or joined.count("\0") > _MOST_SHARED else shared
