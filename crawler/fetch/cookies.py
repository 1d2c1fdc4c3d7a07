"""Cookies as RFC 6265 has them. They last for one run and are never written down.

The libraries at hand follow other rules: aiohttp's jar keeps one cookie of a name and unescapes paths, and
http.cookiejar implements Netscape's draft and RFC 2965.
"""

import calendar
import ipaddress
import re
import time
from contextlib import suppress
from email.utils import parsedate
from typing import NamedTuple

import yarl

_LONGEST_COOKIE, _MOST_COOKIES = 4096, 180  # as in browsers


class CookieKey(NamedTuple):
    domain: str
    path: str
    name: str


class Cookie(NamedTuple):
    value: str
    expires: float
    is_host_only: bool
    is_secure: bool

    @property
    def has_expired(self) -> bool:
        return self.expires <= time.time()


Cookies = dict[CookieKey, Cookie]


class CookieJar:
    """A jar with a `parent` sends its cookies too, but keeps to itself what the server changes."""

    def __init__(self, parent: "CookieJar | None" = None, cookies: Cookies | None = None) -> None:
        self.parent, self.own = parent, dict(cookies or {})
        self.sent: dict[str, str] = {}  # by name, the first value that went out
        self._rotating: set[CookieKey] = set()  # the server renews these as it goes, so a child passes them on

    @property
    def dropped(self) -> set[str]:
        """The names of the cookies that the server has deleted."""
        return {key.name for key, cookie in self.own.items() if cookie.has_expired}

    @property
    def replaced(self) -> set[str]:
        """The names of the cookies that were sent, and that the server has then changed or deleted."""
        changed = {key.name for key, cookie in self.own.items() if self.sent.get(key.name) != cookie.value}
        return (changed | self.dropped) & self.sent.keys()

    def adopt(self, child: "CookieJar", keys: set[CookieKey] | None = None) -> None:
        replaced = child.replaced - child.dropped
        for key in child.own.keys() if keys is None else keys & child.own.keys():
            if key.name in replaced or (key in self.own and self.own[key].value != child.own[key].value):
                self._rotating.add(key)
            self._put(key, child.own[key])

    def header(self, url: yarl.URL, given: str = "") -> str:
        """The Cookie header for a URL. A cookie that the server has set takes the place of a `given` one."""
        cookies = self.parent.own | self.own if self.parent else self.own
        if not (cookies or given):
            return ""
        keys = sorted((key for key in cookies if _goes_to(url, key, cookies[key])), key=lambda key: -len(key.path))
        names = {key.name for key in keys}
        pairs = [pair.strip() for pair in given.split(";") if pair and pair.partition("=")[0].strip() not in names]
        pairs += [f"{key.name}={cookies[key].value}" for key in keys if not cookies[key].has_expired]
        for name, _, value in (pair.partition("=") for pair in pairs):
            self.sent.setdefault(name, value)
        return "; ".join(pairs)

    def store(self, url: yarl.URL, set_cookie_headers: list[str]) -> None:
        for key, cookie in filter(None, (_parse(header, url) for header in set_cookie_headers)):
            held = self.parent.own.get(key) if self.parent and key not in self.own else None
            is_renewal = held is not None and (held.value == cookie.value or key in (self.parent or self)._rotating)
            (self.parent if self.parent and is_renewal and not cookie.has_expired else self)._put(key, cookie)

    def _put(self, key: CookieKey, cookie: Cookie) -> None:
        if key not in self.own and len(self.own) >= _MOST_COOKIES:
            # The newest gives way, since the session's cookie is among the first.
            del self.own[next((key for key, old in self.own.items() if old.has_expired), next(reversed(self.own)))]
        self.own[key] = cookie


def _parse(header: str, url: yarl.URL) -> tuple[CookieKey, Cookie] | None:
    """Sections 5.2 and 5.3."""
    pair, *attributes = header.split(";")
    name, equals, value = (part.strip(" \t") for part in pair.partition("="))
    if not (name and equals and pair.isprintable()) or len(name) + len(value) > _LONGEST_COOKIE:
        return None
    given = {left.strip().lower(): right.strip() for left, _, right in (each.partition("=") for each in attributes)}
    host, domain = url.raw_host or "", given.get("domain", "").removeprefix(".").lower()
    if domain and not _is_within(host, domain):
        return None
    path = given.get("path", "")
    path = path if path.startswith("/") else url.raw_path.rpartition("/")[0] or "/"
    return CookieKey(domain or host, path, name), Cookie(value, _expiry(given), not domain, "secure" in given)


def _expiry(attributes: dict[str, str]) -> float:
    if re.fullmatch(r"-?[0-9]+", age := attributes.get("max-age", "")):
        return time.time() + float(age)
    with suppress(ValueError, OverflowError):
        if date := parsedate(attributes.get("expires", "")):
            return calendar.timegm(date)
    return float("inf")


def _goes_to(url: yarl.URL, key: CookieKey, cookie: Cookie) -> bool:
    """Section 5.4. Like browsers, we count this machine as secure."""
    host, path = url.raw_host or "", url.raw_path
    if not (host == key.domain or (not cookie.is_host_only and _is_within(host, key.domain))):
        return False
    if path != key.path and not path.startswith(key.path.removesuffix("/") + "/"):
        return False
    return not cookie.is_secure or url.scheme == "https" or _is_loopback(host)


def _is_within(host: str, domain: str) -> bool:
    is_name = ":" not in host and not host.rpartition(".")[2].isdigit()
    return host == domain or (is_name and "." in domain and host.endswith(f".{domain}"))


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host.rpartition(".")[2] == "localhost"
