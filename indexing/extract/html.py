"""An HTML page: its head, and the main text and links of its body."""

import re

from lxml import etree
from lxml.etree import _Element as Element
from w3lib.encoding import html_to_unicode

from sitebee.indexing.document import Document
from sitebee.indexing.extract import flatten, regions
from sitebee.indexing.extract.dates import iso_day
from sitebee.indexing.extract.directives import robots_directives
from sitebee.indexing.extract.source import Reading, Source
from sitebee.indexing.fate import Fate
from sitebee.indexing.text.cleaning import one_line
from sitebee.indexing.urls import LinkResolver, resolve, site_host
from sitebee.settings.options import ROBOTS_TOKEN

MAX_DESCRIPTION_LENGTH = 500
_PARSER = etree.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True, collect_ids=False)
_DEEPEST_NESTING = 1000
_NESTABLE = re.compile(
    r"</?(?!(?:a|script|style|title|meta|base|br|h\d|p|nav|html|link|area|i?frame)\b)([a-z]\w*)[^<>]*>", re.I
)
_NOSNIPPET = re.compile("-(?i:nosnippet)")  # the plain first character lets the search skip ahead
_REFRESH = re.compile(r"""\s*+(?=[\d.])(\d{0,9}+)[\d.]*+\s*+[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)""", re.I)
_PROMPT_REFRESH = 10  # seconds; a slower refresh is a link on a page meant to be read
_PUBLISHED = ("article:published_time", "datepublished", "dcterms.created", "dc.created", "dc.date", "date")
_MODIFIED = ("article:modified_time", "datemodified", "og:updated_time", "dcterms.modified", "last-modified")
_MOST_RELATED = 100
_FEED_TYPES = ("rss+xml", "atom+xml")
_LONGEST_SHELL_TEXT = 200
_MOUNT_POINTS = ("root", "app", "__next", "__nuxt", "___gatsby")
_SHELL_TEXT = re.compile(
    r"(loading|загрузка|加载中)?\W*|(?=.*(enable|need|requir|включ|启用)).*\bjavascript\b.*", re.IGNORECASE | re.DOTALL
)


def read_html(source: Source) -> Reading:
    encoding, html = html_to_unicode(source.content_type, source.body, url=source.url)
    return read_markup(source, html, encoding)


def read_markup(source: Source, html: str, encoding: str = "utf-8", *, whole: bool = False) -> Reading:
    """With `whole` the markup is all content, as that of a converted file is: no part is taken for chrome."""
    root = _parse(flatten.without_markers(html))
    document = Document(source.url)
    head = _Head(root, source.url)
    head.describe(document)
    link_to = LinkResolver(head.base, encoding)
    refresh = _REFRESH.match(head.meta.get("refresh", ""))
    refresh_target = refresh and link_to(refresh[2].strip())
    if refresh and refresh_target not in (None, source.url) and int(refresh[1] or 0) <= _PROMPT_REFRESH:
        return Reading(Fate.REDIRECT, str(refresh_target))

    if not whole:
        regions.mark(root, source.rules, html)
    may_hide = bool(_NOSNIPPET.search(html))
    flatten.fill(document, root, head.base, encoding, may_hide=may_hide)
    is_shell = not whole and _is_shell(document, root)
    if is_shell and _show_fallback(root):
        document.headings, is_shell = [], False
        flatten.fill(document, root, head.base, encoding, may_hide=may_hide)
    for url in (*map(link_to, head.related[:_MOST_RELATED]), refresh_target):
        if url and url != source.url and url not in document.navigation and url not in dict(document.links):
            document.navigation.append(url)
    document.canonical = (head.canonical and link_to(head.canonical)) or ""
    if "nofollow" in head.robots:
        document.links, document.navigation = [], []
    if "noindex" in head.robots:
        return Reading(Fate.NOINDEX, "robots meta tag", document)
    if source.rules.titles_only and document.title:
        return Reading(Fate.INDEXED, "", document, robots=source.robots | head.robots)
    if is_shell:
        return Reading(Fate.NEEDS_JAVASCRIPT, "", document)
    fate = Fate.INDEXED if document.text or document.title else Fate.EMPTY
    return Reading(fate, "", document, robots=source.robots | head.robots)


def _parse(html: str) -> Element:
    root = _tree(html)
    last, depth = root, 0
    while (child := next(last.iterchildren(reversed=True), None)) is not None:
        last, depth = child, depth + 1
    if depth < _DEEPEST_NESTING:
        return root
    # libxml2 silently stops at about 2,000 unclosed tags, so read the page without them.
    return _tree(_NESTABLE.sub(_stand_in, html))


def _stand_in(tag: re.Match[str]) -> str:
    """Where a data-nosnippet element ends is lost with its tags, so it then holds for the whole page."""
    rule = "<meta name=robots content=nosnippet>" if _NOSNIPPET.search(tag[0]) else ""
    return f"{rule}<br>" if tag[1].lower() in flatten.BLOCKS else rule


def _tree(html: str) -> Element:
    """As parsel parses, but with plain elements: those of lxml.html cost a Python call each to make."""
    root = etree.fromstring(html.encode() or b" ", _PARSER)
    if root is None:
        return etree.Element("html")
    # Whatever follows </html> becomes a second root.
    root.extend(list(root.itersiblings()))
    return root


def _is_shell(document: Document, root: Element) -> bool:
    if len(document.text) > _LONGEST_SHELL_TEXT or not _SHELL_TEXT.fullmatch(document.text):
        return False
    # A frameset or a picture under a menu has no text either. A tracker's frame is on another site.
    has_own_menu = any(site_host(url) == site_host(document.url) for url in document.navigation)
    if has_own_menu and not any(div.get("id") in _MOUNT_POINTS for div in root.iter("div")):
        return False
    return any("json" not in script.get("type", "") for script in root.iter("script"))


def _show_fallback(root: Element) -> bool:
    """Some applications serve the whole page in <noscript>. Returns whether this one does."""
    fallbacks = [element for element in root.iter("noscript") if _is_content(element)]
    for element in fallbacks:
        element.tag = "div"
    return bool(fallbacks)


def _is_content(noscript: Element) -> bool:
    text = one_line(" ".join(noscript.xpath(".//text()[not(parent::style)]")))
    return len(text) > _LONGEST_SHELL_TEXT and not _SHELL_TEXT.fullmatch(text[:_LONGEST_SHELL_TEXT])


class _Head:
    def __init__(self, root: Element, url: str) -> None:
        self.meta: dict[str, str] = {}
        self.robots: set[str] = set()
        self.related: list[str] = []  # feeds, and the next page of an endless scroll
        self.title = self.canonical = base = ""
        self._root = root
        # Broken markup pushes head elements into the body, where browsers still honour them.
        for element in root.iter("title", "meta", "base", "link"):
            if element.tag == "meta":
                self._read_meta(element)
            elif element.tag == "link":
                self._read_link(element)
            elif element.tag == "base":
                base = base or element.get("href", "")
            elif not self.title and next(element.iterancestors("svg"), None) is None:
                self.title = one_line("".join(element.itertext()))
        self.base = (base and resolve(url, base)) or url

    def describe(self, document: Document) -> None:
        document.title = self.title or one_line(self._first("og:title"))
        document.description = one_line(self._first("description", "og:description"))[:MAX_DESCRIPTION_LENGTH]
        declared = self._root.get("lang") or self._root.get("xml:lang") or self._first("content-language")
        language = re.match(r"\s*([a-z]{2,3})(?![a-z])", declared.lower())
        document.language = language[1] if language else ""
        document.published = iso_day(self._first(*_PUBLISHED))
        document.modified = iso_day(self._first(*_MODIFIED))

    def _first(self, *names: str) -> str:
        return next((self.meta[name] for name in names if name in self.meta), "")

    def _read_meta(self, element: Element) -> None:
        get = element.get
        name = (get("name") or get("property") or get("http-equiv") or get("itemprop") or "").strip().lower()
        if name in ("robots", ROBOTS_TOKEN):
            self.robots |= robots_directives(get("content", ""))
        elif next(element.iterancestors("noscript"), None) is None:
            self.meta.setdefault(name, get("content", ""))

    def _read_link(self, element: Element) -> None:
        relations = element.get("rel", "").lower().split()
        if "canonical" in relations:
            self.canonical = self.canonical or element.get("href", "")
        elif "next" in relations or ("alternate" in relations and element.get("type", "").endswith(_FEED_TYPES)):
            self.related.append(element.get("href", ""))
