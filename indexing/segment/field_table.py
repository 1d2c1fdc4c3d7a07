"""The values of the fields that a page may have several of."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sitebee.indexing.arrays import Array
from sitebee.indexing.fields import SEPARATOR, key_of
from sitebee.indexing.segment.forward import Forward


class FieldValues(NamedTuple):
    """Of one field. `docs` and `numbers` run in parallel, and a number is a place in `values`."""

    values: list[str]  # as first spelt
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
        if not self._labels:
            return []
        docs, labels = self._entries
        used = np.unique(labels[self._listed[docs]]).tolist()
        return sorted({self._labels[label].partition(SEPARATOR)[0] for label in used})

    def of_doc(self, doc: int) -> dict[str, list[str]]:
        fields: dict[str, list[str]] = {}
        if self._labels:
            for label in self._entries[1][self._bounds.item(doc) : self._bounds.item(doc + 1)].tolist():
                name, _, value = self._labels[label].partition(SEPARATOR)
                fields.setdefault(name, []).append(value)
        return fields

    def values(self, name: str) -> FieldValues:
        if name not in self.names:  # so that no visitor can fill the cache
            return FieldValues([], {}, np.zeros(0, np.intp), np.zeros(0, np.intp))
        if name not in self._by_name:
            self._by_name[name] = self._gather(name)
        return self._by_name[name]

    def _gather(self, name: str) -> FieldValues:
        docs, labels = (column[self._listed[self._entries[0]]] for column in self._entries)
        values, by_key, prefix = list[str](), dict[str, int](), name + SEPARATOR
        number_of = np.full(len(self._labels), -1)
        for label in np.unique(labels).tolist():
            if self._labels[label].startswith(prefix):
                value = self._labels[label].removeprefix(prefix)
                number_of[label] = number = by_key.setdefault(key_of(name, value), len(values))
                values += [value] * (number == len(values))
        own = number_of[labels] >= 0
        return FieldValues(values, by_key, docs[own], number_of[labels[own]])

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
