"""The texts of a site's pages before and after a run, as far as the guard has to compare them."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from functools import cached_property
from typing import NamedTuple

import sqlalchemy as sa

from sitebee.crawler.state.error_pages import error_words
from sitebee.crawler.state.losses import Change
from sitebee.crawler.state.write_buffer import WriteBuffer
from sitebee.indexing.page.content import Content, unpack
from sitebee.indexing.store import pages
from sitebee.indexing.store.pages import PageState
from sitebee.indexing.store.site_rows import Site, load_templates
from sitebee.indexing.text.fingerprints import fingerprint
from sitebee.indexing.text.names import title_segments
from sitebee.indexing.text.words import POSITION

_ENDS = 2000  # characters at each end of a text: an error shows there, or in its length


class _Glance(NamedTuple):
    """What is remembered of each staged text, so that all of them are read only once."""

    gist: int = 0
    error_words: tuple[str, ...] = ()
    restricts_quoting: bool = False


class StoredTexts:
    def __init__(self, buffer: WriteBuffer, site: Site, staged: Iterable[PageState]) -> None:
        self._buffer, self._site, self._staged = buffer, site, {page.id: page for page in staged}

    def gist(self, page: PageState) -> int:
        if self._is_staged(page):
            return self._staged_glances.get(page.id, _Glance()).gist
        return _gist(page, self._content(page))

    def has_become_error(self, change: Change) -> bool:
        before, after = change
        words = self._staged_glances.get(after.id, _Glance()).error_words if self._is_staged(after) else ()
        return bool(words) and not error_words(self._own_text(before)).issuperset(words) and self.is_rewritten(change)

    def restricts_quoting(self, page: PageState) -> bool:
        return self._staged_glances.get(page.id, _Glance()).restricts_quoting

    def share_words(self, page: PageState, other: PageState) -> bool:
        words, others = self._own_words(page), self._own_words(other)
        return 2 * len(words & others) >= min(len(words), len(others))

    def is_rewritten(self, change: Change) -> bool:
        before, after = change
        if self._site.options.titles_only:
            return not before.size  # otherwise it is the owner who has just turned the text off
        old, new = (self._own_words(page) for page in (before, after))
        return 2 * len(old & new) < len(old) or not old

    def _own_words(self, page: PageState) -> set[str]:
        return set(POSITION.findall(self._own_text(page)))

    def _own_text(self, page: PageState, content: Content | None = None) -> str:
        return " ".join(line for line in _body(page, content or self._content(page)) if line not in self._template)

    @cached_property
    def _template(self) -> frozenset[str]:
        with self._read() as db:
            return load_templates(db, [self._site.id])[self._site.id]

    @cached_property
    def _staged_glances(self) -> dict[int, _Glance]:
        def glance(page: PageState, content: Content) -> _Glance:
            words = error_words(self._own_text(page, content))
            return _Glance(
                _gist(page, content), tuple(words), content.limits_quoting or bool(content.unavailable_after)
            )

        with self._read() as db:
            return {
                write.state.id: glance(write.state, unpack(write.reading.content if write.reading else None, Content))
                for writes in pages.load_staged(db, self._site.id)
                for write in writes
            }

    def _content(self, page: PageState) -> Content:
        with self._read() as db:
            if self._is_staged(page):
                write = pages.staged_write(db, page.id)
                return unpack(write.reading.content if write and write.reading else None, Content)
            return next(pages.load_contents(db, [page.id]))[1]

    def _read(self) -> AbstractContextManager[sa.Connection]:
        self._buffer.flush()
        return self._buffer.store.read()

    def _is_staged(self, page: PageState) -> bool:
        return self._staged.get(page.id) is page


def _body(page: PageState, content: Content) -> list[str]:
    """Its lines, without those that repeat its title, or that head it."""
    names = {page.title, *title_segments(page.title)}
    heading = next((line for line, level, _ in content.headings if level == 1), None)
    return [line for number, line in enumerate(content.text.split("\n")) if number != heading and line not in names]


def _gist(page: PageState, content: Content) -> int:
    text = "\n".join(_body(page, content))
    return fingerprint(text if len(text) < 2 * _ENDS else text[:_ENDS] + text[len(text) - _ENDS :], page.url)
