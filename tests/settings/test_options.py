import pytest

from sitebee.settings import SitebeeError
from sitebee.settings.options import load_options


def test_a_flag_beats_a_variable_which_beats_the_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sitebee.toml").write_text("\ufeffdelay = 2\nconnections = 2\nworkers = 2\n", "utf-8")
    monkeypatch.setenv("SITEBEE_CONNECTIONS", "3")
    monkeypatch.setenv("SITEBEE_WORKERS", "3")
    options = load_options(workers=4, delay=None)
    assert (options.timeout, options.delay, options.connections, options.workers) == (30, 2, 3, 4)


def test_the_data_folder_in_a_config_file_is_relative_to_that_file(tmp_path, monkeypatch):
    (tmp_path / "other.toml").write_text('data = "state"')
    monkeypatch.setenv("SITEBEE_CONFIG", str(tmp_path / "other.toml"))
    assert load_options().data_dir == tmp_path / "state"


@pytest.mark.parametrize(("line", "named"), [("dealy = 1", "dealy"), ("delay = -1", "delay"), ("delay = ", "line 1")])
def test_a_bad_config_file_names_the_mistake(tmp_path, monkeypatch, line, named):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sitebee.toml").write_text(f"{line}\n")
    with pytest.raises(SitebeeError, match=named):
        load_options()


def test_a_bad_variable_is_a_plain_error_from_either_command(sitebee):
    bad = {"env": {"SITEBEE_DELAY": "soon"}, "succeeds": False}
    assert "delay" in sitebee.run("search", "word", **bad)
    assert "delay" in sitebee.scrapy(**bad)


def test_a_query_may_be_a_flag_or_exclude_a_version(sitebee):
    sitebee.index({"a.html": "<p>Release v6.2.8 adds --wait.</p>", "b.html": "<p>Release v6.3.0.</p>"})
    assert "a.html" in sitebee.run("search", "--wait")
    assert "unrecognized" in sitebee.run("search", "release", "--limt", succeeds=False)
    assert sitebee.found("release -6.2.8") == ["b.html"]
