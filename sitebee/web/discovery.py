"""Descriptions of the app for programs: OpenAPI, OpenSearch for browsers, and robots.txt."""

from functools import cache
from typing import Any
from urllib.parse import quote, urlsplit

import msgspec
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from sitebee.search.results import Results
from sitebee.settings import VERSION
from sitebee.web import api
from sitebee.web.backend import backend_of
from sitebee.web.parameters import CountParameters, PopularParameters, SearchParameters, SuggestParameters
from sitebee.web.rendering import render

_OPERATIONS = (
    ("get", "/api/search", api.search, SearchParameters, Results),
    ("get", "/api/suggest", api.suggest, SuggestParameters, api.Completions),
    ("get", "/api/popular", api.popular, PopularParameters, api.Popular),
    ("post", "/api/count", api.count, CountParameters, None),
    ("get", "/healthz", api.health, None, api.Health),
)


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
    kinds = [api.Problem, *(answer for *_, answer in _OPERATIONS if answer)]
    references, schemas = msgspec.json.schema_components(kinds, ref_template="#/components/schemas/{name}")
    bodies = {kind: {"application/json": {"schema": schema}} for kind, schema in zip(kinds, references, strict=True)}
    paths = {}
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
    return {
        "openapi": "3.1.0",
        "info": {"title": "sitebee", "version": VERSION},
        "servers": [{"url": "."}],
        "paths": paths,
        "components": {"schemas": schemas},
    }
