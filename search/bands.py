"""A field's range among a search's matches, cut into a few round bands."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from itertools import accumulate, pairwise
from typing import Protocol

from sitebee.indexing.engines.query_parts import Bounds
from sitebee.indexing.segment.quantities import MANY_DECIMALS, TEXT, Kind, Scale, basis_of, quantities_of
from sitebee.search.query.ranges import Scales
from sitebee.search.results import Band, Hit, Range

MOST_BANDS = 5
_STEPS = 12  # at most, among which a field's edges are chosen
_WIDE = 30  # times the least value. Prices that spread so far are cut at 10, 20, 50, 100 and so on.
_POWERS = 8  # of ten, that such edges reach down
_DAYS_IN_YEAR, _DAYS_IN_MONTH, _DAYS_IN_WEEK = 365, 30, 7
Edges = Mapping[str, Sequence[float]]  # by field, ascending. A value at an edge is in the band above it.


class Amounts(Protocol):
    """The values that a search's matches have in some fields. An engine answers for all of them at once."""

    def extents(self) -> dict[str, tuple[float, float]]:
        """The least and the greatest, for the fields that have any."""

    def values_between(self, edges: Edges) -> dict[str, list[int]]: ...

    def hits_between(self, edges: Edges) -> dict[str, list[int]]: ...


def ranges_of(amounts: Amounts, scales: Scales, within: Mapping[str, Bounds]) -> dict[str, Range]:
    if not (extents := amounts.extents() if within else {}):
        return {}
    extents = {name: (scales[name].shown(low), scales[name].shown(high)) for name, (low, high) in extents.items()}
    steps = {name: _steps(scales[name], *extent) for name, extent in extents.items()}
    values = amounts.values_between(_as_stored(steps, scales))
    edges = {name: _even_edges(scales[name].kind, steps[name], counts) for name, counts in values.items()}
    hits = amounts.hits_between(_as_stored(edges, scales))
    return {name: _range(scales[name], within[name], extents[name], edges[name], hits[name]) for name in extents}


def with_hit(ranges: dict[str, Range], hit: Hit, scales: Scales, within: Mapping[str, Bounds]) -> dict[str, Range]:
    """For a pinned page that is not among the matches."""
    added = dict(ranges)
    for name in hit.fields.keys() & within.keys():
        scale, (bases, low, high) = scales[name], within[name]
        quantities = quantities_of(hit.fields, name, hit.language)
        amounts = [amount for amount, form in quantities if form != TEXT and basis_of(form) in bases]
        if own := [_shown(scale, scale.shown(amount)) for amount in amounts if low <= amount <= high]:
            extent = scale.shown(min(amounts)), scale.shown(max(amounts))
            before = ranges.get(name) or _range(scale, within[name], extent, [], [0])
            least, most = min([before.min, *own]), max([before.max, *own])
            bands = [replace(band, count=band.count + any(map(band.holds, own))) for band in before.bands]
            added[name] = replace(before, min=least, max=most, bands=bands)
    return added


def _as_stored(edges: Edges, scales: Scales) -> Edges:
    return {name: [scales[name].span(edge)[0] for edge in own] for name, own in edges.items()}


def _range(
    scale: Scale, within: Bounds, extent: tuple[float, float], edges: Sequence[float], hits: Sequence[int]
) -> Range:
    """An end is open unless the search has a range there, which a band must stay inside."""
    least, most = (_shown(scale, amount) for amount in extent)
    starts = [least if math.isfinite(within.low) else None, *(_shown(scale, edge) for edge in edges)]
    ends = [*(_shown(scale, _below(scale, edge)) for edge in edges), most if math.isfinite(within.high) else None]
    if not edges:
        starts, ends = [least], [most]
    unit = within.bases[0] if scale.currencies else scale.unit
    return Range("date" if scale.kind == "date" else "number", least, most, list(map(Band, starts, ends, hits)), unit)


def _below(scale: Scale, edge: float) -> float:
    """No value of the field lies between this and the edge."""
    nearest = math.nextafter(edge, -math.inf)
    return (
        nearest if scale.decimals == MANY_DECIMALS else min(round(edge - 10**-scale.decimals, scale.decimals), nearest)
    )


def _shown(scale: Scale, amount: float) -> float | str:
    if scale.kind == "date":
        return date.fromordinal(int(amount)).isoformat()
    return int(amount) if amount == int(amount) and abs(amount) < 2**53 else amount


def _even_edges(kind: Kind, steps: Sequence[float], counts: Sequence[int]) -> list[float]:
    """Those of the steps that share the values out most evenly, and leave no band empty."""
    total = sum(counts)
    shares = [(below, step) for step, below in zip(steps, accumulate(counts), strict=False) if 0 < below < total]
    # Of the steps that share them out alike, the last one stays.
    by_share = dict(sorted(shares, key=lambda share: (share[0], 0 if kind == "date" else -_digits(share[1]))))
    if len(by_share) < MOST_BANDS:
        return list(by_share.values())
    targets = (total * band / MOST_BANDS for band in range(1, MOST_BANDS))
    return sorted({by_share[min(by_share, key=lambda below: abs(below - target))] for target in targets})


def _digits(step: float) -> int:
    """The significant ones: 2000 is rounder than 2400."""
    return len(f"{abs(step):.12e}".partition("e")[0].replace(".", "").rstrip("0"))


def _steps(scale: Scale, low: float, high: float) -> list[float]:
    """Round amounts above `low`, and up to `high`."""
    if low == high:
        return []
    steps = _days(int(low), int(high)) if scale.kind == "date" else _numbers(low, high, scale.decimals)
    return [step for before, step in pairwise([low, *steps]) if max(before, low) < step <= high]


def _numbers(low: float, high: float, decimals: int) -> list[float]:
    if low >= 0 and high > _WIDE * max(low, 10**-decimals):
        top = math.floor(math.log10(high))
        return [float(f"{d}e{power}") for power in range(max(top - _POWERS, -decimals), top + 1) for d in (1, 2, 5)]
    digit, power = _round_step(max((high - low) / _STEPS, 10**-decimals))
    first = math.floor(low / float(f"{digit}e{power}"))
    return [float(f"{digit * (first + count)}e{power}") for count in range(_STEPS + 2)]


def _round_step(least: float) -> tuple[int, int]:
    """The first of 1, 2, 5, 10, 20 and so on that is as large, as a digit and a power of ten."""
    power = math.floor(math.log10(least))
    return next(((digit, power) for digit in (1, 2, 5) if float(f"{digit}e{power}") >= least), (1, power + 1))


def _days(low: int, high: int) -> list[float]:
    """The first days of years, months or weeks, or else every day."""
    first, last = date.fromordinal(low), date.fromordinal(high)
    if high - low > 2 * _DAYS_IN_YEAR:
        return [date(int(year), 1, 1).toordinal() for year in _steps(Scale("number"), first.year, last.year)]
    if high - low > 2 * _DAYS_IN_MONTH:
        months = range(12 * first.year + first.month, 12 * last.year + last.month)
        return [date(month // 12, month % 12 + 1, 1).toordinal() for month in months]
    if high - low > 2 * _DAYS_IN_WEEK:
        return list(range(low - first.weekday(), high + 1, _DAYS_IN_WEEK))
    return list(range(low, high + 1))
