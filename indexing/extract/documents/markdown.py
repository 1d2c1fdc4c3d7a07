"""Markdown and MDX."""

import re
from collections import Counter
from html import escape

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, paragraph
from markdown_it.token import Token

from sitebee.indexing.extract.documents.converted import Converted
from sitebee.indexing.extract.documents.fenced_directives import fenced_directives
from sitebee.indexing.extract.documents.front_matter import split_front_matter
from sitebee.indexing.extract.documents.mentioned_tags import mentioned_tags
from sitebee.indexing.extract.documents.plain_text import text_of
from sitebee.indexing.extract.source import Source

_MAX_NESTING = 100  # a list takes two levels
_OWN_ID = re.compile(r"\{: ?#([\w:.-]+) ?\}$|\{ ?#([\w:.-]+) ?\}$")
# MDX's own syntax.
_FENCE = r"^[ \t>]*+(?P<fence>`{3,}+|~{3,}+)[^`\n]*+\n(?s:.*?)(?:^[ \t>]*+(?P=fence)[`~]*+[ \t]*+$|\Z)"
_CODE_SPAN = r"(?P<ticks>`++)(?:[^`\n]|(?!(?P=ticks))`++)*+(?P=ticks)"
# A statement runs to a blank line, and on while the lines after that are indented or close a bracket.
_STATEMENT = r"(?:\A\n?|(?<=\n\n))(?:import|export) .*+(?:\n.++|\n++(?=[ \t})\]]).++)*+"
_COMMENT = r"\{\s*+/\*(?s:.*?)(?:\*/\s*+\}|\Z)"
_ADMONITION = r"^[ \t]*+:{3,}+\w*+\[?(?P<caption>[^\]\n]*+)\]?"
_BRACES = r"\{[^{}]*+\}"
for _ in range(5):
    _BRACES = rf"\{{(?:[^{{}}]++|{_BRACES})*+\}}"
_TAG = rf"""</?(?P<name>[A-Za-z][\w.-]*+|)(?P<attributes>(?:\s(?:[^<>{{}}"']++|"[^"]*+"|'[^']*+'|{_BRACES})*+)?)/?>"""
_SYNTAX = re.compile(
    f"(?P<code>{_FENCE}|{_CODE_SPAN})|{_STATEMENT}|{_COMMENT}|{_ADMONITION}|{_TAG}|(?P<space>{{['\"] ['\"]}})", re.M
)
# Liquid's comments, as in Jekyll and Eleventy. One that is never closed is only mentioned.
_LIQUID = re.compile(
    rf"{_FENCE}|{_CODE_SPAN}|\{{%-?\s*+(?P<tag>raw|comment)\s*+-?%\}}"
    r"(?s:.*?)(?:(?P<end>\{%-?\s*+end(?P=tag)\s*+-?%\})|\Z)",
    re.M,
)
_SHOWN_ATTRIBUTE = re.compile(r"""(?<=\s)(?:title|label|caption|description|summary)=(?:"([^"]*)"|'([^']*)')""")
_SCRIPTED_ATTRIBUTE = re.compile(rf"(?:(?<=\s)[\w-]++=)?{_BRACES}")


def convert(source: Source) -> Converted:
    about, text = split_front_matter(text_of(source))
    if "endcomment" in text:
        text = _LIQUID.sub(lambda found: "" if found["tag"] == "comment" and found["end"] else found[0], text)
    is_mdx = source.kind == "mdx"
    html = Renderer(indented_code=not is_mdx).html(_SYNTAX.sub(_without_jsx, text) if is_mdx else text)
    return Converted(html, about, has_web_links=True)


def _without_jsx(syntax: re.Match[str]) -> str:
    """Imports, comments and the tags of components go, and the text inside those stays."""
    if syntax["code"]:
        return syntax[0]
    if syntax["name"] is None:
        return " " if syntax["space"] else syntax["caption"] or ""
    if syntax["name"].islower() and "." not in syntax["name"]:  # an HTML element
        return _SCRIPTED_ATTRIBUTE.sub("", syntax[0])
    shown = (double or single for double, single in _SHOWN_ATTRIBUTE.findall(syntax["attributes"]))
    return "".join(f"{escape(words, quote=False)} " for words in shown)


def _too_deep(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    """A list or a quote that would reach markdown-it's limit is read as text. There it drops the rest of the file."""
    return state.level + 2 >= _MAX_NESTING and paragraph(state, line, end_line, silent)


class Renderer:
    """For one page, whose headings each get an id of their own."""

    def __init__(self, *, indented_code: bool = True) -> None:
        self._parser = MarkdownIt("commonmark", {"maxNesting": _MAX_NESTING})
        self._parser.enable(["table", "strikethrough"]).use(mentioned_tags).use(fenced_directives)
        self._parser.block.ruler.before("directive", "too_deep", _too_deep)
        if not indented_code:
            self._parser.disable("code")
        self._used: Counter[str] = Counter()

    def html(self, text: str) -> str:
        tokens = self._parser.parse(text)
        for number, token in enumerate(tokens):
            if token.type == "heading_open":
                token.attrSet("id", self._take_id(tokens[number + 1].children or []))
        return str(self._parser.renderer.render(tokens, self._parser.options, {}))

    def _take_id(self, parts: list[Token]) -> str:
        """The id that ends the heading, which is taken off, or else the one that GitHub and most generators give."""
        if parts and parts[-1].type == "text" and (own := _OWN_ID.search(parts[-1].content)):
            parts[-1].content = parts[-1].content[: own.start()]
            return own[1] or own[2]
        words = "".join(part.content for part in parts if part.type in ("text", "code_inline"))
        slug = re.sub(r"[^\w\- ]", "", words.lower()).replace(" ", "-")
        self._used[slug] += 1
        return f"{slug}-{self._used[slug] - 1}" if self._used[slug] > 1 else slug
