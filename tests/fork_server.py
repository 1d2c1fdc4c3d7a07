"""Python processes that are forked from a server with the libraries loaded. Imports are most of a small run's cost.

Each is a process of its own, with the arguments, streams, folder and environment that it was given. Its parent is the
server, though, so a test of start-up, signals or a family of processes starts the real program.
"""

import atexit
import fcntl
import gc
import os
import pickle
import re
import runpy
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import traceback
import warnings
from contextlib import contextmanager, suppress
from importlib import import_module
from itertools import chain, filterfalse
from pathlib import Path
from pkgutil import walk_packages
from types import SimpleNamespace
from unittest import mock

BIN = Path(sys.executable).parent
_SCRIPTS = [str(BIN / "sitebee"), str(BIN / "scrapy")]
_WORKERS = [
    "sitebee.indexing.extract.extractor",
    "sitebee.indexing.engines.whoosh.building",
    "sitebee.indexing.engines.opensearch.documents",
]
# With all their modules. Whatever is left out is still imported by the process that needs it.
_PACKAGES = [
    "scrapy.commands",
    "sitebee.cli",
    "sitebee.crawler",
    "sitebee.indexing",
    "sitebee.reports",
    "sitebee.search",
]
# A fork has only one thread, and ONNX Runtime starts another as it loads.
_LEFT_OUT = re.compile(r"\.(browser|meaning\.(bert|layout|model)|migrations|serving)\b")
_MODULES = [
    "itemadapter",
    "jieba",
    "opencc",
    "psycopg",
    "pymorphy3",
    "scrapy.cmdline",
    "scrapy.downloadermiddlewares.httpcache",
    "scrapy.extensions.closespider",
    "scrapy.extensions.feedexport",
    "scrapy.pqueues",
    "scrapy.squeues",
    "sitebee.api",
    "sqlalchemy.dialects.postgresql",
]
# Python, or a library as it loads, has read these in the server already.
_READ_AT_START = re.compile(r"PYTHON|LC_|LANG|TZ$|TMPDIR$|SSL_|HF_")
_server = None


class Popen(subprocess.Popen):
    """Starts a real process for whatever a fork could not do in just the same way."""

    _channel = None

    def _execute_child(self, args, executable, preexec_fn, close_fds, pass_fds, cwd, env, *rest):
        _, _, shell, *pipes, _, gid, groups, uid, umask, new_session, group = rest
        stdin, _, _, stdout, _, stderr = pipes
        is_plain = not any([executable, preexec_fn, shell, new_session]) and gid is groups is uid is None and umask < 0
        command, variables = list(map(os.fsdecode, args)), dict(os.environ if env is None else env)
        if not (is_plain and _can_fork(command, variables)):
            return super()._execute_child(args, executable, preexec_fn, close_fds, pass_fds, cwd, env, *rest)
        files = {number: number if given == -1 else given for number, given in enumerate([stdin, stdout, stderr])}
        files |= {number: number for number in pass_fds}
        self._channel = socket.socket(socket.AF_UNIX)
        self._channel.connect(_server.address)
        socket.send_fds(self._channel, [b"."], list(files.values()))
        self._channel.sendall(pickle.dumps((command, list(files), Path(cwd or "").absolute(), variables, group)))
        self.pid = self._receive()
        return self._close_pipe_fds(*pipes)

    def poll(self):
        with suppress(subprocess.TimeoutExpired):
            return self.wait(0)

    def wait(self, timeout=None):
        if self._channel and self.returncode is None:
            self._channel.settimeout(None if timeout is None else max(timeout, 0))
            try:
                self.returncode = self._receive()
            except (TimeoutError, BlockingIOError):
                raise subprocess.TimeoutExpired(self.args, timeout) from None
            self._channel.close()
        return super().wait(timeout)

    def _receive(self):
        number = self._channel.recv(4)
        assert number, "The fork server has ended."
        return int.from_bytes(number, signed=True)


def _can_fork(command, variables):
    if not _server or _fixed_at_start(variables) != _server.fixed:
        return False
    if command[:2] == [sys.executable, "-c"]:
        return "serve_parent()" in command[2] or not {*command[3:4]}.isdisjoint(_WORKERS)
    return command[0] in _SCRIPTS


def _fixed_at_start(variables):
    return os.geteuid(), {name: value for name, value in variables.items() if _READ_AT_START.match(name)}


@contextmanager
def _forking(address):
    """The product's own workers, and the crawls of its Python calls, are forked too."""
    global _server
    _server = SimpleNamespace(address=address, fixed=_fixed_at_start(os.environ))
    module = SimpleNamespace(**vars(subprocess) | {"Popen": Popen})
    with (
        mock.patch("sitebee.indexing.runtime.workers.subprocess", module),
        mock.patch("sitebee.crawler.runner.subprocess", module),
    ):
        yield
    _server = None


@contextmanager
def running():
    if sys.platform != "linux":  # macOS's own libraries do not survive a fork
        yield
        return
    with tempfile.TemporaryDirectory(prefix="sitebee-forks-") as folder:
        address = f"{folder}/socket"
        with socket.create_server(address, family=socket.AF_UNIX) as listener:
            # With -P, this folder does not go on the import path. Python sets its streams up for pipes.
            server = subprocess.Popen(
                [sys.executable, "-P", __file__, str(listener.fileno())],
                pass_fds=[listener.fileno()],
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
                **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE),
            )
        with server, _forking(address):
            yield


def _serve(listener):
    """Until its input ends. It tells each caller the id of the new process, and later its exit status."""
    ended, on_end = socket.socketpair()
    on_end.setblocking(False)
    signal.set_wakeup_fd(on_end.fileno())
    signal.signal(signal.SIGCHLD, lambda *_: None)
    channels = {}
    while sys.stdin not in (ready := select.select([sys.stdin, listener, ended], [], [])[0]):
        if ended in ready:
            ended.recv(4096)
            while channels and (child := os.waitpid(-1, os.WNOHANG))[0]:
                with channels.pop(child[0]) as channel:
                    _send(channel, os.waitstatus_to_exitcode(child[1]))
        if listener in ready:
            channel, _ = listener.accept()
            _, files, *_ = socket.recv_fds(channel, 1, 16)
            with channel.makefile("rb") as incoming:
                request = pickle.load(incoming)
            if not (pid := os.fork()):
                signal.set_wakeup_fd(-1)
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                for each in (listener, ended, on_end, channel, *channels.values()):
                    each.close()
                _become(files, *request)
            channels[pid] = channel
            _send(channel, pid)
            for file in files:
                os.close(file)


def _send(channel, number):
    with suppress(OSError):  # the caller may have been killed
        channel.sendall(number.to_bytes(4, signed=True))


def _become(files, command, numbers, folder, variables, group):
    status = 1
    try:
        # By way of higher numbers, since a file may have arrived under the number that another is to have.
        moved = [fcntl.fcntl(file, fcntl.F_DUPFD, max(*files, *numbers) + 1) for file in files]
        for file in files:
            os.close(file)
        for file, number in zip(moved, numbers, strict=True):
            os.dup2(file, number)
            os.close(file)
        if group != -1:
            os.setpgid(0, group)
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(variables)
        status = _run(command)
        # As Python ends, short of freeing every module.
        threading._shutdown()
        atexit._run_exitfuncs()
        sys.stdout.flush()
        sys.stderr.flush()
    except BaseException:
        status = 1
        traceback.print_exc()
    finally:
        os._exit(status)


def _run(command):
    try:
        if command[0] == sys.executable:
            sys.argv = ["-c", *command[3:]]
            exec(command[2], {"__name__": "__main__"})
        else:
            sys.argv = command
            sys.path.insert(0, str(BIN))
            runpy.run_path(command[0], run_name="__main__")
    except SystemExit as end:
        if isinstance(end.code, int | None):
            return end.code or 0
        print(end.code, file=sys.stderr)
        return 1
    return 0


def _preload():
    gc.disable()
    with warnings.catch_warnings(action="ignore"):
        found = (each.name for name in _PACKAGES for each in walk_packages(import_module(name).__path__, f"{name}."))
        for name in chain(_MODULES, filterfalse(_LEFT_OUT.search, found)):
            import_module(name)
    gc.freeze()
    gc.enable()


if __name__ == "__main__":
    _preload()
    listener = socket.socket(fileno=int(sys.argv[1]))
    with _forking(listener.getsockname()):
        _serve(listener)
