"""Which of a query's words a partial match lacks."""

import re

from sitebee.indexing.runtime.arrays import Array
from sitebee.indexing.text.words import UNSPACED
from sitebee.search.query.plan import Plan
from sitebee.search.rank.matches import Matches

_PAIR = re.compile(f"[{UNSPACED}]{{2}}").fullmatch


def missing_words(plan: Plan, matches: Matches, docs: Array) -> dict[int, tuple[str, ...]]:
    """For each doc, the essential words as they were searched for, in the query's order."""
    missing: dict[int, list[str]] = {doc: [] for doc in docs.tolist()}
    for clause, entry in zip(plan.clauses, matches.by_clause, strict=True):
        if entry.clause.is_essential:
            having, word = entry.postings.docs, clause.label.removesuffix("*")
            lacking = docs[having.take(having.searchsorted(docs), mode="clip") != docs] if len(having) else docs
            for words in map(missing.__getitem__, lacking.tolist()):
                # A long Chinese word is searched for as pairs of characters that overlap.
                is_sequel = words and _PAIR(word) and words[-1].endswith(word[0])
                words.append(words.pop() + word[1] if is_sequel else word)
    return {doc: tuple(dict.fromkeys(words)) for doc, words in missing.items()}
