"""What stays out of a page's text, and which pages stay out of the index."""

import pytest

from sitebee.indexing.extract.source import Rules
from sitebee.indexing.page.fate import Fate
from sitebee.settings.site_options import SiteOptions
from tests.indexing.extract.samples import document_of, lines_of, reading_of, targets_of
from tests.website import page

PROSE = "Bees fly from flower to flower and carry the pollen with them, which is how the orchard gets its fruit."
TEX = "<math><semantics><mi>E</mi><annotation encoding=application/x-tex>E=mc^2</annotation></semantics></math>"
ARTICLE = f"""<meta property=og:type content=article><div><div><a href=a>News</a> <a href=b>Sport</a></div>
    <h1>Title</h1><div class=text>{f"<p>{PROSE}</p>" * 12}<div class=share-bar>Tell a friend</div></div>
    <div class=more><div><a href=c>Other story</a><p>Teaser. {PROSE}</p></div></div>
    <div class=comments-area><p>I keep wasps. <span data-nosnippet>Call me</span></p></div></div>"""


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ('<pre><span class="linenos">10</span><span>moor</span></pre>', "moor"),
        ("<table><tr><td class=linenos><pre>1\n2</pre><td><pre>moor</pre></table>", "moor"),
        ("<pre><span class=line><span class=ln>1</span><span class=cl>moor</span></span></pre>", "moor"),
        ("<pre class=line-numbers>moor</pre><div class=gutter>heath</div>", "moor\nheath"),
        ("<div class=row><div class=gutter>2024</div></div>", "2024"),
        ("<h2>Moor<span class=mw-editsection>[<a href=edit>edit</a>]</span></h2>", "Moor"),
        (
            f"<span class=katex><span class=katex-mathml>{TEX}</span><span class=katex-html>E=mc2</span></span>",
            "E=mc^2",
        ),
        ("<span class=MathJax_Preview>x2</span><span class=MathJax>x2</span><script type=math/tex>x^2</script>", "x^2"),
        ("<math><mi>x</mi><annotation-xml><ci>x</ci></annotation-xml></math>", "x"),
    ],
)
def test_decoration_is_not_text(html, text):
    assert document_of(html).text == text


@pytest.mark.parametrize(
    "marked",
    [
        *(
            f"<div {name}>@</div>"
            for name in ("data-sitebee-ignore", "data-pagefind-ignore=all", "data-search-exclude")
        ),
        "<p class=robots-nocontent>@</p>",
        "<noindex>@</noindex>",
        "<!--googleoff: index--><p>@</p><!--googleon: index-->",
        "<h2 data-search-exclude>Secret</h2>secret<h3>Secret</h3><p>@</p>",
    ],
)
@pytest.mark.parametrize("rules", [{}, {"keep": ("main",)}])
def test_what_an_author_marks_is_left_out_but_its_links_are_followed(marked, rules):
    html = f"<main><p>Before</p>{marked.replace('@', '<a href=x>secret</a>')}<h2>After</h2></main>"
    assert (lines_of(html, **rules), targets_of(html, **rules)) == (["Before", "After"], {"x"})


def test_an_author_can_mark_the_content():
    html = "<main>Other<p data-pagefind-body>One</p></main><aside data-pagefind-body>Two</aside>"
    assert lines_of(html) == ["One", "Two"]


def test_a_page_whose_body_is_marked_is_not_indexed():
    assert reading_of("<title>Secret</title><body data-pagefind-ignore>Secret").fate is Fate.NOINDEX


def test_an_article_is_told_from_its_surroundings():
    document = document_of(ARTICLE)
    assert (document.text.split("\n"), document.comments) == (["Title", *[PROSE] * 12], "I keep wasps.")
    assert targets_of(ARTICLE) == {"a", "b", "c"}


def test_comments_can_be_found(sitebee):
    sitebee.index({"story.html": ARTICLE})
    assert (sitebee.found("wasps"), sitebee.found("teaser")) == (["story.html"], [])


@pytest.mark.parametrize(
    "body",
    [
        f"<section><h2>Long</h2>{f'<p>{PROSE}' * 9}</section><section id=comments><h2>Wanted</h2></section>",
        f"<div>{f'<p>{PROSE}' * 9}</div><div class=example><pre>Wanted</pre></div>",
        f"<p>Wanted</p><div class=note>{f'<p>{PROSE}' * 9}</div>",
        f"<div>{f'<p>{PROSE}' * 9}</div><h2>Wanted</h2><div><a href=x>Reference</a></div>",
        "<div class=comments><p>Wanted</p></div>",
    ],
    ids=["sections", "code", "lead", "heading", "forum"],
)
def test_a_manual_that_calls_itself_an_article_stays_whole(body):
    assert "Wanted" in lines_of(f"<meta property=og:type content=article><main><div><h1>Title</h1>{body}</div></main>")


@pytest.mark.parametrize(
    ("name", "body", "is_by_product"),
    [
        ("_sources/api.rst.txt", "API", True),
        ("_modules/hive/app.html", "<pre><div class=viewcode-block>def f()</div></pre>", True),
        ("_modules/index.html", "<h1>Overview: module code</h1>", True),
        ("_modules/pumps.html", "<h1>Pump modules</h1>", False),
        ("404.html", "<title>Hive</title><h1>404 - Not found</h1>", True),
        ("status/404.html", f"<title>404 Not Found</title>{f'<p>{PROSE}' * 9}", False),
        ("rooms/404.html", "<title>Room 404</title>", False),
        ("search.html", "<h1>Search</h1><div id=search-results></div>", True),
        ("search/", "<h1>Search</h1><p>How to search.", False),
        ("api/search.html", f"<div id=search-results></div><main><h1>Search</h1>{f'<p>{PROSE}' * 9}</main>", False),
        ("genindex-A.html", "<h1>Index</h1>", True),
        ("index-files/index-1.html", "<h1>Index</h1>", True),
    ],
)
def test_by_products_are_told_from_pages_of_the_same_name(name, body, is_by_product):
    assert reading_of(body, name).fate is (Fate.BY_PRODUCT if is_by_product else Fate.INDEXED)


def test_only_include_patterns_that_name_a_by_product_have_pages_read_again():
    assert Rules.of(SiteOptions(include=("/guide/", "*.html", "/research/"))) == Rules()


def test_a_stub_that_leaves_its_redirect_to_a_script_is_a_redirect():
    extraction = reading_of("<title>Redirecting</title><script>location.replace('new/')</script>Redirecting...")
    assert (extraction.fate, extraction.detail) == (Fate.REDIRECT, "https://site.test/docs/new/")


def test_by_products_are_counted_and_explained_and_include_brings_them_back(sitebee, website):
    site = website({"/": page("Home", "", ["genindex.html"]), "/a.html": page("A", "zebra")})
    site.pages["/genindex.html"] = page("Index", "zebra", ["a.html"])
    assert "1 by-product of a site generator" in sitebee.run("crawl", site.url)
    assert sitebee.found("zebra") == ["a.html"]
    assert "--include genindex --include /" in sitebee.run("why", f"{site.url}genindex.html", succeeds=None)
    sitebee.run("crawl", site.url, "--include", "genindex", "--include", "/")
    assert sorted(sitebee.found("zebra")) == ["a.html", "genindex.html"]


@pytest.mark.parametrize(
    "line",
    [
        '<span style="color: inherit; padding-left: 5px">{}</span>moor()\n',
        '<span style="display:flex"><span style="user-select:none"><a href=#l>{}</a></span>moor()\n</span>',
    ],
    ids=["Pygments", "Chroma"],
)
def test_line_numbers_with_inline_styles_are_not_text(line):
    assert lines_of(f"<pre><span></span>{line.format(' 9')}{line.format(10)}</pre>") == lines_of("<pre>moor()\nmoor()")


def test_coloured_numbers_in_code_stay():
    assert lines_of('<pre><span style="color:red">1</span> + <span style="padding:1px">2</span></pre>') == ["1 + 2"]


@pytest.mark.parametrize(
    "icon", ["<i class=material-icons>home</i>", "<b class=material-symbols-sharp>wb_sunny</b>", "<md-icon>x</md-icon>"]
)
def test_the_name_of_an_icon_is_not_text(icon):
    assert lines_of(f"<p class=material-icons-list>The{icon}Kitchen") == ["The Kitchen"]
