"""Where a reader sees one word end and the next begin, and the markup alone says otherwise."""

import re
from collections.abc import Iterator
from itertools import pairwise

from sitebee.indexing.extract.html import tree
from sitebee.indexing.extract.html.page import DISPLAYED, ParsedPage
from sitebee.indexing.extract.html.tree import BLOCKS, Element, Node, Text, attribute
from sitebee.indexing.text.chinese import HAN

_CODE = "pre,code,kbd,samp,tt"
_SEEN = 16  # characters that are looked at on each side of an element
_MOST_STEPS = 24  # through the tree, in search of them

# Style sheets are not read, so classes stand for them: those of badges, and Bootstrap's and Tailwind's own.
_BOX_CLASS = re.compile(
    r"(?:^|[-_])(?:badge|tag|chip|pill|label|btn)$|^(?:d-)?(?:block|flex|grid|inline-flex)$|Badge|Chip"
)
_ROW_CLASS = re.compile(r"^(?:d-)?(?:inline-)?(?:flex|grid)$|(?:^|[-_])(?:badges|tags|chips|pills|labels)$")
_BOX_STYLE = re.compile(r"display\s*:\s*(?:block|list-item|table|(?:inline-)?(flex|grid))", re.IGNORECASE)
_ITEMS = ("a", "span", "small")
_NEIGHBOURS = ",".join(f"{tag}+{tag}:not(pre *,code *)" for tag in _ITEMS)
_ITEM_START = r"\b[^<>]*+>(?:<\w[^<>]*+>)*+\w"
_TOUCHING = re.compile(rf"</(?<=\w</)(?:\w++></)*({'|'.join(_ITEMS)})><\1{_ITEM_START}")
# It starts with rarer characters, and so rules most pages out in a quarter of the time.
_MAY_TOUCH = re.compile("><(?:{}){}".format("|".join(rf"{tag}(?<=[\w>]</{tag}><{tag})" for tag in _ITEMS), _ITEM_START))

_CURRENCY = r"(?:[$€£¥￥₽₹₴₸]|\b(?:USD|EUR|GBP|CHF|руб|元))"
_PRICE_START, _PRICE_END = re.compile(rf"{_CURRENCY}\s?\d[\d,. ]*\Z"), re.compile(rf"\s?{_CURRENCY}")
_LONG_WORD_END = re.compile(r"[^\W\d]{3}\Z")  # longer than a unit or a variable, as in km² and mc²

_WIDE = f"[{HAN}\u3001-\u30ff\uff01-\uff60]"
_LINE_BREAK = r"[ \t]*+\r?\n[ \t\r\n]*+"
# These are slow to compile, and most sites never need them.
_MAY_BE_BROKEN = rf"{_WIDE}(?:</\w++>)*+{_LINE_BREAK}(?:<(?:a|b|i|em|span|strong)\b[^<>]*+>)*+{_WIDE}"
_BROKEN = rf"(?<={_WIDE}){_LINE_BREAK}(?={_WIDE})"
_WIDE_LEADS = bytes([*range(0xE3, 0xEA), 0xEF, 0xF0])  # in UTF-8, each of those characters starts with one of these


def mend(page: ParsedPage, html: str) -> None:
    """Most rules first look at the markup as text, which is far quicker than walking every page's tree."""
    for box in _boxes(page, html):
        if box.tag not in BLOCKS and not box.closest(_CODE):
            _set_apart(box)
    for raised in page.tags["sup"]:
        _set_raised_apart(raised)
    if _may_have_wide(html) and re.search(_MAY_BE_BROKEN, html):
        _join_lines(page.root)


def _may_have_wide(html: str) -> bool:
    return not html.isascii() and any(map(html.encode(errors="replace").__contains__, _WIDE_LEADS))


def _boxes(page: ParsedPage, html: str) -> Iterator[Element]:
    """Elements that are drawn apart from their neighbours, whatever their tags say."""
    if selector := page.classes_like(_BOX_CLASS):
        yield from page.root.select(selector)
    rows = page.root.select(selector) if (selector := page.classes_like(_ROW_CLASS)) else []
    for element in page.marked(DISPLAYED):
        if style := _BOX_STYLE.search(attribute(element, "style")):
            yield element
            rows += [element] * bool(style[1])
    for row in rows:
        yield from [child for child in row if isinstance(child, Element)]
    is_list: dict[Node | None, bool] = {}
    for item in page.root.select(_NEIGHBOURS) if _MAY_TOUCH.search(html) and _TOUCHING.search(html) else ():
        if isinstance(before := item.previous_sibling, Element):
            if item.parent not in is_list:
                is_list[item.parent] = _is_list_of_words(item.parent)
            if is_list[item.parent] or (item.attr("href") and before.attr("href") not in (None, item.attr("href"))):
                yield item


def _is_list_of_words(parent: Node | None) -> bool:
    """Word processors cut prose into spans anywhere, and animations make a span of each letter."""
    if not isinstance(parent, Element) or parent.closest(",".join(("p", "li", *tree.HEADINGS))):
        return False
    texts = [child.text.strip() for child in parent if isinstance(child, Element)]
    has_own_text = any(isinstance(child, Text) and child.data.strip() for child in parent)
    return not has_own_text and not any(len(a) == 1 == len(b) for a, b in pairwise(texts))


def _set_apart(box: Element) -> None:
    text = box.text
    if text[:1].isalnum() and _beside(box, before=True)[-1:].isalnum():
        box.insert_before(Text(" "))
    if text[-1:].isalnum() and _beside(box, before=False)[:1].isalnum():
        box.insert_after(Text(" "))


def _set_raised_apart(raised: Element) -> None:
    """Cents, powers and the marks of footnotes are no further digits or letters of what they follow."""
    text = raised.text
    if not (text[:1].isalnum() and (before := _beside(raised, before=True))[-1:].isalnum()):
        return
    link = raised.closest("a")
    if tree.holds(raised, "a") or (link and link.text == text) or _LONG_WORD_END.search(before):
        raised.insert_before(Text(" "))
    elif before[-1].isdigit() and text[0].isdigit():
        is_price = _PRICE_START.search(before) or _PRICE_END.match(text[2:] + _beside(raised, before=False))
        is_cents = len(text) > 1 and text[1].isdigit() and not text[2:3].isdigit()
        is_cents = is_cents and bool(is_price or raised.closest("[class*=price i],[itemprop=price]"))
        raised.insert(0, Text("." if is_cents else "^"))


def _join_lines(root: Element) -> None:
    """As CSS says, a line break in the source is no space between two Chinese or Japanese characters."""
    for node in [node for node in root.descendants if isinstance(node, Text) and "\n" in node.data]:
        text, parent = node.data, node.parent
        before = _beside(node, before=True)[-1:] if text[0].isspace() else ""
        after = _beside(node, before=False)[:1] if text[-1].isspace() else ""
        joined, count = re.subn(_BROKEN, "", before + text + after)
        if count and isinstance(parent, Element) and not parent.closest("pre"):
            node.data = joined[len(before) : len(joined) - len(after)]


def _beside(node: Node, *, before: bool) -> str:
    """The nearest text on its line."""
    text = ""
    for _ in range(_MOST_STEPS):
        other = node.previous_sibling if before else node.next_sibling
        following = node.parent if other is None else other
        is_inline = not isinstance(following, Element) or not (following.tag in BLOCKS or following.tag == "br")
        if following is None or not is_inline or len(text) >= _SEEN:
            break
        if isinstance(other, Element | Text):
            own = other.text if isinstance(other, Element) else other.data
            text = own[-_SEEN:] + text if before else text + own[:_SEEN]
        node = following
    return text
