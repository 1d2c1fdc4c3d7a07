import re
import shlex

import pytest

from sitebee.cli.parser import build_parser
from sitebee.settings.options import Options
from sitebee.settings.site_options import SiteOptions
from tests import cli_reference
from tests.conftest import ROOT

PAGES = [*ROOT.glob("*.md"), ROOT / "tests/benchmarks/README.md", *(ROOT / "docs").glob("*.md")]
MANUAL = "\n".join(page.read_text("utf-8") for page in PAGES)


def test_the_command_reference_is_current():
    assert cli_reference.PATH.read_text("utf-8") == cli_reference.reference()


def test_every_option_is_in_a_table():
    documented = set(re.findall(r"`(\w+)`", "\n".join(re.findall(r"^\|[^|]*", MANUAL, re.MULTILINE))))
    assert {*Options.__struct_fields__, *SiteOptions.__struct_fields__} <= documented


def test_every_command_shown_is_one_that_the_parser_takes():
    shown = re.findall(
        r"^(?:\w+=\S+ )*sitebee ((?:.*\\\n)*.*)", "\n".join(re.findall(r"```sh\n(.*?)```", MANUAL, re.S)), re.M
    )
    assert len(shown) > 20
    for line in shown:
        build_parser().parse_args(shlex.split(re.split(r" [>|&]|\$\(", line.replace("\\\n", " "))[0], comments=True))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, fragment in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if fragment:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert fragment in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
