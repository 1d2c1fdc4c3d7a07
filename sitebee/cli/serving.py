"""sitebee serve and mcp"""

import signal
import sys
from argparse import Namespace
from contextlib import AbstractContextManager, nullcontext
from importlib.util import find_spec

from msgspec.structs import replace

from sitebee.cli.output import counted, say
from sitebee.settings import InputError, SitebeeError
from sitebee.settings.options import Options, options_for

_MOST_WORKERS = 64


def serve(arguments: Namespace, options: Options) -> None:
    if not 1 <= arguments.workers <= _MOST_WORKERS:
        raise InputError(f"--workers goes from 1 to {_MOST_WORKERS}.")
    from sitebee.web import server

    options = options_for(options, public_url=arguments.public_url)
    # uvicorn raises its signal again when it has stopped, which must not end the process before the runs have.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with server.listening(arguments.host, arguments.port, arguments.workers) as listeners:
        options = replace(options, allowed_hosts=(*options.allowed_hosts, arguments.host))
        host, port = listeners[0].getsockname()[:2]
        url = f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
        say(f"Serving {url} (Ctrl-C stops it)")
        sys.stdout.flush()  # an index from an older version is rebuilt first
        say(_index_summary(options))
        say(f"The owner's page is {url}admin" if options.admin_token else "Set SITEBEE_ADMIN_TOKEN to turn on /admin.")
        sys.stdout.flush()
        with _recrawling(options) if arguments.recrawl else nullcontext():
            server.serve(options, listeners)


def _recrawling(options: Options) -> AbstractContextManager[None]:
    from sitebee.crawler.watch import watching

    return watching(options)


def mcp(arguments: Namespace, options: Options) -> None:
    if not find_spec("mcp"):
        raise SitebeeError("This command needs sitebee's `mcp` extra.")
    from sitebee.mcp import create_server
    from sitebee.search.searcher import Searcher

    with Searcher(options, public_only=not arguments.private) as searcher:
        create_server(searcher).run()


def _index_summary(options: Options) -> str:
    from sitebee.search.searcher import Searcher

    try:
        with Searcher(options, public_only=True) as visitors, Searcher(options) as staff:
            public, everything = visitors.page_count, staff.page_count
    except SitebeeError as error:
        return f"{error} There is no need to restart."
    if not everything:
        return "The index has no pages yet. `sitebee status` says why. There is no need to restart."
    summary = f"Visitors can search {counted(public, 'page')}."
    if everything == public:
        return summary
    if options.staff_password or options.staff_header:
        return f"{summary} Staff can search {everything:,}."
    private = counted(everything - public, "private page")
    return f"{summary} To let staff search {private}, set SITEBEE_STAFF_PASSWORD or SITEBEE_STAFF_HEADER."
