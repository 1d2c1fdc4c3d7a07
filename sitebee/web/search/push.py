"""The part of the JSON API that changes the index. It answers only when the request is safe in the store."""

import hmac
import json
import threading
from collections.abc import Callable
from typing import Annotated, Any

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from sitebee import api
from sitebee.crawler.report import Report
from sitebee.indexing.store.collections import find_collection
from sitebee.indexing.store.refreshes import RefreshRequest, enqueue, requests_for
from sitebee.settings import InputError
from sitebee.web.backend import backend_of
from sitebee.web.search.api import json_response

LARGEST_BODY = 10 * 2**20
MOST_URLS = 10_000
_LONGEST_ECHO = 4096
# Each push has worker processes of its own, and they would only wait for each other at the index.
_one_push_at_a_time = threading.Lock()


class Urls(msgspec.Struct):
    urls: Annotated[list[str], msgspec.Meta(min_length=1, max_length=MOST_URLS)]


class RefusedUrl(msgspec.Struct):
    url: str
    error: str


class Accepted(msgspec.Struct):
    accepted: list[str]
    refused: list[RefusedUrl]


class Pushed(msgspec.Struct):
    ok: bool
    indexed: int
    added: int
    changed: int
    removed: int
    skipped: dict[str, int]
    problems: list[str]
    notes: list[str]


async def refresh(request: Request) -> Response:
    """Have pages of registered sites read now, whether they have changed, are new or are gone."""
    urls, backend = _urls(await _body(request)), backend_of(request)

    def accept() -> Accepted:
        answer, requests = Accepted([], []), list[RefreshRequest]()
        with backend.store().read() as db:
            for url in dict.fromkeys(urls):
                try:
                    requests += requests_for(db, url)
                    answer.accepted.append(_text(url))
                except InputError as error:
                    answer.refused.append(RefusedUrl(_text(url), str(error)))
        if not requests:
            raise HTTPException(400, f"{answer.refused[0].url} was refused: {answer.refused[0].error}.")
        enqueue(backend.store(), requests)
        return answer

    return json_response(await run_in_threadpool(accept), 202)


async def add_records(request: Request) -> Response:
    """Add records to a collection, or replace those with the same URLs. A bad one is named, and the rest go in."""
    if not isinstance(records := await _body(request), list):
        raise HTTPException(400, "The body must be a list of records, even for one record.")
    name, base_url = request.path_params["name"], request.query_params.get("base_url")
    return await _push(lambda: api.add_records(name, records, base_url=base_url, data=backend_of(request).options))


async def remove_records(request: Request) -> Response:
    """Delete records from a collection."""
    urls, backend = _urls(await _body(request)), backend_of(request)
    name, base_url = request.path_params["name"], request.query_params.get("base_url")

    def remove() -> Report:
        try:
            find_collection(backend.store(), name)
        except InputError as error:
            raise HTTPException(404, _text(str(error))) from None
        return api.remove_records(name, urls, base_url=base_url, data=backend.options)

    return await _push(remove)


async def _push(work: Callable[[], Report]) -> Response:
    def in_turn() -> Report:
        with _one_push_at_a_time:
            return work()

    try:
        report = await run_in_threadpool(in_turn)
    except InputError as error:
        raise HTTPException(400, _text(str(error))) from None
    counts = report.indexed, report.added, report.changed, report.removed, report.skipped
    return json_response(Pushed(report.ok, *counts, list(map(_text, report.problems)), list(map(_text, report.notes))))


async def _body(request: Request) -> Any:
    """Nothing is read from a client without the token."""
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    sent, expected = token.strip().encode("latin-1"), backend_of(request).options.api_token.encode()
    if not (scheme.lower() == "bearer" and hmac.compare_digest(sent, expected)):
        raise HTTPException(401, "Send the API token as `Authorization: Bearer TOKEN`.", {"WWW-Authenticate": "Bearer"})
    too_large = HTTPException(413, f"A body may have {LARGEST_BODY >> 20} MiB. Send it in several parts.")
    length = request.headers.get("content-length", "")
    if length.isdecimal() and (len(length) > 18 or int(length) > LARGEST_BODY):
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > LARGEST_BODY:
            raise too_large
    try:
        # Unlike msgspec, it takes half a surrogate pair or a NaN, so that these cost at most their own record.
        return await run_in_threadpool(json.loads, body)
    except (ValueError, RecursionError) as error:
        raise HTTPException(400, f"The body is not JSON: {error}.") from None


def _urls(body: object) -> list[str]:
    try:
        return msgspec.convert(body, Urls).urls
    except (msgspec.ValidationError, UnicodeError):
        raise HTTPException(400, f'The body must be like {{"urls": [...]}}, with 1 to {MOST_URLS:,} URLs.') from None


def _text(given: str) -> str:
    return given[:_LONGEST_ECHO].encode(errors="replace").decode()
