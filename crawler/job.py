"""What a run of the spider is asked to do. Light to import, and it can be sent to another process."""

from dataclasses import dataclass, field
from typing import Any

from sitebee.settings.options import Options


@dataclass(frozen=True)
class Job:
    """With no URLs, list, ids or refreshes, it is to visit whichever sites are due."""

    options: Options
    urls: tuple[str, ...] = ()
    site_list: str = ""  # a file
    site_options: dict[str, Any] = field(default_factory=dict)  # for the URLs and the list
    site_ids: tuple[int, ...] = ()
    refreshes: tuple[tuple[int, str], ...] = ()  # only these pages, each with its site's id
    serves_refreshes: bool = False  # only the pages that are asked for over HTTP, until it is stopped
    is_watchers: bool = False  # it leaves those pages to the watcher's refresher
    remarks: list[str] | None = None  # from applying sitebee.toml's sites, if the caller has done that
    accept: bool = False
    verbose: bool = True
