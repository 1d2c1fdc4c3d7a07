"""Three workers share many sites, and one is killed."""

import os
import subprocess
import tempfile
import threading
import time
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

from tests.conftest import BIN

SITEBEE = BIN / "sitebee"
PAGES = ("/", "/a", "/b", "/c")


class Outcome(NamedTuple):
    pages: int
    expected_pages: int
    are_equal: bool
    overlaps: int  # sites that two workers were on at once
    taken_over: int


class _Web(ThreadingHTTPServer):
    """Many sites on one port: each address in 127.0.0.0/8 is one. Workers are told apart by their contact."""

    request_queue_size = 1024

    def __init__(self):
        super().__init__(("", 0), _Page)
        self.visitors = defaultdict(list)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def verify_request(self, request, address):
        return address[0].startswith("127.")

    def handle_error(self, *_):
        """A killed worker hangs up."""


class _Page(BaseHTTPRequestHandler):
    def do_GET(self):
        host = self.headers["Host"]
        self.server.visitors[host].append(self.headers["User-Agent"].rpartition("+")[2].rstrip(")"))
        links = "".join(f'<a href="{path}">go</a>' for path in PAGES)
        self.send_response(200 if self.path in PAGES else 404)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(f"<title>{self.path} of {host}</title><p>All about {self.path}</p>{links}".encode())

    def log_message(self, *_):
        pass


def check_workers(new_database, site_count, at_once):
    with tempfile.TemporaryDirectory() as scratch, _Web() as web:
        hosts = (f"http://127.1.{n // 250}.{n % 250 + 1}:{web.server_port}/\n" for n in range(site_count))
        Path(scratch, "sites.txt").write_text("".join(hosts))

        def crawl(workers):
            data = f"{scratch}/{workers[0]}"  # an index belongs to one store
            env = {"SITEBEE_DATABASE_URL": new_database(), "SITEBEE_DATA": data, "SITEBEE_DELAY": "0.1"}
            env = os.environ | env | {"SITEBEE_SITES_AT_ONCE": str(at_once), "SITEBEE_WORKERS": "1"}
            subprocess.run(
                [SITEBEE, "sites", "import", f"{scratch}/sites.txt"], env=env, check=True, capture_output=True
            )
            web.visitors.clear()
            options = {"stdout": subprocess.DEVNULL}
            running = [
                subprocess.Popen([SITEBEE, "recrawl"], env=env | {"SITEBEE_CONTACT": w}, **options) for w in workers
            ]
            if len(workers) > 1:
                while running[0].poll() is None and not _is_midway(web, workers[0], site_count):
                    time.sleep(0.01)
                running[0].kill()
            assert [process.wait() for process in running][-1] == 0
            exported = subprocess.run([SITEBEE, "export"], env=env, check=True, capture_output=True).stdout
            return sorted(exported.splitlines())

        alone, together = crawl(["alone"]), crawl(["killed", "second", "third"])
        web.shutdown()
    turns = [[w for n, w in enumerate(log) if not n or log[n - 1] != w] for log in web.visitors.values()]
    taken_over = sum(len(workers) == 2 and workers[0] == "killed" for workers in turns)
    return Outcome(
        len(together), len(alone), alone == together, sum(len(w) > 1 for w in turns) - taken_over, taken_over
    )


def _is_midway(web, worker, site_count):
    logs = list(web.visitors.values())
    return len(logs) > site_count / 3 and any(log == [worker] for log in logs)
