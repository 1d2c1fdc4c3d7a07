"""A stored page given back as Markdown."""

import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from sitebee.indexing.markdown import to_markdown
from sitebee.indexing.page.content import Content, Links
from sitebee.indexing.page.masks import Mask
from tests.indexing.extract.samples import FOLDER, document_of, markdown_of

YAML = "routes:\n  - path: /moor\n\n\tweight:  10"
MANUAL = """<h1>Manual</h1><section id=setup><span id=id1></span><h2>Setup</h2><p>Plug in.<h3 id=os>OS</h3><p>Any.
    </section><h2 id=été>API</h2><dl><dt id=Hive><em>class</em> Hive</dt><dd><p>A box.
    <dl><dt id=open>open()<dt id=open2>open(lid)<dd>Opens.<dt id=shut>shut()<dd>Shuts.</dl><p>Wooden.</dl><p>End."""


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<h2>A <code>b</code></h2><p>c <b>d </b><i>e</i><p>f", "## A `b`\n\nc **d** *e*\n\nf"),
        ("<p>&nbsp; a&shy;b &nbsp;\u200b <br><br> <code>e\u0301`</code> <b>x</b>", "ab\n\n`` é` `` **x**"),
        ("<a href='a (1).html#x y'>a</a> <a href=#top>b</a>", "[a](@a%20%281%29.html#x%20y) [b](@page.html#top)"),
        ("<a href=i><img></a><a href=''>x</a> <a href=a>a</a> <a href=b rel=nofollow>b</a>", "x [a](@a) b"),
        ("<base href=sub/><a href=a>a</a> <a href='javascript:go()'>b</a>", "[a](@sub/a) b"),
        ("<a href=a><h3>Card</h3>More</a>", "### [Card](@a)\n\n[More](@a)"),
        ("<ol start=9><li>a<ul><li>b<li></li><li>c</ul><li><p>d<p>e</ol>", "9. a\n   - b\n   - c\n10. d\n\n    e"),
        ("<ul><li><h2>Layout</h2><p>a</ul>", "## Layout\n\na"),
        ("<blockquote><p>a<p>b</blockquote>", "> a\n>\n> b"),
        ("<p># a *b* &lt;c> snake_case<p>1. [d]", "\\# a \\*b\\* \\<c> snake_case\n\n1\\. \\[d\\]"),
        (
            "<table><caption>C</caption><tr><th><th>b<th>c<tr><td>1|2<td><td>3<br>4<tr><td>5<td>&nbsp;<td></table>",
            "C\n\n|  | b | c |\n| --- | --- | --- |\n| 1\\|2 |  | 3<br>4 |\n| 5 |  |  |",
        ),
        (
            "<table><tr><td rowspan=2>a<td colspan=2>b<td>c<tr><td>d<td>e<td>f</table>",
            "|  |  |  |  |\n| --- | --- | --- | --- |\n| a | b |  | c |\n|  | d | e | f |",
        ),
        ("<table><tr><td><h2>Layout</h2><td>a</table>", "## Layout\n\na"),
        ("<pre>```\n a</pre>", "````\n```\n a\n````"),
    ],
)
def test_structure_becomes_markdown(html, markdown):
    assert markdown_of(html) == markdown.replace("@", FOLDER)


@pytest.mark.parametrize(
    "html",
    [
        f"<pre><code class=language-yaml>\n{YAML}\n</code></pre>",
        f"<div class=highlight-yaml><div class=highlight><pre>{YAML.replace('path', '<a href=p>path</a>')}",
        "<pre data-lang=yaml>" + YAML.replace("\n", "<br>").replace("  ", "&nbsp;&nbsp;"),
        "<pre data-language=yaml>" + "".join(f"<div><div>{line or chr(10)}</div></div>" for line in YAML.split("\n")),
        "<pre class=lang-yaml>" + "".join(f"<div>{line}<br></div>" for line in YAML.split("\n")),
        "<pre class=lang-yaml>" + "".join(f"<span class=linenos> 9</span>{line}\n" for line in YAML.split("\n")),
        f"<div class=language-yaml><table><tr><td><pre>1\n2\n3\n4</pre><td><pre>{YAML}</pre></table></div>",
    ],
    ids=["plain", "wrapped", "breaks", "a div for each line", "divs and breaks", "numbered", "number column"],
)
def test_code_keeps_its_whitespace_and_language(html):
    assert markdown_of(html) == f"```yaml\n{YAML}\n```"
    assert document_of(html).text == " ".join(YAML.split())


@pytest.mark.parametrize(
    ("anchor", "markdown"),
    [
        ("setup", "## Setup\n\nPlug in.\n\n### OS\n\nAny."),
        ("id1", "## Setup\n\nPlug in.\n\n### OS\n\nAny."),
        ("#os", "### OS\n\nAny."),
        ("open", "**open()**\n\n**open(lid)**\n\nOpens."),
        ("shut", "**shut()**\n\nShuts."),
        (
            "Hive",
            "**class Hive**\n\nA box.\n\n**open()**\n\n**open(lid)**\n\nOpens.\n\n**shut()**\n\nShuts.\n\nWooden.",
        ),
        ("nowhere", None),
    ],
)
def test_an_anchor_gives_its_whole_section(anchor, markdown):
    assert markdown_of(MANUAL, anchor) == markdown


def test_each_anchor_of_the_outline_names_a_section():
    outline = Content.of(document_of(MANUAL)).outline()
    assert [heading["anchor"] for heading in outline] == ["", "id1", "os", "été", "Hive", "open", "open2", "shut"]
    assert markdown_of(MANUAL, "%C3%A9t%C3%A9").startswith("## API")


def test_a_page_without_structure_gives_headings_and_paragraphs():
    content = Content(text="Title\n* a\nPart\nb\nNext", headings=[(0, 1, ""), (2, 2, "part"), (4, 2, "next")])
    assert to_markdown(FOLDER, content, Links()) == "# Title\n\n\\* a\n\n## Part\n\nb\n\n## Next"
    assert to_markdown(FOLDER, content, Links(), "part") == "## Part\n\nb"


def test_a_visitor_gets_only_what_may_be_quoted():
    html = """<h2 id=secret data-nosnippet>Secret</h2><ul><li>a <a href=secret data-nosnippet>secret</a> b
        <li data-nosnippet>secret</ul><pre>c\n <i data-nosnippet>secret</i></pre><pre>d\n e</pre>"""
    assert markdown_of(html, quotable_only=True) == "- a b\n\n```\nc\n```\n\n```\nd\n e\n```"
    assert markdown_of(html, "secret", quotable_only=True) is None
    assert markdown_of("<meta name=robots content=max-snippet:3><b>Words</b>", quotable_only=True) == "Wor"


def test_a_seeds_secret_is_masked_in_text_code_and_links():
    secret = "a1_b2c3d4e5f6g7h8"
    html = f"<p>{secret}<pre>{secret}</pre><a href='a?token={secret}#{secret}'>a</a>"
    markdown = markdown_of(html, mask=Mask(1, f"{FOLDER}?token={secret}"))
    assert "b2c3" not in markdown
    assert f"[a]({FOLDER}a#" in markdown


def test_markdown_needs_no_parser():
    check = "import sys, sitebee.indexing.markdown; print({'turbohtml', 'lxml', 'numpy'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", check], capture_output=True, text=True).stdout == "set()\n"


TAGS = ["a href=x", "b", "code", "h2 id=h", "p", "ul", "ol", "li", "pre", "table", "tr", "td", "th", "dt id=d", "dd"]
TAGS += ["blockquote", "br", "div", "span"]
PIECES = [f"<{tag}>" for tag in TAGS] + [f"</{tag.split()[0]}>" for tag in TAGS]
PIECES += [*"*_`|#-[]\\\n", "&lt;script>", "&nbsp;", "&shy;", *[" w ", " x "] * 5]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_markdown_renders_to_the_words_of_the_text_and_to_no_markup_of_the_pages(soup):
    rendered = MarkdownIt().enable("table").render(markdown_of(f"<body>start {soup}"))
    assert "<script" not in rendered
    words = (re.findall(r"\b[wx]\b", document_of(f"<body>{html}").text) for html in (soup, rendered))
    assert next(words) == next(words)
