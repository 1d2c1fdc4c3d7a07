"""Unpack a real documentation site from its Debian package, with judged queries.

    python -m tests.benchmarks.doc_sites NAME [CACHE]      prints CACHE/NAME

CACHE/NAME/site/ holds the pages. CACHE/NAME/queries.jsonl holds lines of
{"query": ..., "relevant": [paths under site/], "links": [the same with their anchors]}. The judgments come from each
site's own index: written by its authors (postgres, office-*, sqlite) or generated from its source (jdk, python,
django). Whatever would give the answers away is taken out of the pages. Needs apt-get and parsel.

git-tasks, jdk-questions, python-tasks and man-zh have whole questions that other people wrote. To unpack one, set
QUESTIONS to a folder that holds NAME.tsv, with a question, a tab and a page on each line. man-zh also needs mandoc.
"""

import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from parsel import Selector

Judgment = tuple[str, str]  # a query, and a link to a page that answers it
Judge = Callable[[Path], Iterable[Judgment]]
QUERIES_PER_SITE = 300
DEFAULT_CACHE = Path.home() / ".cache" / "doc-sites"


def docbook_index(site: Path) -> Iterator[Judgment]:
    index = site / "bookindex.html"
    for entry in Selector(index.read_text("utf-8"), type="html").css("dt"):
        parents = entry.xpath("ancestor::dd/preceding-sibling::dt[1]/text()[1]").getall()
        query = " ".join(t.strip(", \n") for t in [*parents, entry.xpath("text()[1]").get("")])
        for link in entry.css("a.indexterm::attr(href)").getall():
            yield query, link
    index.unlink()


def javadoc_entries(site: Path, kind: str) -> list[dict[str, str]]:
    script = (site / f"{kind}-search-index.js").read_text("utf-8")
    return json.loads(script[script.index("[") : script.rindex("]") + 1])


def javadoc_index(site: Path) -> Iterator[Judgment]:
    """Classes as spelled and in lower case, and Class.method, in equal shares."""

    entries = partial(javadoc_entries, site)
    module = {e["l"]: e["m"] for e in entries("package") if "m" in e}

    def page(package: str, name: str) -> str:
        return f"{module.get(package)}/{package.replace('.', '/')}/{name}.html"

    types = [e for e in entries("type") if "p" in e]
    for e in types:
        yield e["l"], page(e["p"], e["l"])
        yield e["l"].lower(), page(e["p"], e["l"])
    methods = [e for e in entries("member") if re.match(r"[a-z]\w+\(", e["l"])]
    for e in random.Random(0).sample(methods, len(types)):
        yield f"{e['c']}.{e['l'].split('(')[0]}", page(e["p"], e["c"])


def office_index(script: str) -> Judge:
    """The help's keyword index, kept where an entry is written in the given script."""

    def judge(site: Path) -> Iterator[Judgment]:
        bookmarks = (site / "bookmarks.js").read_text("utf-8")
        for link, text in re.findall(r'url:"[^/]+/([^"]+)", app:"\w+", text:"([^"]+)"', bookmarks):
            if re.search(script, text):
                yield text.replace(" -- ", " "), link
        for path in site.rglob("*.html"):
            html = re.sub(r'<meta itemprop="keywords"[^>]*>', "", path.read_text("utf-8"))
            # Links are relative to a <base> one folder above the site.
            html = re.sub(r'(<base href=")\.\./', r"\1./", html)
            path.write_text(re.sub(r'href="[a-z]{2}(-[A-Z]{2})?/', 'href="', html), "utf-8")

    return judge


def sphinx_index(site: Path) -> Iterator[Judgment]:
    """The general index, which Sphinx makes from the authors' directives."""
    for index in list(site.glob("genindex*.html")):
        for entry in Selector(index.read_text("utf-8"), type="html").css("table.genindextable li"):
            parent = entry.xpath("string(parent::ul/parent::li/node()[normalize-space()][1])").get()
            name = entry.xpath("string(a[1])").get()
            link = entry.xpath("a[1]/@href").get()
            # "join() (in module os.path)" is asked as "join os.path".
            query = re.sub(r"in module|built-in|class in|\b(method|attribute|property)\)|[()]", " ", f"{parent} {name}")
            if link:
                yield query, link
        index.unlink()
    shutil.rmtree(site / "_sources", ignore_errors=True)


def sqlite_index(site: Path) -> Iterator[Judgment]:
    index = site / "keyword_index.html"
    for link in Selector(index.read_text("utf-8"), type="html").css("li a"):
        yield link.xpath("string()").get(), link.attrib.get("href", "")
    for giveaway in (index, *site.glob("doc_*.html"), *site.glob("sitemap.html")):
        giveaway.unlink()


def questions(name: str) -> Judge:
    """Manual pages are made HTML first, and only HTML is kept."""

    def judge(site: Path) -> Iterator[Judgment]:
        table = Path(os.environ.get("QUESTIONS", "."), f"{name}.tsv")
        if not table.is_file():
            sys.exit(f"Set QUESTIONS to the folder that holds {table.name}.")
        for source in sorted(site.glob("man[18]/*.gz")):
            html = subprocess.run(["mandoc", "-K", "utf-8", "-T", "html", source], capture_output=True).stdout
            (site / f"{source.name.rsplit('.', 2)[0]}.html").write_bytes(html)
        for path in [path for path in site.rglob("*") if path.is_file() and path.suffix != ".html"]:
            path.unlink()
        for line in table.read_text("utf-8").splitlines():
            question, page = line.split("\t")
            yield question, page

    return judge


def unjudged(site: Path) -> Iterator[Judgment]:
    return iter(())


SITES: dict[str, tuple[str, str, Judge]] = {
    "jdk": ("openjdk-17-doc", "usr/share/doc/openjdk-17-jre-headless/api", javadoc_index),
    "boost": ("libboost1.81-doc", "usr/share/doc/libboost1.81-doc/doc/html", unjudged),
    "postgres": ("postgresql-doc-15", "usr/share/doc/postgresql-doc-15/html", docbook_index),
    "office-zh": ("libreoffice-help-zh-cn", "usr/share/libreoffice/help/zh-CN", office_index("[一-鿿]")),
    "office-ru": ("libreoffice-help-ru", "usr/share/libreoffice/help/ru", office_index("[а-я]")),
    "git-tasks": ("git-doc", "usr/share/doc/git-doc", questions("git-tasks")),
    "jdk-questions": ("openjdk-17-doc", "usr/share/doc/openjdk-17-jre-headless/api", questions("jdk-questions")),
    "python-tasks": ("python3.11-doc", "usr/share/doc/python3.11/html", questions("python-tasks")),
    "man-zh": ("manpages-zh", "usr/share/man/zh_CN", questions("man-zh")),
    # The weights were not fitted to any site from here on.
    "python": ("python3.11-doc", "usr/share/doc/python3.11/html", sphinx_index),
    "django": ("python-django-doc", "usr/share/doc/python-django-doc/html", sphinx_index),
    "office-de": ("libreoffice-help-de", "usr/share/libreoffice/help/de", office_index("[a-z]")),
    "office-ja": ("libreoffice-help-ja", "usr/share/libreoffice/help/ja", office_index("[ぁ-ヿ一-鿿]")),
    "git": ("git-doc", "usr/share/doc/git-doc", unjudged),
    "sqlite": ("sqlite3-doc", "usr/share/doc/sqlite3", sqlite_index),
    "eigen": ("libeigen3-doc", "usr/share/doc/libeigen3-dev/html", unjudged),
}


def prepare(name: str, cache: Path = DEFAULT_CACHE) -> Path:
    home = cache / name
    if (home / "queries.jsonl").exists():
        return home
    package, folder, judge = SITES[name]
    site = home / "site"
    shutil.rmtree(home, ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["apt-get", "download", "-qq", package], cwd=scratch, check=True)
        subprocess.run(["dpkg-deb", "-x", next(Path(scratch).glob("*.deb")), scratch], check=True)
        shutil.copytree(Path(scratch, folder), site, symlinks=True)
    for link in [path for path in site.rglob("*") if path.is_symlink()]:
        link.unlink()  # they point into other packages
    relevant, links = defaultdict(set), defaultdict(set)
    for query, link in list(judge(site)):
        path = re.split("[#?]", link)[0]
        if re.search(r"\w\w", query) and (site / path).is_file():
            relevant[" ".join(query.split())].add(path)
            links[" ".join(query.split())].add(link)
    chosen = random.Random(0).sample(sorted(relevant), min(QUERIES_PER_SITE, len(relevant)))
    rows = ({"query": query, "relevant": sorted(relevant[query]), "links": sorted(links[query])} for query in chosen)
    lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    (home / "queries.jsonl").write_text(lines, "utf-8")
    return home


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3) or sys.argv[1] not in SITES:
        sys.exit(f"usage: doc_sites.py {{{','.join(SITES)}}} [CACHE]")
    print(prepare(sys.argv[1], *map(Path, sys.argv[2:])))
