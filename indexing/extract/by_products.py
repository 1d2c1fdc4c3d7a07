"""Recognising what generators write beside the content. Light to import."""

import re
from collections.abc import Iterator

from sitebee.indexing.extract.conventions import BY_PRODUCTS, ByProduct

_PATHS = [(re.compile(f"/({kind.name})(?:{kind.rest})$"), kind) for kind in BY_PRODUCTS]
_NAMES = rf"(?:{'|'.join(kind.name for kind in BY_PRODUCTS)})(?![\w-])"
_NAME_IN_PATH, _NAME_IN_PATTERN = re.compile(f"/{_NAMES}"), re.compile(f"(?:^|[/*]){_NAMES}")


def naming_by_products(include: tuple[str, ...]) -> tuple[str, ...]:
    """The include patterns that spell out a by-product's name. One that merely matches it, like *.html, does not."""
    return tuple(filter(_NAME_IN_PATTERN.search, include))


def suspected(url: str, wanted: tuple[str, ...]) -> Iterator[ByProduct]:
    """What a page could be, going by its URL, unless one of the `wanted` patterns names it."""
    path = url.partition("?")[0]
    if _NAME_IN_PATH.search(path):
        for pattern, kind in _PATHS:
            if (found := pattern.search(path)) and not any(found[1] in include for include in wanted):
                yield kind._replace(name=found[1])


def explanation(kind: ByProduct) -> str:
    return f"{kind.what}; to index it with the rest, use --include {kind.name} --include /"
