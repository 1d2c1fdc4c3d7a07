"""What the Link and Refresh headers say, which HTML says with <link> and <meta>. Any kind of file may have them."""

import re
from functools import partial
from typing import NamedTuple

from sitebee.crawler.fetch.answer import Answer
from sitebee.indexing.extract.refresh import PROMPT_REFRESH, parse_refresh
from sitebee.indexing.urls import resolve

_MOST_LINKS = 1000
# RFC 8288. A quoted parameter may hold commas and angle brackets.
_LINK = re.compile(r"""<([^<>]*+)>((?:[^,"<]++|"(?:[^"\\]|\\.)*+")*+)""")
_PARAMETER = re.compile(r""";\s*+([\w*-]++)\s*+=\s*+(?:"((?:[^"\\]|\\.)*+)"|([^;\s]*))""")


class HeaderLinks(NamedTuple):
    canonical: str
    related: list[str]  # to follow, the canonical among them
    moved_to: str  # as good as a redirect


def header_links(answer: Answer) -> HeaderLinks:
    canonical, related, moved_to = "", [], ""
    header = b",".join(answer.headers("Link")).decode("utf-8", "replace")
    for target, rest in _LINK.findall(header)[:_MOST_LINKS]:
        parameters = {name.lower(): quoted or bare for name, quoted, bare in reversed(_PARAMETER.findall(rest))}
        relations = set(parameters.get("rel", "").lower().split())
        is_related = relations & {"canonical", "next"} or ("alternate" in relations and "hreflang" in parameters)
        # With an anchor, the link is about something other than this page.
        if is_related and "anchor" not in parameters and (url := resolve(answer.url, target)):
            related.append(url)
            canonical = canonical or (url if "canonical" in relations else "")
    delay, url = parse_refresh(answer.header("Refresh"), partial(resolve, answer.url))
    if url and url != resolve(answer.url, ""):
        related.append(url)
        moved_to = url if delay <= PROMPT_REFRESH else ""
    return HeaderLinks(canonical, related, moved_to)
