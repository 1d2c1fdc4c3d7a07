import zipfile
from io import BytesIO

import pytest

from sitebee.indexing.extract.documents import zip_archives as packages
from sitebee.indexing.page.fate import Fate
from tests.indexing.extract.samples import (
    document_of,
    html_of,
    lines_of,
    reading_of,
    sample,
    saved,
    with_part,
    workbook,
)

REPORTS = ["report.docx", "report.doc", "report.odt", "report.rtf"]
WORKBOOKS = ["prices.xlsx", "prices.xls", "prices.ods"]


@pytest.mark.parametrize("name", REPORTS)
def test_a_text_document_gives_insertions_boxes_and_footnotes_but_no_deletions_comments_or_hidden_text(name):
    document = document_of(sample(name), name)
    assert (document.title, document.type) == ("Пасека handbook", name.partition(".")[2])
    assert {"Пчёлы make <b> honey inserted.", "Boxed", "Footnoted"} <= set(document.text.splitlines())
    assert not any(word in document.text for word in ("deleted", "remark", "concealed"))
    assert document.links == []


@pytest.mark.parametrize("name", REPORTS)
def test_a_text_document_keeps_its_structure(name):
    html = html_of(sample(name), name)
    assert "<ul><li>Smoker</li><li>Veil</li></ul><h2>Prices</h2>" in html
    assert "<tr><td>Wax</td><td></td><td>12</td></tr>" in html
    assert "<pre><code>if full:\n    harvest()" in html


def test_word_gives_content_controls_and_fields():
    control = "<w:sdt><w:sdtContent><w:p><w:r><w:t>Chosen</w:t></w:r></w:p></w:sdtContent></w:sdt>"
    field = '<w:p><w:fldSimple w:instr="AUTHOR"><w:r><w:t>Filled</w:t></w:r></w:fldSimple></w:p>'
    body = with_part(sample("report.docx"), "word/document.xml", "<w:body>", f"<w:body>{control}{field}")
    assert lines_of(body, "a.docx")[:2] == ["Chosen", "Filled"]


def test_a_book_gives_its_title_and_text():
    document = document_of(sample("report.epub"), "a.epub")
    assert (document.title, document.type, "Smoker" in document.text) == ("Пасека handbook", "epub", True)


@pytest.mark.parametrize("name", [*REPORTS, *WORKBOOKS, "talk.odp", "report.epub"])
def test_a_download_without_a_name_or_a_type_is_known_by_its_bytes(name):
    assert document_of(sample(name), "get?id=1", "application/octet-stream").type == name.partition(".")[2]


@pytest.mark.parametrize("name", WORKBOOKS)
def test_a_workbook_gives_a_table_for_each_visible_sheet(name):
    html, extraction = html_of(sample(name), name), reading_of(sample(name), name)
    assert html.startswith("<h2>Prices</h2><table><tr><th>Item<th>Note<th>Price<tr><td>Wax<td><td>12<tr>")
    assert html.endswith("<tr><td>Мёд<td>2024-05-06<td>2.5</table>")
    assert (extraction.detail, extraction.document.modified) == ("left out: 1 hidden row, 1 hidden sheet", "2022-05-06")


def test_a_sheet_is_read_past_the_size_that_it_declares():
    body = with_part(sample("prices.xlsx"), "xl/worksheets/sheet1.xml", 'dimension ref="A1:C4"', 'dimension ref="A1"')
    assert "2.5" in document_of(body, "a.xlsx").text


def test_a_bad_sheet_costs_only_itself():
    body = with_part(workbook(Bad="visible", Good="visible"), "xl/worksheets/sheet1.xml", 'r="A1"', 'r="!"')
    extraction = reading_of(body, "a.xlsx")
    assert (extraction.document.text, extraction.left_out) == ("Good\ngood", {"unreadable sheet": 1})
    assert extraction.document.title == "a.xlsx"


def test_impress_gives_no_notes_or_hidden_slides_and_no_made_up_title():
    extraction = reading_of(sample("talk.odp"), "a.odp")
    assert (extraction.document.title, extraction.document.text) == ("Plan", "Plan\nFirst step\nEnd")
    assert extraction.left_out == {"speaker note": 1, "hidden slide": 1}


@pytest.mark.parametrize("name", ["report.docx", "report.doc", "prices.xls", "prices.ods"])
def test_a_file_that_is_cut_short_is_unreadable(name):
    assert reading_of(sample(name)[:1500], name).fate is Fate.UNREADABLE


def test_an_archive_that_understates_its_size_is_refused():
    body = bytearray(sample("prices.xlsx"))
    entry = body.rindex(b"xl/worksheets/sheet1.xml") - 46  # in the central directory
    body[entry + 24 : entry + 28] = (10).to_bytes(4, "little")
    assert reading_of(bytes(body), "a.xlsx").fate is Fate.UNREADABLE


def test_word_gives_headings_and_merged_and_nested_cells_once():
    file = pytest.importorskip("docx").Document()
    file.add_heading("Report", 1)
    table = file.add_table(2, 2)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "Merged"
    table.cell(1, 0).add_table(1, 1).cell(0, 0).text = "Nested"
    document = document_of(saved(file), "a.docx")
    assert (document.title, document.text) == ("Report", "Report\nMerged\nNested")


def test_powerpoint_gives_titles_and_text_but_no_notes_or_hidden_slides():
    file = pytest.importorskip("pptx").Presentation()
    slide = file.slides.add_slide(file.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text = "Plan", "First\vstep"
    slide.notes_slide.notes_text_frame.text = "Say this"
    hidden = file.slides.add_slide(file.slide_layouts[1])
    hidden.shapes.title.text = "Fallback"
    hidden.element.set("show", "0")
    extraction = reading_of(saved(file), "a.pptx")
    assert (extraction.document.title, extraction.document.text) == ("Plan", "Plan\nFirst step")
    assert extraction.left_out == {"speaker note": 1, "hidden slide": 1}


def test_hidden_and_very_hidden_sheets_are_left_out():
    extraction = reading_of(workbook(Prices="visible", Wages="hidden", Keys="veryHidden"), "a.xlsx")
    assert (extraction.document.text, extraction.left_out) == ("Prices\nprices", {"hidden sheet": 2})


@pytest.mark.parametrize("name", ["a.docx", "a.xlsx", "a.odp", "a.epub"])
def test_an_office_file_that_unzips_past_the_limit_is_refused(name, monkeypatch):
    monkeypatch.setattr(packages, "MAX_UNZIPPED_BYTES", 2**20)
    with zipfile.ZipFile(buffer := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", bytes(2**21))
    assert reading_of(buffer.getvalue(), name).fate is Fate.TOO_LARGE
