"""Finds what each page of a site only repeats from pages that it links to. It is those that a search should find."""

from collections import Counter, OrderedDict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain
from typing import NamedTuple

from sitebee.indexing.page.content import Content, Links
from sitebee.indexing.page.repeats import Stretch, merged, without
from sitebee.indexing.signals.leads import FEWEST_AMID_PROSE, LONG_TEXT, NOT_KEPT, Leads, Site
from sitebee.indexing.signals.teasers import MORE, Lead, ListText, Quotable, Teaser, is_telling

_PAGES_AT_HAND = 256
_TEXT_AT_HAND = 2_000_000  # characters of lists that are kept between their two readings
_QUOTED_AT_HAND, _READ_AHEAD = 10_000_000, 20  # bytes of the pages that they quote; teasers
_TRIES = 3  # titles with no excerpt, after which a page is taken to describe what it links to in its own words


class Repeats(NamedTuple):
    stretches: list[Stretch]
    is_list: bool = False  # its teasers outweigh its own prose
    intro: Sequence[str] = ()  # what a list says before its first teaser
    has_more: bool = False  # a list has text of its own among or after them


class _Claim(NamedTuple):
    teaser: Teaser
    excerpt: list[Stretch]
    sections: list[Stretch]
    more: frozenset[str]  # the texts of its links to read on


class _WholeTexts:
    """The pages that were last compared with their teasers. Each is in several lists, and a list quotes many."""

    def __init__(self, site: Site) -> None:
        self._site, self._room = site, _QUOTED_AT_HAND
        self._texts: OrderedDict[int, Quotable] = OrderedDict()

    def get(self, number: int, upcoming: Sequence[Teaser]) -> Quotable:
        if number not in self._texts:
            while self._room < 0:
                self._room += self._site.sizes[self._texts.popitem(last=False)[0]]
            others = (teaser.target for teaser in upcoming if teaser.target >= 0 and teaser.target not in self._texts)
            for each, content in self._site.contents(sorted({number, *others})):
                self._texts[each] = _compared(content, [])
                self._room -= self._site.sizes[each]
        return self._texts[number]


class Lists:
    """Add all links before asking anything.

    Only pages whose links show that they may be lists are read, and the pages that those seem to quote.
    """

    def __init__(self, site: Site) -> None:
        self._site, self._finder = site, Leads(site)
        self._leads: dict[int, list[Lead]] = {}
        self._link_texts: dict[int, dict[int, set[str]]] = {}  # by page, and then by target
        self._claims: dict[int, list[_Claim]] = {}
        self._listed: dict[int, set[int]] = {}  # the targets of each page's teasers
        self._quoted: dict[int, dict[int, tuple[Teaser, int]]] = {}  # those with excerpts, and how many have one
        self._whole = _WholeTexts(site)

    def add(self, source: int, links: Links, pages: Sequence[int]) -> None:
        """`pages` are those that its content links lead to."""
        if leads := self._finder.of_list(source, links, pages):
            self._leads[source] = leads
            self._link_texts[source] = texts = {lead.target: set[str]() for lead in leads}
            for (url, text), page in zip(links.content, pages, strict=True):
                if (same := texts.get(page if page >= 0 else self._finder.target(url))) is not None:
                    same.add(text)

    def repeats(self) -> dict[int, Repeats]:
        at_hand, room = dict[int, ListText](), _TEXT_AT_HAND
        for number, text in self._texts(list(self._leads)):
            if claims := list(self._claims_of(number, text)):
                self._claims[number] = claims
                if (room := room - len(text.text)) >= 0:
                    at_hand[number] = text
        self._quoted = {
            number: {claim.teaser.target: (claim.teaser, len(quoting)) for claim in quoting}
            for number, claims in self._claims.items()
            if (quoting := [claim for claim in claims if claim.excerpt])
        }
        self._listed = {number: {claim.teaser.target for claim in claims} for number, claims in self._claims.items()}
        texts = chain(at_hand.items(), self._texts([number for number in self._claims if number not in at_hand]))
        # As an attribute it would make a cycle, which keeps the site's links in memory while its index is built.
        own = lru_cache(_PAGES_AT_HAND)(self._own_text)
        found = ((number, self._repeats_of(number, text, own)) for number, text in texts)
        return {number: repeats for number, repeats in found if repeats.stretches}

    def _texts(self, numbers: list[int]) -> Iterator[tuple[int, ListText]]:
        return ((number, ListText(content, self._site.template)) for number, content in self._site.contents(numbers))

    def _claims_of(self, number: int, text: ListText) -> Iterator[_Claim]:
        """What the page seems to repeat, before it is known who repeats whom."""
        leads = self._leads[number]
        titled = {lead.target for lead in leads if lead.titles}
        teasers = text.teasers(leads, list(dict.fromkeys(lead.target for lead in leads if lead.target not in titled)))
        # A title or two in a long text, under no heading of their own, are cross-references.
        if len(teasers) < FEWEST_AMID_PROSE and len(text.text) > LONG_TEXT:
            continued = {lead.target for lead in leads if MORE.match(lead.text)}
            teasers = [teaser for teaser in teasers if teaser.level or teaser.target in continued]
        tries, is_quoting = _TRIES, False
        for after, teaser in enumerate(teasers, 1):
            excerpt, sections, texts = [], [], self._link_texts[number][teaser.target]
            if teaser.target >= 0 and text.has_body(teaser):
                sections = text.sections(teaser, texts)
                is_all_links = sections == [(teaser.title[1] + 1, teaser.end)]
                if (tries > 0 or teaser.level) and not is_all_links:
                    upcoming = teasers[after : after + _READ_AHEAD] if is_quoting else ()
                    excerpt = text.excerpt(teaser, partial(self._whole.get, teaser.target, upcoming), texts)
                    tries, is_quoting = len(teasers) if excerpt else tries - 1, bool(excerpt)
            yield _Claim(
                teaser,
                excerpt,
                sections,
                frozenset(filter(MORE.match, texts)) if excerpt or teaser.target < 0 else frozenset(),
            )

    def _repeats_of(self, number: int, text: ListText, own: Callable[[int], Quotable]) -> Repeats:
        claims = _with_gone_excerpts(text, [self._upheld(number, text, claim, own) for claim in self._claims[number]])
        quoted, titles = list[Stretch](), list[Stretch]()
        for teaser, excerpt, sections, _ in claims:
            if excerpt or sections:
                quoted += (teaser.title, *excerpt, *sections)
            elif not self._is_label(number, teaser.target):
                titles.append(teaser.title)
        everything = merged(text.text, quoted + titles)
        first = everything[0][0] if everything else 0
        rest = without(text.text, everything)[first:]
        more = text.prose(rest)
        if sum(end - start for start, end in everything) > sum(map(len, text.prose(text.text[:first]) + more)):
            has_more = bool(more) or self._leads_elsewhere(number, rest)
            return Repeats(everything, is_list=True, intro=text.sentences_before(first), has_more=has_more)
        titles = [(start, end) for start, end in titles if is_telling(text.text[start:end])]
        return Repeats(merged(text.text, quoted + titles * (len(titles) >= FEWEST_AMID_PROSE)))

    def _leads_elsewhere(self, number: int, rest: str) -> bool:
        """Whether it has the title of a page that is not kept, which is then found nowhere else."""
        links = self._site.links(number).content
        titles = [text for url, text in links if self._finder.target(url) == NOT_KEPT and is_telling(text)]
        lines = Counter(rest.split("\n") if titles else ())
        return any(lines[title] == 1 for title in titles)  # what each teaser has, like a button to share it, is none

    def _is_label(self, number: int, target: int) -> bool:
        """A post names the category that lists it, and is rightly found by that name."""
        theirs, ours = self._listed.get(target, ()), self._listed[number]
        return self._is_quoted_by(number, target) or (number in theirs and len(theirs) > len(ours))

    def _upheld(self, number: int, text: ListText, claim: _Claim, own: Callable[[int], Quotable]) -> _Claim:
        """An excerpt goes only if its page keeps that text, so that no text can leave both."""
        target = claim.teaser.target
        if not (claim.excerpt and target in self._quoted):
            return claim
        if self._is_quoted_by(number, target):
            return claim._replace(excerpt=[])
        return claim._replace(excerpt=text.excerpt(claim.teaser, partial(own, target), claim.more))

    def _own_text(self, number: int) -> Quotable:
        claims = [claim for claim in self._claims[number] if not self._is_quoted_by(number, claim.teaser.target)]
        return _compared(self._site.content(number), [part for claim in claims for part in claim.excerpt])

    def _is_quoted_by(self, number: int, other: int) -> bool:
        """Whether the other page has an excerpt of this one. If each seems to, the one that is more like a list has."""

        def likeness(source: int, target: int) -> tuple[bool, int, int, int]:
            if target not in self._quoted.get(source, ()):
                return False, 0, 0, 0
            teaser, excerpts = self._quoted[source][target]
            return teaser.level > 0, excerpts, teaser.title[1] - teaser.title[0], source

        return likeness(other, number) > likeness(number, other)


def _compared(content: Content, left_out: list[Stretch]) -> Quotable:
    text = without(content.text, merged(content.text, left_out)) if left_out else content.text
    return Quotable(f"{content.description}\n{text}\n{content.comments}")


def _with_gone_excerpts(text: ListText, claims: list[_Claim]) -> list[_Claim]:
    """A page that is gone has no text to compare. The other teasers show whether the list quotes or describes."""
    if all(claim.teaser.target >= 0 for claim in claims):
        return claims
    living = [claim for claim in claims if claim.teaser.target >= 0 and text.has_body(claim.teaser)]
    quoting = [claim.teaser for claim in living if claim.excerpt]
    levels = Counter(claim.teaser.level for claim in claims)
    quoting_levels = {teaser.level for teaser in quoting}

    def looks_quoted(teaser: Teaser, more: frozenset[str]) -> bool:
        if more or text.is_cut_off(teaser):
            return True
        if living:
            return 2 * len(quoting) >= len(living) and teaser.level in quoting_levels
        return 0 < text.headings_at(teaser.level) <= levels[teaser.level]

    def extent(teaser: Teaser) -> Stretch:
        # The list's own words may follow the last teaser, which is then taken to be no longer than the others.
        others = quoting if teaser is claims[-1].teaser else ()
        return text.first_lines(teaser, max((other.lines for other in others), default=teaser.lines))

    return [
        claim._replace(excerpt=[extent(claim.teaser)])
        if claim.teaser.target < 0 and looks_quoted(claim.teaser, claim.more)
        else claim
        for claim in claims
    ]
