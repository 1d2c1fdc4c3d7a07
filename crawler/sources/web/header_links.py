"""What the Link and Refresh headers say, which HTML says with <link> and <meta>. Any kind of file may have them."""

import re
from typing import NamedTuple

from sitebee.crawler.fetch.answer import Answer
from sitebee.indexing.urls import resolve

_PROMPT_REFRESH = 10  # seconds; a slower refresh is a link on a page meant to be read
_MOST_LINKS = 1000
# RFC 8288. A quoted parameter may hold commas and angle brackets.
_LINK = re.compile(r"""<([^<>]*+)>((?:[^,"<]++|"(?:[^"\\]|\\.)*+")*+)""")
_PARAMETER = re.compile(r""";\s*+([\w*-]++)\s*+=\s*+(?:"((?:[^"\\]|\\.)*+)"|([^;\s]*))""")
_REFRESH = re.compile(r"""\s*+(?=[\d.])(\d{0,9}+)[\d.]*+(?:\s*+[;,]|\s)\s*+(?:url\s*=\s*)?+['"]?([^'"]+)""", re.I)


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
    refresh = _REFRESH.match(answer.header("Refresh"))
    if refresh and (url := resolve(answer.url, refresh[2])) and url != resolve(answer.url, ""):
        related.append(url)
        moved_to = url if int(refresh[1] or 0) <= _PROMPT_REFRESH else ""
    return HeaderLinks(canonical, related, moved_to)
