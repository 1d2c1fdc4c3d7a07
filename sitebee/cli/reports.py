"""sitebee status, why, broken and queries"""

import re
from argparse import Namespace
from urllib.parse import unquote

from sitebee.cli.output import counted, due_time, json_list, local_time, say, say_json, say_table
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.schema import sites
from sitebee.indexing.store.sites import find_site
from sitebee.reports import why as explanations
from sitebee.reports.status import SiteStatus, site_statuses, totals, visited_so_far
from sitebee.settings import SitebeeError
from sitebee.settings.options import Options

_ESCAPED_LETTERS = re.compile("(?:%[89A-F][0-9A-F])+")
_SITES_SHOWN = 50
_MOST_QUERIES = 1_000_000
_QUERY_HEADINGS = {
    "top": "top queries",
    "no_results": "found nothing",
    "partial": "no page had every word",
    "corrected": "were corrected",
    "no_clicks": "nobody opened a hit",
}


def status(arguments: Namespace, options: Options) -> None:
    with Store(options) as store:
        chosen = [sites.c.id == find_site(store, arguments.site).id] if arguments.site else []
        overall = totals(store)
        if arguments.json:
            found = json_list(site.as_json() for site in site_statuses(store, *chosen))
            say_json({"totals": overall, "sites": found})
            return
        say(
            f"{counted(overall.sites, 'site')}, {counted(overall.pages, 'page')}; {overall.due:,} due, "
            f"{overall.in_trouble:,} failing ({overall.held:,} held, {overall.moved:,} moved), "
            f"{overall.pending:,} awaiting approval"
        )
        for site in site_statuses(store, *chosen, limit=_SITES_SHOWN, trouble_first=True):
            _say_site(site, visited_so_far(store, site.site) if site.is_being_crawled else None)
    if not chosen and overall.sites > _SITES_SHOWN:
        say(f"\nAnd {overall.sites - _SITES_SHOWN:,} more: see `sitebee status SITE`, or --json for all.")


def why(arguments: Namespace, options: Options) -> None:
    with Store(options) as store:
        answer = explanations.why(store, arguments.url)
    if arguments.json:
        say_json(answer)
        return
    _say_why(answer)
    if answer.checked_at:
        say(f"  checked {answer.checked_at}")


def broken(arguments: Namespace, options: Options) -> None:
    with Store(options) as store:
        found = list(explanations.broken_links(store, find_site(store, arguments.site) if arguments.site else None))
    if arguments.json:
        say_json(found)
        return
    for answer in found:
        _say_why(answer)
    say(counted(len(found), "broken link"))


def queries(arguments: Namespace, options: Options) -> None:
    from sitebee.web.analytics.popularity import DAYS_KEPT  # it loads both SQL dialects
    from sitebee.web.analytics.query_reports import REPORTS, report_length, report_rows
    from sitebee.web.tables import WebStore

    days, limit = arguments.days, arguments.limit
    if not (1 <= days <= DAYS_KEPT and 1 <= limit <= _MOST_QUERIES):
        raise SitebeeError(f"--days goes from 1 to {DAYS_KEPT}, and --limit from 1 to {_MOST_QUERIES}.")
    with WebStore(options) as store:
        found = {report: report_rows(store, report, days, limit) for report in REPORTS}
        if arguments.json:
            say_json({"days": days} | {str(report): rows for report, rows in found.items()})
            return
        if not found["top"]:
            say("No searches were counted in that time. `sitebee serve` counts those of its visitors.")
        for report, rows in found.items():
            if not rows:
                continue
            if report != "top":
                say()
            lines = (
                (getattr(row, REPORTS[report]), row.query + "".join(f"  [{each}]" for each in row.filters))
                for row in rows
            )
            say_table(("searches", _QUERY_HEADINGS[report]), lines)
            if (more := report_length(store, report, days) - len(rows)) > 0:
                say(f"And {more:,} more: raise --limit.")


def _say_site(status: SiteStatus, visited: int | None) -> None:
    site, run = status.site, status.last_run
    say(f"\n{site.name}: {status.health}, {counted(status.pages, 'page')}")
    if visited is not None:
        say(f"  {visited:,} visited so far")
    if run:
        counts = f"{run.added:,} added, {run.changed:,} changed, {run.removed:,} removed, {run.failed:,} failed"
        say(f"  last run {local_time(run.finished_at)}: {counts}")
    if site.is_recrawled:
        say(f"  next run {due_time(site.due_at)}")
    if site.held_since:
        say(f"  held since {local_time(site.held_since)}, until {local_time(status.accepted_at)}")
    if run and run.message:
        say(f"  {run.message}")


def _readable(text: str) -> str:
    """Its URLs in their own letters. Other escapes stay, so that each is still the same URL."""

    def letters(escaped: re.Match[str]) -> str:
        plain = unquote(escaped[0], errors="surrogateescape")
        return plain if plain.isprintable() else escaped[0]

    return _ESCAPED_LETTERS.sub(letters, text)


def _say_why(answer: explanations.Why) -> None:
    say(_readable(f"{answer.url}\n  {answer.reason}{answer.detail and ': '}{answer.detail}"))
    if answer.hidden:
        say("  hidden from visitors, because it is inside a private site")
    for source in answer.linked_from:
        say(f"  linked from {_readable(source)}")
    if answer.link_count > len(answer.linked_from):
        say(f"  and from {answer.link_count - len(answer.linked_from):,} more")
