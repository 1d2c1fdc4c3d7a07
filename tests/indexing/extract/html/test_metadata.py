"""A page's title, dates, fields and address."""

import json

import pytest

from sitebee import Searcher
from sitebee.indexing.page.content import Content
from sitebee.settings import InputError
from sitebee.settings.site_options import checked_site_options
from tests.indexing.extract.samples import FOLDER, document_of, lines_of, targets_of
from tests.website import Reply

BASE = "https://site.test/"


def linked(data):
    return f"<script type=application/ld+json>{json.dumps(data)}</script>"


@pytest.mark.parametrize(
    ("html", "published", "modified"),
    [
        (linked({"@graph": [{"@type": "NewsArticle", "datePublished": "2024-03-05T10:00:00+0100"}]}), "2024-03-05", ""),
        (linked([{"@type": "Comment", "datePublished": "2020-01-01"}, {"dateModified": "2024/3/5"}]), "", "2024-03-05"),
        (linked({"@type": "Article", "datePublished": "0001-01-01T00:00:00Z"}), "", ""),
        ("<script type=application/ld+json>{broken</script>", "", ""),
        ("<span itemprop='datePublished dateCreated'>March 5th, 2024</span>", "2024-03-05", ""),
        (
            "<time datetime=2024-03-05>x</time><p>Last updated <time datetime=2024-04-01>y</time>",
            "2024-03-05",
            "2024-04-01",
        ),
        ("<p>The fair opens its gates to all visitors on <time datetime=2030-01-01>New Year</time>.", "", ""),
        ("<li><time datetime=2024-03-05>a</time><li><time datetime=2024-03-06>b</time>", "", ""),
        ("<div class=comment><time datetime=2024-03-05>a</time></div>", "", ""),
        ("<meta name=generator content=javadoc/ClassWriter><meta name=dc.created content=2024-03-05>", "", ""),
    ],
)
def test_a_pages_own_dates_are_found(html, published, modified):
    document = document_of(html)
    assert (document.published, document.modified) == (published, modified)


def test_the_time_of_a_build_is_no_date(sitebee, website):
    headers = {"Last-Modified": "Tue, 05 Mar 2024 10:00:00 GMT"}
    built = Reply("<meta name=generator content='Hugo 0.1'><p>zebra built", headers=headers)
    sitebee.run("crawl", website({"/": Reply("<a href=b>zebra</a>", headers=headers), "/b": built}).url)
    sitebee.index({"c.html": "<p>zebra in a folder"})
    assert {hit.url.split("/", 3)[3]: hit.date for hit in sitebee.search("zebra").hits} == {
        "": "2024-03-05",
        "b": "",
        "c.html": "",
    }


@pytest.mark.parametrize(
    ("html", "title"),
    [
        ("<meta property=og:site_name content=Acme><h1>Acme</h1><h2>Pumps</h2>", "Pumps"),
        ("<meta property=og:site_name content=Acme><meta property=og:title content=Valves><h1>Pumps</h1>", "Valves"),
        ("<header><a href=/>Acme</a></header><main><h1>Pumps</h1></main>", "Pumps"),
        ("<meta property=og:site_name content=Acme><h1 data-nosnippet>Pumps</h1>", "Acme"),
        ("<h1>Pumps</h1>", "Acme"),
    ],
)
def test_a_title_that_is_only_the_sites_name_gives_way(html, title):
    assert document_of(f"<title>Acme</title>{html}").title == title


def test_a_title_that_all_pages_share_gives_way_in_hits(sitebee):
    sitebee.index({f"{n}.html": f"<title>Acme</title><h1>Pump {n}</h1><p>zebra{n}" for n in range(5)})
    assert sitebee.search("zebra3").hits[0].title == "Pump 3"


@pytest.mark.parametrize(
    ("html", "fields"),
    [
        (
            "<meta name=keywords content='a, b,,a'><meta property=article:tag content='c, d'>",
            {"tag": ["c, d", "a", "b"]},
        ),
        ("<meta name=docsearch:version content=2.0,latest>", {"version": ["2.0", "latest"]}),
        ("<title>API — Hive 3.1.2 documentation</title>", {"version": ["3.1.2"]}),
        ("<b data-pagefind-filter=tag>ops</b><b data-pagefind-filter=tag>web</b>", {"tag": ["ops", "web"]}),
        (
            "<b lang=x data-pagefind-filter='Wood, kind[lang], by:Ann, Bo'>elm</b>",
            {"tag": ["elm", "x", "Ann, Bo"], "wood": ["elm"], "kind": ["x"], "by": ["Ann, Bo"]},
        ),
        ("<meta data-pagefind-filter='version[content]' content=3>", {"version": ["3"]}),
    ],
)
def test_tags_and_versions_are_fields(html, fields):
    assert Content.of(document_of(html)).fields == fields


def test_an_owners_selectors_give_fields():
    html = "<meta name=brand content=Elm><nav><i> S\n</i><i>M</i></nav><main>Text</main>"
    rules = {"brand": "meta[name=brand]::attr(content)", "size": "//i", "sizes": "count(//i)", "none": ".absent"}
    assert document_of(html, fields=tuple(rules.items())).fields == {
        "brand": ["Elm"],
        "size": ["S", "M"],
        "sizes": ["2"],
    }


@pytest.mark.parametrize("given", ["brand", "Brand name=.a", "site=.a", {"brand": 3}])
def test_a_bad_field_is_refused(given):
    with pytest.raises(InputError, match="fields"):
        checked_site_options({"field": given})


def test_the_flag_for_a_field_checks_its_selector(sitebee):
    folder = sitebee.write({"a.html": "<p>a"})
    assert "neither a CSS selector" in sitebee.run("index", folder, "--field", "brand=div[", succeeds=False)


@pytest.mark.parametrize("rule", ["table > tbody > tr > td", "//tbody//td[has-class('a')]", "td:contains('Kept')"])
def test_selectors_see_the_tree_that_a_browser_shows(rule):
    assert lines_of("<p @click=x>Other<o:p>\1</o:p><table><tr><td class=a>Kept</table>", keep=(rule,)) == ["Kept"]


@pytest.mark.parametrize(
    "html",
    [
        linked(
            {
                "@type": "BreadcrumbList",
                "itemListElement": [{"position": 10, "item": {"name": "Pumps"}}, {"position": 9, "name": "Home"}],
            }
        ),
        "<nav aria-label=Breadcrumbs><ol><li><a href=/>Home</a> »<li>Pumps</ol></nav>",
        "<div class=site-breadcrumb><a href=/>Home</a> / <span>Pumps</span></div>",
    ],
)
def test_breadcrumbs_are_found(html):
    assert document_of(html).breadcrumbs == ["Home", "Pumps"]


def test_translations_are_stored_and_followed():
    html = f"<link rel=alternate hreflang=de-AT href=de/>{linked({'@type': 'WebSite', 'name': 'Acme'})}<p>Text"
    document = document_of(html)
    assert (document.alternates, document.site_name, targets_of(html)) == ({"de-at": f"{FOLDER}de/"}, "Acme", {"de/"})


def test_an_index_file_goes_by_the_address_that_its_site_uses(sitebee):
    pages = {
        "home.html": "<a href=linked/>a</a><a href=spelt/index.html>b</a>",
        "canonical/index.html": "<link rel=canonical href=https://elsewhere.test/v1/canonical/><p>zebra one",
        "linked/index.html": "<p>zebra two",
        "spelt/index.html": "<p>zebra three",
    }
    for changed in (pages, {}, {"linked/index.html": "<p>zebra four"}):
        sitebee.index(changed, base=BASE)
        assert sorted(sitebee.found("zebra")) == ["canonical/", "linked/", "spelt/index.html"]
    with Searcher(sitebee.data) as searcher:
        assert searcher.page(f"{BASE}linked/index.html").url == f"{BASE}linked/"
        assert searcher.page(f"{BASE}spelt/").url == f"{BASE}spelt/index.html"
    assert sitebee.json("why", f"{BASE}canonical/index.html")["indexed"]


def test_index_files_move_to_their_other_address_and_go_when_deleted(sitebee):
    def pages(canonical):
        return {f"{n}/index.html": f"<link rel=canonical href={canonical}><p>zebra {n}" for n in range(12)}

    for canonical, ending in (("index.html", "index.html"), ("./", ""), ("index.html", "index.html"), ("./", "")):
        sitebee.index(pages(canonical), base=BASE)
        assert set(sitebee.found("zebra")) == {f"{n}/{ending}" for n in range(12)}
    (sitebee.folder / "site/3/index.html").unlink()
    sitebee.index({}, base=BASE)
    assert len(sitebee.found("zebra")) == 11


@pytest.mark.parametrize(
    "title", ["Untitled Document", "Untitled-1", "Document", "New Page 2", "Документ без названия"]
)
def test_an_editors_placeholder_gives_way_to_the_heading(title):
    assert document_of(f"<title>{title}</title><h1>Hives</h1>").title == "Hives"


def test_a_page_may_be_called_document():
    assert document_of("<title>Document</title><h1>Document</h1><h2>Methods</h2>").title == "Document"


@pytest.mark.parametrize(
    "day",
    ["3 мая 2018 г.", "3-го Мая 2018", "3\xa0мая\xa02018, 10:00", "03.05.2018", "3. Mai 2018", "3 de mayo de 2018"],
)
def test_dates_are_read_in_other_languages(day):
    assert document_of(f"<time>{day}</time><p>Text").published == "2018-05-03"


def test_slips_in_json_ld_lose_nothing():
    data = '{"@type": "WebSite", // ours\n "name": "a,]\nb", "url": ["http://a.test",],}'
    assert document_of(f"<script type=application/ld+json>{data}</script><p>Text").site_name == "a,] b"
