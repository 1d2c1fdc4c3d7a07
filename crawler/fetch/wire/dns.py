"""Name lookups, and the guard that keeps addresses that strangers choose off private networks."""

import asyncio
import socket
import time
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor

from aiohttp.abc import AbstractResolver, ResolveResult
from aiohttp.helpers import is_ip_address

from sitebee.indexing.urls.identity import without_port
from sitebee.indexing.urls.ip_ranges import is_public

PRIVATE_ADDRESS = "refused: a private address"
_LOOKUPS_AT_ONCE = 200  # dead name servers each hold a thread until the system gives up
_CACHE_SIZE, _CACHE_SECONDS = 5000, 300


class PrivateAddress(OSError):
    pass


def host_name(origin: str) -> str:
    """As it is looked up."""
    return without_port(origin.partition("://")[2]).strip("[]")


def public_socket(address: tuple[int, int, int, str, tuple[object, ...]]) -> socket.socket:
    """aiohttp calls this for each connection with the very address that it is about to use."""
    family, kind, protocol, _, (host, *_) = address
    if not is_public(str(host)):
        raise PrivateAddress(0, PRIVATE_ADDRESS)
    return socket.socket(family, kind, protocol)


class Resolver(AbstractResolver):
    """The system's resolver, so that intranet names work as they do in a browser."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(_LOOKUPS_AT_ONCE, "lookup")
        self._cache: OrderedDict[str, tuple[float, list[tuple[int, str]]]] = OrderedDict()

    async def addresses(self, host: str) -> list[tuple[int, str]]:
        """Families and addresses. Raises OSError if there are none."""
        if is_ip_address(host):
            return [(socket.AF_INET6 if ":" in host else socket.AF_INET, host)]
        expires, found = self._cache.get(host, (0, []))
        if expires < time.monotonic():
            found = await asyncio.get_running_loop().run_in_executor(self._threads, _look_up, host)
            self._cache[host] = time.monotonic() + _CACHE_SECONDS, found
            if len(self._cache) > _CACHE_SIZE:
                self._cache.popitem(last=False)
        return found

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        flags = socket.AI_NUMERICHOST | socket.AI_NUMERICSERV
        return [
            ResolveResult(hostname=host, host=address, port=port, family=family, proto=0, flags=flags)
            for family, address in await self.addresses(host)
        ]

    async def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)


def _look_up(host: str) -> list[tuple[int, str]]:
    # RFC 6761 reserves these names for loopback, though not every system's resolver knows it.
    name = "localhost" if host.endswith(".localhost") else host
    return [
        (family, str(address[0])) for family, _, _, _, address in socket.getaddrinfo(name, 0, type=socket.SOCK_STREAM)
    ]
