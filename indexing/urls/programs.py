"""The URLs that common programs give to their tools and views, as data.

They only save a crawl the tries by which it would learn the same. A list is here only if a sitemap can stand in for it.
"""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote

from sitebee.indexing.urls.identity import split_origin

_START = 30_000  # bytes of a page in which a program shows itself


class Program(NamedTuple):
    sign: bytes  # in the markup of its pages, and never in a text about it
    tools: dict[str, str]  # what they are, and a pattern for their unescaped path and query
    archives: str = ""  # lists that only repeat its sitemap, beside its main list, which is followed to its end


def _generator(name: str) -> bytes:
    return rf"""<meta name=["']?[Gg]enerator["']? content=["']{name}""".encode()


PROGRAMS = {
    "MediaWiki": Program(
        _generator("MediaWiki"),
        {
            "actions": r"[?&]title=.*&(?:ve)?action=(?!view\b)",
            "revisions": r"[?&](?:oldid|diff)=",
            "other forms of a page": r"[?&](?:printable|redirect|useskin|mobileaction|returnto)=",
            "special pages": r"[/=]Special:(?!AllPages|Categories|PrefixIndex|RecentChanges(?!L)|NewPages|MyLanguage)",
        },
    ),
    "DokuWiki": Program(
        _generator("DokuWiki"),
        {
            "actions": (
                r"[?&]do=(?:edit|source|revisions|diff|backlink|media|login|register|resendpwd|profile|search|export_\w+)\b"
                r"|/_export/"
            ),
            "revisions": r"[?&](?:rev|at)=\d",
            "pages about an image": r"/lib/exe/detail\.php|/_detail/",
            "feeds of a namespace": r"/feed\.php\?.*\bns=",
        },
    ),
    "WordPress": Program(
        _generator("WordPress")
        + rb"""|<link rel=["']https://api\.w\.org/|<link [^<>]{0,200}/wp-(?:content|includes)/""",
        {
            "tools": r"/wp-(?:login\.php|admin/|json/)|/xmlrpc\.php|[?&](?:rest_route|add-to-cart)=",
            "forms of a post": r"[?&](?:replytocom|share|like_comment)=|[?&]embed=true|/[^/]+/trackback/$",
            "feeds of comments and archives": (
                r"/(?:comments|(?:category|tag|author|\d{4})/.+)/feed/(?:atom/)?$"
                r"|\?feed=(?:comments-|\w+&(?:p|page_id|attachment_id|cat|tag|author)=)"
            ),
        },
        r"/(?:category|tag|author)/.+/page/\d+/$|/(?:19|20)\d\d/(?:\d\d/){1,2}(?:page/\d+/)?$"
        r"|/\?(?:paged=\d+&)?m=\d+|/\?(?=.*\bpaged=)(?=.*\b(?:cat|tag|author)=)",
    ),
    "Drupal": Program(
        _generator("Drupal") + rb'|<script type="application/json" data-drupal-selector=',
        {
            "tools": r"/user/(?:login|logout|register|password)\b|/comment/reply/|/node/add\b|[?&]destination=",
            "forms of a page": r"/node/\d+/(?:edit|delete|revisions)\b",
        },
    ),
    "Joomla": Program(
        _generator("Joomla") + rb"""|<script [^<>]{0,100}class=["']joomla-script-options""",
        {
            "tools": r"[?&]option=com_(?:users|mailto)\b|/component/(?:users|mailto)/|[?&]task=\w+\.(?:edit|add)\b",
            "forms of a page": r"[?&](?:print=1|tmpl=component)\b",
        },
    ),
    "Discourse": Program(
        _generator("Discourse"),
        {
            "tools": r"^/(?:login|signup|search|badges|my|session|u)(?:[/?]|$)",
            "forms of a topic": r"/t/[^/]+/\d+(?:/\d+|/print|\.rss)$|^/raw/\d",
        },
    ),
    "phpBB": Program(
        rb"""<body id=["']phpbb["']""",
        {
            "tools": r"/(?:posting|ucp|mcp|memberlist|search|report|viewonline|cron)\.php",
            "forms of a topic": r"/view(?:topic|forum)\.php\?(?:.*&)?(?:view|sk|sd|hilit|watch|bookmark|mark)=",
        },
    ),
    "Confluence": Program(
        rb"""<meta (?:id|name)=["']confluence-(?:base-url|request-time)|<body [^<>]{0,100}id=["']com-atlassian-conf""",
        {
            "tools": r"/(?:login|signup|dosearchsite|(?:edit|create|copy)page|viewinfo|viewpagesrc)\.action",
            "revisions": r"/(?:viewpreviousversions|diffpages\w*)\.action|[?&]pageVersion=",
            "exports": r"/exportword\?|/pdfpageexport\.action|[?&](?:showComments|focusedCommentId|replyToComment)=",
        },
    ),
    "Shopify": Program(
        rb"""<meta (?:id|name)=["']shopify-(?:digital-wallet|checkout-api-token)""",
        {
            "tools": r"^/(?:cart|checkouts?|account|search)(?:[/?]|$)",
            "forms of a product": r"[?&]variant=\d|\.oembed\b",
            "sorted and filtered collections": r"[?&](?:sort_by|filter\.[\w.]+)=",
        },
    ),
}

# Where a program keeps its sitemap when no robots.txt can name it, from the site's front page.
SITEMAPS = {"WordPress": "?sitemap=index"}


def program_of(markup: bytes) -> str:
    """The program that made a page, if it is one of these."""
    return next((name for name, program in PROGRAMS.items() if re.search(program.sign, markup[:_START])), "")


def tool_at(url: str, programs: Iterable[str], *, has_sitemap: bool = False) -> str:
    """What a URL is to one of these programs, such as "MediaWiki's revisions". Empty if it may be a page."""
    for name in filter(PROGRAMS.__contains__, programs):
        program, target = PROGRAMS[name], unquote(split_origin(url)[1])
        if found := _tools(name).search(target):
            return f"{name}'s {list(program.tools)[(found.lastindex or 1) - 1]}"
        if has_sitemap and program.archives and re.search(program.archives, target):
            return f"{name}'s archives, whose posts its sitemap lists"
    return ""


@cache
def _tools(name: str) -> re.Pattern[str]:
    return re.compile("|".join(f"({pattern})" for pattern in PROGRAMS[name].tools.values()))
