import pytest

from sitebee import Searcher


@pytest.fixture
def quick(tmp_path):
    """Options for any call."""
    return {"data": tmp_path / "data", "delay": 0, "workers": 1}


@pytest.fixture
def found(quick):
    def search(query, **options):
        with Searcher(quick["data"], **options) as searcher:
            return searcher.search(query, limit=1000).hits

    return search
