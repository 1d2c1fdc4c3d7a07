"""Pages that are empty until a script fills them, and what they offer to readers without scripts."""

import re
from functools import lru_cache

from sitebee.indexing.extract.html import tree
from sitebee.indexing.extract.html.page import ParsedPage, replace_keeping_hidden
from sitebee.indexing.extract.html.tree import Element, Text, attribute
from sitebee.indexing.text.cleaning import one_line
from sitebee.indexing.urls.identity import site_host

_LONGEST_SHELL_TEXT = 200
_MOUNT_POINTS = "div#root,div#app,div#__next,div#__nuxt,div#___gatsby"
_SHELL_TEXT = re.compile(
    r"(loading|загрузка|加载中)?\W*|(?=.*(enabl|disabl|need|requir|turn|support|without|activ|включ|启用)).*\bjavascript\b.*",
    re.IGNORECASE | re.DOTALL,
)
_FAR_MORE = 3

Fallback = tuple[Element, Element]  # a <noscript>, and what it holds as a tree


def fallbacks(page: ParsedPage) -> list[Fallback]:
    texts = ((noscript, noscript.text) for noscript in page.tags["noscript"])
    return [(noscript, tree.parse_fragment(text)) for noscript, text in texts if not _is_bare_notice(text)]


@lru_cache(maxsize=16)
def _is_bare_notice(markup: str) -> bool:
    """Most only ask for scripts to be turned on, and need no parsing."""
    return "=" not in markup and is_shell_text(markup)


def show_fallbacks(page: ParsedPage, found: list[Fallback]) -> bool:
    """Some applications serve the whole page in <noscript>. Returns whether this one does, and puts it in place."""
    offered = [(noscript, markup) for noscript, markup in found if _own_length(markup)]
    if not offered:
        return False
    shown = [
        words
        for body in page.tags["body"]
        for node in body.descendants
        if isinstance(node, Text) and (words := node.data.strip()) and _is_page_text(node)
    ]
    offer = sum(_own_length(markup) for _, markup in offered)
    if not is_shell_text(" ".join(shown)) and offer < max(_LONGEST_SHELL_TEXT, _FAR_MORE * sum(map(len, shown))):
        return False
    for noscript, markup in offered:
        replace_keeping_hidden(noscript, markup)
        if markup.matches("head > *") and page.tags["body"]:
            page.tags["body"][0].append(markup)
    return True


def is_shell_text(text: str) -> bool:
    return len(text) <= _LONGEST_SHELL_TEXT and bool(_SHELL_TEXT.fullmatch(text))


def is_shell(page: ParsedPage, url: str, navigation: list[str]) -> bool:
    """Of a page that has no text to speak of."""
    # A frameset or a picture under a menu has no text either. A tracker's frame is on another site.
    has_own_menu = any(site_host(target) == site_host(url) for target in navigation)
    if has_own_menu and not any(part and part.select_one(_MOUNT_POINTS) for part in (page.root, page.content)):
        return False
    return any("json" not in attribute(script, "type") for script in page.tags["script"])


def _own_length(markup: Element) -> int:
    """Of its text outside links, unless it is only a request to turn scripts on."""
    markup.remove("style,script")
    for frame in markup.select("iframe"):
        frame.clear()
    own = tree.length(markup) - tree.linked_length(markup)
    return 0 if not own or (own <= 2 * _LONGEST_SHELL_TEXT and _SHELL_TEXT.fullmatch(one_line(markup.text))) else own


def _is_page_text(text: Text) -> bool:
    return not next(tree.ancestors(text), Element("a")).closest("noscript,script,style,template,nav,header,footer,svg")
