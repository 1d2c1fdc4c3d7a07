"""Files that are not HTML. Each is converted to HTML, and then read as a page is."""

from bisect import bisect_right
from collections.abc import Iterator
from importlib import import_module
from itertools import accumulate

from msgspec.structs import asdict

from sitebee.indexing.extract.documents.converted import Converted, Refused
from sitebee.indexing.extract.documents.front_matter import as_published, page_directives
from sitebee.indexing.extract.file_types import FILE_TYPES
from sitebee.indexing.extract.hidden_parts import PartialReading, describe_parts
from sitebee.indexing.extract.html.head import MAX_DESCRIPTION_LENGTH
from sitebee.indexing.extract.html.reader import read_markup
from sitebee.indexing.extract.source import Extraction, Source
from sitebee.indexing.page.document import Document, Heading
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.text.cleaning import one_line

_SPACES_AND_SIGNS = bytes(byte for byte in range(128) if not chr(byte).isalnum())


def read_document(source: Source) -> Extraction:
    try:
        file = convert(source)
    except Refused as refusal:
        return Extraction(refusal.fate, refusal.detail)
    file.about = about = as_published(file.about, source.publishing)
    if about.unpublished:
        return Extraction(Fate.UNPUBLISHED, f"its front matter says {about.unpublished}", starts_at=about.starts_at)
    robots = page_directives(about, source.rules)
    extraction = read_markup(source._replace(robots=source.robots | robots), file.html, whole=True)
    if not (document := extraction.document):
        return extraction
    _describe(document, file, source)
    if "nofollow" in robots or not file.has_web_links:
        document.links, document.navigation = [], []
    if "noindex" in robots:
        extraction.fate, extraction.detail = Fate.NOINDEX, "robots in its front matter"
    elif not document.text and source.kind == "pdf":
        extraction.fate, extraction.detail = Fate.INDEXED, "it holds no text, so only its name is indexed"
        if source.file_name and source.name != document.title:
            document.description = source.name
    elif extraction.fate is Fate.EMPTY:
        extraction.detail = "it holds no text"
    if file.left_out and extraction.fate in (Fate.INDEXED, Fate.EMPTY):
        extraction.detail = "; ".join(filter(None, [extraction.detail, describe_parts(file.left_out)]))
    return PartialReading(**asdict(extraction), left_out=file.left_out) if file.left_out else extraction


def convert(source: Source) -> Converted:
    """Raises Refused for a file that is damaged, locked or too large."""
    # A reader is imported on first need: most sites have few of these types.
    file: Converted = import_module(f"{__name__}.{FILE_TYPES[source.kind].reader}").convert(source)
    return file


def _describe(document: Document, file: Converted, source: Source) -> None:
    about = file.about
    document.type = file.type or source.kind
    document.title = one_line(about.title) or document.title
    document.description = one_line(about.description)[:MAX_DESCRIPTION_LENGTH] or document.description
    document.published = about.published or document.published
    document.modified = about.modified or document.modified
    if about.tags:
        document.fields["tag"] = list(dict.fromkeys([*document.fields.get("tag", ()), *about.tags]))
    if file.other_spellings:
        document.comments = "\n".join(map(one_line, file.other_spellings))
    if file.places:
        document.headings = sorted([*document.headings, *_places(document, file.places)], key=lambda h: h["line"])


def _places(document: Document, places: list[tuple[str, str]]) -> Iterator[Heading]:
    """Those that no heading marks. They are found by counting letters, of which reading adds and drops none."""
    line_ends = list(accumulate(map(_letters, document.text.split("\n"))))
    marked = {heading["line"] for heading in document.headings}
    reached = 0
    for text, anchor in places:
        line, letters = bisect_right(line_ends, reached), _letters(text)
        if letters and line < len(line_ends) and line not in marked:
            yield Heading(line=line, level=0, text="", anchor=anchor)
        reached += letters


def _letters(text: str) -> int:
    return len(one_line(text).encode().translate(None, _SPACES_AND_SIGNS))
