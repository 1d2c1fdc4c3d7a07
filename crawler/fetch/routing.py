"""How one site's requests leave this machine: through which proxy, and whether under the address guard."""

import ipaddress
import urllib.request
from contextlib import suppress
from fnmatch import fnmatch
from typing import Any

from scrapy.exceptions import DownloadFailedError

from sitebee.crawler.causes import cause
from sitebee.crawler.fetch.credentials import secret
from sitebee.crawler.fetch.network import Network
from sitebee.crawler.fetch.wire.dns import PRIVATE_ADDRESS, host_name
from sitebee.crawler.state.run_end import Stop
from sitebee.indexing.store.runs import Outcome
from sitebee.indexing.store.site_rows import Site
from sitebee.indexing.urls.identity import normalize, split_origin
from sitebee.indexing.urls.ip_ranges import is_public
from sitebee.indexing.urls.scope import Scope


class Router:
    """The owner vouches for the site's own hosts. Any other is a stranger's choice, as is all of a submitted site."""

    def __init__(self, site: Site, network: Network) -> None:
        options = site.options
        self._site, self._scope, self._network = site, Scope(site.url, options), network
        self.own_proxy = secret(options.proxy_env) if options.proxy_env else None
        self._allowed = set(map(str.lower, options.allow_host))
        if login_url := normalize(options.login_url):
            self._allowed.add(_authority(split_origin(login_url)[0]))
        self._proxies: dict[str, str | None] = {}
        self._proxy(split_origin(site.url)[0])  # a bad one is named now, before the site can be blamed

    def is_own(self, origin: str) -> bool:
        return self._scope.has_host(f"{origin}/")

    async def admit(self, url: str) -> None:
        """A site on a private network may keep its robots.txt and sitemaps elsewhere on that network."""
        origin = split_origin(url)[0]
        if not self._is_allowed(origin) and await self._is_private(split_origin(self._site.url)[0]):
            self._allowed.add(_authority(origin))

    async def route(self, origin: str, asked: str, meta: dict[str, Any]) -> tuple[str | None, bool]:
        """The proxy for a request with this meta, and whether the guard must check its connection.

        `asked` is the origin that we asked for. The owner's middleware may have put another in its place.
        """
        if self._site.submitted:
            # A proxy would look up the name itself, and so go round the guard.
            return self.own_proxy and self._proxy(origin), True
        proxy = _checked(meta["proxy"]) if "proxy" in meta else self._proxy(origin)
        if self._is_allowed(asked):
            return proxy, False
        if proxy and await self._is_private(origin):
            raise DownloadFailedError(PRIVATE_ADDRESS)
        return proxy, not proxy

    def _is_allowed(self, origin: str) -> bool:
        return self.is_own(origin) or _authority(origin) in self._allowed or host_name(origin) in self._allowed

    async def _is_private(self, origin: str) -> bool:
        with suppress(OSError, UnicodeError):
            addresses = await self._network.resolver.addresses(host_name(origin))
            return not all(is_public(address) for _, address in addresses)
        return False

    def _proxy(self, origin: str) -> str | None:
        if origin not in self._proxies:
            self._proxies[origin] = _checked(self.own_proxy or _system_proxy(origin, self._network.proxies))
        return self._proxies[origin]


def _system_proxy(origin: str, proxies: dict[str, str]) -> str | None:
    proxy = proxies.get(origin.partition(":")[0]) or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(_authority(origin)):
        return None
    exempt = proxies.get("no", "").replace(",", " ").split()
    return None if any(_covers(entry, host_name(origin)) for entry in exempt) else proxy


def _covers(entry: str, host: str) -> bool:
    """The entries of `no_proxy` that urllib does not know: ranges and wildcards. As in curl, no name is looked up."""
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry.replace("[", "").replace("]", ""), strict=False)
    except ValueError:
        return entry.startswith("*") and fnmatch(host, entry.lower())


def _authority(origin: str) -> str:
    return origin.partition("://")[2]


def _checked(proxy: str | None) -> str | None:
    if not proxy:
        return None
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    if not normalize(proxy):
        raise Stop(Outcome.FAILED, cause("bad_proxy"), is_our_fault=True)
    return proxy
