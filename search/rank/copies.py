"""One hit for each group of copies and versions, at the best of its URLs that pass the filters.

An exact copy has no postings. It is a further URL of its original, and matches wherever that does.
"""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from sitebee.indexing.engines.query_parts import AnyFilter, asks_for_version
from sitebee.indexing.runtime.arrays import Array, run_bounds
from sitebee.indexing.segment.snapshot import Snapshot
from sitebee.indexing.urls.versions import NUMBER_MASK
from sitebee.search.rank.filtering import passing
from sitebee.search.rank.matches import Listing, Matches


def one_for_each_group(snapshot: Snapshot, matches: Matches, filters: Sequence[AnyFilter]) -> Matches:
    """Of each group, keep the best version that matches as fully as any, with the best score among them."""
    if snapshot.group_numbers is None or not snapshot.group_numbers[matches.docs].any():
        return matches.where(passing(snapshot, filters, matches.docs)) if filters else matches
    places, listed = _with_exact_copies(snapshot, matches.docs)
    if filters:
        passed = passing(snapshot, filters, listed)
        places, listed = places[passed], listed[passed]
    groups = snapshot.group_numbers.take(listed)
    rivals, keep, relevance = groups.nonzero()[0], groups == 0, matches.relevance.copy()
    if len(rivals):
        at, docs = places[rivals], listed[rivals]
        raw, ranks = matches.relevance[at] * matches.factor[at], snapshot.column("version_rank")[docs].astype(np.int64)
        # Whoever asks for a version by its number wants its own URL, and not that of an alias.
        ranks = ranks & NUMBER_MASK if asks_for_version(filters) else ranks
        page_ids, is_copy = snapshot.column("page_id")[docs], snapshot.column("is_copy")[docs]
        order = np.lexsort((page_ids, -raw, is_copy, -ranks, ~matches.complete[at], groups[rivals]))
        firsts = run_bounds(groups[rivals[order]])[:-1]
        best = at[order[firsts]]
        relevance[best] = np.maximum.reduceat(raw[order], firsts) / matches.factor[best]
        keep[rivals[order[firsts]]] = True
    kept = keep.nonzero()[0]
    kept = kept[places[kept].argsort()]
    chosen = replace(matches, relevance=relevance).where(places[kept])
    return replace(chosen, shown_docs=listed[kept], listing=Listing(listed, matches.complete[places]))


def _with_exact_copies(snapshot: Snapshot, docs: Array) -> tuple[Array, Array]:
    """These docs and their exact copies, each with the place of the doc that has its text."""
    places, (copies, originals) = np.arange(len(docs)), snapshot.exact_copies
    if not (len(copies) and len(docs)):
        return places, docs
    at = docs.searchsorted(originals)
    is_match = docs.take(at, mode="clip") == originals
    return np.concatenate([places, at[is_match]]), np.concatenate([docs, copies[is_match]])
