"""What MyST, Quarto and Liquid keep from the reader. The `yes` words are shown, and the `no` words are not."""

import json
import re

import pytest

from tests.indexing.extract.samples import document_of

BLOCKS = [
    "```{only} internal\nno1\n```",
    "~~~{ONLY} html and draft\nno1\n~~~",
    ":::{only} latex\nno1\n\n```\nno2\n```\n:::",
    "yes1\n```{ifconfig} beta\nno1\n```\nyes2",
    "```{only} not internal\nyes1\n```",
    ":::{code-block} tex\n:name: no1\nyes1\n:::",
    "```{todo}\nno1\n```",
    "````{note} yes1\n:class: no1\nyes2\n```{only} internal\nno2\n```\nyes3\n````",
    "`````{grid}\n````{card} yes1\n```{only} internal\nno1\n```\n````\n`````",
    "::::{only} internal\n:::{note}\nno1\n:::\nno2\n::::",
    "- yes1\n\n  ```{only} internal\n  no1\n\n- yes2",
    "> ```{only} internal\n> no1\n> ```\n> yes1",
    "```{eval-rst}\nyes1\n\n.. only:: internal\n\n   no1\n\n.. no2\n```",
    "```{code-cell} python\n:tags: [remove-cell]\nno1\n```\n```{code-cell}\n---\ntags:\n- remove-input\n---\nno2\n```",
    "```{testcode}\n:hide:\nno1\n```\n```{code-cell}\nyes1\n```",
    "{ref}`yes1`\n% no1\n\n```{code-block} tex\n% yes2\n```",
    "% yes1\n\n```{r}\nyes2\n```",
    "````md\n```{only} internal\nyes1\n```\n````\n\n    :::{only} internal\n    yes2",
    "::: {.content-hidden}\n::: callout\nno1\n:::\nno2\n:::",
    '::: {.callout}\nyes1\n::: {.content-visible when-profile="staff"}\nno1\n:::\n:::',
    '::: {.content-hidden unless-format="pdf"}\nno1\n:::\n\n::: {.content-hidden when-format="pdf"}\nyes1\n:::',
    '::: {.content-visible when-format="html"}\nyes1\n:::',
    "yes1 {% comment %}no1\n\nno2{%- endcomment -%} yes2",
    "`{% comment %}` yes1 `{% endcomment %}` {% raw %}{% comment %} yes2 {% endcomment %}{% endraw %}",
    "{% endcomment %} yes1 {% comment %} yes2",
]


@pytest.mark.parametrize("block", BLOCKS)
def test_markdown_has_what_its_build_would_show(block):
    text = document_of(f"yes0\n\n{block}\n\nyes9", "a.md").text
    assert re.findall(r"(?:yes|no)\d", text) == ["yes0", *re.findall(r"yes\d", block), "yes9"]


def test_so_has_a_notebook():
    cells = [{"cell_type": "markdown", "source": f"Shown.\n\n{BLOCKS[0]}"}]
    assert document_of(json.dumps({"nbformat": 4, "cells": cells}), "a.ipynb").text == "Shown."


def test_hidden_doctests_stay_out_of_rst():
    assert document_of(".. testcode::\n   :hide:\n\n   no\n\n.. testcode::\n\n   yes\n", "a.rst").text == "yes"


def test_no_word_is_lost_in_directives_however_deep():
    text = document_of("".join(f":::{{note}}\nw{level}\n\n" for level in range(400)), "a.md").text
    assert re.findall(r"w\d+", text) == [f"w{level}" for level in range(400)]
