"""sitebee crawl, index and recrawl. Parsers are started before the slow imports, to load on another core."""

from argparse import Namespace
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sitebee.cli.parser import site_options
from sitebee.crawler.parsers import Parsers
from sitebee.indexing.scope import parse_seed
from sitebee.settings import SitebeeError
from sitebee.settings.options import load_options

if TYPE_CHECKING:
    from sitebee.indexing.store.database import Store


def crawl(arguments: Namespace) -> bool:
    options = load_options()
    urls = [seed.url.partition("://")[2] if seed.bare else seed.url for seed in map(parse_seed, arguments.urls)]
    with closing(Parsers(options.workers)) as parsers:
        parsers.warm_up(1 if options.delay else None)
        from sitebee.crawler.runner import run_spider

        return run_spider(url=" ".join(urls), parsers=parsers, accept=arguments.accept, **site_options(arguments))


def index(arguments: Namespace) -> bool:
    if not (arguments.folder and Path(arguments.folder).is_dir()):
        raise SitebeeError(f"{arguments.folder!r} is missing or is not a folder. Nothing was changed.")
    folder, options = Path(arguments.folder), load_options()
    with closing(Parsers(options.workers)) as parsers:
        parsers.warm_up(1 if options.data_dir.exists() else None)
        from sitebee.crawler.runner import run_folder
        from sitebee.indexing.store.database import Store
        from sitebee.indexing.store.sites import add_folder

        with Store(options, create=True) as store:
            site_id = add_folder(store, folder, arguments.base_url, site_options(arguments))
            return run_folder(store, parsers, site_id, accept=arguments.accept)


def recrawl(arguments: Namespace) -> bool:
    from sitebee.crawler.runner import run_spider
    from sitebee.crawler.watch import watch
    from sitebee.indexing.store.database import Store
    from sitebee.indexing.store.sites import ask_for_full_visit

    spider_arguments: dict[str, Any] = {"accept": arguments.accept}
    if arguments.watch and (arguments.sites or arguments.accept):
        raise SitebeeError("--watch looks after every site, and takes neither site names nor --accept.")
    with Store(load_options(), create=arguments.watch) as store:
        if arguments.sites:
            spider_arguments["site_ids"] = [_active_site_id(store, name) for name in arguments.sites]
        if arguments.all or arguments.sites or arguments.accept:
            ask_for_full_visit(
                store, spider_arguments.get("site_ids"), only_held=not (arguments.all or arguments.sites)
            )
        if arguments.watch:
            watch(store)
            return True
    return run_spider(**spider_arguments)


def _active_site_id(store: "Store", name: str) -> int:
    from sitebee.indexing.store.site_rows import ACTIVE
    from sitebee.indexing.store.sites import find_site

    site = find_site(store, name)
    if site.state != ACTIVE:
        raise SitebeeError(f"{site.name} is {site.state}. `sitebee sites approve {site.id}` lets it be crawled.")
    return site.id
