"""How soon, and how many at once: for each host, and for each address that hosts share.

A host's pause also holds between processes. They book their turns, so that a busy one cannot shut another out.
"""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from weakref import WeakValueDictionary

from sitebee.indexing.extract.dates import parse_date
from sitebee.indexing.store.host_turns import Turns

_PAUSE_PER_LATENCY = 1.5
_LONGEST_OWN_PAUSE = 30.0  # one that we choose, rather than one that the site asks for
_MOST_TURNS_AHEAD = 100  # more than that, and the clock has been set back

SharedTurns = Callable[[], AbstractContextManager[Turns]]


class TooLongToWait(Exception):
    def __init__(self, seconds: float, asked_by: str) -> None:
        self.seconds, self.asked_by = seconds, asked_by


class HostThrottle:
    """The pause runs from when a response began. Only then is it certain that the request had arrived."""

    def __init__(self, delay: float, connections: int, max_wait: float, shared: SharedTurns | None = None) -> None:
        self._shared = shared
        self.crawl_delay = 0.0
        self.held_until = 0.0  # by Retry-After
        self._delay, self._max_wait = delay, max_wait
        self._last = self._backed_off_at = -math.inf
        self._latency = self._back_off = 0.0
        self._connections, self._turn = asyncio.Semaphore(connections), asyncio.Lock()

    @property
    def pause(self) -> float:
        slowing = min(self._latency * _PAUSE_PER_LATENCY, _LONGEST_OWN_PAUSE) if self._delay else 0
        return max(self._delay, self.crawl_delay, slowing, self._back_off)

    async def enter(self, address: asyncio.Semaphore) -> None:
        """Wait until a request may be sent. `leave` must follow."""
        await self._connections.acquire()
        try:
            async with self._turn:
                is_booked, others = False, 0.0
                while True:
                    if (wait := max(self._wait(), others)) > 0:
                        await asyncio.sleep(wait)
                        others = 0
                        continue
                    await address.acquire()
                    # While we queued for the address, another response may have asked for a wait.
                    if max(self._last + self.pause, self.held_until) <= time.monotonic():
                        try:
                            others, is_booked = self._wait_for_others(is_booked=is_booked), True
                        except BaseException:
                            address.release()
                            raise
                        if others <= 0:
                            self._last = time.monotonic()
                            return
                    address.release()
        except BaseException:
            self._connections.release()
            raise

    def leave(self, address: asyncio.Semaphore, sent: float, answered: float, *, overloaded: bool) -> None:
        self._last = max(self._last, answered)
        # Quick to slow down, slow to speed up.
        self._latency = max(answered - sent, (answered - sent + self._latency) / 2)
        if not overloaded:
            self._back_off = self._back_off / 2 if self._back_off > 0.1 else 0
        elif sent > self._backed_off_at:
            self._back_off = min(max(2 * self._back_off, 2 * self._delay, 0.5), _LONGEST_OWN_PAUSE)
            self._backed_off_at = answered
        address.release()
        self._connections.release()
        held = self.held_until - time.monotonic()
        if self._shared and (self._own_pause or held > 0):
            with self._shared() as turns:
                turns.last = max(turns.last, answered - time.monotonic())
                # A longer wait defers the site, and is stored with it.
                turns.free = max(turns.free, turns.last + self._own_pause, held if held <= self._max_wait else 0)

    @property
    def _own_pause(self) -> float:
        """What the owner or the site has asked for."""
        return max(self._delay, self.crawl_delay)

    def _wait_for_others(self, *, is_booked: bool) -> float:
        """Takes the host's turn if it has come, and otherwise books one. Returns the seconds until then."""
        pause = self._own_pause
        # With no pause of its own, a process only looks once for one that another has learnt of.
        if self._shared is None or not (pause or self._last == -math.inf):
            return 0
        with self._shared() as turns:
            if turns.last > 1 or max(turns.free, turns.booked) > self._max_wait + _MOST_TURNS_AHEAD * pause + 1:
                turns.last, turns.free, turns.booked = -pause, 0, 0
            wait = max(turns.last + pause, turns.free)
            if not is_booked:
                wait = max(wait, turns.booked)
                turns.booked = max(wait, 0) + pause
            if wait <= 0:
                turns.last, turns.free = 0, pause
            return wait

    def hold(self, seconds: float) -> None:
        self.held_until = max(self.held_until, time.monotonic() + seconds)

    def _wait(self) -> float:
        now = time.monotonic()
        if self.crawl_delay > max(self._max_wait, self._delay):
            raise TooLongToWait(self.crawl_delay, "Crawl-delay")
        if self.held_until - now > self._max_wait:
            raise TooLongToWait(self.held_until - now, "Retry-After")
        return max(self._last + self.pause, self.held_until) - now


class Throttle:
    """Remembers a host while a site uses it, and for as long after as its pause lasts."""

    def __init__(self, delay: float, connections: int, per_address: int, max_wait: float) -> None:
        self.delay, self.connections = delay, connections
        self._per_address, self.max_wait = max(per_address, connections), max_wait
        self._hosts: WeakValueDictionary[str, HostThrottle] = WeakValueDictionary()
        self._addresses: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    def host(self, name: str, shared: SharedTurns | None = None) -> HostThrottle:
        return self._hosts.setdefault(name, HostThrottle(self.delay, self.connections, self.max_wait, shared))

    def address(self, address: str) -> asyncio.Semaphore:
        return self._addresses.setdefault(address, asyncio.Semaphore(self._per_address))

    @staticmethod
    def retire(host: HostThrottle) -> None:
        lasting = max(host.pause, host.held_until - time.monotonic())
        asyncio.get_running_loop().call_later(min(lasting, 86_400), id, host)


def retry_after(value: str, server_date: str = "") -> float:
    """Seconds that a Retry-After header asks for; 0 if it makes no sense. A date goes by the server's clock."""
    try:
        seconds = float(value)
    except ValueError:
        then, now = parse_date(value), parse_date(server_date)
        seconds = then.timestamp() - (now.timestamp() if now else time.time()) if then else 0
    return min(seconds, 10 * 365 * 86_400) if seconds > 0 else 0
