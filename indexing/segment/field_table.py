"""The values of the fields that a page may have several of."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sitebee.indexing.page.fields import SEPARATOR, key_of
from sitebee.indexing.runtime.arrays import Array
from sitebee.indexing.segment.forward import Forward


class FieldValues(NamedTuple):
    """Of one field. `docs` and `numbers` run in parallel, and a number is a place in `values`."""

    values: list[str]  # in the order of their keys, each in its commonest spelling
    by_key: dict[str, int]
    docs: Array
    numbers: Array


class FieldTable:
    def __init__(self, forwards: Sequence[Forward], listed: Array) -> None:
        """`listed` says which docs are not deleted."""
        self._forwards, self._listed = forwards, listed
        self._labels = [label for forward in forwards for label in forward.labels["field_values"]]
        self._by_name: dict[str, FieldValues] = {}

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
            return FieldValues([], {}, np.zeros(0, np.intp), np.zeros(0, np.intp))
        if name not in self._by_name:
            self._by_name[name] = self._gather(name)
        return self._by_name[name]

    def _gather(self, name: str) -> FieldValues:
        number, (docs, labels, bounds) = self._names[0][name], self._by_name_number
        own = slice(bounds[number], bounds[number + 1])
        used, places, pages = np.unique(labels[own], return_inverse=True, return_counts=True)
        spellings = [self._labels[label][len(name + SEPARATOR) :] for label in used.tolist()]
        pages_of = dict.fromkeys(spellings, 0)  # each segment has its own label for a spelling
        for spelling, count in zip(spellings, pages.tolist(), strict=True):
            pages_of[spelling] += count
        keys = {spelling: key_of(name, spelling) for spelling in pages_of}
        # The last one stays: the commonest, and of equals the first by alphabet.
        commonest = {keys[text]: text for text in sorted(sorted(pages_of, reverse=True), key=pages_of.__getitem__)}
        by_key = {key: at for at, key in enumerate(sorted(commonest))}
        numbers = np.array([by_key[keys[spelling]] for spelling in spellings], np.intp)
        return FieldValues([commonest[key] for key in by_key], by_key, docs[own], numbers[places])

    @cached_property
    def _names(self) -> tuple[dict[str, int], Array]:
        """The number of each name that a listed doc has, in the order of the alphabet, and of each label's name."""
        if not self._labels:
            return {}, np.zeros(0, np.intp)
        docs, labels = self._entries
        used = np.bincount(labels[self._listed[docs]]).nonzero()[0]
        names = [self._labels[label].partition(SEPARATOR)[0] for label in used.tolist()]
        numbers = {name: at for at, name in enumerate(sorted(set(names)))}
        of_label = np.zeros(len(self._labels), np.intp)
        of_label[used] = [numbers[name] for name in names]
        return numbers, of_label

    @cached_property
    def _by_name_number(self) -> tuple[Array, Array, Array]:
        """The listed docs with their labels, in the order of names and then of docs, and where each name starts."""
        docs, labels = (column[self._listed[self._entries[0]]] for column in self._entries)
        names = self._names[1][labels]
        order = names.argsort(kind="stable")
        return docs[order], labels[order], np.append(0, np.bincount(names).cumsum())

    @cached_property
    def _bounds(self) -> Array:
        counts = [forward.column("field_count") for forward in self._forwards]
        return np.concatenate([[0], *counts]).cumsum(dtype=np.intp)

    @cached_property
    def _entries(self) -> tuple[Array, Array]:
        """Every doc with each of its labels, in the order of docs."""
        parts, base = [], 0
        for forward in self._forwards:
            parts.append(forward.column("field_values").astype(np.intp) + base)
            base += len(forward.labels["field_values"])
        return np.arange(len(self._bounds) - 1).repeat(np.diff(self._bounds)), np.concatenate(parts)
