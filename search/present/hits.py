"""From ranked docs to hits."""

from sitebee.indexing.page.content import day_text
from sitebee.indexing.page.fields import VERSION
from sitebee.search.present.explanation import explanations
from sitebee.search.present.missing import missing_words
from sitebee.search.present.passages import best_passages
from sitebee.search.present.sections import whereabouts, with_runner_up, within
from sitebee.search.present.snippets import NO_SNIPPET, highlights, snippet
from sitebee.search.present.versions import other_versions
from sitebee.search.query.plan import Plan
from sitebee.search.rank.rerank import Ranking
from sitebee.search.rank.retrieve.pools import Counts, IndexView, Request
from sitebee.search.rank.section_scan import BestPassage
from sitebee.search.results import Hit, marked_html


def make_hits(ranking: Ranking, plan: Plan, request: Request, counts: Counts, index: IndexView) -> list[Hit]:
    snapshot, places = ranking.scorer.snapshot, ranking.places
    if not len(places):
        return []
    shown = ranking.matches.docs[places]
    docs = shown.tolist()
    index.show_only(snapshot, docs)
    passages, runner_up = (
        best_passages(ranking, plan, docs) if request.snippets else ([BestPassage()] * len(docs), None)
    )
    on_same_site = counts.on_same_site(snapshot, shown) if counts.on_same_site else None
    explained = explanations(ranking, plan, request.boosts, request.language) if request.explain else None
    hosts, host_of = snapshot.labelled("site")
    languages, language_of = snapshot.labelled("language")
    types, type_of = snapshot.labelled("type")
    shown_docs = ranking.matches.shown[places].tolist()
    fields = list(map(snapshot.fields.of_doc, shown_docs))
    versions = index.versions(snapshot, shown_docs) if VERSION in ranking.scorer.totals.fields else None
    is_complete = ranking.matches.complete[places]
    missing = {} if is_complete.all() else missing_words(plan, ranking.matches, shown[~is_complete])
    snippet_bounds = snapshot.column("snippet_bound")
    days, hits = snapshot.column("day"), []
    for number, (place, doc, passage) in enumerate(zip(places.tolist(), docs, passages, strict=True)):
        url, title, trail, facts = snapshot.card(shown_doc := shown_docs[number])
        version = next(iter(fields[number].get(VERSION, ())), "")
        if shown_doc != doc:
            _, title, trail, facts = snapshot.card(doc)
        kind = types[type_of.item(shown_doc)]
        can_scroll = kind == "html" and "#" not in url
        quoted = snippet(snapshot, doc, title, passage, can_scroll=can_scroll) if request.snippets else NO_SNIPPET
        text, spans = quoted.text, quoted.matches
        where = whereabouts(snapshot, url, title, trail, passage)
        if bound := snippet_bounds.item(doc):
            where = within(bound - 1 - len(text), where)
        elif runner_up and not number:
            second = snippet(snapshot, doc, title, runner_up, can_scroll=can_scroll)
            where = with_runner_up(snapshot, where, url, runner_up.passage, second)
        hit = Hit(
            url=url,
            title=title,
            snippet=text,
            anchor=quoted.anchor,
            text_fragment=quoted.text_fragment,
            section=where.section,
            section_matches=quoted.in_heading if where.section else (),
            breadcrumbs=where.breadcrumbs,
            sections=where.sections,
            score=ranking.scores.item(place),
            complete=ranking.matches.complete.item(place),
            missing=missing.get(doc, ()),
            matches=spans,
            title_matches=highlights(title, passage.title_matches) if passage.title_matches else (),
            snippet_html=text and marked_html(text, spans),
            site=hosts[host_of.item(shown_doc)],
            language=languages[language_of.item(doc)],
            type=kind,
            date=day_text(days.item(shown_doc)),
            fields=fields[number],
            version=version,
            other_versions=other_versions(version, versions[number]) if versions else [],
            more_from_site=on_same_site[number] - 1 if on_same_site else 0,
            explanation=explained[number] if explained else None,
            **facts,
        )
        hits.append(hit)
    return hits
