"""Text is stored with the words and numbers that a reader sees."""

from urllib.parse import quote

import pytest

from tests.conftest import BASE
from tests.indexing.extract.samples import document_of, sample, saved, with_part


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ('<p><span class="badge">waterproof</span><span class="badge">vegan</span>', "waterproof vegan"),
        ("<h2>Jacket<span class=product-badge>New</span></h2>", "Jacket New"),
        ("<p><a href=a>waterproof</a><a href=b><b>vegan</b></a>", "waterproof vegan"),
        ("<div class=traits><span>waterproof</span><span>vegan</span></div>", "waterproof vegan"),
        ('<p>Very<span style="display:block">waterproof</span>vegan', "Very waterproof vegan"),
        ('<p style="display: flex"><b>waterproof</b><i>vegan</i>', "waterproof vegan"),
        ('<p class="flex gap-2"><b>waterproof</b><i>vegan</i>', "waterproof vegan"),
        ("<p><span class=label>Name</span>: Ann", "Name: Ann"),
        ("<p><b>Per</b>simmon", "Persimmon"),
        ("<p><span class=c1>Per</span><span class=c1>simmon</span>", "Persimmon"),
        ("<div><span>B</span><span>e</span><span>e</span></div>", "Bee"),
        ("<p><a href=a>Per</a><a href=a>simmon</a>", "Persimmon"),
        ("<pre><span class=tag>a</span><span>b</span></pre>", "ab"),
        ("<p>$19<sup>99</sup>", "$19.99"),
        ("<p><sup>$</sup><span>19</span><sup>99</sup>", "$19.99"),
        ("<p>19<sup>99</sup> €", "19.99 €"),
        ("<p>Plan 2<sup><a href=#n7>7</a></sup>", "Plan 2 7"),
        ("<p>Plan 2<a href=#n7><sup>7</sup></a>", "Plan 2 7"),
        ("<p>2<sup>32</sup> bytes", "2^32 bytes"),
        ("<p>Honey<sup>3</sup> by Acme<sup>TM</sup>", "Honey 3 by Acme TM"),
        ("<p>The 1<sup>st</sup> km<sup>2</sup> of H<sub>2</sub>O", "The 1st km2 of H2O"),
        ("<p>如何退\n    票，\r\n请看\n<b>说明</b>\nPDF\n文件", "如何退票，请看说明 PDF 文件"),
        ("<pre>退\n票</pre><p>退 票</p>\n<p>说明", "退 票\n退 票\n说明"),
    ],
)
def test_words_end_where_a_reader_sees_them_end(html, text):
    assert document_of(f"<meta charset=utf-8>{html}").text == text


def test_a_wrapped_line_of_chinese_markdown_is_one_line():
    assert document_of("如何退\n票", "page.md").text == "如何退票"


def test_a_percentage_is_stored_as_its_cell_shows_it():
    file = pytest.importorskip("openpyxl").Workbook()
    cells = [
        (0.07, "0%"),
        (0.125, "0%"),
        (0.125, "#,##0.0 %"),
        (2, "0.00%"),
        (7, '0"%"'),
        (0.07, "0.00"),
        ("none", "0%"),
    ]
    for column, (value, code) in enumerate(cells, 25):
        file.active.cell(3, column, value).number_format = code
    assert document_of(saved(file), "rates.xlsx").text.split()[-7:] == "7% 13% 12.5% 200.00% 7 0.07 none".split()  # noqa: SIM905


def test_so_is_one_in_an_opendocument_sheet():
    value = 'office:value-type="percentage" office:value="0.075"'
    cell = f"<table:table-cell {value}><text:p>7,5 %</text:p></table:table-cell>"
    row = f'<table:table-row><table:table-cell table:number-columns-repeated="2"/>{cell}</table:table-row>'
    body = with_part(sample("prices.ods"), "content.xml", "</table:table-row>", f"</table:table-row>{row}")
    assert "7.5%" in document_of(body, "prices.ods").text.split()


@pytest.mark.parametrize(
    ("name", "codec"),
    [("退票说明", "gbk"), ("2024年报", "gbk"), ("Годовой отчёт", "cp1251"), ("退票", "utf-8"), ("é", "utf-8")],
)
def test_a_file_is_named_in_the_encoding_of_its_url(name, codec):
    assert document_of("a,b\n1,2", quote(name, encoding=codec) + ".csv").title == f"{name}.csv"


def test_why_prints_urls_in_their_own_letters(sitebee):
    sitebee.index(
        {"мёд.html": "<title>Honey</title><p>Sweet", "улей.html": "<title>Hive</title><a href=мёд.html>It</a>"}
    )
    printed = sitebee.run("why", BASE + "мёд.html")
    assert "/мёд.html" in printed
    assert "/улей.html" in printed
