"""Tell a page's main content from its chrome, whose links count but whose text does not."""

import re
from functools import lru_cache
from itertools import chain, takewhile

from sitebee.indexing.extract import conventions
from sitebee.indexing.extract.html import tree
from sitebee.indexing.extract.html.page import ParsedPage
from sitebee.indexing.extract.html.tree import Element, Text, holds, length

_LANDMARKS = frozenset({"header", "footer", "aside", "nav", "dialog"})
_BOXES = _LANDMARKS | {"div", "section", "ul"}
_BODY_MARKERS = ",".join(conventions.BODY_MARKERS)
_CHROME_ROLES = {"navigation", "banner", "contentinfo", "search", "dialog", "alertdialog", "menu", "menubar"}
_NOTICE = re.compile(
    r"(?:^|\s)(?:(?:site|page|main|global|nav)[-_]?)?footer(?:\s|$)"
    r"|cookies?[-_]?(?:banner|bar|consent|notice|notification|popup|warning|law|message)"
    r"|consent[-_]?(?:banner|bar|popup|sdk)|gdpr[-_]?(?:banner|notice)"
)
_MENU = re.compile(r"(?:^|[\s_-])(?:(?:top|sub|side|main)?nav(?:bar|igation|header)?|menu|sidebar|breadcrumbs?|toc)\b")
_REMARK = re.compile(r"note|citation|admonition|callout|warning|caution|\btip\b")
_LOADING = re.compile(r"\W*+(?:loading|загрузка|加载中)?\W*", re.IGNORECASE)

# What an element's attributes say of it. A MENU is only chrome if it is mostly links.
_CONTENT, _CHROME, _LIKELY_MENU = range(3)


def marked_content(page: ParsedPage) -> list[Element]:
    return page.marked(_BODY_MARKERS)


def main_content(page: ParsedPage) -> list[Element]:
    """The parts that hold it, in order, with the chrome taken out of them."""
    marked = marked_content(page)
    mains = in_order(page, marked or [main for main in page.tags["main"] if _has_text(main)])
    # What is outside <main> goes anyway, and chrome inside it is near its top or has a tag of its own.
    boxes = [box for main in mains for box in tree.near_top(main)]
    boxes += (box for tag in sorted(_LANDMARKS) for box in page.tags[tag] if not set(mains).isdisjoint(box.ancestors))
    candidates = dict.fromkeys(boxes) if mains else page.root.iter_elements(_BOXES)
    mains = mains or [main for main in page.root.select("[role=main i]") if main.closest("body") and _has_text(main)]
    chrome = []
    for box in candidates:
        verdict = _verdict(box.tag, box.attr("role"), box.attr("class"), box.attr("id"))
        if verdict == _CHROME or (verdict == _LIKELY_MENU and is_mostly_links(box)):
            chrome.append(box)
    for box in [box for box in chrome if not (_is_inside_text(box) or _holds_notes(box) or _holds_page(page, box))]:
        page.silence(box)
    if mains and not marked and all(set(mains).isdisjoint(title.ancestors) for title in page.tags["h1"]):
        mains += [title for title in page.tags["h1"] if title.closest("body")]
    return in_order(page, mains) or page.tags["body"]


def in_order(page: ParsedPage, parts: list[Element]) -> list[Element]:
    """The outermost of them, as they come in the page."""
    if page.root in parts:
        return page.tags["body"]
    if len(parts) < 2:
        return parts
    wanted = set(tree.outermost(parts))
    return [part for part in page.root.iter_elements({part.tag for part in wanted}) if part in wanted]


def is_mostly_links(element: Element) -> bool:
    linked = tree.linked_length(element)
    return linked > 0 and (linked > 0.5 * (total := length(element)) or total - linked < 120)


def _has_text(element: Element) -> bool:
    return not all(map(_LOADING.fullmatch, element.stripped_strings))


@lru_cache(maxsize=4096)
def _verdict(tag: str, role: str | None, classes: str | None, identifier: str | None) -> int:
    role, classes = (role or "").lower(), classes or ""
    if role == "main":
        return _CONTENT
    if tag in ("header", "footer", "nav", "dialog") or role in _CHROME_ROLES:
        return _CHROME
    # A section's id is made from its heading, which may well be "Cookie notice".
    is_section = tag == "section" or "section" in classes
    names = f"{classes} {'' if is_section else identifier or ''}".lower()
    if _NOTICE.search(names):
        return _CHROME
    is_side_box = tag == "aside" and not _REMARK.search(f"{role} {names}")
    return _LIKELY_MENU if is_side_box or _MENU.search(names) else _CONTENT


def _is_inside_text(element: Element) -> bool:
    if element.tag not in ("header", "footer"):
        return False
    return element.closest("article,section,main" if element.tag == "header" else "blockquote,figure") is not None


def _holds_notes(element: Element) -> bool:
    """An article's footer, unlike a site's, may hold its footnotes."""
    article = element.closest("article,section,main,[role=main]") if element.tag == "footer" else None
    if article is None:
        return False
    if element.matches(conventions.FOOTNOTES) or element.select_one(conventions.FOOTNOTES):
        return True
    if any(isinstance(node, Element) and node.tag == "footer" for node in element.next_siblings):
        return False  # one of many, each of which would have the whole article searched
    anchors = {f"#{note.attr('id')}" for note in element.select("li[id],p[id]")}
    return bool(anchors) and not anchors.isdisjoint(tree.hrefs_in(article))


def _holds_page(page: ParsedPage, element: Element) -> bool:
    """As an unclosed <nav> does, or a wrapper called "has-sidebar"."""
    if holds(element, "main", "article") or (element.tag != "nav" and holds(element, "h1")):
        return True
    if element.tag not in ("nav", "header", "aside") or any(isinstance(n, Element) for n in element.next_siblings):
        return False
    body = element.closest("body")
    if holds(element, "p") and not is_mostly_links(element) and body and 2 * length(element) > length(body):
        return True
    # A short page looks like a menu, so only the missing end tag tells.
    if not (holds(element, "h1") or _ends_page(element)) or length(element) == tree.linked_length(element):
        return False
    return page.leaves_open(element.tag)


def _ends_page(element: Element) -> bool:
    inside_body = takewhile(lambda outer: outer.tag != "body", chain([element], tree.ancestors(element)))
    following = (node for outer in inside_body for node in outer.next_siblings)
    return not any(isinstance(node, Element | Text) and node.text.strip() for node in following)
