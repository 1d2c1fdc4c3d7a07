"""A marked tree as lines of text, headings and links.

One XSLT pass walks the tree in C and writes a single string with marker characters. Walking
it from Python costs several times as much.
"""

import re
from functools import cache, lru_cache
from itertools import accumulate, compress, islice

from lxml import etree
from lxml.etree import _Element as Element

from sitebee.indexing.document import DEFINITION, Document
from sitebee.indexing.extract.source import MAX_LINKS, MAX_TEXT_LENGTH
from sitebee.indexing.text.cleaning import one_line, printable, single_spaced
from sitebee.indexing.urls import LinkResolver

BLOCKS = frozenset(
    "address article aside blockquote body br caption center dd details dir div dl dt fieldset figcaption "  # noqa: SIM905
    "figure footer form header hr label legend li main menu ol p pre section summary table td th tr ul".split()
)
SPACED = "spaced"  # an element of our own, which stands apart from its neighbours without ending the line
_SKIPPED = "script|style|template|svg|title|select|textarea|button|datalist|rt|rp|noembed|noframes"
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
MAX_LINK_TEXT_LENGTH = 100
_MOST_SHARED_TARGETS = 20_000

# C1 controls: HTML character references cannot produce these, and they are removed from the source.
_BREAK, _LINK, _MENU_LINK, _HEADING, _HEADING_END, _HIDDEN = _MARKERS = "\x80\x82\x83\x84\x86\x87"
_EDGES = f" {_BREAK}"
_MARKED_HEADING = re.compile(f"{_HEADING}(\\d)([^{_HEADING_END}]*){_HEADING_END}")
_MARKED_HIDDEN = re.compile(f"{_HIDDEN}([^{_HIDDEN}]*){_HIDDEN}")
_QUERY_ONLY = re.compile(rf"{_LINK}{_MENU_LINK}?\s*\?")
_PERMALINK_SIGNS = frozenset({"¶", "#", "§", "🔗", "\uf0c1", "[edit]", "[source]"})


def _stylesheet(may_hide: bool) -> str:
    def ref(marker: str) -> str:
        return f"&#{ord(marker)};"

    block, link, menu_link = ref(_BREAK), ref(_LINK), ref(_MENU_LINK)
    inside = "<x:apply-templates/>"
    href, src = (f'<x:value-of select="@{name}"/>' for name in ("href", "src"))
    links_only = """<x:for-each select="descendant::a/@href|descendant::area/@href|descendant::iframe/@src">"""
    templates = {
        "|".join(BLOCKS): f"{block}{inside}{block}",
        _SKIPPED: "",
        SPACED: f"<x:text> </x:text>{inside}<x:text> </x:text>",
        "a": f"{link}{href}{link}{inside}{link}{link}",
        "area": f"{link}{menu_link}{href}{link}{link}{link}",
        "frame|iframe": f"{link}{menu_link}{src}{link}{link}{link}",
        "nav|noscript": f'{block}{links_only}{link}{menu_link}<x:value-of select="."/>{link}</x:for-each>{link}{link}',
        "h1|h2|h3|h4|h5|h6|h7": f"""{block}<x:if test="normalize-space()">{ref(_HEADING)}"""
        f"""<x:value-of select="substring(name(), 2)"/><x:value-of select="@id"/>{ref(_HEADING_END)}</x:if>"""
        f"{inside}{block}",
        # The question of an accordion, as opposed to "Copy" or "Submit".
        "button[parent::h2 or parent::h3 or parent::h4 or parent::h5 or parent::dt or parent::h7][not(../text()"
        "[normalize-space()] or ../*[2])]": inside,
    }
    if may_hide:
        templates["text()[ancestor::*/@data-nosnippet]"] = f'{ref(_HIDDEN)}<x:value-of select="."/>{ref(_HIDDEN)}'
    body = "".join(f'<x:template match="{match}">{rule}</x:template>' for match, rule in templates.items())
    return f"""<x:stylesheet version="1.0" xmlns:x="http://www.w3.org/1999/XSL/Transform">
        <x:output method="text" encoding="utf-8"/>{body}</x:stylesheet>"""


@cache
def _transform(may_hide: bool) -> etree.XSLT:
    return etree.XSLT(etree.XML(_stylesheet(may_hide)), access_control=etree.XSLTAccessControl.DENY_ALL)


def without_markers(html: str) -> str:
    for marker in _MARKERS:
        html = html.replace(marker, "")
    return html


class _Targets(dict[str, str | None]):
    """Where each href leads. Pages of one folder repeat most of each other's links, so they share these."""

    def __init__(self, link_to: LinkResolver) -> None:
        self._link_to = link_to

    def __missing__(self, href: str) -> str | None:
        address, mark, _ = href.partition("#")
        if mark:
            return self[address]
        if href[:1] == _MENU_LINK:
            url = self[href[1:]]
            url = url and _MENU_LINK + url
        else:
            url = self._link_to(href) if href.strip() else None
        self[href] = url
        return url


@lru_cache(maxsize=64)
def _shared_targets(folder: str, encoding: str) -> _Targets:
    return _Targets(LinkResolver(folder, encoding))


def fill(document: Document, root: Element, base: str, encoding: str, *, may_hide: bool) -> None:
    """Set the document's text, headings and links. Only with `may_hide` is data-nosnippet looked for."""
    _prepare_headings(root)
    marked = str(_transform(may_hide)(root))
    if may_hide:
        marked = _MARKED_HIDDEN.sub(_tightened, marked)
    # Text and link targets alternate. An empty target ends a link.
    pieces = marked.split(_LINK)
    texts, hrefs = pieces[::2], pieces[1::2]
    link_texts = list(compress(texts[1:], hrefs))
    if not _PERMALINK_SIGNS.isdisjoint(link_texts):
        texts[1:] = [
            "" if href and text in _PERMALINK_SIGNS else text for href, text in zip(hrefs, texts[1:], strict=True)
        ]
    _fill_text(document, "".join(texts)[: 4 * MAX_TEXT_LENGTH])  # with room for markers and indentation
    document.link_share = min(100, 100 * sum(map(len, link_texts)) // (len(document.text) + 1))

    hrefs = list(filter(None, hrefs))[: 4 * MAX_LINKS]
    targets = _shared_targets(base[: base.partition("?")[0].rindex("/") + 1], encoding)
    # A link that is only a query belongs to the page, not to its folder.
    if max(len(targets), len(hrefs)) > _MOST_SHARED_TARGETS or _QUERY_ONLY.search(_LINK + _LINK.join(hrefs)):
        targets = _Targets(LinkResolver(base, encoding))
    _fill_links(document, dict.fromkeys(zip(map(targets.__getitem__, hrefs), link_texts, strict=False)))


def _tightened(hidden: re.Match[str]) -> str:
    """With the markers inside the spaces, the text is laid out as it would be without them."""
    words = hidden[1].strip()
    if not words or words in _PERMALINK_SIGNS:
        return hidden[1]
    return hidden[1].replace(words, f"{_HIDDEN}{words}{_HIDDEN}", 1)


def _fill_links(document: Document, found: dict[tuple[str | None, str], None]) -> None:
    links: dict[tuple[str, str], None] = {}
    navigation: dict[str, None] = {}
    own = document.url
    for url, text in found:
        if url is None or url == own:
            continue
        if url[0] == _MENU_LINK:
            navigation[url[1:]] = None
        else:
            links[url, _link_text(text)] = None
    navigation.pop(own, None)
    document.links = list(islice(links, MAX_LINKS))
    document.navigation = list(islice(navigation, MAX_LINKS - len(document.links)))


@lru_cache(maxsize=2**14)
def _link_text(marked: str) -> str:
    if marked.isprintable():
        return " ".join(marked.split())[:MAX_LINK_TEXT_LENGTH]
    return one_line(_MARKED_HEADING.sub("", marked).replace(_BREAK, " "))[:MAX_LINK_TEXT_LENGTH]


def _fill_text(document: Document, marked: str) -> None:
    blocks = _BREAK.join(filter(None, map(str.strip, marked.split(_BREAK))))
    # Before the first heading, then level, anchor and text for each.
    lead, *sections = _MARKED_HEADING.split(single_spaced(blocks))
    parts = [lead.strip(_EDGES)]
    line = parts[0].count(_BREAK) + bool(parts[0])
    for level, anchor, section in zip(sections[::3], sections[1::3], sections[2::3], strict=True):
        if section := section.strip(_EDGES):
            text = section.partition(_BREAK)[0]
            document.headings.append({"line": line, "level": int(level), "text": text, "anchor": anchor})
            parts.append(section)
            line += section.count(_BREAK) + 1
    raw = "\n".join(filter(None, parts)).replace(_BREAK, "\n")
    document.text, document.nosnippet = _split_hidden(raw) if _HIDDEN in raw else (printable(raw), [])
    for heading in document.headings:
        if not (heading["text"].isascii() and len(raw) == len(document.text) and heading["anchor"].isprintable()):
            heading["text"], heading["anchor"] = printable(heading["text"]), printable(heading["anchor"])


def _split_hidden(raw: str) -> tuple[str, list[tuple[int, str]]]:
    """The text, and its hidden stretches. Those with only space between them become one."""
    pieces = list(map(printable, raw.split(_HIDDEN)))
    text, bounds = "".join(pieces), list(accumulate(map(len, pieces)))
    spans: list[tuple[int, int]] = []
    for start, end in zip(bounds[::2], bounds[1::2], strict=False):
        if start < end:
            is_sequel = spans and not text[spans[-1][1] : start].strip()
            spans.append((spans.pop()[0] if is_sequel else start, end))
    return text, [(start, text[start:end]) for start, end in spans]


def _prepare_headings(root: Element) -> None:
    """Give each heading the id to link to, and make defined terms headings of their own level."""
    for element in list(root.iter("dt", *_HEADINGS)):
        if element.tag != "dt":
            if not element.get("id") and (anchor := _own_anchor(element) or _anchor_before(element)):
                element.set("id", printable(anchor))
        elif len(element) or element.get("id"):
            anchor = _own_anchor(element)
            if anchor or next(element.iter("a"), None) is None:
                element.tag = f"h{DEFINITION}"
                element.set("id", printable(anchor))


def _own_anchor(element: Element) -> str:
    for inner in element.iter():
        if anchor := inner.get("id") or (inner.tag == "a" and inner.get("name")):
            return anchor
    return ""


def _anchor_before(element: Element) -> str:
    """The id of an enclosing section or an empty anchor that starts where this element does."""
    while (parent := element.getparent()) is not None and parent.tag not in ("body", "html"):
        anchor, at_start = _empty_anchor_before(element)
        if anchor or not at_start or (parent.text or "").strip():
            return anchor or (parent.get("id", "") if parent.tag == "section" else "")
        if anchor := parent.get("id") or (parent.tag == "a" and parent.get("name")) or "":
            return anchor
        element = parent
    return _empty_anchor_before(element)[0]


def _empty_anchor_before(element: Element) -> tuple[str, bool]:
    """An anchor with no text between it and the element, and whether no text at all precedes it."""
    for sibling in islice(element.itersiblings(preceding=True), 8):
        if (sibling.tail or "").strip() or any(text.strip() for text in sibling.itertext()):
            return "", False
        if anchor := _own_anchor(sibling):
            return anchor, False
    return "", True
