"""One hit for each set of copies and versions, at the best of its addresses that pass the filters.

An exact copy has no postings. It is a further address of its original, and matches wherever that does.
"""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from sitebee.indexing.arrays import Array, run_bounds
from sitebee.indexing.engines.query_parts import AnyFilter, asks_for_version
from sitebee.indexing.segment.snapshot import Snapshot
from sitebee.indexing.versions import NUMBER_MASK
from sitebee.search.rank.filtering import passing
from sitebee.search.rank.matches import Listing, Matches


def one_for_each_page(snapshot: Snapshot, matches: Matches, filters: Sequence[AnyFilter]) -> Matches:
    """Of each set, keep the best version that matches as fully as any, with the best score among them."""
    if snapshot.copy_sets is None or not snapshot.copy_sets[matches.docs].any():
        return matches.where(passing(snapshot, filters, matches.docs)) if filters else matches
    places, addresses = _addresses(snapshot, matches.docs)
    if filters:
        passed = passing(snapshot, filters, addresses)
        places, addresses = places[passed], addresses[passed]
    sets = snapshot.copy_sets.take(addresses)
    rivals, keep, relevance = sets.nonzero()[0], sets == 0, matches.relevance.copy()
    if len(rivals):
        at, docs = places[rivals], addresses[rivals]
        raw, ranks = matches.relevance[at] * matches.factor[at], snapshot.column("version_rank")[docs].astype(np.int64)
        # Whoever asks for a version by its number wants its own address, and not that of an alias.
        ranks = ranks & NUMBER_MASK if asks_for_version(filters) else ranks
        order = np.lexsort((-raw, snapshot.column("is_variant")[docs], -ranks, ~matches.complete[at], sets[rivals]))
        firsts = run_bounds(sets[rivals[order]])[:-1]
        best = at[order[firsts]]
        relevance[best] = np.maximum.reduceat(raw[order], firsts) / matches.factor[best]
        keep[rivals[order[firsts]]] = True
    kept = keep.nonzero()[0]
    kept = kept[places[kept].argsort()]
    chosen = replace(matches, relevance=relevance).where(places[kept])
    return replace(chosen, addresses=addresses[kept], listing=Listing(addresses, matches.complete[places]))


def _addresses(snapshot: Snapshot, docs: Array) -> tuple[Array, Array]:
    """These docs and their exact copies, each with the place of the doc that has its text."""
    places, (copies, originals) = np.arange(len(docs)), snapshot.exact_copies
    if not (len(copies) and len(docs)):
        return places, docs
    at = docs.searchsorted(originals)
    is_match = docs.take(at, mode="clip") == originals
    return np.concatenate([places, at[is_match]]), np.concatenate([docs, copies[is_match]])
