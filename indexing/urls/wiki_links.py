"""The entries of a wiki's feed link to diffs or revisions. They mean the page."""

import re

from sitebee.indexing.urls.identity import normalize, split_origin

# DokuWiki numbers a revision by its time. Its `rss_linkto` chooses between the diff, the history and the revision.
_DOKUWIKI_VIEW = re.compile(r"rev=\d{9,10}|do=(?:diff|revisions)")
_MEDIAWIKI_VIEW = re.compile(r"(?:diff|oldid|curid)=\w*")
_FIRST_FOLDER = re.compile(r"/(?:[^/?]+/)?")


def pages_meant(entries: dict[str, float], front_page: str = "") -> dict[str, float]:
    """Each page, with the time of its latest entry."""
    pages: dict[str, float] = {}
    for link, moment in entries.items():
        url = page_meant(link, front_page) if "?" in link else link
        pages[url] = max(moment, pages.get(url, moment))
    return pages


def page_meant(link: str, front_page: str = "") -> str:
    """Any other link comes back as it is.

    MediaWiki's diffs have one form of URL, whichever its pages have. The URL of its `front_page` shows that.
    """
    url, _, query = link.partition("?")
    parameters = query.split("&")
    if any(each.startswith("rev=") and _DOKUWIKI_VIEW.fullmatch(each) for each in parameters):
        rest = [each for each in parameters if not _DOKUWIKI_VIEW.fullmatch(each)]
        if all(each.startswith("id=") for each in rest):
            return f"{url}?{'&'.join(rest)}" if rest else url
    rest = [each for each in parameters if not _MEDIAWIKI_VIEW.fullmatch(each)]
    if len(parameters) > len(rest) == 1 and rest[0].startswith("title=") and url.endswith("/index.php"):
        return normalize(_article_path(url, front_page) + rest[0].removeprefix("title=")) or link
    return link


def _article_path(script: str, front_page: str) -> str:
    """What stands before a title."""
    if front_page.startswith(f"{script}/"):
        return f"{script}/"
    origin, path = split_origin(front_page or script)
    if "?" in path or path.endswith(("/", "/index.php")) or not (folder := _FIRST_FOLDER.match(path)):
        return f"{script}?title="
    return origin + folder[0]
