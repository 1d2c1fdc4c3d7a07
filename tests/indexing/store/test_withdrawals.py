"""What an owner hides or takes out leaves search at once, and stays out."""

import json

import pytest

from sitebee import Searcher
from tests.conftest import BASE
from tests.website import Reply, page
from tests.zoo import ANIMALS, zoo, zoo_files


def shown_to_visitors(sitebee, word):
    with Searcher(sitebee.data, public_only=True) as searcher:
        return [hit.url for hit in searcher.search(word).hits] + searcher.complete(word[:-2])


@pytest.mark.parametrize("hiding", [["--auth-env", "LOGIN"], ["--no-public"]])
def test_a_private_scope_hides_the_copies_in_a_public_site_at_once(sitebee, website, hiding):
    pages = {"/members/rota": page("Rota", "The passphrase is marzipan."), "/members-day": page("Day", "Open house.")}
    site = website({"/": page("Club", "Welcome.", list(pages))} | pages)
    sitebee.run("crawl", site.url)
    assert shown_to_visitors(sitebee, "marzipan")
    sitebee.call("sites", "add", f"{site.url}members/", *hiding)
    assert not shown_to_visitors(sitebee, "marzipan") and shown_to_visitors(sitebee, "house")
    with Searcher(sitebee.data, public_only=True) as searcher:
        assert searcher.page(f"{site.url}members/rota") is None
    site.pages["/members/rota"] = page("Rota", "The passphrase is now nougatine.")
    sitebee.run("recrawl", site.url)
    assert sitebee.found("nougatine") and not shown_to_visitors(sitebee, "nougatine")
    sitebee.call("sites", "remove", f"{site.url}members/")
    assert not shown_to_visitors(sitebee, "nougatine")


def test_a_folder_is_hidden_until_the_owner_shows_it(sitebee):
    sitebee.index(zoo_files(), "--no-public")
    sitebee.index(zoo_files())
    assert sitebee.found("animal") and not shown_to_visitors(sitebee, "animal")
    assert "hidden from visitors" in sitebee.call("why", f"{BASE}ant.html")
    sitebee.index(zoo_files(), "--public")
    assert shown_to_visitors(sitebee, "animal")


def test_a_removed_page_and_its_copy_stay_out_until_that_is_undone(sitebee, website):
    site = website(zoo())
    site.pages |= {"/": page("Zoo", "Welcome.", [*zoo(), "/print/bee"]), "/print/bee": zoo()["/bee"]}
    sitebee.run("crawl", site.url)
    assert "/print/bee, which is the same page" in sitebee.call("remove", f"{site.url}bee")
    assert sitebee.found("bee") == []
    sitebee.run("crawl", site.url, "--accept")
    assert sitebee.found("bee") == [] and "called bee" not in sitebee.call("export")
    assert json.loads(sitebee.call("why", f"{site.url}bee", "--json"))["reason"] == "removed by the owner"
    assert f"{site.url}bee" in sitebee.call("remove", "--list")
    sitebee.call("remove", "--undo", f"{site.url}bee")
    sitebee.run("recrawl")
    assert sitebee.found("bee") == ["bee"]


def test_a_file_is_removed_by_its_path_or_its_url(sitebee):
    sitebee.index(zoo_files())
    sitebee.call("remove", sitebee.folder / "site/ant.html", f"{BASE}bee.html")
    sitebee.index(zoo_files() | {"ant.html": page("Ant", "An edited animal.")})
    assert len(sitebee.found("animal")) == len(ANIMALS) - 2
    sitebee.call("remove", "--undo", f"{BASE}ant.html")
    sitebee.index({})
    assert sitebee.found("edited") == ["ant.html"] and sitebee.found("bee") == []


def test_removing_a_url_of_no_site_is_refused(sitebee):
    sitebee.index(zoo_files())
    assert "none of the registered sites" in sitebee.call("remove", "https://other.test/a", succeeds=False)


def test_remove_and_exclude_work_during_a_hold(sitebee, website):
    site = website(zoo())
    sitebee.run("crawl", site.url)
    site.pages = dict.fromkeys(site.pages, Reply(status=404))
    sitebee.run("crawl", site.url, "--exclude", "/ant", succeeds=False)
    sitebee.call("remove", f"{site.url}bee")
    sitebee.call("sites", "add", site.url, "--exclude", "/cat")
    assert sorted(sitebee.found("animal")) == ANIMALS[3:]
    assert sitebee.site()["held_since"]


def test_a_second_exclude_adds_to_the_first_and_an_empty_one_clears_them(sitebee):
    sitebee.index(zoo_files(), "--exclude", "/ant.html")
    sitebee.index(zoo_files(), "--exclude", "/bee.html")
    assert sitebee.found("ant OR bee") == []
    sitebee.index(zoo_files(), "--exclude", "")
    assert len(sitebee.found("animal")) == len(ANIMALS)


def test_a_symbolic_link_is_followed_to_each_new_release(sitebee):
    current = sitebee.folder / "current"
    for release, command in (
        ("one", ["index", current, "--base-url", BASE]),
        ("two", ["recrawl", "--all"]),
        ("three", ["index", current]),
    ):
        current.unlink(missing_ok=True)
        current.symlink_to(sitebee.write(zoo_files() | {"news.html": page("News", f"Release {release}.")}, release))
        sitebee.run(*command)
        assert sitebee.found(release) == sitebee.found("release") == ["news.html"]
    assert sitebee.site()["url"] == BASE


def test_a_removed_page_stays_out_at_a_new_address(sitebee):
    sitebee.index(zoo_files())
    sitebee.call("remove", f"{BASE}ant.html", f"{BASE}bee.html")
    (sitebee.folder / "site/ant.html").rename(sitebee.folder / "site/emmet.html")
    sitebee.index({})
    assert sitebee.found("ant") == []
    edited = sitebee.write({"bee.html": page("Bee", "An edited animal.")})
    assert "Failed: 0" in sitebee.call("index", edited, "--base-url", "https://moved.test/zoo/")
    assert len(sitebee.found("animal")) == len(ANIMALS) - 2
    sitebee.call("remove", "--undo", edited / "bee.html")
    sitebee.call("index", edited)
    assert sitebee.found("edited") == ["zoo/bee.html"]


def test_a_private_folder_hides_its_files_under_any_base_url(sitebee):
    sitebee.index({"open.html": page("Open", "Open house."), "staff/rota.html": page("Rota", "Say marzipan.")})
    sitebee.call("index", sitebee.folder / "site/staff", "--no-public")
    assert shown_to_visitors(sitebee, "house") and not shown_to_visitors(sitebee, "marzipan")
    sitebee.call("index", sitebee.folder / "site/staff", "--public")
    assert shown_to_visitors(sitebee, "marzipan")


def test_a_whole_address_works_as_a_pattern(sitebee):
    sitebee.index(zoo_files(), "--exclude", f"{BASE}ant.html")
    assert sorted(sitebee.found("animal")) == [f"{name}.html" for name in ANIMALS[1:]]


def test_a_draft_is_known_by_every_kind_of_front_matter(sitebee):
    drafts = {
        "jekyll.html": "---\npublished: false\n---\n<p>An animal.</p>",
        "hugo.md": '{\n"title": "Hugo", "draft": true\n}\n\nAn animal.',
        "pelican.md": "Title: Pelican\nStatus: draft\n\nAn animal.",
    }
    sitebee.index(drafts | {"note.md": "Status: draft\n\nAn animal of that standing."})
    assert sitebee.found("animal") == ["note.md"]


def test_nosnippet_applies_during_a_hold(sitebee):
    sitebee.index(zoo_files())
    for name in ANIMALS[1:]:
        (sitebee.folder / f"site/{name}.html").unlink()
    ant = page("Ant", "All about the animal called ant.", head='<meta name="robots" content="nosnippet">')
    assert "held" in sitebee.call("index", sitebee.write({"ant.html": ant}), succeeds=False)
    assert [hit.snippet for hit in sitebee.search("ant").hits] == [""]
