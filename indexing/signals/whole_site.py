"""A pass over all of a site's pages, which works out every signal."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby

import sqlalchemy as sa
from msgspec.structs import replace

from sitebee.indexing.page.content import Content, Links
from sitebee.indexing.page.fate import KEPT, Fate
from sitebee.indexing.page.repeats import stored_form
from sitebee.indexing.signals import graph, lists, near_copies, template
from sitebee.indexing.signals.anchor_links import AnchorLinks
from sitebee.indexing.signals.leads import Site
from sitebee.indexing.signals.originals import precedence
from sitebee.indexing.signals.pictures import repeated_pictures
from sitebee.indexing.signals.site_pages import GonePages, LinkTargets, SitePage, hidden_pages, load_site_pages
from sitebee.indexing.signals.thread_messages import ThreadMessages
from sitebee.indexing.signals.version_roots import placings
from sitebee.indexing.signals.views import View, Views
from sitebee.indexing.store.pages import load_contents, load_links
from sitebee.indexing.store.schema import sites
from sitebee.indexing.store.site_rows import select_sites
from sitebee.indexing.text.names import without_prefix, without_segments
from sitebee.indexing.text.words import POSITION
from sitebee.indexing.urls.identity import alias_key, page_key
from sitebee.indexing.urls.versions import Placing

_COPIES_ASKED = 20  # of each set, for their canonical URL
_MOST_FOLLOWERS = 0.5  # a canonical URL that over this share of a site names is a template's mistake


class _StoredPages:
    def __init__(self, db: sa.Connection, rows: list[SitePage]) -> None:
        self._db, self._rows = db, rows

    def leads_from(self, url: str) -> list[str]:
        found = self._at(url)
        redirects = [page.detail for page in found if page.fate == Fate.REDIRECT]
        return redirects or [url for _, links in load_links(self._db, [p.id for p in found]) for url in links.urls()]

    def overlap(self, url: str, other: str) -> float:
        ours, theirs = self._words(url), self._words(other)
        return len(ours & theirs) / max(min(len(ours), len(theirs)), 1)

    def _words(self, url: str) -> set[str]:
        ids = [page.id for page in self._at(url) if page.fate in KEPT]
        return {
            word for _, content in load_contents(self._db, ids[:1]) for word in POSITION.findall(content.text.lower())
        } - {"\n"}

    def _at(self, url: str) -> list[SitePage]:
        return self._by_alias.get(alias_key(url), [])

    @cached_property
    def _by_alias(self) -> dict[str, list[SitePage]]:
        found = defaultdict(list)
        for page in self._rows:
            found[alias_key(page.url)].append(page)
        return found


class WholeSite:
    """Every signal follows from what the store holds now, and from nothing that an earlier pass found.

    Pages that a private site hides lend nothing to the public ones, and stand for none of them.
    """

    def __init__(self, db: sa.Connection, site_id: int) -> None:
        self._db = db
        everything = load_site_pages(db, site_id)
        kept = [page for page in everything if page.fate in KEPT]
        self.hidden = hidden_pages(db, site_id, kept)
        self._placings = _placings(db, site_id, everything)
        if self.hidden:
            self._placings |= _placings(db, site_id, [page for page in everything if page.id not in self.hidden])
        self.kept = sorted(kept, key=self._preference)
        self._targets = LinkTargets(self.kept, everything)
        self._site = next(iter(select_sites(db, sites.c.id == site_id)), None)
        self._is_gone = GonePages(self._site, everything)
        self._original = self._exact_originals()
        self.template = self._template()

    def changed_pages(self) -> list[SitePage]:
        link_graph = graph.LinkGraph(len(self.kept), self._find)
        is_shared = self.template.__contains__
        titles = [without_prefix(without_segments(page.title, is_shared), self.template) for page in self.kept]
        sizes = [page.size for page in self.kept]
        site = Site(titles, sizes, self.template, link_graph.find, self._is_gone, self._contents, self._links)
        site_lists = lists.Lists(site)
        anchor_links = AnchorLinks(link_graph.find)
        messages = ThreadMessages(site, [page.url for page in self.kept])
        canonicals, roles = self._read_links(link_graph, anchor_links, site_lists, messages)
        linked = anchor_links.by_page()
        del anchor_links  # to make room for the texts of lists
        ranks, texts, repeats = link_graph.ranks(), link_graph.texts(), site_lists.repeats()
        views = self._views(site, repeats, roles)
        repeats |= dict(messages.repeats(repeats, views))
        near, vague = self._near_originals(canonicals), graph.vague_texts(texts.values(), len(self.kept))
        groups, rows = self._hit_groups(near), []
        for number, page in enumerate(self.kept):
            original, placing = self.kept[self._original[number]], self._placings.get(page.id)
            view = views.get(self._original[number])
            row = replace(
                page,
                fate=view.fate if view else Fate.INDEXED if original is page else Fate.DUPLICATE,
                detail=view.detail if view and page.failure is None else _detail(page, original),
                authority=graph.authority(ranks[number]),
                link_texts=graph.link_texts(texts.get(number, {}), vague),
                anchor_links=linked.get(number),
                copy_of=self.kept[near[number]].digest if number in near else None,
                version=placing.label if placing else None,
                version_rank=placing.rank if placing else None,
                hit_group=None if view else groups.get(self._original[number]),
                repeats=stored_form(repeats[number].stretches, page.digest) if number in repeats and not view else None,
            )
            if row != page:
                rows.append(row)
        return rows

    def _hit_groups(self, near: dict[int, int]) -> dict[int, int]:
        """For the originals that have versions or exact copies. A near-copy goes with the page that it is like."""
        groups = {}
        copied = {digest for digest, pages in Counter(page.digest for page in self.kept).items() if pages > 1}
        for number in self._originals() if self._placings or copied else ():
            leader = self.kept[near.get(number, number)]
            own, leading = self._placings.get(self.kept[number].id), self._placings.get(leader.id)
            if placing := own if own and not (leading and leading.label == own.label) else leading:
                groups[number] = placing.group
            elif self.kept[number].digest in copied and leader.size:
                groups[number] = leader.digest
        return groups

    def _precedence(self, page: SitePage) -> tuple[bool, int, int]:
        return page.failure is not None, *precedence(page.url, page.language, self._placings.get(page.id))

    def _preference(self, page: SitePage) -> tuple[bool, tuple[bool, int, int], bool, int, str]:
        """Of several copies, the first in this order is shown."""
        return page.id in self.hidden, self._precedence(page), "?" in page.url, len(page.url), page.url

    def _originals(self) -> list[int]:
        return [number for number, original in enumerate(self._original) if number == original]

    def _is_hidden(self, number: int) -> bool:
        return self.kept[number].id in self.hidden

    def _template(self) -> frozenset[str]:
        """Its sample is chosen by the hashes of URLs, so that a new page seldom changes it."""
        originals = self._originals()
        numbers = [number for number in originals if not self._is_hidden(number)] or originals
        chosen = heapq.nsmallest(template.SAMPLE_SIZE, numbers, key=lambda number: self.kept[number].key)

        def titled(wanted: list[int]) -> Iterator[tuple[str, Content]]:
            return ((self.kept[number].title, content) for number, content in self._contents(wanted))

        sample = list(titled(chosen))
        lines = template.learn(sample)
        return lines | repeated_pictures(sample, lambda: titled(numbers), lines)

    def _exact_originals(self) -> list[int]:
        """For each page, the one whose text is indexed for it, which most often is the page itself."""
        copies: defaultdict[tuple[int, str, str, bool], list[int]] = defaultdict(list)
        for number, page in enumerate(self.kept):
            # Pages with a title and no text, such as framesets, are only copies under one URL and title.
            url, title = ("", "") if page.size else (alias_key(page.url), page.title)
            copies[page.digest, url, title, page.id in self.hidden].append(number)
        sets = [numbers for numbers in copies.values() if len(numbers) > 1]
        asked = sorted(self.kept[number].id for numbers in sets for number in numbers[:_COPIES_ASKED])
        named = {page_id: links.canonical for page_id, links in load_links(self._db, asked) if links.canonical}
        originals = list(range(len(self.kept)))
        for numbers in sets:
            urls = (named.get(self.kept[number].id) for number in numbers)
            canonical = {self._targets.by_key.get(page_key(url)) for url in urls if url}
            first = self.kept[numbers[0]]
            equals = (
                number
                for number in numbers
                if number in canonical and self._precedence(self.kept[number])[1:] == self._precedence(first)[1:]
            )
            original = next(equals, numbers[0])
            for number in numbers:
                originals[number] = original
        return originals

    def _read_links(
        self, link_graph: graph.LinkGraph, anchor_links: AnchorLinks, *readers: lists.Lists | ThreadMessages
    ) -> tuple[dict[int, int], dict[int, str]]:
        """Returns the other page that each names as its canonical, and the role that its markup gives it."""
        canonicals, roles = {}, {}
        numbers = {self.kept[number].id: number for number in self._originals()}
        for page_id, links in load_links(self._db, sorted(numbers.keys() - self.hidden)):
            pages = link_graph.add(numbers[page_id], links)
            anchor_links.add(links)
            for reader in readers:
                reader.add(numbers[page_id], links, pages)
            target = self._find(links.canonical) if links.canonical else -1
            if target not in (-1, numbers[page_id]) and not self._is_hidden(target):
                canonicals[numbers[page_id]] = target
            # A stub that shows the text of a page that is not kept may be the only way to find that text.
            if links.role and not (links.role == "redirect" and links.canonical and numbers[page_id] not in canonicals):
                roles[numbers[page_id]] = links.role
        return dict(sorted(canonicals.items())), roles

    def _views(self, site: Site, repeats: dict[int, lists.Repeats], roles: dict[int, str]) -> dict[int, View]:
        """A site's start page is never one."""
        if self._site is None:
            return {}
        views = Views(site, repeats, self._site.options.include, self._site.url if self._site.folder else "")
        inner = (number for number in self._originals() if self.kept[number].depth)
        return {n: view for n in inner if (view := views.of(n, self.kept[n].url, roles.get(n, "")))}

    def _find(self, url: str) -> int:
        number = self._targets.find(url)
        return -1 if number is None else self._original[number]

    def _near_originals(self, canonicals: dict[int, int]) -> dict[int, int]:
        """The original of each near copy, or of a page with a canonical. Such pages stay searchable, in its group."""
        near = self._near_copies()
        followers = Counter(canonicals.values())
        for number, target in canonicals.items():
            page, canonical = self.kept[number], self.kept[target]
            is_hub = canonical.depth == 0 or followers[target] > max(2, _MOST_FOLLOWERS * len(self.kept))
            if target not in canonicals and (not is_hub or alias_key(page.url) == alias_key(canonical.url)):
                near[number] = target
                near.pop(target, None)
        near = {number: near.get(target, target) for number, target in near.items()}
        return {target: target for target in near.values()} | near

    def _near_copies(self) -> dict[int, int]:
        """Only pages with one title and main heading are compared."""
        by_title: defaultdict[int, list[int]] = defaultdict(list)
        for number in self._originals():
            by_title[self.kept[number].twin].append(number)
        contested = [number for numbers in by_title.values() if len(numbers) > 1 for number in numbers]
        copies: dict[int, int] = {}
        for _, rivals in groupby(self._contents(contested), key=lambda rival: self.kept[rival[0]].twin):
            copies |= near_copies.originals(
                (number, near_copies.sketch(text, self.template)) for number, text in rivals
            )
        return copies

    def _links(self, number: int) -> Links:
        return dict(load_links(self._db, [self.kept[number].id])).get(self.kept[number].id, Links())

    def _contents(self, numbers: Sequence[int]) -> Iterator[tuple[int, Content]]:
        loaded = load_contents(self._db, [self.kept[number].id for number in numbers])
        return zip(numbers, (content for _, content in loaded), strict=True)


def _placings(db: sa.Connection, site_id: int, pages: list[SitePage]) -> dict[int, Placing]:
    """By page id, as if the site had no other pages."""
    site = db.execute(
        sa.select(sites.c.url, sites.c.version_lists, sites.c.options).where(sites.c.id == site_id)
    ).first()
    if site and not site.options.get("versions", True):
        return {}
    seed, listed = (site.url, site.version_lists or {}) if site else ("", {})
    kept = [page for page in pages if page.fate in KEPT]
    found = placings([(page.url, page.title) for page in kept], seed, listed, _StoredPages(db, pages))
    return {kept[number].id: placing for number, placing in found.items()}


def _detail(page: SitePage, original: SitePage) -> str:
    if page.failure is not None or (original is page and page.fate == Fate.INDEXED):
        return page.detail
    return "" if original is page else original.url
