"""The time of a build or a deploy is not a page's date."""

from tests.website import Reply, page, raw

SPHINX = '<script src="_static/documentation_options.js?v=1"></script>'


def served(html, day=5, second=0):
    return Reply(html, headers={"Last-Modified": f"Tue, {day:02} Mar 2024 10:00:{second:02} GMT"})


def dates(sitebee, site):
    return {hit.title: hit.date for hit in sitebee.search("honey", site=site.host, limit=50).hits}


def test_a_generator_is_known_without_its_meta_tag(sitebee, website):
    stamp = "<time datetime=2024-03-09>then</time>"
    pages = {
        "sphinx": page("sphinx", f"honey one</p><footer>Last updated on {stamp}</footer>", head=SPHINX),
        "mdbook": page("mdbook", "honey two", head="<!-- Book generated using mdBook -->"),
        "stamped": page(
            "stamped", f"honey three</p><footer>Built on {stamp}</footer>", head="<link href=/_astro/a.css>"
        ),
        "dated": page("dated", f"honey four</p><p>Updated {stamp}", head=SPHINX),
        "handmade": page("handmade", "honey, and a word on _static/doctools.js"),
    }
    replies = {f"/{name}": served(html, day) for day, (name, html) in enumerate(pages.items(), 1)}
    sitebee.run("crawl", (site := website(replies | {"/": page("Home", links=list(replies))})).url)
    assert dates(sitebee, site) == dict.fromkeys(pages, "") | {"dated": "2024-03-09", "handmade": "2024-03-05"}


def test_a_time_that_most_pages_share_is_that_of_a_deploy(sitebee, website):
    pages = {f"/{n}": served(page(f"Page {n}", f"honey word{n}x"), second=n) for n in range(6)}
    pages["/own"] = served(page("Own", "honey today", head="<meta name=date content=2024-03-05>"))
    pages["/old"] = served(page("Old", "honey of old"), day=1)
    site = website(pages | {"/": page("Home", links=list(pages))})
    expected = {f"Page {n}": "" for n in range(6)} | {"Own": "2024-03-05", "Old": "2024-03-01"}
    sitebee.run("crawl", site.url)
    assert dates(sitebee, site) == expected
    site.pages["/0"] = served(page("Page 0", "honey word0x, edited"), day=20)
    sitebee.run("crawl", site.url)
    assert dates(sitebee, site) == expected | {"Page 0": "2024-03-20"}


def test_the_time_of_the_request_is_no_date(sitebee, website):
    now = b"Tue, 05 Mar 2024 10:00:00 GMT"
    head = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nDate: %s\r\nLast-Modified: %s\r\n\r\n" % (now, now)
    sitebee.run("crawl", (site := website({"/": raw(head + page("Fresh", "honey").encode())})).url)
    assert dates(sitebee, site) == {"Fresh": ""}
