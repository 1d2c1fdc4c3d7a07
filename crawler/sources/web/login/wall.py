"""Whether a site refuses the login that it was given."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from sitebee.crawler.causes import Cause, cause
from sitebee.crawler.state.losses import is_denied
from sitebee.crawler.state.run_end import Stop
from sitebee.crawler.state.sign_in_pages import is_sign_in_url
from sitebee.crawler.state.site_state import SiteState
from sitebee.indexing.page.fate import KEPT, Fate
from sitebee.indexing.store.runs import Outcome
from sitebee.indexing.store.site_rows import Site

_PAGES_TRIED = 4


def without_login(site: Site) -> Site:
    no_login: dict[str, object] = dict.fromkeys(["auth_env", "cookie_env", "login_env", "login_url"], "")
    no_login |= dict.fromkeys(["header_env", "login_field"], ())
    return replace(site, given_options=site.given_options | no_login)


def login_wall(url: str, count: int = 1) -> Stop:
    wall = cause("login_walls", url=url, count=count - 1) if count > 1 else cause("login_wall", url=url)
    return Stop(Outcome.FAILED, wall, cause("check_login"), is_our_fault=True)


async def check_login(site_state: SiteState, works: Callable[[list[str]], Awaitable[bool]]) -> list[Cause]:
    """Raises Stop if the login may have stopped working. Returns what to report of a wall around only some pages.

    `works` says whether the login opens anything, and may try the URLs that it is given.
    """
    seen = [page for key in site_state.known if (page := site_state.current(key)) and page.run == site_state.site.run]
    barred = [
        page
        for page in seen
        if is_denied(page, site_state.destination) and not (is_sign_in_url(page.url) or site_state.is_removed(page.url))
    ]
    if not barred:
        return []
    wall = login_wall(min(barred, key=lambda page: page.depth).url, len(barred))
    opened = sorted((page for page in seen if page.fate in KEPT and page.failure is None), key=lambda page: page.depth)
    if await works([page.url for page in opened[:: max(len(opened) // _PAGES_TRIED, 1)]]):
        # What it does not open is not ours to read. But an owner who withdraws a page from a user who is signed in
        # does not ask that user to sign in.
        is_asked = any(site_state.has_stored(page) and page.failure is not Fate.DENIED for page in barred)
        return wall.causes if is_asked else []
    if any(site_state.has_stored(page) or not page.revisit for page in barred):
        raise wall
    return wall.causes  # it opens all that it did in the last run
