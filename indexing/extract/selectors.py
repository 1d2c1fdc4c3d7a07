"""An owner's CSS selectors and XPaths, run by parsel on the tree that a browser shows."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from cssselect import SelectorError
from lxml import etree
from parsel import Selector

from sitebee.indexing.extract.tree import Element, Text, attribute
from sitebee.settings import InputError

_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_XPATH = re.compile(r"[/(]|\./|[a-z-]+\(")
_HTML_NAMES = etree.HTMLParser()  # its elements may have names like o:p


def check_rules(rules: Iterable[str]) -> None:
    page = Selection(Element("html"))
    for rule in rules:
        try:
            page.values(rule)
        except (SelectorError, ValueError) as error:
            raise InputError(f"{rule!r} is neither a CSS selector nor an XPath: {error}") from None


class Selection:
    """parsel needs lxml, whose parser builds another tree than a browser's. So it gets a copy, node by node."""

    def __init__(self, root: Element) -> None:
        top = _HTML_NAMES.makeelement("html")
        self._originals = {top: root}
        pending = [top]
        while pending:
            pending += self._fill(pending.pop())
        self._selector = Selector(root=top, type="html")

    def elements(self, rules: Iterable[str]) -> list[Element]:
        return [self._originals[match] for rule in rules for match in self._matches(rule) if etree.iselement(match)]

    def values(self, rule: str) -> list[Element | str]:
        return [self._originals[match] if etree.iselement(match) else _written(match) for match in self._matches(rule)]

    def _matches(self, rule: str) -> list[Any]:
        found = self._selector.xpath(rule) if _XPATH.match(rule) else self._selector.css(rule)
        return [match.root for match in found]

    def _fill(self, copy: etree._Element) -> list[etree._Element]:
        """Returns the copy's new children."""
        original, children = self._originals[copy], list[etree._Element]()
        for name in original.attrs:
            with suppress(ValueError):  # a name that no selector could spell
                copy.set(name, _NOT_IN_XML.sub("", attribute(original, name)))
        for node in original:
            if isinstance(node, Element):
                try:
                    children.append(etree.SubElement(copy, node.tag))
                except ValueError:
                    children.append(etree.SubElement(copy, "span"))
                self._originals[children[-1]] = node
            elif isinstance(node, Text) and children:
                children[-1].tail = (children[-1].tail or "") + _NOT_IN_XML.sub(" ", node.data)
            elif isinstance(node, Text):
                copy.text = (copy.text or "") + _NOT_IN_XML.sub(" ", node.data)
        return children


def _written(value: object) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
