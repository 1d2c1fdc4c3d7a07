"""The records and XML parts of a workbook, for what calamine does not tell."""

import struct
from collections.abc import Iterator
from io import BytesIO
from posixpath import dirname, join, normpath
from zipfile import ZipFile

from lxml import etree
from lxml.etree import _Element as Element
from olefile import OleFileIO

from sitebee.indexing.extract.documents.hidden_markup import attribute, local_name

_BOF, _EOF, _BOUND_SHEET = 0x809, 0x0A, 0x85  # records of [MS-XLS]


def xls_stream(body: bytes) -> bytes:
    file = OleFileIO(BytesIO(body))
    stream: bytes = file.openstream("Workbook" if file.exists("Workbook") else "Book").read()
    return stream


def sheet_starts(stream: bytes) -> list[int]:
    return [struct.unpack_from("<I", data)[0] for kind, data in records(stream, 0) if kind == _BOUND_SHEET]


def records(stream: bytes, at: int) -> Iterator[tuple[int, bytes]]:
    """Of one substream, which may hold those of its charts."""
    depth = 0
    while at + 4 <= len(stream):
        kind, length = struct.unpack_from("<HH", stream, at)
        depth += (kind == _BOF) - (kind == _EOF)
        if depth <= 0:
            return
        yield kind, stream[at + 4 : at + 4 + length]
        at += 4 + length


def elements(part: bytes, *names: str) -> Iterator[tuple[str, Element]]:
    """Each is dropped once it has been seen, since the tree of a large sheet would not fit in memory."""
    tags = [f"{{*}}{name}" for name in names]
    for _, element in etree.iterparse(BytesIO(part), tag=tags, resolve_entities=False, recover=True, huge_tree=True):
        yield local_name(element), element
        element.clear()
        while element.getprevious() is not None and (parent := element.getparent()) is not None:
            del parent[0]


def sheet_parts(archive: ZipFile) -> Iterator[bytes]:
    names = {name.lower().replace("\\", "/"): name for name in archive.namelist()}

    def read(name: str) -> bytes:
        return archive.read(names[name]) if name in names else b"<missing/>"

    book = next((name for name in names if name.rpartition("/")[2] == "workbook.xml"), "")
    links = elements(read(join(dirname(book), "_rels/workbook.xml.rels")), "Relationship")
    targets = {link.get("Id"): link.get("Target", "").lower() for _, link in links}
    for _, sheet in elements(read(book), "sheet"):
        yield read(normpath(join(dirname(book), targets.get(attribute(sheet, "id"), ""))).lstrip("/"))


def number_in(element: Element, name: str, default: int) -> int:
    return int(value) if (value := attribute(element, name)).isdecimal() else default
