"""/submit: propose a site, and see how it is getting on."""

from urllib.parse import urlencode

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from sitebee.indexing.text.cleaning import one_line
from sitebee.settings.site_options import SUBMITTED_SITE_LIMITS
from sitebee.web.admin.submissions import LONGEST_URL, Refusal, Refused, submission_status, submit
from sitebee.web.backend import backend_of
from sitebee.web.rendering import render
from sitebee.web.serving.security import posted_form, visitor_address
from sitebee.web.wording import owners_wording


def show(request: Request) -> Response:
    backend, url = backend_of(request), one_line(request.query_params.get("url", ""))
    try:
        submission = submission_status(backend.store(), backend.searcher, url) if url else None
    except Refused as refused:
        return _refusal(request, url, refused.reason)
    return _page(request, 200, url, submission=submission, is_duplicate="known" in request.query_params)


async def propose(request: Request) -> Response:
    backend = backend_of(request)
    url = one_line((await posted_form(request, backend.options)).get("url", ""))
    try:
        is_new = await run_in_threadpool(lambda: submit(backend.store(), url, visitor_address(request)))
    except Refused as refused:
        return _refusal(request, url, refused.reason)
    return RedirectResponse(f"submit?{urlencode({'url': url})}{'' if is_new else '&known=1'}", 303)


def _refusal(request: Request, url: str, reason: Refusal) -> Response:
    is_busy = reason in (Refusal.TOO_MANY, Refusal.QUEUE_FULL)
    response = _page(request, 429 if is_busy else 400, url, refusal=reason)
    if is_busy:
        response.headers["Retry-After"] = "3600"
    return response


def _page(request: Request, status: int, url: str, **values: object) -> Response:
    values = {"submission": None, "refusal": None, "is_duplicate": False, "say": owners_wording(request)} | values
    return render(
        request, "submit.html", status, "text/html", url=url[:LONGEST_URL], limits=SUBMITTED_SITE_LIMITS, **values
    )
