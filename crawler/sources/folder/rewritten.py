"""Files that a build or a checkout has written again with the contents that they had."""

import asyncio
import time
from collections.abc import Iterable
from importlib import import_module
from itertools import chain

from sitebee.crawler.parsers import Parsers
from sitebee.crawler.sources.folder.files import File, Stamp
from sitebee.crawler.state.site_state import SiteState
from sitebee.indexing.extract.source import Rules
from sitebee.indexing.runtime.batches import batches
from sitebee.indexing.store import pages
from sitebee.indexing.store.pages import PageState
from sitebee.indexing.urls.identity import page_key

_JOB_FILES, _JOB_BYTES = 1500, 40_000_000  # less is hashed sooner than another worker starts


async def restamp_rewritten(site_state: SiteState, files: Iterable[tuple[File, str]], parsers: Parsers) -> None:
    """Their pages get the files' new stamps, and so count as read. Each file comes with the URL it is stored under."""
    suspects = [(file, page) for file, url in files if (page := _page_to_compare(site_state, file, url))]
    if not suspects:
        return
    rules = Rules.of(site_state.site.options)
    jobs = (
        parsers.are_unchanged([(file.path, file.url, page.source_digest) for file, page in job], rules)
        for job in batches(suspects, lambda pair: pair[0].size, _JOB_FILES, _JOB_BYTES)
    )
    # The rest of the run needs NumPy, which takes as long to load as a small site does to hash.
    verdicts, _ = await asyncio.gather(asyncio.gather(*jobs), asyncio.to_thread(import_module, "numpy"))
    restamped, now = [], int(time.time())
    for (file, page), is_unchanged in zip(suspects, chain.from_iterable(verdicts), strict=True):
        if is_unchanged:
            page.etag, page.checked_at = str(Stamp.parse(page.etag)._replace(file=file.stamp)), now
            restamped.append(page)
    if restamped:
        site_state.buffer.flush()
        with site_state.buffer.transaction(site_state.site.id) as db:
            pages.restamp(db, restamped)


def _page_to_compare(site_state: SiteState, file: File, url: str) -> PageState | None:
    page = site_state.known.get(key := page_key(url))
    if not (page and page.source_digest and page.etag) or Stamp.parse(page.etag).file == file.stamp:
        return None
    if file.problem or file.size > site_state.buffer.store.options.max_bytes or key in site_state.staged:
        return None
    return page if site_state.is_readable_as_stored(page) else None
