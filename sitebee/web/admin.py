"""/admin: the owner's page, and the changes that it offers."""

from typing import Annotated

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from sitebee.indexing.indexer import update_index
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.schema import sites
from sitebee.indexing.store.site_rows import ACTIVE, REJECTED, select_sites
from sitebee.indexing.store.sites import set_state
from sitebee.web import sessions
from sitebee.web.backend import backend_of
from sitebee.web.dashboard import dashboard
from sitebee.web.parameters import read_parameters
from sitebee.web.rendering import render
from sitebee.web.security import posted_form, visitor_address
from sitebee.web.wording import wording_in

COOKIE = "sitebee_admin"
_VERDICTS = {"approve": ACTIVE, "reject": REJECTED}


class AdminParameters(msgspec.Struct):
    why: Annotated[str, msgspec.Meta(max_length=4096)] = ""
    page: Annotated[int, msgspec.Meta(ge=1, le=1_000_000)] = 1


def show(request: Request) -> Response:
    store, session = backend_of(request).store(), request.cookies.get(COOKIE, "")
    if not sessions.is_signed_in(store, session):
        return _page(request, "sign_in.html", 401, is_wrong=False)
    asked = read_parameters(request, AdminParameters)
    view = dashboard(store, asked.page, asked.why)
    return _page(request, "admin.html", 200, view=view, asked=asked, form_token=sessions.form_token(session))


async def act(request: Request) -> Response:
    return await run_in_threadpool(_act, request, await posted_form(request, backend_of(request).options))


def _act(request: Request, form: dict[str, str]) -> Response:
    store, session = backend_of(request).store(), request.cookies.get(COOKIE, "")
    if "token" in form:
        if new_session := sessions.sign_in(store, form["token"], visitor_address(request)):
            return _back_with_cookie(request, new_session, sessions.SESSION_SECONDS)
        return _page(request, "sign_in.html", 401, is_wrong=True)
    if not sessions.is_signed_in(store, session):
        return _page(request, "sign_in.html", 401, is_wrong=False)
    if not sessions.is_same_secret(form.get("form_token", ""), sessions.form_token(session)):
        raise HTTPException(403, "This form is out of date. Reload the page.")
    if form.get("action") == "sign_out":
        sessions.sign_out(store, session)
        return _back_with_cookie(request, "", 0)
    _judge(store, form.get("site", ""), form.get("action", ""))
    return RedirectResponse("admin", 303)


def _judge(store: Store, site_id: str, action: str) -> None:
    if action not in _VERDICTS or not (site_id.isdecimal() and len(site_id) < 18):
        raise HTTPException(400, "Give a site's id, and approve or reject as the action.")
    with store.read() as db:
        found = select_sites(db, sites.c.id == int(site_id), sites.c.submitted)
    if not found:
        raise HTTPException(404, "There is no such submitted site.")
    site, state = found[0], _VERDICTS[action]
    if site.state != state:
        set_state(store, site, state)
        if site.state == ACTIVE:
            update_index(store)


def _back_with_cookie(request: Request, session: str, seconds: int) -> Response:
    is_secure = request.scope["scheme"] == "https" or backend_of(request).options.public_url.startswith("https:")
    response = RedirectResponse("admin", 303)
    # With no path, a browser keeps the cookie to the folder it sees us in, whatever a proxy has cut off.
    response.set_cookie(COOKIE, session, seconds, path=None, secure=is_secure, httponly=True, samesite="strict")
    return response


def _page(request: Request, template: str, status: int, **values: object) -> Response:
    response = render(request, template, status, "text/html", say=wording_in("en"), **values)
    response.headers["Cache-Control"] = "no-store"
    return response
