"""Timing processes and calls, and serving a folder with nginx."""

import itertools
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import httpx
import psutil

from tests.servers import free_port, wait_for_port

SITEBEE = str(Path(sys.executable).with_name("sitebee"))
IMPOLITE = {"SITEBEE_DELAY": "0", "SITEBEE_CONNECTIONS": "8"}


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peak of the summed resident memory of the process and its children
    ended_at: float = 0  # by perf_counter
    output: str = ""


def run(*command, env=None, accept=(0,), cwd=None):
    os.sync()  # or it would wait for what the last job wrote
    with tempfile.TemporaryFile("w+", errors="replace") as log, ThreadPoolExecutor(1) as watcher:
        started, ended = time.perf_counter(), threading.Event()
        process = psutil.Popen(list(map(str, command)), env=os.environ | (env or {}), stdout=log, stderr=log, cwd=cwd)
        peak = watcher.submit(_peak_memory, process, ended)
        try:
            status = process.wait()
        finally:
            seconds = time.perf_counter() - started
            ended.set()
        log.seek(0)
        output = log.read()
    if status not in accept:
        raise RuntimeError(f"{command} exited with {status}:\n{output[-2000:]}")
    return Cost(seconds, peak.result() / 1e6, started + seconds, output)


def _peak_memory(process, ended):
    """Finding the children means reading all of /proc, which takes time from the job, so it is done seldom."""
    peak, family = 0, []
    for tick in itertools.count():
        if ended.wait(0.05):
            break
        with suppress(psutil.Error):
            family = [process, *process.children(True)] if tick % 5 == 0 else family
            peak = max(peak, sum(member.memory_info().rss for member in family))
    return peak


def sitebee(data, *arguments, env=None, accept=(0,)):
    return run(SITEBEE, "--data", data, *arguments, env=env, accept=accept)


def until_searchable(data, *arguments):
    """For a command that changes the index: its cost up to the first commit, and up to its end."""
    manifest, ended = Path(data, "index", "manifest"), threading.Event()

    def first_commit(before):
        while not ended.wait(0.003) and manifest.stat().st_mtime_ns == before:
            pass
        return time.perf_counter()

    with ThreadPoolExecutor(1) as watcher:
        committed = watcher.submit(first_commit, manifest.stat().st_mtime_ns)
        try:
            cost = sitebee(data, *arguments)
        finally:
            ended.set()
    return cost._replace(seconds=cost.seconds - max(cost.ended_at - committed.result(), 0)), cost


def median_seconds(action, repeats=5):
    return statistics.median(action().seconds for _ in range(repeats))


def milliseconds(call, repeats=40):
    """The median, after a first call. Each call is given another number."""

    def timed(number):
        started = time.perf_counter()
        call(number)
        return 1000 * (time.perf_counter() - started)

    call(repeats)
    return statistics.median(map(timed, range(repeats)))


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


@contextmanager
def running(data, *arguments, env=None, kill=False):
    """`kill` does not let it finish its work."""
    command = [SITEBEE, "--data", data, *arguments]
    with subprocess.Popen(command, env=os.environ | (env or {}), stdout=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            for member in [psutil.Process(process.pid), *psutil.Process(process.pid).children(True)] if kill else ():
                with suppress(psutil.Error):
                    member.kill()
            process.terminate()


@contextmanager
def serving(data, *arguments, env=None, kill=False):
    """Yields the URL of `sitebee serve`, and a client for it that raises on an error."""
    port, env = free_port(), {"SITEBEE_REQUESTS_PER_MINUTE": "0"} | (env or {})
    url, hooks = f"http://127.0.0.1:{port}", {"response": [lambda reply: reply.is_error and reply.raise_for_status()]}
    with (
        running(data, "serve", "--port", str(port), *arguments, env=env, kill=kill),
        httpx.Client(base_url=url, trust_env=False, timeout=60, event_hooks=hooks) as client,
    ):
        wait_for_port(port)
        yield url, client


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


def cost_table(columns):
    """Each column holds a Cost, or milliseconds, for each job."""

    def cell(cost):
        if isinstance(cost, float):
            return f"{cost:.1f} ms"
        return f"{cost.seconds:.1f} s" + (f", {cost.megabytes:.0f} MB" if cost.megabytes else "")

    jobs = next(iter(columns.values()))
    table(["", *columns], ([job, *(cell(column[job]) for column in columns.values())] for job in jobs))
