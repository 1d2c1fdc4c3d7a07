import pytest

from sitebee.web.admin import submissions
from tests.sitebee.web.server import TOKEN

# No test may reach the internet, so one loopback address stands in for a public one.
STAND_IN = "127.0.0.2"
RECRAWL = f"""
import sys, sitebee.indexing.urls.ip_ranges
sitebee.indexing.urls.ip_ranges.is_public = lambda address: address == "{STAND_IN}"
from sitebee.cli import main
sys.exit(main(["recrawl"]))
"""


@pytest.fixture
def recrawl(sitebee, monkeypatch):
    monkeypatch.setattr(submissions, "is_public", lambda address: address == STAND_IN)
    return lambda: sitebee.run("-c", RECRAWL, program="python", succeeds=None)


@pytest.fixture
def owner(handbook, serve):
    """A server whose client is signed in."""
    server = serve(admin_token=TOKEN)
    server.post("admin", token=TOKEN)
    return server
