"""The names by which the search may be reached.

Any site can point its own name at our address (DNS rebinding), and its scripts then pass for ours in the browser of
someone on the intranet. They can forge X-Forwarded-For and the like, but not Host.
"""

import ipaddress
import re
import socket
from functools import cache
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from sitebee.indexing.urls.identity import normalize
from sitebee.settings.options import Options
from sitebee.web.serving.security import Explain, local_path, trusted_proxy

# Nobody can register a name below these: RFC 6761, 6762 and 8375, and ICANN's domain for private use.
_PRIVATE_DOMAINS = (".localhost", ".local", ".home.arpa", ".internal")
# A load balancer checks health under any name, and the page that explains a refusal needs its style sheet.
_FOR_ANY_HOST = ("/healthz", "/static/")
_HOST = re.compile(r"(?:\[[\da-f:.]+\]|(?P<name>[\w.-]*?)\.?)(?::\d*)?", re.ASCII)
_ADVICE = "This search does not answer to that host name. Its owner can add the name to allowed_hosts."


class HostGate:
    def __init__(self, app: ASGIApp, options: Options, explain: Explain) -> None:
        self._app, self._options, self._explain = app, options, explain
        self._allows_any = "*" in options.allowed_hosts
        exact = [f"http://{name}" for name in options.allowed_hosts if not name.startswith("*")]
        wild = [f"http://{name[2:]}" for name in options.allowed_hosts if name.startswith("*.")]
        self._names = set(map(_name_in, [options.public_url, *exact]))
        self._domains = (*_PRIVATE_DOMAINS, *(f".{_name_in(url)}" for url in wild))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if scope["type"] == "http" and not (self._allows_any or local_path(scope).startswith(_FOR_ANY_HOST)):
            request = Request(scope)
            if not (await self._is_ours(request.headers.get("host", "")) or self._is_named_by_proxy(request)):
                answer = await self._explain(request, HTTPException(403, _ADVICE))
        await answer(scope, receive, send)

    async def _is_ours(self, host: str) -> bool:
        if not (found := _HOST.fullmatch(host.lower())):
            return False
        # Public DNS has no name without a dot, such as a container's or an nginx upstream's.
        if "." not in (name := found["name"] or "") or name in self._names or name.endswith(self._domains):
            return True
        try:
            return bool(ipaddress.IPv4Address(name))
        except ValueError:
            return name in await run_in_threadpool(_machine_names)

    def _is_named_by_proxy(self, request: Request) -> bool:
        """A proxy on another machine calls this one what it likes. From this machine, it could be a browser."""
        headers = request.headers
        # MCP wants each Origin checked, and one that only repeats an unknown Host has not been.
        if local_path(request.scope) == "/mcp" and headers.get("origin", "").partition("://")[2] == headers["host"]:
            return False
        return trusted_proxy(request, self._options) not in ("", "127.0.0.1", "::1")


def _name_in(url: str) -> str:
    """As a browser spells it."""
    return (urlsplit(normalize(url) or "").hostname or "").removesuffix(".")


@cache
def _machine_names() -> set[str]:
    """It may wait for DNS."""
    return {socket.gethostname().lower(), socket.getfqdn().lower()}
