"""What a site is: the seed a user typed, and the URLs that belong to it."""

import re
from fnmatch import translate
from typing import NamedTuple
from urllib.parse import unquote

from sitebee.indexing.urls import normalize, site_host, split_origin
from sitebee.settings import InputError
from sitebee.settings.site_options import SiteOptions

# Only these endings make the seed a file, so that /docs/v1.2 and /Vue.js stay folders.
_PAGE_FILE = re.compile(r"\.(s?html?|xhtml|php|aspx?|jsp|cgi|cfm|pdf|md|txt|xml|rss)$", re.IGNORECASE)
_MEDIA_FILE = re.compile(
    r"[^?]*/[^/:?]+\.(jpe?g|png|gif|webp|avif|bmp|ico|svg|tiff?|mp[34]|m4[av]|mov|avi|mkv|webm|ogg|wav|flac"
    r"|woff2?|ttf|otf|tar\.(gz|bz2|xz)|tgz|rar|7z|iso|dmg|exe|msi|apk)$",
    re.IGNORECASE,
)
_LOGOUT = re.compile(
    r"(?:[/=?&]|\w:)(?:user)?(?:log|sign)[-_]?(?:out|off)(?:\.(?!html?\b)\w+)?/?(?:[?&=]|$)", re.IGNORECASE
)


class Seed(NamedTuple):
    url: str
    bare: bool  # typed without a scheme: try https, then http

    @property
    def key(self) -> str:
        """Equal for seeds that describe one site."""
        return site_host(self.url) + _prefix(self.url)


def parse_seed(text: str) -> Seed:
    text = text.strip()
    bare = not re.match(r"[a-z][a-z\d+.-]*://", text, re.IGNORECASE)
    full = f"https://{text.removeprefix('//')}" if bare else text
    authority = re.split("[/?#]", full)[2]
    if "@" in authority:
        raise InputError("A site's address cannot hold a user name or password. For logins use auth_env.")
    if bare and authority.endswith(":80"):
        full, bare = full.replace("https", "http", 1), False
    url = normalize(full)
    if url is None or url.startswith("file:") or authority.endswith(":"):
        raise InputError(f"{text!r} is not a web address like example.org or https://example.org/docs/.")
    return Seed(url, bare)


class Scope:
    """Decides, by URL alone, what belongs to a site."""

    def __init__(self, seed: str, options: SiteOptions) -> None:
        self._seed_path = split_origin(seed)[1]
        self._host, self.prefix = site_host(seed), _prefix(seed)
        self._subdomains, self._logs_in = options.subdomains, options.logs_in
        self._include, self._exclude = _any_of(options.include), _any_of(options.exclude)

    def has_host(self, url: str) -> bool:
        host = site_host(url)
        return host == self._host or (self._subdomains and host.endswith(f".{self._host}"))

    def spans(self, url: str) -> bool:
        """Whether a URL is on the site's host and under its path, whatever its patterns say."""
        return self.has_host(url) and self._is_under_prefix(split_origin(url)[1])

    def refusal(self, url: str, *, any_type: bool = False) -> str | None:
        """Why a URL is out of scope, or None when it is in."""
        if not self.has_host(url):
            return "it is on another site"
        path = split_origin(url)[1]
        if path in (self._seed_path, self.prefix):
            return None
        if not self._is_under_prefix(path):
            return f"it is outside {self.prefix}"
        if (self._exclude or self._logs_in) and (ban := self.ban(path)):
            return ban
        if self._include and not self._include.match(unquote(path)):
            return "no include pattern matches it"
        is_media = not any_type and _MEDIA_FILE.match(path)
        return "its name marks it as an image, media file or archive" if is_media else None

    def ban(self, path: str) -> str | None:
        """Why a path may not be fetched even as a page's script or data, or None."""
        if self._exclude and self._exclude.match(unquote(path)):
            return "an exclude pattern matches it"
        return "it looks like a link that would end the login" if self._logs_in and _LOGOUT.search(path) else None

    def _is_under_prefix(self, path: str) -> bool:
        return path.startswith(self.prefix) or path.partition("?")[0] == self.prefix[:-1]


def is_media_file(url: str) -> bool:
    return bool(_MEDIA_FILE.match(url))


def _prefix(seed: str) -> str:
    path = split_origin(seed)[1].partition("?")[0]
    return path[: path.rindex("/") + 1] if path.endswith("/") or _PAGE_FILE.search(path) else path + "/"


def _any_of(patterns: tuple[str, ...]) -> re.Pattern[str] | None:
    """Patterns match a path from its start if they begin with a slash, else anywhere. * is a wildcard."""
    globs = (("" if p.startswith("/") else "*") + re.sub(r"[?[]", r"[\g<0>]", p) + "*" for p in patterns)
    return re.compile("|".join(map(translate, globs))) if patterns else None
