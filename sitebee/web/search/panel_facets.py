"""Which filters and orders a panel offers."""

from typing import NamedTuple

from sitebee.indexing.engines.query_parts import sites_of
from sitebee.indexing.page.fields import BUILT_IN, SINGLE, SKU, TAG, VERSION, key_of
from sitebee.search.results import FACET_VALUES, Range
from sitebee.web.search.panel import Panel
from sitebee.web.search.panel_counts import ONE_AT_A_TIME
from sitebee.web.search.panel_fields import BETWEEN, KNOWN_FIELDS, between

_FIRST_VALUES, _ALL_VALUES = 8, 10  # those shown of a long list, and the most of a list that is not long


class Choice(NamedTuple):
    value: str  # as a filter spells it
    hits: int | None
    is_chosen: bool
    adds: bool = False  # its hits join those that are shown


class Facet(NamedTuple):
    name: str
    choices: list[Choice]
    takes_several: bool = False
    first_of_more: str = ""  # the value with which the rest of a long list begins
    range: Range | None = None
    ends: tuple[str, str] = ("", "")  # the from and to that are chosen


def facets_of(panel: Panel) -> list[Facet]:
    """Those that offer a choice, and the owner's fields that are chosen."""
    own = {entry for name, counts in panel.tally.counts.items() if name not in BUILT_IN for entry in counts.items()}
    # Some generators' fields are tags as well.
    tags = {v: n for v, n in panel.tally.counts.get(TAG, {}).items() if (v, n) not in own or panel.is_chosen(TAG, v)}
    facets = []
    for name in sorted(filter(panel.is_open, dict.fromkeys([*panel.tally.counts, *panel.tally.ranges])), key=_place):
        is_one_for_all = name in SINGLE and len(panel.tally.counts[name]) < 2
        if (name == SKU or is_one_for_all) and name not in panel.chosen:
            continue
        if name in panel.tally.ranges:
            facet = _of_range(panel, name, panel.tally.ranges[name])
        else:
            facet = _of_values(panel, name, tags if name == TAG else panel.tally.counts[name])
        is_kept = name in panel.chosen and name not in (*SINGLE, VERSION)
        if is_kept or facet.range or not all(choice.is_chosen for choice in facet.choices):
            facets.append(facet)
    return facets


def orders_of(panel: Panel, facets: list[Facet]) -> list[str]:
    if not (panel.results and panel.results.total):
        return []
    orders = ["relevance", *["date"] * panel.has_dates]
    orders += (sign + facet.name for facet in facets if facet.range for sign in ("", "-"))
    return list(dict.fromkeys([*orders, panel.asked.sort]))


def _place(name: str) -> int:
    """Where to search comes first, and then what shoppers most often choose by."""
    if name in (*SINGLE, VERSION):
        return -1
    return KNOWN_FIELDS.index(name) if name in KNOWN_FIELDS else len(KNOWN_FIELDS)


def _of_values(panel: Panel, name: str, counts: dict[str, int]) -> Facet:
    gains, choices = panel.tally.gains.get(name), []
    chosen = {key_of(name, value): value for value in panel.chosen.get(name, ())}
    if len(counts) >= FACET_VALUES and max(counts.values()) == 1 and not chosen and name not in BUILT_IN:
        return Facet(name, [])  # each page has a value of its own, such as a serial number
    for value, count in counts.items():
        if chosen and chosen.pop(key_of(name, value), ""):
            choices.append(Choice(value, count, is_chosen=True))
        elif gains is not None:
            choices += [Choice(value, gains[value], is_chosen=False, adds=True)] if gains.get(value, 0) > 0 else []
        elif name in panel.chosen or _narrows(panel, name, value):
            choices.append(Choice(value, count, is_chosen=False))
    choices += (Choice(value, None, is_chosen=True) for value in chosen.values())
    rest = [choice.value for choice in choices[_FIRST_VALUES:] if not choice.is_chosen]
    is_long = len(rest) > _ALL_VALUES - _FIRST_VALUES
    if is_long and name not in panel.asked.all_values:
        choices = [choice for at, choice in enumerate(choices) if at < _FIRST_VALUES or choice.is_chosen]
    return Facet(name, choices, takes_several=name not in ONE_AT_A_TIME, first_of_more=rest[0] if is_long else "")


def _narrows(panel: Panel, name: str, value: str) -> bool:
    """A value that every hit has is no choice. But one hit may stand for a page on two sites, or in two versions."""
    if not (results := panel.results) or panel.tally.counts[name][value] != panel.tally.total:
        return True
    if name == "site":
        return any(value not in sites_of(hit.site) for hit in results.hits)
    if name != VERSION:
        return False
    # The version that is shown stays in its list, if the list is shown at all.
    return any(
        count != panel.tally.total or any(other not in hit.fields.get(VERSION, ()) for hit in results.hits)
        for other, count in panel.tally.counts[name].items()
    )


def _of_range(panel: Panel, name: str, found: Range) -> Facet:
    chosen = panel.chosen.get(name, [])
    if found.min == found.max and not chosen:
        return Facet(name, [])
    bands = {between(band.min, band.max): band.count for band in found.bands if band.count}
    choices = [Choice(value, count, value in chosen) for value, count in bands.items() if len(bands) > 1]
    low, dots, high = chosen[0].partition(BETWEEN) if len(chosen) == 1 else ("", "", "")
    return Facet(name, choices, range=found, ends=(low, high) if dots else ("", ""))
