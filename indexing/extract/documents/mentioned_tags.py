"""Tags that Markdown only mentions. Passed on as HTML, the <script> of "use a <script> tag" would swallow the rest."""

import re
from collections import defaultdict
from collections.abc import Iterator
from html import escape
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

# What these hold is not markup, or is not the page's text.
_RAW = ("script", "style", "textarea", "title", "iframe", "noscript", "noembed", "noframes", "xmp", "plaintext")
_UNSHOWN = ("template", "select", "datalist", "button", "svg", "math", "rt", "rp", "noindex", "pre")
_TAG = re.compile(rf"<!--|<(/?)({'|'.join(_RAW + _UNSHOWN)})(?=[\s/>])[^<>]*+>?", re.IGNORECASE)
# These start blocks that run to their end mark, past any blank line.
_LONG_BLOCK = re.compile(r"<(?:(script|style|textarea|pre)(?=[\s>])|!--|\?)", re.IGNORECASE)
_NO_WORDS_NEXT = re.compile(r"[ \t]*+(?:[<\n]|$)")
_END_MARKS = {"<!--": "-->", "<?": "?>"}


class _Tag(NamedTuple):
    token: Token
    found: re.Match[str]
    paragraph: Token | None  # None in a block of HTML


def mentioned_tags(parser: MarkdownIt) -> None:
    """A plugin that makes text of such tags."""
    parser.block.ruler.at("html_block", _closed_block, {"alt": ["paragraph", "reference", "blockquote"]})
    parser.core.ruler.push("mentioned_tags", _escape_unpaired)


def _closed_block(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    start = _LONG_BLOCK.match(state.src, state.bMarks[line] + state.tShift[line])
    if start and start[1]:
        # Neither a start tag in a script's string counts, nor an end tag in backticks.
        following = re.compile(rf"""(?<!["'`])<{start[1]}[\s>]|<(/){start[1]}\s*+>(?!`)""", re.IGNORECASE)
        if not ((tag := following.search(state.src, start.end())) and tag[1]):
            return False
    elif start:
        if (mark := _END_MARKS[start[0]]) not in state.env:
            state.env[mark] = state.src.rfind(mark)
        if state.env[mark] < start.start():
            return False
    return html_block(state, line, end_line, silent)


def _escape_unpaired(state: StateCore) -> None:
    by_token: defaultdict[int, list[_Tag]] = defaultdict(list)
    for tag in _unpaired(state.tokens):
        by_token[id(tag.token)].append(tag)
    for tags in by_token.values():
        token, parts, reached = tags[0].token, list[str](), 0
        for found in sorted((tag.found for tag in tags), key=re.Match.start):
            is_self_closed = found[0].endswith("/>") and "=" in found[0]
            mended = f"{found[0][:-2]}></{found[2]}>" if is_self_closed else escape(found[0])
            parts += (token.content[reached : found.start()], mended)
            reached = found.end()
        token.content = "".join(parts) + token.content[reached:]


def _unpaired(tokens: list[Token]) -> Iterator[_Tag]:
    opened: defaultdict[str, list[_Tag]] = defaultdict(list)
    for tag in _tags(tokens):
        starts = opened[(tag.found[2] or "").lower()]
        if tag.found[0].endswith("/>"):
            yield tag
        elif not tag.found[1]:
            starts.append(tag)
        elif starts and _may_end(starts[-1], tag):
            starts.pop()
        else:
            yield tag
    for starts in opened.values():
        yield from starts


def _may_end(start: _Tag, end: _Tag) -> bool:
    """An element that starts in the middle of a sentence does not end inside another paragraph."""
    if end.paragraph is None or start.paragraph is end.paragraph:
        return True
    return start.paragraph is None and bool(_NO_WORDS_NEXT.match(start.token.content, start.found.end()))


def _tags(tokens: list[Token]) -> Iterator[_Tag]:
    for block in tokens:
        if block.type == "html_block":
            yield from (_Tag(block, found, None) for found in _outside_raw_text(block.content))
        for token in block.children or ():
            if token.type == "html_inline" and (found := _TAG.match(token.content)) and found[2]:
                yield _Tag(token, found, block)


def _outside_raw_text(html: str) -> Iterator[re.Match[str]]:
    """Skips whole comments, scripts and their like."""
    at, endless = 0, set[str]()
    while found := _TAG.search(html, at):
        at, name = found.end(), (found[2] or "").lower()
        if not found[1] and name in ("", *_RAW) and name not in endless:
            if end := re.compile(rf"</{name}\s*>" if name else "-->", re.IGNORECASE).search(html, at):
                at = end.end()
                continue
            endless.add(name)
        yield found
