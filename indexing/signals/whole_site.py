"""A pass over all of a site's pages, which works out every signal."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby

import sqlalchemy as sa
from msgspec.structs import replace

from sitebee.indexing.content import Content
from sitebee.indexing.fate import KEPT, Fate
from sitebee.indexing.signals import graph, near_copies, template
from sitebee.indexing.signals.originals import precedence
from sitebee.indexing.signals.rows import Addresses, Row, load_rows
from sitebee.indexing.signals.touched import Touched
from sitebee.indexing.signals.version_roots import placings
from sitebee.indexing.signals.workings import Node, Outline, Workings
from sitebee.indexing.store.pages import load_contents, load_links
from sitebee.indexing.store.privacy import PrivateScopes
from sitebee.indexing.store.schema import sites
from sitebee.indexing.store.site_rows import load_templates, of_site
from sitebee.indexing.text.words import POSITION
from sitebee.indexing.urls import alias_key, page_key

_MOST_VARIANTS = 0.5  # a canonical URL that over this share of a site names is a template's mistake


class _StoredPages:
    def __init__(self, db: sa.Connection, rows: list[Row]) -> None:
        self._db, self._rows = db, rows
        self.consulted: set[int] = set()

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

    def _at(self, url: str) -> list[Row]:
        found = self._by_address.get(alias_key(url), [])
        self.consulted.update(page.id for page in found)
        return found

    @cached_property
    def _by_address(self) -> dict[str, list[Row]]:
        found = defaultdict(list)
        for page in self._rows:
            found[alias_key(page.url)].append(page)
        return found


class WholeSite:
    def __init__(self, db: sa.Connection, site_id: int, touched: Touched) -> None:
        self._db, self._site_id, self._touched = db, site_id, touched
        everything = load_rows(db, of_site(site_id))
        kept = [page for page in everything if page.fate in KEPT]
        site = db.execute(sa.select(sites.c.url, sites.c.version_lists).where(sites.c.id == site_id)).first()
        seed, lists = (site.url, site.version_lists or {}) if site else ("", {})
        evidence = _StoredPages(db, everything)
        found = placings([(page.url, page.title) for page in kept], seed, lists, evidence)
        self._placings = {kept[number].id: placing for number, placing in found.items()}
        self.kept = sorted(kept, key=self._preference)
        self._addresses = Addresses(self.kept, everything)
        self._original = list(range(len(self.kept)))
        self._canonical: dict[int, int] = {}
        self._hidden = _hidden_pages(db, site_id, self.kept)

        self._find_exact_copies()
        self._ranks, self._texts = self._read_links()
        self._spreads = graph.wide_spreads(self._texts.values(), len(self.kept))
        self.old_template = load_templates(db, [site_id])[site_id]
        # The same pages each time, whatever the order of the crawl.
        sample = sorted(self._originals(), key=lambda number: self.kept[number].key)[: template.SAMPLE_SIZE]
        self.template = template.learn(
            [(self.kept[n].title, text) for n, text in self._contents(sample)], self.old_template
        )
        self._consulted = evidence.consulted | {self.kept[number].id for number in sample}

    def changed_rows(self) -> list[Row]:
        variants, vague = self._variants(), graph.vague_texts(self._spreads, len(self.kept))
        groups, rows = self._hit_groups(variants), []
        for number, page in enumerate(self.kept):
            original, placing = self.kept[self._original[number]], self._placings.get(page.id)
            row = replace(
                page,
                fate=Fate.INDEXED if original is page else Fate.DUPLICATE,
                detail=_detail(page, original),
                authority=graph.authority(self._ranks[number], page.authority),
                link_texts=graph.link_texts(self._texts.get(number, {}), vague),
                copy_of=self.kept[variants[number]].digest if number in variants else None,
                version=placing.label if placing else None,
                version_rank=placing.rank if placing else None,
                hit_group=groups.get(self._original[number]),
            )
            if row != page:
                rows.append(row)
        return rows

    def workings(self) -> Workings:
        """A site whose every page has been consulted has no use for any."""
        nodes = {
            page.id: Node(number, self.kept[original].id, page.id in self._hidden, rank, self._texts.get(number, {}))
            for number, (page, original, rank) in enumerate(zip(self.kept, self._original, self._ranks, strict=True))
        }
        outline = Outline(len(nodes), self._consulted, self._spreads)
        return Workings.of(self._site_id, outline, {} if self._consulted.issuperset(nodes) else nodes)

    def _hit_groups(self, variants: dict[int, int]) -> dict[int, int]:
        """For the originals that have versions or exact copies. A near-copy goes with the page that it is like."""
        groups = {}
        copied = {original for number, original in enumerate(self._original) if number != original}
        for number in self._originals() if self._placings or copied else ():
            leader = self.kept[variants.get(number, number)]
            own, leading = self._placings.get(self.kept[number].id), self._placings.get(leader.id)
            if placing := own if own and not (leading and leading.label == own.label) else leading:
                groups[number] = placing.group
            elif number in copied and leader.size:
                groups[number] = leader.digest
        return groups

    def _precedence(self, page: Row) -> tuple[bool, int, int]:
        return page.failure is not None, *precedence(page.url, page.language, self._placings.get(page.id))

    def _preference(self, page: Row) -> tuple[tuple[bool, int, int], bool, int, str]:
        """Of several copies, the first in this order is shown."""
        return self._precedence(page), "?" in page.url, len(page.url), page.url

    def _originals(self) -> list[int]:
        return [number for number, original in enumerate(self._original) if number == original]

    def _find_exact_copies(self) -> None:
        copies: defaultdict[tuple[int, str], list[int]] = defaultdict(list)
        for number, page in enumerate(self.kept):
            # Pages with a title and no text, such as framesets, are only copies under one address.
            copies[page.digest, "" if page.size else alias_key(page.url)].append(number)
        for numbers in copies.values():
            if len(numbers) > 1:
                named = (links.canonical for _, links in load_links(self._db, [self.kept[n].id for n in numbers[:20]]))
                canonical = {self._addresses.by_key.get(page_key(url)) for url in named if url}
                best = self._precedence(self.kept[numbers[0]])
                equals = (number for number in numbers if self._precedence(self.kept[number])[1:] == best[1:])
                original = next((number for number in equals if number in canonical), numbers[0])
                for number in numbers:
                    self._original[number] = original

    def _read_links(self) -> tuple[list[float], dict[int, dict[str, int]]]:
        link_graph = graph.LinkGraph(len(self.kept), self._find)
        numbers = {self.kept[number].id: number for number in self._originals()}
        for page_id, links in load_links(self._db, sorted(numbers.keys() - self._hidden)):
            link_graph.add(numbers[page_id], links)
            if links.canonical and (target := self._find(links.canonical)) not in (-1, numbers[page_id]):
                self._canonical[numbers[page_id]] = target
        return link_graph.ranks(), link_graph.texts()

    def _find(self, url: str) -> int:
        number = self._addresses.find(url)
        return -1 if number is None else self._original[number]

    def _variants(self) -> dict[int, int]:
        """Pages that stay searchable but share one hit with another: near-copies, and those with a canonical."""
        variants = self._near_copies()
        followers = Counter(self._canonical.values())
        for number, target in self._canonical.items():
            page, canonical = self.kept[number], self.kept[target]
            is_hub = canonical.depth == 0 or followers[target] > max(2, _MOST_VARIANTS * len(self.kept))
            if target not in self._canonical and (not is_hub or alias_key(page.url) == alias_key(canonical.url)):
                variants[number] = target
                variants.pop(target, None)
        variants = {number: variants.get(target, target) for number, target in variants.items()}
        return {target: target for target in variants.values()} | variants

    def _near_copies(self) -> dict[int, int]:
        """Only twins are compared, and only those among which something has changed."""
        twins: defaultdict[int, list[int]] = defaultdict(list)
        for number in self._originals():
            twins[self.kept[number].twin].append(number)
        copies: dict[int, int] = {}
        contested, bound = [], {*self._canonical, *self._canonical.values()}
        for numbers in twins.values():
            if len(numbers) > 1:
                stored = self._stored_copies(numbers) if bound.isdisjoint(numbers) else None
                contested += numbers if stored is None else []
                copies |= stored or {}
        for _, rivals in groupby(self._contents(contested), key=lambda rival: self.kept[rival[0]].twin):
            copies |= near_copies.originals(
                (number, near_copies.sketch(text, self.template)) for number, text in rivals
            )
        return copies

    def _stored_copies(self, numbers: list[int]) -> dict[int, int] | None:
        """What the last run found among these twins, if that still holds."""
        if not self._touched.is_known or self.template != self.old_template:
            return None
        by_digest, copies = {self.kept[number].digest: number for number in numbers}, {}
        for number in numbers:
            page = self.kept[number]
            is_as_judged = page.authority is not None and page.fate == Fate.INDEXED and page.failure is None
            placing = self._placings.get(page.id)
            is_as_judged &= page.version_rank == (placing.rank if placing else None)
            if not is_as_judged or page.id in self._touched.page_ids:
                return None
            if page.copy_of not in (None, page.digest):
                if page.copy_of not in by_digest:
                    return None
                copies[number] = by_digest[page.copy_of]
        originals = {number for number in numbers if self.kept[number].copy_of == self.kept[number].digest}
        return copies if originals == set(copies.values()) else None

    def _contents(self, numbers: Sequence[int]) -> Iterator[tuple[int, Content]]:
        loaded = load_contents(self._db, [self.kept[number].id for number in numbers])
        return zip(numbers, (content for _, content in loaded), strict=True)


def _hidden_pages(db: sa.Connection, site_id: int, kept: Sequence[Row]) -> set[int]:
    """Those of a public site's pages that a private site hides. What they call other pages must not show."""
    scopes = PrivateScopes(db)
    url = scopes and db.scalar(sa.select(sites.c.url).where(sites.c.id == site_id, ~sites.c.private))
    return {page.id for page in kept if scopes.hide(page.url, url)} if isinstance(url, str) else set()


def _detail(page: Row, original: Row) -> str:
    if page.failure is not None or (original is page and page.fate == Fate.INDEXED):
        return page.detail
    return "" if original is page else original.url
