"""Timing processes and calls, and serving a folder with nginx."""

import json
import os
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

SITEBEE = str(Path(sys.executable).with_name("sitebee"))
IMPOLITE = {"SITEBEE_DELAY": "0", "SITEBEE_CONNECTIONS": "8"}


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peak of the summed resident memory of the process and its children


def run(*command, env=None, accept=(0,), cwd=None):
    with tempfile.TemporaryFile("w+") as log:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, command)), env=os.environ | (env or {}), stdout=log, stderr=log, cwd=cwd)
        while True:
            try:
                # Short at first, since waiting polls and would blur a quick command's time.
                status = process.wait(0.002 if time.perf_counter() - started < 1.5 else 0.1)
                break
            except psutil.TimeoutExpired:
                if time.perf_counter() - started > 1.5:
                    with suppress(psutil.Error):
                        peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children(True)]))
        seconds = time.perf_counter() - started
        log.seek(0)
        if status not in accept:
            raise RuntimeError(f"{command} exited with {status}:\n{log.read()[-2000:]}")
    return Cost(seconds, peak / 1e6)


def sitebee(data, *arguments, env=None, accept=(0,)):
    return run(SITEBEE, "--data", data, *arguments, env=env, accept=accept)


def median_seconds(action, repeats=5):
    return statistics.median(action().seconds for _ in range(repeats))


def latencies(searches, queries, warm_up=()):
    """p50 and p95 in ms for each named search. They take turns, and each sees each query once."""
    times = {name: [] for name in searches}
    for number, query in enumerate([*warm_up, *queries]):
        for name, search in searches.items():
            started = time.perf_counter()
            search(query)
            if number >= len(warm_up):
                times[name].append(1000 * (time.perf_counter() - started))
    return {name: (statistics.median(ms), statistics.quantiles(ms, n=20)[-1]) for name, ms in times.items()}


def judged_queries(home):
    return [json.loads(line) for line in (home / "queries.jsonl").read_text("utf-8").splitlines()]


def megabytes_on_disk(folder):
    return sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file()) / 1e6


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for_port(port, seconds=30):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.05)
    raise TimeoutError(f"nothing listens on port {port}")


@contextmanager
def nginx(folder):
    """Yields the site's URL, and the access log with a status and a body size on each line."""
    port = free_port()
    with tempfile.TemporaryDirectory() as scratch:
        log, config = Path(scratch, "access.log"), Path(scratch, "nginx.conf")
        config.write_text(f"""
            {"user root;" if os.geteuid() == 0 else ""} daemon off; pid {scratch}/pid; error_log {scratch}/errors;
            events {{}}
            http {{
                include /etc/nginx/mime.types; sendfile on; keepalive_requests 1000000;
                log_format brief '$status $body_bytes_sent $request_uri'; access_log {log} brief;
                server {{ listen 127.0.0.1:{port}; root {folder}; }}
            }}""")
        with subprocess.Popen([shutil.which("nginx") or "/usr/sbin/nginx", "-c", config]) as server:
            try:
                wait_for_port(port)
                yield f"http://127.0.0.1:{port}/", log
            finally:
                server.terminate()


def table(heads, rows):
    print(f"\n| {' | '.join(heads)} |\n|{'---|' * len(heads)}")
    for row in rows:
        print(f"| {' | '.join(f'{cell:.3g}' if isinstance(cell, float) else str(cell) for cell in row)} |", flush=True)
