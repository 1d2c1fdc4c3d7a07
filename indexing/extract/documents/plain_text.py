"""Plain text, and the decoding of every type that is written in it."""

import re
from html import escape

from w3lib.encoding import http_content_type_encoding

from sitebee.indexing.extract.decoding import encoding_of
from sitebee.indexing.extract.documents.converted import Converted, Refused
from sitebee.indexing.extract.source import MAX_TEXT_LENGTH, Source
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.text.cleaning import without_colours


def convert(source: Source) -> Converted:
    return Converted(paragraphs(text_of(source)))


def paragraphs(text: str) -> str:
    return "<p>" + re.sub(r"\n\s*\n", "</p><p>", escape(text, quote=False)) + "</p>"


def text_of(source: Source, *, may_guess: bool = True) -> str:
    """With bare line feeds. There is enough to fill a document and to show that there was more."""
    declared = http_content_type_encoding(source.content_type) or source.rules.encoding
    encoding = encoding_of(source.body, declared, source.url)
    if encoding.doubt and not may_guess:
        raise Refused(Fate.UNREADABLE, encoding.doubt)
    text = encoding.decode(source.body)
    text = text[: 2 * MAX_TEXT_LENGTH].replace("\0", "")  # which pads the fields of some exports
    return without_colours(text).replace("\r\n", "\n").replace("\r", "\n")


def code_html(code: str, language: str = "") -> str:
    attribute = f' class="language-{escape(language)}"' if language else ""
    return f"<pre><code{attribute}>{escape(code, quote=False)}</code></pre>"
