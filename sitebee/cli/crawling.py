"""sitebee crawl, index, add, recrawl, refresh and preview"""

import signal
from argparse import Namespace
from pathlib import Path

from sitebee import api
from sitebee.cli.output import say, say_json
from sitebee.cli.parser import site_options
from sitebee.settings import InputError
from sitebee.settings.options import Options
from sitebee.settings.site_options import checked_site_options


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

    given = site_options(arguments)
    encoding = checked_site_options({"encoding": given.pop("encoding", "")})["encoding"]
    records = read_records(Path(arguments.file), encoding)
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


def refresh(arguments: Namespace, options: Options) -> bool:
    return api.refresh(arguments.urls, data=options, verbose=True, subprocess=False).ok


def preview(arguments: Namespace, options: Options) -> None:
    from sitebee.preview import preview as read_preview

    page = read_preview(arguments.address, options, site_options(arguments))
    if arguments.json:
        say_json(page._asdict())
        return
    facts = {"url": page.url, "title": page.title, "date": page.date or "none", "language": page.language or "unknown"}
    for name, value in [*facts.items(), *((name, ", ".join(values)) for name, values in page.fields.items())]:
        say(f"{name}: {value}")
    if page.note:
        say(f"note: {page.note}")
    say(f"\n{page.markdown.expandtabs(4)}")
