"""Pages that wikis, blogs and API generators write are read as their readers read them."""

import pytest

from sitebee.indexing.page.fate import Fate
from sitebee.indexing.page.template import blank_out
from sitebee.indexing.text.names import without_segments
from tests.indexing.extract.samples import document_of, lines_of, reading_of, targets_of

PROSE = "<p>Fill the kettle to the line, and switch it on."
TEXT = ["Kettles", "Fill the kettle to the line, and switch it on."]


def page(inside="", after="", title="Kettles - Acme", language="en", body=""):
    head = f"<html lang={language}><title>{title}</title>"
    return f"{head}<body class='{body}'><main><h1>Kettles</h1>{PROSE}</p>{inside}</main>{after}"


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("kitchen:kettle_care [Acme Wiki]", "doku.php?id=kitchen:kettle_care"),
        ("kitchen:kettle_care [Acme Wiki]", "kitchen/kettle_care"),
        ("[Acme Wiki] kettle", "kettle"),
        ("kettle-care | Acme", "wiki/kettle-care/"),
        ("Acme Wiki :: kettle_care", "wiki?page=kettle_care"),
        ("KettleCare \u2013 Acme", "wiki/KettleCare"),
        ("чайник (Вики)", "%D1%87%D0%B0%D0%B9%D0%BD%D0%B8%D0%BA"),
        ("start [Acme Wiki]", "doku.php"),
    ],
)
def test_an_id_gives_way_to_the_main_heading(title, name):
    assert document_of(page(title=title), name, "text/html").title == "Kettles"


@pytest.mark.parametrize(
    ("title", "name", "heading"),
    [
        ("FAQ | Acme", "faq.html", "<h1>Questions</h1>"),
        ("ArrayList (Java SE 17)", "ArrayList.html", "<h1>Class ArrayList</h1>"),
        ("json - Acme", "json.html", "<h1>json: an encoder</h1>"),
        ("kettle_care | Acme", "other.html", "<h1>Kettles</h1>"),
        ("kettle_care [Acme]", "kettle_care.html", "<p>Words.</p><h2>See also</h2>"),
    ],
)
def test_a_name_stays(title, name, heading):
    assert document_of(f"<title>{title}</title>{heading}", name).title == title


def test_a_site_name_in_square_brackets_is_a_part_of_a_title():
    assert without_segments("Kettles [Acme Wiki]", "[Acme Wiki]".__eq__) == "Kettles"


@pytest.mark.parametrize(
    ("line", "language"),
    [
        ("This page was last edited on 5 March 2024, at 09:00.", "en"),
        ("Last modified: 2024/03/05 13:00 by <b>chen</b>", "en"),
        ("Created by Ann, last modified by Bob on <a href=/diff>Mar 05, 2024</a>", "en"),
        ("Last edited Tue Mar 5 10:00:00 2024", "en"),
        ("<b>Updated:</b> <span>March 5th, 2024</span>", "en"),
        ("Эта страница в последний раз была отредактирована 5 марта 2024 года в 09:00.", "ru"),
        ("Последнее изменение: 05.03.2024", "ru"),
        ("Дата обновления: 5 мар. 2024 г.", "ru"),
        ("此页面最后编辑于2024年3月5日 (星期二) 09:00。", "zh"),
        ("更新时间：2024-03-05 09:00", "zh"),
        ("Diese Seite wurde zuletzt am 5. März 2024 um 09:00 Uhr bearbeitet.", "de"),
        ("Dernière modification : 05/03/2024", "fr"),
        ("Laatst gewijzigd: 5 mrt 2024", "nl"),
    ],
)
def test_a_line_gives_the_last_change_and_is_not_text(line, language):
    document = document_of(page(f"<div>{line}</div>", language=language))
    assert (document.published, document.modified, document.text.splitlines()) == ("", "2024-03-05", TEXT)


def test_one_line_may_give_both_days():
    document = document_of(page("<p>Posted on March 1, 2024 · Updated March 5, 2024"))
    assert (document.published, document.modified) == ("2024-03-01", "2024-03-05")


def test_a_label_may_have_a_cell_of_its_own():
    assert document_of(page("<table><tr><th>Modified:<td>2024-03-05 10:00 UTC</table>")).modified == "2024-03-05"


def test_a_known_line_needs_no_known_label():
    footer = "<footer><li id=footer-info-lastmod>Sivua on viimeksi muutettu 5. marraskuuta 2024 kello 09.00.</footer>"
    assert document_of(page(after=footer, language="fi", body="mediawiki")).modified == "2024-11-05"


@pytest.mark.parametrize(
    ("inside", "after"),
    [
        ("<p>The law was last modified on 5 March 2024.", ""),
        ("<p>Updated the parser for kettles on 5 March 2024.", ""),
        ("<pre>Last modified: 2024-03-05</pre>", ""),
        ("<p>Last updated 03/05/2024", ""),
        ("<p>Last updated 31 February 2024", ""),
        ("<div class=comment><p>Last edited on 5 March 2024</div>", ""),
        ("<div><h2><a href=/pans>Pans</a></h2><p>Updated 5 March 2024</div>", ""),
        ("<div><h2><a href=/pans>Pans</a></h2><time datetime=2024-03-05>Tuesday</time></div>", ""),
        ("<ul><li><a href=/pans>Pans</a>, updated 5 March 2024</ul>", ""),
        ("<p>Updated 5 March 2024<p>Updated 6 March 2024", ""),
        ("", "<footer>Last updated: 5 March 2024</footer>"),
        ("", "<footer>Last updated: <time>5 March 2024</time></footer>"),
        ("", "<aside><p>Last updated: 5 March 2024</aside>"),
    ],
)
def test_other_dates_are_not_the_pages(inside, after):
    document = document_of(page(inside, after))
    assert (document.published, document.modified) == ("", "")
    assert ("2024" in document.text) == ("2024" in inside.replace("datetime=2024", ""))


def test_a_footer_may_speak_of_the_page():
    assert (
        document_of(page(after="<footer>This page was last updated on 2024-03-05.</footer>")).modified == "2024-03-05"
    )


def test_a_withheld_line_gives_no_date():
    assert not document_of(page("<p data-nosnippet>Last updated on 2024-03-05")).modified


@pytest.mark.parametrize(
    "markup",
    [
        "<div class=breadcrumbs><span class=bchead>Spur:</span> <a class=breadcrumbs href=/{0}>{0}</a></div>",
        "<div class=breadcrumb>Recently visited: <a href=/{0}>{0}</a></div>",
        "<div class=recently-viewed><h2>You looked at</h2><a href=/{0}>{0}</a></div>",
        "<p>This page has been accessed {0} times.",
        "<div>Hits: <b>{0}</b></div>",
        "<div><span>{0} views</span></div>",
        "<p>Просмотров: {0}",
        "<p>阅读({0})",
        "<p>Page generated in 0.{0} seconds",
        "<p>Updated by Ann about {0} hours ago.",
    ],
)
def test_a_visit_changes_nothing(markup):
    assert document_of(page(markup.format(12))) == document_of(page(markup.format(13)))
    assert lines_of(page(markup.format(12))) == TEXT


def test_a_real_trail_stays_beside_the_visited_pages():
    visited = "<div><span class=bchead>Trace:</span> <a class=breadcrumbs href=/pans>pans</a></div>"
    trail = "<div><span class=bchead>You are here:</span> <a href=/>Home</a> » <a href=/k>Kitchen</a></div>"
    assert document_of(page(after=f"<div class=breadcrumbs>{trail}{visited}</div>")).breadcrumbs == ["Home", "Kitchen"]


@pytest.mark.parametrize(
    ("markup", "body"),
    [
        ("<div id=siteSub>From Acme</div><div id=contentSub>(Redirected from <a href=/x>X</a>)</div>", "mediawiki"),
        ("<div class=pageId>kitchen:kettles</div>", "dokuwiki"),
        ("<span><span class=ez-toc-box>Contents <a href=#a>Filling</a> <a href=#b>Boiling</a></span></span>", ""),
        ("<a class=skip-main href=#a>Skip to main content</a>", ""),
        ("<h2 id=blanket-implementations>Blanket</h2><div id=blanket-implementations-list>into</div>", "rustdoc"),
        ("<div id=synthetic-implementations-list>Send</div><a class=src href=a.rs.html>Source</a>", "rustdoc"),
    ],
)
def test_a_programs_own_words_are_not_text(markup, body):
    assert lines_of(page(markup, body=body)) == TEXT


def test_a_notice_is_searched_but_is_not_text():
    document = document_of(page("<div class=ambox>This needs citations.</div>", body="mediawiki"))
    assert (document.text.splitlines(), document.comments) == (TEXT, "This needs citations.")


def test_a_caption_does_not_open_the_text():
    picture = "<div class=thumb>{}</div>"
    html = f"<div class=mw-parser-output>{picture.format('A spout')}{PROSE}</p>{picture.format('A lid')}</div>"
    assert (lines_of(html), document_of(html).comments) == ([TEXT[1], "A lid"], "A spout")


def test_a_tagline_under_the_title_is_part_of_the_template():
    lines = ["Kettles", "From Acme", "Fill it.", "Note", "It is hot."]
    blank_out(lines, frozenset({"From Acme", "Note"}))
    assert lines == ["Kettles", "", "Fill it.", "Note", "It is hot."]


def test_doxygens_title_is_the_main_heading():
    html = "<div class=headertitle><div class=title>Kettle Class Reference</div></div><h2>Public Types</h2>"
    assert document_of(html).title == "Kettle Class Reference"


def test_doxygens_diamond_and_mdbooks_hidden_lines_go():
    member = "<h2 class=memtitle><span class=permalink><a href=#a>◆&nbsp;</a></span>boil()</h2>"
    code = "<pre><code><span class=boring>fn main() {\n</span>boil();\n<span class=boring>}</span></code></pre>"
    assert lines_of(page(member + code)) == [*TEXT, "boil()", "boil();"]


@pytest.mark.parametrize(
    "markup",
    [
        "<p>Filed under: <a rel='category tag' href=/a>Kitchen</a>, <a rel=tag href=/b>tea</a>",
        "<ul class=post-tags><li><a href=/tags/a>Kitchen</a><li><a href=/tags/b>#tea</a></ul>",
        "<div class=catlinks><div class=mw-normal-catlinks><a href=/Special:Categories>Categories</a>: <ul>"
        "<li><a href=/Category:A>Kitchen</a><li><a href=/Category:B>tea</a></ul></div>"
        "<div class=mw-hidden-catlinks><ul><li><a href=/Category:C>Stubs</a></ul></div></div>",
    ],
)
def test_categories_are_tags_and_not_text(markup):
    document = document_of(page(markup))
    assert (document.fields, document.text.splitlines()) == ({"tag": ["Kitchen", "tea"]}, TEXT)
    assert len(document.navigation) >= 2


def test_a_tag_in_a_sentence_stays_there():
    document = document_of(page("<p>Good for <a rel=tag href=/b>tea</a>."))
    assert (document.fields, document.text.splitlines()[-1]) == ({"tag": ["tea"]}, "Good for tea.")


@pytest.mark.parametrize(
    "markup",
    [
        "<aside>{}</aside>",
        "<div class=tagcloud>{}</div>",
        "<article><h2><a href=/pans>Pans</a></h2>{}</article>",
        "<div data-nosnippet>{}</div>",
        "<div data-sitebee-ignore>{}</div>",
    ],
)
def test_the_tags_of_others_are_not_the_pages(markup):
    assert document_of(page(markup.format("<a rel=tag href=/b>tea</a>"))).fields == {}


@pytest.mark.parametrize(
    ("markup", "target"),
    [
        ("<embed src=a.pdf><embed src=film.swf>", "a.pdf"),
        ("<object type=application/pdf data='get?id=7'></object>", "get?id=7"),
        ("<iframe src='pdfjs/web/viewer.html?file=..%2F..%2Fa.pdf#page=2'></iframe>", "a.pdf"),
        ("<a href='web/viewer.html?zoom=1&amp;file=a.pdf'>Report</a>", "web/a.pdf"),
        ("<a href='viewer.php?file=chapter1'>A page of its own</a>", "viewer.php?file=chapter1"),
    ],
)
def test_embedded_documents_are_followed(markup, target):
    assert targets_of(page(markup)) == {target}


DOXYGEN = "<meta name=generator content='Doxygen 1.9.4'>"


@pytest.mark.parametrize(
    ("name", "sign"),
    [
        ("settings.html", "<body class=rustdoc>"),
        ("help.html", "<body class=rustdoc>"),
        ("kettle/all.html", "<body class=rustdoc>"),
        ("search/all_0.html", "<div id=SRIndex></div>"),
        ("classKettle-members.html", DOXYGEN),
        ("functions_func_b.html", DOXYGEN),
        ("tags/index.html", "<link rel=alternate href=/tags/index.xml>"),
    ],
)
def test_by_products_need_their_generators_sign(name, sign):
    assert reading_of(sign + PROSE, name).fate is Fate.BY_PRODUCT
    assert reading_of(PROSE, name).fate is Fate.INDEXED


def test_rustdocs_licences_are_by_products():
    assert reading_of("The MIT licence", "static.files/LICENSE-MIT-23f18e03.txt").fate is Fate.BY_PRODUCT
