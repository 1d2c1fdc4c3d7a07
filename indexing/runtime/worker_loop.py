"""The life of a worker process. It imports little, since every run waits for it to start."""

import pickle
import resource
import signal
import socket
import sys
from contextlib import suppress
from importlib import import_module

from sitebee.indexing.runtime.collector import collect_seldom


def serve(module_name: str, descriptor: int, seconds: int, memory: int) -> None:
    """The alarm has no handler, so it ends the process even inside a C parser."""
    if memory and sys.platform == "linux":  # elsewhere the limit is refused, or counts other things
        with suppress(ValueError):  # a tighter limit is already in force
            resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    collect_seldom()
    with suppress(Exception):  # each job will meet it again, and report it
        import_module(module_name)
    with socket.socket(fileno=descriptor) as channel, channel.makefile("rb", 2**16) as incoming:
        while length := int.from_bytes(incoming.read(8)):
            name, arguments = pickle.loads(incoming.read(length))
            signal.alarm(seconds)
            try:
                function = getattr(import_module(module_name), name)
                answer = pickle.dumps((True, function(*arguments)), pickle.HIGHEST_PROTOCOL)
            except Exception as error:
                answer = pickle.dumps((False, str(error) or type(error).__name__))
            signal.alarm(0)
            del arguments
            channel.sendall(len(answer).to_bytes(8) + answer)
