"""The zip archives of Office, OpenDocument and EPUB: their size, their properties and their hidden parts."""

import re
import zlib
from collections import Counter
from io import BytesIO
from zipfile import BadZipFile, ZipFile

from lxml import etree
from lxml.etree import _Element as Element

from sitebee.indexing.extract.dates import iso_day
from sitebee.indexing.extract.documents.converted import Metadata, Refused, damaged, locked
from sitebee.indexing.extract.documents.hidden_markup import clear_hidden, clear_uncited, local_name
from sitebee.indexing.page.fate import Fate

MAX_UNZIPPED_BYTES = 256 * 2**20
_CHUNK_BYTES = 2**20
_ENCRYPTED = 1
_PARSER = etree.XMLParser(resolve_entities=False, no_network=True, recover=True, huge_tree=True)
_PROPERTIES = re.compile(r"docProps/core\.xml|meta\.xml|.*\.opf")
_MEDIA = re.compile(r"(.*/)?(media|Pictures|Thumbnails|fonts|embeddings)/")
_NOTES = re.compile(r"word/(foot|end)notes\d*\.xml")
_STYLES = re.compile(r"(word/)?styles\d*\.xml")
# A part is parsed here only if it or its styles hold one of these. Any that is not in UTF-8 holds a zero byte.
_MAY_HIDE = re.compile(
    rb"vanish|(show|hidden|display)\s*=|note(s|Ref)|annotation|visibility|:del\b|cellDel|moveFrom|\0"
)


def properties(body: bytes) -> Metadata:
    """Refuses an archive that is damaged, locked or a bomb, so it comes before any other reading."""
    archive = _sound_archive(body)
    names = archive.namelist()
    if "META-INF/manifest.xml" in names and b"encryption-data" in archive.read("META-INF/manifest.xml"):
        raise locked()
    name = next(filter(_PROPERTIES.fullmatch, names), None)
    if name is None or (root := _parse(archive.read(name))) is None:
        return Metadata()
    title, date, modified = (root.findtext(f".//{{*}}{tag}", "") for tag in ("title", "date", "modified"))
    if name.endswith(".opf"):
        return Metadata(title, published=iso_day(date))
    # The date of creation is often that of a template.
    return Metadata(title, modified=iso_day(modified or date))


def _sound_archive(body: bytes) -> ZipFile:
    try:
        archive = ZipFile(BytesIO(body))
        if sum(member.file_size for member in archive.infolist()) > MAX_UNZIPPED_BYTES:
            raise Refused(Fate.TOO_LARGE, f"over {MAX_UNZIPPED_BYTES >> 20} MB unzipped")
        # A member that is larger than it says fails its checksum here. Other readers would unzip it all.
        for member in archive.infolist():
            if member.flag_bits & _ENCRYPTED:
                raise locked()
            if not _MEDIA.match(member.filename):
                with archive.open(member) as part:
                    while part.read(_CHUNK_BYTES):
                        pass
    except (BadZipFile, EOFError, NotImplementedError, ValueError, zlib.error):
        raise damaged() from None
    return archive


def as_shown(body: bytes) -> tuple[bytes, Counter[str]]:
    """The archive without pictures and without what its readers are not shown, and a count of the latter."""
    left_out: Counter[str] = Counter()
    with ZipFile(BytesIO(body)) as archive, ZipFile(buffer := BytesIO(), "w") as shown:
        names = [name for name in dict.fromkeys(archive.namelist()) if not _MEDIA.match(name)]
        part = next(map(archive.read, filter(_STYLES.fullmatch, names)), b"")
        styles = _parse(part) if _MAY_HIDE.search(part) else None
        text = None
        for name in sorted(names, key=lambda name: bool(_NOTES.fullmatch(name))):
            part = archive.read(name)
            may_hide = name.endswith(".xml") and (styles is not None or _MAY_HIDE.search(part))
            if may_hide and (root := _parse(part)) is not None:
                left_out += clear_hidden(root, styles)
                if local_name(root) == "document":
                    text = root
                elif text is not None and _NOTES.fullmatch(name):
                    clear_uncited(root, text)
                part = etree.tostring(root, encoding="utf-8")
            shown.writestr(name, part)
    return buffer.getvalue(), left_out


def _parse(part: bytes) -> Element | None:
    return etree.fromstring(part, _PARSER) if part.strip() else None
