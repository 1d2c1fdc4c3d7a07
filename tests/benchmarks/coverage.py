"""Check that a crawl accounts for every file that `wget -r` reaches.

    python -m tests.benchmarks.coverage [NAME...]      names from doc_sites.py; all of them by default

A file is accounted for when it is indexed, or when `sitebee why` gives a reason that the file itself bears out.
Exits non-zero if any is not.
"""

import re
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from urllib.parse import quote, unquote

import lxml.html

from sitebee.indexing.page.fate import Fate
from sitebee.indexing.store.database import Store
from sitebee.reports.why import why_each
from sitebee.settings.options import load_options
from tests.benchmarks import doc_sites, measure

READABLE = {".html", ".htm", ".xhtml", ".txt", ".md", ".pdf"}
LINK = re.compile(r"""<(?:a|area|i?frame)\s[^>]*?(?:href|src)=["']?([^"'>#?]+)""", re.IGNORECASE)
BY_PRODUCT = re.compile(
    r"/_(sources|modules)/|/index-files/|/(genindex|py-modindex|allclasses|allpackages|search)[^/]*$|_source\.html$"
)
MOST_SHOWN = 10


def reached_by_wget(start, log, scratch):
    # wget stays on the host but not on the port, and tutorials link to servers like 127.0.0.1:8000.
    scope = ["-r", "-l", "inf", "--accept-regex", f"^{re.escape(start)}"]
    measure.run("wget", "-q", *scope, "-nd", "-P", scratch, "--delete-after", start, accept=(0, 8))
    time.sleep(1)  # nginx logs a request after answering it
    requests = (line.split(" ", 2) for line in log.read_text("utf-8").splitlines())
    return sorted({path for status, _, path in requests if status == "200"})


def with_front_page(site, scratch):
    """A site without an index.html gets one that lists its pages."""
    if (site / "index.html").exists():
        return site
    scratch.mkdir()
    for entry in site.iterdir():
        (scratch / entry.name).symlink_to(entry)
    paths = sorted(page.relative_to(site).as_posix() for page in site.rglob("*.html"))
    (scratch / "index.html").write_text("".join(f'<p><a href="{quote(path)}">{path}</a>' for path in paths))
    return scratch


def is_linked(file, site):
    """By an ordinary link. wget also follows <link> tags, such as the one that names a search form."""
    for page in site.rglob("*.html"):
        for href in LINK.findall(page.read_text("utf-8", "replace")):
            if href.endswith(file.name) and (page.parent / unquote(href)).resolve() == file.resolve():
                return True
    return False


def is_borne_out(reason, detail, file, site, indexed):
    """Judged from the file, without sitebee's extraction."""
    if reason == Fate.INDEXED.label:
        return True
    if reason == Fate.DUPLICATE.label:
        return detail.removeprefix("of ") in indexed
    if reason == "not discovered":
        return not is_linked(file, site)
    if reason == Fate.BY_PRODUCT.label:
        return bool(BY_PRODUCT.search(file.as_posix()))
    if file.suffix not in READABLE or file.name == "robots.txt":
        return reason in ("out of scope", "not a page", Fate.UNSUPPORTED.label, Fate.LISTING.label)
    body = file.read_bytes()
    if reason == Fate.REDIRECT.label:
        return bool(re.search(rb"(?i)http-equiv=.?refresh", body))
    if reason == Fate.NOINDEX.label:
        return b"noindex" in body.lower()
    if reason in (Fate.EMPTY.label, Fate.NEEDS_JAVASCRIPT.label):
        seen = "//body//text()[not(ancestor::script or ancestor::noscript or ancestor::style)]"
        return not body.strip() or not "".join(lxml.html.document_fromstring(body).xpath(seen)).strip()
    return False


def check(name):
    with tempfile.TemporaryDirectory() as scratch:
        site, data = doc_sites.prepare(name) / "site", f"{scratch}/data"
        with measure.nginx(with_front_page(site, Path(scratch, "site"))) as (url, log):
            paths = reached_by_wget(url, log, f"{scratch}/wget")
            measure.sitebee(data, "crawl", url, env=measure.IMPOLITE)
        with Store(load_options(data=data)) as store:
            answers = why_each(store, [url + path[1:] for path in paths])
    indexed = {answer.url for answer in answers if answer.indexed}
    reasons, wrong = Counter(), []
    for path, answer in zip(paths, answers, strict=True):
        file = site / unquote(path.partition("?")[0][1:])
        if is_borne_out(answer.reason, answer.detail, file / "index.html" if file.is_dir() else file, site, indexed):
            reasons[answer.reason] += 1
        else:
            wrong.append(f"{path}: {answer.reason} ({answer.detail})")
    for line in wrong[:MOST_SHOWN]:
        print(f"{name} {line}", file=sys.stderr)
    count = reasons.pop(Fate.INDEXED.label, 0)
    return name, len(paths), count, ", ".join(f"{n} {reason}" for reason, n in reasons.most_common()), len(wrong)


if __name__ == "__main__":
    names = sys.argv[1:] or list(doc_sites.SITES)
    if not set(names) <= set(doc_sites.SITES):
        sys.exit(f"usage: coverage.py [{'|'.join(doc_sites.SITES)}]...")
    rows = [check(name) for name in names]
    measure.table(["site", "wget reaches", "indexed", "explained", "not accounted for"], rows)
    sys.exit(any(row[-1] for row in rows))
