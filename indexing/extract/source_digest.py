"""A hash of what a page is read from, by which a page that has been read before is known without a parse.

It passes over what a build changes in every page and what extraction does not keep: stamps and the hashes of assets.
Those stand near the ends of a page, and looking for them all through it would take ten times as long as the hash.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from xxhash import xxh3_64, xxh3_64_intdigest

from sitebee.indexing.extract.source import Rules

_HALF = 32  # bits
_LONGEST_HEAD, _TAIL = 32_768, 2048  # bytes
_TRAILER = 1024  # after the head, for what opens the body
_STAMP_METAS = rb"(?:build|built|deploy|generated|commit|revision|csrf|csp-nonce)[\w:.-]*+"
# The last two kinds are only stepped over, since a comment inside them is text.
_MARKUP = re.compile(
    rb"""<(?:
        !--(?P<comment>[^<>\d]*+\d[^<>]*+)(?<=--)>
      | (?P<asset>script\s[^<>]*+|link\s(?=[^<>]*?rel=["']?(?:stylesheet|(?:module)?preload|prefetch|icon))[^<>]*+)>
      | meta\s(?=[^<>]*?(?:name|property)=["']?%b["'\s/>])(?P<meta>[^<>]*+)>
      | (?P<shown>(?:title|textarea|xmp|plaintext)[\s>][^<]*+(?:<(?!/(?:title|textarea|xmp))[^<]*+)*+)
      | meta\s(?:[^<>"]++|"[^"]*+")*+>
    )"""
    % _STAMP_METAS,
    re.VERBOSE,
)
_ASSET_NAMES = re.compile(rb"""\s(?:src|href|integrity|nonce)=(?:"[^"]*+"|'[^']*+'|[^\s"']*+)""")
_JAVADOC, _JAVADOC_DAY = b'"generator" content="javadoc', re.compile(rb'(<meta name="dc.created" content=")[\d-]++')
# A page's last footer is chrome, unless it stands in the content or holds some of it, or a date of the page's own.
_FOOTER = re.compile(
    rb"<footer[\s>](?![^>]*(?:note|-body))(?:[^<]++|<(?!/?footer|time|main|article|h1|li\sid))*+</footer>"
)
_INSIDE_CONTENT = re.compile(rb"</(?:article|main|section|blockquote|figure)|note|data-\w+-(?:body|filter|meta)")
_BUILD_LINE = re.compile(
    rb"\b(?:[Bb]uil[dt]|[Gg]enerated|[Dd]eployed)\b(?:(?![Uu]pdated|[Ee]dited|[Mm]odified)[^<>]){0,120}+(?=<)"
)


def source_digest(body: bytes, rules: Rules, *, is_html: bool, headers: object = None, known: int = 0) -> int:
    """Never zero. It is `known` if that is the digest of the same source, but perhaps for its stamps.

    Its upper half is of the very bytes, and settles most cases sooner than the stamps can be found.
    """
    seed = xxh3_64_intdigest(ascii(headers).encode())
    exact = (xxh3_64_intdigest(body, seed) >> _HALF) - 2 ** (_HALF - 1)  # signed, to fit a database integer
    if known and exact == known >> _HALF:
        return known
    # An owner's selector can pick out anything.
    parts = _without_stamps(body, keeps_footer=bool(rules.keep)) if is_html and not rules.fields else (body,)
    digest = xxh3_64(seed=seed)
    for part in parts:
        digest.update(part)
    unstamped = digest.intdigest() >> _HALF or 1
    return known if unstamped == known % 2**_HALF else exact << _HALF | unstamped


def _without_stamps(body: bytes, *, keeps_footer: bool) -> Iterator[bytes | memoryview]:
    start = _tag_start(body, max(body.find(b"</head>", 0, _LONGEST_HEAD), 0) + _TRAILER)
    end = _tag_start(body, max(len(body) - _TAIL, start))
    # Where the ends are cut off depends on the length of their stamps, so the parts must join up the same anyway.
    head, tail = (b"", body) if start == end else (body[:start], body[end:])
    yield _masked(head)
    yield memoryview(body)[start:end]
    yield _masked(tail if keeps_footer else _without_build_line(tail))


def _without_build_line(tail: bytes) -> bytes:
    at = tail.rfind(b"<footer")
    return tail if at < 0 else tail[:at] + _unstamped_footer(tail[at:])


# A site's pages share a few footers and assets.
@lru_cache(maxsize=64)
def _unstamped_footer(end: bytes) -> bytes:
    if _INSIDE_CONTENT.search(end) or not (footer := _FOOTER.match(end)):
        return end
    return _BUILD_LINE.sub(b"", footer[0]) + end[footer.end() :]


@lru_cache(maxsize=256)
def _unnamed_asset(tag: bytes) -> bytes:
    return _ASSET_NAMES.sub(b"", tag)


def _tag_start(body: bytes, after: int) -> int:
    return at if (at := body.find(b"<", after)) >= 0 else len(body)


def _masked(markup: bytes) -> bytes:
    return _MARKUP.sub(_mask, _JAVADOC_DAY.sub(rb"\1", markup) if _JAVADOC in markup else markup)


def _mask(found: re.Match[bytes]) -> bytes:
    if found.lastgroup == "asset":
        return _unnamed_asset(found[0])
    return b"<!>" if found.lastgroup in ("comment", "meta") else found[0]
