"""A marked word in every hidden place that the manual names, looked for through every outlet that visitors have."""

import json
import random
import re

import pytest

from sitebee import Searcher, add_records
from sitebee.mcp import create_server
from tests.conftest import BASE
from tests.indexing.extract.samples import sample, saved, with_part, workbook
from tests.sitebee.web.search.test_assistants import converse
from tests.sitebee.web.server import Server
from tests.website import Reply

NEARBY = "lantern"  # an ordinary word beside every marked one
FIELDS = {"part": ".part", "whole": "main"}
PLAIN = f"<title>Note</title><main><p>A {NEARBY} stands in PLACE."


def html(body, head=""):
    return f"{head}{PLAIN}{body}</main>"


def robots(rule):
    return html("<p class=part>WORD", f'<meta name=robots content="{rule}">')


def front_matter(fields):
    return f"---\n{fields}\n---\nA {NEARBY} and WORD."


def in_word(markup, style=""):
    def make(word):
        body = with_part(sample("report.docx"), "word/styles.xml", "</w:styles>", f"{style}</w:styles>")
        text = f"<w:body><w:p><w:r><w:t>{NEARBY} {len(markup)}</w:t></w:r></w:p><w:p>{markup}</w:p>"
        return with_part(body, "word/document.xml", "<w:body>", text.replace("WORD", word))

    return make


def in_writer(markup):
    text = f"<text:p>{NEARBY}</text:p>{markup}</office:text>"
    return lambda word: with_part(sample("report.odt"), "content.xml", "</office:text>", text.replace("WORD", word))


def in_cell(cell):
    def make(word):
        file = pytest.importorskip("openpyxl").Workbook()
        sheet = file.active
        sheet["A1"], sheet[cell] = NEARBY, word
        sheet.row_dimensions[2].hidden = sheet.column_dimensions["B"].hidden = True
        return saved(file)

    return make


def in_slides(word):
    talk = pytest.importorskip("pptx").Presentation()
    shown, hidden = (talk.slides.add_slide(talk.slide_layouts[0]) for _ in range(2))
    shown.shapes.title.text, shown.notes_slide.notes_text_frame.text, hidden.shapes.title.text = NEARBY, word, word
    hidden.element.set("show", "0")
    return saved(talk)


def in_notebook(word):
    cells = [(NEARBY, []), (word, ["remove-cell"])]
    cells = [{"cell_type": "markdown", "source": text, "metadata": {"tags": tags}} for text, tags in cells]
    return json.dumps({"nbformat": 4, "metadata": {}, "cells": cells})


VANISH = "<w:rPr><w:vanish/></w:rPr>"
# Not even the word itself finds these. Each is a file of a folder.
ABSENT = {
    "noindex.html": robots("noindex"),
    "expired.html": robots("unavailable_after: 2001-01-01") + "<a href=shown.html>WORD</a>",
    "marked.html": html("<p data-sitebee-ignore>WORD"),
    "pagefind.html": html("<p data-pagefind-ignore>WORD"),
    "section.html": html("<h2 data-search-exclude>Aside</h2><p>WORD"),
    "comment.html": html("<!--googleoff: index--><p>WORD</p><!--googleon: index-->"),
    "dropped.html": html("<p class=advert>WORD"),
    "hr/excluded.html": html("<p class=part>WORD <a href=../shown.html>WORD</a>"),
    "forbidden/robots.html": html("<p class=part>WORD"),
    "members/private.html": html("<p class=part>WORD <a href=../shown.html>WORD</a>"),
    "removed.html": html("<p class=part>WORD <a href=shown.html>WORD</a>"),
    "_drafts/post.md": "WORD",
    "node_modules/readme.md": "WORD",
    ".dot/notes.md": "WORD",
    "draft.md": front_matter("draft: true"),
    "unlisted.md": front_matter("unlisted: true"),
    "future.md": front_matter("publishDate: 2999-01-01"),
    "past.md": front_matter("expiryDate: 2001-01-01"),
    "unrendered.md": front_matter("build:\n  render: never"),
    "headless/index.md": front_matter("headless: true"),
    "cascade/child.md": front_matter("title: Child"),
    "only.rst": f"{NEARBY}\n\n.. only:: internal\n\n   WORD\n",
    "remark.mdx": f"{NEARBY} {{/* WORD */}}",
    "cell.ipynb": in_notebook,
    "run.docx": in_word(f"<w:r>{VANISH}<w:t>WORD</w:t></w:r>"),
    "style.docx": in_word(
        '<w:pPr><w:pStyle w:val="Aside"/></w:pPr><w:r><w:t>WORD</w:t></w:r>',
        f'<w:style w:type="paragraph" w:styleId="Aside">{VANISH}</w:style>',
    ),
    "deleted.docx": in_word('<w:del w:id="90" w:author="A"><w:r><w:delText>WORD</w:delText></w:r></w:del>'),
    "section.odt": in_writer('<text:section text:display="none"><text:p>WORD</text:p></text:section>'),
    "hidden.rtf": rf"{{\rtf1\ansi {NEARBY} {{\v WORD}}\par}}",
    "row.xlsx": in_cell("A2"),
    "column.xlsx": in_cell("B1"),
    "sheet.xlsx": lambda word: workbook(**{NEARBY: "visible", word: "hidden"}),
    "talk.pptx": in_slides,
}
# The word finds these, but is never shown.
WITHHELD = {
    "nosnippet.html": robots("nosnippet"),
    "short.html": robots("max-snippet:0"),
    "element.html": html("<p class=part data-nosnippet>WORD"),
    "child.html": html("<p class=part>Open <span data-nosnippet>WORD</span>"),
    "heading.html": html("<div data-nosnippet><h2 id=aside class=part>WORD</h2></div><p>Below."),
}
SHOWN = {"shown.html": html("<p class=part>WORD", "<meta name=description content=WORD>")}
UNMARKED = {
    "robots.txt": "User-agent: *\nDisallow: /forbidden/",
    "cascade/_index.md": "---\ncascade:\n  draft: true\n---",
}
ELSEWHERE = ["private record", "X-Robots-Tag", "secret of a seed", "name of a folder"]


def plant(sitebee, website, words):
    files = {
        path: text(words[path]) if callable(text) else text.replace("WORD", words[path]).replace("PLACE", path)
        for path, text in (ABSENT | WITHHELD | SHOWN).items()
    }
    fields = [f"--field={name}={selector}" for name, selector in FIELDS.items()]
    sitebee.index(files | UNMARKED, "--exclude=/hr/", "--drop=.advert", *fields)
    sitebee.index({}, "--no-public", name="site/members", base=f"{BASE}members/")
    sitebee.run("remove", f"{BASE}removed.html")
    word = words["private record"]
    record = {"url": f"{BASE}record", "title": word, "text": f"{NEARBY} {word}", "fields": {"part": word}}
    assert add_records("staff", [record], public=False, data=sitebee.data, workers=1).ok
    sitebee.run("index", sitebee.write({"local.txt": NEARBY}, words["name of a folder"]))
    secret = words["secret of a seed"]
    pages = {
        f"/?token={secret}": html(f"<p>{secret} <a href='/on?again={secret}'>on</a> <a href=/header>on</a>"),
        f"/on?again={secret}": html("<p>Further on."),
        "/header": Reply(html(words["X-Robots-Tag"]), headers={"X-Robots-Tag": "noindex"}),
    }
    sitebee.run("crawl", f"{website(pages).url}?token={secret}")


def outlets(sitebee, words):
    """All that each outlet gives. No query has a word's end in it, so a word that shows was not an echo."""
    starts = [word[:5] for word in words]
    typos = [f"{word[:7]}q{word[8:]}" for word in words]
    queries = [NEARBY, *starts, *typos]
    with Searcher(sitebee.data, public_only=True) as searcher:
        hits = [hit for query in [NEARBY, *words] for hit in searcher.search(query, limit=100).hits]
        urls = {hit.url for hit in hits} | {BASE + path for path in ABSENT}
        typed = [*starts, "part:", "whole:", *(f"{NEARBY} {start}" for start in starts)]
        yield "hits", hits
        yield "fields", [hit.fields for hit in hits]
        yield "facets", [searcher.search(query, facets=True).facets for query in [NEARBY, *words]]
        yield "completions", [searcher.complete(text, limit=100) for text in typed]
        yield "corrections", [searcher.search(typo).suggestion for typo in typos]
        yield "pages", [searcher.page(url) for url in urls]

        async def talk(call):
            found = [await call("search", query=query, limit=20, max_characters=9000) for query in queries]
            read = [await call(tool, url=url) for url in urls for tool in ("read_page", "outline")]
            return found, read, await call("list_sites")

        yield "MCP", converse(create_server(searcher), talk)
    server = Server(sitebee.data, requests_per_minute=0)
    try:
        yield "API", [server.get("api/search", q=query, facets=1, limit=50).text for query in queries]
        yield "suggestions", [server.get("api/suggest", q=start).text for start in starts]
        yield "search page", [server.get("", q=query).text for query in queries]
    finally:
        server.stop()
    yield "llms.txt", sitebee.run("export", "--format", "llms-txt")
    sitebee.run("export", "--format", "markdown", "--output", "out")
    yield "Markdown", [(str(path), path.read_text("utf-8")) for path in (sitebee.folder / "out").rglob("*.md")]


@pytest.mark.parametrize(("backend", "seed"), [("whoosh+sqlite", 0), ("opensearch+postgres", 1)])
def test_no_outlet_shows_a_word_from_a_hidden_place(sitebee, website, use, backend, seed):
    use(backend)
    chance, places = random.Random(seed), [*ABSENT, *WITHHELD, *SHOWN, *ELSEWHERE]
    words = {place: "".join(chance.choices("bcdfghjkmnprtvwxz", k=12)) for place in places}
    plant(sitebee, website, words)
    place_of = {word: place for place, word in words.items()}
    marked = re.compile("|".join(place_of))
    for outlet, given in outlets(sitebee, list(place_of)):
        assert {place_of[word] for word in marked.findall(repr(given))} == set(SHOWN), outlet
    with Searcher(sitebee.data, public_only=True) as searcher:
        assert {place for place, word in words.items() if searcher.search(word).total} == {*WITHHELD, *SHOWN}
        # Hiding a part costs the rest of its file nothing.
        beside = {url.removeprefix(BASE) for url in searcher.pages_with(NEARBY)}
        assert beside >= {path for path in ABSENT if not path.endswith((".html", ".md"))} | {"marked.html", *WITHHELD}
