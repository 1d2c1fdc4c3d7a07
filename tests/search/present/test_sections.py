"""A hit says where on its page it is."""

from sitebee import Searcher
from tests.conftest import BASE
from tests.search.pages import filler, marked
from tests.website import page

ARGUMENTS = "path, mimetype=None, as_attachment=False, download_name=None, conditional=True"
GUIDE = f"""<title>Guide | Acme</title><meta property=og:site_name content=Acme>
<nav aria-label=Breadcrumb><ol><li>Docs<li>Guide</ol></nav><main><h1 id=top>Guide</h1><p>{filler(1)}
<h2 id=par_idN105B5>Installing</h2><h3 id=linux>On Linux</h3><p>Linux needs the wombat package. {filler(2)}
<h3 id=mac>On a Mac</h3><p>A wombat comes with it. <h2 id=wombat>Wombat</h2><p>It digs.
<h2 id=feeding>Feeding</h2><p>The wombat eats grass. <h2 id=sleep>Sleep</h2><p>A wombat sleeps by day.
<h2 id=api>Reference</h2><dl><dt id=acme.Hive>class acme.Hive<dd>A box.
<dl><dt id=acme.Hive.send>send({ARGUMENTS})<dd>Posts a frame.
<dl><dt><b>Returns</b><dd>A receipt.</dl></dl></dl></main>"""


def test_a_hit_names_its_section_the_way_there_and_three_more(sitebee):
    sitebee.index({"guide.html": GUIDE, "index.html": page("Home | Acme", "Welcome", ["guide.html"])})
    with Searcher(sitebee.data) as searcher:
        [hit] = searcher.search("linux").hits
        assert (hit.title, hit.section, hit.sections) == ("Guide", "On Linux", ())
        assert hit.breadcrumbs == ("Docs", "Guide", "Installing")
        assert hit.snippet.startswith("Linux needs") and marked(hit) == ["Linux"]

        [hit] = searcher.search("wombat").hits
        assert (hit.section, hit.snippet) == ("Wombat", "It digs.")
        assert [(more.title, more.link) for more in hit.sections] == [
            ("On Linux", f"{BASE}guide.html#linux"),
            ("On a Mac", f"{BASE}guide.html#mac"),
            ("Feeding", f"{BASE}guide.html#feeding"),
        ]
        assert searcher.search("wombat grass").hits[0].sections == ()

        [hit] = searcher.search("installing").hits
        assert (hit.section, hit.anchor, hit.snippet[:11]) == ("Installing", "par_idN105B5", "Linux needs")

        [hit] = searcher.search("receipt").hits
        assert (hit.section, hit.breadcrumbs[2:]) == ("send(…)", ("Reference", "class acme.Hive"))
        [hit] = searcher.search("as_attachment").hits
        assert hit.snippet.startswith(f"send({ARGUMENTS}) — Posts a frame.") and marked(hit) == ["as_attachment"]
    printed = sitebee.run("search", "wombat")
    assert "In: Docs › Wombat" in printed and f"Also: Feeding  {BASE}guide.html#feeding" in printed


def test_the_name_of_the_site_is_left_out_of_each_title_but_its_front_page(sitebee):
    titles = {
        "index.html": "Acme | Tools",
        "a.html": "Acme | Saw blade",
        "b.html": "Acme | Drill - blade",
        "c.html": "Acme | Plane blade — Acme 2.1 documentation",
        "d.html": "Acme | Axe blade - Acme Documentation (3.1.x)",
    }
    sitebee.index({name: page(title, f"tool {filler(name)}") for name, title in titles.items()})
    with Searcher(sitebee.data) as searcher:
        shown = {hit.title for hit in searcher.search("tool").hits}
        assert shown == {"Acme | Tools", "Saw blade", "Drill - blade", "Plane blade", "Axe blade"}
        assert {hit.title[slice(*hit.title_matches[0])] for hit in searcher.search("blade").hits} == {"blade"}


def test_a_seeds_secret_is_masked_in_sections(sitebee, website):
    token = "q7Zx2Lk9Vb4Nw8Rt"
    body = "".join(f"<h{n} id=s{n}-{token}>Key {n} is {token}</h{n}><p>An okapi." for n in (2, 3))
    site = website({f"/?token={token}": f"<title>Home</title>{body}"})
    sitebee.run("crawl", f"{site.url}?token={token}")
    with Searcher(sitebee.data, public_only=True) as searcher:
        [hit] = searcher.search("okapi").hits
        stored = searcher.page(hit.url)
        assert hit.section.startswith("Key 2 is ***") and len(hit.sections) == 1
        assert token not in repr((hit, stored, stored.markdown)) and "okapi" in stored.section(hit.anchor)


def test_limits_on_quoting_bind_sections_too(sitebee):
    body = "<h2 id=a>Alpha heading</h2><p>An okapi. <h2 id=b>Beta heading</h2><p>One more okapi."
    sitebee.index(
        {
            "none.html": f"<title>None</title><meta name=robots content=nosnippet>{body}",
            "short.html": f"<title>Short</title><meta name=robots content=max-snippet:25>{body}!",
            "part.html": "<title>Part</title><h2 id=a>Open</h2><p>An okapi."
            "<h2 id=secret>The <span data-nosnippet>secret</span> plan</h2><h3 id=c>Below</h3><p>okapi gnu"
            "<h2 id=d>Quiet</h2><p data-nosnippet>okapi",
        }
    )
    with Searcher(sitebee.data) as searcher:
        hits = searcher.search("okapi").hits
        assert {hit.title: (hit.section, [more.title for more in hit.sections]) for hit in hits} == {
            "None": ("", []),
            "Short": ("Alpha heading", []),
            "Part": ("Open", ["Below"]),
        }
        assert "secret" not in repr([hits, searcher.search("gnu").hits, searcher.search("plan").hits])
