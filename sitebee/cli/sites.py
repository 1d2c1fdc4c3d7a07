"""sitebee sites ..."""

import sys
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from sitebee.cli.output import counted, due_time, json_list, local_time, say, say_json, say_table
from sitebee.cli.parser import site_options
from sitebee.indexing.indexer import Indexer, update_index
from sitebee.indexing.store import sites as registry
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.declarations import is_declared
from sitebee.indexing.store.schema import sites
from sitebee.indexing.store.site_rows import ACTIVE, REJECTED, Site
from sitebee.indexing.urls.scope import parse_seed
from sitebee.reports.status import site_statuses
from sitebee.settings import InputError
from sitebee.settings.config_file import CONFIG_FILE
from sitebee.settings.options import Options


def add(arguments: Namespace, options: Options) -> None:
    seeds = [parse_seed(url) for url in arguments.urls]
    with Store(options, create=True) as store:
        _registered(store, arguments, registry.add_sites(store, seeds, site_options(arguments)))


def import_list(arguments: Namespace, options: Options) -> None:
    from sitebee.crawler.site_lists import import_sites

    with Store(options, create=True) as store:
        ids, bad_lines = import_sites(store, Path(arguments.file), site_options(arguments))
        for line in bad_lines:
            print(line, file=sys.stderr)
        _registered(store, arguments, ids)


def show(arguments: Namespace, options: Options) -> None:
    with Store(options, create=True) as store:
        found = site_statuses(store, *([sites.c.state == arguments.state] if arguments.state else []))
        if arguments.json:
            say_json(json_list(status.as_json() for status in found))
            return
        rows = (
            (str(s.site.id), s.site.name, s.health, s.pages, local_time(s.site.indexed_at), _due(s.site)) for s in found
        )
        say_table(("id", "site", "state", "pages", "indexed", "due"), rows)


def approve(arguments: Namespace, options: Options) -> None:
    _change(arguments, options, "Approved", lambda store, site: registry.set_state(store, site, ACTIVE))


def reject(arguments: Namespace, options: Options) -> None:
    _change(arguments, options, "Rejected", _reject_undeclared)


def remove(arguments: Namespace, options: Options) -> None:
    _change(arguments, options, "Removed", _remove_undeclared)


def _reject_undeclared(store: Store, site: Site) -> None:
    _check_undeclared(store, site)
    registry.set_state(store, site, REJECTED)


def _remove_undeclared(store: Store, site: Site) -> None:
    _check_undeclared(store, site)
    registry.remove_site(store, site)


def _check_undeclared(store: Store, site: Site) -> None:
    if is_declared(store.options, site):
        raise InputError(f"{site.name} is in {CONFIG_FILE}, and would come back. Take its entry out first.")


def _due(site: Site) -> str:
    return due_time(site.due_at) if site.is_recrawled else "-"


def _registered(store: Store, arguments: Namespace, ids: list[int]) -> None:
    if arguments.include or arguments.exclude or arguments.follow_only:
        registry.apply_patterns(store, ids)
    if Indexer(store).is_behind():
        update_index(store)  # who may see which pages changes at once
    say(f"Registered {counted(len(ids), 'site')}. `sitebee recrawl` visits those that are due.")


def _change(arguments: Namespace, options: Options, done: str, change: Callable[[Store, Site], None]) -> None:
    with Store(options) as store:
        chosen = [registry.find_site(store, name) for name in arguments.sites]
        try:
            for site in chosen:
                change(store, site)
                say(f"{done} {site.name}")
        finally:
            update_index(store)
