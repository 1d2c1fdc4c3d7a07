"""Which currency a search is in, where prices are in several or a sign such as $ stands for one."""

from collections import Counter
from dataclasses import replace

from sitebee.indexing.engines.query_parts import AnyFilter, Bounds, Filter
from sitebee.indexing.page.fields import CURRENCY, PRICE, key_of
from sitebee.indexing.segment.currencies import currency_of, is_ambiguous
from sitebee.indexing.segment.quantities import Bases, Scale
from sitebee.search.query.plan import Plan
from sitebee.search.query.ranges import Scales, with_ranges
from sitebee.search.rank.retrieve.pools import IndexView, Request
from sitebee.search.stages import answer

_MOST_TRIED = 8  # currencies of a field, since each costs a search
_COUNT = Request(start=0, end=0, sort="relevance", facets=False, snippets=False, explain=False)


def scales_for_hits(index: IndexView, plan: Plan, *, every_field: bool) -> Scales:
    """A range that names no currency is in its field's first. Here that is the commonest that a hit has."""
    filtered = {wanted.field for filters, _ in plan.filters for wanted in filters}
    return {
        name: _hits_first(index, plan, name, scale)
        if len(scale.currencies) > 1 and (every_field or name in filtered)
        else scale
        for name, scale in index.scales().items()
    }


def with_signs(group: AnyFilter, index: IndexView) -> AnyFilter:
    """`currency:USD` also finds the prices that are written with $, if that counts as USD."""
    codes = [
        code for wanted in group.filters if wanted.field == CURRENCY for code in _alike(wanted.value, index.scales())
    ]
    further = [Filter(CURRENCY, key_of(CURRENCY, code)) for code in codes]
    return AnyFilter(list(dict.fromkeys([*group.filters, *further])), group.negated) if further else group


def with_signs_counted(facets: dict[str, dict[str, int]], scales: Scales) -> dict[str, dict[str, int]]:
    """Each such sign is counted under its currency."""
    if CURRENCY not in facets:
        return facets
    counts = Counter[str]()
    spellings = {value.upper(): value for value in facets[CURRENCY]}
    for value, count in facets[CURRENCY].items():
        code = next(iter(_alike(value, scales)), value)
        counts[spellings.get(code, code)] += count
    return facets | {CURRENCY: dict(counts.most_common())}


def _alike(value: str, scales: Scales) -> list[str]:
    """For a code or a shared sign: the currency that it counts as, and then that one's signs."""
    currency, scale = currency_of(value), scales.get(PRICE)
    if not (scale and scale.currencies and currency.casefold() == value.casefold()):
        return []
    first, *others = scale.bases([currency])
    return [first, *filter(is_ambiguous, others)]


def _hits_first(index: IndexView, plan: Plan, name: str, scale: Scale) -> Scale:
    others = [group for group in plan.filters if all(wanted.field != name for wanted in group.filters)]
    others = with_ranges(others, index.scales, index.has_value)
    found: list[Bases] = []
    for bases in scale.currencies[:_MOST_TRIED]:
        priced = AnyFilter([Filter(name, "", bounds=Bounds(bases))])
        counts = answer(index, replace(plan, filters=[*others, priced]), _COUNT).counts
        if counts.total > counts.partial:  # hits that have every word decide, if there are any
            found = [bases]
            break
        found += [bases] if counts.total else []
    return scale._replace(currencies=tuple(dict.fromkeys([*found[:1], *scale.currencies])))
