"""Query-string parameters. Their checks and the OpenAPI document both come from these types."""

from collections.abc import Iterable
from typing import Annotated, Literal, TypeVar

import msgspec
from msgspec import Meta
from starlette.requests import Request

from sitebee.indexing.page.fields import SINGLE, VERSION
from sitebee.search.errors import BadRequest
from sitebee.search.half_typed import SearchBox, Searched
from sitebee.search.query.parser import MAX_QUERY_LENGTH
from sitebee.search.results import ALL_FACET_VALUES
from sitebee.search.searcher import MAX_LIMIT, MAX_WHOLE_FACETS, Searcher
from sitebee.settings.options import describe

DEEPEST_HIT = 10_000
NAMED_FILTERS = (*SINGLE, VERSION)  # each has a parameter of its own
_LANGUAGE_TAG = "^([A-Za-z]{2,3}([-_][A-Za-z0-9]{1,8}){0,5})?$"
_REPEATED = ("filter", "all_values")

QueryText = Annotated[str, Meta(max_length=MAX_QUERY_LENGTH, description="The query.")]
ListLength = Annotated[int, Meta(ge=1, le=20, description="How many to return at most.")]
FilterList = Annotated[
    tuple[Annotated[str, Meta(max_length=500)], ...],
    Meta(
        max_length=50,
        description="name:value, for any field or for path, or a range like price:10..50. Repeat it for more.",
    ),
]


def filters_in(entries: Iterable[str]) -> dict[str, list[str]]:
    """From texts like name:value."""
    chosen: dict[str, list[str]] = {}
    for name, _, value in (entry.partition(":") for entry in entries):
        chosen.setdefault(name, []).append(value)
    return chosen


class FilterParameters(msgspec.Struct, frozen=True):
    site: Annotated[str, Meta(max_length=500, description="Only this host, or host and path.")] = ""
    language: Annotated[str, Meta(pattern=_LANGUAGE_TAG, description="Only this language.", examples=["zh"])] = ""
    type: Annotated[str, Meta(pattern="^[a-z]{0,10}$", description="Only this type.", examples=["pdf"])] = ""
    version: Annotated[str, Meta(max_length=200, description="Only this version.")] = ""
    filter: FilterList = ()

    def __post_init__(self) -> None:
        if not all(all(entry.partition(":")) for entry in self.filter):
            raise ValueError("Write each filter as name:value")
        # Pages go by their language alone, so zh-CN is zh.
        msgspec.structs.force_setattr(self, "language", self.language.lower().replace("_", "-").partition("-")[0])

    @property
    def filters(self) -> dict[str, list[str]]:
        return filters_in(
            [*(f"{name}:{value}" for name in NAMED_FILTERS if (value := getattr(self, name))), *self.filter]
        )


class SearchParameters(FilterParameters, frozen=True):
    q: QueryText = ""
    limit: Annotated[int, Meta(ge=1, le=MAX_LIMIT, description="Hits on a page.")] = 10
    page: Annotated[int, Meta(ge=1, le=DEEPEST_HIT, description=f"Paging ends at hit {DEEPEST_HIT}.")] = 1
    sort: Annotated[
        str, Meta(max_length=200, description="relevance, date, or a field of numbers or dates: price, or -price.")
    ] = "relevance"
    facets: Annotated[bool, Meta(description="Count hits by each field.")] = False
    all_values: Annotated[
        tuple[Annotated[str, Meta(max_length=200)], ...],
        Meta(max_length=MAX_WHOLE_FACETS, description=f"A field whose facet gives up to {ALL_FACET_VALUES} values."),
    ] = ()
    typing: Annotated[bool, Meta(description="The last word may be unfinished. The search is not counted.")] = False

    def __post_init__(self) -> None:
        if self.page * self.limit > DEEPEST_HIT:
            raise ValueError(f"Paging ends at hit {DEEPEST_HIT:,}")
        super().__post_init__()

    def find(self, searcher: Searcher, *, is_entered: bool = False, visitors_language: str = "") -> Searched:
        view: dict[str, object] = {"limit": self.limit, "page": self.page, "sort": self.sort, "facets": self.facets}
        view |= {"prefer_language": visitors_language, "all_values": self.all_values}
        box = SearchBox(searcher.search, searcher.complete, self.filters, view)
        return (box.typing if self.typing else box.entered if is_entered else box.whole)(self.q)


class CountParameters(SearchParameters, frozen=True):
    event: Annotated[Literal["rest", "click"], Meta(description="What the visitor did.")] = "rest"


class DialogParameters(msgspec.Struct, frozen=True):
    dialog: bool = False
    opened_on: str = ""  # the URL of the page, whose version and language are then searched


class SuggestParameters(FilterParameters, frozen=True):
    q: QueryText = ""
    limit: ListLength = 8
    format: Annotated[
        Literal["json", "opensearch"], Meta(description="opensearch gives a browser's [query, [suggestions]].")
    ] = "json"


class PopularParameters(FilterParameters, frozen=True):
    limit: ListLength = 10


Parameters = TypeVar("Parameters", bound=msgspec.Struct)


def read_parameters(request: Request, kind: type[Parameters]) -> Parameters:
    """An empty value, as a form sends for a field left blank, counts as not given."""
    given = {name: text for name, text in request.query_params.items() if text}
    lists = {name: [*filter(None, request.query_params.getlist(name))] for name in _REPEATED}
    try:
        return msgspec.convert(given | lists, kind, strict=False)
    except msgspec.ValidationError as error:
        raise BadRequest(f"Bad parameter: {describe(error, kind)}.") from None
