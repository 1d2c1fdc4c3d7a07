"""An owner's CSS selectors and XPaths, run by parsel on the tree that a browser shows."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from cssselect import SelectorError
from lxml import etree
from parsel import Selector

from sitebee.indexing.extract.html.page import HIDDEN
from sitebee.indexing.extract.html.tree import Element, Text, attribute
from sitebee.settings import BadOption

_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_XPATH = re.compile(r"[/(]|\./|[a-z-]+\(")
_HTML_NAMES = etree.HTMLParser()  # its elements may have names like o:p


def check_rules(rules: Iterable[str]) -> None:
    page = SelectorTree(Element("html"))
    for rule in rules:
        try:
            page.values(rule)
        except (SelectorError, ValueError) as error:
            raise BadOption(
                f"{rule!r} is neither a CSS selector nor an XPath: {error}", "selector", rule=rule
            ) from None


class Value(NamedTuple):
    as_matched: str
    texts: list[Text]  # those of an element, which are emptied when a part of the page is left out

    def text(self) -> str:
        """An element is without the parts that have been left out since, unless it is one of them itself."""
        return "".join(text.data for text in self.texts).strip() or self.as_matched


class SelectorTree:
    """parsel needs lxml, whose parser builds another tree than a browser's. So it gets a copy, node by node."""

    def __init__(self, root: Element, *, quotable_only: bool = False) -> None:
        """With `quotable_only`, what is under data-nosnippet keeps its place and its class, and nothing else."""
        self._quotable_only = quotable_only
        top = _HTML_NAMES.makeelement("html")
        self._originals = {top: root}
        pending = [top]
        while pending:
            pending += self._fill(pending.pop())
        self._selector = Selector(root=top, type="html")

    def elements(self, rules: Iterable[str]) -> list[Element]:
        return [self._originals[match] for rule in rules for match in self._matches(rule) if etree.iselement(match)]

    def values(self, rule: str) -> list[Value]:
        return [Value(_written(match), self._texts_in(match)) for match in self._matches(rule)]

    def _texts_in(self, match: Any) -> list[Text]:
        if not etree.iselement(match) or match.get("content"):
            return []
        nodes = self._originals[match].descendants
        return [node for node in nodes if isinstance(node, Text) and not self._withholds(node)]

    def _withholds(self, text: Text) -> bool:
        if not (self._quotable_only and isinstance(parent := text.parent, Element)):
            return False
        # The markup in <noscript> is one text.
        return parent.attr(HIDDEN) is not None or (parent.tag == "noscript" and HIDDEN in text.data)

    def _matches(self, rule: str) -> list[Any]:
        found = self._selector.xpath(rule) if _XPATH.match(rule) else self._selector.css(rule)
        return [match.root for match in found]

    def _fill(self, copy: etree._Element) -> list[etree._Element]:
        """Returns the copy's new children."""
        original, children = self._originals[copy], list[etree._Element]()
        is_withheld = self._quotable_only and original.attr(HIDDEN) is not None
        for name in {"class", HIDDEN}.intersection(original.attrs) if is_withheld else original.attrs:
            with suppress(ValueError):  # a name that no selector could spell
                copy.set(name, _NOT_IN_XML.sub("", attribute(original, name)))
        for node in original:
            if isinstance(node, Element):
                try:
                    children.append(etree.SubElement(copy, node.tag))
                except ValueError:
                    children.append(etree.SubElement(copy, "span"))
                self._originals[children[-1]] = node
            elif isinstance(node, Text):
                text = " " if self._withholds(node) else _NOT_IN_XML.sub(" ", node.data)
                if children:
                    children[-1].tail = (children[-1].tail or "") + text
                else:
                    copy.text = (copy.text or "") + text
        return children


def _written(value: Any) -> str:
    """An element stands for its text, and a <meta> for its content."""
    if etree.iselement(value):
        return str(value.get("content") or value.xpath("string()"))
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
