"""sitebee crawl, index, add and recrawl"""

import signal
from argparse import Namespace
from pathlib import Path

from sitebee import api
from sitebee.cli.parser import site_options
from sitebee.settings import InputError
from sitebee.settings.options import Options


def crawl(arguments: Namespace, options: Options) -> bool:
    given = site_options(arguments)
    return api.crawl(arguments.urls, data=options, accept=arguments.accept, verbose=True, subprocess=False, **given).ok


def index(arguments: Namespace, options: Options) -> bool:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that progress is kept, as on Ctrl-C
    given = site_options(arguments)
    return api.index_folder(
        arguments.folder, arguments.base_url, data=options, accept=arguments.accept, verbose=True, **given
    ).ok


def add(arguments: Namespace, options: Options) -> bool:
    from sitebee.crawler.sources.records.files import read_records

    records, given = read_records(Path(arguments.file)), site_options(arguments)
    return api.add_records(arguments.name, records, base_url=arguments.base_url, data=options, verbose=True, **given).ok


def recrawl(arguments: Namespace, options: Options) -> bool:
    if arguments.watch:
        if arguments.sites or arguments.accept:
            raise InputError("--watch looks after every site, and takes neither site names nor --accept.")
        from sitebee.crawler.watch import watch

        watch(options, revisit_all=arguments.all)
        return True
    flags = {"all": arguments.all, "accept": arguments.accept}
    return api.recrawl(arguments.sites, data=options, verbose=True, subprocess=False, **flags).ok
