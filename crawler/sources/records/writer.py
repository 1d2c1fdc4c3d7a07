"""Writes a collection's pages. The owner's word is certain, so nothing is staged or held."""

import time
from collections import Counter
from collections.abc import Sequence

import sqlalchemy as sa
from msgspec.structs import replace

from sitebee.crawler.report import Report
from sitebee.crawler.state.decision import RunTerms, Seen, decide
from sitebee.crawler.state.visits import Visit, describe
from sitebee.indexing.extract.source import Extraction
from sitebee.indexing.page.fate import KEPT, Fate
from sitebee.indexing.runtime.batches import chunks
from sitebee.indexing.store import pages
from sitebee.indexing.store.collections import count_pages, lock_collection
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.pages import PageState, Write
from sitebee.indexing.store.removals import removals_for
from sitebee.indexing.store.runs import Outcome, Run, Stamp, stamp_sites
from sitebee.indexing.store.site_rows import Site
from sitebee.indexing.urls.identity import page_key


class CollectionWriter:
    def __init__(self, store: Store, site: Site) -> None:
        self.store, self.site = store, site
        self._counts: Counter[str] = Counter()
        self._skipped: Counter[str] = Counter()

    def write(self, extractions: Sequence[tuple[str, Extraction]]) -> None:
        """Each with its URL."""
        latest = {page_key(url): Visit(url, 1, extraction) for url, extraction in extractions}
        terms = RunTerms(self.site.run, time.time(), self.site.options, 0)
        with self.store.write() as db:
            stored, removed = self._stored(db, [url for url, _ in extractions]), removals_for(db, self.site)
            writes = []
            for key, visit in latest.items():
                seen, document = Seen(*describe(visit, self.site.id)), visit.extraction.document
                texts = (document.text, document.description) if document else ("",)
                if any(removed.cover(seen.state, text, stored.get(key), self.store) for text in texts):
                    seen = Seen(*describe(Visit(visit.url, 1, Extraction(Fate.REMOVED)), self.site.id))
                writes.append(replace(decide(stored.get(key), seen, terms).write, relink=False))
            pages.save(db, writes)
        for key, write in zip(latest, writes, strict=True):
            self._count(stored.get(key), write)

    def delete(self, urls: Sequence[str]) -> None:
        """A URL that no record has stands for its aliases, as it does for the page that a record outranks."""
        for chunk in chunks(list({page_key(url): url for url in urls}.values())):
            with self.store.write() as db:
                stored = self._stored(db, chunk)
                meant = [
                    [stored[key]] if (key := page_key(url)) in stored else pages.kept_aliases(db, self.site.id, url)
                    for url in chunk
                ]
                found = list({page.id: page for some in meant for page in some}.values())
                pages.delete(db, found)
            self._counts["removed"] += sum(page.fate in KEPT for page in found)
            self._skipped["not in the collection"] += meant.count([])

    def finish(self, started_at: float, bad_records: int, problems: list[str]) -> Report:
        """Records the run."""
        added, changed, removed = (self._counts[name] for name in ("added", "changed", "removed"))
        with self.store.write() as db:
            lock_collection(db, self.site)
            now, indexed = time.time(), count_pages(db, self.site)
            message = problems[0] if problems else ""
            run = Run(self.site.id, started_at, now, Outcome.OK, message, indexed, added, changed, removed, bad_records)
            stamp_sites(db, [Stamp(self.site, run, {"pages": indexed, "indexed_at": now, "run": self.site.run + 1})])
        return Report(
            ok=not problems,
            indexed=indexed,
            added=added,
            changed=changed,
            removed=removed,
            skipped=dict(+self._skipped),
            failed={"bad records": bad_records} if bad_records else {},
            sites={Outcome.OK.value: 1},
            problems=problems,
        )

    def _stored(self, db: sa.Connection, urls: Sequence[str]) -> dict[str, PageState]:
        lock_collection(db, self.site)
        return pages.find_states(db, self.site.id, urls)

    def _count(self, before: PageState | None, write: Write) -> None:
        was_kept, page = before is not None and before.fate in KEPT, write.state
        if page.fate not in KEPT:
            self._skipped[page.fate.label] += 1
            self._counts["removed"] += was_kept
        elif before and was_kept:
            self._counts["changed"] += before.digest != page.digest
        else:
            self._counts["added"] += 1
