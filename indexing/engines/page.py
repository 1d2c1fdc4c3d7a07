"""A page on its way from the store to an engine."""

from typing import NamedTuple

import msgspec


class PageSize(NamedTuple):
    id: int
    size: int
    private: bool


class IndexPage(msgspec.Struct, gc=False):
    id: int
    site_id: int
    url: str
    title: str
    language: str = ""
    type: str = "html"
    day: int = 0
    depth: int = 1
    link_share: int = 0
    digest: int = 0
    authority: int | None = None
    link_texts: str | None = None
    copy_of: int | None = None
    content: bytes | None = None
    template: frozenset[str] = frozenset()
