import re

import pytest

from sitebee.indexing.page.fate import Fate
from tests.indexing.extract.samples import document_of, reading_of

NESTED = {
    "bullets": lambda depth: "".join(f"{'  ' * level}- w{level}\n\n" for level in range(depth)),
    "numbers": lambda depth: "".join(f"{'   ' * level}1. w{level}\n\n" for level in range(depth)),
    "indents": lambda depth: "".join(f"{' ' * level}w{level}\n\n" for level in range(depth)),
    "quotes": lambda depth: "".join(f"{'> ' * level}w{level}\n" for level in range(depth)),
    "one line": lambda depth: "- " * depth + " ".join(f"w{level}" for level in range(depth)) + "\n",
}


@pytest.mark.parametrize("name", ["a.md", "a.mdx", "a.rst"])
@pytest.mark.parametrize("depth", [12, 400])
@pytest.mark.parametrize("form", NESTED)
def test_no_word_is_lost_however_deep_it_lies(name, depth, form):
    document = document_of(f"Hives\n=====\n\n{NESTED[form](depth)}\nLast\n====\n\nThe end.", name)
    assert re.findall(r"w\d+", document.text) == [f"w{level}" for level in range(depth)]
    assert (document.headings[-1]["text"], document.text.endswith("The end.")) == ("Last", True)


def test_rst_that_cannot_be_made_shallow_is_refused():
    extraction = reading_of(":a: " * 300 + "end", "a.rst")
    assert (extraction.fate, extraction.detail) == (Fate.UNREADABLE, "its markup is nested too deeply")


@pytest.mark.parametrize(
    ("directive", "is_shown"),
    [
        ("only:: html", True),
        ("only:: not internal", True),
        ("only:: latex or (builder_html and not draft)", True),
        ("only:: latex or\n   format_html", True),
        ("only::\n   html", True),
        ("only:: internal", False),
        ("ONLY:: html and internal", False),
        ("only:: not html", False),
        ("only:: not latex and internal", False),
        ("only:: internal-docs", False),
        ("only:: html and\n   internal", False),
        ("ifconfig:: releaselevel in ('alpha', 'beta')", False),
    ],
)
def test_rst_has_what_sphinx_would_put_in_html(directive, is_shown):
    text = document_of(f"Before.\n\n.. {directive}\n\n   Within.\n\nAfter.", "a.rst").text
    assert text.split() == ["Before.", *["Within."] * is_shown, "After."]


@pytest.mark.parametrize("trouble", ["word " * 3000, NESTED["bullets"](400)], ids=["wide", "deep"])
def test_rst_that_docutils_cannot_take_still_withholds(trouble):
    hidden = ".. only:: internal\n\n   secret\n\n- .. todo:: secret\n\n.. a secret\n   secret comment"
    text = document_of(f"Start.\n\n{trouble}\n\n{hidden}\n\n.. only:: html\n\n   Shown.", "a.rst").text
    assert ("secret" in text, text.endswith("Shown.")) == (False, True)
    assert reading_of(f".. status: draft\n\n{trouble}", "a.rst").fate is Fate.UNPUBLISHED
