"""Which files of a folder are its pages, and why the others are not."""

import os
import re
from collections.abc import Collection, Iterator
from fnmatch import translate
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote
from zlib import crc32

from msgspec import Struct

from sitebee.crawler.fetch.robots import MAX_ROBOTS_BYTES, Robots
from sitebee.crawler.sources.folder.projects import Projects, Withheld
from sitebee.indexing.extract.file_types import KINDS_BY_SUFFIX, suffix_of
from sitebee.indexing.extract.source import Extraction, Publishing
from sitebee.indexing.page.content import is_past
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.store.site_rows import Site
from sitebee.indexing.urls.identity import quote_file_name, split_origin
from sitebee.indexing.urls.scope import Patterns, unescaped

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
# What pages are made with. Nobody looks for their text, so they are counted together and not stored.
_SUPPORT_SUFFIXES = frozenset(
    {
        *("apng", "avif", "bmp", "cur", "gif", "heic", "ico", "jpeg", "jpg", "png", "svg", "svgz", "webp"),
        *("flac", "m4a", "m4v", "mov", "mp3", "mp4", "ogg", "ogv", "opus", "vtt", "wav", "webm"),
        *("eot", "otf", "ttf", "woff", "woff2"),
        *("css", "less", "sass", "scss", "cjs", "js", "mjs", "map", "wasm"),
        *("atom", "json", "rss", "webmanifest", "xml", "xsl"),
        *("inv", "doctree", "pickle", "pagefind", "pf_fragment", "pf_index", "pf_meta"),  # Sphinx's and Pagefind's
    }
)
_COMPRESSED_COPIES = (".br", ".gz", ".zst")
_HIDDEN_STARTS = (".", "~$")  # the second is Office's, for a file that is open
_SYSTEM_FILES = ("Thumbs.db", "desktop.ini")  # which Windows hides
_USUAL_TERMS = Publishing()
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
    publishing: Publishing = _USUAL_TERMS

    @property
    def stamp(self) -> str:
        return f"{self.size:x}-{self.modified:x}-{self.written:x}"


class Stamp(NamedTuple):
    """All that the reading of a file depended on. It is stored as the page's ETag."""

    file: str = ""
    terms: str = ""
    has_body_marker: bool = False
    until: int = 0  # when one of its dates arrives

    @classmethod
    def of(cls, file: File) -> "Stamp":
        return cls(file.stamp, "" if file.publishing == _USUAL_TERMS else f"{crc32(ascii(file.publishing).encode()):x}")

    @classmethod
    def parse(cls, text: str) -> "Stamp":
        file, terms, mark, until = [*text.split(";"), "", "", ""][:4]
        return cls(file, terms, bool(mark), int(until) if until.isdecimal() else 0)

    def __str__(self) -> str:
        return f"{self.file};{self.terms};{'m' * self.has_body_marker};{self.until or ''}".rstrip(";")

    def holds_for(self, file: File) -> bool:
        return self[:2] == Stamp.of(file)[:2] and not is_past(self.until or None)


class _Inclusion(NamedTuple):
    """A private folder, and the part of it that include patterns ask for."""

    wanted: Patterns
    otherwise: Extraction


class Folder:
    """One walk. Hidden files are left out, and links that lead out of the folder are not followed."""

    def __init__(self, site: Site, root: Path, data_dir: Path, only: Collection[str] = ()) -> None:
        """Both paths must be resolved. Raises OSError if there is a robots.txt that cannot be read.

        With `only`, the walk goes no further than to these URLs.
        """
        parts = (unquote(url.removeprefix(site.url), errors="surrogateescape").split("/") for url in only)
        self._only = {
            "/".join([str(root).rstrip("/"), *each[:end]]) for each in parts for end in range(1, len(each) + 1)
        }
        self._site, self._root, self._data_dir = site, root, str(data_dir)
        # Without a base URL, the rules must not be matched against the folder's place on this machine.
        self._served_at = "/" if site.url.startswith("file:") else split_origin(site.url)[1]
        self._robots = self._read_robots()
        self._projects = Projects(root)
        self._passed_over: list[str] = []  # URLs of empty folders, and of what is hidden
        self.unreadable: list[str] = []  # URLs of folders
        self.support_files: list[str] = []  # URLs
        self.files = list(self._walk(str(root), site.url, None))
        self.left_out = {file.url: file.problem for file in self.files if file.problem and file.url.endswith("/")}

    @property
    def has_pages(self) -> bool:
        return any(file.problem is not _UNSUPPORTED for file in self.files)

    def urls(self) -> Iterator[str]:
        """Of all that the walk met."""
        return chain((file.url for file in self.files), self.support_files, self._passed_over)

    def is_wanted(self, url: str) -> bool:
        site = self._site
        return not ((site.options.include or site.options.exclude) and site.scope.refusal(url, any_type=True))

    def _read_robots(self) -> Robots | None:
        if not os.path.isfile(path := self._root / ROBOTS_FILE):  # noqa: PTH113 (it never raises)
            return None
        with path.open("rb") as file:
            return Robots(file.read(MAX_ROBOTS_BYTES + 1), folder=self._served_at)

    def _walk(self, folder: str, url: str, inclusion: _Inclusion | None) -> Iterator[File]:
        try:
            with os.scandir(folder) as listing:
                wanted = (entry for entry in listing if entry.path in self._only) if self._only else listing
                entries = sorted(wanted, key=attrgetter("name"))
        except OSError:
            self.unreadable.append(url)
            return
        if not entries:
            self._passed_over.append(url)
        for entry in entries:
            entry_url = url + (name := quote_file_name(entry.name))
            if name.startswith(_HIDDEN_STARTS) or name in (*_SYSTEM_FILES, ROBOTS_FILE) or entry.path == self._data_dir:
                self._passed_over.append(f"{entry_url}/")
                continue
            is_page = suffix_of(name) in KINDS_BY_SUFFIX
            try:
                if entry.is_symlink() and not Path(entry.path).resolve().is_relative_to(self._root):
                    if is_page or entry.is_dir():
                        yield File(
                            entry.path, entry_url, problem=Extraction(Fate.OUT_OF_SCOPE, "a link out of the folder")
                        )
                elif entry.is_dir(follow_symlinks=False):
                    yield from self._enter(entry, f"{entry_url}/", inclusion)
                elif not is_page and entry.is_file():
                    if _is_support_file(entry_url):
                        self.support_files.append(entry_url)
                    else:
                        yield File(entry.path, entry_url, problem=_UNSUPPORTED)
                elif entry.is_file():
                    if inclusion and not inclusion.wanted.match(split_origin(entry_url)[1]):
                        yield File(entry.path, entry_url, problem=inclusion.otherwise)
                    elif rule := self._forbidding_rule(entry_url):
                        yield File(entry.path, entry_url, problem=Extraction(Fate.ROBOTS, rule))
                    else:
                        yield self._page(entry, entry_url)
            except (OSError, RuntimeError) as error:
                yield File(entry.path, entry_url, problem=Extraction(Fate.UNREADABLE, str(error)))

    def _page(self, entry: os.DirEntry[str], url: str) -> File:
        terms = self._projects.ruling(entry.path, self._is_asked_for)
        if isinstance(terms, Withheld):
            return File(entry.path, url, problem=Extraction(Fate.UNPUBLISHED, terms.reason))
        status = entry.stat()
        return File(entry.path, url, status.st_size, status.st_mtime_ns, status.st_ctime_ns, publishing=terms)

    def _is_asked_for(self, path: str) -> bool:
        """Whether an include pattern spells out the name of this file or folder."""
        parts = Path(path).relative_to(self._root).parts
        url = self._site.url + "/".join(map(quote_file_name, parts))
        return any(self._names(pattern, parts[-1], url) for pattern in self._site.options.include)

    def _enter(self, entry: os.DirEntry[str], url: str, inclusion: _Inclusion | None) -> Iterator[File]:
        if holds := self._private_contents(entry.path):
            left_out = Extraction(Fate.UNPUBLISHED, f"the folder {entry.name} holds {holds}")
            patterns = tuple(pattern for pattern in self._site.options.include if self._names(pattern, entry.name, url))
            if not patterns:
                return iter([File(entry.path, url, problem=left_out)])
            inclusion = _Inclusion(Patterns(patterns, self._site.url), left_out)
        return self._walk(entry.path, url, inclusion)

    def _private_contents(self, path: str) -> str | None:
        inner = path.removeprefix(str(self._root).rstrip("/"))
        by_name = (holds for holds, pattern in _PRIVATE_PATHS.items() if pattern.match(inner))
        by_contents = (holds for name, holds in _PRIVATE_CONTENTS.items() if os.path.lexists(f"{path}/{name}"))
        return next(by_name, None) or next(by_contents, None)

    def _names(self, pattern: str, name: str, url: str) -> bool:
        """Whether an include pattern spells out this folder. One that merely matches it, like *.md, does not."""
        named = re.match(rf"(.*[/*])?{re.escape(name)}(?=[/*]|\$?$)", unescaped(pattern))
        return bool(named and Patterns((named[0],), self._site.url).match(split_origin(url)[1]))

    def _forbidding_rule(self, url: str) -> str | None:
        if self._robots is None:
            return None
        served = f"http://folder{self._served_at}{url.removeprefix(self._site.url)}"
        return self._robots.refusal_of_any({served, _INDEX_FILE.sub("", served)})


def _is_support_file(name: str) -> bool:
    """A page's compressed copy, which a server sends in its place, is one too."""
    is_copy = name.endswith(_COMPRESSED_COPIES)
    suffix = suffix_of(name.rpartition(".")[0] if is_copy else name)
    return suffix in _SUPPORT_SUFFIXES or (is_copy and suffix == "html")
