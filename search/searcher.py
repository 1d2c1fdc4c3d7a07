"""The one search call behind Python, the CLI and HTTP."""

import logging
import os
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING, Self

from sitebee.indexing.engines import IndexUnavailable
from sitebee.indexing.engines.formats import OlderIndex
from sitebee.indexing.engines.query_parts import AnyFilter
from sitebee.indexing.engines.whoosh.reader import WhooshReader
from sitebee.indexing.page.fields import name_of
from sitebee.indexing.store.cursor import Cursor
from sitebee.indexing.text.cleaning import one_line
from sitebee.search.completion import Completer
from sitebee.search.currency_choice import scales_for_hits, with_signs, with_signs_counted
from sitebee.search.errors import BadRange, BadRequest
from sitebee.search.half_typed import with_name_finished
from sitebee.search.hiding import Hiding
from sitebee.search.present.versions import site_summary
from sitebee.search.query.filters import EVERY_PAGE, Filters, given_filters
from sitebee.search.query.parser import MAX_QUERY_LENGTH, parse
from sitebee.search.query.patterns import phrase_pattern
from sitebee.search.query.planner import Planner
from sitebee.search.query.ranges import bounds_within, order_of, with_ranges, with_ranges_closed_up
from sitebee.search.query.spelling import IsWord, Memory, Speller
from sitebee.search.rank.retrieve.local import LocalIndex
from sitebee.search.rank.retrieve.pools import Index, IndexView, Request
from sitebee.search.results import Page, Results, SiteSummary
from sitebee.search.rule_sources import RulesInDatabase, RulesInFile
from sitebee.search.stages import answer
from sitebee.search.steering import Steering, answer_with_pins, found_as_typed, product_named
from sitebee.settings import InputError
from sitebee.settings.options import Options, options_for
from sitebee.settings.reloading import ReloadedOptions
from sitebee.settings.steering_rules import RULES_FILE

if TYPE_CHECKING:
    from sitebee.indexing.store.database import Store
    from sitebee.search.meaning import Meaning

logger = logging.getLogger(__name__)

MAX_LIMIT = 1000
MAX_WHOLE_FACETS = 50  # in `all_values`
# An upgrade that fails only after real work, as on a full disk, is not begun again by every search.
_COSTLY_SECONDS, _REST_SECONDS = 5, 60


class Searcher:
    """Safe to share between threads. Each search sees the latest commit.

    `public_only` hides private sites from hits, counts, completions and corrections. `masked` shows them, but gives
    hits the URLs that visitors would see, without a folder's place on the disk or a seed's secrets.
    """

    def __init__(
        self, data: str | os.PathLike[str] | Options | None = None, *, public_only: bool = False, masked: bool = False
    ) -> None:
        self.options = options_for(data)
        self._public_only = public_only
        self._reloaded = ReloadedOptions(self.options)
        self._steering = Steering(self._reloaded.current())
        self._hiding = Hiding(lambda: self.store, self._reloaded.current(), public_only=public_only)
        self._index = _open_index(self.options, public_only, public_only or masked, self._hiding)
        self._rules = (
            RulesInDatabase(lambda: self.store)
            if self.options.database_url
            else RulesInFile(self.options.data_dir / RULES_FILE)
        )
        self._store: Store | None = None
        self._memory = Memory()
        self._meaning = self._open_meaning() if self.options.meaning else None
        self._opening_store, self._upgrading = threading.Lock(), threading.Lock()
        self._upgrade_problem, self._next_upgrade = "", 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._hiding.close()
        self._index.close()
        if self._store:
            self._store.close()

    def search(
        self,
        query: str,
        limit: int = 10,
        page: int = 1,
        *,
        site: str | None = None,
        filters: Filters | None = None,
        sort: str = "relevance",
        facets: bool = False,
        all_values: Iterable[str] = (),
        snippets: bool = True,
        explain: bool = False,
        prefer_language: str = "",
    ) -> Results:
        """`sort` is relevance, date, or a field of numbers or dates, with a minus sign for the highest first."""
        if not 0 <= limit <= MAX_LIMIT or page < 1:
            raise BadRequest(f"The limit goes up to {MAX_LIMIT}, and pages start at 1.")
        whole_facets = set(map(name_of, [all_values] if isinstance(all_values, str) else all_values))
        if len(whole_facets) > MAX_WHOLE_FACETS:
            raise BadRequest(f"all_values takes up to {MAX_WHOLE_FACETS} fields.")
        index, steering = self._latest(query), self._latest_steering()
        order = "relevance" if sort == "relevance" else order_of(sort, index.scales)
        facets = facets or bool(whole_facets)
        parsed = parse(with_ranges_closed_up(query, index.scales), index.words.totals().fields)
        is_word = self._meaning.word_test(parsed) if self._meaning else None
        plan = Planner(parsed, self._speller(index, steering, is_word), steering.synonyms).plan()
        plan = with_name_finished(parsed.text, plan, partial(self._completer, index, []))
        # Filters and orders list pages by themselves for a blank query, and not for one that has nothing to search for.
        if order != "relevance" and not (plan.clauses or plan.only_filters) and (plan.filters or not parsed.text):
            plan.filters.append(EVERY_PAGE)
        if (site or filters) and (plan.clauses or plan.filters or (filters and not parsed.text)):
            plan.filters += given_filters({"site": site}) + given_filters(filters or {})
        plan.filters = [with_signs(group, index) for group in plan.filters]
        scales = cache(partial(scales_for_hits, index, replace(plan), every_field=facets))
        if plan.filters:
            plan.filters = with_ranges(plan.filters, scales, index.has_value)
        request = Request(
            start=(page - 1) * limit,
            end=page * limit,
            sort=order,
            facets=facets,
            snippets=snippets,
            explain=explain,
            boosts=steering.boosts,
            language=prefer_language,
            all_values=whole_facets,
            ranges=bounds_within(plan.filters, scales()) if facets else {},
        )
        if self._meaning:
            corrected = parse(plan.suggestion, index.words.totals().fields) if plan.suggestion else None
            request.meaning = partial(self._meaning.similarities, parsed, corrected)
        pins = (
            steering.pins_for(parsed.text, plan) + product_named(index, parsed.text, plan) + found_as_typed(index, plan)
            if order == "relevance"
            else []
        )
        found = answer_with_pins(index, plan, request, pins) if pins else answer(index, plan, request)
        return Results(
            query=parsed.text,
            total=found.counts.total,
            partial=found.counts.partial,
            hits=found.hits,
            suggestion=plan.suggestion,
            page=page,
            limit=limit,
            facets=found.counts.facets and with_signs_counted(found.counts.facets, index.scales()),
            ranges=found.counts.ranges,
            strict=plan.is_strict,
            cut_short=found.cut_short,
            flags=tuple(dict.fromkeys(plan.flags)),
            excluded=tuple(dict.fromkeys(plan.exclusions)),
            prefixes=tuple(dict.fromkeys(plan.prefixes)),
        )

    def complete(self, typed: str, limit: int = 8, *, filters: Filters | None = None) -> list[str]:
        """Ways to finish the last word, name or filter, the likeliest first. Each finds a page within `filters`."""
        index = self._latest()
        completer = self._completer(index, given_filters(filters or {}))
        text = with_ranges_closed_up(one_line(typed[:MAX_QUERY_LENGTH]), index.scales)
        with suppress(BadRange):  # no page passes it
            return [] if typed[-1:].isspace() else completer.completions(text, limit)
        return []

    def pages_with(self, word: str) -> list[str]:
        """Inverted lookup: the URL of every page indexed under this word or phrase, in any of its forms."""
        index = self._latest()
        pattern = phrase_pattern(one_line(word), index.words.totals().stemmers)
        return sorted(index.urls_with(pattern)) if pattern.terms else []

    def page(self, url: str, *, quotable_only: bool = False) -> Page | None:
        """Forward lookup: a stored page, with its text and terms. `quotable_only` obeys its snippet limits."""
        from sitebee.search.stored import stored_page

        self._hiding.follow(self._reloaded.current())
        declared = self._hiding.pending_entries
        return stored_page(self.store, url, declared, public_only=self._public_only, quotable_only=quotable_only)

    def sites(self) -> list[SiteSummary]:
        """Each host in the index with its versions, the largest first."""
        return sorted(map(site_summary, self._latest().sites()), key=lambda site: (-site.pages, site.site))

    @property
    def page_count(self) -> int:
        return self._latest().words.totals().page_count

    @property
    def store(self) -> "Store":
        """Opened on first use: searching needs only the index."""
        from sitebee.indexing.store.database import Store

        with self._opening_store:
            self._store = self._store or Store(self.options)
            return self._store

    def _completer(self, index: IndexView, filters: list[AnyFilter]) -> Completer:
        steering = self._latest_steering()
        return Completer(index, self._speller(index, steering), steering.synonyms, filters)

    def _speller(self, index: IndexView, steering: Steering, is_word: IsWord | None = None) -> Speller:
        self._memory = memory = self._memory.renewed(index.words)
        return Speller(index.words, steering.dictionary, is_word, memory)

    def _latest_steering(self) -> Steering:
        options, rules = self._reloaded.current(), self._rules.current()
        if options is not self._steering.options or rules is not self._steering.rules:
            try:
                self._steering = Steering(options, rules)
            except InputError as error:
                logger.warning("The options stay as they were: %s", error)
                self._steering.options, self._steering.rules = options, rules
        return self._steering

    def _open_meaning(self) -> "Meaning":
        from sitebee.search.meaning import Meaning

        return Meaning(self.options, lambda: self.store)

    def _latest(self, query: str = "") -> IndexView:
        self._hiding.follow(self._reloaded.current())
        try:
            view = self._index.latest(query)
        except OlderIndex as index:
            self._upgrade(index)
            view = self._index.latest(query)
        return self._index.latest(query) if self._hiding.wait() else view

    def _upgrade(self, index: OlderIndex) -> None:
        with self._upgrading:
            from sitebee.search.upgrading import upgrade

            if (started := time.monotonic()) < self._next_upgrade:
                raise IndexUnavailable(self._upgrade_problem)
            try:
                upgrade(self.options, index)
            except IndexUnavailable as error:
                if time.monotonic() - started > _COSTLY_SECONDS:
                    self._upgrade_problem, self._next_upgrade = str(error), time.monotonic() + _REST_SECONDS
                raise


def _is_latest(options: Options, cursor: Cursor) -> bool:
    from sitebee.search.upgrading import is_latest

    return is_latest(options, cursor)


def _open_index(options: Options, public_only: bool, masked: bool, hiding: Hiding) -> Index:
    if not options.opensearch_url:
        folder = options.data_dir / "index"
        reader = WhooshReader(folder, public_only=public_only, hidden=hiding, is_latest=partial(_is_latest, options))
        return LocalIndex(reader, masked=masked)
    from sitebee.indexing.engines.opensearch.reader import OpenSearchReader
    from sitebee.search.rank.retrieve.cluster import ClusterIndex

    return ClusterIndex(OpenSearchReader(options, public_only=public_only, masked=masked, hidden=hiding))
