import pytest

from sitebee.indexing.page.fate import Fate
from tests.indexing.extract.samples import document_of, html_of, lines_of, pdf, reading_of

BODY = "the bees fly out in the morning and are back by night"


def test_a_pdf_has_its_title_and_an_anchor_for_each_page():
    document = document_of(pdf("First page", "", "Third page", title="Manual"), "a.pdf")
    assert (document.title, document.text, document.type) == ("Manual", "First page\nThird page", "pdf")
    assert [(place["line"], place["anchor"]) for place in document.headings] == [(0, "page=1"), (1, "page=3")]


def test_a_page_with_the_first_line_of_another_has_its_own_anchor():
    document = document_of(pdf("Header\nT* T*|One\nand\nmore", "Header\nT* T*|Two\nand\nmore"), "a.pdf")
    assert [(place["line"], place["anchor"]) for place in document.headings] == [(0, "page=1"), (2, "page=2")]


def test_a_bad_page_costs_only_itself():
    extraction = reading_of(pdf("First", "Second", "Third").replace(b"6 0 R 8", b"99 0 R 8"), "a.pdf")
    assert (extraction.document.text, extraction.detail) == ("First\nThird", "left out: 1 unreadable page")
    assert extraction.document.headings[1]["anchor"] == "page=3"


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("cross polli-\nnation\nworks", "cross pollination works"),
        ("a wheelchair-\nfriendly door for a wheelchair", "a wheelchair-friendly door for a wheelchair"),
        ("to re-\ncover and re-cover", "to re-cover and re-cover"),
        ("over-\nlook it over, overlook", "overlook it over, overlook"),
        ("an Anglo-\nSaxon", "an Anglo-Saxon"),
    ],
)
def test_a_hyphen_at_a_lines_end_is_shown_as_the_rest_of_the_file_suggests(text, line):
    assert lines_of(pdf(text), "a.pdf") == [line]


def test_a_word_broken_across_lines_is_found_whole_and_by_its_halves(sitebee):
    sitebee.index({"a.pdf": pdf("Cover", "a wheelchair-\nfriendly door, cross polli-\nnation")})
    for query in ("wheelchair", "friendly", "wheelchair-friendly", "pollination", '"cross pollination"'):
        assert sitebee.found(query) == ["a.pdf"], query
    assert sitebee.search("pollination").hits[0].anchor == "page=2"


def test_type_and_place_give_headings_lists_and_code():
    lines = ["/F 20 Tf|Hives", f"/F 12 Tf|{BODY}", BODY, "- Smoker", "- Veil", "/C 10 Tf|if full:", "24 0 Td|harvest"]
    assert html_of(pdf("\n".join(lines)), "a.pdf") == (
        f'<h1 id="page=1">Hives</h1><p>{BODY} {BODY}</p><ul><li>Smoker</li><li>Veil</li></ul>'
        "<pre><code>if full:\n    harvest</code></pre>"
    )


@pytest.mark.parametrize(
    "title",
    ["Slide 1", "Untitled-1", "PowerPoint Presentation", "Document1", "Microsoft Word - draft3.doc", "final.indd", " "],
)
def test_a_title_that_a_program_made_up_gives_way_to_the_largest_type_or_the_file_name(title):
    cover = f"/F 14 Tf|Bee club\nT* /F 24 Tf|Annual budget\nT* /F 12 Tf|{BODY}"
    assert document_of(pdf(cover, title=title), "budget.pdf").title == "Annual budget"
    assert document_of(pdf("Text", title=title), "budget.pdf").title == "budget.pdf"


@pytest.mark.parametrize("title", ["Slide rules", "Untitled works of 1960", "1984", "Excel", "Book of bees"])
def test_a_real_title_stays(title):
    assert document_of(pdf("Text", title=title), "a.pdf").title == title


def test_a_locked_pdf_says_so():
    extraction = reading_of(pdf("Text", encrypted=True), "a.pdf")
    assert (extraction.fate, extraction.detail) == (Fate.UNREADABLE, "it is protected by a password")


def test_scanned_pdfs_are_found_by_their_names(sitebee):
    sitebee.index({"council_minutes-2019.pdf": pdf(""), "Site plan.pdf": pdf("", title="Scanned Document")})
    assert (sitebee.found("minutes"), sitebee.found("plan")) == (["council_minutes-2019.pdf"], ["Site%20plan.pdf"])


def test_columns_give_a_table_with_its_empty_cells():
    head = "(Item) Tj 100 0 Td (Note) Tj 100 0 Td|Unit price"
    html = html_of(pdf(f"{head}\n-200 0 Td (Bees wax) Tj 210 0 Td|12"), "a.pdf")
    assert html == "<table><tr><th>Item<th>Note<th>Unit price<tr><td>Bees wax<td><td>12</table>"
