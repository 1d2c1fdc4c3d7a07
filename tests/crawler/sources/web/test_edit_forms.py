"""A wiki whose edit forms do not say noindex, and whose name is before a colon in every title."""

import pytest

from tests.crawler.sources.web.test_shapes import NAMES, prose
from tests.website import page

FORMS = {"flag": "/{}?edit", "action": "/{}?action=edit", "suffix": "/{}/edit", "prefix": "/_edit/{}"}
NAMES = NAMES[:16]


def box(text):
    return f'<form method="POST"><textarea name="text">{text}</textarea></form>'


def wiki(form):
    pages = {"/": page("Acme Wiki: Home", "welcome", [f"/{name}" for name in NAMES])}
    for name in NAMES:
        pages[f"/{name}"] = page(f"Acme Wiki: {name}", prose(name), [form.format(name)])
        pages[form.format(name)] = page(f"Acme Wiki: Editing {name}", prose("markup help") + box(prose(name)))
    return pages


MANUAL = {
    "/docs/edit": page("Note: editing", prose(1) + box("Your comment")),
    "/demo/edit": page("Re: the demo", f"{prose(2)}<textarea>{prose(3)}</textarea>"),
    "/read?title=edit": page("Re: the command", prose(4) + box(prose(5))),
    "/read?edit=2024": page("Re: this year's", prose(6) + box("")),
    "/mail": page("Re: hives", prose(7)),
    "/report?action=export&id=5": page("Re: the report", prose(8)),
}
EXPORT = "/issue?@action=export_csv&@sort=-activity"
DEAD_TOOLS = ["/mail?action=edit", "/mail?edit", "/w.cgi?id=5&do=history", "/issue?@action=export_csv"]
DEAD_PAGES = ["/read?title=history", "/history", "/shop?view=hives"]


@pytest.fixture(scope="module")
def crawl(shared):
    for name, form in FORMS.items():
        shared.serve(name, wiki(form))
    front = page("Re: all", "welcome", [*MANUAL, EXPORT, *DEAD_TOOLS, *DEAD_PAGES])
    shared.serve("manual", MANUAL | {"/": front, EXPORT: page("Re: issues", prose(9))})
    shared.crawl(*(site.url for site in shared.sites.values()))
    return shared


def titles(crawl, site, query):
    hits = crawl.json("search", query, "--site", crawl.sites[site].url.split("/")[2])["hits"]
    return [hit["title"] for hit in hits]


@pytest.mark.parametrize("site", FORMS)
def test_pages_are_indexed_and_their_forms_are_not(crawl, site):
    forms = {FORMS[site].format(name) for name in NAMES}.intersection(crawl.sites[site].paths)
    assert all(crawl.why(f"/{name}", site).indexed for name in NAMES)
    assert {crawl.why(form, site).reason for form in forms} == {"edit form"}
    assert len(forms) <= 5


def test_a_page_about_editing_is_no_form(crawl):
    assert [url for url in MANUAL if not crawl.why(url, "manual").indexed] == []


def test_the_export_of_a_sorted_list_is_not_indexed(crawl):
    assert crawl.why(EXPORT, "manual").reason == "archive"


def test_a_hit_has_no_prefix_that_all_titles_have(crawl):
    assert titles(crawl, "flag", NAMES[0]) == [NAMES[0]]


def test_other_prefixes_stay(crawl):
    assert titles(crawl, "manual", "editing")[0] == "Note: editing"
    assert titles(crawl, "manual", "hives")[0] == "Re: hives"


def test_a_dead_tool_is_no_broken_link_even_once(crawl):
    broken, origin = crawl.run("broken", succeeds=None), crawl.sites["manual"].origin
    assert [url for url in DEAD_TOOLS + DEAD_PAGES if f"{origin}{url}\n" in broken] == DEAD_PAGES
