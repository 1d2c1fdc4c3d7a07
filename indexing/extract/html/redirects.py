"""Pages that send their reader on to another."""

import re
from collections.abc import Iterator
from itertools import chain

from sitebee.indexing.extract.html.page import ParsedPage
from sitebee.indexing.extract.html.script_shells import Fallback
from sitebee.indexing.extract.html.tree import attribute
from sitebee.indexing.extract.refresh import parse_refresh
from sitebee.indexing.page.document import Document
from sitebee.indexing.urls.identity import LinkResolver

_NOTICE = re.compile(r"redirect|has moved|moved to|перенаправ|重定向", re.IGNORECASE)
_SCRIPTED = re.compile(r"""location(?:\.href\s*=|\s*=|\.(?:replace|assign)\()\s*["']([^"']+)""")
# A script that does so before anything else, and on no condition.
_AT_ONCE = re.compile(
    r"""(?:\s|<!--|//[^\n]*+|alert\((?:"[^"]*+"|'[^']*+')\);?|(?:window|top|parent|self|document)\."""
    r"""|(?:onload\s*=|setTimeout\()\s*(?:function\s*\(\)|\(\)\s*=>)\s*\{?)*+(?=location\b)"""
)
_RELOAD = re.compile(r"location(?:\.reload\(|(?:\.href)?\s*=\s*(?:\w+\.)?location(?:\.href)?\s*(?:[;}]|$))")
_LONGEST_STUB_TEXT = 300


def stub_target(document: Document, page: ParsedPage, fallbacks: list[Fallback], link_to: LinkResolver) -> str:
    """Where a short page leads that leaves the move to a script."""
    if len(document.text) > _LONGEST_STUB_TEXT:
        return ""
    if _NOTICE.search(f"{document.title} {document.text}"):
        metas = (meta for _, markup in fallbacks for meta in markup.select("meta[http-equiv=refresh i]"))
        refreshes = [parse_refresh(attribute(meta, "content"), link_to)[1] for meta in metas]
        moves = (_SCRIPTED.search(script.text) for script in page.tags["script"])
    else:
        refreshes, moves = [], (_SCRIPTED.match(statement) for statement in _first_statements(page))
    targets = chain(refreshes, (link_to(move[1].replace("\\/", "/")) for move in moves if move))
    return next((target for target in targets if target and target != document.url), "")


def reloads_by_script(document: Document, page: ParsedPage) -> bool:
    return len(document.text) <= _LONGEST_STUB_TEXT and any(map(_RELOAD.match, _first_statements(page)))


def _first_statements(page: ParsedPage) -> Iterator[str]:
    """Those that use `location`, from that word on."""
    scripts = (script.text for script in page.tags["script"])
    return (script[start.end() :] for script in scripts if (start := _AT_ONCE.match(script)))
