"""Endless URL spaces that no shape describes: paths that grow, and copies that link to more copies."""

from collections import Counter
from collections.abc import Iterable

from sitebee.crawler.causes import Cause, cause
from sitebee.indexing.urls.identity import alias_key, page_key, split_origin
from sitebee.indexing.urls.scope import is_media_file

_MOST_COPIES = 100
_MOST_QUERY_COPIES = 10
_MOST_REPEATS = 3
_MOST_SEGMENTS = 40
_MOST_RECORDED = 1000


class Traps:
    def __init__(self) -> None:
        self._skipped, self._example = 0, ""
        self._originals: dict[int, str] = {}  # the first page with each text
        self._copies: dict[str, int] = {}
        self._breeding: Counter[int] = Counter()
        self._media: dict[int, int] = {}  # for each image or film, the first page that was seen to link to it

    @property
    def is_worth_recording(self) -> bool:
        return self._skipped <= _MOST_RECORDED

    def count(self, url: str, refusal: str) -> None:
        self._skipped, self._example = self._skipped + 1, f"{url}: {refusal}"

    def notes(self) -> list[Cause]:
        return [cause("trap", count=self._skipped, example=self._example)] if self._skipped else []

    def refusal(self, url: str, parent: str) -> str | None:
        """Why a new URL is not worth fetching, or None."""
        segments = _segments(url)
        if len(segments) > _MOST_REPEATS and _repeats(segments):
            return "its path repeats itself"
        if self._breeding and self._breeding[self._copies.get(page_key(parent), 0)] >= _MOST_COPIES:
            return "the page that links to it keeps turning up under new addresses"
        if "//" in split_origin(url)[1] and self._is_copy_by_its_slashes(page_key(parent)):
            return "it differs from another page only by a doubled slash"
        return None

    def observe_copies(
        self, key: str, parent: str, digest: int, links: Iterable[str] = (), *, has_text: bool = True
    ) -> None:
        """Copies that lead to more copies: a catch-all page with relative links, or an unknown session parameter.

        A mirror of some pages, such as an older version of a manual, repeats each text only a few times.
        """
        original = self._originals.setdefault(digest, key)
        parents_digest = self._copies.get(page_key(parent)) if parent and self._copies else None
        if original == key:
            self._breeding.pop(parents_digest or 0, None)
        elif has_text:
            self._copies[key] = digest
            if self._links_to_new_media(key, links):
                self._breeding.pop(digest, None)
            elif parents_digest is not None:
                differs_only_in_query = original.partition("?")[0] == key.partition("?")[0]
                self._breeding[digest] += _MOST_COPIES // _MOST_QUERY_COPIES if differs_only_in_query else 1

    def _links_to_new_media(self, key: str, links: Iterable[str]) -> bool:
        """By file name, since a relative link on a catch-all page has a new folder each time."""
        names = {hash(link.rpartition("/")[2]) for link in links if is_media_file(link)}
        return hash(key) in {self._media.setdefault(name, hash(key)) for name in names}

    def _is_copy_by_its_slashes(self, key: str) -> bool:
        """Most servers ignore a doubled slash. Relative links would then lead through the whole site again."""
        return key in self._copies and alias_key(f"//{self._originals[self._copies[key]]}") == alias_key(f"//{key}")


def _segments(url: str) -> list[str]:
    return split_origin(url)[1].partition("?")[0].rstrip("/").split("/")[1:]


def _repeats(segments: list[str]) -> bool:
    counts = Counter(segment for segment in segments if not segment.isdigit())
    return len(segments) > _MOST_SEGMENTS or max(counts.values(), default=0) > _MOST_REPEATS
