"""Tell a page's main content from its chrome. Chrome is renamed <nav>: its links count, its text does not."""

import re
from functools import lru_cache

from cssselect import SelectorError
from lxml import etree
from lxml.etree import _Element as Element
from parsel import Selector

from indexing.extract.source import Rules
from settings import SitebeeError

_CONTAINERS = ("div", "section", "header", "footer", "aside", "nav", "main", "dialog", "ul")
_CHROME_ROLES = {"navigation", "banner", "contentinfo", "search", "dialog", "alertdialog", "menu", "menubar"}
_NOTICE = re.compile(
    r"(?:^|\s)(?:(?:site|page|main|global|nav)[-_]?)?footer(?:\s|$)"
    r"|cookies?[-_]?(?:banner|bar|consent|notice|notification|popup|warning|law|message)"
    r"|consent[-_]?(?:banner|bar|popup|sdk)|gdpr[-_]?(?:banner|notice)"
)
_MENU = re.compile(r"(?:^|[\s_-])(?:(?:top|sub|side|main)?nav(?:bar|igation|header)?|menu|sidebar|breadcrumbs?|toc)\b")

# What an element's attributes say of it. A MENU is only chrome if it is mostly links.
_CONTENT, _MAIN, _CHROME, _LIKELY_MENU = range(4)


def check_rules(rules: tuple[str, ...]) -> None:
    for rule in rules:
        try:
            _select(Selector("<html/>", type="html"), (rule,))
        except (SelectorError, ValueError) as error:
            raise SitebeeError(f"{rule!r} is neither a CSS selector nor an XPath: {error}") from None


def mark(selector: Selector, rules: Rules, *, has_nofollow: bool) -> None:
    root: Element = selector.root
    if has_nofollow:
        for link in root.iter("a", "area"):
            if "nofollow" in link.get("rel", "").lower():
                link.attrib.pop("href", "")
    kept, dropped = _select(selector, rules.keep), _select(selector, rules.drop)
    if kept:
        for element in root.iter("nav"):
            element.tag = "div"
        _keep_only(kept, root, spare_titles=False)
    elif mains := _mark_chrome(root):
        _keep_only(mains, root, spare_titles=True)
    for element in dropped:
        element.tag = "nav"


def _select(selector: Selector, rules: tuple[str, ...]) -> list[Element]:
    found = (selector.xpath(rule) if rule.startswith(("/", "(", "./")) else selector.css(rule) for rule in rules)
    return [match.root for matches in found for match in matches if etree.iselement(match.root)]


def _mark_chrome(root: Element) -> list[Element]:
    """Returns the elements that declare themselves the main content."""
    mains, chrome = [], []
    for element in root.iter(*_CONTAINERS):
        verdict = _verdict(element.tag, *element.items())
        if verdict == _CONTENT:
            continue
        if verdict == _MAIN:
            mains.append(element)
        elif verdict == _CHROME or _is_mostly_links(element):
            chrome.append(element)
    for element in chrome:
        # An unclosed <nav> or a wrapper called "has-sidebar" holds the page itself.
        holds_page = next(element.iter("main", "article"), None) is not None or (
            element.tag != "nav" and next(element.iter("h1"), None) is not None
        )
        belongs_to_text = element.tag in ("header", "footer") and _is_inside_text(element)
        element.tag = "div" if holds_page or belongs_to_text else "nav"
    return [main for main in mains if any(text.strip() for text in main.itertext())]


@lru_cache(maxsize=4096)
def _verdict(tag: str, *attributes: tuple[str, str]) -> int:
    values = dict(attributes)
    role = values.get("role", "").lower()
    if tag == "main" or role == "main":
        return _MAIN
    if tag in ("header", "footer", "nav", "dialog") or role in _CHROME_ROLES:
        return _CHROME
    # A section's id is made from its heading, which may well be "Cookie notice".
    is_section = tag == "section" or "section" in values.get("class", "")
    names = f"{values.get('class', '')} {'' if is_section else values.get('id', '')}".lower()
    if _NOTICE.search(names):
        return _CHROME
    return _LIKELY_MENU if tag == "aside" or _MENU.search(names) else _CONTENT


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
    if spare_titles and not any(next(element.iter("h1"), None) is not None for element in kept):
        inside.update(root.iter("h1"))
    outermost = [element for element in inside if inside.isdisjoint(element.iterancestors())]
    around = {ancestor for element in outermost for ancestor in element.iterancestors()}
    for ancestor in around:
        ancestor.text = None
        for child in ancestor:
            child.tail = " "
            if child not in around and child not in inside and child.tag not in ("a", "iframe", "head"):
                if isinstance(child.tag, str):
                    child.tag = "nav"
            elif child.tag == "a" and child not in around and child not in inside:
                child.tag = "area"
