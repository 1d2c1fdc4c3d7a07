"""Crawl a small bundled site, or one of yours, into ./demo-data; search it; then serve the search page."""

import argparse
import os
import secrets
import shlex
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SITE = Path(__file__).with_name("site")
DATA = Path("demo-data").absolute()
LAST_ADDRESS = DATA / "bundled-site-address"
QUERIES = ("queen cells", "varoa treatment", "зимовка пчелы", "蜂蜜结晶")
MOST_PAGES = 60  # of your own site: half a minute at the polite pace
MODULES = {"scrapy": "scrapy", "sitebee": "sitebee"}
ADMIN_TOKEN = secrets.token_urlsafe(12)


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *arguments: object) -> None:
        pass


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url", help=f"crawl up to {MOST_PAGES} pages of this site instead")
    parser.add_argument("--no-serve", action="store_true", help="exit after searching")
    parser.add_argument("--port", type=int, help="for the search page (default 8000, or any free port)")
    arguments = parser.parse_args()

    with nullcontext(arguments.url) if arguments.url else bundled_site() as url:
        if arguments.url:
            run("scrapy", "crawl", "site", "-a", f"url={url}", "-a", f"max_pages={MOST_PAGES}")
            run("sitebee", "search", f"site:{url}", "--limit", "5")
        else:
            run("scrapy", "crawl", "site", "-a", f"url={url}", SITEBEE_DELAY="0")
            for query in QUERIES:
                run("sitebee", "search", query, "--limit", "2")
            run("sitebee", "search", "steel price:<50", "--sort", "price")
        if not arguments.no_serve:
            print(f"\nThe admin token for this run is {ADMIN_TOKEN}")
            port = usual_port() if arguments.port is None else arguments.port
            run("sitebee", "serve", "--port", str(port), SITEBEE_ADMIN_TOKEN=ADMIN_TOKEN)


@contextmanager
def bundled_site() -> Iterator[str]:
    """It stays up while the search page does, so that the hits can be opened."""
    if LAST_ADDRESS.exists():
        # The last run had another port, and its pages would be dead links.
        with suppress(subprocess.CalledProcessError):
            run("sitebee", "sites", "remove", LAST_ADDRESS.read_text())
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=SITE)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        DATA.mkdir(exist_ok=True)
        LAST_ADDRESS.write_text(url)
        try:
            yield url
        finally:
            server.shutdown()


def run(program: str, *arguments: str, **options: str) -> None:
    print(f"\n$ {shlex.join([program, *arguments])}", flush=True)
    # Your own options could point the demo at a real index.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SITEBEE_")}
    environment |= {
        "SITEBEE_DATA": str(DATA),
        "SITEBEE_CONFIG": os.devnull,
        "SCRAPY_SETTINGS_MODULE": "sitebee.settings.scrapy_settings",
        "no_proxy": f"127.0.0.1,{os.environ.get('no_proxy') or os.environ.get('NO_PROXY', '')}",
    }
    subprocess.run([sys.executable, "-m", MODULES[program], *arguments], env=environment | options, check=True)


def usual_port() -> int:
    with suppress(OSError), socket.create_server(("127.0.0.1", 8000)):
        return 8000
    return 0


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as failure:
        sys.exit(failure.returncode)  # the command has said why
    except KeyboardInterrupt:
        pass
