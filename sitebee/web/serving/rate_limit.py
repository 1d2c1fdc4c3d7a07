"""The limit on each visitor's requests. It is kept in memory, so that a flood costs the store nothing."""

import math
import time
from multiprocessing.sharedctypes import RawArray

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from sitebee.indexing.runtime.packing import hash64
from sitebee.settings.options import Options
from sitebee.web.serving.security import Explain, local_path, subscriber, visitor_address

MOST_VISITORS = 50_000
_PLACES = 8
# Every page of a site loads the dialog's script, and the page that explains a refusal needs its style sheet.
_UNLIMITED = ("/healthz", "/embed.js", "/static/")
_MINUTE = 60 * 10**9  # nanoseconds


class TooManyRequests(HTTPException):
    def __init__(self, seconds: float) -> None:
        super().__init__(429, "Too many requests. Try again shortly.", {"Retry-After": str(math.ceil(seconds))})


class Allowances:
    """A token bucket for each visitor. It holds a minute's requests, and refills evenly.

    The buckets are in memory that worker processes share. They take no lock, which one that is killed would keep, so
    two requests in the same microsecond may count as one.
    """

    def __init__(self, per_minute: int) -> None:
        self._cost = _MINUTE // per_minute
        self._visitors, self._full_at = RawArray("q", MOST_VISITORS), RawArray("q", MOST_VISITORS)

    def take(self, address: str, now: int) -> float:
        """Use up one request at a time in nanoseconds, and return 0. If none is left, the seconds until one is."""
        place = self._place(hash64(subscriber(address).encode(errors="replace")))
        full_at: int = max(self._full_at[place], now)
        wait = max(full_at + self._cost - now - _MINUTE, 0)
        if not wait:
            self._full_at[place] = full_at + self._cost
        return wait / 10**9

    def _place(self, visitor: int) -> int:
        """A visitor has a few possible places. A newcomer takes that of whoever has used the least."""
        first = visitor % (len(self._visitors) - _PLACES)
        holders: list[int] = self._visitors[first : first + _PLACES]
        if visitor in holders:
            return first + holders.index(visitor)
        place = min(range(first, first + _PLACES), key=self._full_at.__getitem__)
        self._visitors[place], self._full_at[place] = visitor, 0
        return place


def allowances_for(options: Options) -> Allowances | None:
    return Allowances(options.requests_per_minute) if options.requests_per_minute else None


class RateGate:
    def __init__(self, app: ASGIApp, allowances: Allowances, explain: Explain) -> None:
        self._app, self._allowances, self._explain = app, allowances, explain

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if scope["type"] == "http" and not local_path(scope).startswith(_UNLIMITED):
            request = Request(scope)
            if wait := self._allowances.take(visitor_address(request), time.monotonic_ns()):
                answer = await self._explain(request, TooManyRequests(wait))
        await answer(scope, receive, send)
