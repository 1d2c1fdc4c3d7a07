"""What is in a page's content but is not its text: line numbers, edit links, and what its author marked."""

import re
from itertools import chain

from sitebee.indexing.extract import conventions
from sitebee.indexing.extract.html import tree, word_bounds
from sitebee.indexing.extract.html.page import HIDDEN, TEX, ParsedPage
from sitebee.indexing.extract.html.tree import HEADINGS, Comment, Element, Node, Text, attribute

_IGNORED = ",".join(conventions.IGNORE_MARKERS)
_SWITCHES_OFF = re.compile(rf"-- ?(?:{conventions.OFF_COMMENT}) ?--")
_OFF, _ON = re.compile(conventions.OFF_COMMENT), re.compile(conventions.ON_COMMENT)
_ICON_NAME = re.compile(r"\s*+[a-zA-Z\d_\ue000-\uf8ff]++\s*")
_LONGEST_MENU_TITLE, _LONGEST_NOTICE = 20, 600
_ONLY_NUMBERS = re.compile(r"[\d\s.:|]*")


def is_all_ignored(page: ParsedPage) -> bool:
    return any(element.tag in ("html", "body") for element in page.marked(_IGNORED))


def remove(page: ParsedPage, html: str) -> None:
    """The author's marks empty their elements: such text must not turn up as a comment or as a loss either."""
    if _has_switch(html):
        _blank_between_comments(page.root)
    for element in page.marked(_IGNORED) + page.tags[conventions.IGNORE_TAG]:
        is_section = element.tag in HEADINGS and element.matches(conventions.SECTION_MARKERS)
        for node in _section_of(element) if is_section else [element]:
            drop(page, node)
    for element in page.having(conventions.DECORATION):
        drop(page, element)
    for line in page.having(conventions.HIDDEN_CODE):
        line.extract()
    icons = page.root.select(selector) if (selector := page.classes_like(conventions.ICON_CLASS)) else []
    for icon in chain(icons, *(page.tags[tag] for tag in conventions.ICON_TAGS)):
        if _ICON_NAME.fullmatch(icon.text):
            drop(page, icon)
    for element in page.having(conventions.CODE_CONTAINERS):
        if element.select_one(":scope > .line"):
            element.tag = "pre"
    for element in page.having(tuple(conventions.SHOWN_AS)):
        element.tag = next(tag for selector, tag in conventions.SHOWN_AS.items() if element.matches(selector))
    for element in page.having(conventions.LINE_NUMBERS):
        if _ONLY_NUMBERS.fullmatch(element.text) and _is_beside_code(element):
            element.extract()
    for formula in page.tags["math"]:
        _reduce_to_source(formula)
    # Alternatives, of which a script shows one, never stand side by side as one word.
    for span in page.marked("span[hidden]"):
        span.insert(0, Text(" "))
        span.append(Text(" "))
    word_bounds.mend(page, html)


def remove_visited(page: ParsedPage) -> None:
    """A list of the pages that the visitor has seen says nothing of this one. Even its links differ at each visit."""
    lists = page.having(conventions.VISITED)
    if selector := page.classes_like(conventions.VISITED_CLASS):
        lists += (box for box in page.root.select(selector) if not tree.holds(box, "h1", "main", "body"))
    if selector := page.classes_like(conventions.BREADCRUMB_CLASS):
        lists += (box for box in page.root.select(selector) if _is_labelled_visited(box))
    for box in lists:
        if box.tag not in ("html", "body", "main"):
            box.extract()


def _is_labelled_visited(box: Element) -> bool:
    return bool(conventions.VISITED_LABEL.match(next(iter(box.stripped_strings), ""))) and not tree.holds(box, "h1")


def notices(page: ParsedPage) -> list[Element]:
    short = [box for box in page.having(conventions.NOTICES) if tree.length(box) <= _LONGEST_NOTICE]
    return tree.outermost([box for box in short if box.closest("body") and not tree.holds(box, "main", *HEADINGS)])


def remove_in_page_menus(page: ParsedPage) -> None:
    """Tables of contents and links to skip ahead, however deep in the content they lie."""
    selector = page.classes_like(conventions.IN_PAGE_MENU_CLASS)
    for menu in tree.outermost(page.root.select(selector)) if selector else ():
        hrefs = [attribute(menu, "href")] if menu.tag == "a" else tree.hrefs_in(menu)
        is_in_page = hrefs and all(href.startswith("#") for href in hrefs) and not menu.closest(",".join(HEADINGS))
        if is_in_page and (menu.tag == "a" or 2 * tree.linked_length(menu) > tree.length(menu) - _LONGEST_MENU_TITLE):
            page.silence(menu)


def drop(page: ParsedPage, node: Node) -> None:
    for text in [node, *node.descendants]:
        if isinstance(text, Text):
            text.data = " "
    if isinstance(node, Element):
        page.silence(node)


def _is_beside_code(element: Element) -> bool:
    if element.closest("pre,code,td") or element.tag == "span":
        return True
    return isinstance(element.parent, Element) and tree.holds(element.parent, "pre", "code")


def _section_of(heading: Element) -> list[Node]:
    """Up to the next heading of its rank or above."""
    ranks = HEADINGS[: HEADINGS.index(heading.tag) + 1]
    while isinstance(parent := heading.parent, Element) and parent.tag in ("div", "header", "hgroup", "a"):
        if parent.text.strip() != heading.text.strip():
            break
        heading = parent
    section: list[Node] = [heading]
    for node in heading.next_siblings:
        if isinstance(node, Element) and (node.tag in ranks or tree.holds(node, *ranks)):
            break
        section.append(node)
    return section


def _has_switch(html: str) -> bool:
    """Finding one character is many times quicker than a regular expression's search."""
    at = 0
    while at := html.find("!", at) + 1:
        if _SWITCHES_OFF.match(html, at):
            return True
    return False


def _blank_between_comments(root: Element) -> None:
    """A switch that is never turned on again is taken for a slip."""
    pending: list[Text] | None = None
    for node in list(root.descendants):
        if isinstance(node, Text) and pending is not None:
            pending.append(node)
        elif isinstance(node, Comment) and _OFF.fullmatch(node.data.strip()):
            pending = pending or []
        elif isinstance(node, Comment) and _ON.fullmatch(node.data.strip()):
            for text in pending or ():
                text.data = " "
            pending = None


def _reduce_to_source(formula: Element) -> None:
    """A formula comes as MathML with its TeX attached. One copy is enough."""
    annotation = formula.select_one("annotation[encoding='application/x-tex']")
    is_script = attribute(formula, "type").startswith("math/tex")
    tex = annotation.text if annotation else formula.text if is_script else attribute(formula, "alttext")
    if tex.strip():
        is_hidden = formula.attr(HIDDEN) or formula.select_one(f"[{HIDDEN}]")
        if formula.parent is not None:
            formula.replace_with(Element(TEX, {HIDDEN: "1"} if is_hidden else {}, [Text(tex)]))
    else:
        formula.remove("annotation,annotation-xml")
