import zipfile
from io import BytesIO

import pytest

from sitebee.indexing.extract import documents
from sitebee.indexing.extract.source import MAX_TEXT_LENGTH, kind_of
from sitebee.indexing.fate import Fate
from tests.extract.samples import document_of, lines_of, pdf, reading_of, saved, targets_of, workbook


@pytest.mark.parametrize(
    ("content_type", "name", "start", "kind"),
    [
        ("", "page", b"<!DOCTYPE HTML><p>", "html"),
        ("text/plain", "page", b"\xef\xbb\xbf\n<!-- c --><html>", "html"),
        ("application/octet-stream", "page", b"<table><tr>", "html"),
        ("application/xhtml+xml", "page", b"text", "html"),
        ("text/html", "download?id=1", b"%PDF-1.4", "pdf"),
        ("text/html", "gone.pdf", b"<html>", "html"),
        ("text/html", "feed", b"<?xml version='1.0'?><!-- a > b --><rss version='2.0'>", "listing"),
        ("text/plain", "README.md", b"<div align=center>", "markdown"),
        ("application/octet-stream", "notes.txt", b"notes", "text"),
        ("text/html", "data", bytes(100), None),
        ("application/zip", "all.zip", b"PK\x03\x04", None),
        ("application/xml", "pom.xml", b"<?xml version='1.0'?><project>", None),
        ("", "comments", b"<!---->" * 140, None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_the_first_bytes_outrank_the_content_type(content_type, name, start, kind):
    assert kind_of(content_type, f"https://site.test/{name}", start) == kind


def test_a_pdf_has_its_title_and_an_anchor_for_each_page():
    document = document_of(pdf("First page", "", "Third page", title="Manual"), "a.pdf")
    assert (document.title, document.text, document.type) == ("Manual", "First page\nThird page", "pdf")
    assert [(place["line"], place["anchor"]) for place in document.headings] == [(0, "page=1"), (1, "page=3")]


def test_a_word_hyphenated_across_a_pdfs_lines_is_whole():
    assert lines_of(pdf("cross polli-\nnation\nworks"), "a.pdf") == ["cross pollination works"]


def test_a_title_that_a_program_made_up_gives_way_to_the_file_name():
    assert document_of(pdf("Text", title="Microsoft Word - draft3.doc"), "budget.pdf").title == "budget.pdf"


def test_a_pdf_without_text_is_empty():
    assert reading_of(pdf(""), "scan.pdf").fate is Fate.EMPTY


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_plain_text_is_read_by_paragraph_and_its_tags_are_text(newline):
    assert lines_of("Use <b>\nfor bold.\n\nDone.".replace("\n", newline), "a.txt") == ["Use <b> for bold.", "Done."]


def test_a_terminals_colour_codes_do_not_stick_to_words():
    for name in ("build.txt", "build.md"):
        assert lines_of("\x1b[1;31mError\x1b[0m: no space", name) == ["Error: no space"]


def test_text_past_the_limit_is_cut_and_that_is_said():
    reading = reading_of("word " * (MAX_TEXT_LENGTH // 4), "log.txt")
    assert len(reading.document.text) == MAX_TEXT_LENGTH
    assert reading.detail == "only its first 5,000,000 characters are indexed"


@pytest.mark.parametrize("front", ['---\ntitle: "Guide"\n---\n', "+++\r\ntitle = 'Guide'\r\n+++\r\n"])
def test_markdown_gives_its_title_anchors_tables_and_links(front):
    text = front + "## Set `up` [now](next.md)\n\n| a | b |\n|---|---|\n| *c* | d |\n\n## Set up now"
    document = document_of(text, "a.md")
    assert (document.title, document.type) == ("Guide", "markdown")
    assert document.text.splitlines() == ["Set up now", "a", "b", "c", "d", "Set up now"]
    assert [heading["anchor"] for heading in document.headings] == ["set-up-now", "set-up-now-1"]
    assert targets_of(text, name="a.md") == {"next.md"}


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
    reading = reading_of(saved(file), "a.pptx")
    assert (reading.document.title, reading.document.text) == ("Plan", "Plan\nFirst step")
    assert reading.left_out == {"speaker note": 1, "hidden slide": 1}


def test_excel_gives_a_line_for_each_row():
    file = pytest.importorskip("openpyxl").Workbook()
    file.active.append(["Honey", None, 12])
    assert lines_of(saved(file), "a.xlsx") == ["Sheet", "Honey 12"]


def test_hidden_and_very_hidden_sheets_are_left_out():
    reading = reading_of(workbook(Prices="visible", Wages="hidden", Keys="veryHidden"), "a.xlsx")
    assert (reading.document.text, reading.left_out) == ("Prices\nprices", {"hidden sheet": 2})


def test_an_office_file_that_unzips_past_the_limit_is_refused(monkeypatch):
    pytest.importorskip("docx")
    monkeypatch.setattr(documents, "MAX_UNZIPPED_BYTES", 2**20)
    with zipfile.ZipFile(buffer := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", bytes(2**21))
    assert reading_of(buffer.getvalue(), "a.docx").fate is Fate.TOO_LARGE
