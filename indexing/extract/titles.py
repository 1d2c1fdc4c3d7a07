"""A title that is only the site's name gives way to the page's own."""

from sitebee.indexing.document import Document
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
    own = next((text for text in (head.first("og:title"), main_heading(document)) if _differs(text, name)), "")
    if not own or "/" not in alias_key(document.url):
        return title
    if name == head.site_name.casefold():
        return own
    if own.casefold() in name or name in own.casefold():
        return title
    # Failing a declared name, a site's name is the text of the link to its front page.
    for link in page.root.select(_HOME_LINKS) if name in page.root.text.casefold() else ():
        target = resolve(document.url, link.attr("href") or "/") or split_origin(document.url)[0]
        if one_line(link.text).casefold() == name and alias_key(target) != alias_key(document.url):
            return own
    return title


def main_heading(document: Document, deepest: int = 2) -> str:
    """The first one. A title is always shown, so a heading with hidden text cannot serve as one."""
    hidden, line, reached = set[int](), 0, 0
    for start, text in document.nosnippet:
        line, reached = line + document.text.count("\n", reached, start), start
        hidden.update(range(line, line + text.count("\n") + 1))
    shown = (heading for heading in document.headings if heading["line"] not in hidden)
    name = document.title.casefold()
    return next((h["text"] for h in shown if 1 <= h["level"] <= deepest and h["text"].casefold() != name), "")


def _differs(text: str, name: str) -> bool:
    return bool(text) and text.casefold() != name
