"""sitebee index, export and rebuild"""

import json
import os
import shutil
import signal
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.conftest import BASE, Sitebee
from tests.website import page
from tests.zoo import ANIMALS, wait_until, zoo_files

FILES = sorted(zoo_files())


def test_paths_are_mapped_onto_the_base_url(sitebee):
    names = ["a b/c#d?.html", "книга.htm", "100%.HTML", os.fsdecode(b"\xff.html")]
    sitebee.index({name: page(f"Page {number}") for number, name in enumerate(names)}, base="https://docs.test/v1")
    paths = ["%D0%BA%D0%BD%D0%B8%D0%B3%D0%B0.htm", "%FF.html", "100%25.HTML", "a%20b/c%23d%3F.html"]
    assert sorted(found["url"] for found in sitebee.exported()) == [f"{BASE}v1/{path}" for path in paths]


def test_without_a_base_url_pages_have_file_urls(sitebee):
    folder = sitebee.write({"a.html": page("A")}, "my site")
    sitebee.call("index", folder)
    assert [found["url"] for found in sitebee.exported()] == [(folder / "a.html").as_uri()]


def test_the_title_falls_back_to_the_first_heading_and_then_the_file_name(sitebee):
    sitebee.index({"a.html": "<h2>Heading</h2><p>text", "plain.html": "<p>other text"})
    assert sorted(found["title"] for found in sitebee.exported()) == ["Heading", "plain.html"]


def test_a_rerun_handles_only_changed_new_and_removed_files(sitebee):
    sitebee.index(zoo_files())
    (sitebee.folder / "site" / "hen.html").unlink()
    folder = sitebee.write({"ant.html": page("Ant", "revised"), "owl.html": page("Owl")})
    assert "Indexed: 8 pages (1 added, 1 changed, 1 removed)" in sitebee.call("index", folder)
    assert sorted(sitebee.sql("SELECT url FROM pages WHERE run = 2")) == [
        (f"{BASE}{name}.html",) for name in ("ant", "hen", "owl")
    ]
    assert (sitebee.found("revised"), sitebee.found("hen")) == (["ant.html"], [])


def test_rewriting_files_with_the_same_text_leaves_the_index_alone(sitebee):
    sitebee.index(zoo_files())
    files = sitebee.index_files()
    sitebee.index(zoo_files())
    assert sitebee.index_files() == files


def test_an_edit_that_keeps_the_size_and_the_date_is_noticed(sitebee):
    for word in ("first", "later"):
        folder = sitebee.write({"a.html": page("A", word)})
        os.utime(folder / "a.html", (1, 1))
        sitebee.call("index", folder)
    assert sitebee.search("later").total == 1


@settings(max_examples=6)
@given(
    st.lists(
        st.dictionaries(st.sampled_from(FILES[:5]), st.sampled_from(ANIMALS[:3]), min_size=1), min_size=3, max_size=4
    )
)
def test_after_any_edits_the_index_is_that_of_a_first_run(tmp_path_factory, editions):
    kept, fresh = (Sitebee(tmp_path_factory.mktemp(name)) for name in ("kept", "fresh"))
    for sitebee, history in ((kept, editions), (fresh, editions[-1:])):
        for edition in history:
            shutil.rmtree(sitebee.folder / "site", ignore_errors=True)
            sitebee.index({name: page(word, "animal") for name, word in edition.items()}, "--accept")
    for word in ["animal", *ANIMALS[:3]]:
        assert sorted(kept.found(word)) == sorted(fresh.found(word))


def test_a_missing_folder_removes_nothing(sitebee):
    sitebee.index(zoo_files())
    shutil.rmtree(sitebee.folder / "site")
    assert "missing" in sitebee.call("index", sitebee.folder / "site", succeeds=False)
    assert "The folder is missing" in sitebee.run("recrawl", "--all", succeeds=False)
    assert sorted(sitebee.found("animal")) == FILES


@pytest.mark.parametrize("left", [0, 2])
def test_a_folder_that_is_suddenly_empty_or_nearly_removes_nothing_until_accepted(sitebee, left):
    sitebee.index(zoo_files())
    folder = sitebee.folder / "site"
    for name in FILES[left:]:
        (folder / name).unlink()
    assert "All stored pages were kept" in sitebee.call("index", folder, succeeds=False)
    assert sorted(sitebee.found("animal")) == FILES
    sitebee.call("index", folder, "--accept")
    assert sorted(sitebee.found("animal")) == FILES[:left]


def test_renaming_every_file_is_no_loss(sitebee):
    sitebee.index(zoo_files())
    shutil.rmtree(sitebee.folder / "site")
    sitebee.index({f"{name}/index.html": zoo_files()[f"{name}.html"] for name in ANIMALS})
    assert sorted(sitebee.found("animal")) == [f"{name}/index.html" for name in ANIMALS]


@pytest.mark.parametrize("base", ["https://docs.test/", "http://docs.test/v1/", "https://other.test/"])
def test_a_new_base_url_moves_the_pages(sitebee, base):
    sitebee.index(zoo_files(), base="https://docs.test/v1/")
    sitebee.index({}, base=base)
    assert sorted(hit.url for hit in sitebee.search("animal").hits) == [base + name for name in FILES]


def test_a_folder_that_has_moved_takes_over_its_site(sitebee):
    sitebee.index(zoo_files())
    (sitebee.folder / "site").rename(sitebee.folder / "elsewhere")
    sitebee.index({}, name="elsewhere")
    assert (sitebee.site()["pages"], sitebee.site()["folder"]) == (8, str(sitebee.folder / "elsewhere"))


def test_a_new_exclude_pattern_may_remove_most_pages(sitebee):
    sitebee.index({f"old/{name}": html for name, html in zoo_files().items()} | {"a.html": page("A", "animal")})
    sitebee.index({}, "--exclude", "/old/")
    assert sitebee.found("animal") == ["a.html"]


def test_switching_to_titles_only_drops_the_text(sitebee):
    sitebee.index(zoo_files())
    sitebee.index({}, "--titles-only")
    assert (sitebee.found("animal"), sitebee.found("ant")) == ([], ["ant.html"])


def test_hidden_files_odd_files_and_links_out_of_the_folder_are_left_out(sitebee):
    outside = sitebee.write({"secret.html": page("Secret")}, "outside")
    folder = sitebee.write({"a.html": page("A"), ".git/b.html": page("B"), "c.png": b"\x89PNG"})
    for name, target in {"d.html": outside / "secret.html", "e": outside, "f": folder, "g.html": "g.html"}.items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe.html")
    sitebee.index({})
    assert [found["title"] for found in sitebee.exported()] == ["A"]


def test_one_bad_file_costs_no_other(sitebee):
    folder = sitebee.write(zoo_files() | {"bad.pdf": b"%PDF-1.4 broken", "huge.html": "x" * 5000, "empty.html": ""})
    printed = sitebee.call("index", folder, env={"SITEBEE_MAX_BYTES": "4000"})
    assert "Indexed: 8 pages" in printed and "1 too large" in printed and "1 unreadable" in printed


def test_a_folder_with_no_pages_fails_and_says_so(sitebee):
    assert "holds no pages" in sitebee.call("index", sitebee.write({"a.png": b""}), succeeds=False)


@pytest.mark.parametrize("base", ["ftp://docs.test/", "https://docs.test/?a=1", "not a url"])
def test_a_bad_base_url_is_refused(sitebee, base):
    assert base in sitebee.call("index", sitebee.write(zoo_files()), "--base-url", base, succeeds=False)


def test_a_folder_name_that_is_not_utf_8_is_refused(sitebee):
    folder = sitebee.write(zoo_files(), os.fsdecode(b"caf\xe9"))
    assert "not valid UTF-8" in sitebee.call("index", folder, succeeds=False)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def test_a_stopped_run_says_so_and_the_next_finishes_it(sitebee, number):
    sitebee.index({"first.html": page("First", "animal")})
    folder = sitebee.write(zoo_files())
    # With the index locked, the run cannot end before the signal comes.
    with sitebee.store() as store, store.lock("index"), sitebee.start("index", folder) as process:
        wait_until(lambda: sitebee.sql("SELECT run FROM sites") == [(2,)])
        process.send_signal(number)
        assert "The same command goes on" in process.communicate(timeout=60)[1]
    assert process.returncode == 130
    sitebee.index({})
    assert len(sitebee.found("animal")) == 9


def test_export_writes_a_json_line_for_each_page(sitebee):
    sitebee.index({"a.html": '<title>Чай</title><h1 id="top">茶</h1><p>Green <a href="b.html">tea</a>'})
    [found] = sitebee.exported()
    assert (found["url"], found["title"], found["text"]) == (f"{BASE}a.html", "Чай", "茶\nGreen tea")
    assert (found["headings"][0]["anchor"], found["links"]) == ("top", [[f"{BASE}b.html", "tea"]])


def test_raw_export_has_three_fields_on_one_line_whatever_the_page_holds(sitebee):
    sitebee.index({"a.html": page("Ti\x03tle", "one\x03</p><pre>two\r\nthree\u2028four\x85five\x0csix</pre>")})
    [line] = sitebee.call("export", "--format", "raw").splitlines()
    title, content, url = line.split("\x03")
    assert (title, content.split()[:3], url) == ("Title", ["one", "two", "three"], f"{BASE}a.html")


def test_export_to_a_closed_pipe_is_quiet_and_to_a_full_disk_fails(sitebee):
    sitebee.index(zoo_files())
    with sitebee.start("export") as process:
        process.stdout.close()
        assert process.stderr.read() == ""
    with open("/dev/full", "w") as full, sitebee.start("export", stdout=full) as process:  # noqa: PTH123
        assert process.stderr.read() == "sitebee: [Errno 28] No space left on device\n"
    assert process.returncode == 1


def test_rebuild_needs_only_the_store(sitebee):
    sitebee.index(zoo_files())
    for folder in (sitebee.folder / "site", sitebee.data / "index"):
        shutil.rmtree(folder)
    sitebee.call("rebuild")
    assert sorted(sitebee.found("animal")) == FILES


def test_searches_keep_answering_during_a_rebuild(sitebee):
    sitebee.index(zoo_files())
    with sitebee.start("rebuild", stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            assert len(sitebee.found("animal")) == 8
    assert process.returncode == 0


def nested_zoo(ending, hidden=()):
    files = {f"{name}/index.html": zoo_files()[f"{name}.html"] for name in ANIMALS}
    files |= {f"{name}/index.html": page(name, head="<meta name=robots content=noindex>") for name in hidden}
    links = [f"/{name}/{ending}" for name in ANIMALS]
    return {name: html + "".join(f"<a href={link}></a>" for link in links) for name, html in files.items()}


def test_pages_may_leave_the_index_in_the_run_that_respells_their_addresses(sitebee):
    sitebee.index(nested_zoo("index.html"))
    sitebee.index(nested_zoo("", hidden=ANIMALS[:3]))
    assert sorted(sitebee.found("animal")) == sorted(f"{name}/" for name in ANIMALS[3:])
    printed = sitebee.call("index", sitebee.folder / "site")
    assert "Failed: 0" in printed and "redirect" not in printed


def test_a_respelling_that_was_held_is_finished_by_the_next_run(sitebee):
    sitebee.index(nested_zoo("index.html"))
    moved = nested_zoo("")
    sitebee.write({name: html if name.startswith(tuple(ANIMALS[:3])) else "" for name, html in moved.items()})
    sitebee.call("index", sitebee.folder / "site", succeeds=False)
    sitebee.write({name: html for name, html in moved.items() if not name.startswith(tuple(ANIMALS[:3]))})
    assert "Failed: 0" in sitebee.call("index", sitebee.folder / "site")
    assert sorted(sitebee.found("animal")) == sorted(f"{name}/" for name in ANIMALS)


def test_a_deleted_file_is_not_counted_as_failed_in_later_runs(sitebee):
    sitebee.index(zoo_files())
    (sitebee.folder / "site" / "hen.html").unlink()
    sitebee.call("index", sitebee.folder / "site")
    assert "Failed: 0" in sitebee.call("index", sitebee.folder / "site")


def test_broken_lists_links_to_files_that_a_folder_never_had(sitebee):
    dead = ["docs/gone/", "gone.html", "gone.png", "guide.pdf"]
    live = ["guide", "guide/", "guide.html?tab=2#top", "docs/", "notes/", "a b.png", ".well-known/key", "//other.test/"]
    live += ["guide.html#top", "guide.html#/route"]
    links = "".join(f'<a href="{link}">a link</a> ' for link in dead + live)
    files = {"guide.md": "# Guide", "docs/index.md": "# Docs", "notes/a.html": page("A"), "a b.png": ""}
    sitebee.index(files | {".well-known/key": "", "index.html": page("Home", links)})
    found = json.loads(sitebee.call("broken", "--json"))
    assert [(link["url"], link["link_count"]) for link in found] == [(BASE + path, 1) for path in dead]
