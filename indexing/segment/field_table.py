"""The values of the fields that a page may have several of."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, chain, compress
from typing import NamedTuple

import numpy as np

from sitebee.indexing.page.fields import SEPARATOR
from sitebee.indexing.runtime.arrays import Array
from sitebee.indexing.segment.field_labels import FieldLabels, place_of
from sitebee.indexing.segment.quantities import FORMS, Bases, Scale, forms_of, scales_of


class FieldValues(NamedTuple):
    """Of one field. `docs` and `numbers` run in parallel, and a number is a place in `values`."""

    values: list[str]  # in the order of their keys, each in its commonest spelling
    keys: Array
    docs: Array
    numbers: Array

    def number_of(self, key: str) -> int:
        """-1 if no page has it."""
        return place_of(key, self.keys)


class FieldAmounts:
    """The numbers, or the dates, of one field. `amounts` ascend, and `docs` run in parallel."""

    def __init__(self, amounts: Array, docs: Array, index_size: int) -> None:
        """The docs are given in order."""
        order = amounts.argsort(kind="stable")
        self.amounts, self.docs, self._index_size = amounts[order], docs[order], index_size
        self.has_one_each = bool(np.diff(docs).all())

    def between(self, low: float, high: float) -> slice:
        return slice(self.amounts.searchsorted(low), self.amounts.searchsorted(high, "right"))

    @cached_property
    def lowest_first(self) -> Array:
        """A key for each doc, which is higher for an earlier one, and 0 without a value."""
        return self._keys(self._ranks.max(initial=0) + 1 - self._ranks)

    @cached_property
    def highest_first(self) -> Array:
        return self._keys(self._ranks)

    @cached_property
    def _ranks(self) -> Array:
        return np.cumsum(np.diff(self.amounts, prepend=-np.inf) != 0, dtype=np.int32)

    def _keys(self, ranks: Array) -> Array:
        keys = np.zeros(self._index_size, np.int32)
        np.maximum.at(keys, self.docs, ranks)
        return keys


class FieldTable:
    def __init__(self, segments: Sequence[FieldLabels], listed: Array) -> None:
        """`listed` says which docs are not deleted."""
        self._segments, self._listed = segments, listed
        self._labels = list(chain.from_iterable(own.labels for own in segments))
        self._label_bases = list(accumulate((len(own.labels) for own in segments), initial=0))[:-1]
        self._by_name: dict[str, FieldValues] = {}
        self._amounts: dict[tuple[str, Bases], FieldAmounts] = {}

    @cached_property
    def names(self) -> list[str]:
        return list(self._names[0])

    def commonest_names(self, is_wanted: Array, most: int) -> list[str]:
        """Those that the most of the wanted docs have, or all if there are no more."""
        if len(self.names) <= most:
            return self.names
        docs, _, bounds = self._by_name_number
        is_first = np.diff(docs, prepend=-1) != 0  # of a doc's values for one name
        is_first[bounds[:-1]] = True
        counts = np.add.reduceat(is_first & is_wanted[docs], bounds[:-1], dtype=np.intp)
        return [self.names[at] for at in (-counts).argsort(kind="stable")[:most].tolist() if counts[at]]

    def of_doc(self, doc: int) -> dict[str, list[str]]:
        fields: dict[str, list[str]] = {}
        if self._labels:
            for label in self._entries[1][self._bounds.item(doc) : self._bounds.item(doc + 1)].tolist():
                name, _, value = self._labels[label].partition(SEPARATOR)
                fields.setdefault(name, []).append(value)
        return fields

    def values(self, name: str) -> FieldValues:
        if name not in self._names[0]:  # so that no visitor can fill the cache
            return FieldValues([], np.zeros(0, object), np.zeros(0, np.intp), np.zeros(0, np.intp))
        if name not in self._by_name:
            self._by_name[name] = self._gather(name)
        return self._by_name[name]

    def has(self, name: str, key: str) -> bool:
        """Most keys are ruled out without gathering the field."""
        return any(own.has(name, key) for own in self._segments) and self.values(name).number_of(key) >= 0

    @cached_property
    def scales(self) -> dict[str, Scale]:
        """Of the fields that hold mostly numbers, or mostly dates."""
        return scales_of(self.form_counts()) if self._labels and self._quantities[1].any() else {}

    def form_counts(self) -> list[tuple[str, int, int]]:
        """How many values each field has in each form."""
        (docs, labels), forms = self._entries, self._quantities[1]
        keys, counts = np.unique((self._names[1][labels] * FORMS + forms)[self._listed[docs]], return_counts=True)
        return [(self.names[at // FORMS], at % FORMS, n) for at, n in zip(keys.tolist(), counts.tolist(), strict=True)]

    def quantities_of(self, doc: int) -> list[tuple[str, float, int]]:
        """Each of its values that is no text, as a name, an amount and a form."""
        (amounts, forms), start = self._quantities, self._bounds.item(doc)
        own = (start + forms[start : self._bounds.item(doc + 1)].nonzero()[0]).tolist()
        names = (self._labels[label].partition(SEPARATOR)[0] for label in self._entries[1][own].tolist())
        return list(zip(names, amounts[own].tolist(), forms[own].tolist(), strict=True))

    def amounts(self, name: str, bases: Bases) -> FieldAmounts:
        if name not in self._names[0]:
            return FieldAmounts(np.zeros(0), np.zeros(0, np.intp), len(self._listed))
        if (name, bases) not in self._amounts:
            (docs, labels), (amounts, forms) = self._entries, self._quantities
            own = (self._names[1][labels] == self._names[0][name]) & self._listed[docs]
            own &= np.isin(forms, forms_of(bases), kind="table")
            self._amounts[name, bases] = FieldAmounts(amounts[own], docs[own], len(self._listed))
        return self._amounts[name, bases]

    def order_keys(self, name: str, groups: Sequence[Bases], *, is_descending: bool) -> Array:
        """A key for each doc, which is higher for an earlier one. One group comes whole before the next."""
        each = (self.amounts(name, bases) for bases in reversed(groups))
        keys, *earlier = (amounts.highest_first if is_descending else amounts.lowest_first for amounts in each)
        for own in earlier:
            keys = np.where(own > 0, own + keys.max(initial=0), keys)
        return keys

    def _gather(self, name: str) -> FieldValues:
        number, (docs, labels, bounds) = self._names[0][name], self._by_name_number
        own = slice(bounds[number], bounds[number + 1])
        pages = np.bincount(labels[own], minlength=len(self._labels))
        keys, spellings, used = self._used_labels(name, pages)
        is_first = np.append(True, keys[1:] != keys[:-1])  # each segment has its own label for a spelling
        starts, numbers = np.append(is_first.nonzero()[0], len(keys)), is_first.cumsum() - 1
        values = spellings[is_first].tolist()
        later = (~is_first).nonzero()[0]
        for at in set(numbers[later[spellings[later] != spellings[later - 1]]].tolist()):
            ways = slice(starts[at], starts[at + 1])
            values[at] = _commonest(spellings[ways], pages[used[ways]])
        of_label = np.zeros(len(self._labels), np.intp)
        of_label[used] = numbers
        return FieldValues(values, keys[is_first], docs[own], of_label[labels[own]])

    def _used_labels(self, name: str, pages: Array) -> tuple[Array, Array, Array]:
        """The keys, spellings and numbers of a field's labels that have pages, in the order of the keys."""
        having = zip(self._segments, self._label_bases, strict=True)
        parts = [(own.keyed(name), base) for own, base in having if name in own.names[0]]
        labels = np.concatenate([part.numbers + base for part, base in parts])
        used = pages[labels].nonzero()[0]
        keys = np.concatenate([part.keys for part, _ in parts])[used]
        order = keys.argsort(kind="stable")  # which only has to merge the segments
        used = used[order]
        return keys[order], np.concatenate([part.spellings for part, _ in parts])[used], labels[used]

    @cached_property
    def _names(self) -> tuple[dict[str, int], Array]:
        """The number of each name that a listed doc has, in the order of the alphabet, and of each label's name."""
        if not self._labels:
            return {}, np.zeros(0, np.intp)
        docs, labels = self._entries
        is_used = np.zeros(len(self._labels), bool)
        is_used[labels[self._listed[docs]]] = True
        each, used = [own.names for own in self._segments], set[str]()
        for base, (names, of_label) in zip(self._label_bases, each, strict=True):
            used.update(compress(names, np.bincount(of_label[is_used[base : base + len(of_label)]]).tolist()))
        numbers = {name: at for at, name in enumerate(sorted(used))}
        parts = [np.array([numbers.get(name, 0) for name in names], np.intp)[of_label] for names, of_label in each]
        return numbers, np.concatenate(parts)

    @cached_property
    def _by_name_number(self) -> tuple[Array, Array, Array]:
        """The listed docs with their labels, in the order of names and then of docs, and where each name starts."""
        docs, labels = (column[self._listed[self._entries[0]]] for column in self._entries)
        names = self._names[1][labels]
        order = names.astype(np.min_scalar_type(len(self.names))).argsort(kind="stable")  # narrow ones sort by radix
        return docs[order], labels[order], np.append(0, np.bincount(names).cumsum())

    @cached_property
    def _quantities(self) -> tuple[Array, Array]:
        """The amount and the form of each of the entries."""
        bits = np.concatenate([own.forward.column("field_amount") for own in self._segments], dtype=np.int64)
        return bits.view(np.float64) + 0.0, np.concatenate([own.forward.column("field_form") for own in self._segments])

    @cached_property
    def _bounds(self) -> Array:
        counts = [own.forward.column("field_count") for own in self._segments]
        return np.concatenate([[0], *counts]).cumsum(dtype=np.intp)

    @cached_property
    def _entries(self) -> tuple[Array, Array]:
        """Every doc with each of its labels, in the order of docs."""
        bases = zip(self._segments, self._label_bases, strict=True)
        parts = [own.forward.column("field_values").astype(np.intp) + base for own, base in bases]
        return np.arange(len(self._bounds) - 1).repeat(np.diff(self._bounds)), np.concatenate(parts)


def _commonest(spellings: Array, pages: Array) -> str:
    """Of equals, the first by alphabet."""
    counts = Counter[str]()
    for spelling, count in zip(spellings, pages.tolist(), strict=True):
        counts[spelling] += count
    return max(sorted(counts), key=counts.__getitem__)
