"""A parsed page as a reader sees it once it has loaded, with its elements at hand."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import chain

from sitebee.indexing.extract import conventions
from sitebee.indexing.extract.html import tree
from sitebee.indexing.extract.html.tree import BLOCKS, Comment, Element, Text, attribute

HIDDEN = "data-nosnippet"
DISPLAYED = "[style*=display i]"
TEX = "sitebee-tex"  # an element of our own, for the source of a formula
_CODE = ("script", "style", "title", "rt", "rp", "noembed", "noframes", "datalist")
_CONTROLS = ("svg", "select", "button")
_UNSHOWN = ("template", "textarea", "iframe", "noscript")
_TAGS = frozenset(
    (
        *(*_CODE, *_CONTROLS, *_UNSHOWN, conventions.IGNORE_TAG, *conventions.ICON_TAGS),
        *("meta", "link", "base", "body", "main", "nav", "article", "h1", "time", "math", "area", "frame"),
        *("header", "footer", "aside", "dialog", "embed", "object", "sup"),
    )
)
_ATTRIBUTES = f"[hidden],[itemprop],a[rel],area[rel],[{HIDDEN}],{DISPLAYED}"
_MARKERS = ",".join((*conventions.IGNORE_MARKERS, *conventions.BODY_MARKERS, "[data-pagefind-filter]"))
_MARKER_NAME = re.compile("data-(?i:{})".format("|".join(re.findall(r"\[data-([\w-]+)", _MARKERS))))
_STREAMED = re.compile(r"(.*)S:([\da-f]+)")
_PLAIN_NAME = re.compile(r"[A-Za-z_][\w-]*")
_PROSE = ("p", "li", "td", "pre", "section", "article", "main", *tree.HEADINGS)
_OWNERS_IN_DRAWING = frozenset({*_PROSE, "div", "svg", "text", "foreignobject"})
_QUESTION_HOLDERS = ("h2", "h3", "h4", "h5", "dt")
_ACCORDION = re.compile(r"accordion|collapsible|faq|question", re.IGNORECASE)
_OPENS_PANEL = (
    ":is([aria-expanded],[aria-controls],[data-toggle=collapse],[data-bs-toggle=collapse]):not([aria-haspopup])"
)
_COMMAND = re.compile(r"(?:toggle|show|hide|open|close|expand|collapse|copy|read more|on this page)\b", re.IGNORECASE)
_QUESTION_MARKS = ("?", "\uff1f")
_LONGEST_LABEL = 200
_USUAL_HEAD = 2000  # characters
_MOST_BESIDE_QUESTION = 10
_FEWEST_QUESTION_WORDS = 3


class ParsedPage:
    def __init__(self, html: str, *, is_xml: bool = False) -> None:
        self.unshown_length = 0  # of text that is in the markup, but that a browser does not show as the page's
        self.content: Element | None = None
        self._html, self._left_open = html, dict[str, bool]()
        self._marks = f"{_ATTRIBUTES},{_MARKERS}" if _MARKER_NAME.search(html) else _ATTRIBUTES
        self.root = tree.parse(tree.with_end_tags(html, is_xml=True) if is_xml else html)
        self.tags = tree.by_tag(self.root, _TAGS)
        if not is_xml and self._has_swallowed_markup() and (mended := tree.with_end_tags(html, is_xml=False)) != html:
            self.root = tree.parse(mended)
            self.tags = tree.by_tag(self.root, _TAGS)
        self._find_marks()
        if self._place_streamed_parts() | self._open_shadow_roots():
            self.look_again()

    def head_markup(self) -> str:
        """As written, with its comments and scripts. Its start, if it is not closed."""
        end = self._html.find("</head>")
        return self._html[: end if end >= 0 else _USUAL_HEAD]

    def look_again(self) -> None:
        """After markup has been added."""
        self.tags = tree.by_tag(self.root, _TAGS)
        self._find_marks()

    def _find_marks(self) -> None:
        self._classes = _class_names(frozenset(tree.classes_in(self.root)))
        self._marked = self.root.select(self._marks) + [self.root] * self.root.matches(self._marks)

    def _has_swallowed_markup(self) -> bool:
        raw = (*self.tags["title"], *self.tags["textarea"], *self.tags["iframe"], *self.tags["style"])
        return any("</" in element.text for element in raw) or any(
            "<" in script.text for script in self.tags["script"] if script.attr("src")
        )

    def marked(self, selector: str) -> list[Element]:
        """The selector must ask for one of the attributes that are looked for when the page is parsed."""
        return [element for element in self._marked if element.matches(selector)] if self._marked else []

    def having(self, selectors: tuple[str, ...]) -> list[Element]:
        """Each selector names a class. Trying all on every page would take longer than parsing it."""
        selector = _those_present(selectors, self._classes)
        return self.root.select(selector) if selector else []

    def classes_like(self, pattern: re.Pattern[str]) -> str:
        """A selector for the page's classes that match. Empty if none does."""
        return _those_like(pattern, self._classes)

    def leaves_open(self, tag: str) -> bool:
        """Whether the markup has fewer end tags of this name than elements."""
        if tag not in self._left_open:
            self._left_open[tag] = len(re.findall(f"</{tag}\\s*>", self._html, re.IGNORECASE)) < len(self.tags[tag])
        return self._left_open[tag]

    def spread_hidden(self) -> bool:
        """Mark all that is inside a data-nosnippet element, so that it stays marked wherever it is moved.

        Returns False if it cannot be told where one ends.
        """
        hidden = self.marked(f"[{HIDDEN}]")
        for outer in tree.outermost(hidden):
            for element in outer.iter_elements(include_self=True):
                element.attrs[HIDDEN] = "1"
        return all(len(list(element.ancestors)) < tree.DEEPEST for element in hidden)

    def remove_what_is_not_text(self) -> None:
        tags = self.tags
        for element in chain.from_iterable(tags[tag] for tag in _CODE):
            if element.tag == "script" and attribute(element, "type").startswith("math/tex"):
                element.tag = "math"
                tags["math"].append(element)
            else:
                element.extract()
        for element in tags["template"] + tags["textarea"]:
            self.unshown_length += len(element.text.strip())
            element.extract()
        for element in tags["noscript"] + tags["iframe"]:
            element.clear()
        for element in chain.from_iterable(tags[tag] for tag in _CONTROLS):
            self._remove_control(element)

    def set_aside(self, content: Element) -> None:
        """What stays in the tree is chrome."""
        self.content = content.extract()

    def silence(self, element: Element, gap: str = " ") -> None:
        """Its text no longer counts. Its links, or the link that it is, are still followed."""
        if element == self.root or element.tag == "body":
            for body in self.tags["body"]:
                self.root.extend(list(body))
        elif element.parent is not None:
            element.replace_with(Element("div") if element.tag in BLOCKS else Text(gap))
            self.root.append(element)

    def _remove_control(self, element: Element) -> None:
        """One that was never closed holds the page's text from there on, and that stays."""
        parent = element.parent
        if not tree.is_shown(element):
            return
        if element.tag == "svg":
            self._salvage_drawing(element)
        elif tree.holds(element, *_PROSE) or (element.tag == "select" and tree.holds(element, "div", "a")):
            for option in element.select("option"):
                option.tag = "div"
                if len(option) and isinstance(option[0], Text):
                    option[0].extract()
            element.tag = "div"
        elif element.tag == "button" and isinstance(parent, Element) and _is_question(element, parent):
            element.tag = "span" if parent.tag in _QUESTION_HOLDERS else "div"
        elif element.tag == "select" or tree.length(element) <= _LONGEST_LABEL:
            self.silence(element)

    def _salvage_drawing(self, svg: Element) -> None:
        """In an unclosed <svg>, HTML's tags make elements of the drawing."""
        parts = tree.outermost(list(svg.iter_elements((*_PROSE, "div", "foreignObject", "foreignobject"))))
        for part in parts:
            svg.insert_before(tree.parse_fragment(part.html))
        svg.remove("desc,metadata")
        nodes = svg.descendants if svg.text.strip() else ()
        loose = [node for node in nodes if type(node) is Text and node.data.strip() and _is_loose_in_drawing(node)]
        for node in loose:
            svg.insert_before(Element("span", _hidden_like(node), [Text(f" {node.data} ")]))
        for part in parts:
            part.extract()
        self.silence(svg)

    def _place_streamed_parts(self) -> bool:
        """React sends late parts of a page in hidden elements, and a script moves each to its placeholder."""
        ids = ((element, _STREAMED.fullmatch(attribute(element, "id"))) for element in self.marked("[hidden]"))
        parts = [(element, found) for element, found in ids if found]
        places = {attribute(template, "id"): template for template in self.tags["template"]} if parts else {}
        for part, name in parts:
            place = places.get(f"{name[1]}B:{name[2]}") or places.get(f"{name[1]}P:{name[2]}")
            if place is not None and not _is_in(place, part):
                if "B:" in attribute(place, "id"):
                    _remove_fallback(place)
                place.insert_before(*([part] if part.attr(HIDDEN) is not None else part))
            elif (main := next(iter(self.tags["main"]), None)) and not (_is_in(main, part) or _is_in(part, main)):
                main.append(part)
        return bool(parts)

    def _open_shadow_roots(self) -> bool:
        shadows = [template for template in self.tags["template"] if template.attr("shadowrootmode")]
        for template in reversed(shadows):
            replace_keeping_hidden(template, tree.parse_fragment(template.inner_html))
        return bool(shadows)


def replace_keeping_hidden(element: Element, stand_in: Element) -> None:
    if element.attr(HIDDEN) is not None:
        stand_in.attrs[HIDDEN] = "1"
    element.replace_with(stand_in)


def _is_in(inner: Element, outer: Element) -> bool:
    return inner == outer or outer in inner.ancestors


def _remove_fallback(place: Element) -> None:
    """What is shown while a part loads runs from its placeholder to the comment that closes its boundary."""
    fallback, depth = list[tree.Node](), 0
    for node in place.next_siblings:
        if isinstance(node, Comment):
            depth += node.data.startswith("$") - (node.data == "/$")
        if depth < 0:
            for shown in fallback:
                shown.extract()
            return
        fallback.append(node)


def _is_question(button: Element, parent: Element) -> bool:
    """Of an accordion, as opposed to "Copy" or "Submit"."""
    if button.attr("role") == "tab" and parent.tag not in _QUESTION_HOLDERS:
        return button.text.rstrip().endswith(_QUESTION_MARKS)
    is_in_heading = parent.tag in _QUESTION_HOLDERS and len(parent) < _MOST_BESIDE_QUESTION
    label = button.text.strip()
    if (is_in_heading and label == parent.text.strip()) or (len(label) > 1 and label.endswith(_QUESTION_MARKS)):
        return True
    if _COMMAND.match(label) or not any(map(str.isalpha, label)):
        return False
    if _ACCORDION.search(attribute(button, "class")):
        return True
    is_in_accordion = _ACCORDION.search(attribute(parent, "class"))
    return bool(is_in_accordion or len(label.split()) >= _FEWEST_QUESTION_WORDS) and button.matches(_OPENS_PANEL)


def _is_loose_in_drawing(text: Text) -> bool:
    """A drawing's own words are in <text>, and those in HTML's elements are dealt with whole."""
    owner = text.parent
    while isinstance(owner, Element) and owner.tag.lower() not in _OWNERS_IN_DRAWING:
        owner = owner.parent
    return isinstance(owner, Element) and owner.tag == "svg"


def _hidden_like(text: Text) -> dict[str, str]:
    return {HIDDEN: "1"} if next(tree.ancestors(text)).attr(HIDDEN) else {}


# The pages of a site have few different sets of classes.
@lru_cache(maxsize=256)
def _class_names(values: frozenset[str]) -> frozenset[str]:
    return frozenset(" ".join(values).split())


@lru_cache(maxsize=1024)
def _those_present(selectors: tuple[str, ...], classes: frozenset[str]) -> str:
    if classes.isdisjoint(_classes_named(",".join(selectors))):
        return ""
    return ",".join(selector for selector in selectors if _classes_named(selector) <= classes)


@cache
def _classes_named(selector: str) -> frozenset[str]:
    return frozenset(re.findall(r"\.([\w-]+)", selector))


@lru_cache(maxsize=1024)
def _those_like(pattern: re.Pattern[str], classes: frozenset[str]) -> str:
    return ",".join(f".{name}" for name in filter(_name_test(pattern), classes))


@cache
def _name_test(pattern: re.Pattern[str]) -> Callable[[str], bool]:
    """Pages with different sets of classes still share most of the names."""
    return lru_cache(maxsize=4096)(lambda name: bool(pattern.search(name) and _PLAIN_NAME.fullmatch(name)))
