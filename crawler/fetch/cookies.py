"""A cookie jar, which lasts for one run and is never written down."""

import aiohttp
import yarl


class CookieJar:
    def __init__(self) -> None:
        self._jar: aiohttp.CookieJar | None = None
        self._as_set: dict[tuple[str, str], str] = {}  # aiohttp would send a value without its quotes

    def header(self, url: yarl.URL, given: str = "") -> str:
        """The Cookie header for a URL. A cookie that the server has set takes the place of a `given` one."""
        if self._jar is None:
            return given
        stored = self._jar.filter_cookies(url)
        pairs = [pair.strip() for pair in given.split(";") if pair and pair.partition("=")[0].strip() not in stored]
        return "; ".join(pairs + [f"{name}={self._as_set[name, cookie.value]}" for name, cookie in stored.items()])

    def store(self, url: yarl.URL, set_cookie_headers: list[str]) -> None:
        if set_cookie_headers:
            if self._jar is None:
                # "Unsafe" only admits hosts that are IP addresses, as browsers do.
                self._jar = aiohttp.CookieJar(unsafe=True, quote_cookie=False)
            self._jar.update_cookies_from_headers(set_cookie_headers, url)
            self._as_set = {(cookie.key, cookie.value): cookie.coded_value for cookie in self._jar}
