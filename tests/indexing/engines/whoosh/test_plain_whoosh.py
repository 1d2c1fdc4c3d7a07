"""Whoosh's own query parser finds our pages, as docs/whoosh.md says."""

import re
import subprocess
import sys

import pytest
from whoosh import index as whoosh_index
from whoosh.qparser import QueryParser

from sitebee.indexing.engines.whoosh.schema import schema
from sitebee.indexing.text.words import term_of
from tests.conftest import ROOT, Sitebee

RECIPES = re.findall(r"```python\n(.*?)```.*?```text\n(.*?)```", (ROOT / "docs/whoosh.md").read_text("utf-8"), re.S)
WITHOUT_SITEBEE = "import sys; sys.modules['sitebee'] = None\n"
WORDS = """Running foxes added internal organizations ties is Cafés Straße ＦＵＬＬ Łódź max_connections
__init__ __ utf8s get_blue C++ C# Häuser nationales лисы Ёлками йоги их ΚΑΛΗΜΈΡΑΣ ανθρώπους المكتبات किताबें կատուները
pasażerów sécurités informações سَفِينَةٌ שָׁלוֹם می\u200cخواهم за́мок İstanbul"""


def page(title, text, language="en"):
    return f"<html lang={language}><meta charset=utf-8><title>{title}</title><p>{text}"


def titles(sitebee, query):
    opened = whoosh_index.open_dir(sitebee.data / "index")
    with opened.searcher() as searcher:
        return sorted(hit["title"] for hit in searcher.search(QueryParser("text", opened.schema).parse(query)))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    sitebee = Sitebee(tmp_path_factory.mktemp("whoosh"))
    sitebee.index(
        {
            "a.html": page("Running foxes", "They hunt mice."),
            "b.html": page("Рыжая лиса", "Она ловит мышей.", "ru"),
            "c.html": page("蜂蜜", "储存蜂蜜要避光，可以保存两年", "zh"),
        }
    )
    return sitebee


@pytest.mark.parametrize("number", range(2), ids=["words", "Chinese"])
def test_the_manuals_recipes_print_what_it_says_without_sitebee(site, number):
    rules_hash, expected = RECIPES[number]
    command = [sys.executable, "-X", "utf8", "-c", WITHOUT_SITEBEE + rules_hash]
    printed = subprocess.run(command, cwd=site.folder, capture_output=True, encoding="utf-8")
    assert printed.stdout == expected, printed.stderr


def test_operators_prefixes_and_chinese_runs_work_in_whooshs_parser(site):
    expected = {
        "runs AND fox": ["Running foxes"],
        "(hunting OR мыши) NOT fox": ["Рыжая лиса"],
        "Mic*": ["Running foxes"],
        "存蜂蜜要避": ["蜂蜜"],
        "蜜蜂": [],
    }
    assert {query: titles(site, query) for query in expected} == expected


@pytest.mark.parametrize("language", ["en", "de", "fr", "nl", "pl", "pt"])
def test_the_schema_makes_the_same_terms_as_indexing(language):
    terms = list(schema(language)["text"].process_text(WORDS, mode="query"))
    assert terms == [term_of(word, [language])[0] for word in WORDS.split()]


def test_the_schema_stems_in_the_language_of_most_pages(sitebee):
    german = {"a.html": page("Häuser", "Alte Häuser", "de"), "b.html": page("Katzen", "Junge Katzen", "de")}
    sitebee.index(german | {"c.html": page("Dogs", "Old dogs")})
    assert (titles(sitebee, "Häusern"), titles(sitebee, "Katze")) == (["Häuser"], ["Katzen"])
