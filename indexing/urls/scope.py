"""What a site is: the seed a user typed, and the URLs that belong to it."""

import re
from collections.abc import Iterable
from fnmatch import translate
from typing import NamedTuple
from unicodedata import normalize as normal_form
from urllib.parse import unquote

from sitebee.indexing.extract.file_types import PAGE_SUFFIX
from sitebee.indexing.urls.identity import normalize, site_host, split_origin
from sitebee.settings import InputError
from sitebee.settings.site_options import SiteOptions

# Only these endings make the seed a file, so that /docs/v1.2 and /Vue.js stay folders.
_PAGE_FILE = re.compile(rf"{PAGE_SUFFIX}|\.(xml|rss)$", re.IGNORECASE)
_MEDIA_FILE = re.compile(
    r"[^?]*/[^/:?]+\.(jpe?g|png|gif|webp|avif|bmp|ico|svg|tiff?|mp[34]|m4[av]|mov|avi|mkv|webm|ogg|wav|flac"
    r"|woff2?|ttf|otf|tar\.(gz|bz2|xz)|tgz|rar|7z|iso|dmg|exe|msi|apk)$",
    re.IGNORECASE,
)
_INDEX_FILE = re.compile(r"(?<=/)index\.(?:html?|php)$")
_LOGOUT = re.compile(
    r"(?:[/=?&]|\w:)(?:user)?(?:log|sign)[-_]?(?:out|off)(?:\.(?!html?\b)\w+)?/?(?:[?&=]|$)", re.IGNORECASE
)
FOLLOW_ONLY = "a follow-only pattern matches it"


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


class Patterns:
    """A site's patterns of one kind. For a folder, they match the path inside it as well as that of the URL."""

    def __init__(self, patterns: tuple[str, ...], folder_url: str = "") -> None:
        self._folder = split_origin(folder_url)[1] if folder_url else ""
        self._inside = self._whole = _any_of(patterns)
        self._names_index = any(pattern.endswith("/$") for pattern in patterns)
        if folder_url.startswith("file:"):
            self._whole = _any_of(pattern for pattern in patterns if _is_for_disk(pattern, unescaped(self._folder)))

    def __bool__(self) -> bool:
        return self._inside is not None

    def match(self, path: str) -> bool:
        """An index file goes by either URL."""
        if self._folder and path.endswith("/"):
            path += "index.html"
        return self._match(path) or (self._names_index and self._match(_INDEX_FILE.sub("", path)))

    def _match(self, path: str) -> bool:
        if self._whole and self._whole.match(unescaped(path)):
            return True
        is_inside = self._folder and path.startswith(self._folder)
        return bool(is_inside and self._inside and self._inside.match(unescaped(path[len(self._folder) - 1 :])))


class Scope:
    """Decides, by URL alone, what belongs to a site."""

    def __init__(self, seed: str, options: SiteOptions, *, is_folder: bool = False) -> None:
        self._seed_path = split_origin(seed)[1]
        self._host, self.prefix = site_host(seed), _prefix(seed)
        self._subdomains, self._logs_in = options.subdomains, options.logs_in
        self._options = options
        self._folder_url = folder_url = seed if is_folder else ""
        self._include, self._exclude = Patterns(options.include, folder_url), Patterns(options.exclude, folder_url)
        self._beside = Patterns(() if is_folder else tuple(filter(self._names_other_folder, options.include)))
        self._follow_only = Patterns(options.follow_only, folder_url)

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
        if not (self._is_under_prefix(path) or (self._beside and self._beside.match(path))):
            return f"it is outside {self.prefix}"
        if (self._exclude or self._logs_in) and (ban := self.ban(path)):
            return ban
        if self._include and not (self._include.match(path) or self._follow_only.match(path)):
            return "no include pattern matches it"
        is_media = not any_type and _MEDIA_FILE.match(path)
        return "its name marks it as an image, media file or archive" if is_media else None

    def is_follow_only(self, url: str) -> bool:
        """Whether the owner wants a page's links, and not the page."""
        return bool(self._follow_only) and self._follow_only.match(split_origin(url)[1])

    def ban(self, path: str) -> str | None:
        """Why a path may not be fetched even as a page's script or data, or None."""
        if self._exclude and self._exclude.match(path):
            return "an exclude pattern matches it"
        return "it looks like a link that would end the login" if self._logs_in and _LOGOUT.search(path) else None

    def matches_among(self, urls: Iterable[str]) -> dict[str, bool]:
        """For each pattern, as it is written on the command line: whether it matches any URL that the site spans."""
        options = self._options
        patterns = {f"--include {each}": each for each in options.include}
        patterns |= {f"--follow-only {each}": each for each in options.follow_only}
        # A page's script may ask for what one excludes, and those requests are not kept.
        patterns |= {f"--exclude {each}": each for each in options.exclude if self._folder_url or not options.render}
        paths = [split_origin(url)[1] for url in urls if self.has_host(url)] if patterns else []
        paths = [path for path in paths if self._is_under_prefix(path) or self._beside.match(path)]
        return {flag: any(map(Patterns((each,), self._folder_url).match, paths)) for flag, each in patterns.items()}

    def _names_other_folder(self, pattern: str) -> bool:
        """As /w/images/ does beside /wiki/. One that only might match there, like / or *.pdf, does not."""
        start, prefix = unescaped(pattern.partition("*")[0]), unescaped(self.prefix)
        return start.startswith("/") and not (start.startswith(prefix) or prefix.startswith(start.rstrip("$")))

    def _is_under_prefix(self, path: str) -> bool:
        return path.startswith(self.prefix) or path.partition("?")[0] == self.prefix[:-1]


def is_media_file(url: str) -> bool:
    return bool(_MEDIA_FILE.match(url))


def folder_of(seed: str) -> str:
    """The URL of all that a site takes in. It is the seed itself, unless that names one page."""
    (origin, path), prefix = split_origin(seed), _prefix(seed)
    return seed if path == prefix[:-1] else origin + prefix


def _prefix(seed: str) -> str:
    path = split_origin(seed)[1].partition("?")[0]
    return path[: path.rindex("/") + 1] if path.endswith("/") or _PAGE_FILE.search(path) else path + "/"


def unescaped(text: str) -> str:
    """One spelling for a path or a pattern, however it was escaped and however a file system composes its accents."""
    return text if text.isascii() and "%" not in text else normal_form("NFC", unquote(text, errors="surrogateescape"))


def _any_of(patterns: Iterable[str]) -> re.Pattern[str] | None:
    """A pattern matches a path from its start if it begins with a slash, else anywhere. * is any text, $ the end."""
    globs = {
        ("" if pattern.startswith("/") else "*")
        + "*".join(re.sub(r"[?*[]", r"[\g<0>]", part) for part in parts)
        + ("" if pattern.endswith("$") else "*")
        for pattern in patterns
        for written in [pattern.removesuffix("$").split("*")]
        # As it stands too, since a file's own name may hold a %20.
        for parts in (written, map(unescaped, written))
    }
    return re.compile("|".join(map(translate, sorted(globs)))) if globs else None


def _is_for_disk(pattern: str, place: str) -> bool:
    """Whether a pattern may be tried on files' full paths. `hr` must not match every file of /home/chris/site/."""
    if pattern.endswith("$") and not pattern.startswith("/"):
        return False  # it matches a path's end, which lies inside the folder
    start = unescaped(pattern.removesuffix("$").lstrip("*").partition("*")[0])
    if start.rstrip("/") == place.rstrip("/") or start not in place:
        return True
    return pattern.startswith("/") and "*" in pattern.rstrip("*")
