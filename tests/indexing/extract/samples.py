"""Reading a body as the crawler would, and small files of each type."""

from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import pytest

from sitebee.crawler.state.visits import Visit, describe
from sitebee.indexing.extract.documents import convert
from sitebee.indexing.extract.extractor import read
from sitebee.indexing.extract.file_types import kind_of
from sitebee.indexing.extract.source import Rules, Source
from sitebee.indexing.markdown import to_markdown
from sitebee.indexing.page.content import Content, Links, unpack

FOLDER = "https://site.test/docs/"
# Saved by LibreOffice from the .fod* files beside them: soffice --headless --convert-to doc report.fodt
FILES = Path(__file__).with_name("files")


def reading_of(body, name="page.html", content_type="", **rules):
    body = body.encode() if isinstance(body, str) else body
    url = FOLDER + name
    return read(Source(url, body, kind_of(content_type, url, body), content_type, rules=Rules(**rules)))


def sample(name):
    return (FILES / name).read_bytes()


def html_of(body, name):
    """What a file is converted to."""
    body = body.encode() if isinstance(body, str) else body
    return convert(Source(FOLDER + name, body, kind_of("", name, body))).html


def with_part(body, name, old, new):
    """A zip archive with a change to one of its members."""
    with ZipFile(BytesIO(body)) as archive, ZipFile(buffer := BytesIO(), "w") as changed:
        assert old.encode() in archive.read(name)
        for member in archive.namelist():
            part = archive.read(member)
            changed.writestr(member, part.replace(old.encode(), new.encode()) if member == name else part)
    return buffer.getvalue()


def document_of(body, *arguments, **options):
    return reading_of(body, *arguments, **options).document


def lines_of(body, *arguments, **options):
    return document_of(body, *arguments, **options).text.splitlines()


def targets_of(body, **options):
    document = document_of(body, **options)
    return {url.removeprefix(FOLDER) for url in [url for url, _ in document.links] + document.navigation}


def pdf(*pages, title="", encrypted=False):
    """Each page is lines of ASCII text. A line may start with operators and a bar, as in "/F 20 Tf|Heading"."""
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"
    font += "/C<</Type/Font/Subtype/Type1/BaseFont/Courier>>>>>>"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        f"<</Title({title})>>",
    ]
    for text in pages:
        stream = "BT /F 12 Tf 14 TL 50 700 Td " + " ".join(map(_shown, text.splitlines())) + " ET"
        objects.append(f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]{font}/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(stream)}>>stream\n{stream}\nendstream")
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>/ID[(a)(a)]" if encrypted else ""
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R/Info 3 0 R{lock}>>\n%%EOF".encode()


def _shown(line):
    operators, _, text = line.rpartition("|")
    return f"{operators} ({text}) Tj T*"


def saved(office_file):
    office_file.save(buffer := BytesIO())
    return buffer.getvalue()


def workbook(**states):
    """A sheet for each name, in that state, with the name in lower case for its text."""
    file = pytest.importorskip("openpyxl").Workbook()
    file.remove(file.active)
    for name, state in states.items():
        sheet = file.create_sheet(name)
        sheet.sheet_state, sheet["A1"] = state, name.lower()
    return saved(file)


def sitemap(*urls, changed=""):
    date = changed and f"<lastmod>{changed}</lastmod>"
    entries = "".join(f"<url><loc>{url}</loc>{date}</url>" for url in urls)
    return f'<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'


def markdown_of(body, anchor="", *, rules=None, **options):
    """By way of the stored form."""
    extraction = reading_of(body, **rules or {})
    version = describe(Visit(extraction.document.url, 1, extraction), 1)[1]
    content, links = unpack(version.content, Content), unpack(version.links, Links)
    return to_markdown(extraction.document.url, content, links, anchor, **options)
