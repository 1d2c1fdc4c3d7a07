"""Installed away from the checkout, sitebee does its main job."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from functools import partial
from pathlib import Path

import pytest

from tests.conftest import ROOT, require
from tests.website import page

SOURCES = ["sitebee", "crawler", "indexing", "search", "settings", "pyproject.toml", "README.md", "LICENSE"]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def copy_sources(target):
    target.mkdir()
    for name in SOURCES:
        (partial(shutil.copytree, symlinks=True) if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, target / name)
    return target


def wheel(folder):
    """By way of the sdist, as `python -m build` makes it."""
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, copy_sources(folder / "source"))
    shutil.rmtree(folder / "source")
    return [next(folder.glob("*.whl"))]


def editable(folder):
    return ["--editable", copy_sources(folder / "source")]


def git_url(folder):
    require(shutil.which("git"), "git")
    source = copy_sources(folder / "source")
    identity = ["-c", "user.name=Test", "-c", "user.email=test@docs.test", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "Everything"]):
        run("git", *command, cwd=source)
    return [f"git+{source.as_uri()}"]


@pytest.mark.parametrize("distribution", [wheel, git_url, editable])
def test_an_installed_copy_crawls_searches_and_serves(distribution, tmp_path, website):
    venv.create(tmp_path / "env", symlinks=True)
    programs = tmp_path / "env" / "bin"
    # Dependencies are borrowed rather than downloaded. A path given so brings no editable install with it.
    [libraries] = (tmp_path / "env").glob("lib/*/site-packages")
    (libraries / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    run(programs / "python", "-m", "pip", "install", *offline, *distribution(tmp_path))

    (elsewhere := tmp_path / "elsewhere").mkdir()
    (elsewhere / "search").mkdir()
    for name in ("settings.py", "search/__init__.py"):
        (elsewhere / name).write_text("raise SystemExit('a file of the user was imported')")
    options = {"cwd": elsewhere, "env": os.environ | {"SITEBEE_DELAY": "0", "PYTHONPATH": ""}}
    site = website({"/": page("Home", "welcome", ["/bees"]), "/bees": page("蜜蜂", "Bees make honey.")})
    run(programs / "sitebee", "crawl", site.url, **options)
    assert f"{site.url}bees" in run(programs / "sitebee", "search", "honey", **options)
    script = f"""
import importlib.util, sitebee.web, starlette.testclient
assert sitebee.crawl({site.url!r}).indexed == 2
assert not any(map(importlib.util.find_spec, ["crawler", "indexing", "tests"]))
with starlette.testclient.TestClient(sitebee.web.create_app()) as client:
    print(sitebee.__file__, "Bees make" in client.get("/?q=honey").text)
"""
    location, found = run(programs / "python", "-c", script, **options).split()
    assert (Path(location).is_relative_to(tmp_path), found) == (True, "True")


def test_without_any_extra_the_main_job_is_quiet_and_each_extra_is_asked_for_by_name(sitebee, website):
    absent = ["playwright", "scrapy_playwright", "opensearchpy", "psycopg", "mcp"]
    blocker = sitebee.write({"sitecustomize.py": f"import sys; sys.modules.update(dict.fromkeys({absent}))"}, "blocker")
    sitebee.env["PYTHONPATH"] = os.pathsep.join([str(blocker), *filter(None, [os.environ.get("PYTHONPATH")])])
    site = website({"/": page("Home", "honey")})
    assert sitebee.run("crawl", site.url).endswith("Skipped: 0\nFailed: 0\n")
    assert "1 result" in sitebee.run("search", "honey")
    assert "`render` extra" in sitebee.run("crawl", site.url, "--render", succeeds=False)
    assert "extra" in sitebee.run("mcp", succeeds=False)
    for variable, scheme in (("SITEBEE_OPENSEARCH_URL", "http"), ("SITEBEE_DATABASE_URL", "postgresql")):
        assert "`cluster` extra" in sitebee.run("rebuild", env={variable: f"{scheme}://{site.host}/"}, succeeds=False)
