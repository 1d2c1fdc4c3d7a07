import re
import tomllib

import pytest

from sitebee.cli.parser import SITE_OPTIONS
from sitebee.crawler.causes import SHELL, cause
from sitebee.crawler.fetch.wire import tls
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.store.runs import Run
from sitebee.settings.site_options import SiteOptions
from sitebee.web.admin.explanations import explanations_in
from tests.conftest import ROOT

LANGUAGES = ("en", "ru", "zh")
FLAG = re.compile(r"--[a-z]")


def blanks(messages):
    return {name: set(re.findall(r"{(\w+)}", str(text))) for name, text in messages.items()}


@pytest.mark.parametrize("folder", ["admin", "admin/site"])
def test_each_language_has_every_message_with_the_same_blanks(folder):
    files = (ROOT / "sitebee/web/locales" / folder / f"{name}.toml" for name in LANGUAGES)
    english, *others = (blanks(tomllib.loads(file.read_text("utf-8"))) for file in files)
    assert others == [english, english]


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_site_option_has_a_flag_a_label_and_advice(language):
    wording = explanations_in(language).say.messages["options"]
    assert wording.keys() == set(SiteOptions.__struct_fields__) == SITE_OPTIONS.keys() - {"field"} | {"fields"}
    assert all(label and advice for label, advice in wording.values())


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_cause_is_worded_and_names_no_flag(language):
    explain = explanations_in(language)
    own = explain.say.messages["causes"]
    templates = SHELL.templates | own if language == "en" else own
    assert blanks(templates) == blanks(SHELL.templates) | {"documents_outside": {"prefix", "count", "patterns"}}
    assert not FLAG.search(str(templates))
    assert not FLAG.search(" ".join(explain.reason(f"bad TLS certificate: {x}").text for x in tls._PROBLEMS.values()))
    assert language == "en" or {fate.label for fate in Fate} <= explain.say.messages["reasons"].keys()
    assert explain.of_run(Run(1, 0, 0, "failed", "As stored.", causes=[["of_a_later_release", {}]])) == (
        "As stored.",
        "en",
    )


def test_the_crawler_has_words_for_every_cause_that_it_makes():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "crawler").rglob("*.py"))
    assert set(re.findall(r'\bcause\("(\w+)"', source)) <= SHELL.templates.keys()


def test_one_page_is_never_called_pages():
    failed = cause("pipeline_failed", count=1, url="https://example.org/", error="KeyError")
    for one in (failed, cause("damage", count=1, total=1, losses=[])):
        assert "1 page" in str(one) and "1 pages" not in str(one)
