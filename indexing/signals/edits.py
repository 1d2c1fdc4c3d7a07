"""Most runs only edit the text of a few pages. Showing that nothing follows is far cheaper than reading every link."""

import sqlalchemy as sa

from sitebee.indexing.fate import Fate
from sitebee.indexing.signals import near_copies
from sitebee.indexing.signals.template import SAMPLE_SIZE
from sitebee.indexing.signals.touched import Touched
from sitebee.indexing.store.pages import load_contents
from sitebee.indexing.store.schema import pages
from sitebee.indexing.store.site_rows import load_templates

_MOST_PAGES = 200  # edited ones and their twins


def leave_signals_alone(db: sa.Connection, site_id: int, touched: Touched) -> bool:
    """True if no edited page is in the template's sample, or is like another, before or after."""
    if not (touched.is_known and touched.only_texts and len(touched.page_ids) <= _MOST_PAGES):
        return False
    facts = sa.select(pages.c.id, pages.c.key, pages.c.digest, pages.c.twin, pages.c.copy_of, pages.c.hit_group)
    edited = db.execute(facts.where(pages.c.id.in_(touched.page_ids))).all()
    if not edited or any((page.copy_of, page.hit_group) != (None, None) for page in edited):
        return False
    on_site, is_indexed = pages.c.site_id == site_id, pages.c.fate == Fate.INDEXED

    def count(*conditions: sa.ColumnElement[bool]) -> int:
        return db.execute(sa.select(sa.func.count()).where(on_site, *conditions)).scalar_one()

    digests = {page.digest for page in edited}
    if not count(pages.c.digest.in_(digests | touched.old_digests)) == len(digests) == len(edited):
        return False
    if count(is_indexed, pages.c.key < min(page.key for page in edited)) < SAMPLE_SIZE:
        return False
    is_twin = pages.c.twin.in_({page.twin for page in edited})
    twins = db.scalars(sa.select(pages.c.id).where(on_site, is_indexed, is_twin)).all()
    if len(twins) > _MOST_PAGES:
        return False
    template = load_templates(db, [site_id])[site_id]
    sketches = {id: near_copies.sketch(content, template) for id, content in load_contents(db, twins)}
    pairs = ((sketches[page.id], sketches[other]) for page in edited for other in twins if other != page.id)
    return not any(ours and near_copies.are_near_copies(set(ours), theirs) for ours, theirs in pairs)
