"""From ranked docs to hits and facet counts."""

import numpy as np
from msgspec.structs import replace

from sitebee.indexing.arrays import Array, spread
from sitebee.indexing.content import day_text
from sitebee.indexing.segment.posting_marks import POSITION_SHIFT
from sitebee.indexing.segment.snapshot import Postings, Snapshot
from sitebee.search.present.snippets import NO_SNIPPET, highlights, snippet
from sitebee.search.query.planner import Plan
from sitebee.search.rank.proximity import Best, PassageScan
from sitebee.search.rank.rerank import Order
from sitebee.search.rank.scoring import Found, Matches, Scorer
from sitebee.search.results import FACETS, Hit, marked_html

FACET_VALUES = 20


def make_hits(
    scorer: Scorer, plan: Plan, matches: Matches, order: Order, sites: Array | None, *, snippets: bool, explain: bool
) -> list[Hit]:
    snapshot, places = scorer.snapshot, order.places
    docs = matches.docs[places].tolist()
    bests = [Best()] * len(docs)
    if snippets:
        scan = order.scan if order.scan and order.scan.covers(docs) else PassageScan(snapshot, matches.found, docs)
        bests = _among_shown(snapshot, matches.found, docs, scan.best(docs))
    others = [0] * len(docs) if sites is None else (np.bincount(sites)[sites[places]] - 1).tolist()
    (hosts, host_of), (languages, language_of), (types, type_of) = map(snapshot.labelled, FACETS)
    days, hits = snapshot.column("day"), []
    for place, doc, best, more in zip(places.tolist(), docs, bests, others, strict=True):
        url, title = snapshot.card(doc)
        text, anchor, spans = snippet(snapshot, doc, title, best) if snippets else NO_SNIPPET
        hit = Hit(
            url,
            title,
            text,
            anchor,
            order.scores.item(place),
            spans,
            highlights(title, best.title_matches),
            text and marked_html(text, spans),
            hosts[host_of.item(doc)],
            languages[language_of.item(doc)],
            types[type_of.item(doc)],
            day_text(days.item(doc)),
            more,
            _explanation(scorer, plan, matches, order, place) if explain else None,
        )
        hits.append(hit)
    return hits


def facet(snapshot: Snapshot, name: str, docs: Array) -> dict[str, int]:
    """The commonest values among the docs."""
    labels, numbers = snapshot.labelled(name)
    counts = np.bincount(numbers.take(docs))
    used = counts.nonzero()[0]
    commonest = used[(-counts[used]).argsort(kind="stable")[:FACET_VALUES]]
    return {labels[at]: int(counts[at]) for at in commonest.tolist() if labels[at]}


def _among_shown(snapshot: Snapshot, found: list[Found], docs: list[int], bests: list[Best]) -> list[Best]:
    """Where the best passage is hidden, choose again as if the hidden passages held none of the words."""
    is_hidden, firsts = snapshot.column("passage_is_hidden"), snapshot.first_passages
    again = sorted(doc for doc, best in zip(docs, bests, strict=True) if is_hidden.item(best.passage))
    if not again:
        return bests
    hidden = np.concatenate([firsts[doc] + is_hidden[firsts[doc] : firsts[doc + 1]].nonzero()[0] for doc in again])
    edges = snapshot.passage_starts[[hidden, hidden + 1]]

    def shown(postings: Postings) -> Postings:
        kept = []
        for segment, occurrences in postings.occurrences:
            base, end = snapshot.position_bases[segment : segment + 2]
            own = (edges.clip(base, end) - base << POSITION_SHIFT).astype(np.uint32)
            starts, ends = occurrences.searchsorted(own)
            kept.append((segment, np.delete(occurrences, spread(starts, ends - starts))))
        return replace(postings, occurrences=kept)

    found = [replace(entry, parts=list(map(shown, entry.parts))) for entry in found]
    better = dict(zip(again, PassageScan(snapshot, found, again).best(again), strict=True))
    return [better.get(doc, best) for doc, best in zip(docs, bests, strict=True)]


def _explanation(scorer: Scorer, plan: Plan, matches: Matches, order: Order, place: int) -> dict[str, float]:
    """The parts of a score: gains, which add up, then factors."""
    doc, parts = matches.docs[place], {}
    for unit, entry in zip(plan.units, matches.found, strict=True):
        for gain in scorer.word_gains(entry.postings.where(entry.postings.docs == doc)):
            parts[f"word {unit.label}"] = entry.demand.weight * gain
    named, gains = scorer.name_gains(plan, [entry.demand for entry in matches.found])
    parts["exact names"] = gains[named == doc].sum()
    parts["nearness"] = order.nearness.get(place, 0)
    parts["page factor"] = scorer.standing[doc]
    parts["coverage factor"] = matches.factor[place] / scorer.standing[doc]
    parts["has every word"] = matches.complete[place]
    return {name: round(float(value), 5) for name, value in parts.items()}
