"""Real PostgreSQL, OpenSearch and nginx on loopback, for tests and benchmarks.

python -m tests.servers install    fetch OpenSearch from conda-forge (needs micromamba and Java 17)
python -m tests.servers run        start the two databases, print their variables, and wait for Ctrl-C
"""

import fcntl
import getpass
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

OPENSEARCH_PACKAGE = "opensearch=2.19.1"
# Outside the home directory, where the user "nobody" can read it.
OPENSEARCH_PREFIX = Path("/var/tmp/sitebee-opensearch")
OPENSEARCH_HOME = OPENSEARCH_PREFIX / "libexec" / "opensearch"
# No server runs as root.
_AS_USER = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.geteuid() == 0 else {}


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


def postgres_programs():
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    return found[-1] and Path(found[-1]).parent


def has_opensearch():
    return (OPENSEARCH_HOME / "plugins").is_dir() and shutil.which("java")


def install_opensearch():
    if not (OPENSEARCH_HOME / "plugins").is_dir():
        # The package asks for a JDK that conda-forge lacks on Arm, so it is installed alone, by its address.
        search = ["micromamba", "search", "--json", "--override-channels", "-c", "conda-forge", OPENSEARCH_PACKAGE]
        address = json.loads(subprocess.check_output(search))["result"]["pkgs"][0]["url"]
        subprocess.run(["micromamba", "create", "-qy", "-p", OPENSEARCH_PREFIX, address], check=True)
        (OPENSEARCH_HOME / "plugins").mkdir(exist_ok=True)


@contextmanager
def _scratch():
    with tempfile.TemporaryDirectory(prefix="sitebee-server-") as folder:
        shutil.chown(folder, _AS_USER.get("user", getpass.getuser()))
        yield Path(folder)


@contextmanager
def _running(command, folder, stop=signal.SIGKILL, env=None):
    with (folder / "log").open("w") as log:
        options = {"cwd": folder, "stdout": log, "stderr": log, "env": os.environ | (env or {})}
        with subprocess.Popen(command, **options, **_AS_USER) as process:
            try:
                yield process
            finally:
                process.send_signal(stop)


def _wait_until(is_ready, folder, seconds=180):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError):
            if is_ready():
                return
        time.sleep(0.2)
    raise TimeoutError((folder / "log").read_text()[-3000:])


@contextmanager
def postgres(*, brief=True):
    """Yields a function that makes an empty database and returns its URL. A `brief` one need not survive a crash."""
    programs, port = postgres_programs(), str(free_port())
    with _scratch() as folder:
        setup = [programs / "initdb", "-D", "db", "-U", "sitebee", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"]
        subprocess.run(setup, cwd=folder, check=True, capture_output=True, **_AS_USER)
        client = ["-h", "127.0.0.1", "-p", port, "-U", "sitebee"]
        careless = ["--fsync=off", "--autovacuum=off", "--wal-level=minimal", "--max-wal-senders=0"] * brief
        with _running(
            [programs / "postgres", "-D", "db", *client[:4], "-k", folder, *careless], folder, signal.SIGQUIT
        ):
            _wait_until(lambda: subprocess.run([programs / "pg_isready", "-q", *client]).returncode == 0, folder)

            def new_database():
                name = f"db{time.monotonic_ns()}"
                subprocess.run([programs / "createdb", *client, name], check=True)
                return f"postgresql://sitebee@127.0.0.1:{port}/{name}"

            yield new_database


@contextmanager
def nginx(locations, certificate, files=None):
    """Serves these `location` blocks over TLS, with a trustme certificate. Yields its origin."""
    port = free_port()
    with _scratch() as folder:
        certificate.private_key_and_cert_chain_pem.write_to_path(folder / "tls.pem")
        scratch = " ".join(f"{kind}_temp_path tmp;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        tls = f"listen 127.0.0.1:{port} ssl; ssl_certificate tls.pem; ssl_certificate_key tls.pem;"
        server = f"http {{ access_log off; {scratch} server {{ {tls} {locations} }} }}"
        for name, text in {"nginx.conf": f"daemon off; pid pid; events {{}} {server}", **(files or {})}.items():
            (folder / name).write_text(text)
        command = [nginx_program(), "-p", folder, "-c", folder / "nginx.conf", "-e", "stderr"]
        with _running(command, folder, signal.SIGTERM):
            _wait_until(lambda: not socket.create_connection(("127.0.0.1", port)).close(), folder, 30)
            yield f"https://127.0.0.1:{port}"


def nginx_program():
    return shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")


def ask(url, method="GET", body=None):
    request = urllib.request.Request(url, body and json.dumps(body).encode(), {"Content-Type": "application/json"})
    request.method = method
    with urllib.request.urlopen(request, timeout=90) as answer:
        return json.load(answer)


@contextmanager
def opensearch(nodes=1, *, brief=True):
    """Yields each node's URL and process. The first is the cluster manager. A `brief` one is not worth optimising."""
    ports = [(free_port(), free_port()) for _ in range(nodes)]
    with ExitStack() as stack:
        started = []
        for number, (http, transport) in enumerate(ports):
            folder = stack.enter_context(_scratch())
            subprocess.run(["cp", "-r", OPENSEARCH_HOME / "config", folder], check=True, **_AS_USER)
            settings = {
                "node.name": f"node{number}",
                "node.roles": ["data"] if number else ["data", "cluster_manager"],
                "network.host": "127.0.0.1",
                "http.port": http,
                "transport.port": transport,
                "discovery.seed_hosts": [f"127.0.0.1:{ports[0][1]}"],
                "cluster.initial_cluster_manager_nodes": ["node0"],
                "cluster.routing.allocation.disk.threshold_enabled": False,
                # It counts garbage too, so on a small heap it refuses searches after a large load.
                "indices.breaker.total.use_real_memory": False,
                "path.data": str(folder / "data"),
                "path.logs": str(folder / "logs"),
            }
            (folder / "config" / "opensearch.yml").write_text(json.dumps(settings))
            # As shipped, Java logs into the installation, which the server's user cannot write to.
            java_options = folder / "config" / "jvm.options"
            java_options.write_text(re.sub(r".*logs/.*", "", java_options.read_text()))
            env = {
                "OPENSEARCH_JAVA_HOME": str(Path(shutil.which("java")).resolve().parent.parent),
                "OPENSEARCH_PATH_CONF": str(folder / "config"),
                "OPENSEARCH_JAVA_OPTS": "-Xms512m -Xmx512m" + " -XX:TieredStopAtLevel=1 -XX:-AlwaysPreTouch" * brief,
            }
            process = stack.enter_context(_running([OPENSEARCH_HOME / "bin" / "opensearch"], folder, env=env))
            started.append((f"http://127.0.0.1:{http}", process))
        _wait_until(
            lambda: all(ask(f"{url}/_cluster/health")["number_of_nodes"] == nodes for url, _ in started), folder
        )
        yield started


@contextmanager
def shared_opensearch(folder):
    """Yields the URL of one node for all processes that name this folder. The first runs it until the last is done."""
    address = folder / "opensearch.url"
    with ExitStack() as stack:
        turn, users = (stack.enter_context((folder / f"opensearch.{name}").open("w")) for name in ("turn", "users"))
        fcntl.flock(turn, fcntl.LOCK_EX)
        fcntl.flock(users, fcntl.LOCK_SH)
        if not address.exists():
            [(url, _)] = stack.enter_context(opensearch())
            address.write_text(url)
            stack.callback(address.unlink)
            stack.callback(fcntl.flock, users, fcntl.LOCK_EX)
        fcntl.flock(turn, fcntl.LOCK_UN)
        yield address.read_text()


if __name__ == "__main__":
    if sys.argv[1:] == ["install"]:
        install_opensearch()
    elif sys.argv[1:] == ["run"]:
        with postgres(brief=False) as new_database, opensearch() as [(url, _)], suppress(KeyboardInterrupt):
            print(f"export SITEBEE_DATABASE_URL={new_database()} SITEBEE_OPENSEARCH_URL={url}", flush=True)
            signal.pause()
    else:
        sys.exit(__doc__)
