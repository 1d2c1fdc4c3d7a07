"""Which passage of each hit to show: that of the section which ranked it, unless a name or meaning says otherwise."""

from bisect import bisect_left

from sitebee.indexing.segment.snapshot import Snapshot
from sitebee.indexing.text.definitions import AskedName, last_part_key, likeness
from sitebee.search.query.plan import Plan
from sitebee.search.rank.blend import Blend
from sitebee.search.rank.fuse import final_scores
from sitebee.search.rank.rerank import Ranking
from sitebee.search.rank.section_scan import BestPassage, SectionScan
from sitebee.search.rank.similarities import RELATED

_MOST_NAMESAKES = 200  # on one page


def best_passages(ranking: Ranking, plan: Plan, docs: list[int]) -> tuple[list[BestPassage], BestPassage | None]:
    """Also the second section of the first doc, if that is the second best answer of all."""
    snapshot, scan, asked = ranking.scorer.snapshot, ranking.scan, plan.mentioned_name
    if not (scan and scan.covers(docs)):
        scan = SectionScan(
            ranking.scorer, plan, ranking.matches.by_clause, docs, yardstick=scan.yardstick if scan else None
        )
    scan = scan.of_shown_text()
    settled = _defining_passages(snapshot, docs, asked) if asked else {}
    if blend := ranking.blend:
        settled = {doc: at for doc in docs if (at := _by_meaning(ranking, blend, scan, doc)) is not None} | settled
    bests = [scan.best(doc, settled.get(doc)) for doc in docs]
    return bests, None if docs[0] in settled else _runner_up(ranking, scan, docs[0])


def _runner_up(ranking: Ranking, scan: SectionScan, doc: int) -> BestPassage | None:
    if ranking.second_score is None or not (rival := scan.rival(doc)):
        return None
    passage, loss = rival
    place = ranking.places.item(0)
    factor, score = ranking.matches.factor[place], ranking.scores.item(place)
    return (
        passage if final_scores(score / max(1 - score, 1e-12) / factor - loss, factor) >= ranking.second_score else None
    )


def _defining_passages(snapshot: Snapshot, docs: list[int], asked: AskedName) -> dict[int, int]:
    """For each doc that defines the name, where it first does so. Zero stands for the page as a whole."""
    sections, firsts, found, name = snapshot.sections, snapshot.first_passages.data, {}, asked.name
    keys, key, section_of = snapshot.column("section_name"), last_part_key(name), sections.of_passage.data
    for doc in docs:
        if not sections.opens[firsts[doc]]:
            continue
        page, last = section_of[firsts[doc]], section_of[firsts[doc + 1] - 1]
        if not (named := (keys[page : last + 1] == key).nonzero()[0][:_MOST_NAMESAKES].tolist()):
            continue
        rating, at = max((likeness(name, sections.fields(page + at)[0]), -at) for at in named)
        # A plain word of the page's title is its topic, rather than a member that happens to be called so.
        if not asked.is_like_code and name.islower() and sections.fields(page - at)[0] != name:
            rating *= name not in snapshot.card(doc)[1].lower().split()
        if rating and (at or "." in name):
            found[doc] = at and bisect_left(section_of, page - at, firsts[doc], firsts[doc + 1])
    return found


def _by_meaning(ranking: Ranking, blend: Blend, scan: SectionScan, doc: int) -> int | None:
    """The start of the section that is best by words and meaning together. None if words alone choose as well."""
    # A word that the site lacks has no weight, and is the model's to find.
    if scan.title_answers(doc) and all(clause.weight for clause in ranking.matches.clauses if clause.makes_match):
        return None
    snapshot, (sections, gains) = ranking.scorer.snapshot, scan.sections_of(doc)
    first, end = snapshot.first_passages[doc : doc + 2].tolist()
    passages, similarity = blend.similarities.of_excerpts(doc)
    # The page may have changed since it was embedded.
    kept = ((passages > 0) & (passages < end - first)).nonzero()[0]
    kept = kept[snapshot.column("passage_is_hidden")[first + passages[kept]] == 0]
    passages, similarity = first + passages[kept], similarity[kept]
    if not similarity.max(initial=0) >= RELATED:
        return None
    spans, scores = snapshot.section_spans.of_passage, blend.worth * similarity
    in_text = sections != spans[first]
    if doc not in blend.admitted and len(sections := sections[in_text]):
        gains, at = gains[in_text], sections.searchsorted(spans[passages])
        scores = scores + gains.take(at, mode="clip") * (sections.take(at, mode="clip") == spans[passages])
        # The words' own choice may have no vector, and is taken to be related at least.
        is_outdone = scores.max() < gains.max() + blend.worth * RELATED
        if is_outdone or spans[passages[scores.argmax()]] == sections[gains.argmax()]:
            return None
    number = int(passages[scores.argmax()])
    return number if number > first + 1 else 0
