"""Pins and synonyms that were made on /admin. They add to those of sitebee.toml."""

from typing import Literal

import msgspec

# A copy of the store's rules in the data directory, since a local search does not open the store.
RULES_FILE = "steering.json"


class Rule(msgspec.Struct, frozen=True):
    id: int
    kind: Literal["pin", "synonym"]
    query: str
    target: str  # the URL to pin, or the words that mean the same


Rules = tuple[Rule, ...]
