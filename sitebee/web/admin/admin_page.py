"""/admin: the owner's page. `dashboard` and `site_page` gather what it shows, and `actions` makes its changes."""

from base64 import urlsafe_b64decode, urlsafe_b64encode

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from sitebee.indexing.store.schema import sites
from sitebee.reports.status import site_statuses
from sitebee.web.admin.actions import decide
from sitebee.web.admin.dashboard import AdminParameters, dashboard, when
from sitebee.web.admin.explanations import explanations_in
from sitebee.web.admin.notices import Asked, Form, Notice, Question
from sitebee.web.admin.site_page import site_page
from sitebee.web.auth import sessions, sign_in_page
from sitebee.web.auth.sessions import OWNER
from sitebee.web.backend import backend_of
from sitebee.web.search.parameters import read_parameters
from sitebee.web.serving.security import posted_form
from sitebee.web.wording import language_of

# It carries a notice over the redirect that keeps a reload from deciding again.
_NOTICE_COOKIE, _NOTICE_SECONDS = "sitebee_notice", 60
_LONGEST_IN_A_NOTICE = 200  # characters
_FORM_ROOM = 16  # a site's options may hold thousands of patterns


def show(request: Request) -> Response:
    if not OWNER.is_signed_in(backend_of(request).store(), OWNER.session_of(request)):
        return sign_in_page.form(request, OWNER)
    if request.method == "HEAD":  # the page's script asks whether the sign-in has lasted
        return Response(status_code=204, headers={"Cache-Control": "no-store"})
    if read_parameters(request, AdminParameters).live:
        return _page(request, None, {})
    response = _page(request, _carried_notice(request), {})
    if _NOTICE_COOKIE in request.cookies:
        _carry(response, request, "")
    return response


async def act(request: Request) -> Response:
    return await run_in_threadpool(
        _act, request, await posted_form(request, backend_of(request).options, room=_FORM_ROOM)
    )


def _act(request: Request, form: Form) -> Response:
    store, session = backend_of(request).store(), OWNER.session_of(request)
    asked = read_parameters(request, AdminParameters)
    back = asked.link()
    if "token" in form:
        return sign_in_page.sign_in(request, OWNER, form["token"], back)
    if not OWNER.is_signed_in(store, session):
        return sign_in_page.form(request, OWNER, "session_ended")
    if not sessions.is_same_secret(form.get("form_token", ""), sessions.form_token(session)):
        return _page(request, Notice("problem", "stale_form", sequel="nothing_changed", status=403), form)
    if form.get("action") == "sign_out":
        return sign_in_page.sign_out(request, OWNER, "admin")
    notice = decide(Asked(backend_of(request), form, asked.filter))
    if isinstance(notice, Question) or notice.kind != "done":
        return _page(request, notice, form)
    texts = {name: _shortened(getattr(notice, name)) for name in ("subject", "detail")}
    packed = urlsafe_b64encode(msgspec.json.encode(msgspec.structs.replace(notice, **texts)))
    response = RedirectResponse("admin" if form["action"] == "remove_site" else back, 303)
    _carry(response, request, packed.decode().rstrip("="))
    return response


def _page(request: Request, outcome: Notice | Question | None, typed: Form) -> Response:
    backend, asked = backend_of(request), read_parameters(request, AdminParameters)
    notice = None if isinstance(outcome, Question) else outcome
    if isinstance(outcome, Question):
        template, values = "question", dict[str, object](question=outcome)
    elif asked.shown != "site":
        template, values = asked.shown, dashboard(backend, asked)
    elif found := list(site_statuses(backend.store(), sites.c.id == asked.id)):
        template, values = "site", site_page(backend, asked, found[0])
    else:
        asked, notice = AdminParameters(), Notice("problem", "site_gone", status=404)
        template, values = "sites", dashboard(backend, asked)
    explain = explanations_in(language_of(request))
    shared: dict[str, object] = {
        "asked": asked,
        "notice": notice,
        "say": explain.say,
        "explain": explain,
        "when": when,
        "pace": 0,
    }
    # What was typed into a stale form is not offered again, since it would undo what has been changed since.
    shared["typed"] = {} if notice and notice.message == "options_stale" else typed
    shared["form_token"] = sessions.form_token(OWNER.session_of(request))
    status = notice.status if notice else 200
    return sign_in_page.private_page(request, f"admin/{template}.html", status, **shared | values)


def _carry(response: Response, request: Request, packed: str) -> None:
    sessions.set_cookie(response, request, backend_of(request).options, _NOTICE_COOKIE, packed, _NOTICE_SECONDS)


def _carried_notice(request: Request) -> Notice | None:
    try:
        notice = msgspec.json.decode(urlsafe_b64decode(request.cookies.get(_NOTICE_COOKIE, "") + "=="), type=Notice)
        for message in filter(None, (notice.message, notice.sequel)):
            explanations_in(language_of(request)).say(f"notice_{message}", subject="", detail="")
    except (ValueError, KeyError):
        return None
    is_refusal = notice.kind != "done" or notice.status != 200 or notice.option or notice.reason
    return notice if notice.message and not is_refusal else None


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_IN_A_NOTICE else f"{text[:_LONGEST_IN_A_NOTICE]}…"
