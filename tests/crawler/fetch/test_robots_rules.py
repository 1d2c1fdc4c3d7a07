import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitebee.crawler.fetch.robots import MAX_ROBOTS_BYTES, Robots
from sitebee.crawler.fetch.throttle import retry_after
from sitebee.indexing.urls.identity import normalize

ALL = "User-agent: *\n"


@pytest.mark.parametrize(
    ("rules", "path", "allowed"),
    [
        ("", "/a", True),
        (ALL + "Disallow:", "/a", True),
        ("Disallow: /", "/a", True),
        (ALL + "Disallow: /a # comment", "/ab", False),
        (ALL + "Disallow: /a", "/A", True),
        (ALL + "Disallow: /a\nAllow: /a/b", "/a/b/c", True),
        (ALL + "Disallow: /a\nAllow: /a", "/a", True),
        (ALL + "Disallow: /*.pdf$", "/x/a.pdf", False),
        (ALL + "Disallow: /*.pdf$", "/a.pdf?v=1", True),
        (ALL + "Disallow: /*?sort=", "/a?sort=up", False),
        (ALL + "Disallow: /ツ", "/%e3%83%84", False),
        (ALL + "Disallow: /%62", "/b", False),
        ("User-agent: site\nDisallow: /", "/a", True),
        ("User-agent: sitebee-images\nDisallow: /", "/a", True),
        ("USER-AGENT: SiteBee/0.1\rDISALLOW: /", "/a", False),
        (ALL + "Disallow: /\n\nUser-agent: sitebee\nDisallow:", "/a", True),
        ("User-agent: sitebee\nUser-agent: other\n\nSitemap: /s\nDisallow: /", "/a", False),
        ("User-agent: sitebee\nDisallow: /x\n" + ALL + "Allow: /\nUser-agent: sitebee\nDisallow: /a", "/a", False),
        ("\ufeff" + ALL + "Disallow: /", "/a", False),
        ((ALL + "Disallow: /").encode("utf-16"), "/a", False),
        (b"User-agent: *\nDisallow: /\xff\xe0", "/%FF%E0", False),
    ],
)
def test_rules_match_as_rfc_9309_says(rules, path, allowed):
    robots = Robots(rules.encode() if isinstance(rules, str) else rules)
    assert (robots.refusal(normalize(f"http://site.test{path}")) is None) == allowed


@pytest.mark.parametrize(
    ("value", "seconds"), [("2", 2), ("0.5", 0.5), ("1,5", 1.5), ("10s", 10), ("-1", 0), ("nan", 0)]
)
def test_crawl_delay_is_read_from_our_own_group(value, seconds):
    assert Robots(f"{ALL}Crawl-delay: 99\nUser-agent: sitebee\nCrawl-delay: {value}".encode()).crawl_delay == seconds


@pytest.mark.parametrize("newline", ["\n", "\r"])
def test_an_oversized_file_is_obeyed_up_to_its_last_whole_line(newline):
    start = f"{ALL}Disallow: /a\n".ljust(MAX_ROBOTS_BYTES - len("\nAllow: /a"), "#") + "\nAllow: /a/only-this"
    assert Robots(start.replace("\n", newline).encode()).refusal("http://site.test/a") == "Disallow: /a"


@given(st.lists(st.sampled_from([b"User-agent:", b"Disallow:", b"Allow:", b"Crawl-delay:", b"*", b"\n"]) | st.binary()))
def test_junk_after_a_group_never_raises_or_shortens_its_delay(pieces):
    robots = Robots(b"User-agent: sitebee\nCrawl-delay: 3\nUser-agent: x\n" + b"".join(pieces))
    assert robots.crawl_delay == 3
    assert robots.refusal("http://site.test/") is None


@pytest.mark.parametrize(
    ("value", "seconds"), [("7", 7), ("Thu, 01 Jan 2015 00:01:00 GMT", 60), ("-5", 0), ("nan", 0), ("soon", 0), ("", 0)]
)
def test_retry_after_is_seconds_or_a_date_by_the_servers_clock(value, seconds):
    assert retry_after(value, "Thu, 01 Jan 2015 00:00:00 GMT") == seconds
