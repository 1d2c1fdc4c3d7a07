from itertools import pairwise

from tests.website import page
from tests.zoo import zoo


def test_a_refresh_takes_turns_with_a_run_through_the_database(sitebee, use, website):
    use("postgres")
    site = website(zoo())
    sitebee.run("crawl", site.url)
    site.log.clear()
    site.pages["/new"] = page("New", "quince")
    polite = {"SITEBEE_DELAY": "0.3"}
    with sitebee.start("recrawl", "--all", env=polite) as run:
        sitebee.run("refresh", f"{site.url}new", env=polite)
        assert run.wait() == 0
    assert min(later.at - earlier.at for earlier, later in pairwise(site.log)) > 0.25
    assert not (sitebee.data / "locks" / "host-turns").read_bytes()
    assert sitebee.found("quince") == ["new"]
