"""A view that is empty for most pages may be the only way to content for some."""

from tests.crawler.sources.web.test_shapes import NOINDEX, prose, word
from tests.website import page


def test_a_view_that_has_led_to_content_is_given_more_tries(sitebee, website):
    urls = [f"/doc?id={number}" for number in range(25)]
    manuals = {f"/manual/{word(number)}": page(prose(-number, 2), prose(-number)) for number in range(20, 25)}
    pages = {"/": page("Home", "welcome", urls)}
    for number, url in enumerate(urls):
        own = [manual for manual in manuals if manual == f"/manual/{word(number)}"]
        pages[url] = page(word(number), prose(f"doc {number}"), [f"{url}&view=files"])
        pages[f"{url}&view=files"] = page("Files", "attached", own, NOINDEX)
    site = website(pages | manuals)
    sitebee.run("crawl", site.url)
    assert set(manuals) <= set(site.paths)
