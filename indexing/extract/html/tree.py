"""The tree that a browser builds from markup. No other module imports turbohtml."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import cast

import turbohtml
from turbohtml import Comment as Comment
from turbohtml import Element as Element
from turbohtml import Node as Node
from turbohtml import Text as Text

WHITESPACE = " \t\n\r\f"  # HTML's own
DEEPEST = 500  # like browsers, the parser stops nesting at 512 elements and lays the rest side by side
HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
# What the parser's text layout starts a line for.
LAID_OUT = frozenset(
    "address article aside blockquote body dd details div dl dt figcaption figure footer header hr li main "  # noqa: SIM905
    "menu nav ol p pre section summary table ul".split()
).union(HEADINGS)
OTHER_BLOCKS = frozenset(
    "caption center dialog dir fieldset form hgroup label legend search tbody td tfoot th thead tr".split()  # noqa: SIM905
)
BLOCKS = LAID_OUT | OTHER_BLOCKS

_LAYOUT = turbohtml.PlainText(bullet="")
_START_TAG = re.compile(r"""<(\w+)(?:\s(?:[^<>"']++|"[^"]*+"|'[^']*+')*+)?""")
_RAW_TEXT = frozenset({"script", "title", "textarea", "iframe", "style"})
_VOID = frozenset("area base br col embed frame hr img input link meta param source track wbr".split())  # noqa: SIM905
_LINK_TARGETS = turbohtml.XPath("descendant::a/@href")
_NEAR_TOP = turbohtml.XPath("div | ul | section | */div | */ul | div/div/div | div/div/div/div")
_CLASSES = turbohtml.XPath("descendant-or-self::*/@class")
_WITH_YEARS = turbohtml.XPath("descendant::text()[contains(., '20')]/..")

tag_of, text_of, parent_of = attrgetter("tag"), attrgetter("text"), attrgetter("parent")
ByTag = defaultdict[str, list[Element]]


def parse(html: str) -> Element:
    """As with scripts on: what <noscript> holds is one text, so its markup cannot disturb the page's."""
    document = turbohtml.parse(html, positions=False, scripting=True, allow_declarative_shadow_roots=False)
    return cast(Element, document.root)


def with_end_tags(html: str, *, is_xml: bool) -> str:
    """To an HTML parser <script/> opens a script that swallows the page, which is never what its author meant."""
    *pieces, rest = html.split("/>")
    for at, piece in enumerate(pieces):
        tag = _START_TAG.fullmatch(piece, max(piece.rfind("<"), 0))
        needs_end = tag and (tag[1].lower() not in _VOID if is_xml else tag[1].lower() in _RAW_TEXT)
        pieces[at] += f"></{tag[1]}>" if tag and needs_end else "/>"
    return "".join(pieces) + rest


def parse_fragment(html: str) -> Element:
    """Inside a <div>."""
    return turbohtml.parse_fragment(html, positions=False, scripting=True)


def by_tag(root: Element, tags: Iterable[str]) -> ByTag:
    """One walk costs the same for many tags as for one, and far less than a CSS selector for each."""
    found: ByTag = defaultdict(list)
    for element in root.iter_elements(tags):
        found[element.tag].append(element)
    return found


def hrefs_in(root: Element) -> list[str]:
    return cast("list[str]", _LINK_TARGETS(root))


def near_top(root: Element) -> list[Element]:
    """The boxes of its first few levels."""
    return cast("list[Element]", _NEAR_TOP(root))


def classes_in(root: Element) -> list[str]:
    """The values of class attributes."""
    return cast("list[str]", _CLASSES(root))


def with_years(root: Element) -> list[Element]:
    """The elements whose own text may hold a year of this century."""
    return cast("list[Element]", _WITH_YEARS(root))


def attribute(element: Element, name: str) -> str:
    return element.attr(name) or ""


def ancestors(element: Node) -> Iterator[Element]:
    return (ancestor for ancestor in element.ancestors if isinstance(ancestor, Element))


def holds(element: Element, *tags: str) -> bool:
    return next(element.iter_elements(tags), None) is not None


def outermost(elements: Sequence[Element]) -> list[Element]:
    if len(elements) < 2:
        return list(elements)
    among = set[Node](elements)
    return [element for element in dict.fromkeys(elements) if among.isdisjoint(element.ancestors)]


def is_shown(element: Element) -> bool:
    """Whether `laid_out` gives it a span."""
    return bool(element.text.strip(WHITESPACE))


def length(element: Element) -> int:
    """Of its text, without spaces."""
    return len("".join(element.text.split()))


def linked_length(element: Element) -> int:
    return sum(length(link) for link in element.iter_elements("a") if link.attr("href"))


def gather(root: Element, parts: Iterable[Element]) -> Element:
    """Move parts of the page into a new element at its end, for `laid_out`."""
    # Inside a list item the layout puts no blank line between blocks, which spares tidying them away.
    root.append(Element("menu", None, [Element("li")]))
    item = cast(Element, root[-1][0])
    for part in parts:
        item.append(part)
        part.wrap(Element("div"))
    return item


def set_blocks_apart(gathered: Element) -> None:
    """The layout leaves text that follows a block inside an inline element on the block's last line."""
    parents = set(map(parent_of, gathered.iter_elements(LAID_OUT)))
    if LAID_OUT.issuperset(map(tag_of, parents)):
        return
    for parent in parents:
        for child in list(parent) if parent.tag not in LAID_OUT else ():
            if isinstance(child, Element) and child.tag in LAID_OUT:
                child.insert_after(Element("br"))


def laid_out(gathered: Element, labels: Mapping[str, Sequence[str]]) -> tuple[str, list[tuple[int, int, str]]]:
    """Text with a line for each block, and start, end and label of the labelled tags, in the order in which they end.

    Tables, list items, quotations and <pre> must have other tags by now: the layout pads and indents them,
    and reports nothing inside some.
    """
    return cast(Element, gathered.parent).to_annotated_text(labels, _LAYOUT)
