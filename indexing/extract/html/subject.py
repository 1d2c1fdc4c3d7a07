"""Tell what a page says of itself from what its comments, its sidebar and the entries of its lists say."""

import re
from functools import cached_property
from itertools import chain, islice

from sitebee.indexing.extract import conventions
from sitebee.indexing.extract.html import tree
from sitebee.indexing.extract.html.page import ParsedPage
from sitebee.indexing.extract.html.tree import HEADINGS, Element, attribute
from sitebee.indexing.text.cleaning import one_line

_OTHERS = re.compile(r"comment|\brepl(?:y|ies)\b|related|teaser|cloud|(?:^|\s)widget(?:\s|$)", re.IGNORECASE)
_BESIDE = re.compile(r"sidebar", re.IGNORECASE)
_SITE_FOOTER = re.compile(r"©|copyright|powered by|all rights reserved|版权所有", re.IGNORECASE)
_MOST_HEADINGS = 50


class Subject:
    def __init__(self, page: ParsedPage, title: str) -> None:
        self._page, self._title = page, title.casefold()
        self._verdicts: dict[Element, bool] = {}

    def owns(self, element: Element) -> bool:
        """No box sets it apart from the page's main heading."""
        for box in chain([element], tree.ancestors(element)):
            if box in self._around_heading or box.tag in ("main", "body"):
                return True
            if box not in self._verdicts:
                self._verdicts[box] = self._sets_apart(box)
            if self._verdicts[box]:
                return False
        return False  # it is no longer in the body

    @cached_property
    def _around_heading(self) -> set[Element]:
        """The main heading is the one that says most of the title, or else the only <h1>."""
        first = islice(self._page.root.iter_elements(HEADINGS[:3]), _MOST_HEADINGS)
        headings = [heading for heading in first if not heading.closest(conventions.SITE_HEADINGS)]
        named = [heading for heading in headings if self._is_in_title(heading)]
        top = [heading for heading in headings if heading.tag == "h1"]
        main = max(named, key=tree.length, default=top[0] if len(top) == 1 else None)
        return set() if main is None else set(tree.ancestors(main))

    def _is_in_title(self, heading: Element) -> bool:
        text = one_line(heading.text).casefold()
        return bool(text) and text in self._title

    def _sets_apart(self, box: Element) -> bool:
        names = f"{attribute(box, 'class')} {attribute(box, 'id')}"
        if _OTHERS.search(names):
            return True
        if box.tag in ("nav", "aside") or _BESIDE.search(names):
            is_details = box.closest(f"article,{conventions.POST_DETAILS}") or box.select_one(conventions.POST_DETAILS)
            return not (is_details or tree.holds(box, "main"))
        return self._is_entry(box)

    def _is_entry(self, box: Element) -> bool:
        """It is one of several articles, or its heading or its first words lead to another page."""
        if box.tag == "article" and any(_is_like(box, other) for other in self._page.tags["article"][:_MOST_HEADINGS]):
            return True
        if (heading := next(box.iter_elements(HEADINGS), None)) is not None:
            link = heading.closest("a") or heading.find("a")
            return _leads_away(link) and 2 * tree.length(link or heading) > tree.length(heading)
        link = box.find("a") if box.tag in ("li", "tr") else None
        if link is None or not _leads_away(link) or tree.length(box) < tree.length(link) + 8:
            return False
        return box.text.lstrip().startswith(link.text.strip()) and not link.matches("[rel~=tag i],[rel~=author i]")


def is_in_site_footer(element: Element) -> bool:
    footer = element.closest(f"{conventions.FOOTERS},#footer,.site-footer")
    if footer is None or footer.closest("article,main,[role=main]"):
        return False
    is_outermost = footer.matches("body > *,[role=contentinfo],#footer,.site-footer")
    return is_outermost or bool(_SITE_FOOTER.search(footer.text))


def _is_like(article: Element, other: Element) -> bool:
    return other != article and other.parent == article.parent


def _leads_away(link: Element | None) -> bool:
    return link is not None and attribute(link, "href")[:1] not in ("", "#")
