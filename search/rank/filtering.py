"""Which docs pass a plan's filters."""

from collections.abc import Sequence

import numpy as np

from sitebee.indexing.engines.query_parts import ANY_PAGE, GROUP, AnyFilter, Filter, sites_of
from sitebee.indexing.page.fields import SINGLE
from sitebee.indexing.runtime.arrays import Array
from sitebee.indexing.segment.snapshot import Snapshot


def passing(snapshot: Snapshot, groups: Sequence[AnyFilter], docs: Array) -> Array:
    chosen = np.ones(len(docs), bool)
    for filters, negated in groups:
        either = np.zeros(len(docs), bool)
        for wanted in set(filters):
            either |= _passes(snapshot, wanted, docs)
        chosen &= either != negated
    return chosen


def _passes(snapshot: Snapshot, wanted: Filter, docs: Array) -> Array:
    found = _has_value(snapshot, wanted, docs) if wanted.field != "path" else np.ones(len(docs), bool)
    return found & snapshot.with_paths(*wanted.paths())[docs] if wanted.path else found


def _has_value(snapshot: Snapshot, wanted: Filter, docs: Array) -> Array:
    name, value = wanted.field, wanted.value
    found: Array
    if name == ANY_PAGE:
        found = np.ones(len(docs), bool)
    elif bounds := wanted.bounds:
        amounts, having = snapshot.fields.amounts(name, bounds.bases), np.zeros(snapshot.size, bool)
        having[amounts.docs[amounts.between(bounds.low, bounds.high)]] = True
        found = having[docs]
    elif name in ("after", "before"):
        days = snapshot.column("day")[docs].astype(int)
        found = (days > 0) & ((days >= int(value)) == (name == "after"))
    elif name == GROUP:
        found = snapshot.column("group")[docs].astype(np.int64) == int(value)
    elif name in (*SINGLE, "url"):
        labels, numbers = snapshot.labelled("site" if name == "url" else name)
        chosen = np.zeros(len(labels), bool)
        near = ((at, label) for at, label in enumerate(labels) if value in label)
        chosen[[at for at, label in near if value in (sites_of(label) if name == "site" else [label])]] = True
        found = chosen[numbers[docs]]
    else:
        field, having = snapshot.fields.values(name), np.zeros(snapshot.size, bool)
        having[field.docs[field.numbers == field.number_of(value)]] = True
        found = having[docs]
    return found
