"""sitebee serve and mcp"""

import faulthandler
import signal
import socket
import sys
from argparse import Namespace
from contextlib import AbstractContextManager, nullcontext
from importlib.util import find_spec

from sitebee.cli.output import counted, say
from sitebee.settings import SitebeeError
from sitebee.settings.options import Options, options_for

_SECONDS_TO_STOP = 10


def serve(arguments: Namespace, options: Options) -> None:
    import uvicorn

    from sitebee.web import create_app
    from sitebee.web.connections import connection_limit, limited_protocol

    # A file that is cut short in the very middle of a search still ends the process, and should leave a trace.
    faulthandler.enable()
    options = options_for(options, public_url=arguments.public_url)
    with _listen(arguments.host, arguments.port) as listener:
        config = uvicorn.Config(
            create_app(options),
            # An access log would hold visitors' addresses next to their queries.
            access_log=False,
            log_level="warning",
            server_header=False,
            ws="none",
            http=limited_protocol(connection_limit()),
            forwarded_allow_ips=list(options.trusted_proxies),
            timeout_graceful_shutdown=_SECONDS_TO_STOP,
        )
        host, port = listener.getsockname()[:2]
        url = f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
        say(f"Serving {url} (Ctrl-C stops it)")
        sys.stdout.flush()  # an index from an older version is rebuilt first
        say(_index_summary(options))
        say(f"The owner's page is {url}admin" if options.admin_token else "Set SITEBEE_ADMIN_TOKEN to turn on /admin.")
        sys.stdout.flush()
        with _recrawling(options) if arguments.recrawl else nullcontext():
            uvicorn.Server(config).run([listener])


def _recrawling(options: Options) -> AbstractContextManager[None]:
    from sitebee.crawler.watch import watching

    # uvicorn raises its signal again when it has stopped, which must not end the process before the runs have.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    return watching(options)


def mcp(arguments: Namespace, options: Options) -> None:
    if not find_spec("mcp"):
        raise SitebeeError("This command needs sitebee's `mcp` extra.")
    from sitebee.mcp import create_server
    from sitebee.search.searcher import Searcher

    with Searcher(options, public_only=not arguments.private) as searcher:
        create_server(searcher).run()


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, TypeError) as error:
        raise SitebeeError(f"Cannot listen on {host} port {port} ({error}). Try another --port or --host.") from None


def _index_summary(options: Options) -> str:
    from sitebee.search.searcher import Searcher

    try:
        with Searcher(options, public_only=True) as searcher:
            count = searcher.page_count
    except SitebeeError as error:
        return f"{error} There is no need to restart."
    if not count:
        return "The index has no public pages yet. `sitebee status` says why. There is no need to restart."
    return f"Visitors can search {counted(count, 'page')}."
