"""How to reach one site: its secrets, taken from the environment, and its proxy."""

import base64
import os
import urllib.request

from sitebee.crawler.fetch.handler import tls_context
from sitebee.crawler.state.run_end import Stop
from sitebee.indexing.store.runs import Outcome
from sitebee.indexing.store.site_rows import Site
from sitebee.indexing.urls import normalize, split_origin


class Access:
    def __init__(self, site: Site, system_proxies: dict[str, str]) -> None:
        options = site.options
        self._secrets = {name: _secret(variable) for name, variable in (h.split("=") for h in options.header_env)}
        if options.cookie_env:
            self._secrets["Cookie"] = _secret(options.cookie_env)
        if options.auth_env:
            if ":" not in (login := _secret(options.auth_env)):
                raise Stop(Outcome.FAILED, f"The environment variable {options.auth_env} must hold user:password.")
            self._secrets["Authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
        origin = split_origin(site.url)[0]
        self._trusted = {origin, origin.replace("http:", "https:", 1)}
        self._own_proxy = _secret(options.proxy_env) if options.proxy_env else None
        # A proxy would look up the name itself, and so go round the address guard.
        self._system_proxies = {} if site.submitted else system_proxies
        self.proxy(origin)  # a bad one is named now, before the site can be blamed
        try:
            if options.ca_file:
                tls_context(options.ca_file)
        except OSError as error:
            raise Stop(Outcome.FAILED, f"Cannot load the CA file {options.ca_file}: {error}.") from None

    def headers(self, origin: str) -> dict[str, str]:
        """Secrets go to the origin that the owner named, or to its https twin."""
        return self._secrets if origin in self._trusted else {}

    def proxy(self, origin: str) -> str | None:
        scheme, _, host = origin.partition("://")
        proxy = self._own_proxy or self._system_proxies.get(scheme)
        if not proxy or (not self._own_proxy and urllib.request.proxy_bypass(host)):
            return None
        proxy = proxy if "://" in proxy else f"http://{proxy}"
        if not normalize(proxy):
            raise Stop(Outcome.FAILED, "The proxy's address must be an http or https URL, like http://proxy:3128.")
        return proxy


def _secret(variable: str) -> str:
    value = os.environ.get(variable, "").strip()
    if not value or not value.isprintable():
        raise Stop(Outcome.FAILED, f"The environment variable {variable} must hold this site's secret, on one line.")
    return value
