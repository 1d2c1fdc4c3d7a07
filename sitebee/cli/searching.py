"""sitebee search"""

import os
import re
import sys
from argparse import Namespace
from textwrap import shorten

from sitebee.cli.output import counted, say, say_json
from sitebee.indexing.page.fields import BUILT_IN, name_of
from sitebee.search.results import Band, Span
from sitebee.search.searcher import Searcher
from sitebee.settings import SitebeeError
from sitebee.settings.options import Options

_LONGEST_FIELDS = 300  # characters, of one hit


def search(arguments: Namespace, options: Options) -> None:
    if not (arguments.query or arguments.filter or arguments.sort != "relevance"):
        raise SitebeeError('Give a query, as in: sitebee search "thread pool"')
    extras = {name: getattr(arguments, name) for name in ("site", "sort", "facets", "explain")}
    filters: dict[str, list[str]] = {}
    for entry in arguments.filter or ():
        name, value = [*re.split("[=:]|(?=[<>])", entry, maxsplit=1), ""][:2]
        if not (name and value):
            raise SitebeeError(f"{entry!r} is not a filter like version=2.0.")
        filters.setdefault(name, []).append(value)
    extras |= {"filters": filters, "all_values": arguments.all_values or ()}
    with Searcher(options) as searcher:
        results = searcher.search(" ".join(arguments.query), arguments.limit, arguments.page, **extras)
        is_empty = not results.total and not searcher.page_count
    if arguments.json:
        say_json(results)
        return
    if results.suggestion:
        say(f"Showing results for: {results.suggestion}")
    if results.prefixes:
        say(f"Showing words that start with: {', '.join(results.prefixes)}")
    if results.flags:
        say(f"Searched for as flags: {', '.join(results.flags)}")
    if results.excluded:
        say(f"Left out pages with: {', '.join(results.excluded)}")
    if results.cut_short:
        say("The query was over a limit, so only part of it was searched.")
    say(counted(results.total, "result"))
    if is_empty:
        say("The index is empty. `sitebee status` says what went wrong.")
    for name, counts in (results.facets or {}).items():
        if name in results.ranges and name not in map(name_of, extras["all_values"]):
            counts = {_band_text(band, results.ranges[name].unit): band.count for band in results.ranges[name].bands}
        if counts:
            say(f"{name}: " + ", ".join(f"{value} ({count:,})" for value, count in counts.items()))
    for number, hit in enumerate(results.hits, (results.page - 1) * results.limit + 1):
        print(f"\n{number}. {_bold(hit.title, hit.title_matches)}{' (pinned)' * hit.pinned}\n   {hit.link}")
        if steps := list(filter(None, [*hit.trail, _bold(hit.section, hit.section_matches)])):
            print(f"   In: {' › '.join(steps)}")
        if own := [f"{name}: {', '.join(values)}" for name, values in hit.fields.items() if name not in BUILT_IN]:
            say(f"   {shorten(' · '.join(own), _LONGEST_FIELDS)}")
        if hit.snippet:
            print(f"   {_bold(hit.snippet, hit.matches)}")
        for section in hit.sections:
            print(f"   Also: {section.title}  {section.link}")
            if section.snippet:
                print(f"   {_bold(section.snippet, section.matches)}")
        if hit.version:
            others = ", ".join(other.version for other in hit.other_versions)
            say(f"   version {hit.version}{others and f' (also in {others})'}")
        if hit.explanation:
            say(
                f"   score {hit.score:.4f}: "
                + ", ".join(f"{part} {value:g}" for part, value in hit.explanation.items())
            )


def _band_text(band: Band, unit: str) -> str:
    """As a filter takes it."""
    return "..".join("" if end is None else f"{end}{unit}" for end in (band.min, band.max))


def _bold(text: str, matches: tuple[Span, ...]) -> str:
    """The index holds no control characters, so its text is safe to print."""
    for start, end in reversed(matches) if sys.stdout.isatty() and "NO_COLOR" not in os.environ else ():
        text = f"{text[:start]}\x1b[1m{text[start:end]}\x1b[0m{text[end:]}"
    return text
