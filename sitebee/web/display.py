"""URLs, breadcrumbs and code, as a visitor reads them."""

import re
from unicodedata import east_asian_width
from urllib.parse import unquote
from zlib import crc32

from markupsafe import Markup

from sitebee.indexing.text.cleaning import one_line
from sitebee.indexing.urls.identity import readable_host
from sitebee.search.results import Hit, Span, marked_html

_LONGEST_ENDING = 28  # characters, which fit on a phone
_LEAD_IN = 24  # characters
# The index keeps no markup, so code is told by its shape.
_NAME = r"[A-Za-z_$][\w$]*+"
_DOTTED = rf"{_NAME}(?:(?:\.|::|->){_NAME})*+"
_ARGUMENTS = r"\((?!e?s\))(?:[^()]|\([^()]{0,80}+\)){0,120}+\)"  # and not "page(s)"
_WORD = re.compile(
    rf"(?<![\w$./@-])(?:(--[a-z][\w-]*+)|(?:(?:async )?def |await |@)?({_DOTTED})({_ARGUMENTS})?)", re.ASCII
)
_LIKE_CODE = re.compile(r"[A-Za-z\d]_|_[A-Za-z]|::|->|\w\w\.[a-z_]\w|[a-z]\.[A-Z][a-z]*[A-Z]|^[a-z]{2,}[A-Z][a-z]")
_OPERATOR = re.compile(r"[ =+*:;.]{0,4}(?<!\. )")
_SIGNATURE = re.compile(rf"(?:[a-z]\w* |\w+ \*){{0,4}}{_DOTTED}(?:\((?!e?s\))| = |: \S+ = )", re.ASCII)


def text_html(text: str, matches: tuple[Span, ...] = ()) -> Markup:
    """Escaped, with its matches in <mark> and its code in <code>."""
    parts, done = [], 0
    for start, end in _code_in(text):
        parts += [_marked(text, matches, done, start), f"<code>{_marked(text, matches, start, end)}</code>"]
        done = end
    return Markup("".join([*parts, _marked(text, matches, done, len(text))]))


def heading_html(text: str, matches: tuple[Span, ...] = ()) -> Markup:
    """A signature is code from end to end."""
    if _SIGNATURE.match(text):
        return Markup(f"<code>{_marked(text, matches, 0, len(text))}</code>")
    return text_html(text, matches)


def line_html(text: str, matches: tuple[Span, ...]) -> Markup:
    """For a snippet of which only the start may show. Its first match comes early."""
    first = matches[0][0] if matches else 0
    lead_in = _LEAD_IN // 2 if first and east_asian_width(text[first - 1]) == "W" else _LEAD_IN
    if first <= 2 * lead_in:
        return text_html(text, matches)
    start = text.find(" ", first - lead_in, first) + 1 or first - lead_in
    return Markup("… ") + text_html(text[start:], tuple((a - start, b - start) for a, b in matches))


def _code_in(text: str) -> list[Span]:
    """Pieces with only an operator between them are one."""
    spans: list[Span] = []
    for word in _WORD.finditer(text):
        flag, name, arguments = word.groups()
        if flag or arguments or _LIKE_CODE.search(name):
            is_joined = spans and _OPERATOR.fullmatch(text, spans[-1][1], word.start())
            spans.append((spans.pop()[0] if is_joined else word.start(), word.end()))
    return spans


def _marked(text: str, matches: tuple[Span, ...], start: int, end: int) -> str:
    """Escaped."""
    inside = tuple((max(a, start) - start, min(b, end) - start) for a, b in matches if max(a, start) < min(b, end))
    return marked_html(text[start:end], inside)


def last_word_apart(query: str) -> tuple[str, str]:
    """What completions have in common, and the end at which they differ."""
    start = max(query.rfind(" "), len(query) - _LONGEST_ENDING, 0)
    return query[:start], query[start:]


def element_id(key: str) -> str:
    """Short, and fit for a URL's fragment."""
    return f"f{crc32(key.encode(errors='replace')):x}"


def way_to_page(hit: Hit) -> list[str]:
    """The host, and then the page's own breadcrumbs, or else its path."""
    host, *path = url_steps(hit.url) or [""]
    return [host, *(hit.breadcrumbs[: _own_breadcrumbs(hit)] or path)]


def way_to_section(hit: Hit) -> list[str]:
    """The headings that enclose the section."""
    return [step for step in hit.breadcrumbs[_own_breadcrumbs(hit) :] if step != hit.title]


def _own_breadcrumbs(hit: Hit) -> int:
    """How many lead to the page. Its title, if it is among them, parts these from the headings within it."""
    if hit.title in hit.breadcrumbs:
        return hit.breadcrumbs.index(hit.title)
    return 0 if hit.section else len(hit.breadcrumbs)


def url_steps(url: str) -> list[str]:
    """The host and each part of the path, in their own letters."""
    host, _, path = url.partition("//")[2].partition("/")
    return list(filter(None, [readable_host(host), *map(_unescaped, path.split("/"))]))


def readable_site(site: str) -> str:
    """A host, or a host and a path."""
    return "/".join(url_steps(site if "//" in site else f"//{site}")) or site


def readable_url(url: str) -> str:
    """Any other text stays as it is."""
    scheme, mark, rest = url.partition("://")
    host, slash, path = rest.partition("/")
    return scheme + mark + readable_host(host) + slash + _unescaped(path)


def _unescaped(part: str) -> str:
    try:
        return one_line(unquote(part, errors="strict"))
    except UnicodeError:
        return part
