"""The links that may be teasers', and whether they show their page to be a list. No page's text is read for this."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import count
from typing import NamedTuple

from sitebee.indexing.page.content import Content, Links
from sitebee.indexing.page.document import Link
from sitebee.indexing.signals.teasers import MORE, Lead, is_telling
from sitebee.indexing.text.names import title_segments

FEWEST_AMID_PROSE = 3  # titles; one or two are more often facts about the page, such as its maker
LONG_TEXT = 3000  # characters
NOT_KEPT = -1  # each page that is gone has a number below this
_FRAME, _ROW = 300, 4  # a bare list has so many bytes of its own, and rows of so many times its titles' length


class Site(NamedTuple):
    """Its pages are numbered from zero."""

    titles: Sequence[str]  # without the site's name
    sizes: Sequence[int]
    template: frozenset[str]
    find: Callable[[str], int]  # a URL's page, or -1
    is_gone: Callable[[str], bool]  # whether a URL that has no page lost it
    contents: Callable[[Sequence[int]], Iterator[tuple[int, Content]]]
    links: Callable[[int], Links]

    def content(self, number: int) -> Content:
        return next(self.contents([number]))[1]


class Leads:
    def __init__(self, site: Site) -> None:
        self._site, gone = site, count(NOT_KEPT - 1, -1)
        self._names = list(map(_names_in, site.titles))
        self._is_term = [bool(names) and _is_one_word(names[-1]) for names in self._names]
        self._missing = cache(lambda url: next(gone) if site.is_gone(url) else NOT_KEPT)

    def target(self, url: str) -> int:
        return number if (number := self._site.find(url)) >= 0 else self._missing(url)

    def of_list(self, source: int, links: Links, pages: Sequence[int]) -> list[Lead]:
        """`pages` are those that its content links lead to. A page that cannot be a list has no leads."""
        leads, size = self._leads(self._names[source], links.content, pages), self._site.sizes[source]
        # A title of one word is also a term, which prose and reference pages link wherever they use it.
        # So is one word that leads to a page that is gone, though it may have been a title, and must then go.
        signs = [lead for lead in leads if lead.target >= 0 or not _is_one_word(lead.text)]
        if not leads or _is_laid_out_as_list(signs, links.headings, size):
            return leads
        is_term = self._is_term
        others = [lead for lead in leads if lead.target < 0 or not (lead.text and is_term[lead.target])]
        # A title or two in a long text are cross-references. A link with no text may go with any heading.
        is_few = len(others) < FEWEST_AMID_PROSE and size > LONG_TEXT
        if is_few and all(lead.text and lead.target >= 0 for lead in others):
            return []
        return leads if 2 * sum(not _is_one_word(lead.text) for lead in others) >= len(leads) else others

    def _leads(self, own_names: tuple[str, ...], links: Sequence[Link], pages: Sequence[int]) -> list[Lead]:
        leads, all_names = [], self._names
        for (url, text), number in zip(links, pages, strict=True):
            if number < 0:
                if (number := self._missing(url)) != NOT_KEPT:
                    leads.append(Lead(number, text, _possible_titles(text)))
            # A page of the same name is a version or a view of this one.
            elif not (names := all_names[number]) or names == own_names:
                continue
            # A list may cut a title short, or leave out a number. A card is one link, with the title in it.
            elif text == (name := names[-1]) or (2 * len(text) >= len(names[0]) and text.rstrip("….") in names[0]):
                leads.append(Lead(number, text, [text]))
            elif name in text and not _is_one_word(text):
                titles = [*names, text] if 2 * len(name) > len(text) else names
                leads.append(Lead(number, text, titles, text.startswith(f"{name} ") or bool(MORE.match(text))))
            elif not text or MORE.match(text):
                leads.append(Lead(number, text, names, bool(text)))
        return leads


def _is_laid_out_as_list(leads: list[Lead], headings: Sequence[str], size: int) -> bool:
    """It has a card, a link to read on or a title as a heading, or it has little but titles."""
    titles = [lead.text for lead in leads if lead.text in lead.titles]
    if size <= _FRAME + _ROW * len("".join(titles)) or not set(headings).isdisjoint(titles):
        return True
    return any(lead.is_card_or_more for lead in leads)


def _names_in(title: str) -> tuple[str, ...]:
    """The title, and then the first part of it."""
    return tuple(filter(None, dict.fromkeys([title, title_segments(title)[0]])))


def _is_one_word(name: str) -> bool:
    """Other scripts may have no spaces between their words."""
    return " " not in name and name.isascii()


def _possible_titles(link_text: str) -> list[str]:
    """A card's link starts with the title, and runs on."""
    if not link_text or MORE.match(link_text):
        return []
    starts = (link_text[:end] for end in reversed(range(len(link_text))) if link_text[end] == " ")
    return [link_text, *filter(is_telling, starts)]
