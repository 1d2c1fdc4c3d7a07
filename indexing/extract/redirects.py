"""Pages that send their reader on to another."""

import re
from itertools import chain

from sitebee.indexing.document import Document
from sitebee.indexing.extract.page import Page
from sitebee.indexing.extract.refresh import parse_refresh
from sitebee.indexing.extract.shells import Fallback
from sitebee.indexing.extract.tree import attribute
from sitebee.indexing.urls import LinkResolver

_NOTICE = re.compile(r"redirect|has moved|moved to|перенаправ|重定向", re.IGNORECASE)
_SCRIPTED = re.compile(r"""location(?:\.href\s*=|\s*=|\.(?:replace|assign)\()\s*["']([^"']+)""")
_LONGEST_STUB_TEXT = 300


def stub_target(document: Document, page: Page, fallbacks: list[Fallback], link_to: LinkResolver) -> str:
    """Where a page leads that only says "Redirecting", and leaves the move to a script."""
    if len(document.text) > _LONGEST_STUB_TEXT or not _NOTICE.search(f"{document.title} {document.text}"):
        return ""
    metas = (meta for _, markup in fallbacks for meta in markup.select("meta[http-equiv=refresh i]"))
    refreshes = (parse_refresh(attribute(meta, "content"), link_to)[1] for meta in metas)
    moves = (link_to(move[1]) for script in page.tags["script"] if (move := _SCRIPTED.search(script.text)))
    return next((target for target in chain(refreshes, moves) if target and target != document.url), "")
