"""The columns of a segment, which are all that either engine keeps, and what a page puts in them."""

from typing import NamedTuple

from sitebee.indexing.page.document import RANKED, Signals, facts
from sitebee.indexing.page.fields import SINGLE, VERSION
from sitebee.indexing.page.masks import mask_label
from sitebee.indexing.runtime.packing import hash64
from sitebee.indexing.segment.page import IndexPage
from sitebee.indexing.segment.passages import PageLayout
from sitebee.indexing.segment.sections import CONTINUES
from sitebee.indexing.urls.identity import page_key, site_host
from sitebee.indexing.urls.versions import UNVERSIONED_RANK, declared_placing

# Shorter pages on different sites are more likely to be equal by chance than to be copies.
_SHORTEST_COPY = 200


class _Numbers(NamedTuple):
    page_id: int
    day: int
    is_front_page: bool
    is_copy: bool
    group: int
    version_rank: int
    is_textless: bool
    is_only_for_visitors: bool
    text_id: int  # it leads from an exact copy to its original
    expiry: int  # zero stands for none
    snippet_bound: int  # one more than its max-snippet limit, or zero
    passage_count: int
    field_count: int


_RANKED = facts(RANKED, of=Signals) + facts(RANKED)
# Each doc has a number in these, and in LENGTHS, which are known only once its batch is inverted.
PAGE_NUMBERS = (*_Numbers._fields, *_RANKED)
LENGTHS = {"length": "page_lengths", "text_length": "text_lengths", "title_length": "title_lengths"}
NUMBERS = (*PAGE_NUMBERS, *LENGTHS)
LABELS = (*SINGLE, "mask")  # each doc has a text, which many share
# Only a hit needs these: their types, and what a passage has in them while its page is not at hand.
HIT_COLUMNS = {
    "passage_opens": ("u1", bytes([CONTINUES])),
    "passage_is_hidden": ("u1", b"\1"),
    "passage_place": ("u1", b"\0"),
    "section_text": ("u1", b""),
    "section_name": ("<u4", b""),
}
# Each value of a field has its label, and its Quantity. An amount is kept as the bits of a float.
FIELD_COLUMNS = ("field_values", "field_amount", "field_form")
COLUMNS = (*NUMBERS, *LABELS, *HIT_COLUMNS, *FIELD_COLUMNS, "passage_length", "passage_traits", "section_bounds")


def labels_of_page(page: IndexPage) -> list[str]:
    own = [getattr(page, name) for name in SINGLE[1:]]
    return [site_host(page.url), *own, mask_label(page.site_id, page.site_url, page.url)]


def numbers_of_page(page: IndexPage, layout: PageLayout, passage_count: int, field_count: int) -> list[int]:
    content = layout.content
    declared = None if page.version else declared_placing(page.url, layout.fields.get(VERSION, ()))
    numbers = _Numbers(
        page_id=page.id,
        day=page.day,
        is_front_page=page.depth == 0,
        is_copy=page.is_exact_copy or page.copy_of not in (None, page.digest),
        group=page.hit_group or (declared.group if declared else page.copy_of or _group_across_sites(page, layout)),
        version_rank=declared.rank
        if declared
        else UNVERSIONED_RANK
        if page.version_rank is None
        else page.version_rank,
        is_textless=page.is_textless,
        is_only_for_visitors=page.is_only_for_visitors,
        text_id=hash64(f"{page.site_id} {page.digest}".encode()) if page.hit_group else 0,
        expiry=content.unavailable_after or 0,
        snippet_bound=0 if content.max_snippet is None else content.max_snippet + 1,
        passage_count=passage_count,
        field_count=field_count,
    )
    return [*numbers, *[content.others.get(name) or getattr(page, name, 0) or 0 for name in _RANKED]]


def _group_across_sites(page: IndexPage, layout: PageLayout) -> int:
    """A number that copies on other sites share. A short page has only the copy that an overlapping site holds."""
    if layout.size >= _SHORTEST_COPY:
        return page.digest
    return hash64(page_key(page.url).encode()) if page.content else 0
