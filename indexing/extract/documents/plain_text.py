"""Plain text, and the decoding of every type that is written in it."""

import re
from html import escape

from frostwork.encoding import autodetect_encoding
from w3lib.encoding import html_to_unicode, http_content_type_encoding

from sitebee.indexing.extract.documents.converted import Converted
from sitebee.indexing.extract.source import MAX_TEXT_LENGTH, Source
from sitebee.indexing.text.cleaning import without_colours


def convert(source: Source) -> Converted:
    return Converted(paragraphs(text_of(source)))


def paragraphs(text: str) -> str:
    return "<p>" + re.sub(r"\n\s*\n", "</p><p>", escape(text, quote=False)) + "</p>"


def text_of(source: Source) -> str:
    """With bare line feeds. There is enough to fill a document and to show that there was more."""
    # Given a charset, w3lib obeys only a byte order mark before it, and no <meta> that the text mentions.
    charset = http_content_type_encoding(source.content_type) or autodetect_encoding(source.body, url=source.url)
    text = html_to_unicode(f"text/plain; charset={charset}", source.body)[1]
    text = text[: 2 * MAX_TEXT_LENGTH].replace("\0", "")  # which pads the fields of some exports
    return without_colours(text).replace("\r\n", "\n").replace("\r", "\n")


def code_html(code: str, language: str = "") -> str:
    attribute = f' class="language-{escape(language)}"' if language else ""
    return f"<pre><code{attribute}>{escape(code, quote=False)}</code></pre>"
