"""The links that end a site's session, as earlier runs and this one have found them."""

import re

from sitebee.indexing.extract.source import Extraction
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.store.site_rows import Site
from sitebee.indexing.urls.identity import page_key, without_query

# A token, or the page to return to.
_PASSING_VALUE = re.compile(
    r"(?<==)(?:[^&=]*?(?:/|%2F)[^&]*|(?=\d*[a-f])[a-f\d-]{8,}|(?=[a-z]*\d)[a-z\d]{16,})(?![^&])", re.IGNORECASE
)
# Any other value may prove to be a token, unless it is a plain word or number.
_ODD_VALUE = re.compile(r"(?<==)(?![A-Z]?[a-z_-]+(?![^&])|\d+(?![^&]))[^&=]{6,}")
_MOST_REMEMBERED = 100


class Logouts:
    def __init__(self, site: Site) -> None:
        memory = (site.login_memory if site.options.logs_in else None) or {}
        self._proven = dict.fromkeys(memory.get("logouts", ()))
        self._suspects = dict.fromkeys(memory.get("suspects", ()))

    def refusal(self, url: str) -> Extraction | None:
        if not self._proven:
            return None
        shape = link_shape(url)
        is_logout = any(each in self._proven for each in (shape, *_blanked(shape)))
        return Extraction(Fate.OUT_OF_SCOPE, "it ends the login") if is_logout else None

    def is_suspect(self, url: str) -> bool:
        return bool(self._suspects) and link_shape(url) in self._suspects

    def suspect(self, url: str) -> None:
        self._suspects[link_shape(url)] = None

    def clear(self, url: str) -> None:
        self._suspects.pop(link_shape(url), None)

    def convict(self, url: str) -> None:
        """Two logouts that differ in one odd value stand for all such, or each new token would cost a session."""
        self.clear(url)
        shape = link_shape(url)
        shared = {blanked for other in self._proven if other != shape for blanked in _blanked(other)}
        self._proven |= dict.fromkeys([shape, *shared.intersection(_blanked(shape))])

    def memory(self) -> dict[str, list[str]]:
        return {"logouts": list(self._proven)[-_MOST_REMEMBERED:], "suspects": list(self._suspects)[-_MOST_REMEMBERED:]}


def _blanked(shape: str) -> list[str]:
    """With each odd value in turn replaced by its length."""
    return [f"{shape[: odd.start()]}<{len(odd[0])}>{shape[odd.end() :]}" for odd in _ODD_VALUE.finditer(shape)]


def link_name(url: str) -> str:
    """For messages. The query may be all that tells a logout from the front page."""
    return without_query(url) + "".join(_ODD_VALUE.sub("", link_shape(url)).partition("?")[1:])


def link_shape(url: str) -> str:
    """Equal for links that differ only in what changes from session to session, or from page to page."""
    path, mark, query = page_key(url).partition("?")
    return path + mark + _PASSING_VALUE.sub("", query)
