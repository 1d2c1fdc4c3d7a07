"""A title that is only the site's name, or an editor's placeholder, gives way to the page's own."""

from collections.abc import Iterator

from sitebee.indexing.document import Document
from sitebee.indexing.extract.conventions import PLACEHOLDER_TITLE
from sitebee.indexing.extract.head import Head
from sitebee.indexing.extract.page import Page
from sitebee.indexing.text.cleaning import one_line
from sitebee.indexing.urls import alias_key, resolve, split_origin

_HOME_LINKS = "a[href='/'],a[rel~=home],a[class*=logo],a[class*=brand],.site-title,.site-name,.logo"
_EDGES = " |-–—·:"
_LONGEST_SITE_NAME = 60


def real_title(document: Document, page: Page, head: Head) -> str:
    """`page` holds only chrome by now. A front page rightly goes by its site's name."""
    title = document.title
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


def _own_titles(document: Document, head: Head) -> Iterator[str]:
    yield head.first("og:title")
    yield main_heading(document)


def _is_home_link(name: str, page: Page, url: str) -> bool:
    """Failing a declared name, a site's name is the text of the link to its front page."""
    for link in page.root.select(_HOME_LINKS) if name in page.root.text.casefold() else ():
        target = resolve(url, link.attr("href") or "/") or split_origin(url)[0]
        if one_line(link.text).casefold() == name and alias_key(target) != alias_key(url):
            return True
    return False


def main_heading(document: Document, deepest: int = 2) -> str:
    """The first one. A title is always shown, so a heading with hidden text cannot serve as one."""
    hidden, line, reached = set[int](), 0, 0
    for start, text in document.nosnippet:
        line, reached = line + document.text.count("\n", reached, start), start
        hidden.update(range(line, line + text.count("\n") + 1))
    shown = (heading for heading in document.headings if heading["line"] not in hidden)
    name = document.title.casefold()
    return next((h["text"] for h in shown if 1 <= h["level"] <= deepest and h["text"].casefold() != name), "")
