"""What a query means: the terms that it looks for, and what each counts for."""

from dataclasses import dataclass, field
from enum import IntEnum, auto
from typing import NamedTuple

from sitebee.indexing.engines.query_parts import AnyFilter, Pattern
from sitebee.indexing.text.definitions import AskedName


class Role(IntEnum):
    REQUIRED = auto()  # phrases and title: words
    EXPECTED = auto()  # a page without it is a partial match
    STOP_WORD = auto()
    AS_TYPED = auto()  # the very form or spelling of the word before it, which a page need not have
    # These only refine the order of Chinese matches.
    ACROSS_WORDS = auto()
    CHARACTER = auto()


class Clause(NamedTuple):
    """What a query looks for and scores as one: a word, a phrase, a prefix or a set of alternatives."""

    label: str
    role: Role
    patterns: tuple[Pattern, ...]  # any of them will do


class Name(NamedTuple):
    """Part of the query that may be exactly a page's title, heading or link text."""

    text: str
    clauses: range
    is_command: bool = False  # the rest of the query is its flags and arguments


@dataclass
class Plan:
    clauses: list[Clause] = field(default_factory=list)
    excluded: list[Pattern] = field(default_factory=list)
    filters: list[AnyFilter] = field(default_factory=list)
    names: list[Name] = field(default_factory=list)
    asked_name: AskedName | None = None  # if the query's text is one name
    mentioned_name: AskedName | None = None  # if it has one qualified name, alone or among other words
    suggestion: str | None = None
    is_guess: bool = False  # the suggestion is in another layout or script
    as_typed: "Plan | None" = None  # if a guess was added to words that find a page or two, which come first
    flags: list[str] = field(default_factory=list)  # as typed; they are searched for
    flag_clauses: set[int] = field(default_factory=set)
    exclusions: list[str] = field(default_factory=list)  # as typed, without the minus sign
    prefixes: list[str] = field(default_factory=list)  # unknown words that stand for the words which they begin
    cut_short: bool = False  # a limit left out part of the query
    is_strict: bool = False  # every word is essential, and the pages that have them all come first

    @property
    def only_filters(self) -> bool:
        """Such a query lists the pages that pass."""
        return not self.clauses and any(not negated for _, negated in self.filters)
