"""Text that a browser shows is kept, and a page that loses much is pointed out."""

import random
import re

import pytest

from sitebee.indexing.page.fate import Fate
from tests.indexing.extract.samples import document_of, lines_of, reading_of, targets_of

PROSE = "Bees fly from flower to flower and carry the pollen with them, which is how the orchard gets its fruit. " * 3
TAGS = (
    "a href=x,b,font,span,div,p,li,ul,dl,dd,dt,h2,table,tr,td,caption,form,center,pre,blockquote,x-y,label,details open"
)
OPENED = [*TAGS.split(","), "section", "object", "fieldset", "br", "hr"]
TRAPS = [f"<{tag}><div>x</{tag}>" for tag in ("noscript", "button", "template")]
TRAPS += ["<svg><path d=x><p>", "<select><option>x</select>", "<script>'</div>'</script>", "<!-- <p> -->", "</body>"]


def sloppy(seed):
    """Words touch the tags around them, so that a missed break joins two."""
    chance = random.Random(seed)
    pieces = [f"<{tag}>" for tag in OPENED] + [f"</{tag.split()[0]}>" for tag in OPENED] + TRAPS
    return "<!doctype html><main>" + "".join(chance.choice(pieces) + f"w{n}" * (n % 3 > 0) for n in range(40))


def test_sloppy_markup_gives_the_words_that_chromium_shows(chromium):
    pages = list(map(sloppy, range(300)))
    tab = chromium.new_page()
    shown = tab.evaluate(
        """pages => pages.map(html => {
            document.open(); document.write(html); document.close();
            return document.querySelector("main").innerText;
        })""",
        pages,
    )
    assert sum(map(len, shown)) > 10_000
    for html, theirs in zip(pages, shown, strict=True):
        ours = document_of(html).text
        assert set(re.findall(r"w\d+", theirs)) <= set(re.findall(r"w\d+", ours)), html
        apart = set(re.findall(r"(w\d+)\s+(?=(w\d+))", theirs))
        assert apart.isdisjoint(re.findall(r"(w\d+)(?=(w\d+))", ours)), html


@pytest.mark.parametrize(
    "html",
    [
        *(f"<main><{tag}><div>x</{tag}><p>Wanted</p></main>" for tag in ("noscript", "button", "template")),
        "<main><svg><path d=x><p>Wanted</p></main>",
        "<main><svg><path d=x><section>Wanted</section></main>",
        "<main><svg><title>Icon</title><path d=x>Wanted</main>",
        "<main><select><option>x<p>Wanted</p></main>",
        "<main><button>Go<p>Wanted</p></main>",
        '<main>Loading...</main><div hidden id="S:0">Wanted</div>',
        "<main>Loading…</main><div>Wanted</div>",
        '<noscript><a href="/">Forum</a><p>Wanted</p></noscript><script src=app.js></script>',
        f"<div class=l-sidebar-fixed><p>Wanted<p>{PROSE}<a href=x>x<script>{PROSE * 9}</script></a></div>",
        "<x-card><template shadowrootmode=open><p>Wanted</p></template></x-card>",
        "<head><script src=a.js /></head><p>Wanted",
    ],
    ids=lambda html: html[:45],
)
def test_text_survives(html):
    extraction = reading_of(html)
    assert (extraction.fate, "Wanted" in extraction.document.text.split("\n")) == (Fate.INDEXED, True)


def test_streamed_parts_take_the_place_of_their_fallbacks():
    html = """<main><h1>Title</h1><!--$?--><template id="B:0"></template><p>Please wait</p><!--/$--><p>End</p></main>
        <div hidden id="S:0"><p>First</p><template id="P:1"></template></div><div hidden id="S:1"><p>Second</p></div>"""
    assert lines_of(html) == ["Title", "First", "Second", "End"]


def test_a_fallback_beside_real_content_gives_only_its_links():
    html = f"<p>{PROSE}</p><noscript><p>See the <a href=plain>plain</a> gallery</p></noscript>"
    assert (lines_of(html), targets_of(html)) == ([PROSE.strip()], {"plain"})


def test_a_page_that_loses_most_of_its_text_is_counted_and_explained(sitebee, capsys):
    menu = "".join(f"<a href={n}.html>{PROSE}</a>" for n in range(9))
    pages = {
        "thin.html": f"<main>Teaser</main><div>{PROSE * 5}</div>",
        "menus.html": f"<nav>{menu}</nav><main>Short</main>",
        "marked.html": f"<main>Brief</main><div data-sitebee-ignore>{PROSE * 5}</div>",
    }
    sitebee.index(pages, base="https://site.test/")
    assert "far more text than was kept: 1, such as https://site.test/thin.html" in capsys.readouterr().out
    assert "6 characters of 1," in sitebee.run("why", "https://site.test/thin.html")


@pytest.mark.parametrize(
    ("attributes", "label", "is_text"),
    [
        ("", "Do you ship?", True),
        ("class=accordion", "Shipping", True),
        ("aria-expanded=false", "Returns and refunds", True),
        ("aria-expanded=false", "Menu", False),
        ("aria-expanded=false aria-haspopup=menu", "Sort by price", False),
        ("role=tab aria-controls=all", "All static methods", False),
        ("class=accordion-all", "Expand all", False),
    ],
)
def test_a_button_that_heads_a_panel_is_text(attributes, label, is_text):
    assert lines_of(f"<main><button {attributes}>{label}</button>Yes</main>") == [label] * is_text + ["Yes"]


@pytest.mark.parametrize("head", ["", "<meta property=og:type content=article>"])
@pytest.mark.parametrize("notes", ["<footer class=footnotes><p>Note", "<footer><ol><li id=fn1>Note</ol>"])
def test_footnotes_in_the_footer_of_an_article_are_text(head, notes):
    html = (
        f"{head}<article><div>{f'<p>{PROSE}' * 3}</div>{notes}</footer></article><footer class=footnote>Legal</footer>"
    )
    assert lines_of(html)[3:] == ["Note"]


def test_a_footer_that_the_text_refers_to_holds_notes():
    html = "<article><p>Text <a href=#a>1</a><footer><p id={}>Note</footer></article>"
    assert (lines_of(html.format("a")), lines_of(html.format("b"))) == (["Text 1", "Note"], ["Text 1"])


@pytest.mark.parametrize("tag", ["nav", "header", "aside"])
@pytest.mark.parametrize("rest", ["<h1>Hours</h1><p>Nine to five", "<div>Nine to five</div>"])
def test_a_short_page_after_an_unclosed_menu_is_kept(tag, rest):
    assert lines_of(f"<{tag}><a href=/>Home</a>{rest}")[-1] == "Nine to five"


def test_a_closed_menu_at_the_end_of_a_short_page_is_not_text():
    assert lines_of("<p>Hi</p><nav><h1>Menu</h1><p><a href=/>Home</a></nav>") == ["Hi"]
