"""Servers that answer 200 for pages that do not exist."""

import re
from collections.abc import Awaitable, Callable

from indexing.extract.source import Reading
from indexing.urls import alias_key

_NOT_FOUND = re.compile(
    r"\b404\b|not found|no such page|(?:not|n't) (?:exist|be found)|не найден|не существует"
    r"|不存在|未找到|找不到|nicht gefunden|introuvable|no encontrad",
    re.IGNORECASE,
)


class Soft404s:
    """When a page looks like one, ask once for a page that cannot exist, and learn what that looks like."""

    def __init__(self, probe: Callable[[], Awaitable[int]], *, titles_only: bool) -> None:
        self.likeness = 0
        self._probe, self._titles_only, self._has_probed = probe, titles_only, False
        self._first_with: dict[int, str] = {}
        self._front_page = 0

    async def observe(self, url: str, depth: int, reading: Reading) -> None:
        if depth == 0:
            self._front_page = reading.likeness
        if self._has_probed or depth == 0 or not reading.document or reading.likeness in (0, self._front_page):
            return
        address = alias_key(url)
        is_repeat = not self._titles_only and self._first_with.setdefault(reading.likeness, address) != address
        if is_repeat or _NOT_FOUND.search(f"{reading.document.title} {reading.document.text[:150]}"):
            self._has_probed = True
            self._first_with.clear()
            found = await self._probe()
            # A site that answers everything with its front page makes copies, not errors.
            self.likeness = 0 if found == self._front_page else found
