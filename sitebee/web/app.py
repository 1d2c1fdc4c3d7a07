"""The routes, and what becomes of errors."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from sitebee.search.errors import BadRange, BadRequest
from sitebee.settings import SitebeeError
from sitebee.settings.options import Options, options_for
from sitebee.web import assets
from sitebee.web.admin import admin_page, submit_page
from sitebee.web.auth import sign_in_page
from sitebee.web.auth.staff import StaffGate
from sitebee.web.backend import UNAVAILABLE, Backend
from sitebee.web.rendering import render
from sitebee.web.search import api, discovery, push, search_page
from sitebee.web.search.assistants import McpEndpoint
from sitebee.web.serving.draining import Draining
from sitebee.web.serving.hosts import HostGate
from sitebee.web.serving.rate_limit import Allowances, RateGate, TooManyRequests, allowances_for
from sitebee.web.serving.security import SecurityHeaders, local_path

logger = logging.getLogger(__name__)


def create_app(data: str | os.PathLike[str] | Options | None = None) -> Starlette:
    """Takes a data directory or options; with neither, the configured ones. The app can be mounted at any path."""
    options = options_for(data)
    return build_app(options, allowances_for(options))


def build_app(options: Options, allowances: Allowances | None) -> Starlette:
    """Several processes may be given the same `allowances`."""
    backend = Backend(options)
    has_staff = bool(options.staff_password or options.staff_header)

    # Every page sits directly under the root, so that relative links are right under any prefix.
    routes = [
        Route("/api/search", api.search),
        Route("/", sign_in_page.search_or_sign_in if has_staff else search_page.show),
        Route("/api/panel", search_page.show_panel),
        Route("/api/suggest", api.suggest),
        Route("/api/popular", api.popular),
        Route("/api/count", api.count, methods=["POST"]),
        Route("/mcp", McpEndpoint(backend), methods=["POST"]),
        Route("/healthz", api.health),
        Route("/static/{name}", assets.static),
        Route("/embed.js", assets.embed_script),
        Route("/openapi.json", discovery.openapi),
        Route("/opensearch.xml", discovery.opensearch),
        Route("/robots.txt", discovery.robots),
    ]
    if options.submissions_per_day:
        routes += [Route("/submit", submit_page.show), Route("/submit", submit_page.propose, methods=["POST"])]
    if options.staff_password:
        routes += [Route("/sign-in", sign_in_page.show), Route("/sign-in", sign_in_page.act, methods=["POST"])]
    if options.api_token:
        draining = [Middleware(Draining)]
        routes += [
            Route("/api/refresh", push.refresh, methods=["POST"], middleware=draining),
            Route("/api/records/{name}", push.add_records, methods=["POST"], middleware=draining),
            Route("/api/records/{name}", push.remove_records, methods=["DELETE"], middleware=draining),
        ]
    if options.admin_token:
        routes += [Route("/admin", admin_page.show), Route("/admin", admin_page.act, methods=["POST"])]

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        # A mounted app is told of neither start nor end, so nothing may depend on this.
        yield
        await asyncio.to_thread(backend.close)

    middleware = [Middleware(SecurityHeaders, options), Middleware(HostGate, options, _explain)]
    if allowances:
        middleware.append(Middleware(RateGate, allowances, _explain))
    if has_staff:
        middleware.append(Middleware(StaffGate, options, backend.store, _explain))
    app = Starlette(
        routes=routes,
        middleware=middleware,
        exception_handlers=dict.fromkeys((HTTPException, SitebeeError, ClientDisconnect), _explain),
        lifespan=lifespan,
    )
    app.router.redirect_slashes = False  # such a redirect would lose a proxy's prefix
    app.state.backend = backend
    return app


async def _explain(request: Request, error: Exception) -> Response:
    headers: dict[str, str] = {}
    if isinstance(error, HTTPException):
        status, detail, headers = error.status_code, error.detail, dict(error.headers or {})
    elif isinstance(error, BadRequest | ClientDisconnect):
        status, detail = 400, str(error)
    else:
        # The message names folders and servers, so it goes to the log and not to the visitor.
        logger.warning("%s", error)
        status, detail, headers = 503, UNAVAILABLE, {"Retry-After": "10"}
    path = local_path(request.scope)
    if path.startswith("/api/") or path in ("/healthz", "/mcp"):
        response = api.json_response(api.Problem(detail), status)
    else:
        root = "../" * (path.count("/") - 1) or "./"
        is_throttled = isinstance(error, TooManyRequests)
        query = request.query_params.get("q", "") if isinstance(error, BadRange) else ""
        response = render(
            request, "error.html", status, root=root, code=status, detail=detail, is_throttled=is_throttled, query=query
        )
    response.headers.update(headers)
    return response
