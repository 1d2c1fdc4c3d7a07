"""Which pages have a query's very words in their order. Then it is a title or a pasted line, and no question."""

from sitebee.indexing.runtime.arrays import Array
from sitebee.search.query.patterns import phrase_pattern
from sitebee.search.rank.matches import Matches
from sitebee.search.rank.retrieve.matching import PatternFinder
from sitebee.search.rank.scoring import Scorer


def verbatim_docs(scorer: Scorer, matches: Matches, docs: Array, text: str) -> list[int]:
    phrase = phrase_pattern(text, scorer.totals.stemmers)
    # A cluster's candidates come with the postings of the query's own terms only.
    asked = {term for clause in matches.clauses for pattern in clause.patterns for _, term in pattern.terms}
    if not (len(docs) and phrase.exact and all(term in asked for _, term in phrase.terms)):
        return []
    found: list[int] = PatternFinder(scorer.snapshot, within=sorted(docs.tolist())).find(phrase).docs.tolist()
    return found
