"""What a folder holds that is not meant for visitors"""

import pytest

from tests.conftest import BASE
from tests.indexing.extract.samples import pdf, sample, workbook
from tests.website import Reply, page
from tests.zoo import zoo_files

DRAFT = "---\ndraft: true\n---\nA secret animal."
PRIVATE = {
    "_drafts/a.md": "secret one",
    "app/node_modules/left/README.md": "secret two",
    "app/node_modules/right/README.md": "secret three",
    "tools/pyvenv.cfg": "",
    "tools/LICENSE.txt": "secret four",
    "science/conda-meta/history": "",
    "science/doc.html": page("Five", "secret"),
}


def test_drafts_packages_and_environments_are_left_out_and_counted(sitebee):
    files = {"a.md": DRAFT, "b.md": "---\nrobots: noindex\n---\nsecret", "venv/about.md": "Not a secret."}
    printed = sitebee.call("index", sitebee.write(PRIVATE | files), "--base-url", BASE)
    assert sitebee.found("secret") == ["venv/about.md"]
    assert "Skipped: 6 (5 not meant for publishing, 1 noindex)" in printed
    assert "Folders left out: 4 (_drafts/, app/node_modules/, science/, tools/)" in printed
    assert "front matter says draft: true" in sitebee.call("why", f"{BASE}a.md")


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("*.md", []),
        ("_drafts", ["_drafts/a.md"]),
        ("/tools/", ["tools/LICENSE.txt"]),
        ("/app/node_modules/left/", ["app/node_modules/left/README.md"]),
    ],
)
def test_an_include_pattern_brings_back_only_what_it_names(sitebee, pattern, found):
    sitebee.index(PRIVATE | {"a.md": "Public."}, "--include", pattern, "--include", "/")
    assert (sitebee.found("secret"), sitebee.found("public")) == (found, ["a.md"])


@pytest.mark.parametrize(
    ("base", "rules", "found"),
    [
        ("", "Disallow: /dir/", "a.html index.html"),
        ("", "Disallow: /dir/$", "a.html dir/b.html index.html"),
        ("", "Disallow: /dir/index.html", "a.html dir/b.html index.html"),
        ("", "Disallow: /\nAllow: /$", "index.html"),
        ("v1/", "Disallow: /v1/dir/", "a.html index.html"),
        ("v1/", "Disallow: /dir/", "a.html index.html"),
        ("v1/", "Disallow: /\nAllow: /v1/\nDisallow: /*b.html", "a.html dir/index.html index.html"),
        ("v1/", "Disallow: /\nAllow: /dir/", "dir/b.html dir/index.html"),
    ],
)
def test_the_folders_robots_txt_is_obeyed_and_is_no_page(sitebee, base, rules, found):
    files = {name: page(name, name) for name in ("a.html", "index.html", "dir/b.html", "dir/index.html")}
    sitebee.index(files | {"robots.txt": f"User-agent: *\n{rules}"}, base=BASE + base)
    assert sorted(kept["url"].removeprefix(BASE + base) for kept in sitebee.exported()) == found.split()


def test_without_a_base_url_robots_txt_starts_at_the_folder(sitebee):
    rules = f"User-agent: *\nDisallow: /{sitebee.folder.parts[1]}/\nDisallow: /b"
    sitebee.call("index", sitebee.write({"a.html": page("A"), "b.html": page("B"), "robots.txt": rules}))
    assert [kept["title"] for kept in sitebee.exported()] == ["A"]


def test_indexed_pages_leave_with_their_reason_and_can_come_back(sitebee):
    files = {"a.md": "One secret.", "b.md": "Two secrets.", "env/c.md": "Three secrets.", "robots.txt": ""}
    sitebee.index(zoo_files() | files)
    sitebee.index({"a.md": DRAFT, "robots.txt": "User-agent: *\nDisallow: /b.md", "env/pyvenv.cfg": ""})
    assert sitebee.found("secret") == []
    for name, reason in {"a.md": "draft: true", "b.md": "Disallow: /b.md", "env/c.md": "virtual environment"}.items():
        assert reason in sitebee.call("why", BASE + name)
    (sitebee.folder / "site/env/pyvenv.cfg").unlink()
    sitebee.index(files)
    assert len(sitebee.found("secret")) == 3


def test_hidden_parts_are_counted_in_every_run(sitebee):
    folder = sitebee.write({f"{name}.xlsx": workbook(**{name: "visible"}, Wages="hidden") for name in "ab"})
    for _ in range(2):
        assert "Parts of files left out: 2 hidden sheets." in sitebee.call("index", folder, "--base-url", BASE)
    assert sitebee.found("wages") == []


def test_files_that_cannot_be_read_are_counted_by_kind_in_every_run(sitebee):
    unread = ["a.ppt", "b.PPT", "c.7z", "LICENSE", "old/d.key"]
    quiet = ["a.png", "b.css", "b.css.gz", "~$open.docx", "old/e.png"]
    folder = sitebee.write({"index.html": page("Home")} | dict.fromkeys(unread + quiet, "x"))
    for _ in range(2):
        printed = sitebee.call("index", folder, "--base-url", BASE, "--exclude", "/old/")
        assert "Skipped: 4 (4 unsupported file type)" in printed
        assert "Files not read: 2 .ppt, 1 .7z, 1 with no suffix, 3 support files" in printed
    assert "unsupported file type" in sitebee.call("why", f"{BASE}c.7z")


def test_downloads_are_read_and_titled_by_the_names_that_their_server_gives(sitebee, website):
    def download(name, body):
        disposition = f'attachment; filename="{name}"'
        return Reply(body, headers={"Content-Type": "application/octet-stream", "Content-Disposition": disposition})

    files = {
        "/get?id=1": download("Council minutes.pdf", pdf("")),
        "/get?id=2": download("Stock.csv", "item;count\nsmoker;2"),
        "/get?id=3": download("talk.odp", sample("talk.odp")),
    }
    site = website({"/": page("Home", links=list(files)), **files})
    assert "left out: 1 hidden slide, 1 speaker note" in sitebee.run("crawl", site.url)
    titles = [[hit.title for hit in sitebee.search(word).hits] for word in ("minutes", "smoker", "secret")]
    assert titles == [["Council minutes.pdf"], ["Stock.csv"], []]


def test_a_crawled_draft_is_left_out_too(sitebee, website):
    site = website({"/": page("Home", links=["a.md"]), "/a.md": Reply(DRAFT, headers={"Content-Type": "text/plain"})})
    assert "1 not meant for publishing" in sitebee.run("crawl", site.url)
    assert sitebee.found("secret") == []


def test_a_folder_behind_a_link_is_read_where_the_link_leads_now(sitebee):
    sitebee.index(zoo_files())
    release = sitebee.write(zoo_files() | {"parts/owl.txt": "An owl."}, "release")
    (release / "alias.txt").symlink_to("parts/owl.txt")
    (sitebee.folder / "site").rename(sitebee.folder / "old")
    (sitebee.folder / "site").symlink_to(release)
    assert "out of scope" not in sitebee.run("recrawl", "--all")
    assert sorted(sitebee.found("owl")) == ["alias.txt", "parts/owl.txt"]
