"""One hit for each set of copies."""

import numpy as np
from msgspec.structs import replace

from sitebee.indexing.arrays import run_bounds
from sitebee.indexing.segment.snapshot import Snapshot
from sitebee.search.rank.matches import Matches


def without_copies(snapshot: Snapshot, matches: Matches) -> Matches:
    """Of each set of copies, keep the original if it matches as fully as any, with the best score among them."""
    if snapshot.copy_sets is None:
        return matches
    sets = snapshot.copy_sets.take(matches.docs)
    copies = sets.nonzero()[0]
    if len(set(sets[copies].tolist())) == len(copies):
        return matches
    raw = matches.relevance[copies] * matches.factor[copies]
    is_variant = snapshot.column("is_variant")[matches.docs[copies]]
    order = np.lexsort((-raw, is_variant, ~matches.complete[copies], sets[copies]))
    firsts = run_bounds(sets[copies[order]])[:-1]
    shown, relevance = copies[order[firsts]], matches.relevance.copy()
    relevance[shown] = np.maximum.reduceat(raw[order], firsts) / matches.factor[shown]
    keep = sets == 0
    keep[shown] = True
    return replace(matches, relevance=relevance).where(keep)
