"""Headers on every response, who a request comes from, and limits on forms."""

import ipaddress
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Final

from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sitebee.indexing.urls.identity import normalize, split_origin
from sitebee.settings.options import Options

# Keys that are added to a request's scope.
PEER: Final = "sitebee.peer"  # the other end of the connection, which is the proxy if there is one
ADMISSION = "sitebee.admission"
Explain = Callable[[Request, Exception], Awaitable[Response]]

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    # A query does not travel on to the site of a hit.
    (b"referrer-policy", b"same-origin"),
]
# A page's policy is fixed when it loads, and later hits may be from any site. So panel_cards checks pictures' hosts.
_SEARCH_PAGE_HEADERS = [
    (name, value.replace(b"img-src 'self'", b"img-src 'self' https: http:")) for name, value in _HEADERS
]
_LARGEST_FORM = 16_384  # bytes


class SecurityHeaders:
    """Also opens the API and /mcp, and nothing else, to the allowed origins."""

    def __init__(self, app: ASGIApp, options: Options) -> None:
        self._app = app
        self._staff_origins = _origins(options.staff_origins)
        opened = partial(CORSMiddleware, app, allow_methods=["GET", "POST"], expose_headers=["Retry-After"])
        self._api = opened(_origins(options.allowed_origins))
        self._staff_api = opened(self._staff_origins, allow_credentials=True)
        # MCP's headers differ by its version and by the tool.
        self._mcp = opened(_origins(options.allowed_origins) + self._staff_origins, allow_headers=["*"])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *(_SEARCH_PAGE_HEADERS if path == "/" else _HEADERS)]
            await send(message)

        app, path = self._app, local_path(scope) if scope["type"] == "http" else ""
        if path == "/mcp":
            app = self._mcp
        elif path.startswith("/api/"):
            is_staff_origin = self._staff_origins and Request(scope).headers.get("origin") in self._staff_origins
            app = self._staff_api if is_staff_origin else self._api
        await app(scope, receive, send_with_headers)


def local_path(scope: Scope) -> str:
    """The path below wherever the app is mounted."""
    path: str = scope["path"]
    root = scope.get("root_path", "")
    return path[len(root) :] if path.startswith(f"{root}/") else path


def visitor_address(request: Request) -> str:
    return request.client.host if request.client else ""


def subscriber(address: str) -> str:
    """One IPv6 subscriber has a whole /64 to take addresses from."""
    if ":" not in address:
        return address
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or parsed.packed[:8].hex())


def trusted_proxy(request: Request, options: Options) -> str:
    """The address of the one that made the connection, if any did."""
    peer: str = request.scope.get(PEER, visitor_address(request))
    for proxy in options.trusted_proxies:
        with suppress(ValueError):  # such as "*": not everyone may vouch for a request
            if ipaddress.ip_address(peer) in ipaddress.ip_network(proxy):
                return peer
    return ""


def admission(request: Request) -> str:
    """How `StaffGate` knew the request for staff's: by "password" or by "header". Empty for any other visitor."""
    return str(request.scope.get(ADMISSION, ""))


def is_from_own_page(request: Request, options: Options) -> bool:
    """True as well for a client that is no browser: it has nobody's cookies or address to borrow."""
    headers = request.headers
    if site := headers.get("sec-fetch-site"):
        return site in ("same-origin", "none")
    # Over plain HTTP, browsers send only Origin.
    origin = headers.get("origin")
    return origin is None or origin.partition("://")[2] == headers.get("host") or origin == _origin(options.public_url)


def is_from_staff_origin(request: Request, options: Options) -> bool:
    return is_from_own_page(request, options) or request.headers.get("origin") in _origins(options.staff_origins)


def is_from_allowed_origin(request: Request, options: Options) -> bool:
    if is_from_staff_origin(request, options):
        return True
    origin = request.headers.get("origin")
    return origin is not None and not {origin, "*"}.isdisjoint(_origins(options.allowed_origins))


async def posted_form(request: Request, options: Options, *, room: int = 1) -> dict[str, str]:
    """`room` is how many times as large as a visitor's form it may be."""
    if not is_from_own_page(request, options):
        raise HTTPException(403, "This form was sent from another site.")
    length = request.headers.get("content-length", "")
    if not length.isdecimal():
        raise HTTPException(411, "A form needs a Content-Length.")
    if len(length) > 9 or int(length) > room * _LARGEST_FORM:
        raise HTTPException(413, "This form is too large.")
    try:
        async with request.form(max_files=0, max_fields=room * 20) as form:
            return {name: str(value).encode(errors="replace").decode() for name, value in form.items()}
    except ValueError:
        raise HTTPException(400, "This form cannot be read.") from None


def _origins(given: Iterable[str]) -> list[str]:
    return [_origin(origin) or origin for origin in given]


def _origin(url: str) -> str | None:
    """As a browser spells it."""
    normal = normalize(url)
    return normal and split_origin(normal)[0]
