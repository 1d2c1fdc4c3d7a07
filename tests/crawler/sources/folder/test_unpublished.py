"""Sources that their generator does not publish. In each project, the files named `no...` are those."""

import json
import time

import pytest

from tests.conftest import BASE

FUTURE, PAST = "2999-01-01", "2001-01-01"
HUGO = 'baseURL = "https://docs.test/"\n'


def page(*fields, fence="---"):
    return "\n".join([fence, *fields, fence, "honey"])


def toml(*fields):
    return page(*fields, fence="+++")


PROJECTS = {
    "plain": {
        "event.md": page(f"date: {FUTURE}"),
        "_notes/a.md": page(f"expiryDate: {FUTURE}", f"publishDate: {PAST}"),
        "zero.md": page("expiryDate: 0001-01-01T00:00:00Z"),
        "config.yaml": "baseUrl: https://api.test/",
        "no1.md": page(f"publishDate: {FUTURE}"),
        "no2.md": toml(f"expiryDate = {PAST}T10:00:00+02:00"),
        "no3.md": page("build:", "  render: never"),
        "no4.md": page("_build: {list: never, render: false}"),
        "no5.md": json.dumps({"build": {"render": "link"}}) + "\nhoney",
        "no6.html": page(f"publishDate: {FUTURE}"),
        "no7/index.md": page("headless: true"),
        "no7/part.md": page(),
        "no8/_index.md": page("cascade:", "  draft: true"),
        "no8/deep/a.md": page(),
        "no8/yes.md": page("draft: false"),
        "guide/index.md": page(),
        "guide/more.md": page(),
    },
    "hugo": {
        "hugo.toml": HUGO + '[[cascade]]\ndraft = true\n[cascade._target]\npath = "/{no-staff,x}/**"\n',
        "content/no-staff/a.md": page(),
        "content/no1.md": page(f"date: {FUTURE}"),
        "content/no2.md": page(f"pubdate: {FUTURE}"),
        "content/no3.md": page(f"unpublishdate: {PAST}"),
        "content/event.md": page(f"date: {FUTURE}", f"publishDate: {PAST}"),
        f"content/{FUTURE}-named.md": page(),
        "content/post/index.md": page(),
        "content/post/no-resource.md": page(),
        "content/post/handout.txt": "honey",
        "content/no-draft/index.md": page("draft: true"),
        "content/no-draft/handout.txt": "honey",
        "content/no-section/_index.md": page("cascade: {draft: true}"),
        "content/no-section/files/pay.txt": "honey",
        "content/shared/index.md": "---\nheadless: true\n---\n",
        "content/shared/form.txt": "honey",
        "content/people/_index.md": page("cascade:", "- _target: {kind: page}", "  _build: {render: never}"),
        "content/people/no4.md": page(),
        "content/people/own.md": page("_build:", "  list: always"),
        "content/people/team/_index.md": page(),
        "content/dev/_index.md": toml("[[cascade]]", "draft = true", "_target = {environment = 'development'}"),
        "content/dev/a.md": page(),
        "content/no-old/_index.md": toml("[cascade]", f"expiryDate = {PAST}"),
        "content/no-old/a.md": page(),
        "content/no-old/yes/_index.md": page("cascade:", f"  expiryDate: {FUTURE}", f"expiryDate: {FUTURE}"),
        "content/no-old/yes/a.md": page(),
    },
    "hugo with settings": {
        "config.yaml": "baseURL: /\ncontentDir: src\nignoreFiles: ['no2\\.md$']\nbuildExpired: true\n"
        "frontmatter: {publishDate: [live, ':filename']}\nlanguages: {en: {weight: 1}, fr: {weight: 2}}",
        "src/event.md": page(f"date: {FUTURE}", f"expiryDate: {PAST}"),
        "src/no1.md": page(f"live: {FUTURE}"),
        "src/no2.md": page(),
        f"src/no3/{FUTURE}-a.md": page(),
        "src/docs/_index.fr.md": page("draft: false", "cascade: {draft: true}"),
        "src/docs/no4.fr.md": page(),
        "src/docs/node.js.md": page(),
    },
    "hugo that builds the future": {"hugo.toml": "buildFuture = true", "content/a.md": page(f"publishDate: {FUTURE}")},
    "jekyll": {
        "_config.yml": "exclude: [no-notes, '*.txt']\ninclude: [_pages]\n"
        "collections: {docs: {output: true}, no-people: {}}\n"
        "defaults:\n- {scope: {path: _docs/no-wip}, values: {published: false}}",
        f"_posts/{PAST}-a.md": page(),
        f"_posts/no/{FUTURE}-b.md": page(),
        f"_posts/no/{PAST}-c.md": page(f"date: {FUTURE} 10:00:00 +0100"),
        "event.md": page(f"date: {FUTURE}", f"expiryDate: {PAST}"),
        "_docs/a.md": page(),
        "_docs/no1.md": page(f"date: {FUTURE}"),
        "_pages/a.md": page(),
        "_no-people/a.md": page(),
        "_includes/no2.html": "<p>honey",
        "no-notes/a.md": page(),
        "sub/no3.txt": "honey",
        "_docs/no-wip/a.md": page(),
        "_docs/no-wip/yes.md": page("published: true"),
    },
    "zola": {
        "config.toml": 'base_url = "https://docs.test"\nignored_content = ["*no3.md"]',
        "content/event.md": toml(f"date = {FUTURE}"),
        "content/no1/_index.md": toml("draft = true"),
        "content/no1/a.md": toml("draft = false"),
        "content/no2.md": toml("render = false"),
        "content/no3.md": toml(),
    },
    "mkdocs": {
        "mkdocs.yml": "site_name: !ENV [NAME, x]\nexclude_docs: |\n  no1/  # ours\n  *.inc.md\n  !yes.inc.md\n"
        "draft_docs: /no3.md\nplugins:\n- search\n- blog: {draft_if_future_date: true}",
        "docs/a/no1/a.md": page(),
        "docs/no2.inc.md": page(),
        "docs/yes.inc.md": page(),
        "docs/no3.md": page(),
        "docs/event.md": page(f"date: {FUTURE}"),
        "docs/blog/posts/no4.md": page("date:", f"  created: {FUTURE}"),
        "docs/blog/posts/no5/.meta.yml": "draft: true",
        "docs/blog/posts/no5/a.md": page(),
    },
    "docusaurus": {"docusaurus.config.ts": "", "docs/_no.mdx": page(), "blog/a.md": page(f"date: {FUTURE}")},
    "astro": {"astro.config.mjs": "", "src/content/_no.md": page(), "src/content/a.md": page(f"pubDate: {FUTURE}")},
    "eleventy": {
        ".eleventy.js": "",
        ".eleventyignore": "./no1.md",
        "no1.md": page(),
        "no2/no2.json": '{"permalink": false}',
        "no2/a.md": page(),
        "_site/index.html": "<p>honey",
    },
    "pelican": {
        "pelicanconf.py": "import os\nPATH = 'content'\nDEFAULT_METADATA = {'status': 'draft'}\n"
        "WITH_FUTURE_DATES = False",
        "content/no1.md": "Title: One\n\nhoney",
        "content/no2.md": f"Title: Two\nStatus: published\nDate: {FUTURE} 10:20\n\nhoney",
        "content/a.md": "Title: Three\nStatus: published\n\nhoney",
        "content/no3.html": '<meta name="Status" content="Hidden"><p>honey',
        "content/no4.html": '<meta name="date" content="2020-01-01"><p>honey',
        "content/no5.html": f'<meta name="status" content="published"><meta name="date" content="{FUTURE}"><p>honey',
        "content/b.html": '<meta name="status" content="published"><p>honey in jars',
    },
    "hexo": {
        "_config.yml": "source_dir: source",
        "source/_posts/a.md": page(f"date: {FUTURE}"),
        "source/_posts/_no.md": page(),
    },
    "quarto": {"_quarto.yml": "website: {drafts: [no1.md]}", "no1.md": page(), "_no2.md": page(), "a.md": page()},
    "sphinx": {
        "conf.py": "project = 'Bees'\nexclude_patterns = ['_build', '**/no*.rst']",
        "a/no1.rst": "honey",
        "a.rst": "honey",
        "_build/a.html": "<p>honey",
    },
    "zola's folders": {
        "zola.toml": 'base_url = "https://docs.test"',
        "content/no1/_index.md": toml("draft = true"),
        "content/no1/files/pay.txt": "honey",
        "content/no2/index.md": toml("draft = true"),
        "content/no2/pay.txt": "honey",
        "content/quiet/_index.md": "+++\nin_search_index = false\n+++\n",
        "content/quiet/no3.md": toml("in_search_index = true"),
        "content/quiet/no4/index.md": toml(),
        "content/quiet/sub/_index.md": toml(),
        "content/quiet/sub/a.md": toml(),
    },
    "mkdocs that inherits": {
        "mkdocs.yml": "INHERIT: shared/base.yml",
        "shared/base.yml": "INHERIT: ../mkdocs.yml\ndocs_dir: src\nexclude_docs: no1.md",
        "src/no1.md": page(),
        "src/a.md": page(),
    },
    "docusaurus's static files": {"docusaurus.config.js": "", "static/_files/a.md": page()},
    "eleventy in git": {
        "eleventy.config.js": "",
        ".gitignore": "# ours\n\n_site\n/src/no1/\n",
        "src/no1/a.md": page(),
        "src/no2.md": page(),
        "src/no2.11tydata.json": '{"permalink": false}',
        "src/a.md": page(),
        "_site/a.html": "<p>honey",
    },
    "eleventy without git": {".eleventy.js": "c.setUseGitIgnore(false)", ".gitignore": "a.md", "a.md": page()},
    "pelican's paths": {
        "pelicanconf.py": "PATH = 'content'\nARTICLE_PATHS = ['blog']\nARTICLE_EXCLUDES = ['pages', 'blog/no1']",
        "content/blog/a.md": page(),
        "content/blog/no1/a.md": page(),
        "content/no2/a.md": page(),
        "content/pages/a.md": page(),
        "content/files/a.txt": "honey",
    },
    "hexo that skips": {
        "_config.yml": "source_dir: source\nskip_render: [_posts/no1.md, raw.md]",
        "source/_posts/no1.md": page(),
        "source/_posts/a.md": page(),
        "source/raw.md": page(),
    },
    "quarto's targets": {
        "_quarto.yml": "project: {render: ['*.md', '!no1/']}\nmetadata-files: [more.yml]\nwebsite: {drafts: [no2.md]}",
        "more.yml": "website: {drafts: [no3.md]}",
        "no1/a.md": page(),
        "no2.md": page(),
        "no3.md": page(),
        "sub/a.md": page(),
    },
    "sphinx that adds": {
        "conf.py": "exclude_patterns = []\nexclude_patterns += ['pub/no1.rst']\n"
        "include_patterns = ['a.rst', 'pub/**']\n"
        "if not tags.has('staff'):\n  exclude_patterns.append('pub/no2')\nelse:\n  exclude_patterns.extend(['a.rst'])",
        "a.rst": "honey",
        "pub/a.rst": "honey",
        "pub/no1.rst": "honey",
        "pub/no2/a.rst": "honey",
        "no3.rst": "honey",
    },
    "jupyter book": {
        "_config.yml": "only_build_toc_files: true",
        "_toc.yml": "root: a\nparts:\n- chapters:\n  - file: b.md\n    sections: [{glob: more/*}]",
        **dict.fromkeys(["a.md", "b.md", "more/c.md", "no1.md"], page()),
    },
    "jupyter book that builds all": {"_config.yml": "title: x", "_toc.yml": "root: a", "a.md": page(), "b.md": page()},
    "mdbook": {
        "book.toml": "[book]",
        "src/SUMMARY.md": "- [A](./a.md)\n  - [B](<part/b.md>)\n- [Later]()\n<!-- - [C](no1.md) -->",
        **dict.fromkeys(["src/a.md", "src/part/b.md", "src/no1.md", "src/part/no2.md", "src/no3/c.md"], page()),
    },
    "broken settings": {"mkdocs.yml": "a: [", "hugo.toml": "= 1", "a.md": page(), "_index.md": page("cascade: [")},
}


def is_published(path):
    names = [name.lstrip("_") for name in path.split("/")]
    return any(name.startswith("yes") for name in names) or not any(
        n.startswith("no") and n[2:3] not in ("t", "d") for n in names
    )


def distinct(files):
    """Copies would share one hit."""
    return {path: text.replace("honey", f"honey word{number}x") for number, (path, text) in enumerate(files.items())}


@pytest.mark.parametrize("name", PROJECTS)
def test_only_what_the_generator_publishes_is_found(sitebee, name):
    sitebee.index(files := distinct(PROJECTS[name]))
    found = {path + "index.html" * path.endswith("/") for path in sitebee.found("honey")}
    assert found == {path for path, text in files.items() if "honey" in text and is_published(path)}


def test_a_project_s_settings_hold_for_a_folder_inside_it(sitebee):
    sitebee.write(distinct(PROJECTS["hugo"]))
    sitebee.index({}, name="site/content/people")
    assert sorted(sitebee.found("honey")) == ["_index.md", "own.md", "team/_index.md"]
    assert "_build.render: never" in sitebee.run("why", f"{BASE}no4.md", succeeds=None)


def test_an_ignored_folder_is_indexed_if_it_is_asked_for(sitebee):
    sitebee.index(distinct(PROJECTS["jekyll"]), "--include", "_no-people", "--include", "/")
    assert {"_no-people/a.md", "no-notes/a.md"} & set(sitebee.found("honey")) == {"_no-people/a.md"}
    sitebee.index({}, name="site/no-notes", base="https://notes.test/")
    assert "a.md" in sitebee.found("honey")


def test_so_is_a_source_that_no_list_has(sitebee):
    sitebee.index(distinct(PROJECTS["mdbook"]), "--include", "no1.md", "--include", "/")
    sitebee.index({}, name="site/src/part", base="https://part.test/")
    sitebee.index({}, name="site/src/no3", base="https://more.test/")
    assert {"src/no1.md", "c.md", "no2.md"} & set(sitebee.found("honey")) == {"src/no1.md", "c.md"}


def test_pages_come_and_go_with_their_dates(sitebee):
    soon = int(time.time()) + 4
    moment = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(soon))
    sitebee.index(
        distinct({"a.md": page(), "new.md": page(f"publishDate: {moment}"), "old.md": page(f"expiryDate: {moment}")})
    )
    assert sorted(sitebee.found("honey")) == ["a.md", "old.md"] or time.time() >= soon
    time.sleep(max(soon - time.time(), 0))
    assert "old.md" not in sitebee.found("honey")
    sitebee.index({})
    assert sorted(sitebee.found("honey")) == ["a.md", "new.md"]


def test_pages_come_and_go_with_their_section_s_cascade(sitebee):
    sitebee.index(distinct({"a.md": page(), "s/b.md": page(), "s/t/c.md": page()}))
    sitebee.index({"s/_index.md": "---\ncascade: {draft: true}\n---\n"})
    assert sitebee.found("honey") == ["a.md"]
    (sitebee.folder / "site/s/_index.md").unlink()
    sitebee.index({})
    assert len(sitebee.found("honey")) == 3


MARKED = "<title>Marked</title><main data-pagefind-body>honey in the comb</main>"
UNMARKED = {
    "legal.html": "<title>Legal</title><p>honey terms <code>&lt;main data-pagefind-body></code>"
    "<!-- <p data-pagefind-body> -->",
    "docs/thanks.html": "<title>Thanks</title><p>honey thanks",
    "notes.md": "honey notes",
}


def test_pages_without_pagefind_s_mark_go_with_the_first_that_has_it_and_return_after_the_last(sitebee, capsys):
    sitebee.index(UNMARKED)
    assert sorted(sitebee.found("honey")) == sorted(UNMARKED)
    for files in ({"docs/a.html": MARKED}, {}):
        sitebee.index(files)
        assert sorted(sitebee.found("honey")) == ["docs/a.html", "notes.md"]
        assert "no data-pagefind-body, as others have: 2" in capsys.readouterr().out
    assert "data-pagefind-body" in sitebee.run("why", f"{BASE}legal.html", succeeds=None)
    (sitebee.folder / "site/docs/a.html").unlink()
    sitebee.index({})
    assert sorted(sitebee.found("honey")) == sorted(UNMARKED)


@pytest.mark.parametrize(
    ("patterns", "back"),
    [
        (["legal.html", "/"], ["legal.html"]),
        (["/docs/", "/"], ["docs/thanks.html"]),
        (["/docs/", "/legal.html"], ["legal.html"]),
        (["*.html"], []),
    ],
)
def test_an_include_pattern_brings_an_unmarked_page_back(sitebee, patterns, back):
    sitebee.index(UNMARKED | {"docs/a.html": MARKED})
    sitebee.index({}, *(f"--include={pattern}" for pattern in patterns))
    assert set(sitebee.found("honey")) - {"notes.md"} == {"docs/a.html", *back}


def test_pagefind_s_mark_counts_only_beside_its_own_index(sitebee):
    sitebee.index(UNMARKED | {"docs/a.html": MARKED, "docs/pagefind/pagefind.js": ""})
    assert sorted(sitebee.found("honey")) == ["docs/a.html", "legal.html", "notes.md"]
