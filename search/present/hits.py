"""From ranked docs to hits."""

from sitebee.indexing.content import day_text
from sitebee.indexing.fields import VERSION
from sitebee.search.present.explanation import explanations
from sitebee.search.present.passages import best_passages
from sitebee.search.present.sections import whereabouts, within
from sitebee.search.present.snippets import NO_SNIPPET, highlights, snippet
from sitebee.search.present.versions import other_versions
from sitebee.search.query.planner import Plan
from sitebee.search.rank.passage_scan import BestPassage
from sitebee.search.rank.rerank import Ranking
from sitebee.search.rank.retrieve.pools import Counts, IndexView, Request
from sitebee.search.results import Hit, marked_html


def make_hits(ranking: Ranking, plan: Plan, request: Request, counts: Counts, index: IndexView) -> list[Hit]:
    snapshot, places = ranking.scorer.snapshot, ranking.places
    if not len(places):
        return []
    shown = ranking.matches.docs[places]
    docs = shown.tolist()
    index.show_only(snapshot, docs)
    passages = best_passages(ranking, docs, plan.mentioned_name) if request.snippets else [BestPassage()] * len(docs)
    on_same_site = counts.on_same_site(snapshot, shown) if counts.on_same_site else None
    explained = explanations(ranking, plan, request.boosts) if request.explain else None
    hosts, host_of = snapshot.labelled("site")
    languages, language_of = snapshot.labelled("language")
    types, type_of = snapshot.labelled("type")
    addresses = ranking.matches.shown[places].tolist()
    fields = list(map(snapshot.fields.of_doc, addresses))
    versions = index.versions(snapshot, addresses) if VERSION in ranking.scorer.totals.fields else None
    snippet_bounds = snapshot.column("snippet_bound")
    days, hits = snapshot.column("day"), []
    for number, (place, doc, passage) in enumerate(zip(places.tolist(), docs, passages, strict=True)):
        url, title, trail = snapshot.card(address := addresses[number])
        version = next(iter(fields[number].get(VERSION, ())), "")
        if address != doc:
            _, title, trail = snapshot.card(doc)
        text, anchor, spans, in_heading = snippet(snapshot, doc, title, passage) if request.snippets else NO_SNIPPET
        where = whereabouts(snapshot, url, title, trail, passage)
        if bound := snippet_bounds.item(doc):
            where = within(bound - 1 - len(text), where)
        hit = Hit(
            url=url,
            title=title,
            snippet=text,
            anchor=anchor,
            section=where.section,
            section_matches=in_heading if where.section else (),
            breadcrumbs=where.breadcrumbs,
            sections=where.sections,
            score=ranking.scores.item(place),
            complete=ranking.matches.complete.item(place),
            matches=spans,
            title_matches=highlights(title, passage.title_matches) if passage.title_matches else (),
            snippet_html=text and marked_html(text, spans),
            site=hosts[host_of.item(address)],
            language=languages[language_of.item(doc)],
            type=types[type_of.item(address)],
            date=day_text(days.item(address)),
            fields=fields[number],
            version=version,
            other_versions=other_versions(version, versions[number]) if versions else [],
            more_from_site=on_same_site[number] - 1 if on_same_site else 0,
            explanation=explained[number] if explained else None,
        )
        hits.append(hit)
    return hits
