"""Tell a page's main content from its chrome. Chrome is renamed <nav>: its links count, its text does not."""

import re
from functools import lru_cache

from lxml import etree
from lxml.etree import _Element as Element

from sitebee.indexing.extract.flatten import SPACED
from sitebee.indexing.extract.source import Rules
from sitebee.settings import SitebeeError

_LANDMARKS = ("header", "footer", "aside", "nav", "dialog")
_NEAR_TOP = etree.XPath("div | ul | section | */div | */ul | div/div/div | div/div/div/div")
_CHROME_ROLES = {"navigation", "banner", "contentinfo", "search", "dialog", "alertdialog", "menu", "menubar"}
_NOTICE = re.compile(
    r"(?:^|\s)(?:(?:site|page|main|global|nav)[-_]?)?footer(?:\s|$)"
    r"|cookies?[-_]?(?:banner|bar|consent|notice|notification|popup|warning|law|message)"
    r"|consent[-_]?(?:banner|bar|popup|sdk)|gdpr[-_]?(?:banner|notice)"
)
_MENU = re.compile(r"(?:^|[\s_-])(?:(?:top|sub|side|main)?nav(?:bar|igation|header)?|menu|sidebar|breadcrumbs?|toc)\b")
_REMARK = re.compile(r"note|citation|admonition|callout|warning|caution|\btip\b")

# What an element's attributes say of it. A MENU is only chrome if it is mostly links.
_CONTENT, _MAIN, _CHROME, _LIKELY_MENU = range(4)


def check_rules(rules: tuple[str, ...]) -> None:
    from cssselect import SelectorError

    for rule in rules:
        try:
            _select(etree.Element("html"), (rule,))
        except (SelectorError, ValueError) as error:
            raise SitebeeError(f"{rule!r} is neither a CSS selector nor an XPath: {error}") from None


def mark(root: Element, rules: Rules, html: str) -> None:
    """A glance at the source spares most pages a walk over their many links and spans."""
    if "ofollow" in html or "OFOLLOW" in html or "oFollow" in html:
        for link in root.iter("a", "area"):
            if "nofollow" in link.get("rel", "").lower():
                link.attrib.pop("href", "")
    kept, dropped = _select(root, rules.keep), _select(root, rules.drop)
    if kept:
        for element in root.iter("nav"):
            element.tag = "div"
        _keep_only(kept, root, spare_titles=False)
    elif mains := _mark_chrome(root):
        _keep_only(mains, root, spare_titles=True)
    for element in dropped:
        _silence(element)
    # Alternatives, of which a script shows one, never stand side by side as one word.
    for span in root.iterfind(".//span[@hidden]") if " hidden" in html else ():
        span.tag = SPACED


def _silence(element: Element) -> None:
    """Its text no longer counts. Its links, or the link that it is, are still followed."""
    if element.tag not in ("frame", "iframe", "area", "head", "script"):
        element.tag = "area" if element.tag == "a" else "nav"


def _select(root: Element, rules: tuple[str, ...]) -> list[Element]:
    if not rules:
        return []
    from parsel import Selector

    selector = Selector(root=root, type="html")
    found = (selector.xpath(rule) if rule.startswith(("/", "(", "./")) else selector.css(rule) for rule in rules)
    return [match.root for matches in found for match in matches if etree.iselement(match.root)]


def _mark_chrome(root: Element) -> list[Element]:
    """Returns the elements that declare themselves the main content."""
    mains, chrome = [main for main in root.iter("main") if _has_text(main)], []
    # What is outside <main> goes anyway, and chrome inside it is near its top or has a tag of its own.
    inside = (element for main in mains for element in (*_NEAR_TOP(main), *main.iter(*_LANDMARKS)))
    for element in list(inside) if mains else root.iter(*_LANDMARKS, "div", "section", "ul"):
        verdict = _verdict(str(element.tag), *element.items())
        if verdict == _MAIN:
            mains += [element] if _has_text(element) else []
        elif verdict == _CHROME or (verdict == _LIKELY_MENU and _is_mostly_links(element)):
            chrome.append(element)
    for element in chrome:
        belongs_to_text = element.tag in ("header", "footer") and _is_inside_text(element)
        element.tag = "div" if belongs_to_text or _holds_page(element) else "nav"
    return mains


def _holds_page(element: Element) -> bool:
    """As an unclosed <nav> does, or a wrapper called "has-sidebar"."""
    if _holds(element, "main", "article") or (element.tag != "nav" and _holds(element, "h1")):
        return True
    may_be_unclosed = element.tag in ("nav", "header") and element.getnext() is None
    return may_be_unclosed and _holds(element, "p") and not _is_mostly_links(element) and _is_most_of_page(element)


def _is_most_of_page(element: Element) -> bool:
    return any(2 * _length(element) > _length(body) for body in element.iterancestors("body"))


def _holds(element: Element, *tags: str) -> bool:
    return next(element.iter(*tags), None) is not None


def _has_text(element: Element) -> bool:
    return any(map(str.strip, element.itertext()))


@lru_cache(maxsize=4096)
def _verdict(tag: str, *attributes: tuple[str, str]) -> int:
    values = dict(attributes)
    role = values.get("role", "").lower()
    if role == "main":
        return _MAIN
    if tag in ("header", "footer", "nav", "dialog") or role in _CHROME_ROLES:
        return _CHROME
    # A section's id is made from its heading, which may well be "Cookie notice".
    is_section = tag == "section" or "section" in values.get("class", "")
    names = f"{values.get('class', '')} {'' if is_section else values.get('id', '')}".lower()
    if _NOTICE.search(names):
        return _CHROME
    is_side_box = tag == "aside" and not _REMARK.search(f"{role} {names}")
    return _LIKELY_MENU if is_side_box or _MENU.search(names) else _CONTENT


def _is_inside_text(element: Element) -> bool:
    owners = ("article", "section", "main") if element.tag == "header" else ("blockquote", "figure")
    return next(element.iterancestors(*owners), None) is not None


def _is_mostly_links(element: Element) -> bool:
    linked = sum(_length(link) for link in element.iter("a") if link.get("href"))
    return linked > 0 and (total := _length(element)) > 0 and (linked > 0.5 * total or total - linked < 120)


def _length(element: Element) -> int:
    return len("".join(etree.tostring(element, method="text", encoding="unicode", with_tail=False).split()))


def _keep_only(kept: list[Element], root: Element, *, spare_titles: bool) -> None:
    inside = set(kept)
    if root in inside:
        return
    if spare_titles and not any(_holds(element, "h1") for element in kept):
        inside.update(root.iter("h1"))
    outermost = [element for element in inside if inside.isdisjoint(element.iterancestors())]
    around = {ancestor for element in outermost for ancestor in element.iterancestors()}
    for ancestor in around:
        ancestor.text = None
        for child in ancestor:
            child.tail = " "
            if child not in around and child not in inside:
                _silence(child)
