"""The MCP tools over HTTP. The SDK is an extra, and slow to load, so the first request loads it."""

import asyncio
import logging
from collections.abc import Callable
from contextvars import ContextVar
from importlib.util import find_spec
from typing import TYPE_CHECKING, TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import Receive, Scope, Send

from sitebee.search.errors import BadRequest
from sitebee.settings import SitebeeError
from sitebee.web.backend import UNAVAILABLE, Backend
from sitebee.web.serving.rate_limit import TooManyRequests
from sitebee.web.serving.security import is_from_allowed_origin

if TYPE_CHECKING:
    from mcp.server import MCPServer

_LARGEST_REQUEST = 65_536  # bytes
_request: ContextVar[Request] = ContextVar("request")
T = TypeVar("T")

logger = logging.getLogger(__name__)


class McpEndpoint:
    """Keeps no sessions, so any node can answer any request."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._server: MCPServer | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        if not is_from_allowed_origin(request, self._backend.options):
            raise HTTPException(403, "This origin is not among allowed_origins.")
        server = self._server = self._server or await asyncio.to_thread(self._load)
        from mcp.server.transport_security import TransportSecuritySettings

        # A mounted app has no lifespan in which to run the SDK's manager, so each request runs a new one.
        server.streamable_http_app(
            stateless_http=True,
            json_response=True,
            max_request_body_size=_LARGEST_REQUEST,
            # The origin is checked above, and the host by `HostGate`.
            transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        )
        manager = server.session_manager
        _request.set(request)
        async with manager.run():
            await manager.handle_request(scope, receive, send)

    def _load(self) -> "MCPServer":
        if not find_spec("mcp"):
            raise HTTPException(404, "This server was installed without sitebee's `mcp` extra.")
        from sitebee.mcp import create_server

        return create_server(self._backend.searcher, self._run)

    async def _run(self, work: Callable[[], T]) -> T:
        try:
            return await self._backend.in_assistant_thread(_request.get(), work)
        except TooManyRequests as error:
            raise SitebeeError(error.detail) from None
        except ClientDisconnect:
            raise SitebeeError("The client has gone.") from None
        except BadRequest:
            raise
        except SitebeeError as error:
            # The message names folders and servers.
            logger.warning("%s", error)
            raise SitebeeError(UNAVAILABLE) from None
