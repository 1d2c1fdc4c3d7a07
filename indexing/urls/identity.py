"""URL identity: one spelling for each URL, and one key for each page."""

import ipaddress
import os
import re
import string
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import accumulate
from urllib.parse import quote, unquote, urljoin, urlsplit

MAX_URL_LENGTH = 4096
MAX_REDIRECTS = 20  # as in browsers
_DEFAULT_PORTS = {"http": 80, "https": 443}
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
_PATH_SAFE = "/%:@!$&'()*+,;="
_ESCAPE = re.compile(r"%([0-9A-Fa-f]{2})?")
_HOST = re.compile(r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*")
_PATH_SESSION = re.compile(r";(jsessionid|phpsessid|sid)=[^/;]*", re.IGNORECASE)
_TRACKING = re.compile(
    r"(utm_\w+|[gd]clid|fbclid|yclid|msclkid|[gw]braid|igshid|mc_[ce]id|_ga|_gl|_hsenc|_hsmi|_openstat"
    r"|jsessionid|phpsessid|aspsessionid\w*|cfid|cftoken|oscsid|zenid)(=|$)"
    # These names also serve for record numbers and "2024-spring", so only a token-like value marks a session.
    r"|(sid|sess|sessid|session|session_?id)=(?!\d{1,12}$)(?=.*\d)([a-z\d]{6,}|[\w-]{16,})$",
    re.IGNORECASE,
)
_PLAIN_HREF = re.compile(r"(/|(?:\.\./)*)((?:[\w~-][\w.~-]*/)*(?:[\w~-][\w.~-]*)?)", re.ASCII)
_PLAIN_NAME = re.compile(r"[\w.~-]+", re.ASCII)
_SLASHES = re.compile("//+")
_INDEX_FILE = re.compile(r"/(?:(?:index|default)\.(?:x?html?|php|aspx?|jsp))?(?=\?|$)", re.IGNORECASE)


def normalize(
    url: str, *, keep_tracking: bool = False, keep_route: bool = False, encoding: str = "utf-8"
) -> str | None:
    """The standard spelling of an absolute http, https or file URL; None for anything else.

    `encoding` is that of the page with the link, which browsers use for the query string.
    """
    try:
        route = _standard_route(url.strip()) if keep_route else ""
        parts = urlsplit(url.strip())
        if parts.scheme == "file":
            origin = "file://"
        elif parts.scheme in _DEFAULT_PORTS:
            port = "" if parts.port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{parts.port}"
            origin = f"{parts.scheme}://{ascii_host(parts.hostname or '')}{port}"
        else:
            return None
        path = _escaped(parts.path, _PATH_SAFE, "utf-8")
        query = _escaped(parts.query, _PATH_SAFE + "?[]", encoding)
    except ValueError:
        return None
    if not keep_tracking:
        path = _PATH_SESSION.sub("", path)
        query = "&".join(pair for pair in query.split("&") if pair and not _TRACKING.match(pair))
    path = _without_dots(path)
    url = f"{origin}{path}?{query}{route}" if query else origin + path + route
    return url if len(url) <= MAX_URL_LENGTH else None


def resolve(base: str, href: str, *, keep_tracking: bool = False, encoding: str = "utf-8") -> str | None:
    """Where a link on the page at `base` leads. Only local pages may link to local files."""
    url = normalize(_join(base, href), keep_tracking=keep_tracking, encoding=encoding)
    return None if url and url.startswith("file:") and not base.startswith("file:") else url


def as_sent(base: str, href: str) -> str | None:
    """The http or https URL to request for a reference. Its path and query stay as they are spelt, for some servers."""
    url = normalize(joined := _join(base, href), keep_tracking=True)
    if url is None or url.startswith("file:"):
        return None
    parts = urlsplit(joined)
    rest = _without_dots(parts.path) + (parts.query and f"?{parts.query}")
    return split_origin(url)[0] + quote(rest, string.punctuation, errors="replace")


def route_of(url: str) -> str:
    """The fragment by which a script chooses the page, like #/guide or #!guide. Empty for any other."""
    _, mark, fragment = url.partition("#")
    return mark + fragment if fragment.startswith(("/", "!")) else ""


def with_anchor(url: str, anchor: str) -> str:
    """The URL of a place on a page. A route has taken the fragment, so it gets ?id=, as docsify has it."""
    if "#" not in url:
        return f"{url}#{anchor}"
    route = route_of(url)
    return f"{url}?id={anchor}" if route and "?" not in route else url


def with_own_fragment(url: str, given: str) -> str:
    """A record can be one part of a page, so its normalized URL keeps the fragment of the URL as given."""
    fragment = given.strip().partition("#")[2]
    return f"{url}#{quote(fragment, safe='%/?:@!$&()*+,;=', errors='replace')}" if fragment else url


def without_anchor(url: str) -> str:
    page, mark, route = url.partition("#")
    return page + mark + route.partition("?id=")[0] if route_of(url) else page


def anchor_of(url: str) -> str:
    """What `with_anchor` added. A browser's text directive is no part of it."""
    anchor = url.partition("?id=")[2] if route_of(url) else url.partition("#")[2]
    return anchor.partition(":~:")[0]


def without_query(url: str) -> str:
    return url.partition("?")[0]


class LinkResolver:
    """`resolve` for the many links of one page: plain relative paths skip URL parsing."""

    def __init__(self, base: str, encoding: str = "utf-8") -> None:
        self._base, self._encoding = base, encoding
        origin, path = split_origin(base)
        # The root, and each folder from there down to the page's.
        self._folders = list(
            accumulate(f"{name}/" for name in [origin, *path.partition("#")[0].partition("?")[0].split("/")[1:-1]])
        )

    def __call__(self, href: str) -> str | None:
        plain = _plain_path(href) if 0 < len(href) < 1024 else None
        if not plain:
            return resolve(self._base, href, encoding=self._encoding)
        return self._folders[plain[0] if plain[0] >= -len(self._folders) else 0] + plain[1]

    def each(self, hrefs: Iterable[str]) -> dict[str, str | None]:
        """Blank ones are left out."""
        folders, highest, targets = self._folders, -len(self._folders), dict[str, str | None]()
        for href in set(hrefs):
            if plain := 0 < len(href) < 1024 and _plain_path(href):
                targets[href] = folders[plain[0] if plain[0] >= highest else 0] + plain[1]
            elif href.startswith(("https://", "http://")) and len(href) < 1024:
                targets[href] = _absolute(href, self._encoding)
            elif href.strip():
                targets[href] = self(href)
        return targets


@lru_cache(maxsize=2**12)
def _absolute(href: str, encoding: str) -> str | None:
    return resolve("", href, encoding=encoding)


@lru_cache(maxsize=2**14)
def _plain_path(href: str) -> tuple[int, str] | None:
    """The place of the folder that it starts from among those above a page, and the rest of it."""
    plain = _PLAIN_HREF.fullmatch(href)
    return plain and (0 if plain[1] == "/" else -1 - len(plain[1]) // 3, plain[2])


@lru_cache(maxsize=4096)
def ascii_host(host: str) -> str:
    """A host name as DNS spells it. Raises ValueError if it is none."""
    if ":" in host:
        return f"[{ipaddress.IPv6Address(host)}]"
    host = unquote(host)
    if not host.isascii():
        import idna

        host = idna.encode(host, uts46=True).decode()
    host = host.lower().removesuffix(".")
    if len(host) > 253 or not _HOST.fullmatch(host):
        raise ValueError(f"not a host name: {host}")
    return host


def readable_host(host: str) -> str:
    """In its own letters. It may have a port."""
    name, colon, port = host.partition(":")
    if "xn--" not in name:
        return host
    import idna

    try:
        return idna.decode(name) + colon + port
    except UnicodeError:
        return host


def split_origin(url: str) -> tuple[str, str]:
    """A normalized URL as scheme://host:port and the rest."""
    slash = url.index("/", url.index("//") + 2)
    return url[:slash], url[slash:]


def site_host(url: str) -> str:
    """Host and port as they identify a site: the scheme and a leading www make no difference."""
    return url.split("/", 3)[2].removeprefix("www.")


def host_and_parents(host: str) -> list[str]:
    """The hosts of the sites that could take this one in."""
    labels = host.split(".")
    return [".".join(labels[at:]) for at in range(len(labels))]


def follow_redirects(url: str, target_of: Callable[[str], str | None]) -> str | None:
    """The end of a chain of stored redirects, or None for a loop. `target_of` takes a page key."""
    for _ in range(MAX_REDIRECTS + 1):
        if (target := target_of(page_key(url))) is None:
            return url
        url = target
    return None


def without_port(host: str) -> str:
    return host if host.endswith("]") else host.rpartition(":")[0] or host


def page_key(url: str) -> str:
    """Equal for URLs that are certainly one page, and so are fetched once."""
    place, mark, query = url[url.index("//") + 2 :].removeprefix("www.").partition("?")
    if not mark:
        return place
    return f"{place}?{'&'.join(sorted(query.split('&'), key=lambda pair: pair.partition('=')[0]))}"


def alias_key(url: str) -> str:
    """Equal for URLs that are usually one page: /a, /a/, //a and /a/index.html."""
    key = page_key(url)
    if "//" in key:
        place, mark, query = key.partition("?")
        key = _SLASHES.sub("/", place) + mark + query
    return _INDEX_FILE.sub("", key, count=1)


def directory_of_index(url: str) -> str:
    """/a/ for /a/index.html, and nothing for any other file."""
    directory, _, name = url.rpartition("/")
    return f"{directory}/" if name in ("index.html", "index.htm") else ""


def quote_file_name(name: str) -> str:
    """As a segment of a normalized URL."""
    return name if _PLAIN_NAME.fullmatch(name) else quote(os.fsencode(name), _PATH_SAFE.replace("%", ""))


def _join(base: str, href: str) -> str:
    """Empty if either is malformed. Dot segments may remain."""
    before_query, mark, query = href.strip().partition("?")
    href = before_query.replace("\\", "/") + mark + query
    try:
        link = urlsplit(href)
        if link.scheme or link.netloc or link.path[:1] in ("", "/") or base.startswith("file:"):
            return urljoin(base, href)
        # urljoin would drop empty segments, to which a server may give a meaning.
        page = urlsplit(base)
        return f"{page.scheme}://{page.netloc}{page.path.rpartition('/')[0]}/{href}"
    except ValueError:
        return ""


def _standard_route(url: str) -> str:
    """Empty for the route of the page itself."""
    route = route_of(url)[1:].partition("#")[0]
    return "" if route in ("", "/", "!", "!/") else "#" + _escaped(route, _PATH_SAFE + "?[]", "utf-8")


def _escaped(text: str, safe: str, encoding: str) -> str:
    if encoding.startswith("utf-16"):
        encoding = "utf-8"
    return _ESCAPE.sub(_standard_escape, quote(text, safe, encoding, "xmlcharrefreplace"))


def _standard_escape(escape: re.Match[str]) -> str:
    if not escape[1]:
        return "%25"
    character = chr(int(escape[1], 16))
    return character if character in _UNRESERVED else escape[0].upper()


def _without_dots(path: str) -> str:
    if "/." not in path:
        return path or "/"
    kept: list[str] = []
    for segment in path.split("/")[1:]:
        if segment == "..":
            kept = kept[:-1]
        elif segment != ".":
            kept.append(segment)
    return "/" + "/".join([*kept, ""] if path.endswith(("/.", "/..")) else kept)
