import json

import pytest

from sitebee.indexing.extract.documents import tables
from sitebee.indexing.extract.source import MAX_TEXT_LENGTH
from sitebee.indexing.page.fate import Fate
from tests.indexing.extract.samples import document_of, html_of, lines_of, reading_of, targets_of
from tests.website import page

RUSSIAN = "Пчёлы летают с цветка на цветок и собирают нектар"
CHINESE = "蜜蜂从一朵花飞到另一朵花上采集花蜜并带回蜂巢"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_plain_text_is_read_by_paragraph_and_its_tags_are_text(newline):
    assert lines_of("Use <b>\nfor bold.\n\nDone.".replace("\n", newline), "a.txt") == ["Use <b> for bold.", "Done."]


def test_a_terminals_colour_codes_do_not_stick_to_words():
    for name in ("build.txt", "build.md"):
        assert lines_of("\x1b[1;31mError\x1b[0m: no space", name) == ["Error: no space"]


def test_text_past_the_limit_is_cut_and_that_is_said():
    extraction = reading_of("word " * (MAX_TEXT_LENGTH // 4), "log.txt")
    assert len(extraction.document.text) == MAX_TEXT_LENGTH
    assert extraction.detail == "only its first 5,000,000 characters are indexed"


@pytest.mark.parametrize("front", ['---\ntitle: "Guide"\n---\n', "+++\r\ntitle = 'Guide'\r\n+++\r\n"])
def test_markdown_gives_its_title_anchors_tables_and_links(front):
    text = front + "## Set `up` [now](next.md)\n\n| a | b |\n|---|---|\n| *c* | d |\n\n## Set up now"
    document = document_of(text, "a.md")
    assert (document.title, document.type) == ("Guide", "markdown")
    assert document.text.replace("|", " ").split() == ["Set", "up", "now", "a", "b", "c", "d", "Set", "up", "now"]
    assert [heading["anchor"] for heading in document.headings] == ["set-up-now", "set-up-now-1"]
    assert targets_of(text, name="a.md") == {"next.md"}


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.mdx", "a.rst", "a.csv"])
@pytest.mark.parametrize(
    ("text", "encoding"), [(RUSSIAN, "utf-8-sig"), (RUSSIAN, "utf-16"), (RUSSIAN, "cp1251"), (CHINESE, "gbk")]
)
def test_text_is_read_in_the_encoding_it_was_saved_in(name, text, encoding):
    assert lines_of(text.encode(encoding), name) == [text]


@pytest.mark.parametrize("name", ["a.txt", "a.md"])
def test_a_charset_that_the_text_only_mentions_is_not_obeyed(name):
    assert RUSSIAN in document_of(f'Write `<meta charset="windows-1251">`. {RUSSIAN}', name).text


def test_a_zero_byte_leaves_no_mark():
    assert lines_of("Wax\0", "a.csv") == ["Wax"]


def test_the_servers_charset_is_obeyed():
    assert lines_of("да".encode("koi8-r"), "a.txt", "text/plain; charset=koi8-r") == ["да"]


def test_a_markdown_heading_may_name_its_own_id():
    [heading] = document_of("## Set up {#start}", "a.md").headings
    assert (heading["text"], heading["anchor"]) == ("Set up", "start")


@pytest.mark.parametrize(
    "text",
    [
        'Item,Note,Price\r\n"Wax, <raw>",,"1,5"\r\n',
        "Item;Note;Price\n\n;;\nWax, <raw>;;1,5",
        "Item\tNote\tPrice\nWax, <raw>\t\t1,5",
        "sep=:\nItem:Note:Price\nWax, <raw>::1,5",
    ],
)
def test_csv_is_a_table_whatever_its_delimiter(text):
    table = "<table><tr><th>Item<th>Note<th>Price<tr><td>Wax, &lt;raw&gt;<td><td>1,5</table>"
    assert html_of(text, "a.csv") == table


def test_rows_past_the_limit_of_cells_are_lines(monkeypatch):
    monkeypatch.setattr(tables, "MAX_CELLS", 3)
    assert html_of("a,b\nc,<d>\n,e", "a.csv") == "<table><tr><th>a<th>b</table><pre>c &lt;d&gt;\ne</pre>"


def test_a_table_past_the_limit_is_cut_and_that_is_said():
    extraction = reading_of(f"{'word ' * 200},b\n" * (MAX_TEXT_LENGTH // 900), "a.csv")
    assert extraction.detail == "only its first 5,000,000 characters are indexed"


MDX = """---
title: Guide
---
import Tabs from '@theme/Tabs';
export const sizes = {
  small: 1,

  large: 2,
};

{/* A note
to self */}

<Tabs values={[{label: 'a > b'}]} onChange={() => go()}>
    <TabItem label="Linux">
        Run **this** in `<Shell>`.
    </TabItem>
</Tabs>

<div style={{color: 'red'}}>Careful</div>

:::tip
We
import nothing.
:::

```js
import A from 'a'; <A />
```
"""


def test_mdx_gives_its_text_and_code_but_not_its_script():
    document = document_of(MDX, "a.mdx")
    assert (document.title, document.type) == ("Guide", "mdx")
    text = "Linux Run this in <Shell>. Careful We import nothing. import A from 'a'; <A />"
    assert " ".join(document.text.split()) == text


RST = """\
Hives
=====

:date: 2024-05-06 10:20
:tags: bees, honey bees

.. A note to self

Call :func:`~hive.open` as :ref:`the guide <guide>` says, or see missing_.

.. toctree::

   other

Opening
-------

.. py:function:: open(lid)
   :async:

   Lifts the *lid*.

.. code-block:: python
   :linenos:

   if full:
       harvest()

.. note:: Wear a veil.

.. figure:: a.png
   :unknown: option

   Use smoke.
"""


def test_rst_keeps_the_text_of_sphinxs_directives_and_roles():
    document = document_of(RST, "a.rst")
    assert (document.title, document.published) == ("Hives", "2024-05-06")
    assert document.fields == {"tag": ["bees", "honey bees"]}
    assert [(heading["level"], heading["anchor"]) for heading in document.headings] == [(1, "hives"), (2, "opening")]
    text = "Hives Call hive.open as the guide says, or see missing. Opening open(lid) Lifts the lid. if full: harvest()"
    assert " ".join(document.text.split()).startswith(text)
    assert "Wear a veil." in document.text
    assert "Use smoke." in document.text
    assert "if full:\n    harvest()" in html_of(RST, "a.rst")


def test_rst_reads_no_other_file_and_no_address(tmp_path, website):
    (secret := tmp_path / "secret.svg").write_text("<svg><text>classified</text></svg>")
    site = website({"/": page("Home", "classified")})
    directives = [
        f"include:: {secret}",
        f"literalinclude:: {secret}",
        f"raw:: html\n   :file: {secret}",
        f"raw:: html\n   :url: {site.url}",
        f"csv-table::\n   :file: {secret}",
        f"csv-table::\n   :url: {site.url}",
        f"image:: {secret}\n   :loading: embed",
    ]
    html = html_of("Public.\n\n" + "".join(f".. {directive}\n\n" for directive in directives), "a.rst")
    assert ("Public." in html, "classified" in html, site.log) == (True, False, [])


def test_rst_with_a_line_too_long_for_docutils_is_read_as_text():
    assert document_of("word " * 3000 + "end", "a.rst").text.endswith("word end")


def cell(kind, source, *outputs, tags=()):
    lines = source.splitlines(keepends=True)
    return {"cell_type": kind, "source": lines, "outputs": outputs, "metadata": {"tags": tags}}


def notebook(*cells, **metadata):
    return json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4})


def test_a_notebook_gives_text_code_and_results_but_not_what_its_author_removed():
    outputs = [
        {"output_type": "stream", "name": "stdout", "text": ["printed\n"]},
        {"output_type": "stream", "name": "stderr", "text": "warning"},
        {"output_type": "display_data", "data": {"image/png": "AAAA", "text/plain": "<Figure size 6x4>"}},
    ]
    body = notebook(
        cell("raw", "---\ntitle: Counts\ncategories: [bees]\n---"),
        cell("markdown", "## Method"),
        cell("code", "count(hives)", *outputs),
        cell("code", "secret", outputs[0], tags=["remove-cell"]),
        cell("code", "#| echo: false\nsecret", outputs[0]),
    )
    document = document_of(body, "a.ipynb")
    assert (document.title, document.fields) == ("Counts", {"tag": ["bees"]})
    assert document.text.split() == ["Method", "count(hives)", "printed", "printed"]


@pytest.mark.parametrize("body", ["{", "[]", '{"cells": [1]}'])
def test_a_broken_notebook_is_unreadable(body):
    assert reading_of(body, "a.ipynb").fate is Fate.UNREADABLE


@pytest.mark.parametrize(
    ("name", "body", "fate"),
    [
        ("a.mdx", "---\ndraft: true\n---\nText", Fate.UNPUBLISHED),
        ("a.mdx", "---\nunlisted: true\n---\nText", Fate.NOINDEX),
        ("a.rst", "Title\n=====\n\n:status: draft\n\nText", Fate.UNPUBLISHED),
        ("a.rst", ".. title: A\n.. status: private\n\nText", Fate.UNPUBLISHED),
        ("a.rst", ":nosearch:\n\nText", Fate.NOINDEX),
        ("a.rst", ".. meta::\n   :robots: noindex\n\nText", Fate.NOINDEX),
        ("a.rst", "Text\n\n:status: draft", Fate.INDEXED),
        ("a.ipynb", notebook(cell("raw", "---\ndraft: true\n---")), Fate.UNPUBLISHED),
        ("a.ipynb", notebook(cell("markdown", "Text"), nikola={"status": "draft"}), Fate.UNPUBLISHED),
    ],
)
def test_each_markup_can_withhold_its_page(name, body, fate):
    assert reading_of(body, name).fate is fate


@pytest.mark.parametrize(
    "tag", ["script", "STYLE", "textarea", "iframe", "noscript", "template", "title", "button", "select", "svg", "xmp"]
)
@pytest.mark.parametrize(
    "mention", ["Use the <{}> tag.", "<{}> is a tag.", "## The <{}> tag", "- a\n  <{}> b", "<div>The <{}> tag</div>"]
)
def test_a_tag_that_markdown_only_mentions_is_text(tag, mention):
    rest = f"Later *words*.\n\n```\n<{tag}>code</{tag}>\n```\n\nEnd it with </{tag}>."
    lines = lines_of(f"{mention.format(tag)}\n\n{rest}", "a.md")
    assert f"<{tag}>" in lines[0]
    assert lines[1:] == ["Later words.", f"<{tag}>code</{tag}>", f"End it with </{tag}>."]


@pytest.mark.parametrize(
    "markup",
    [
        "<script>\nlet a = '<script>';\n\nrun('<title>')\n</script>",
        "<style>\np {}\n\na {}\n</style>",
        "<template>\n\nunshown\n\n</template>",
        "<iframe src=a.html>\n\n</iframe>",
        "<iframe src='a.html' />",
        "<b></b><script>run()</script>",
        "<!-- a <script>\n\nremark -->",
    ],
)
def test_whole_elements_in_markdown_are_still_html(markup):
    assert lines_of(f"Before\n\n{markup}\n\nAfter", "a.md") == ["Before", "After"]


def test_a_comment_that_markdown_never_closes_is_text():
    assert lines_of("<!-- starts a comment\n\nAfter", "a.md") == ["<!-- starts a comment", "After"]
