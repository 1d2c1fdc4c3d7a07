import re
import struct
from io import BytesIO

import pytest
from olefile import OleFileIO

from tests.indexing.extract.samples import document_of, html_of, lines_of, reading_of, sample, saved, with_part

HIDE, SHOW = "<w:rPr><w:vanish/></w:rPr>", '<w:rPr><w:vanish w:val="0"/></w:rPr>'
STYLES = f"""
<w:style w:type="table" w:styleId="All">{HIDE}</w:style>
<w:style w:type="table" w:styleId="Top"><w:tblStylePr w:type="firstRow">{HIDE}</w:tblStylePr></w:style>"""
CHANGE = 'w:id="90" w:author="A"'


def words(body, name, start):
    return set(re.findall(rf"{start}\w*", document_of(body, name).text))


def run(text, properties=""):
    return f"<w:r>{properties}<w:t>{text} </w:t></w:r>"


def paragraph(runs, style="Normal"):
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr>{runs}</w:p>'


def table(style, *texts, row=""):
    rows = "".join(f"<w:tr>{row}<w:tc>{paragraph(run(text))}</w:tc></w:tr>" for text in texts)
    return f'<w:tbl><w:tblPr><w:tblStyle w:val="{style}"/></w:tblPr>{rows}</w:tbl>'


def box(text):
    content = f"<v:textbox><w:txbxContent>{paragraph(run(text))}</w:txbxContent></v:textbox>"
    return f"<w:pict><v:rect>{content}</v:rect></w:pict>"


@pytest.mark.parametrize("suffix", ["odt", "docx", "doc", "rtf"])
def test_text_that_a_style_hides_is_left_out_with_its_notes_and_nothing_else_is(suffix):
    body, name = sample(f"hidden.{suffix}"), f"a.{suffix}"
    assert words(body, name, "shown") == set(re.findall(r"shown\w*", sample("hidden.fodt").decode()))
    # LibreOffice saves these boxes outside the text that held them, so Word shows them.
    in_sight = {"docx": {"secretbox", "secretdeletedbox"}, "doc": {"secretdeletedbox"}}
    assert words(body, name, "secret") == in_sight.get(suffix, set())


@pytest.mark.parametrize(
    ("markup", "shown"),
    [
        (paragraph(run("xa") + run("xb", '<w:rPr><w:rStyle w:val="Quiet"/></w:rPr>'), "Heir"), {"xb"}),
        (paragraph(run("xa") + run("xb", SHOW), "Aside"), {"xb"}),
        (paragraph(run("xa"), "Missing"), {"xa"}),
        (table("All", "xa", "xb"), set()),
        (table("Top", "xa", "xb"), {"xb"}),
        (table("None", "xa", row=f"<w:trPr><w:del {CHANGE}/></w:trPr>"), set()),
        (paragraph(f"<w:moveFrom {CHANGE}>{run('xa')}</w:moveFrom><w:moveTo {CHANGE}>{run('xb')}</w:moveTo>"), {"xb"}),
        (paragraph(f"<w:del {CHANGE}><w:r>{box('xa')}</w:r></w:del><w:r>{box('xb')}</w:r>"), {"xb"}),
        (paragraph(f"<w:r>{box('xa')}</w:r>", "Aside"), set()),
        (paragraph(run("xa", f"<w:rPr><w:rPrChange {CHANGE}>{HIDE}</w:rPrChange></w:rPr>")), {"xa"}),
    ],
)
def test_word_combines_its_styles_and_changes(markup, shown):
    body = with_part(sample("hidden.docx"), "word/styles.xml", "</w:styles>", f"{STYLES}</w:styles>")
    assert words(with_part(body, "word/document.xml", "<w:body>", f"<w:body>{markup}"), "a.docx", r"\bx") == shown


@pytest.mark.parametrize(
    "style",
    [
        f"<w:docDefaults><w:rPrDefault>{HIDE}</w:rPrDefault></w:docDefaults>",
        f'<w:style w:type="paragraph" w:default="1" w:styleId="Usual">{HIDE}</w:style>',
    ],
)
def test_words_defaults_may_hide_text(style):
    body = with_part(sample("report.docx"), "word/styles.xml", "</w:styles>", f"{style}</w:styles>")
    body = with_part(body, "word/document.xml", "<w:body>", f"<w:body><w:p>{run('xa')}{run('xb', SHOW)}</w:p>")
    assert words(body, "a.docx", r"\bx") == {"xb"}


def test_a_text_box_of_an_old_word_file_goes_with_its_anchor():
    file = OleFileIO(buffer := BytesIO(sample("hidden.doc")), write_mode=True)
    [shapes] = struct.unpack_from("<I", file.openstream("WordDocument").read(), 0x1DA)
    changed = bytearray(file.openstream("1Table").read())
    struct.pack_into("<I", changed, shapes, len("shownfirst secret"))
    file.write_stream("1Table", bytes(changed))
    assert words(buffer.getvalue(), "a.doc", r"\w*box") == {"shownbox"}


@pytest.mark.parametrize(
    "markup",
    [
        '<text:section text:display="none"><text:p>xa</text:p></text:section>',
        '<text:section text:display="condition" text:is-hidden="true"><text:p>xa</text:p></text:section>',
        '<text:p>xa<text:hidden-paragraph text:condition="ooow:1" text:is-hidden="true"/></text:p>',
        '<text:p><text:hidden-text text:condition="ooow:1" text:is-hidden="true">xa</text:hidden-text></text:p>',
    ],
)
def test_writer_hides_sections_and_fields(markup):
    shown = '<text:section text:display="condition"><text:p>xb</text:p></text:section>'
    body = with_part(sample("report.odt"), "content.xml", "</office:text>", f"{markup}{shown}</office:text>")
    assert words(body, "a.odt", r"\bx") == {"xb"}


def test_a_manifest_that_declares_no_namespace_costs_nothing():
    body = with_part(sample("hidden.odt"), "META-INF/manifest.xml", "xmlns:manifest=", "xmlns:other=")
    assert words(body, "a.odt", "shown") == words(sample("hidden.odt"), "a.odt", "shown") != set()


def test_a_table_within_a_table_of_rtf_keeps_its_place():
    assert re.search("shownouter.*showna shownb.*shownc shownd.*shownbelow", html_of(sample("hidden.rtf"), "a.rtf"))


@pytest.mark.parametrize("outer", ["", r"\trowd\cellx4\cellx9\pard\intbl Wax\cell"])
def test_a_nested_table_is_kept_when_its_outer_row_is_left_open_as_libreoffice_leaves_it(outer):
    end = r"{\*\nesttableprops\trowd\cellx1\cellx2\nestrow}{\nonesttables\par}"
    inner = r"\pard\intbl\itap2 Jar\nestcell\pard\intbl\itap2 Lid\nestcell" + end
    text = document_of(rf"{{\rtf1\ansi Top\par{outer}{inner}\pard End\par}}", "a.rtf").text
    assert re.findall(r"\w+", text) == ["Top", *["Wax"] * bool(outer), "Jar", "Lid", "End"]


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_hidden_rows_and_columns_are_left_out_and_counted(suffix):
    extraction = reading_of(sample(f"hidden.{suffix}"), f"a.{suffix}")
    assert " ".join(re.findall(r"\w+", extraction.document.text)) == (
        "Offset Item Price Wax 12 Comb 7 Filtered Town Hives York many"
    )
    assert extraction.detail == "left out: 2 hidden columns, 3 hidden rows"


def test_a_filter_that_hides_nothing_and_hidden_cells_that_are_empty_cost_nothing():
    file = pytest.importorskip("openpyxl").Workbook()
    sheet = file.active
    sheet["A1"], sheet["A3"], sheet["C3"], sheet.auto_filter.ref = "Town", "York", "many", "A1:C3"
    sheet.row_dimensions[2].hidden = sheet.column_dimensions["B"].hidden = True
    extraction = reading_of(saved(file), "a.xlsx")
    assert (extraction.detail, re.findall(r"\w+", extraction.document.text)) == ("", ["Sheet", "Town", "York", "many"])


def test_a_hidden_shape_of_a_slide_is_left_out():
    file = pytest.importorskip("pptx").Presentation()
    slide = file.slides.add_slide(file.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text = "Hives", "secret"
    slide.placeholders[1].element.xpath(".//p:cNvPr")[0].set("hidden", "1")
    assert lines_of(saved(file), "a.pptx") == ["Hives"]
