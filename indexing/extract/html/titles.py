"""A title that is only the site's name, the page's id or an editor's placeholder gives way to the page's own."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from sitebee.indexing.extract.conventions import FRONT_PAGE_IDS, PLACEHOLDER_TITLE
from sitebee.indexing.extract.html.head import Head
from sitebee.indexing.extract.html.page import ParsedPage
from sitebee.indexing.page.document import MAX_TITLE_LENGTH, Document
from sitebee.indexing.text.cleaning import one_line
from sitebee.indexing.urls.identity import alias_key, resolve, split_origin

_HOME_LINKS = "a[href='/'],a[rel~=home],a[class*=logo],a[class*=brand],.site-title,.site-name,.logo"
_EDGES = " |-–—·:"
_LONGEST_SITE_NAME = 60
_SEPARATOR = r"(?: (?:[-–—·•»«›/~@<>]|::?) |:? ?[|｜] ?|: )"
_SITE = r"(?P<site>(?:(?! [-–—·•»|] ).){1,60})"
_ID_WITH_SITE = tuple(
    re.compile(pattern)
    for pattern in (
        r"(?P<id>\S+?) ?[\[(【（](?P<site>.{1,60})[\])】）]",
        r"[\[(【（](?P<site>.{1,60})[\])】）] ?(?P<id>\S+)",
        rf"(?P<id>\S+?){_SEPARATOR}{_SITE}",
        rf"{_SITE}{_SEPARATOR}(?P<id>\S+)",
        r"(?P<id>\S+)(?P<site>)",
    )
)
_JOINED_WORDS = re.compile(r"\w[_:/-]\w|^(?:[A-Z][a-z]+){2,}$")
_NOT_IN_WORD = re.compile(r"[\W_]+")


def real_title(document: Document, page: ParsedPage, head: Head) -> str:
    """`page` holds only chrome by now. A front page rightly goes by its site's name."""
    title = document.title
    if not head.is_built and (heading := _heading_for_id(document)):
        return heading
    name = title.strip(_EDGES).casefold()
    if not name or len(name) > _LONGEST_SITE_NAME:
        return title
    own = (text for text in _own_titles(document, head) if text and text.casefold() != name)
    if PLACEHOLDER_TITLE.fullmatch(name):
        is_meant = any(heading["text"].casefold() == name for heading in document.headings[:1])
        return title if is_meant else next(own, title)
    if name != head.site_name.casefold() and not _is_home_link(name, page, document.url):
        return title
    return next(own, title) if "/" in alias_key(document.url) else title


def _heading_for_id(document: Document) -> str:
    """The main heading, if the title is no more than the name in the page's URL, and the site's."""
    for found in filter(None, (pattern.fullmatch(document.title[:MAX_TITLE_LENGTH]) for pattern in _ID_WITH_SITE)):
        name = found["id"]
        if (name == name.lower() or _JOINED_WORDS.search(name)) and _is_id(name, document):
            opening = [h for h in document.headings[:2] if h["text"] != found["site"]][:1]
            is_main = any(heading["level"] == 1 or heading["line"] == 0 for heading in opening)
            heading = main_heading(document, 3, besides=found["site"]) if is_main else ""
            # A heading such as "json: an encoder" shows that the id is the subject's real name.
            return heading if heading == "".join(h["text"] for h in opening) and name not in heading else ""
    return ""


def _is_id(name: str, document: Document) -> bool:
    words = f" {_NOT_IN_WORD.sub(' ', name).strip()} "
    paths = (unquote(split_origin(url)[1]) for url in (document.url, document.canonical) if url)
    return name.rpartition(":")[2] in FRONT_PAGE_IDS or any(
        words in f" {_NOT_IN_WORD.sub(' ', path)} " for path in paths
    )


def _own_titles(document: Document, head: Head) -> Iterator[str]:
    yield head.first("og:title")
    yield main_heading(document)


def _is_home_link(name: str, page: ParsedPage, url: str) -> bool:
    """Failing a declared name, a site's name is the text of the link to its front page."""
    for link in page.root.select(_HOME_LINKS) if name in page.root.text.casefold() else ():
        target = resolve(url, link.attr("href") or "/") or split_origin(url)[0]
        if one_line(link.text).casefold() == name and alias_key(target) != alias_key(url):
            return True
    return False


def main_heading(document: Document, deepest: int = 2, *, besides: str = "") -> str:
    """The first one. A title is always shown, so a heading with hidden text cannot serve as one."""
    hidden, line, reached = set[int](), 0, 0
    for start, text in document.nosnippet:
        line, reached = line + document.text.count("\n", reached, start), start
        hidden.update(range(line, line + text.count("\n") + 1))
    shown = (heading for heading in document.headings if heading["line"] not in hidden)
    names = document.title.casefold(), besides.casefold()
    return next((h["text"] for h in shown if 1 <= h["level"] <= deepest and h["text"].casefold() not in names), "")
