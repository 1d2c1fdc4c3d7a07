from sitebee.search.query.plan import Clause, Plan, Role
from sitebee.search.rank.scoring import Scorer
from tests.search.pages import bodies, filler, marked


def test_title_heading_address_and_link_text_each_outrank_the_body(sitebee):
    sitebee.index(
        {
            "body.html": f"<title>One</title><p>zebra yak walrus vole {filler(1)}",
            "a.html": f"<title>Zebra</title><p>{filler(2)}",
            "b.html": f"<title>Two</title><h2>Yak</h2><p>{filler(3)}",
            "walrus.html": f"<title>Three</title><p>walrus {filler(4)}",
            "c.html": f"<title>Four</title><p>{filler(5)}",
            **{f"from{n}.html": f'<title>From{n}</title><p><a href="c.html">vole</a> {filler(n)}' for n in (6, 7)},
        }
    )
    firsts = [sitebee.found(word)[0] for word in ("zebra", "yak", "walrus", "vole")]
    assert firsts == ["a.html", "b.html", "walrus.html", "c.html"]


def test_authority_settles_a_tie(sitebee):
    linkers = {f"l{n}.html": f'<title>L{n}</title><p>{filler(n)} <a href="p2.html">this</a>' for n in range(8)}
    sitebee.index(bodies(p1=f"zebra {filler(20)}", p2=f"zebra {filler(21)}") | linkers)
    assert sitebee.found("zebra") == ["p2.html", "p1.html"]


def test_words_that_stand_together_rank_higher(sitebee):
    sitebee.index(
        bodies(
            p1=f"thread {filler(1, 200)} pool",
            p2=f"thread and a big pool {filler(2, 197)}",
            p3=f"{filler(3, 200)} thread pool",
        )
    )
    assert sitebee.found("thread pool") == ["p3.html", "p2.html", "p1.html"]


def test_lists_uses_and_changelogs_fall_below_the_page_that_defines_a_thing(sitebee):
    link = '<a href="w.html">FrobQueue</a>'
    sitebee.index(
        {
            "x.html": "<title>Everything</title>" + f"<li>{link}</li>" * 20,
            "y.html": f"<title>Uses of FrobQueue</title><h1>Uses of FrobQueue</h1>{f'<p>Takes a {link}' * 10}",
            "z.html": "<title>History</title>" + "<li>Fixed a crash in FrobQueue and in frob_size." * 4,
            "w.html": f"<title>FrobQueue</title><p>{filler(1)}<table><td>frob_size (queue)<td>How long it is.</table>",
        }
    )
    assert sitebee.found("FrobQueue")[0] == sitebee.found("frob_size")[0] == "w.html"


def test_a_page_about_most_of_a_question_beats_one_that_only_mentions_all_of_it(sitebee):
    sitebee.index(
        {
            "all.html": f"<title>Misc</title><p>reset {filler(1, 300)} admin {filler(2, 300)} password",
            "most.html": "<title>Reset password</title><h1>Reset password</h1><p>Reset a password, reset it.",
            "none.html": "<title>FAQ</title><p>How do I do the thing?",
        }
    )
    hits = sitebee.search("How do I reset the admin password?").hits
    assert [(hit.title, hit.complete) for hit in hits] == [("Reset password", False), ("Misc", True)]


def test_what_every_page_repeats_neither_ranks_nor_shows(sitebee):
    def page(n, text):
        return f"""<title>Topic{n} | Acme manual</title><div>Subscribe to the walrus newsletter</div>
            <p>{text} {filler(n)}</p><table><th>Flag<td>value{n}</table><p>{filler(-n - 1)}</p>
            <div>Made by Acme</div>"""

    sitebee.index({f"p{n}.html": page(n, "A walrus eats clams." if n == 3 else "") for n in range(8)})
    assert sitebee.found("walrus") == ["p3.html"]
    assert sitebee.found("newsletter") == sitebee.found("manual") == []
    assert sitebee.search("flag").total == 8
    hit = sitebee.search("topic5").hits[0]
    assert "Subscribe" not in hit.snippet
    assert (hit.title, hit.title_matches) == ("Topic5", ((0, 6),))


def test_a_hit_links_to_its_best_section_however_far_down(sitebee):
    sections = "".join(f'<h2 id="s{n}">Part {n}</h2><p>{filler(n, 400)} Table' for n in range(60))
    sitebee.index(
        {"p.html": f'<title>Table</title>{sections}<h2 id="put">put</h2><p>Stores a value &lt;b&gt;. <p>{filler(0)}'}
    )
    hit = sitebee.search("Table.put value").hits[0]
    assert (hit.url, hit.anchor, marked(hit)) == ("https://docs.test/p.html", "put", ["value"])
    assert (hit.section, hit.section_matches) == ("put", ((0, 3),))
    assert hit.snippet_html.startswith("Stores a <mark>value</mark> &lt;b&gt;.")


def test_a_snippet_does_not_repeat_the_title(sitebee):
    sitebee.index({"p.html": "<title>Zebra care | Zoo</title><h1>Zebra care</h1><p>Feed a zebra daily."})
    assert sitebee.search("zebra").hits[0].snippet == "Feed a zebra daily."
    [hit] = sitebee.search("care").hits
    assert (hit.snippet, hit.title_matches) == ("Feed a zebra daily.", ((6, 10),))


def test_a_snippet_is_short_and_holds_its_match_even_in_unbroken_text(sitebee):
    sitebee.index(bodies(p1="天地玄黄" * 500 + "搜索引擎" + "宇宙洪荒" * 500, p2="x=" * 900 + "needle;" + "y;" * 900))
    for query in ("搜索引擎", "needle"):
        hit = sitebee.search(query).hits[0]
        assert len(hit.snippet) <= 300
        assert marked(hit) == [query]


def test_copies_and_near_copies_share_a_hit_but_their_own_words_still_find_them(sitebee):
    text = filler(1, 300)
    sitebee.index(
        {
            "a.html": f"<title>Zebra</title><p>{text}",
            "copy/a.html": f"<title>Zebra</title><p>{text}",
            "print/a.html": f"<title>Zebra</title><p>{text} printed",
        }
    )
    assert (sitebee.found("zebra"), sitebee.search("zebra").total) == (["a.html"], 1)
    assert sitebee.found("printed") == ["print/a.html"]


def test_a_page_that_two_overlapping_sites_hold_is_one_hit(sitebee):
    sitebee.index({"guide/a.html": "<title>A</title><p>zebra"})
    sitebee.index({"a.html": "<title>A</title><p>zebra"}, base="https://docs.test/guide/", name="part")
    sitebee.index({"a.html": "<title>A</title><p>zebra"}, base="https://other.test/", name="other")
    assert sorted(sitebee.found("zebra")) == ["a.html", "guide/a.html"]


def test_distinct_pages_from_one_template_do_not_collapse(sitebee):
    shared = filler(1, 300)
    sitebee.index({f"{n}.html": f"<title>Widget {n}</title><p>{shared} Model {n}." for n in range(3)})
    assert sitebee.search("widget").total == 3


def test_a_canonical_merges_hits_unless_it_is_the_home_page(sitebee):
    def page(title, canonical):
        return f'<link rel="canonical" href="{canonical}"><title>{title}</title><p>zebra {filler(title)}'

    pages = {"index.html": page("Home", "/"), "a.html": page("A", "/"), "b.html": page("B", "https://else.test/")}
    sitebee.index(pages | {"c.html": page("C", "c.html"), "c-print.html": page("C zebra", "c.html")})
    assert sorted(sitebee.found("zebra")) == ["", "a.html", "b.html", "c.html"]


def test_one_site_does_not_fill_the_first_page(sitebee):
    sitebee.index({f"{n}.html": f"<title>Zebra {n}</title><p>zebra {n}" for n in range(70)}, base="https://big.test/")
    for name in ("one", "two"):
        sitebee.index({"p.html": f"<title>Zoo</title><p>zebra {filler(name)}"}, base=f"https://{name}.test/", name=name)
    hits = sitebee.search("zebra").hits
    assert {hit.site: hit.more_from_site for hit in hits} == {"big.test": 69, "one.test": 0, "two.test": 0}
    assert {hit.site for hit in sitebee.search("zebra", site="big.test").hits} == {"big.test"}


def test_a_sites_name_finds_its_front_page(sitebee):
    pages = {f"{n}.html": f"<title>Story {n} - Bluefin</title>" for n in range(5)} | {
        "index.html": "<title>Welcome</title>"
    }
    sitebee.index(pages, "--titles-only", base="https://www.bluefin.test/")
    sitebee.index({"tuna.html": "<title>Bluefin</title>"}, "--titles-only", base="https://fish.test/", name="fish")
    assert sitebee.found("bluefin")[0] == sitebee.found("bluefin.test")[0] == "index.html"


def test_a_page_that_opens_with_the_words_beats_one_that_comes_to_them_late(sitebee):
    sitebee.index(bodies(p1=f"{filler(1, 300)} Rename a remote.", p2=f"Rename a remote. {filler(2, 300)}"))
    hits = sitebee.search("how to rename a remote", explain=True).hits
    assert [hit.url.rpartition("/")[2] for hit in hits] == ["p2.html", "p1.html"]
    assert hits[0].explanation["opening"] > 10 * hits[1].explanation["opening"] > 0


def test_two_japanese_keywords_are_no_question():
    def asking(*labels):
        return Scorer.asking(Plan([Clause(label, Role.EXPECTED, ()) for label in labels]))

    assert asking("テキ", "キス", "スト", "トの", "指示") == 0
    assert asking("显示", "当前", "目录", "所有", "文件") == 1
