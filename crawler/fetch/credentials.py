"""One site's secrets, taken from the environment, and the origins that may have them."""

import base64
import os

from sitebee.crawler.causes import cause
from sitebee.crawler.state.run_end import Stop
from sitebee.indexing.store.runs import Outcome
from sitebee.indexing.store.site_rows import Site
from sitebee.indexing.urls.identity import normalize, split_origin


class Credentials:
    def __init__(self, site: Site) -> None:
        options = site.options
        self._headers = {name.title(): value for name, value in named_secrets(options.header_env).items()}
        if options.cookie_env:
            self._headers["Cookie"] = secret(options.cookie_env)
        if options.auth_env:
            login = ":".join(user_and_password(options.auth_env))
            self._headers["Authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
        if (options.login_url or options.login_field) and not options.login_env:
            raise Stop(Outcome.FAILED, cause("login_needs_password"))
        if options.login_url and not normalize(options.login_url):
            raise Stop(Outcome.FAILED, cause("bad_login_url"))
        self._own = _with_https_twin(site.url)
        self._session = self._own | _with_https_twin(normalize(options.login_url) or site.url)

    def headers(self, origin: str) -> dict[str, str]:
        """Secrets go to the origin that the owner named, or to its https twin."""
        return self._headers if origin in self._own else {}

    def trusts(self, origin: str) -> bool:
        """With the sign-in form and the session's cookies: the site's own origin, and that of its login_url."""
        return origin in self._session


def secret(variable: str) -> str:
    value = os.environ.get(variable, "").strip()
    if not value or not value.isprintable():
        raise Stop(Outcome.FAILED, cause("secret_missing", variable=variable))
    return value


def named_secrets(entries: tuple[str, ...]) -> dict[str, str]:
    """From entries like NAME=VARIABLE."""
    return {name: secret(variable) for name, variable in (entry.split("=") for entry in entries)}


def user_and_password(variable: str) -> tuple[str, str]:
    user, colon, password = secret(variable).partition(":")
    if not colon:
        raise Stop(Outcome.FAILED, cause("secret_not_a_pair", variable=variable))
    return user, password


def _with_https_twin(url: str) -> set[str]:
    origin = split_origin(url)[0]
    return {origin, origin.replace("http:", "https:", 1)}
