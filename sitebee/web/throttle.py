"""The limit on each visitor's requests. It is kept in memory, so that a flood costs the store nothing."""

import math
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from sitebee.web.security import local_path, visitor_address
from sitebee.web.visitors import subscriber

MOST_VISITORS = 50_000
# Every page of a site loads the dialog's script, and the page that explains a refusal needs its style sheet.
_UNLIMITED = ("/healthz", "/embed.js", "/static/")
_MINUTE = 60 * 10**9  # nanoseconds


class TooManyRequests(HTTPException):
    def __init__(self, seconds: float) -> None:
        super().__init__(429, "Too many requests. Try again shortly.", {"Retry-After": str(math.ceil(seconds))})


class Allowances:
    """A token bucket for each visitor. It holds a minute's requests, and refills evenly."""

    def __init__(self, per_minute: int) -> None:
        self._cost = _MINUTE // per_minute
        self._full_at: OrderedDict[int, int] = OrderedDict()  # whoever was seen last is at the end

    def take(self, address: str, now: int) -> float:
        """Use up one request at a time in nanoseconds, and return 0. If none is left, the seconds until one is."""
        visitor = hash(subscriber(address))
        full_at = max(self._full_at.pop(visitor, now), now)
        wait = max(full_at + self._cost - now - _MINUTE, 0)
        self._full_at[visitor] = full_at if wait else full_at + self._cost
        if len(self._full_at) > MOST_VISITORS:
            self._full_at.popitem(last=False)
        return wait / 10**9


class Throttle:
    def __init__(
        self, app: ASGIApp, per_minute: int, explain: Callable[[Request, Exception], Awaitable[Response]]
    ) -> None:
        self._app, self._allowances, self._explain = app, Allowances(per_minute), explain

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if scope["type"] == "http" and not local_path(scope).startswith(_UNLIMITED):
            request = Request(scope)
            if wait := self._allowances.take(visitor_address(request), time.monotonic_ns()):
                answer = await self._explain(request, TooManyRequests(wait))
        await answer(scope, receive, send)
