"""Markdown and MDX."""

import re
from collections import Counter

from markdown_it import MarkdownIt
from markdown_it.token import Token

from sitebee.indexing.extract.documents.converted import Converted
from sitebee.indexing.extract.documents.front_matter import split_front_matter
from sitebee.indexing.extract.documents.mdx import without_jsx
from sitebee.indexing.extract.documents.mentioned_tags import mentioned_tags
from sitebee.indexing.extract.documents.plain_text import text_of
from sitebee.indexing.extract.source import Source

_OWN_ID = re.compile(r"\{: ?#([\w:.-]+) ?\}$|\{ ?#([\w:.-]+) ?\}$")


def convert(source: Source) -> Converted:
    about, text = split_front_matter(text_of(source))
    html = Renderer(indented_code=False).html(without_jsx(text)) if source.kind == "mdx" else Renderer().html(text)
    return Converted(html, about, has_web_links=True)


class Renderer:
    """For one page, whose headings each get an id of their own."""

    def __init__(self, *, indented_code: bool = True) -> None:
        self._parser = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(mentioned_tags)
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
