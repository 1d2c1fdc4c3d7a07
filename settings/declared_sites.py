"""The [[sites]] of sitebee.toml."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from sitebee.settings import InputError
from sitebee.settings.config_file import CONFIG_FILE
from sitebee.settings.site_options import SiteOptions, checked_site_options

MOST_BOOST = 1000


class DeclaredSite(NamedTuple):
    url: str
    folder: str
    boost: dict[str, float]  # by path
    options: dict[str, Any]


def declared_sites(entries: Sequence[Mapping[str, Any]]) -> list[DeclaredSite]:
    sites = []
    for number, entry in enumerate(entries, 1):
        try:
            sites.append(_declared_site(**entry))
        except InputError as error:
            raise InputError(f"{CONFIG_FILE}, site {number}: {error}") from None
    return sites


def hiding_sites(entries: Sequence[Mapping[str, Any]]) -> list[DeclaredSite]:
    """Those that may be private or leave pages out. A bad entry, which others report, does not undo the rest."""
    sites = []
    for entry in entries:
        with suppress(InputError):
            options = SiteOptions(**(site := _declared_site(**entry)).options)
            if options.public is False or options.logs_in or options.include or options.exclude:
                sites.append(site)
    return sites


def _declared_site(url: object = "", folder: object = "", boost: object = None, **options: Any) -> DeclaredSite:
    if not (isinstance(url, str) and isinstance(folder, str) and (url or folder)):
        raise InputError("It needs a url, a folder or both, as text.")
    if "pins" in options:
        raise InputError("`pins` belongs above the first [[sites]].")
    factors = {} if boost is None else boost
    if not (isinstance(factors, Mapping) and all(map(_is_factor, factors.values()))):
        raise InputError(f'Write boost like {{ "/blog/" = 0.5 }}, with factors from 0 to {MOST_BOOST}.')
    return DeclaredSite(url, folder, dict(factors), checked_site_options(options))


def _is_factor(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= MOST_BOOST
