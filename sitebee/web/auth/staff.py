"""Who may search private pages. A request is a visitor's unless it proves here that it is from staff."""

from collections.abc import Callable

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sitebee.indexing.store.database import Store
from sitebee.settings import SitebeeError
from sitebee.settings.options import Options
from sitebee.web.auth.sessions import STAFF, is_same_secret
from sitebee.web.serving.security import ADMISSION, Explain, is_from_staff_origin, local_path, trusted_proxy

# Every other route shows everyone the same.
_OPEN_TO_STAFF = frozenset({"/", "/sign-in", "/api/search", "/api/panel", "/api/suggest", "/api/popular", "/api/count"})


class StaffGate:
    def __init__(self, app: ASGIApp, options: Options, store: Callable[[], Store], explain: Explain) -> None:
        self._app, self._options, self._store, self._explain = app, options, store, explain
        self._header, _, value = options.staff_header.partition(":")
        self._value = value.strip()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or local_path(scope) not in _OPEN_TO_STAFF:
            await self._app(scope, receive, send)
            return
        request, answer = Request(scope), self._app
        try:
            scope[ADMISSION] = await self._admission(request)
        except SitebeeError as error:
            answer = await self._explain(request, error)

        async def send_uncached(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.add_vary_header(", ".join(filter(None, ["Cookie", self._header])))
                if scope.get(ADMISSION):
                    headers["Cache-Control"] = "private, no-store"
            await send(message)

        await answer(scope, receive, send_uncached)

    async def _admission(self, request: Request) -> str:
        # A browser sends the cookie, and a proxy adds the header, also for a script on some other site.
        is_visit = request.headers.get("sec-fetch-dest") == "document"
        if not (is_visit or is_from_staff_origin(request, self._options)):
            return ""
        if self._is_vouched_for(request):
            return "header"
        if not (self._options.staff_password and (session := STAFF.session_of(request))):
            return ""
        is_signed_in = await run_in_threadpool(lambda: STAFF.is_signed_in(self._store(), session))
        return "password" if is_signed_in else ""

    def _is_vouched_for(self, request: Request) -> bool:
        # A second value is the client's own, which the proxy failed to replace.
        values = request.headers.getlist(self._header) if self._header else []
        if len(values) != 1 or not values[0].strip() or (self._value and not is_same_secret(values[0], self._value)):
            return False
        return bool(trusted_proxy(request, self._options))
