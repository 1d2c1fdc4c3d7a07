"""The one loop that follows redirects."""

from collections.abc import Awaitable, Callable
from typing import Generic, NamedTuple, TypeVar

from sitebee.indexing.urls.identity import MAX_REDIRECTS

_MOST_RETURNS = 3  # a server may send us away for a cookie, and back

Hop = TypeVar("Hop")


class Chain(NamedTuple, Generic[Hop]):
    hops: list[Hop]
    is_loop: bool


async def follow(url: str, step: Callable[[str], Awaitable[tuple[Hop, str | None]]]) -> Chain[Hop]:
    """`step` fetches one URL. It returns what came of that, and the URL to go on to, if any."""
    asked: list[str] = []
    hops: list[Hop] = []
    while len(asked) <= MAX_REDIRECTS and asked.count(url) < _MOST_RETURNS:
        asked.append(url)
        hop, onward = await step(url)
        hops.append(hop)
        if onward is None:
            return Chain(hops, is_loop=False)
        url = onward
    return Chain(hops, is_loop=True)
