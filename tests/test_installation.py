"""Installed away from the checkout, sitebee does its main job."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.conftest import ROOT, require
from tests.website import page

SOURCES = ["crawler", "indexing", "search", "settings", "pyproject.toml", "README.md", "LICENSE"]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def copy_sources(target):
    target.mkdir()
    for name in SOURCES:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, target / name)
    return target


def wheel(folder):
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, copy_sources(folder / "source"))
    return next(folder.glob("*.whl"))


def git_url(folder):
    require(shutil.which("git"), "git")
    source = copy_sources(folder / "source")
    identity = ["-c", "user.name=Test", "-c", "user.email=test@docs.test", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "Everything"]):
        run("git", *command, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("distribution", [wheel, git_url])
def test_an_installed_copy_crawls_searches_and_serves(distribution, tmp_path, website):
    venv.create(tmp_path / "env", symlinks=True)
    programs = tmp_path / "env" / "bin"
    # Dependencies are borrowed rather than downloaded. A path given so brings no editable install with it.
    [libraries] = (tmp_path / "env").glob("lib/*/site-packages")
    (libraries / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    run(programs / "python", "-m", "pip", "install", *offline, distribution(tmp_path))
    shutil.rmtree(tmp_path / "source")

    (elsewhere := tmp_path / "elsewhere").mkdir()
    (elsewhere / "settings.py").write_text("raise SystemExit('a file of the user was imported')")
    options = {"cwd": elsewhere, "env": os.environ | {"SITEBEE_DELAY": "0"}}
    site = website({"/": page("Home", "welcome", ["/bees"]), "/bees": page("蜜蜂", "Bees make honey.")})
    run(programs / "sitebee", "crawl", site.url, **options)
    assert f"{site.url}bees" in run(programs / "sitebee", "search", "honey", **options)
    script = """
import sitebee.web, starlette.testclient
from sitebee.indexing.store.database import Store, upgrade
with search.Searcher().store.write() as db:
    upgrade(db)
with starlette.testclient.TestClient(sitebee.web.create_app()) as client:
    print(search.__file__, "Bees make" in client.get("/?q=honey").text)
"""
    location, found = run(programs / "python", "-P", "-c", script, **options).split()
    assert (Path(location).is_relative_to(libraries), found) == (True, "True")


def test_without_any_extra_the_main_job_is_quiet_and_each_extra_is_asked_for_by_name(sitebee, website):
    absent = ["playwright", "scrapy_playwright", "opensearchpy", "psycopg", "mcp"]
    blocker = sitebee.write({"sitecustomize.py": f"import sys; sys.modules.update(dict.fromkeys({absent}))"}, "blocker")
    sitebee.env["PYTHONPATH"] = str(blocker)
    site = website({"/": page("Home", "honey")})
    assert sitebee.run("crawl", site.url).endswith("Skipped: 0\nFailed: 0\n")
    assert "1 result" in sitebee.run("search", "honey")
    assert "`render` extra" in sitebee.run("crawl", site.url, "--render", succeeds=False)
    assert "extra" in sitebee.run("mcp", succeeds=False)
    for variable, scheme in (("SITEBEE_OPENSEARCH_URL", "http"), ("SITEBEE_DATABASE_URL", "postgresql")):
        assert "`cluster` extra" in sitebee.run("rebuild", env={variable: f"{scheme}://{site.host}/"}, succeeds=False)
