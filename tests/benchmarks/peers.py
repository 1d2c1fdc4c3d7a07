"""The engines we compare with, each set up as its own documentation suggests."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from parsel import Selector

from tests.benchmarks.measure import run

OMEGA = "/usr/lib/cgi-bin/omega/omega"
_LANGUAGES = {"ru": "russian", "de": "german"}
_PAGEFIND_SEARCH = """
import { readFile } from "node:fs/promises";
const [bundle, queries] = [process.argv[1], JSON.parse(await readFile(process.argv[2], "utf8"))];
globalThis.fetch = async (url) => new Response(await readFile(String(url).replace(/^file:\\/\\/|\\?.*/g, "")));
const pagefind = await import("data:text/javascript;base64," + await readFile(`${bundle}/pagefind.js`, "base64"));
await pagefind.options({ basePath: `${bundle}/`, baseUrl: "/" });
const ranked = [];
for (const query of queries) {
    const { results } = await pagefind.search(query);
    ranked.push(await Promise.all(results.slice(0, 10).map(async (result) => (await result.data()).raw_url)));
}
console.log(JSON.stringify(ranked));
"""


def language_of(name):
    return name.rpartition("-")[2] if name.startswith(("office-", "man-")) else "en"


def plain_pages(site):
    """Path, title and body text, for the engines that do no extraction of their own."""
    for path in sorted(site.rglob("*.html")):
        page = Selector(path.read_text("utf-8", "replace") or " ", type="html")
        page.css("script, style").drop()
        body = " ".join(" ".join(element.root.itertext()) for element in page.css("body"))
        yield str(path.relative_to(site)), page.css("title::text").get(""), " ".join(body.split())


class Tantivy:
    """Title weighs double. Chinese and Japanese are cut by jieba first."""

    def __init__(self, pages, scratch, language):
        """With no pages, it opens the index that is there."""
        import tantivy

        self._tantivy, self._is_unspaced = tantivy, language in ("zh", "ja")
        builder = tantivy.SchemaBuilder()
        builder.add_text_field("path", stored=True, tokenizer_name="raw")
        for name in ("title", "body"):
            builder.add_text_field(name, stored=True, tokenizer_name="stemmed")
        self._schema = builder.build()
        scratch.mkdir(exist_ok=True)
        self._index = tantivy.Index(self._schema, str(scratch))
        analyzer = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple()).filter(tantivy.Filter.lowercase())
        stemmer = tantivy.Filter.stemmer(_LANGUAGES.get(language, "english"))
        self._index.register_tokenizer("stemmed", analyzer.filter(stemmer).build())
        writer = self._index.writer(500_000_000, 1)
        for path, title, body in pages:
            writer.add_document(tantivy.Document(path=path, title=self._cut(title), body=self._cut(body)))
        writer.commit()
        writer.wait_merging_threads()
        self._index.reload()
        self._searcher = self._index.searcher()

    def search(self, text, snippets=False):
        words = " ".join(re.findall(r"\w+", self._cut(text).lower())) or "_"
        query = self._index.parse_query(words, ["title", "body"], field_boosts={"title": 2.0})
        docs = [self._searcher.doc(address) for _, address in self._searcher.search(query, 10).hits]
        if snippets:
            generator = self._tantivy.SnippetGenerator.create(self._searcher, query, self._schema, "body")
            for doc in docs:
                generator.snippet_from_doc(doc).to_html()
        return [doc["path"][0] for doc in docs]

    def _cut(self, text):
        if not self._is_unspaced:
            return text
        import jieba

        jieba.setLogLevel("ERROR")
        return " ".join(jieba.cut(text))


class StockWhoosh:
    def __init__(self, pages, scratch, language):
        from whoosh import analysis, fields, index, qparser

        if language in ("zh", "ja"):
            from jieba.analyse import ChineseAnalyzer

            analyzer = ChineseAnalyzer()
        else:
            analyzer = analysis.StemmingAnalyzer() if language == "en" else analysis.LanguageAnalyzer(language)
        schema = fields.Schema(path=fields.STORED, title=fields.TEXT(analyzer), body=fields.TEXT(analyzer))
        scratch.mkdir()
        built = index.create_in(scratch, schema)
        with built.writer(limitmb=1024) as writer:
            for path, title, body in pages:
                writer.add_document(path=path, title=title, body=body)
        self._searcher = built.searcher()
        self._parser = qparser.MultifieldParser(["title", "body"], schema)

    def search(self, text):
        query = self._parser.parse(" ".join(re.findall(r"[\w.]+", text.lower())))
        return [hit["path"] for hit in self._searcher.search(query, limit=10)]


def pagefind_index(site, bundle):
    return run(sys.executable, "-m", "pagefind", "--site", site, "--output-path", bundle, "--silent")


def pagefind_search(bundle, queries):
    (bundle / "queries.json").write_text(json.dumps(queries))
    command = ["node", "--input-type=module", "-e", _PAGEFIND_SEARCH, bundle, bundle / "queries.json"]
    ranked = json.loads(subprocess.run(command, capture_output=True, check=True).stdout.splitlines()[-1])
    return [[url.lstrip("/") + "index.html" * url.endswith("/") for url in urls] for urls in ranked]


def omega_index(site, database, language="en"):
    stemmer = _LANGUAGES.get(language, "english")
    flags = ["--db", database, "--url", "/", "--stemmer", stemmer, "-G", "*.js:ignore", "-G", "*.svg:ignore"]
    return run("omindex", *flags, site, env={"XAPIAN_CJK_NGRAM": "1"})


def omega_search(database, queries, language):
    folder = Path(database).parent
    stemmer = _LANGUAGES.get(language, "english")
    (folder / "paths").write_text(f"$set{{stemmer,{stemmer}}}$hitlist{{$field{{url}}\n}}")
    (folder / "omega.conf").write_text(f"database_dir {folder}\ntemplate_dir {folder}\nlog_dir {folder}\n")
    env = os.environ | {"OMEGA_CONFIG_FILE": str(folder / "omega.conf"), "XAPIAN_CJK_NGRAM": "1"}

    def search(query):
        command = [OMEGA, f"DB={Path(database).name}", "FMT=paths", "DEFAULTOP=or", f"P={query}"]
        printed = subprocess.run(command, capture_output=True, text=True, env=env, stdin=subprocess.DEVNULL).stdout
        return [line[1:] for line in printed.splitlines() if line.startswith("/")]

    return list(map(search, queries))
