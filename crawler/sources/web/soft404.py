"""Servers that answer 200 for pages that do not exist."""

import re
import secrets

from sitebee.crawler.fetch.wire.handler import Want
from sitebee.crawler.sources.web.page_fetcher import PageFetcher
from sitebee.crawler.state.site_state import SiteState
from sitebee.crawler.state.visits import Visit
from sitebee.indexing.extract.source import Extraction
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.urls.identity import alias_key, route_of, split_origin
from sitebee.indexing.urls.scope import Scope

_NOT_FOUND = re.compile(
    r"\b404\b|not found|no such page|(?:not|n't) (?:exist|be found)|не найден|не существует"
    r"|不存在|未找到|找不到|nicht gefunden|introuvable|no encontrad",
    re.IGNORECASE,
)
_DENIED = re.compile(
    r"(?:access|permission) (?:is )?(?:denied|restricted|error)|forbidden|not (?:authori[sz]ed|allowed to|permitted)"
    r"|(?:not|n't) have (?:the )?(?:access|permission)|(?:privileges|permissions?) (?:is |are )?required|is private"
    r"|members only|доступ (?:запрещ|ограничен)|нет (?:доступа|прав)|недостаточно прав|无权|没有权限|禁止访问|拒绝访问"
    r"|zugriff verweigert|accès refusé|acceso denegado",
    re.IGNORECASE,
)
_DELETED = re.compile(
    r"(?:has been|was) (?:deleted|removed)|no longer (?:exists|available)|(?:страница|запись) удалена|已被?删除",
    re.IGNORECASE,
)
_NOTICES = {Fate.DENIED: (_DENIED,), Fate.SOFT_404: (_NOT_FOUND, _DELETED)}
_NOTICE = "the site no longer lists it, and shows a notice in its place"
_NOTICE_START = 300  # characters


class Soft404s:
    """When a page looks like one, ask once for a page that cannot exist, and learn what that looks like."""

    def __init__(self, pages: PageFetcher, scope: Scope, front_page: int, *, titles_only: bool) -> None:
        """`front_page` is its stored fingerprint, which stands while the page is unchanged."""
        self.fingerprint = 0
        self._pages, self._scope, self._titles_only, self._has_probed = pages, scope, titles_only, False
        self._first_with: dict[int, str] = {}
        self._front_page = front_page

    async def is_one(self, visit: Visit, *, was_one: bool) -> bool:
        fingerprint = visit.extraction.fingerprint
        if visit.depth == 0:
            self._front_page = fingerprint
        if fingerprint in (0, self._front_page):
            return False
        if not self._has_probed and (was_one or self._is_repeat(visit) or _says_not_found(visit.extraction)):
            self._has_probed = True
            self._first_with.clear()
            found = await self._probe(visit.url)
            # A site that answers everything with its front page makes copies, not errors.
            self.fingerprint = 0 if found == self._front_page else found
        return fingerprint == self.fingerprint

    def _is_repeat(self, visit: Visit) -> bool:
        key = alias_key(visit.url)
        return not self._titles_only and self._first_with.setdefault(visit.extraction.fingerprint, key) != key

    async def _probe(self, like: str) -> int:
        route = route_of(like)
        folder = like.removesuffix(route) + route[: route.find("/") + 1 or 2] if route else ""
        folder = folder or split_origin(like)[0] + self._scope.prefix
        extraction = await self._fetch(f"{folder}sitebee-missing-{secrets.token_hex(4)}")
        if extraction.fate is Fate.REDIRECT and self._scope.refusal(extraction.detail) is None:
            # It may lead to an error page, or to a real one.
            extraction = await self._fetch(extraction.detail)
            return extraction.fingerprint if _says_not_found(extraction) else 0
        return extraction.fingerprint

    async def _fetch(self, url: str) -> Extraction:
        if refusal := await self._pages.refusal(url):
            return refusal
        visit = await self._pages.fetch(url, 1, Want.PAGE, None)
        return visit.extraction if visit else Extraction(Fate.EMPTY)


def notice_in_place_of(site_state: SiteState, key: str, extraction: Extraction) -> Extraction | None:
    """A short text that says a page is gone or closed. It is believed of a page that has left its list."""
    before, document = site_state.known.get(key), extraction.document
    if not (before and document and extraction.fingerprint) or extraction.fingerprint == before.fingerprint:
        return None
    start = f"{document.title}\n{document.text[:_NOTICE_START]}"
    said = [(fate, each) for fate, patterns in _NOTICES.items() for each in patterns if each.search(start)]
    if not (said and (before.detail == _NOTICE or key in site_state.announcements.left)):
        return None
    # It may always have been about such errors.
    earlier = f"{before.title}\n{site_state.stored_text(key)[:_NOTICE_START]}"
    return next((Extraction(fate, _NOTICE) for fate, pattern in said if not pattern.search(earlier)), None)


def _says_not_found(extraction: Extraction) -> bool:
    document = extraction.document
    return bool(document and _NOT_FOUND.search(f"{document.title} {document.text[:150]}"))
