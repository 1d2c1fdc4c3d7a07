"""/sign-in, for staff; and the sign-in form that /admin shares with it."""

from contextlib import suppress
from urllib.parse import urlencode

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from sitebee.indexing.engines import IndexUnavailable
from sitebee.web.auth.sessions import LOCK_OUT_SECONDS, OWNER, STAFF, LockedOut, Role
from sitebee.web.backend import backend_of
from sitebee.web.rendering import render
from sitebee.web.search import search_page
from sitebee.web.serving.security import admission, posted_form, visitor_address
from sitebee.web.wording import owners_wording


async def search_or_sign_in(request: Request) -> Response:
    """The search page, unless all that there is to search is for staff."""
    backend = backend_of(request)
    with suppress(IndexUnavailable):  # the search page explains it
        if not admission(request) and await backend.in_search_thread(request, lambda: backend.searcher.page_count) == 0:
            return form(request, STAFF, status=401 if backend.options.staff_password else 403)
    return await search_page.show(request)


async def show(request: Request) -> Response:
    return form(request, STAFF, status=200)


async def act(request: Request) -> Response:
    backend = backend_of(request)
    fields = await posted_form(request, backend.options)
    if fields.get("action") == "sign_out":
        return await run_in_threadpool(sign_out, request, STAFF, "./")
    return await run_in_threadpool(sign_in, request, STAFF, fields.get("password", ""), f"./{_search(request)}")


def sign_in(request: Request, role: Role, secret: str, destination: str) -> Response:
    backend = backend_of(request)
    try:
        session = role.sign_in(backend.store(), secret, visitor_address(request))
    except LockedOut:
        response = form(request, role, "locked_out", 429)
        response.headers["Retry-After"] = str(LOCK_OUT_SECONDS)
        return response
    if not session:
        return form(request, role, "wrong_token" if role is OWNER else "wrong_password")
    response = RedirectResponse(destination, 303)
    role.set_cookie(response, request, backend.options, session)
    return response


def sign_out(request: Request, role: Role, destination: str) -> Response:
    backend, response = backend_of(request), RedirectResponse(destination, 303)
    role.sign_out(backend.store(), role.session_of(request))
    role.set_cookie(response, request, backend.options, "")
    return response


def form(request: Request, role: Role, problem: str = "", status: int = 401) -> Response:
    return private_page(
        request, "sign_in.html", status, for_owner=role is OWNER, problem=problem, kept=_search(request)
    )


def private_page(request: Request, template: str, status: int, **values: object) -> Response:
    response = render(request, template, status, "text/html", **{"say": owners_wording(request)} | values)
    response.headers["Cache-Control"] = "no-store"
    return response


def _search(request: Request) -> str:
    """The query string with which the visitor came, or of the search that they left, to go on with afterwards."""
    _, mark, left = request.headers.get("referer", "").partition("/?q=")
    parameters = request.query_params or QueryParams(mark and f"q={left}")
    return f"?{urlencode(parameters.multi_items())}" if parameters else ""
