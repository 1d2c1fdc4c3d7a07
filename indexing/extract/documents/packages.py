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
from sitebee.indexing.extract.hidden_parts import HIDDEN_SLIDE, SPEAKER_NOTE
from sitebee.indexing.fate import Fate

MAX_UNZIPPED_BYTES = 256 * 2**20
_CHUNK_BYTES = 2**20
_ENCRYPTED = 1
_PARSER = etree.XMLParser(resolve_entities=False, no_network=True, recover=True, huge_tree=True)
_PROPERTIES = re.compile(r"docProps/core\.xml|meta\.xml|.*\.opf")
_MEDIA = re.compile(r"(.*/)?(media|Pictures|Thumbnails|fonts|embeddings)/")
# Only a part that holds one of these is parsed here. Any part that is not in UTF-8 holds a zero byte.
_MAY_HIDE = re.compile(rb"vanish|show\s*=|notes|annotation|visibility|display\s*=|\0")
_NO = ("0", "false", "off")
_ODF = {
    name: f"urn:oasis:names:tc:opendocument:xmlns:{name}:1.0" for name in ("office", "presentation", "style", "text")
} | {"draw": "urn:oasis:names:tc:opendocument:xmlns:drawing:1.0"}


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
        for name in dict.fromkeys(archive.namelist()):
            if _MEDIA.match(name):
                continue
            part = archive.read(name)
            if name.endswith(".xml") and _MAY_HIDE.search(part) and (root := _parse(part)) is not None:
                for kind, element in _hidden_in(root):
                    left_out[kind] += 1
                    element.clear(keep_tail=True)
                part = etree.tostring(root, encoding="utf-8")
            shown.writestr(name, part)
    del left_out[""]
    return buffer.getvalue(), left_out


def _parse(part: bytes) -> Element | None:
    return etree.fromstring(part, _PARSER) if part.strip() else None


def _hidden_in(root: Element) -> list[tuple[str, Element]]:
    """Each with the name that it is counted under, if any."""
    name = etree.QName(root).localname
    if name == "sld":
        return [(HIDDEN_SLIDE, tree) for tree in root.iter("{*}spTree") if root.get("show") in _NO]
    if name == "notes":
        # The other shapes of a notes page hold its number, its date and a picture of the slide.
        bodies = root.xpath("//*[local-name()='sp'][*/*/*[local-name()='ph'][@type='body']][normalize-space()]")
        return [(SPEAKER_NOTE if bodies else "", tree) for tree in root.iter("{*}spTree")]
    if name == "document-content":
        return _hidden_in_open_document(root)
    marks = root.iterfind(".//{*}r/{*}rPr/{*}vanish")
    return [("", next(mark.iterancestors("{*}r"))) for mark in marks if not set(mark.values()).intersection(_NO)]


def _hidden_in_open_document(root: Element) -> list[tuple[str, Element]]:
    def find(path: str) -> list[Element]:
        found: list[Element] = root.xpath(path, namespaces=_ODF)
        return found

    hiding = "//style:style[*/@presentation:visibility='hidden' or */@text:display='none']/@style:name"
    styles = set(root.xpath(hiding, namespaces=_ODF))

    def styled(path: str, prefix: str) -> list[Element]:
        return [element for element in find(path) if element.get(f"{{{_ODF[prefix]}}}style-name") in styles]

    return [
        *((SPEAKER_NOTE if "".join(notes.itertext()).strip() else "", notes) for notes in find("//presentation:notes")),
        *((HIDDEN_SLIDE, slide) for slide in styled("//draw:page", "draw")),
        *(("", text) for text in styled("//text:*[@text:style-name]", "text")),
        *(("", aside) for aside in find("//office:annotation | //text:section[@text:display='none']")),
    ]
