"""Word, PowerPoint, Excel, OpenDocument, RTF and EPUB: which one a file is, and what reads it."""

from collections import Counter

import anydoc

from sitebee.indexing.extract.documents import rtf, word97, zip_archives
from sitebee.indexing.extract.documents.blocks import document_html
from sitebee.indexing.extract.documents.converted import Converted, Metadata, Refused, damaged, locked
from sitebee.indexing.extract.documents.sheets import sheets_html
from sitebee.indexing.extract.documents.titles import real_title
from sitebee.indexing.extract.file_types import OLE_START, ZIP_START
from sitebee.indexing.extract.source import Source
from sitebee.indexing.page.fate import Fate


def convert(source: Source) -> Converted:
    body = source.body
    if body.startswith(ZIP_START):
        about = zip_archives.properties(body)
    elif body.startswith(OLE_START):
        about = word97.properties(body)
    else:
        about = Metadata(title=rtf.title(body))
    about = about._replace(title=real_title(about.title))
    found = anydoc.format_from_bytes(body)
    if found is None:
        raise damaged()
    if found in ("ppt", "pdf"):  # anydoc would give the hidden slides of a .ppt
        raise Refused(Fate.UNSUPPORTED, f".{found}")
    if found in ("xlsx", "ods"):
        html, left_out = sheets_html(body)
        # A sheet's name is a heading, but seldom a title.
        about = about._replace(title=about.title or source.name)
        return Converted(html, about, "xls" if body.startswith(OLE_START) else found, left_out)
    left_out, text_boxes = Counter[str](), ""
    if found == "doc":
        body, text_boxes = word97.as_shown(body)
    elif found == "rtf":
        body = rtf.as_shown(body)
    elif found != "epub":
        body, left_out = zip_archives.as_shown(body)
    try:
        html = document_html(anydoc.to_document(body, found))
    except anydoc.EncryptedError:
        raise locked() from None
    except anydoc.ConvertError as error:
        is_large = isinstance(error, anydoc.ResourceLimitError)
        raise Refused(Fate.TOO_LARGE if is_large else Fate.UNREADABLE, str(error)) from None
    return Converted(html + text_boxes, about, found, left_out)
