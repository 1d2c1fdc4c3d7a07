"""The one search call behind Python, the CLI and HTTP."""

import os
import threading
from typing import TYPE_CHECKING, Literal, Self

from indexing.engines.whoosh.reader import WhooshReader
from indexing.text import chinese
from indexing.text.cleaning import one_line
from indexing.text.words import WORD, fold
from search import matching, ordering
from search.hits import facet, make_hits
from search.plan import Planner, Synonyms, phrase_pattern, term_of
from search.query import MAX_QUERY_LENGTH, Filter, parse, site_filter
from search.results import Page, Results
from search.scoring import Scorer
from search.spelling import Speller
from search.weights import Weights
from settings import SitebeeError
from settings.options import Options, load_options

if TYPE_CHECKING:
    from indexing.store.database import Store

MAX_LIMIT = 1000
FACETS = ("site", "language", "type")


class BadRequest(SitebeeError, ValueError):
    pass


class Searcher:
    """Safe to share between threads. Each search sees the latest commit.

    `public_only` hides sites that are behind a login, from hits, counts, completions and corrections.
    """

    def __init__(self, data: str | os.PathLike[str] | Options | None = None, *, public_only: bool = False) -> None:
        self.options = data if isinstance(data, Options) else load_options(data=data and os.fspath(data))
        self.weights = Weights()
        self._public_only = public_only
        self._reader = WhooshReader(self.options.data_dir / "index", public_only=public_only)
        self._synonyms = Synonyms(self.options.synonyms)
        self._scorer: Scorer | None = None
        self._store: Store | None = None
        self._opening_store = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._reader.close()
        self._scorer = None
        if self._store:
            self._store.close()

    def search(
        self,
        query: str,
        limit: int = 10,
        page: int = 1,
        *,
        site: str | None = None,
        sort: Literal["relevance", "date"] = "relevance",
        facets: bool = False,
        snippets: bool = True,
        explain: bool = False,
    ) -> Results:
        if not 0 <= limit <= MAX_LIMIT or page < 1 or sort not in ("relevance", "date"):
            raise BadRequest(f"The limit goes up to {MAX_LIMIT}, pages start at 1, and sort is relevance or date.")
        scorer = self._current_scorer()
        snapshot, parsed = scorer.snapshot, parse(query)
        plan = Planner(parsed, Speller(snapshot), self._synonyms).plan()
        if site and (plan.units or plan.filters):
            plan.filters.append(([site_filter(site) or Filter("site", one_line(site))], False))
        matches = ordering.without_copies(snapshot, scorer.match(plan))
        if sort == "date" and matches.complete.any():
            matches = matches.where(matches.complete)

        hosts, site_of = snapshot.labelled("site")
        sites = site_of.take(matches.docs) if len(hosts) > 1 else None
        if sites is not None and not (sites != sites[:1]).any():
            sites = None
        hits = []
        if (page - 1) * limit < len(matches.docs) and limit:
            if sort == "date":
                order = ordering.by_date(snapshot, matches, page * limit)
            else:
                order = ordering.by_relevance(snapshot, matches, self.weights, page * limit, sites)
            order = order._replace(places=order.places[(page - 1) * limit :])
            hits = make_hits(scorer, plan, matches, order, sites, snippets=snippets, explain=explain)
        counts = {name: facet(snapshot, name, matches.docs) for name in FACETS} if facets else None
        return Results(parsed.text, len(matches.docs), hits, plan.suggestion, page, limit, counts)

    def complete(self, typed: str, limit: int = 8) -> list[str]:
        """Ways to finish the last word, commonest first."""
        speller, text = Speller(self._current_scorer().snapshot), one_line(typed[:MAX_QUERY_LENGTH])
        last = ([None, *WORD.finditer(text)])[-1]
        if last is None or last.end() < len(text) or typed[-1:].isspace():
            return []
        prefix = fold(last[1]) if last[1] else chinese.cut(chinese.simplified(last[2]))[-1]
        head = text[: last.start()] if last[1] else text[: -len(prefix)]
        found: list[str] = []
        for word in speller.completions(prefix, 2 * limit):
            terms = (
                [term_of(word, speller.stemmers)] if last[1] else [(word[at : at + 2],) for at in range(len(word) - 1)]
            )
            if len(found) < limit and all(map(speller.has, terms)):
                found.append(head + word)
        return found

    def pages_with(self, word: str) -> list[str]:
        """Inverted lookup: the URL of every page indexed under this word or phrase, in any of its forms."""
        snapshot = self._current_scorer().snapshot
        pattern = phrase_pattern(one_line(word), snapshot.stemmers)
        if not pattern.terms:
            return []
        docs = matching.find(snapshot, pattern).docs
        return sorted(snapshot.passage(number)[0] for number in snapshot.first_passages[docs].tolist())

    def page(self, url: str) -> Page | None:
        """Forward lookup: a stored page, with its text and terms."""
        from search.stored import stored_page

        return stored_page(self.store, url, public_only=self._public_only)

    @property
    def page_count(self) -> int:
        return self._current_scorer().snapshot.page_count

    @property
    def store(self) -> "Store":
        """Opened on first use: searching needs only the index."""
        from indexing.store.database import Store

        with self._opening_store:
            self._store = self._store or Store(self.options)
            return self._store

    def _current_scorer(self) -> Scorer:
        scorer, snapshot = self._scorer, self._reader.snapshot()
        if scorer is None or scorer.snapshot is not snapshot or scorer.weights is not self.weights:
            self._scorer = scorer = Scorer(snapshot, self.weights)
        return scorer
