"""These tests are the contract that every engine keeps."""

import pytest


@pytest.fixture(autouse=True, params=["whoosh+sqlite", "opensearch+postgres"])
def backend(request, use):
    use(request.param)
    return request.param
