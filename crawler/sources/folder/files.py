"""Which files of a folder are its pages, and why the others are not."""

import os
import re
from collections.abc import Iterator
from fnmatch import translate
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from sitebee.crawler.fetch.robots import MAX_ROBOTS_BYTES, Robots
from sitebee.crawler.sources.folder.unread import is_support_file
from sitebee.indexing.extract.kinds import KINDS_BY_SUFFIX, suffix_of
from sitebee.indexing.extract.source import Extraction
from sitebee.indexing.fate import Fate
from sitebee.indexing.scope import Scope
from sitebee.indexing.store.site_rows import Site
from sitebee.indexing.urls import quote_file_name, split_origin

ROBOTS_FILE = "robots.txt"
# Folders that are no part of a site: by how their path ends, and by what they hold.
_PRIVATE_NAMES = {
    "drafts": ("_drafts",),
    "installed packages": (
        *("node_modules", "bower_components", "jspm_packages"),
        *("site-packages", "dist-packages", "__pypackages__", "*.egg-info", "*.dist-info"),
        *("vendor/bundle", "vendor/cache", "vendor/gems", "vendor/ruby"),
    ),
    "cached or deleted files": ("__pycache__", "__MACOSX", "@eaDir", "$RECYCLE.BIN", "#recycle"),
}
_PRIVATE_CONTENTS = {"pyvenv.cfg": "a virtual environment", "conda-meta": "a conda environment"}
_PRIVATE_PATHS = {
    holds: re.compile("|".join(translate(f"*/{name}") for name in names), re.IGNORECASE)
    for holds, names in _PRIVATE_NAMES.items()
}
_HIDDEN_STARTS = (".", "~$")  # the second is Office's, for a file that is open
_SYSTEM_FILES = ("Thumbs.db", "desktop.ini")  # which Windows hides
_UNSUPPORTED = Extraction(Fate.UNSUPPORTED)
_INDEX_FILE = re.compile(r"(?<=/)index\.\w+$", re.IGNORECASE)


class File(Struct, frozen=True, gc=False):
    """With a URL that ends in a slash, it stands for a whole folder that was left out."""

    path: str
    url: str
    size: int = 0
    modified: int = 0  # nanoseconds
    written: int = 0  # ctime, which moves even when a build or a copy puts the old date back
    problem: Extraction | None = None

    @property
    def stamp(self) -> str:
        return f"{self.size:x}-{self.modified:x}-{self.written:x}"


class _Inclusion(NamedTuple):
    """A private folder, and the part of it that include patterns ask for."""

    wanted: Scope
    otherwise: Extraction


class Folder:
    """One walk. Hidden files are left out, and links that lead out of the folder are not followed."""

    def __init__(self, site: Site, root: Path, data_dir: Path) -> None:
        """Both paths must be resolved. Raises OSError if there is a robots.txt that cannot be read."""
        self._site, self._root, self._data_dir = site, root, str(data_dir)
        # Without a base URL, the rules must not be matched against the folder's place on this machine.
        self._served_at = "/" if site.url.startswith("file:") else split_origin(site.url)[1]
        self._robots = self._read_robots()
        self.unreadable: list[str] = []  # URLs of folders
        self.support_files: list[str] = []  # URLs
        self.files = list(self._walk(str(root), site.url, None))

    @property
    def has_pages(self) -> bool:
        return any(file.problem is not _UNSUPPORTED for file in self.files)

    def _read_robots(self) -> Robots | None:
        if not os.path.isfile(path := self._root / ROBOTS_FILE):  # noqa: PTH113 (it never raises)
            return None
        with path.open("rb") as file:
            return Robots(file.read(MAX_ROBOTS_BYTES + 1), folder=self._served_at)

    def _walk(self, folder: str, url: str, inclusion: _Inclusion | None) -> Iterator[File]:
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=attrgetter("name"))
        except OSError:
            self.unreadable.append(url)
            return
        for entry in entries:
            if entry.name.startswith(_HIDDEN_STARTS) or entry.name in _SYSTEM_FILES:
                continue
            if entry.name == ROBOTS_FILE or entry.path == self._data_dir:
                continue
            address = url + (name := quote_file_name(entry.name))
            is_page = suffix_of(name) in KINDS_BY_SUFFIX
            try:
                if entry.is_symlink() and not Path(entry.path).resolve().is_relative_to(self._root):
                    if is_page or entry.is_dir():
                        yield File(
                            entry.path, address, problem=Extraction(Fate.OUT_OF_SCOPE, "a link out of the folder")
                        )
                elif entry.is_dir(follow_symlinks=False):
                    yield from self._enter(entry, f"{address}/", inclusion)
                elif not is_page and entry.is_file():
                    if is_support_file(address):
                        self.support_files.append(address)
                    else:
                        yield File(entry.path, address, problem=_UNSUPPORTED)
                elif entry.is_file():
                    if inclusion and inclusion.wanted.refusal(address):
                        yield File(entry.path, address, problem=inclusion.otherwise)
                    elif rule := self._forbidding_rule(address):
                        yield File(entry.path, address, problem=Extraction(Fate.ROBOTS, rule))
                    else:
                        status = entry.stat()
                        yield File(entry.path, address, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            except (OSError, RuntimeError) as error:
                yield File(entry.path, address, problem=Extraction(Fate.UNREADABLE, str(error)))

    def _enter(self, entry: os.DirEntry[str], url: str, inclusion: _Inclusion | None) -> Iterator[File]:
        if holds := self._private_contents(entry.path):
            left_out = Extraction(Fate.UNPUBLISHED, f"the folder {entry.name} holds {holds}")
            patterns = tuple(pattern for pattern in self._site.options.include if self._names(pattern, entry.name, url))
            if not patterns:
                return iter([File(entry.path, url, problem=left_out)])
            inclusion = _Inclusion(self._scope_of(patterns), left_out)
        return self._walk(entry.path, url, inclusion)

    def _private_contents(self, path: str) -> str | None:
        inner = path.removeprefix(str(self._root).rstrip("/"))
        by_name = (holds for holds, pattern in _PRIVATE_PATHS.items() if pattern.match(inner))
        by_contents = (holds for name, holds in _PRIVATE_CONTENTS.items() if os.path.lexists(f"{path}/{name}"))
        return next(by_name, None) or next(by_contents, None)

    def _names(self, pattern: str, name: str, url: str) -> bool:
        """Whether an include pattern spells out this folder. One that merely matches it, like *.md, does not."""
        named = re.match(rf"(.*[/*])?{re.escape(name)}(?=[/*]|$)", pattern)
        return bool(named and not self._scope_of((named[0],)).refusal(url))

    def _scope_of(self, include: tuple[str, ...]) -> Scope:
        return Scope(self._site.url, replace(self._site.options, include=include))

    def _forbidding_rule(self, url: str) -> str | None:
        if self._robots is None:
            return None
        served = f"http://folder{self._served_at}{url.removeprefix(self._site.url)}"
        return self._robots.refusal_of_any({served, _INDEX_FILE.sub("", served)})
