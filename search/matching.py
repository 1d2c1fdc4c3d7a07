"""Which pages have a pattern or pass a filter."""

from collections.abc import Sequence

import numpy as np

from indexing.arrays import Array, run_bounds
from indexing.engines import zones
from indexing.engines.snapshot import Postings, Snapshot
from indexing.engines.tree import Filter, Pattern, sites_of
from indexing.engines.zones import FLAGS, POSITION_SHIFT, flag_table
from indexing.text.words import PART
from search.plan import Plan

_MARKS = flag_table(lambda zone, kind: zones.ZONE_MARKS[zone], np.uint8)
_LABELS = {"lang": "language", "type": "type"}


def find(snapshot: Snapshot, pattern: Pattern) -> Postings:
    if pattern.exact:
        found = _phrase(snapshot, pattern)
    else:
        term = pattern.terms[0][1]
        found = snapshot.postings(term[0]) if len(term) == 1 else union([snapshot.postings(stem) for stem in term])
    return found.where(zones.is_in_title(found.marks)) if pattern.in_title else found


def union(lists: Sequence[Postings]) -> Postings:
    if len(lists) > 1:
        lists = [postings for postings in lists if len(postings.docs)]
    if len(lists) < 2:
        return lists[0] if lists else Postings()
    joined = Postings.end_to_end(lists)
    joined.occurrences = [found for postings in lists for found in postings.occurrences]
    return _gathered(joined.take(joined.docs.argsort(kind="stable")))


def allowed(snapshot: Snapshot, plan: Plan, docs: Array) -> Array | None:
    """Which of these docs pass the plan's filters and exclusions. None means all."""
    if not (plan.filters or plan.excluded):
        return None
    passing = np.ones(len(docs), bool)
    for filters, negated in plan.filters:
        passing &= np.logical_or.reduce([_passes(snapshot, wanted, docs) for wanted in filters]) != negated
    if plan.excluded:
        excluded = np.zeros(snapshot.size, bool)
        for pattern in plan.excluded:
            excluded[find(snapshot, pattern).docs] = True
        passing &= ~excluded[docs]
    return passing


def _passes(snapshot: Snapshot, wanted: Filter, docs: Array) -> Array:
    passing: Array
    if wanted.field == "path":
        passing = snapshot.under_path(wanted.value)[docs]
    elif wanted.field in ("after", "before"):
        days = snapshot.column("day")[docs].astype(int)
        passing = (days > 0) & ((days >= int(wanted.value)) == (wanted.field == "after"))
    elif wanted.field == "site":
        hosts, numbers = snapshot.labelled("site")
        chosen = np.zeros(len(hosts), bool)
        chosen[[at for at, host in enumerate(hosts) if wanted.value in host and wanted.value in sites_of(host)]] = True
        passing = chosen[numbers[docs]]
        if wanted.path:
            passing &= snapshot.under_path(wanted.path)[docs]
    else:
        labels, numbers = snapshot.labelled(_LABELS[wanted.field])
        passing = numbers[docs] == (labels.index(wanted.value) if wanted.value in labels else -1)
    return passing


def _phrase(snapshot: Snapshot, pattern: Pattern) -> Postings:
    by_term = {term: snapshot.occurrences(term) for _, term in pattern.terms}
    docs, flags, occurrences = [], [], []
    for number in range(len(snapshot.segments)):
        lists = [(offset, by_term[term][number]) for offset, term in pattern.terms]
        (offset, found), *others = sorted(lists, key=lambda entry: len(entry[1]))
        found = found[(found & 3 != PART) & (found >= offset << POSITION_SHIFT)] - (offset << POSITION_SHIFT)
        for offset, candidates in others:
            if not len(found):
                break
            wanted = (found & ~np.uint32(FLAGS)) + (offset << POSITION_SHIFT)
            nearest = candidates.take(candidates.searchsorted(wanted), mode="clip")
            found = found[((nearest ^ wanted) <= FLAGS) & (nearest & 3 != PART)]
        if len(found):
            positions = (found >> POSITION_SHIFT) + np.int64(snapshot.position_bases[number])
            docs.append(snapshot.doc_starts.searchsorted(positions, "right") - 1)
            flags.append(found & FLAGS)
            occurrences.append((number, found))
    if not docs:
        return Postings()
    marks = _MARKS[np.concatenate(flags)]
    each = Postings(np.concatenate(docs), np.full(len(marks), 2, np.uint8), marks, occurrences)
    return _gathered(each.where(snapshot.live[each.docs]))


def _gathered(entries: Postings) -> Postings:
    """One posting for each doc, from sorted entries that may repeat one."""
    firsts = run_bounds(entries.docs)[:-1]
    totals = np.minimum(np.add.reduceat(entries.counts, firsts, dtype=np.int32), zones.MAX_COUNT).astype(np.uint8)
    return Postings(entries.docs[firsts], totals, np.bitwise_or.reduceat(entries.marks, firsts), entries.occurrences)
