"""sitebee crawl, index and recrawl"""

from argparse import Namespace
from pathlib import Path
from typing import Any

from crawler import launch
from indexing.scope import parse_seed
from indexing.store.database import Store
from indexing.store.sites import ACTIVE, Site, add_folder, ask_for_full_visit, find_site
from search.cli.parser import site_options
from settings import SitebeeError
from settings.options import load_options


def crawl(arguments: Namespace) -> bool:
    load_options()
    urls = [seed.url.partition("://")[2] if seed.bare else seed.url for seed in map(parse_seed, arguments.urls)]
    return launch.run_spider(url=" ".join(urls), accept=arguments.accept, **site_options(arguments))


def index(arguments: Namespace) -> bool:
    if not (arguments.folder and Path(arguments.folder).is_dir()):
        raise SitebeeError(f"{arguments.folder!r} is missing or is not a folder. Nothing was changed.")
    folder = Path(arguments.folder).resolve()
    with Store(load_options(), create=True) as store:
        site_id = add_folder(store, folder, arguments.base_url, site_options(arguments))
        return launch.run_folder(store, site_id, accept=arguments.accept)


def recrawl(arguments: Namespace) -> bool:
    spider_arguments: dict[str, Any] = {"accept": arguments.accept}
    if arguments.watch and (arguments.sites or arguments.accept):
        raise SitebeeError("--watch looks after every site, and takes neither site names nor --accept.")
    with Store(load_options(), create=arguments.watch) as store:
        if arguments.sites:
            spider_arguments["site_ids"] = [_active_site(store, name).id for name in arguments.sites]
        if arguments.all or arguments.sites or arguments.accept:
            ask_for_full_visit(
                store, spider_arguments.get("site_ids"), only_held=not (arguments.all or arguments.sites)
            )
        if arguments.watch:
            launch.watch(store)
            return True
    return launch.run_spider(**spider_arguments)


def _active_site(store: Store, name: str) -> Site:
    site = find_site(store, name)
    if site.state != ACTIVE:
        raise SitebeeError(f"{site.name} is {site.state}. `sitebee sites approve {site.id}` lets it be crawled.")
    return site
