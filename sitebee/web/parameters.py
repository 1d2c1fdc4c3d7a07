"""Query-string parameters. Their checks and the OpenAPI document both come from these types."""

from typing import Annotated, Literal, TypeVar

import msgspec
from msgspec import Meta
from starlette.requests import Request

from sitebee.search.query.parser import MAX_QUERY_LENGTH
from sitebee.search.searcher import MAX_LIMIT, BadRequest
from sitebee.settings.options import describe

DEEPEST_HIT = 10_000

QueryText = Annotated[str, Meta(max_length=MAX_QUERY_LENGTH, description="The query.")]
ListLength = Annotated[int, Meta(ge=1, le=20, description="How many to return at most.")]


class SearchParameters(msgspec.Struct, frozen=True):
    q: QueryText = ""
    limit: Annotated[int, Meta(ge=1, le=MAX_LIMIT, description="Hits on a page.")] = 10
    page: Annotated[int, Meta(ge=1, le=DEEPEST_HIT, description=f"Paging ends at hit {DEEPEST_HIT}.")] = 1
    site: Annotated[str, Meta(max_length=500, description="Only this host, or host and path.")] = ""
    language: Annotated[str, Meta(pattern="^([a-z]{2,3})?$", description="Only this language, such as zh.")] = ""
    type: Annotated[str, Meta(pattern="^[a-z]{0,10}$", description="Only this type, such as pdf.")] = ""
    sort: Literal["relevance", "date"] = "relevance"
    facets: Annotated[bool, Meta(description="Count hits by site, language and type.")] = False
    typing: Annotated[bool, Meta(description="The last word may be unfinished. The search is not counted.")] = False

    def __post_init__(self) -> None:
        if self.page * self.limit > DEEPEST_HIT:
            raise ValueError(f"Paging ends at hit {DEEPEST_HIT:,}")


class SuggestParameters(msgspec.Struct, frozen=True):
    q: QueryText = ""
    limit: ListLength = 8
    format: Annotated[
        Literal["json", "opensearch"], Meta(description="opensearch gives a browser's [query, [suggestions]].")
    ] = "json"


class PopularParameters(msgspec.Struct, frozen=True):
    limit: ListLength = 10


Parameters = TypeVar("Parameters", bound=msgspec.Struct)


def read_parameters(request: Request, kind: type[Parameters]) -> Parameters:
    """An empty value, as a form sends for a field left blank, counts as not given."""
    try:
        return msgspec.convert({name: text for name, text in request.query_params.items() if text}, kind, strict=False)
    except msgspec.ValidationError as error:
        raise BadRequest(f"Bad parameter: {describe(error)}.") from None
