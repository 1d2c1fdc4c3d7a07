"""A crawl in somebody else's process leaves that process as it was."""

from tests.website import page

SCRIPT = """import gc, sys, sitebee
before = gc.get_threshold(), gc.get_freeze_count()
assert sitebee.crawl(sys.argv[1], subprocess=False).ok
assert (gc.get_threshold(), gc.get_freeze_count()) == before"""


def test_garbage_collection_is_left_alone(crawls):
    crawls.run("-c", SCRIPT, crawls.serve("site", {"/": page("Home", "front")}).url, program="python")
    assert crawls.found("front") == [""]
