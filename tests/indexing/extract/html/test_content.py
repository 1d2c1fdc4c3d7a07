"""What counts as a page's text, and where its sections start."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitebee.indexing.extract.html.selectors import check_rules
from sitebee.indexing.page.fate import Fate
from sitebee.settings import SitebeeError
from tests.indexing.extract.samples import document_of, lines_of, reading_of, targets_of

PROSE = "Bees fly from flower to flower and carry the pollen with them, which is how the orchard gets its fruit. " * 3


def test_block_elements_separate_words_and_inline_ones_do_not():
    html = "<div>one</div><div>t<b>w</b>o<br>three</div><table><tr><td>four<td>five</table><ul><li>six<li>seven</ul>"
    assert lines_of(html) == ["one", "two", "three", "four", "five", "six", "seven"]


def test_hidden_alternatives_do_not_run_together():
    assert lines_of("<p>Press <span hidden>Command</span><span hidden>Ctrl</span>") == ["Press Command Ctrl"]


def test_undeclared_english_is_recognised():
    texts = ("This is the start of the guide and it is short.", "Das ist der Anfang des Handbuchs.")
    assert [document_of(f"<p>{text}").language for text in texts] == ["en", ""]


def test_tables_code_and_definition_lists_are_kept():
    html = "<main><table><tr><th>Port<td>80</table><pre>x = <i>f</i>(1)\ny</pre><dl><dt>Term<dd>Meaning</dl></main>"
    assert lines_of(html) == ["Port", "80", "x = f(1) y", "Term", "Meaning"]


def test_scripts_styles_comments_and_controls_are_not_text():
    html = "<p>Text<script>a()</script><style>p{}</style><!-- c --><button>Copy</button><select><option>x</select>"
    assert lines_of(html) == ["Text"]


@pytest.mark.parametrize(
    "chrome",
    [
        "<nav>Menu {}</nav>",
        "<header>Site name {}</header>",
        "<footer>Copyright {}</footer>",
        "<aside>See also {}</aside>",
        "<div role=navigation>{}</div>",
        "<div id=footer>Copyright {}</div>",
        "<div class='cookie-banner shown'>We use cookies {}</div>",
        "<ul class=breadcrumbs><li>{}</ul>",
        "<div class=left-sidebar>{}</div>",
    ],
)
@pytest.mark.parametrize("content", ["<p>Content</p>", "<main>Content</main>"])
def test_chrome_is_not_text_but_its_links_are_followed(chrome, content):
    html = f"<body>{chrome.format('<a href=other.html>Other</a>')}{content}"
    assert (lines_of(html), targets_of(html)) == (["Content"], {"other.html"})


@pytest.mark.parametrize(
    "html",
    [
        "<article><header><h2>Wanted</h2></header></article>",
        "<div class=menu><p>Wanted</p><p>Soup of the day</p></div>",
        "<section id=cookie-notice><h2>Wanted</h2></section>",
        "<div class=has-sidebar><h1>Wanted</h1><a href=x>More</a></div>",
        "<p>Text</p><aside class=footnote role=note><a href=#1>1</a><p>Wanted</p></aside>",
        "<h2><button aria-expanded=false>Wanted</button></h2><p>Answer</p>",
        "<h1>Wanted</h1><main>Text</main>",
        "<main></main><p>Wanted</p>",
        f"<nav><a href=x>Home</a><div><p>Wanted</p><p>{PROSE}</p></div>",
        f"<header><a href=x>Home</a><div><p>Wanted</p><p>{PROSE}</p></div>",
        f"<div id=app></div><script src=a.js></script><noscript><p>Wanted</p><p>{PROSE}</p></noscript>",
        "<body><p>Text</p></body></html><p>Wanted</p>",
    ],
    ids=lambda html: html[:40],
)
def test_content_that_only_looks_like_chrome_is_kept(html):
    assert "Wanted" in lines_of(html)


@pytest.mark.parametrize("rule", [".doc", "//nav[@class='doc']"])
def test_a_keep_rule_overrides_the_guess(rule):
    html = "<main>Other <a href=a>a</a></main><nav class=doc>Kept</nav>"
    assert (lines_of(html, keep=(rule,)), targets_of(html, keep=(rule,))) == (["Kept"], {"a"})


def test_a_page_that_no_keep_rule_matches_is_read_as_usual():
    assert lines_of("<nav>Menu</nav><p>Text</p>", keep=(".doc",)) == ["Text"]


def test_a_drop_rule_takes_out_text_but_not_links():
    html = "<main><p>Text</p><div class=ad>Buy <a href=a>a</a></div><a class=ad href=b>b</a></main>"
    assert (lines_of(html, drop=(".ad",)), targets_of(html, drop=(".ad",))) == (["Text"], {"a", "b"})


@pytest.mark.parametrize("rule", ["div[", "//div[", "p:nope", "//x:div"])
def test_a_bad_rule_is_named(rule):
    with pytest.raises(SitebeeError, match="neither a CSS selector nor an XPath"):
        check_rules((rule,))


@pytest.mark.parametrize(
    "html",
    [
        "<h2 id=here>Setup</h2>",
        "<h2><a name=here></a>Setup</h2>",
        "<h2><span id=here>Setup</span></h2>",
        "<a id=here></a><h2>Setup</h2>",
        "<a name=here><h2>Setup</h2></a>",
        "<section id=here><h2>Setup<a href=#here>¶</a></h2></section>",
        "<div id=here><div class=titlepage><h2>Setup</h2></div></div>",
        "<dl><dt id=here>Setup</dt></dl>",
    ],
)
def test_a_heading_links_to_the_nearest_id(html):
    (heading,) = document_of(f"<p>Intro</p>{html}<p>Text</p>").headings
    assert (heading["text"], heading["anchor"], heading["line"]) == ("Setup", "here", 1)


def test_a_heading_does_not_take_the_id_of_a_wrapper_that_starts_earlier():
    assert document_of("<div id=page><p>Intro</p><h2>Setup</h2></div>").headings[0]["anchor"] == ""


def test_a_heading_that_is_only_a_logo_does_not_claim_the_next_paragraph():
    document = document_of("<h1><img src=logo.png></h1><p>Some text</p><h2>Real</h2>")
    assert (document.title, [heading["text"] for heading in document.headings]) == ("Real", ["Real"])


@pytest.mark.parametrize(
    ("html", "title"),
    [
        ("<title> A &amp;\n B </title><h1>Heading</h1>", "A & B"),
        ("<body><svg><title>Icon</title></svg><h1>Heading</h1>", "Heading"),
        ("<p>Text", "my page.html"),
    ],
)
def test_the_title_falls_back_to_the_first_heading_then_the_file_name(html, title):
    assert document_of(html, "my%20page.html").title == title


def test_the_head_gives_description_language_and_dates():
    document = document_of("""<html lang=de-AT><meta name=Description content="Kurz">
        <meta property=article:published_time content=2024-03-01T10:00:00Z>
        <meta http-equiv=last-modified content="Tue, 02 Apr 2024 10:00:00 GMT"><p>Text""")
    assert (document.description, document.language) == ("Kurz", "de")
    assert (document.published, document.modified) == ("2024-03-01", "2024-04-02")


def test_the_script_overrules_a_wrong_language():
    assert document_of("<html lang=en><p>Пчёлы летают с цветка на цветок").language == "ru"


@pytest.mark.parametrize(
    ("body", "fate"),
    [
        (
            "<div id=root></div><noscript>You need to enable JavaScript to run this app.</noscript>",
            Fate.NEEDS_JAVASCRIPT,
        ),
        ("<div>Loading...</div>", Fate.NEEDS_JAVASCRIPT),
        ("<noscript><iframe src=//tracker.test/ns></iframe></noscript><div></div>", Fate.NEEDS_JAVASCRIPT),
        ("<nav><a href=/>Home</a></nav><div id=app></div>", Fate.NEEDS_JAVASCRIPT),
        ("<nav><a href=/>Home</a></nav><img src=photo.jpg>", Fate.INDEXED),
        ("<p>A short page.</p>", Fate.INDEXED),
    ],
)
def test_an_empty_shell_is_told_from_a_short_page(body, fate):
    assert reading_of(f"<title>App</title><script src=app.js></script><body>{body}").fate is fate


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("gbk", "蜜蜂从一朵花飞到另一朵花，把花粉带到果园里的每一个角落，这样我们才有水果吃。"),
        ("big5", "蜜蜂從一朵花飛到另一朵花，把花粉帶到果園裡的每一個角落，這樣我們才有水果吃。"),
        ("shift_jis", "ミツバチは花から花へと飛び回り、果樹園のすみずみまで花粉を運びます。"),
        ("windows-1251", "Пчёлы летают с цветка на цветок и переносят пыльцу по всему саду."),
        ("koi8-r", "Пчелы летают с цветка на цветок и переносят пыльцу по всему саду."),
    ],
    ids=lambda value: value if value.isascii() else "",
)
@pytest.mark.parametrize("declared", ["header", "meta", "nowhere"])
def test_legacy_encodings_are_read_declared_or_not(encoding, text, declared):
    meta = f"<meta charset={encoding}>" if declared == "meta" else ""
    header = f"text/html; charset={encoding}" if declared == "header" else "text/html"
    assert lines_of(f"<html>{meta}<p>{text}".encode(encoding), content_type=header) == [text]


def test_xhtml_with_self_closed_elements_is_read():
    html = """<?xml version="1.0" encoding="windows-1251"?><?xml-stylesheet href="a.css"?>
        <html xmlns="http://www.w3.org/1999/xhtml" xml:lang="uk"><head><title/><script src="a.js"/></head>
        <body><a id="top"/><h1>Привіт</h1><textarea/><p>Text</p></body></html>"""
    document = document_of(html.encode("cp1251"), "page", "application/xml")
    assert (document.text, document.language, document.headings[0]["anchor"]) == ("Привіт\nText", "uk", "top")


@pytest.mark.parametrize(
    "html",
    [
        "<font>" * 5000 + "<p>Wanted <a href=next>link</a>",
        "<div>" * 1900 + "Deep" + "</div>" * 1900 + "<p>Wanted <a href=next>link</a>",
        "<h2>" + "<p><b>" * 5000 + "</h2><p>Wanted <a href=next>link</a>",
        "<table><b><tr></i><td></form></div></table></body><p>Wanted <a href=next>link",
        "<p>a\0b\x01\x82\ufffe &#0; &#xD800; &#x84; &nope;<p>Wanted <a href=next>link</a>",
        "<head><title>T</title><p>Wanted <a href=next>link</a>",
    ],
    ids=["unclosed", "deep", "unclosed in heading", "misnested", "control characters", "unclosed head"],
)
def test_broken_markup_loses_neither_text_nor_links(html):
    assert "Wanted link" in lines_of(html)
    assert targets_of(html) == {"next"}


TAGS = ["a href=x", "a href=#", "a name=n", "h1", "h2 id='\ufffe'", "dt id=d", "nav", "main", "header", "p", "noscript"]
TAGS += ["html", "body", "table", "title", "script", "svg", "button", "frameset", "area href=y", "i id=\ufffe", "aside"]
PIECES = [f"<{tag}>" for tag in TAGS] + [f"</{tag.split()[0]}>" for tag in TAGS] + [*"w ¶<&\0\x84\xad", "&#x82;", "é"]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_tag_soup_gives_clean_text_with_headings_on_their_lines(soup):
    document = document_of(f"<!doctype html>{soup}")
    lines = document.text.split("\n")
    assert not any(character < " " or "\x7f" <= character <= "\x9f" for character in "".join(lines))
    assert all(lines[heading["line"]] == heading["text"] for heading in document.headings)


@pytest.mark.parametrize("tag", ["article", "div", "form", "x-page"])
def test_any_element_may_have_the_main_role(tag):
    assert lines_of(f"<a href=#>Back to top</a><{tag} role=main><p>Text<nav>Menu</nav></{tag}>") == ["Text"]
