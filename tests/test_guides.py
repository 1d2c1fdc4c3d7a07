"""Each guide is followed from top to bottom, in an empty folder, with a loopback server standing in for example.org."""

import os
import re
import subprocess

import pytest

from tests.conftest import BIN, ROOT
from tests.website import page

SITE = {
    "/docs/": page("Docs", "Start here.", ["/docs/threads"]),
    "/docs/threads": page("Threads", "A thread pool runs many tasks."),
    "/shop/smoker": page("Bee smoker", "Steel, with leather bellows."),
}
# What a reader who follows the guide must see.
GUIDES = {
    "fields": ["{'brand': ['Elm'], 'tag': ['wood', 'big']} {'Elm': 1}", "brand: Elm (1)"],
    "catalogue": ["Steel smoker ['34.5'] http", "/smoker.jpg\nSteel hive tool", "1. Steel hive tool", "sku: SM-10"],
    "steering": ["1. Threads (pinned)", "pinned 1"],
    "docs-site": ["/docs/threads.html#pools", "## Pools", "threads.html\n  indexed"],
    "wikis": ["1. Threads", "threads\n  indexed", "docs/\n  only followed for its links"],
    "intranet": ["Indexed: 2 pages", "1. holidays"],
    "python": ["2 []", "/docs/threads Threads A thread pool", "Bad site option"],
    "records": ["2 []", "Indexed: 3 pages (2 added", "Cedar hive"],
    "django": ["Indexed: 2\nIndexed: 1", "'title': 'Pool team'", "'title': 'Threads'"],
    "scrapy": ["'sitebee/added': 1", "1. Bee smoker", "Indexed: 2 pages", "1. Threads"],
}
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```\n(?:\nWith that saved as `(.*?)`)?", re.M | re.S)
FILE_NAME = re.compile(r"# ([\w/.]+\.\w+)(, at the end)?\n")
# They install, or never end.
NOT_RUN = re.compile(r"^(pip install|sitebee .*(serve|--watch)).*", re.M)


@pytest.mark.parametrize("guide", GUIDES)
def test_a_guide_works_as_written(guide, tmp_path, tmp_path_factory, website):
    text = (ROOT / f"docs/{guide}.md").read_text("utf-8").replace("https://example.org", website(SITE).origin)
    # The package by itself, as an install gives it.
    (packages := tmp_path_factory.mktemp("packages")).joinpath("sitebee").symlink_to(ROOT / "sitebee")
    env = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}", "PYTHONPATH": str(packages), "SITEBEE_DELAY": "0"}
    printed = ""
    for language, code, saved_as in BLOCK.findall(text):
        named = FILE_NAME.match(code)
        if named or saved_as:
            path = tmp_path / (saved_as or named[1])
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("a" if named and named[2] else "w") as file:
                file.write(code)
        elif language in ("python", "sh"):
            command = ["python", "-c", code] if language == "python" else ["sh", "-ec", NOT_RUN.sub("", code)]
            done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=150)
            printed += done.stdout + done.stderr
            assert done.returncode == 0 and "Traceback" not in printed, printed
    assert [expected for expected in GUIDES[guide] if expected not in printed] == [], printed
