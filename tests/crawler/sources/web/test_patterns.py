"""What --include and --exclude match."""

import re
import sqlite3
from contextlib import closing

import pytest

from sitebee.indexing.urls.identity import normalize
from sitebee.indexing.urls.scope import Scope
from sitebee.settings.site_options import SiteOptions
from tests.website import page, redirect

FILES = {"a.md": "# Open\n\nhoney for all", "hr/pay.md": "# Pay\n\nhoney for staff"}
DISK = "file:///home/chris/site/"


@pytest.mark.parametrize(
    ("base", "pattern", "path", "matches"),
    [
        (DISK, "/hr/", "hr/pay.md", True),
        (DISK, "/hr/", "team/hr/pay.md", False),
        (DISK, "/home/chris/site/hr/", "hr/pay.md", True),
        (DISK, "/home/*/site/hr/", "hr/pay.md", True),
        (DISK, "site/hr/", "hr/pay.md", True),
        (DISK, "/home/chris/site/", "a.md", True),
        (DISK, "hr", "a.md", False),
        (DISK, "/home/", "a.md", False),
        (DISK, "/home/", "home/a.md", True),
        (DISK, "chris*.md", "a.md", False),
        ("https://a.test/docs/", "/hr/", "hr/pay.md", True),
        ("https://a.test/docs/", "/docs/hr/", "hr/pay.md", True),
        ("https://a.test/docs/", "/hr/index.html", "hr/", True),
        ("https://a.test/文档/", "/人事/", "人事/a.md", True),
        ("https://a.test/", "/%e5%b8%ae/", "帮/a.md", True),
        ("https://a.test/", "/帮/", "%e5%b8%ae/a.md", True),
        ("https://a.test/", "/%E5%b8%AE/", "%e5%B8%ae/a.md", True),
        ("https://a.test/", "/%d6%d0/", "%D6%D0/a.md", True),
        ("https://a.test/", "/%d6%d0/", "%CE%C4/a.md", False),
        ("https://a.test/", "/caf\u00e9/", "cafe\u0301/a.md", True),
        ("https://a.test/", "/a%20b/", "a b/a.md", True),
        ("https://a.test/", "/a%20b/", "a%2520b/a.md", True),
        ("https://a.test/", "/a%2Ab", "axb.md", False),
    ],
)
def test_a_pattern_means_the_same_to_include_and_exclude(base, pattern, path, matches):
    base, url = normalize(base), normalize(base + path)
    assert bool(Scope(base, SiteOptions(exclude=(pattern,)), is_folder=True).refusal(url)) == matches
    assert bool(Scope(base, SiteOptions(include=(pattern,)), is_folder=True).refusal(url)) != matches


def test_a_crawl_s_pattern_starts_at_the_host():
    assert Scope("https://a.test/docs/", SiteOptions(exclude=("/hr/",))).refusal("https://a.test/docs/hr/") is None


def test_an_exclusion_holds_whatever_the_base_url_becomes(sitebee):
    folder = sitebee.write(FILES)
    for flags in (["--exclude", "/hr/"], ["--base-url", "https://a.test/"], ["--base-url", "https://a.test/docs/"]):
        sitebee.run("index", folder, *flags)
        assert [hit.title for hit in sitebee.search("honey").hits] == ["Open"]
    assert "an exclude pattern matches it" in sitebee.run("why", folder / "hr/pay.md", succeeds=None)


def test_a_folder_s_summary_names_the_patterns_that_matched_nothing(sitebee, capsys):
    flags = ("--exclude=/hr/", "--exclude=/HR/", "--exclude=.git", "--exclude=*.png", "--include=/", "--include=/faq/")
    for files in (FILES | {".git/config": "", "logo.png": ""}, {}):
        sitebee.index(files, *flags)
        notes = [line.partition(": ")[2] for line in capsys.readouterr().out.splitlines() if "matched nothing" in line]
        assert notes == ["--include /faq/ matched nothing.", "--exclude /HR/ matched nothing."]


def test_a_crawl_s_summary_names_them_too_and_no_others_when_little_is_due(sitebee, website):
    site = website(
        {"/": page("Home", links=["/a"]), "/a": page("A", links=["/hr/pay", "/b"]), "/b": redirect("/old/b")}
    )
    first = sitebee.run("crawl", site.url, "--exclude=/hr/", "--exclude=/old/", "--exclude=/typo/")
    with closing(sqlite3.connect(sitebee.data / "store.sqlite")) as db, db:
        db.execute("update sites set due_at = 0")
        db.execute("update pages set revisit = 1000000")
    for printed in (first, sitebee.run("recrawl")):
        assert re.findall(r"(\S+) matched nothing", printed) == ["/typo/"]
    assert site.paths.count("/a") == 1
    assert "matched nothing" not in sitebee.run("recrawl")
    assert "matched nothing" not in sitebee.run("crawl", website(site.pages).url, "--exclude=/hr/", "--max-pages=1")
