"""Where common programs keep their own lists of changes, and which of their sitemaps tell nothing, as data."""

import re
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple


class OwnList(NamedTuple):
    path: str  # after the program's root
    query: str
    since: str = ""  # the parameter that leaves out earlier changes
    is_whole: bool = False  # it names every page, as a sitemap does

    def url(self, root: str) -> str:
        return f"{root}{self.path}{'&' if '?' in root else '?'}{self.query}"


class Publisher(NamedTuple):
    """A program that keeps such lists."""

    relation: str  # of the link by which a page, or its headers, give the program away
    link: str  # a pattern for that link, whose group is the root
    lists: tuple[OwnList, ...]
    generator: str = ""  # for a link that other programs have too
    index_misses_deletions: bool = False  # its sitemap index dates a sitemap by the latest edit of the pages in it


POSTS_AT_ONCE = 100  # the most that WordPress gives
_LATEST_POSTS = f"orderby=modified&per_page={POSTS_AT_ONCE}&_fields=link,modified_gmt"
_RECENT_CHANGES = (
    "action=query&list=recentchanges&rctype=edit%7Cnew%7Clog&rcprop=title%7Ctimestamp%7Cloginfo&rclimit=500"
    "&meta=siteinfo&format=json"
)
# By default DokuWiki's feed has 20 entries, and leaves out minor edits. Its log holds about a week.
DOKUWIKI_EDITS = "content=abstract&linkto=current&minor=1&num=10000&view=pages"
# A change of permissions is not logged. It shows in a search for the pages that lack a word.
_DOKUWIKI_PAGES = "content=abstract&linkto=current&mode=search&q=-sitebeenosuchword"
PUBLISHERS = {
    "WordPress": Publisher(
        "https://api.w.org/",
        "(.+/)",
        tuple(OwnList(f"wp/v2/{kind}", _LATEST_POSTS, "modified_after") for kind in ("posts", "pages")),
        index_misses_deletions=True,
    ),
    "MediaWiki": Publisher("edituri", r"(.*/api\.php)\?action=rsd", (OwnList("", _RECENT_CHANGES, "rcend"),)),
    "DokuWiki": Publisher(
        "alternate",
        r"(.*/feed\.php)",
        (OwnList("", DOKUWIKI_EDITS), OwnList("", _DOKUWIKI_PAGES, is_whole=True)),
        generator="DokuWiki",
    ),
}
# Sitemaps of tags, users and talk, whose pages change only because others do.
IDLE_SITEMAP = re.compile(
    r"sitemap[-=](?:taxonomies|users)\b"  # WordPress
    r"|/(?:category|post_tag|author|product_cat|product_tag)-sitemap\d*\.xml"  # Yoast and Rank Math
    r"|/sitemap[-_](?:tags|authors|users)(?:[-_]?\d+)?\.xml"  # Ghost and others
    r"|-NS_(?:1|2|3|10|14)-\d+\.xml"  # MediaWiki
)


def programs_behind(
    links: Iterable[tuple[Collection[str], str]], resolve: Callable[[str], str | None], generator: str = ""
) -> dict[str, str]:
    """Programs' names by their roots. Each link comes after its relations."""
    return {
        root: name
        for relations, href in links
        for name, program in PUBLISHERS.items()
        if program.relation in relations and program.generator in generator
        if (found := re.fullmatch(program.link, href)) and (root := resolve(found[1]))
    }
