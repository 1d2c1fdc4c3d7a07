"""Lists lead to pages, and are not hits for them."""

import random

import pytest

from sitebee.indexing.page.fate import Fate
from sitebee.indexing.signals.site_pages import load_site_pages
from sitebee.indexing.store.database import Store
from sitebee.settings.options import load_options
from tests.conftest import Sitebee
from tests.website import Reply, redirect

POSTS = {
    "quince": ("Quince harvest in the north", "The quinces ripened late this year. We picked forty baskets by hand."),
    "medlar": ("Pruning an old medlar", "A medlar wants little pruning. Take out the crossing branches in winter."),
    "damson": ("Сливовое варенье на зиму", "Тернослив варят с косточками. Сахар кладут в самом конце варки."),
    "loquat": ("枇杷树的冬季养护", "枇杷在冬天开花，需要防止霜冻。幼树最好用草帘包裹起来。"),
}
WORDS = {"quince": "baskets", "medlar": "crossing", "damson": "косточками", "loquat": "霜冻"}
TITLE_WORDS = {"quince": "harvest", "medlar": "old", "damson": "варенье", "loquat": "养护"}
REST = "<p>All the rest of this story is only here, and goes on for a good while longer than its excerpt does."
TEASERS = {
    "excerpt": '<article><h2><a href="{url}">{title}</a></h2><p>{text}</article>',
    "cut off": '<h2><a href="{url}">{title}</a></h2><p>4 May 2026<p>{text} All the re… <a href="{url}">Read more</a>',
    "whole post": '<article><h2><a href="{url}">{title}</a></h2><p>{text}' + REST + "</article>",
    "more link": '<h3>{title}</h3><p>{text} […] <a href="{url}">Continue reading {title}</a>',
    "bare link": '<article><h2>{title}</h2><div>{text}</div><a class=entry-link href="{url}"></a></article>',
    "card": '<a href="{url}"><h3>{title}</h3><p>{text}</p></a>',
    "row": '<table><tr><td><a href="{url}">{title}</a><td>3 replies<td>{text}</table>',
    "one line": '<li>2026-05-04 <a href="{url}">{title}</a> — {text}',
    "title": '<li><a href="{url}">{title}</a>',
}


def page(title, body, head=""):
    return f"<meta charset=utf-8><title>{title}</title>{head}<main><h1>{title}</h1>{body}</main>"


def posts(before=""):
    return {f"{name}.html": page(title, f"{before}<p>{text}{REST}") for name, (title, text) in POSTS.items()}


def teasers(style="excerpt", names=POSTS):
    return "".join(TEASERS[style].format(url=f"/{n}.html", title=POSTS[n][0], text=POSTS[n][1]) for n in names)


def fates(sitebee):
    with Store(load_options(data=str(sitebee.data))) as store, store.read() as db:
        return {row.url.removeprefix("https://docs.test/"): Fate(row.fate) for row in load_site_pages(db, 1)}


@pytest.mark.parametrize("style", TEASERS)
def test_a_list_is_found_by_its_own_words_alone(sitebee, style):
    front = page("Orchard", f"<p>Welcome, gardeners.{teasers(style)}<h2>Visits</h2><p>Open on Sundays.")
    sitebee.index(posts() | {"front.html": front, "fruit.html": page("Fruit", teasers(style, ["quince"]))})
    for name in POSTS:
        assert sitebee.found(WORDS[name]) == sitebee.found(TITLE_WORDS[name]) == [f"{name}.html"]
    assert sitebee.found("gardeners") == sitebee.found("Sundays") == ["front.html"]
    assert sitebee.found("fruit") == ["fruit.html"]


@pytest.mark.parametrize("style", ["excerpt", "whole post", "row", "title"])
@pytest.mark.parametrize("names", [["quince"], POSTS])
def test_a_post_that_names_its_category_keeps_its_text_and_that_name(sitebee, style, names):
    site = {"quince.html": posts('<p><a href="/fruit.html">Fruit</a>')["quince.html"]}
    lists = {"fruit.html": page("Fruit", teasers(style, names)), "front.html": page("Orchard", teasers(style))}
    sitebee.index(posts() | site | lists)
    assert sitebee.found("baskets") == ["quince.html"]
    assert sitebee.found("fruit")[0] == "fruit.html"
    if style != "title" or len(names) > 1:
        assert sitebee.found("harvest") == ["quince.html"]
        assert "quince.html" in sitebee.found("fruit")


def test_pages_that_quote_each_other_in_a_ring_lose_nothing(sitebee):
    names, notice = ["Alpha", "Beta", "Gamma"], "<p>The drawbridge is raised at dusk."
    ring = zip(names, names[1:] + names[:1], strict=True)
    sitebee.index(posts() | {f"{a}.html": page(a, f'<h2><a href="{b}.html">{b}</a></h2>{notice}') for a, b in ring})
    assert sitebee.found("drawbridge")


def test_a_lists_own_descriptions_and_a_sentences_links_stay(sitebee):
    described = f'<h2><a href="/quince.html">{POSTS["quince"][0]}</a></h2><p>We picked forty bushels by hand.'
    prose = "".join(f'<p>See <a href="/{name}.html">{title}</a> for more.' for name, (title, _) in POSTS.items())
    sitebee.index(posts() | {"picks.html": page("Picks", described), "essay.html": page("Essay", prose)})
    assert sitebee.found("bushels") == ["picks.html"]
    assert sitebee.found("harvest") == ["quince.html", "essay.html"]


@pytest.mark.parametrize("name", ["fruit.html", "page/2/index.html"])
@pytest.mark.parametrize("way", ["noindex", "excluded"])
def test_the_teaser_of_a_page_that_is_not_indexed_is_not_lost(sitebee, name, way):
    site = posts() | {name: page("Fruit", teasers())}
    if way == "noindex":
        site["medlar.html"] += "<meta name=robots content=noindex>"
    sitebee.index(site, *["--exclude", "/medlar.html"] * (way == "excluded"))
    assert sitebee.found("crossing") == [name]
    assert sitebee.found("baskets") == ["quince.html"]


@pytest.mark.parametrize("style", TEASERS)
@pytest.mark.parametrize("gone", ["medlar", "loquat"])
def test_a_deleted_posts_teaser_is_not_found(sitebee, style, gone):
    sitebee.index(posts() | {"fruit.html": page("Fruit", f"{teasers(style)}<p>Open on Sundays.")})
    (sitebee.folder / "site" / f"{gone}.html").unlink()
    sitebee.index({})
    assert sitebee.found(WORDS[gone]) == sitebee.found(TITLE_WORDS[gone]) == []
    assert sitebee.found("Sundays") == ["fruit.html"]


@pytest.mark.parametrize("answer", [Reply(status=404), Reply(status=403), redirect("/deleted", 301)])
def test_a_crawled_list_that_is_out_of_date_gives_no_withdrawn_post_away(sitebee, website, answer):
    old = page(POSTS["quince"][0], "<p>The quinces were wormy.")
    front = page("Orchard", f"{teasers()}<a href='/?paged=2'>Older</a><a href='/quince.html?rev=7'>History</a>")
    pages = {"/": front, "/?paged=2": page("Page 2", teasers()), "/quince.html?rev=7": old}
    site = website(pages | {f"/{name}": html for name, html in posts().items()} | {"/medlar.html": answer})
    printed = sitebee.run("crawl", site.url)
    assert "1 archive" in printed
    assert "1 old revision" in printed
    assert sitebee.found("crossing") == sitebee.found("wormy") == []
    assert sitebee.found("baskets") == ["quince.html"]


def test_the_only_teaser_of_a_page_that_passes_for_an_article(sitebee):
    text = "The quinces ripened late this year, and we picked forty baskets of them by hand. " * 5
    title = '<header><h2><a href="/quince.html">Quince harvest</a></h2></header>'
    teaser = f"<article>{title}<div class=entry-content><p>{text}</div></article>"
    sitebee.index({"quince.html": page("Quince harvest", f"<p>{text}"), "fruit.html": page("Fruit", teaser)})
    assert sitebee.found("baskets") == ["quince.html"]


ARCHIVES = ["2026/05/index.html", "2026/index.html", "author/ann/index.html", "fruit/page/2/index.html"]


def test_archives_are_not_indexed_unless_a_pattern_spells_them_out(sitebee):
    site = posts() | {name: page(f"List {n}", teasers()) for n, name in enumerate([*ARCHIVES, "fruit/index.html"])}
    sitebee.index(site, "--include", "*.html")
    assert sorted(name for name, fate in fates(sitebee).items() if fate is Fate.ARCHIVE) == ARCHIVES
    assert sitebee.found("list") == ["fruit/index.html"]
    assert "a list by author" in sitebee.run("why", "https://docs.test/author/ann/", succeeds=None)
    sitebee.index({}, "--include", "/author/", "--include", "*.html")
    assert sorted(sitebee.found("list")) == ["author/ann/index.html", "fruit/index.html"]


def test_a_threads_second_page_and_a_days_note_are_content(sitebee):
    similar = f"<h2>Similar</h2>{teasers('title')}"
    site = {
        "thread/index.html": page("Wasps", f"<p>How do I keep them off?{similar}"),
        "thread/page/2/index.html": page("Wasps, page 2", f"<p>Muslin bags work.{similar}"),
        "2026/05/04/index.html": page("Monday", f"<p>First swifts today.{similar}"),
    }
    sitebee.index(posts() | site)
    assert sitebee.found("muslin") == ["thread/page/2/index.html"]
    assert sitebee.found("swifts") == ["2026/05/04/index.html"]


def test_attachment_pages_and_stubs_are_known_by_their_markup(sitebee):
    title, text = POSTS["quince"]
    site = {
        "photo.html": "<body class='attachment single-attachment'>" + page("Tree", "<p>Leave a comment"),
        "media.html": page("Image: tree.jpg - Wiki", "<img src=/thumbs/tree.jpg><a href=/>Home</a>"),
        "old.html": page(title, f"<p>(Redirected from Old)<p>{text}", "<link rel=canonical href=/quince.html>"),
        "orphan.html": page("Pears", "<p>(Redirected from Pear)<p>Perry", "<link rel=canonical href=//other.test/>"),
    }
    sitebee.index(posts() | site)
    found = fates(sitebee)
    assert [found[name] for name in site] == [Fate.ATTACHMENT, Fate.ATTACHMENT, Fate.STUB, Fate.INDEXED]
    sitebee.index({}, "--include", "/photo", "--include", "/")
    assert sitebee.found("tree") == ["photo.html"]


def test_comments_and_talk_are_found_but_never_outweigh_a_post(sitebee):
    chatter = "<p>Grafting wax! Grafting wax is what I always say." * 30
    site = {
        "post.html": page("Spring jobs", f"{REST * 8}<p>After grafting, seal the cut with warm wax."),
        "chat.html": page("Hello", f"<p>This is our first post.<div class=comments>{chatter}<p>Zebedee</div>"),
        "talk.html": "<body class='mediawiki ns-talk'>" + page("Talk:Grafting wax", f"{chatter}<p>Yours, Yolanda"),
    }
    sitebee.index(posts() | site)
    for query in ("grafting", "grafting wax"):
        assert sitebee.found(query)[0] == "post.html"
        assert len(sitebee.found(query)) == 3
    assert (sitebee.found("Zebedee"), sitebee.found("Yolanda")) == (["chat.html"], ["talk.html"])


def test_after_any_edits_lists_are_as_in_a_fresh_index(sitebee, tmp_path):
    chance, site = random.Random(0), posts()
    for _ in range(12):
        name = chance.choice([*posts(), "fruit.html", "page/2/index.html", "2026/index.html"])
        if name in site and chance.random() < 0.5:
            del site[name]
            (sitebee.folder / "site" / name).unlink(missing_ok=True)
        else:
            listing = page(name, teasers(chance.choice(list(TEASERS)), chance.sample(list(POSTS), 3)))
            site[name] = posts(chance.choice(["", "<meta name=robots content=noindex>"])).get(name, listing)
        sitebee.index(site | {"about.html": page("About", REST)}, "--accept")
    fresh = Sitebee(tmp_path / "fresh")
    fresh.index(site | {"about.html": page("About", REST)})
    for word in (*WORDS.values(), *TITLE_WORDS.values(), "html"):
        assert sorted(sitebee.found(word)) == sorted(fresh.found(word))


@pytest.mark.parametrize("title", ["Quinces", "QuinceHarvest", "quince.harvest"])
def test_a_title_of_one_word_has_teasers_in_lists_and_none_amid_a_reference(sitebee, title):
    text, own = POSTS["quince"][1], "<p>This part says at some length what only this page has to say about its subject."
    site = posts() | {"quince.html": page(title, f"<p>{text}{REST}")}
    site |= {f"note{n}.html": page(f"Note {n}", f"<p>Rain on day {n}.") for n in range(30)}  # or teasers are a template
    for number, (style, markup) in enumerate(TEASERS.items()):
        teaser = markup.format(url="/quince.html", title=title, text=text)
        site[f"short{number}.html"] = page(f"Short {style}", teaser)
        site[f"long{number}.html"] = page(f"Long {style}", own * 50 + teaser + teasers(style, list(POSTS)[1:]))
    member = f'<table><tr><td><a href="/quince.html">{title}</a><td>pick()<td>{text}</table>'
    sitebee.index(site | {"reference.html": page("Basket", own * 10 + member)})
    assert sorted(sitebee.found("baskets")) == ["quince.html", "reference.html"]
