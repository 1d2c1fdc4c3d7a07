import threading
import time

import msgspec
import pytest

from sitebee import Searcher
from sitebee.indexing.engines.whoosh import writer
from sitebee.indexing.indexer import Indexer
from sitebee.indexing.signals import update
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.runs import Run, Stamp, stamp_sites
from sitebee.indexing.store.sites import find_site
from sitebee.reports.clutter import clutter_in
from sitebee.settings.options import load_options
from sitebee.settings.site_options import SiteOptions
from sitebee.web.tables import WebStore
from tests.sitebee.web.conftest import MARKUP
from tests.sitebee.web.owner import change_site, decide, form_token, hits, site_id
from tests.sitebee.web.server import TOKEN, select, texts
from tests.website import page

DOCS = 1  # its id
ON_THE_SERVER = {
    "auth_env",
    "cookie_env",
    "header_env",
    "login_env",
    "login_field",
    "login_url",
    "ca_file",
    "proxy_env",
}


def options_form(owner, site):
    """As a browser would send it."""
    response = owner.get("admin", view="site", id=site, part="options")
    inputs = select(response, "#options input:not([type=checkbox]), #options input[checked]")
    form = {each.attrib["name"]: each.attrib.get("value", "on") for each in inputs}
    form |= {each.attrib["name"]: each.css("::text").get("") for each in select(response, "#options textarea")}
    return form | {"action": "save_options"}


def save(owner, site, confirmed=False, **changes):
    form = options_form(owner, site) | {f"option_{name}": text for name, text in changes.items()}
    return decide(owner.client, **form | ({"confirmed": 1} if confirmed else {}))


def stored(owner, site):
    with WebStore(owner.options) as store:
        return find_site(store, str(site))


def tiles(owner):
    response = owner.get("admin")
    return dict(zip(texts(response, "#totals dt"), texts(response, "#totals dd"), strict=True))


def test_every_option_that_needs_no_secret_is_shown_and_changed(owner):
    decide(owner.client, action="add_site", url="meadow.test")
    site = site_id(owner, "meadow.test")
    assert save(owner, site) == "Nothing was changed."
    typed = {"depth": "3", "max_pages": "40", "max_time": "15m", "interval": "6h", "max_interval": "2w"}
    typed |= {"include": "/a/\n/b/", "exclude": "/a/x/", "follow_only": "/b/$", "keep": "main", "drop": ".ad"}
    typed |= {"fields": "brand=.maker", "encoding": "gbk", "allow_host": "cdn.test", "versions": "", "public": ""}
    typed |= dict.fromkeys(["titles_only", "subdomains", "ignore_noindex", "ignore_nofollow", "render"], "on")
    assert "Saved" in save(owner, site, **typed, **dict.fromkeys(ON_THE_SERVER, "HOME"))
    options, defaults = (msgspec.structs.asdict(each) for each in (stored(owner, site).options, SiteOptions()))
    assert {name for name in options if options[name] == defaults[name]} == ON_THE_SERVER
    assert (options["max_time"], options["include"]) == (900, ("/a/", "/b/"))
    assert {name: options_form(owner, site).get(f"option_{name}", "") for name in typed} == typed

    save(owner, site, **dict.fromkeys(typed, "") | {"versions": "on", "public": "on"})
    assert stored(owner, site).options == SiteOptions(public=True)


def test_a_refused_option_is_told_why_in_the_owners_language(owner):
    decide(owner.client, action="add_site", url="meadow.test")
    site = site_id(owner, "meadow.test")
    for name, bad, reason in [
        ("depth", "-1", "a whole number, 0 or more"),
        ("max_pages", "2.5", "a whole number, 1 or more"),
        ("interval", "soon", "a number and one of s, m, h, d or w"),
        ("max_time", "0", "more than 0, and at most 3650d"),
        ("allow_host", "https://cdn.test/", "example.org, example.org:8080"),
        ("drop", "p\n[[", "“[[” is neither a CSS selector"),
        ("fields", "brand={", "“{” is neither a CSS selector"),
        ("fields", "site=.host", "“site” is a built-in filter"),
        ("fields", MARKUP, "a name, = and a selector"),
        ("encoding", "utf-9", "No encoding has that name"),
        ("exclude", "a\0", "invisible character"),
    ]:
        notice = save(owner, site, **{name: bad})
        assert reason in notice and notice.endswith(". Nothing was changed.")
    for language, reason in {"ru": "целое число не меньше 0", "zh": "不小于 0 的整数"}.items():
        owner.client.headers["Accept-Language"] = language
        assert reason in save(owner, site, depth="-1")
    assert stored(owner, site).options == SiteOptions()


def test_no_option_uncovers_a_folders_drafts_or_frees_a_proposed_site(owner):
    assert save(owner, DOCS, include="_drafts\n/") == "Nothing was changed."
    owner.post("submit", url="meadow.test")
    site = site_id(owner, "meadow.test")
    save(owner, site, max_pages="900", render="on", allow_host="intranet.test", ignore_noindex="on")
    proposal = stored(owner, site)
    assert (proposal.submitted, proposal.state, proposal.options.max_pages) == (True, "pending", 900)
    assert not proposal.given_options.keys() & {"render", "allow_host", "ignore_noindex"}


def test_a_change_says_how_many_pages_it_takes_and_then_takes_them_at_once(owner):
    stale = options_form(owner, DOCS)
    question = save(owner, DOCS, exclude="/notes/1", follow_only="/notes/2")
    assert "deletes 16 pages" in question and "Hive 1" in question and len(hits(owner, "hive", limit=50)) == 23
    assert "no longer find 16 pages" in save(owner, DOCS, True, exclude="/notes/1", follow_only="/notes/2")
    assert len(hits(owner, "hive", limit=50)) == 7
    assert "changed while this form was open" in decide(owner.client, **stale)
    left_out = owner.get("admin", view="site", id=DOCS, part="left_out")
    assert texts(left_out, "#list nav a") == ["out of scope: 11", "only followed for its links: 5"]
    assert texts(left_out, "#list li p")[0] == "out of scope: a pattern in “Leave out” matches it"

    assert "hides 10 pages" in save(owner, DOCS, public="") and hits(owner, "hive")
    save(owner, DOCS, True, public="")
    assert not hits(owner, "hive")
    assert "shows 10 private pages" in save(owner, DOCS, public="on")
    save(owner, DOCS, True, public="on")

    assert "deletes 10 pages" in decide(owner.client, action="remove_site", site=DOCS) and hits(owner, "hive")
    assert "deleted 10 pages" in decide(owner.client, action="remove_site", site=DOCS, confirmed=1)
    assert not hits(owner, "hive") and owner.get("admin", view="site", id=DOCS).status_code == 404

    # One site is left.
    for path in ("/jars.html", "jars.html"):
        assert texts(owner.get("admin", why=path), "#why strong") == ["indexed"]


def test_a_decision_is_answered_before_the_pass_over_its_site_and_none_is_lost_during_one(owner, monkeypatch):
    has_read, may_write, passes = threading.Event(), threading.Event(), []

    class SlowSite(update.WholeSite):
        def changed_pages(self):
            passes.append(len(self.kept))
            changed = super().changed_pages()
            has_read.set()
            may_write.wait(20)
            return changed

    monkeypatch.setattr(update, "WholeSite", SlowSite)
    assert "no longer find 11 pages" in save(owner, DOCS, True, exclude="/notes/1")
    assert has_read.wait(20) and len(hits(owner, "hive", limit=50)) == 12
    assert "5 pages have left" in decide(owner.client, action="take_down", url="docs.test/notes/2*", confirmed=1)
    assert len(hits(owner, "hive", limit=50)) == 7 and stored(owner, DOCS).signals_stale
    may_write.set()
    owner.stop()
    assert passes == [15, 10] and not stored(owner, DOCS).signals_stale


@pytest.mark.parametrize(("change", "left"), [({"public": ""}, 0), ({"exclude": "/notes/1"}, 12)])
def test_pages_leave_before_their_segments_are_built_again(owner, monkeypatch, change, left):
    may_build, update = threading.Event(), writer.WhooshWriter.update

    async def slow_update(*arguments, **options):
        assert may_build.wait(20)
        await update(*arguments, **options)

    monkeypatch.setattr("sitebee.indexing.indexer.WORTH_WITHDRAWING", 2)
    monkeypatch.setattr(writer.WhooshWriter, "update", slow_update)
    assert "no longer find" in save(owner, DOCS, True, **change)
    found = hits(owner, "hive", limit=50)
    assert len(found) == left
    may_build.set()
    owner.stop()
    with Store(owner.options) as store, Searcher(owner.options, public_only=True) as searcher:
        assert not Indexer(store).is_behind()
        assert {hit.url for hit in searcher.search("hive", 50).hits} == set(found)


def test_a_declared_site_says_so_and_is_changed_in_the_file(handbook, serve, sitebee):
    config = sitebee.folder / "sitebee.toml"
    config.write_text("")
    owner = serve(admin_token=TOKEN, config=str(config))
    owner.post("admin", token=TOKEN)
    decide(owner.client, action="add_site", url="https://meadow.test/")
    site = site_id(owner, "meadow.test")
    config.write_text('[[sites]]\nurl = "https://meadow.test/"')
    response = owner.get("admin", view="site", id=site, part="options")
    assert select(response, "#declared") and not select(response, "[value=save_options], [value=remove_site]")
    for refusal in (save(owner, site, depth="1"), decide(owner.client, action="remove_site", site=site, confirmed=1)):
        assert "change it there" in refusal


def test_a_folder_or_a_pattern_is_taken_down_whole_and_stays_out(owner, sitebee):
    files = {path: page(path, f"clover {path}") for path in ("ru/index.html", "ru/a.html", "rust.html", "b/1.html")}
    sitebee.index(files, base="https://meadow.test/", name="meadow")
    for url, count in {
        "ru/": "2 pages",
        "ru": "2 pages",
        "ru/*": "2 pages",
        "ru*": "3 pages",
        "*/1.html": "1 page",
    }.items():
        assert f"deletes {count} " in decide(owner.client, action="take_down", url=f"meadow.test/{url}")
    assert "deletes 1 page " in decide(owner.client, action="take_down_page", url="meadow.test/ru/")
    assert "2 pages have left" in decide(owner.client, action="take_down", url="meadow.test/ru/", confirmed=1)
    assert "Removed 1 page like" in sitebee.call("remove", "https://meadow.test/b/*")
    assert hits(owner, "clover") == ["https://meadow.test/rust.html"]
    sitebee.index(files | {"ru/new.html": page("New", "clover")}, base="https://meadow.test/", name="meadow")
    assert hits(owner, "clover") == ["https://meadow.test/rust.html"]

    assert "stays out while" in decide(owner.client, action="let_in", url="meadow.test/ru/a.html")
    pattern = select(owner.get("admin", why="meadow.test/ru/a.html"), "#why [name=url]::attr(value)").get()
    decide(owner.client, action="let_in", url=pattern)
    assert texts(owner.get("admin", why="meadow.test/ru/a.html"), "#why strong") == ["not crawled yet"]
    sitebee.index(files, base="https://meadow.test/", name="meadow")
    assert len(hits(owner, "clover")) == 4


def test_a_page_that_two_sites_hold_counts_once_and_is_not_said_to_go_while_one_keeps_it(owner, sitebee):
    inner = {f"{n}.html": page(f"Field {n}", f"clover {n}") for n in range(3)}
    outer = {f"b/{path}": html for path, html in inner.items()} | {"a.html": page("Gate", "clover gate")}
    sitebee.index(outer, base="http://meadow.test/", name="outer")
    sitebee.index(inner, base="http://meadow.test/b/", name="inner")
    site = site_id(owner, "meadow.test")
    assert tiles(owner)["Pages"] == "31" and "4 sites, 31 pages" in sitebee.call("status")
    for language in ("ru", "zh"):
        response = owner.client.get("admin?why=http://meadow.test/b/0.html", headers={"Accept-Language": language})
        [answer] = texts(response, "#why")
        assert "outranks" not in answer and "as read for" not in answer and str(sitebee.folder / "inner") in answer
    assert "hides 3 pages" in save(owner, site + 1, public="")
    assert "deletes 3 pages" in decide(owner.client, action="take_down", url="meadow.test/b/")
    assert "down http://meadow.test/a.html?" in decide(owner.client, action="take_down", url="meadow.test/a.html")
    question = decide(owner.client, action="remove_site", site=site)
    assert "deletes 1 page " in question and "3 pages stay" in question

    assert "1 page has left" in decide(owner.client, action="take_down", url="meadow.test/b/0*", confirmed=1)
    question = save(owner, site, exclude="/b/")
    assert "2 pages stay" in question and "deletes" not in question
    assert "no longer find" not in save(owner, site, True, exclude="/b/")
    assert len(hits(owner, "clover")) == 3


def test_each_of_a_list_of_synonyms_counts(owner, sitebee):
    files = {f"{word}.html": page(word, word) for word in ("clover", "vetch", "sainfoin")}
    sitebee.index(files, base="https://meadow.test/", name="meadow")
    decide(owner.client, action="add_synonym", query="fodder", synonym="clover, vetch；sainfoin,")
    assert len(hits(owner, "fodder")) == 3
    assert "and “1,000” now" in decide(owner.client, action="add_synonym", query="thousand", synonym="1,000")
    assert "two different words" in decide(owner.client, action="add_synonym", query="fodder", synonym=",")


def test_health_and_counts_are_true(owner):
    with WebStore(owner.options) as store, store.write() as db:
        run = Run(DOCS, time.time(), time.time(), "ok", removed=26, failed=26)  # as after an accepted outage
        stamp_sites(db, [Stamp(stored(owner, DOCS), run, {"pages": 0})])
    owner.post("submit", url="пример.test")
    decide(owner.client, action="reject", site=site_id(owner, "xn--e1afmkfd.test"))
    change_site(owner, "shop.test", pages=0)
    response = owner.get("admin")
    assert texts(response, ".sites .health") == ["failed", "no pages", "rejected"]
    totals = tiles(owner)
    assert (totals["Sites"], totals["Failing"]) == ("2", "1")
    assert texts(owner.get("submit", url="пример.test"), ".state .muted") == ["https://пример.test/"]


def test_a_submitter_is_told_only_of_pages_that_visitors_see(owner):
    decide(owner.client, action="add_site", url="docs.test/notes/", private="on", confirmed=1)
    assert texts(owner.get("submit", url="docs.test"), ".state h2") == ["In the index, with 3 pages"]
    assert tiles(owner)["Pages that visitors find, of 27 stored"] == "4"


def test_a_private_site_that_starts_at_a_page_is_listed_under_its_folder(owner, sitebee):
    start = "https://meadow.test/staff/pay.html"
    decide(owner.client, action="add_site", url=start, private="on", confirmed=1)
    site = site_id(owner, "meadow.test")
    assert texts(owner.get("admin"), ".sites a")[-1] == "https://meadow.test/staff/"
    assert texts(owner.get("admin", view="site", id=site), "#start")[0].endswith(f"Crawls start at {start}")
    assert "https://meadow.test/staff/ " in sitebee.call("sites", "list")
    assert stored(owner, "https://meadow.test/staff/").url == start


def test_removing_a_private_site_from_its_own_page_says_so_and_leaves_true_counts(owner):
    decide(owner.client, action="add_site", url="docs.test/notes/", private="on", confirmed=1)
    form = {"action": "remove_site", "site": 3, "confirmed": 1, "form_token": form_token(owner.client)}
    response = owner.client.post("admin?view=site&id=3&part=options", data=form, follow_redirects=True)
    assert texts(response, "#notice") == ["Removed docs.test/notes, and deleted 23 pages."]
    assert texts(response, ".sites .pages") == ["3 pages", "1 page"] and tiles(owner)["Pages"] == "4"


def test_an_empty_search_page_leads_to_admin(serve):
    assert select(serve(admin_token=TOKEN).get(""), "main a[href$=admin]")
    assert "SITEBEE_ADMIN_TOKEN" in serve().get("").text


def test_clutter_is_offered_with_a_sample_and_articles_are_not(owner, sitebee):
    def words(n, count):
        return " ".join(f"Sentence {n}x{at} tells of bee{n * 31 + at} and flower{n * 17 + at}." for at in range(count))

    files = {}
    for n in range(24):
        # Each article links to its print view, which has all its text, and stands under a name that lists often have.
        files[f"tag/{n}.html"] = page(f"Story {n}", words(n, 14), [f"print/{n}.html"])
        files[f"tag/print/{n}.html"] = page(f"Printing {n}", f"{words(n, 10)} Printed as sheet {n}.")
        files[f"tag/{n}/reviews.html"] = page(f"Reviews of story {n}", words(n + 100, 9), [f"../{n}.html"])
    for n in range(11):
        items = (f'<li><a href="../tag/{m}.html">Story {m}</a><p>{words(m, 2)}' for m in range(2 * n, 2 * n + 4))
        files[f"shelf/{n}.html"] = f"<title>Shelf {n}</title><ul>{''.join(items)}</ul>"
        files[f"mixed/{n}.html"] = files[f"shelf/{n}.html"].replace("Shelf", "Mixed").replace("<ul>", f"<p>Box {n}<ul>")
    files["mixed/essay.html"] = page("Essay", words(200, 30))
    sitebee.index(files, base="https://meadow.test/", name="meadow")
    site = site_id(owner, "meadow.test")

    def offers():
        response = owner.get("admin", view="site", id=site)
        names = ("option", "patterns")
        return [
            {name: form.css(f"[name={name}]::attr(value)").get() for name in names}
            for form in select(response, "#clutter form")
        ]

    views, lists = offers()
    assert (views, lists) == (
        {"option": "exclude", "patterns": "*/print/"},
        {"option": "follow_only", "patterns": "*/shelf/"},
    )
    assert "deletes 24 pages" in decide(owner.client, action="leave_out", site=site, **views)
    decide(owner.client, action="leave_out", site=site, confirmed=1, **views)
    assert not hits(owner, "printed") and offers() == [lists]


def test_a_name_that_recurs_under_many_folders_is_clutter_only_if_its_pages_say_nothing_new(sitebee):
    def prose(n, count):
        return " ".join(f"Part{n}x{at} keeps bee{n * 31 + at} near flower{n * 17 + at}." for at in range(count))

    def link(n):
        return f'<a href="/kit{n}/Tool{n}.html">Tool{n}</a>'

    files = {}
    for n in range(14):
        others = [m % 14 for m in range(n + 1, n + 2 + n % 6)]
        files[f"kit{n}/Tool{n}.html"] = page(f"Tool{n}", f"{prose(n, 12)} Call lift{n}(Hive hive{n}) to begin.")
        rows = (
            f"<h2>Methods that take a Tool{n} as their argument in {link(m)} and in its other tools</h2>"
            f"<p>{link(m)}.lift{m}(Hive hive{m})<p>{prose(m, 1)}"
            for m in others
        )
        files[f"kit{n}/callers/Tool{n}.html"] = f"<title>Callers of Tool{n}</title>{''.join(rows)}"
        # These recur and look alike too, but have prose or facts that no other page has, or are one page's versions.
        advice = (f"<p>{prose(100 + n * 14 + m, 3)} See {link(m)}." for m in others)
        files[f"kit{n}/advice/Tool{n}.html"] = f"<title>Advice on Tool{n}</title>{''.join(advice)}"
        facts = f"<p>Fits {link(others[0])}<p>Weight: {n + 900} g<p>Length: {n + 700} mm"
        files[f"kit{n}/sizes.html"] = f"<title>Sizes of kit{n}</title>{facts}"
        files[f"kit{n}/setup.html"] = f"<title>Setup {n}</title><p>{prose(500, 12)}<p>{link(n)}<p>{link(others[0])}"
    sitebee.index(files, base="https://meadow.test/")
    with Store(load_options(data=str(sitebee.data))) as store:
        offers = clutter_in(store, find_site(store, "1"))
    assert [(each.option, each.patterns, each.pages.total) for each in offers] == [("follow_only", ("*/callers/",), 14)]
