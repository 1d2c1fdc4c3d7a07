"""Most runs only edit a few pages. Following that up is far cheaper than a pass over the whole site.

Copies and link texts come out as that pass would have them, and rank to within `RANK_TOLERANCE`.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache

import numpy as np
import sqlalchemy as sa
from msgspec.structs import replace

from sitebee.indexing.batches import chunks
from sitebee.indexing.content import Content, Links, unpack
from sitebee.indexing.fate import KEPT, Fate
from sitebee.indexing.signals import graph, near_copies
from sitebee.indexing.signals.rows import Addresses, Row, load_rows
from sitebee.indexing.signals.touched import MOST_EDITS, Unedited
from sitebee.indexing.signals.workings import Node, Workings
from sitebee.indexing.store.pages import around, load_contents, load_links
from sitebee.indexing.store.schema import pages
from sitebee.indexing.store.site_rows import load_templates, of_site

# What a page is owed stays on its account, so errors cannot add up. While no page is owed more than this, no page's
# rank is out by more than this share of it.
RANK_TOLERANCE = 0.05
_PAGES_FOR_A_PUSH = 100  # a whole pass gets through about this many in the time that passing on one page's rank takes
_FEWEST_PUSHES = 20


class NeedsWholePass(Exception):
    pass


class Edits:
    """Raises NeedsWholePass if they reach too far. Otherwise it brings the workings up to date."""

    def __init__(self, db: sa.Connection, site_id: int, workings: Workings, unedited: dict[int, Unedited]) -> None:
        self._db, self._site_id, self._workings, self._unedited = db, site_id, workings, unedited
        self._stored: dict[int, Row] = {}
        self._changed: dict[int, Row] = {}
        self._reached: dict[int, Node] = {}  # the pages whose incoming links or rank have changed
        self._pushes_left = max(workings.outline.size // _PAGES_FOR_A_PUSH, _FEWEST_PUSHES)

    def changed_rows(self) -> list[Row]:
        edited = self._rows(pages.c.id.in_(self._unedited))
        if len(edited) < len(self._unedited) or not self._workings.outline.consulted.isdisjoint(self._unedited):
            raise NeedsWholePass
        for page in edited:
            old = self._unedited[page.id].row
            if page.language != old.language or (page.version and page.title != old.title):
                raise NeedsWholePass
        self._follow_texts(edited)
        for page_id, links in load_links(self._db, list(self._unedited)):
            if links != (old_links := unpack(self._unedited[page_id].links, Links)):
                self._follow_links(page_id, old_links, links)
        self._pass_on_rank()
        self._describe_reached()
        return [page for page in self._changed.values() if page != self._stored[page.id]]

    def _follow_texts(self, edited: list[Row]) -> None:
        """Pages must stay copies of the same others. Those that share a hit name it by a digest, which may be new."""
        before = {page_id: unedited.row for page_id, unedited in self._unedited.items()}
        digests = {before[page.id].digest: page.digest for page in edited}
        twins = {page.twin for page in (*edited, *before.values())}
        is_related = pages.c.twin.in_(twins) | pages.c.copy_of.in_(digests) | pages.c.hit_group.in_(digests)
        related = self._rows(of_site(self._site_id), pages.c.fate.in_(KEPT), is_related)
        others = [page for page in related if page.id not in before]
        old_and_new = {*digests, *digests.values()}
        if len({page.digest for page in edited}) < len(edited) or any(page.digest in old_and_new for page in others):
            raise NeedsWholePass  # an exact copy, before or after
        if any(old != new for old, new in digests.items()):
            self._compare_twins([page for page in others if page.twin in twins and page.fate == Fate.INDEXED], edited)
        for page in related:
            copy_of, hit_group = (digest and digests.get(digest, digest) for digest in (page.copy_of, page.hit_group))
            self._changed[page.id] = replace(page, copy_of=copy_of, hit_group=hit_group)

    def _compare_twins(self, others: list[Row], edited: list[Row]) -> None:
        if len(others) > MOST_EDITS:
            raise NeedsWholePass
        nodes = self._nodes(page.id for page in (*others, *edited))
        template = load_templates(self._db, [self._site_id])[self._site_id]
        contents = dict(load_contents(self._db, list(nodes)))

        @cache
        def sketch(page_id: int, is_old: bool) -> near_copies.Sketch:
            content = unpack(self._unedited[page_id].content, Content) if is_old else contents[page_id]
            return near_copies.sketch(content, template)

        def copies(own: list[Row], *, are_old: bool) -> dict[int, int]:
            groups, found = defaultdict(list), dict[int, int]()
            for page in sorted(others + own, key=lambda page: nodes[page.id].preference):
                groups[page.twin].append(page.id)
            for ids in (ids for ids in groups.values() if len(ids) > 1):
                found |= near_copies.originals((id, sketch(id, are_old and id in self._unedited)) for id in ids)
            return found

        if copies([old.row for old in self._unedited.values()], are_old=True) != copies(edited, are_old=False):
            raise NeedsWholePass

    def _follow_links(self, page_id: int, old: Links, new: Links) -> None:
        if old.canonical != new.canonical:
            raise NeedsWholePass
        source = self._nodes([page_id])[page_id]
        if source.is_hidden:
            return
        targets = self._targets([*old.urls(), *new.urls()])
        (old_shares, old_texts), (new_shares, new_texts) = (_given(page_id, links, targets) for links in (old, new))
        for target, node in self._nodes(targets.values()).items():
            node.owed += source.rank * (new_shares[target] - old_shares[target])
            self._reached[target] = node
            for text in old_texts[target].keys() | new_texts[target].keys():
                self._count_text(node, text, new_texts[target].get(text, 0) - old_texts[target].get(text, 0))

    def _count_text(self, node: Node, text: str, more: int) -> None:
        outline, before = self._workings.outline, node.texts.pop(text, 0)
        if before + more > 0:
            node.texts[text] = before + more
        limit, unlisted = graph.widest_spread(outline.size), graph.unlisted_spread(outline.size)
        spread = outline.spreads.pop(text, unlisted)
        new_spread = spread + (text in node.texts) - (before > 0)
        if (spread > limit) != (new_spread > limit):
            raise NeedsWholePass  # every page that it leads to may gain or lose it
        if new_spread > unlisted:
            outline.spreads[text] = new_spread

    def _pass_on_rank(self) -> None:
        while due := [page_id for page_id, node in self._reached.items() if abs(node.owed) > RANK_TOLERANCE]:
            self._pushes_left -= len(due)
            if self._pushes_left < 0:
                raise NeedsWholePass
            links = dict(load_links(self._db, [page_id for page_id in due if not self._reached[page_id].is_hidden]))
            targets = self._targets(url for each in links.values() for url in each.urls())
            self._reached |= self._nodes(targets.values())
            for page_id in due:
                node = self._reached[page_id]
                owed, node.rank, node.owed = node.owed, node.rank + node.owed, 0
                for target, share in _given(page_id, links.get(page_id, Links()), targets)[0].items():
                    self._reached[target].owed += owed * share

    def _describe_reached(self) -> None:
        outline = self._workings.outline
        vague = graph.vague_texts(outline.spreads, outline.size)
        for ids in chunks(list(self._reached)):
            for page in self._rows(pages.c.id.in_(ids)):
                node, page = self._reached[page.id], self._changed.get(page.id, page)
                authority, link_texts = graph.authority(node.rank, page.authority), graph.link_texts(node.texts, vague)
                self._changed[page.id] = replace(page, authority=authority, link_texts=link_texts)

    def _targets(self, urls: Iterable[str]) -> dict[str, int]:
        """The id of the page that each URL counts for, if any."""
        wanted, asked, rows = set(urls), set[str](), dict[int, Row]()
        while more := (wanted | {page.detail for page in rows.values() if page.fate == Fate.REDIRECT}) - asked:
            asked |= more
            for some in chunks(list(more)):
                rows |= {page.id: page for page in self._rows(around(self._site_id, some))}
        nodes = self._nodes(page.id for page in rows.values() if page.fate in KEPT)
        kept = sorted((rows[page_id] for page_id in nodes), key=lambda page: nodes[page.id].preference)
        find = Addresses(kept, rows.values()).find
        return {url: nodes[kept[number].id].original for url in wanted if (number := find(url)) is not None}

    def _rows(self, *conditions: sa.ColumnElement[bool]) -> list[Row]:
        rows = load_rows(self._db, *conditions)
        self._stored |= {page.id: page for page in rows}
        return rows

    def _nodes(self, page_ids: Iterable[int]) -> dict[int, Node]:
        try:
            return self._workings.nodes(self._db, page_ids)
        except KeyError:
            raise NeedsWholePass from None


def _given(
    page_id: int, links: Links, targets: dict[str, int]
) -> tuple[defaultdict[int, float], defaultdict[int, dict[str, int]]]:
    """What a page's links give each page that they lead to: a share of its rank, and texts."""
    ids = list(dict.fromkeys([page_id, *(targets[url] for url in links.urls() if url in targets)]))
    numbers = {target: number for number, target in enumerate(ids)}
    own = graph.LinkGraph(len(ids), lambda url: numbers[targets[url]] if url in targets else -1)
    own.add(0, links)
    shares = zip(ids[1:], own.passed_on(np.ones(len(ids)))[1:].tolist(), strict=True)
    return defaultdict(float, shares), defaultdict(dict, {ids[number]: texts for number, texts in own.texts().items()})
