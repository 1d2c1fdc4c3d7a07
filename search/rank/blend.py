"""Words and meaning as one score. Meaning is measured against the best word score, whatever the scale of that."""

from typing import TYPE_CHECKING

import msgspec
import numpy as np
from msgspec.structs import replace

from sitebee.indexing.runtime.arrays import Array
from sitebee.search.query.plan import Plan
from sitebee.search.rank.matches import Gains, Matches
from sitebee.search.rank.scoring import Scorer
from sitebee.search.rank.similarities import Similarities
from sitebee.search.rank.verbatim import verbatim_docs
from sitebee.search.rank.weights import QUESTION_LEADERS

if TYPE_CHECKING:
    from sitebee.search.query.question import Question

_LEADERS = 10


class Blend(msgspec.Struct, gc=False):
    """What meaning brought to a ranking."""

    similarities: Similarities
    gains: Gains
    admitted: Array  # the docs that the words did not find
    worth: float  # what a section gains by a similarity of 1
    verbatim: list[int]  # the leading docs that have the question word for word


def blend(
    scorer: Scorer, plan: Plan, matches: Matches, similarities: Similarities, admitted: Array
) -> tuple[Matches, Blend]:
    """`matches` are fused already."""
    by_words, values = matches.relevance * matches.factor, similarities.of_page
    weight, verbatim = _weight(scorer, matches, by_words, similarities.question)
    # The leaders' word scores will yet grow by their sections, and meaning must keep up.
    weight *= 1 + scorer.asking(plan) * scorer.weights.answer
    # A page that is not embedded yet is taken to be as similar as the leaders are.
    stand_in = 0.0
    if np.isnan(known := values[matches.docs]).any():
        leading = known[(-by_words).argsort(kind="stable")]
        stand_in = float(leading.mean()) if len(leading := leading[~np.isnan(leading)][:_LEADERS]) else 0
    matches = _with(matches, admitted)
    similarity = np.nan_to_num(values[matches.docs], nan=stand_in).clip(0)
    # The factors belong to the words, so they are divided out of this gain.
    worth = weight * float(by_words.max(initial=0) or 1)
    gains = worth * similarity / matches.factor
    blended = replace(matches, relevance=matches.relevance + gains)
    return blended, Blend(similarities, Gains(matches.docs, gains), admitted, worth, verbatim)


def _weight(scorer: Scorer, matches: Matches, scores: Array, question: "Question") -> tuple[float, list[int]]:
    """Also the leading docs that have the question word for word."""
    w, complete = scorer.weights, matches.complete.nonzero()[0]
    weight = float(np.interp(question.length, (2, 4, 7), (w.meaning_of_two, w.meaning_of_four, w.meaning_of_seven)))
    if not len(complete):
        return max(weight, w.meaning_if_partial), []
    if weight <= w.meaning_of_two:
        return weight, []
    leaders = matches.docs[complete[(-scores[complete]).argsort(kind="stable")[:QUESTION_LEADERS]]]
    verbatim = verbatim_docs(scorer, matches, leaders, question.text)
    return weight if set(verbatim).isdisjoint(leaders[:_LEADERS].tolist()) else w.meaning_of_two, verbatim


def _with(matches: Matches, docs: Array) -> Matches:
    if not len(docs):
        return matches
    joined = replace(
        matches,
        docs=np.append(matches.docs, docs),
        relevance=np.append(matches.relevance, np.zeros(len(docs))),
        # They have fewer of the words than any match, so what those few gain later counts no more than for the least.
        factor=np.append(matches.factor, np.full(len(docs), matches.factor.min(initial=1))),
        complete=np.append(matches.complete, np.zeros(len(docs), bool)),
    )
    return joined.where(joined.docs.argsort(kind="stable"))
