"""A deploy writes a site's files all at once, so a Last-Modified that most pages share is the date of none of them."""

from bisect import bisect_right
from collections.abc import Iterable

import sqlalchemy as sa

from sitebee.crawler.state.site_state import SiteState
from sitebee.indexing.extract.dates import iso_day, parse_date
from sitebee.indexing.page.content import day_number
from sitebee.indexing.runtime.batches import chunks
from sitebee.indexing.store import changes
from sitebee.indexing.store.pages import PageState, load_contents
from sitebee.indexing.store.schema import pages

_FEWEST_PAGES, _DEPLOY_SECONDS = 5, 600


async def forget_deploy_dates(site_state: SiteState) -> None:
    site, buffer = site_state.site, site_state.buffer
    # Without its text, a page's own date cannot be told from the server's.
    if site.folder or site.options.titles_only or not (deployed := _deployed(page for _, page in site_state.kept())):
        return
    await buffer.written(site.id)
    days = {page.id: day_number(iso_day(page.last_modified)) for page in deployed}
    with buffer.store.read() as db:
        dated = db.execute(sa.select(pages.c.id, pages.c.day).where(pages.c.site_id == site.id, pages.c.day != 0))
        suspects = [page_id for page_id, day in dated.all() if days.get(page_id) == day]
        undated = [id for id, content in load_contents(db, suspects) if not (content.published or content.modified)]
    for ids in chunks(undated):
        with buffer.transaction(site.id) as db:
            db.execute(pages.update().where(pages.c.id.in_(ids)).values(day=0))
            changes.record(db, ids)


def _deployed(kept: Iterable[PageState]) -> list[PageState]:
    stamped = [page for page in kept if page.last_modified]
    times = {text: at.timestamp() for text in {page.last_modified for page in stamped} if (at := parse_date(text))}
    moments = sorted(times[page.last_modified] for page in stamped if page.last_modified in times)
    windows = ((bisect_right(moments, start + _DEPLOY_SECONDS) - place, start) for place, start in enumerate(moments))
    count, start = max(windows, default=(0, 0))
    if count < _FEWEST_PAGES or 2 * count <= len(moments):
        return []
    return [page for page in stamped if 0 <= times.get(page.last_modified, 0) - start <= _DEPLOY_SECONDS]
