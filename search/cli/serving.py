"""sitebee serve, queries and mcp"""

import socket
import sys
from argparse import Namespace
from importlib.util import find_spec

from indexing.store.database import Store
from search import popularity
from search.cli.output import counted, say, say_json, say_table
from settings import SitebeeError
from settings.options import Options, load_options

_MOST_QUERIES = 10_000
_SECONDS_TO_STOP = 10


def serve(arguments: Namespace) -> None:
    import uvicorn

    from search.web import create_app

    options = load_options(public_url=arguments.public_url)
    with _listen(arguments.host, arguments.port) as listener:
        config = uvicorn.Config(
            create_app(options),
            # An access log would hold visitors' addresses next to their queries.
            access_log=False,
            log_level="warning",
            server_header=False,
            ws="none",
            forwarded_allow_ips=list(options.trusted_proxies),
            timeout_graceful_shutdown=_SECONDS_TO_STOP,
        )
        host, port = listener.getsockname()[:2]
        url = f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
        say(f"Serving {url} (Ctrl-C stops it)")
        say(_index_summary(options))
        say(f"The owner's page is {url}admin" if options.admin_token else "Set SITEBEE_ADMIN_TOKEN to turn on /admin.")
        sys.stdout.flush()
        uvicorn.Server(config).run([listener])


def queries(arguments: Namespace) -> None:
    days, limit = arguments.days, arguments.limit
    if not (1 <= days <= popularity.DAYS_KEPT and 1 <= limit <= _MOST_QUERIES):
        raise SitebeeError(f"--days goes from 1 to {popularity.DAYS_KEPT}, and --limit from 1 to {_MOST_QUERIES}.")
    with Store(load_options()) as store:
        top, unanswered = popularity.top_queries(store, days, limit), popularity.unanswered_queries(store, days, limit)
    if arguments.json:
        say_json({"days": days, "top": top, "no_results": unanswered})
    elif not top:
        say("No searches were counted in that time. `sitebee serve` counts those of its visitors.")
    else:
        say_table(("searches", "top queries"), ((count.searches, count.query) for count in top))
        if unanswered:
            say()
            say_table(("searches", "found nothing"), ((count.misses, count.query) for count in unanswered))


def mcp(arguments: Namespace) -> None:
    if not find_spec("mcp"):
        raise SitebeeError("This command needs sitebee's `mcp` extra.")
    from search.mcp_server import create_server
    from search.searcher import Searcher

    with Searcher(public_only=not arguments.private) as searcher:
        create_server(searcher).run()


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, TypeError) as error:
        raise SitebeeError(f"Cannot listen on {host} port {port} ({error}). Try another --port or --host.") from None


def _index_summary(options: Options) -> str:
    from search.searcher import Searcher

    try:
        with Searcher(options, public_only=True) as searcher:
            count = searcher.page_count
    except SitebeeError as error:
        return f"{error} There is no need to restart."
    if not count:
        return "The index has no public pages yet. `sitebee status` says why. There is no need to restart."
    return f"Visitors can search {counted(count, 'page')}."
