"""Descriptions of the app for programs: OpenAPI, OpenSearch for browsers, and robots.txt."""

from functools import cache
from typing import Any
from urllib.parse import quote, urlsplit

import msgspec
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from sitebee.search.results import Results
from sitebee.settings import VERSION
from sitebee.web.backend import backend_of
from sitebee.web.rendering import render
from sitebee.web.search import api, push
from sitebee.web.search.parameters import CountParameters, PopularParameters, SearchParameters, SuggestParameters

_OPERATIONS = (
    ("get", "/api/search", api.search, SearchParameters, Results),
    ("get", "/api/suggest", api.suggest, SuggestParameters, api.Completions),
    ("get", "/api/popular", api.popular, PopularParameters, api.Popular),
    ("post", "/api/count", api.count, CountParameters, None),
    ("get", "/healthz", api.health, None, api.Health),
)
# With the body that each takes, and the status and body of its answer.
_PUSH_OPERATIONS = (
    ("post", "/api/refresh", push.refresh, push.Urls, "202", push.Accepted),
    ("post", "/api/records/{name}", push.add_records, list[dict[str, Any]], "200", push.Pushed),
    ("delete", "/api/records/{name}", push.remove_records, push.Urls, "200", push.Pushed),
)
_PUSH_PROBLEMS = {
    "400": "The body is wrong, or no registered site takes in any of the URLs.",
    "401": "The token is missing or wrong.",
    "404": "The server has no API token, or there is no such collection to delete from.",
    "413": f"The body is over {push.LARGEST_BODY >> 20} MiB.",
    "429": "Too many requests. See Retry-After.",
    "503": "The store or the index cannot be written.",
}
_COLLECTION_PARAMETERS = [
    {"name": "name", "in": "path", "required": True, "description": "The collection.", "schema": {"type": "string"}},
    {
        "name": "base_url",
        "in": "query",
        "description": "What relative URLs are relative to.",
        "schema": {"type": "string"},
    },
]


async def openapi(_: Request) -> Response:
    return api.json_response(_openapi_document())


async def opensearch(request: Request) -> Response:
    return render(request, "opensearch.xml", media_type="application/opensearchdescription+xml", home=_home(request))


async def robots(request: Request) -> Response:
    prefix = urlsplit(_home(request)).path
    rules = "".join(f"Disallow: {prefix}{path}\n" for path in ("?", "api/", "admin", "submit"))
    return PlainTextResponse(f"User-agent: *\n{rules}")


def _home(request: Request) -> str:
    """The search page's absolute URL."""
    asked = f"{request.scope['scheme']}://{request.headers.get('host', '')}{quote(request.scope.get('root_path', ''))}"
    return (backend_of(request).options.public_url or quote(asked, ":/[]%")).rstrip("/") + "/"


@cache
def _openapi_document() -> dict[str, Any]:
    kinds: list[Any] = [api.Problem, *(answer for *_, answer in _OPERATIONS if answer)]
    kinds += dict.fromkeys(kind for *_, body, _, answer in _PUSH_OPERATIONS for kind in (body, answer))
    references, schemas = msgspec.json.schema_components(kinds, ref_template="#/components/schemas/{name}")
    bodies = {kind: {"application/json": {"schema": schema}} for kind, schema in zip(kinds, references, strict=True)}
    paths: dict[str, dict[str, Any]] = {}
    for method, path, handler, parameters, answer in _OPERATIONS:
        success = {"200": {"description": "The answer.", "content": bodies[answer]}} if answer else None
        responses = {
            **(success or {"204": {"description": "Done."}}),
            "400": {"description": "A parameter is wrong.", "content": bodies[api.Problem]},
            "503": {"description": "There is no index, or it cannot be reached.", "content": bodies[api.Problem]},
        }
        if handler is not api.health:
            responses["429"] = {"description": "Too many requests. See Retry-After.", "content": bodies[api.Problem]}
        fields = msgspec.json.schema(parameters)["$defs"][parameters.__name__]["properties"] if parameters else {}
        paths[path] = {
            method: {
                "operationId": handler.__name__,
                "summary": handler.__doc__,
                "parameters": [
                    {"name": name, "in": "query", "description": schema.pop("description", ""), "schema": schema}
                    for name, schema in fields.items()
                ],
                "responses": responses,
            }
        }
    for method, path, handler, body, status, result in _PUSH_OPERATIONS:
        problems = {
            code: {"description": text, "content": bodies[api.Problem]} for code, text in _PUSH_PROBLEMS.items()
        }
        paths.setdefault(path, {})[method] = {
            "operationId": handler.__name__,
            "summary": handler.__doc__,
            "security": [{"token": []}],
            "parameters": _COLLECTION_PARAMETERS if "{name}" in path else [],
            "requestBody": {"required": True, "content": bodies[body]},
            "responses": {status: {"description": "It is safe in the store.", "content": bodies[result]}, **problems},
        }
    return {
        "openapi": "3.1.0",
        "info": {"title": "sitebee", "version": VERSION},
        "servers": [{"url": "."}],
        "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }
