"""After an upgrade that changes extraction, every site is read again at once."""

import time

import pytest

from tests.website import Reply
from tests.zoo import wait_until, zoo, zoo_files


def as_if_an_older_release_had_read_it(sitebee):
    sitebee.sql("UPDATE counters SET extraction_version = extraction_version - 1")
    sitebee.sql("UPDATE pages SET rules_hash = rules_hash + 1")


@pytest.mark.parametrize("watch", [False, True], ids=["recrawl", "watch"])
def test_every_page_of_a_crawl_and_a_folder_is_read_again_once(sitebee, website, watch):
    site = website(zoo())
    sitebee.run("crawl", site.url)
    sitebee.index(zoo_files())
    site.log.clear()
    as_if_an_older_release_had_read_it(sitebee)
    sitebee.sql("UPDATE pages SET title = 'Old', digest = id")
    if watch:
        with sitebee.start("recrawl", "--watch") as process:
            try:
                wait_until(lambda: sitebee.count("runs") == 4)
            finally:
                process.terminate()
    else:
        sitebee.run("recrawl")
    assert sitebee.sql("SELECT url FROM pages WHERE title = 'Old' AND size > 0") == []
    assert sorted(asked.path for asked in site.log if asked.status == 200) == sorted(zoo())
    assert "Nothing is due" in sitebee.run("recrawl")


def test_a_failing_site_is_tried_once_and_a_wait_that_a_site_asked_for_holds(sitebee, website):
    failing, waiting = website(zoo()), website(zoo())
    sitebee.run("crawl", failing.url, waiting.url)
    failing.pages, failing.fallback = {}, Reply(status=403)
    later = time.time() + 3600
    sitebee.sql("UPDATE sites SET not_before = ? WHERE url = ?", later, waiting.url)
    as_if_an_older_release_had_read_it(sitebee)
    waiting.log.clear()
    sitebee.run("recrawl", succeeds=False)
    assert "Nothing is due" in sitebee.run("recrawl", succeeds=None)
    assert waiting.log == [] and sitebee.sql("SELECT due_at FROM sites WHERE url = ?", waiting.url) == [(later,)]
