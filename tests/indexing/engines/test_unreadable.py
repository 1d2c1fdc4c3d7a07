"""An index that cannot be read is never searched, and neither is an earlier state of it."""

import os
import shutil
import stat
import time
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import pytest

from sitebee import IndexUnavailable, Searcher
from sitebee.indexing.engines import FORMAT
from sitebee.indexing.engines.whoosh.reader import WhooshReader
from tests.conftest import Sitebee
from tests.indexing.engines.test_upgrading import set_format
from tests.search.pages import bodies
from tests.sitebee.web.server import Server

NOBODY = 65534
IS_ROOT = os.geteuid() == 0


@pytest.fixture
def sitebee():
    """In a folder that another user can enter, which pytest's own is not."""
    with TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Sitebee(Path(folder))


@contextmanager
def forbidden(paths, mode=0):
    """Modes do not bind root, who becomes another user meanwhile."""
    modes = {path: path.stat().st_mode for path in paths}
    for path in modes:
        path.chmod(mode)
    os.seteuid(NOBODY if IS_ROOT else os.geteuid())
    try:
        yield
    finally:
        os.seteuid(os.getuid())
        for path, old in modes.items():
            path.chmod(old)


@pytest.mark.parametrize("pattern", ["data", "data/index", "data/index/manifest", "data/index/*.pst"])
def test_a_commit_that_may_not_be_read_is_a_503_until_it_may(sitebee, caplog, pattern):
    sitebee.index(bodies(p1="secret"))
    server, paths = Server(sitebee.data), ("healthz", "api/search?q=secret", "")
    try:
        assert [server.get(path).status_code for path in (*paths, "nowhere")] == [200, 200, 200, 404]
        sitebee.index(bodies(p1="withdrawn"))
        with forbidden(sitebee.folder.glob(pattern)):
            assert [server.get(path).status_code for path in paths] == [503] * 3
        assert "Permission denied" in caplog.text
        assert [server.get(f"api/search?q={word}").json()["total"] for word in ("secret", "withdrawn")] == [0, 1]
    finally:
        server.stop()


def test_a_deleted_index_stops_answering_once_a_page_has_changed(sitebee):
    sitebee.index(bodies(p1="secret"))
    with Searcher(sitebee.data) as searcher:
        assert searcher.search("secret").total == 1
        sitebee.index(bodies(p1="withdrawn"))
        shutil.rmtree(sitebee.data / "index")
        with pytest.raises(IndexUnavailable, match="no index"):
            searcher.search("secret")


@pytest.mark.parametrize(("is_emptied", "mode"), [(False, 0o640), (True, 0o644)])
def test_new_files_take_after_those_they_replace_or_their_folder_whatever_the_umask(sitebee, is_emptied, mode):
    sitebee.index(bodies(p1="zebra"))
    folder, owner = sitebee.data / "index", (NOBODY, NOBODY) if IS_ROOT else (os.geteuid(), os.getegid())
    folder.chmod(0o755)
    os.chown(folder, *owner)
    for path in list(folder.iterdir()):
        path.unlink() if is_emptied else path.chmod(0o640)
    sitebee.run("rebuild", umask=0o077)
    statuses = [path.stat() for path in folder.iterdir()]
    assert {(stat.S_IMODE(s.st_mode), s.st_uid, s.st_gid) for s in statuses} == {(mode, *owner)}


@pytest.mark.parametrize("pattern", ["*.trm", "*.pst", "*.fwd"])
def test_a_file_cut_short_between_two_searches_raises_until_it_is_restored(sitebee, pattern):
    sitebee.index(bodies(p1="zebra " + " ".join(f"word{n}" for n in range(2000))))
    path = next((sitebee.data / "index").glob(pattern))
    whole = path.read_bytes()
    with Searcher(sitebee.data) as searcher:
        for size in (0, 10, len(whole) // 2, len(whole) - 5):
            assert searcher.search("zebra").total == 1
            os.truncate(path, size)
            with pytest.raises(IndexUnavailable, match=f"{path.name} has {size:,} bytes"):
                searcher.search("zebra")
            path.write_bytes(whole)


def test_serve_outlives_a_truncated_file_and_says_which_it_is(sitebee):
    sitebee.index(bodies(p1="zebra"))
    path = next((sitebee.data / "index").glob("*.pst"))
    with sitebee.start("serve", "--port", 0) as process:
        try:
            url = process.stdout.readline().split()[1]

            def statuses():
                return {httpx.get(url + route, timeout=30).status_code for route in ("?q=zebra", "healthz")}

            assert statuses() == {200}
            os.truncate(path, 0)
            assert statuses() == {503}
            sitebee.index({})
            assert statuses() == {200}
        finally:
            process.terminate()
        assert path.name in process.communicate()[1]


def test_a_snapshot_that_has_expired_is_made_again_from_the_same_segments(sitebee):
    sitebee.index(bodies(p1="zebra"))
    reader = WhooshReader(sitebee.data / "index", public_only=True)
    first = reader.snapshot()
    first.valid_until = time.time() + 3600
    assert reader.snapshot() is first
    first.valid_until = time.time() - 1
    second = reader.snapshot()
    assert second is not first and second.segments == first.segments and reader.snapshot() is second


def test_an_older_index_that_may_not_be_written_names_the_command_to_run(sitebee):
    import_module("sitebee.search.upgrading")  # another user may be unable to
    sitebee.index(bodies(p1="zebra"))
    set_format(sitebee, FORMAT - 1)
    with Searcher(sitebee.data) as searcher:
        with forbidden([sitebee.data / "index"], 0o555), pytest.raises(IndexUnavailable, match="Run `sitebee rebuild`"):
            searcher.search("zebra")
        assert searcher.search("zebra").total == 1
