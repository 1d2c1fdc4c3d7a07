"""The numbers beside a panel's filters. Each is what the visitor gets by choosing that filter."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice

from sitebee.indexing.page.fields import CURRENCY, OTHER_OPERATORS, SINGLE, VERSION, name_of
from sitebee.search.results import FACET_VALUES, Range, Results
from sitebee.search.searcher import Searcher
from sitebee.web.search.parameters import SearchParameters

_RECOUNTED = 12  # fields, since each costs a search. A further one shows only the values that are chosen
_EVERYWHERE = {"path": ["/"]}
ONE_AT_A_TIME = (VERSION, CURRENCY)  # a range of prices is in one currency
Chosen = Mapping[str, list[str]]


@dataclass(frozen=True)
class Tally:
    total: int = 0  # of the hits that are counted, which leaves out any that are set apart
    # For each field, as if none of it were chosen.
    counts: dict[str, dict[str, int]] = field(default_factory=dict)
    ranges: dict[str, Range] = field(default_factory=dict)
    gains: dict[str, dict[str, int]] = field(default_factory=dict)  # what a chosen field's further values would add


def main_total(results: Results) -> int:
    """Hits that lack a word and are set apart are not what the visitor asked for, unless there are no others."""
    return results.total - results.partial * results.strict or results.total


@dataclass(frozen=True)
class Recount:
    searcher: Searcher
    asked: SearchParameters
    text: str  # as it was searched

    def search(self, changes: Chosen, *, facets: bool = True, sort: str = "") -> Results:
        """With these values in place of those that are chosen, and no hits."""
        filters = {name: values for name, values in self.asked.filters.items() if name_of(name) not in changes}
        filters |= {name: values for name, values in changes.items() if values}
        return self.searcher.search(
            self.text,
            0,
            filters=filters or ({} if self.text else _EVERYWHERE),
            sort=sort or self.asked.sort,
            facets=facets,
            all_values=self.asked.all_values if facets else (),
        )

    def tally(self, results: Results, chosen: Chosen) -> Tally:
        shown = self._main_part(results, {})
        within = shown.facets or {}
        tally = Tally(main_total(results), dict(within), dict(shown.ranges))
        for at, name in enumerate(name for name in chosen if name not in OTHER_OPERATORS):
            if at >= _RECOUNTED:
                tally.counts[name] = {}
                continue
            others = self._main_part(self.search({name: []}), {name: []})
            tally.counts[name] = counts = (others.facets or {}).get(name, {})
            if name in others.ranges:
                tally.ranges[name] = others.ranges[name]
            elif name in ONE_AT_A_TIME or (shown.partial == shown.total and not others.partial):
                continue  # another value takes the place of these hits
            elif name in SINGLE and sum(counts.values()) > others.total:  # a site's subdomains, or copies on two sites
                joined = {value: {name: [*chosen[name], value]} for value in islice(counts, FACET_VALUES)}
                totals = {value: main_total(self.search(joined[value], facets=False)) for value in joined}
                tally.gains[name] = {value: total - tally.total for value, total in totals.items()}
            else:
                tally.gains[name] = {value: n - within.get(name, {}).get(value, 0) for value, n in counts.items()}
        if self._mixes_versions(tally):
            tally.counts[VERSION] = {}
        return tally

    def _main_part(self, results: Results, changes: Chosen) -> Results:
        """Any order but relevance leaves the partial matches out."""
        return results if main_total(results) == results.total else self.search(changes, sort="date")

    def _mixes_versions(self, tally: Tally) -> bool:
        """One site's 2.0 has nothing to do with another's, so the visitor chooses the site first."""
        versions, sites = tally.counts.get(VERSION, {}), tally.counts.get("site", {})
        if len(versions) < 2 or len(sites) < 2 or len(self.asked.filters.get("site", ())) == 1:
            return False
        versioned = self.search({VERSION: list(versions)[:FACET_VALUES]}).facets or {}
        return len(versioned.get("site", ())) > 1
