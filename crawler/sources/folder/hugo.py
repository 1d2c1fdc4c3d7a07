"""What Hugo's sections and page bundles mean for the files inside them."""

import os
import re
from contextlib import suppress
from typing import NamedTuple

from sitebee.crawler.sources.folder.project_settings import (
    Settings,
    front_matter_in,
    glob_pattern,
    head_of,
    read_settings,
    text_of,
    texts,
    values,
)
from sitebee.indexing.extract.source import Publishing

_CONTENT = r"\.(?:md|markdown|mdown|html?|rst)"
_CONTENT_FILE = re.compile(rf"(.*?)(?:\.([a-z]{{2,3}}(?:-\w+)?))?{_CONTENT}", re.IGNORECASE | re.DOTALL)
_TARGETS = {
    "path": "path",
    "kind": "kind",
    "lang": "lang",
    "sites.matrix.languages": "lang",
    "environment": "environment",
}


class _Cascade(NamedTuple):
    fields: dict[str, str]
    target: dict[str, re.Pattern[str]]


class _Folder(NamedTuple):
    cascades: dict[str, list[_Cascade]]  # those that reach it, by language, the nearest first
    indexes: list[str]  # the index files of the page bundle that it is, or is in
    is_leaf: bool = False  # that bundle is one page, and no section


class HugoContent:
    """With no settings, the folder may not be Hugo's at all, and only `cascade` and `headless` are taken as proof."""

    def __init__(self, settings: Settings, content: str) -> None:
        self._content, self._is_certain = content, bool(settings)
        self._language = text_of(settings, "defaultContentLanguage").lower() or "en"
        languages = {
            name.lower(): table
            for tables in values(settings, "languages")
            if isinstance(tables, dict)
            for name, table in tables.items()
        }
        for name, table in languages.items():
            if (own := text_of(table, "contentDir").strip("./")) and content.endswith(f"/{own}"):
                self._language = name
        self._own_cascades = {name: _cascades(table) for name, table in languages.items()}
        self._site_cascades = _cascades(settings)
        self._ignored: list[re.Pattern[str]] = []
        for pattern in texts(settings, "ignoreFiles"):
            with suppress(re.error):
                self._ignored.append(re.compile(pattern))
        self._folders: dict[str, _Folder] = {}
        self._bundle_reasons: dict[str, str] = {}

    def cascaded(self, path: str) -> dict[str, str]:
        """The front matter that a page gets from its sections and from the site's settings."""
        folder, _, name = path.rpartition("/")
        reaching = self._folder(folder).cascades
        if not (reaching or self._is_certain) or not (parts := _CONTENT_FILE.fullmatch(name)):
            return {}
        stem, language = parts[1], (parts[2] or "").lower()
        if language not in reaching and language not in self._own_cascades:
            stem, language = name.rpartition(".")[0], self._language
        inside = folder.removeprefix(self._content)
        logical = (inside or "/") if stem in ("index", "_index") else f"{inside}/{stem}"
        page = {
            "path": [
                logical,
                logical.replace(" ", "-"),
                f"{inside}/{name}",
            ],  # the last is how it was before Hugo 0.123
            "kind": ["page" if stem != "_index" else "section" if inside else "home"],
            "lang": [language],
            "environment": ["production"],
        }
        fields: dict[str, str] = {}
        for cascade in (*reaching.get(language, ()), *self._own_cascades.get(language, ()), *self._site_cascades):
            if all(any(map(pattern.fullmatch, page[what])) for what, pattern in cascade.target.items()):
                fields = cascade.fields | fields
        return fields

    def refusal(self, path: str, terms: Publishing) -> str:
        """Why a file is not published, whatever its own front matter says."""
        if self._ignored and any(pattern.search(path) for pattern in self._ignored):
            return "Hugo's ignoreFiles matches it"
        folder = self._folder(path.rpartition("/")[0])
        if not folder.indexes or path in folder.indexes:
            return ""
        if _CONTENT_FILE.fullmatch(path):
            return "it is a resource of a Hugo page bundle, and no page of its own" if folder.is_leaf else ""
        if (first := folder.indexes[0]) not in self._bundle_reasons:
            # A bundle that is merely not rendered still has its other files published.
            reasons = [self._why_unpublished(index, terms._replace(withheld_by=())) for index in folder.indexes]
            self._bundle_reasons[first] = f"its page bundle is not published: {reasons[0]}" if all(reasons) else ""
        return self._bundle_reasons[first]

    def _why_unpublished(self, path: str, terms: Publishing) -> str:
        from sitebee.indexing.extract.documents.front_matter import as_published, split_front_matter

        about = split_front_matter(head_of(path))[0]
        return as_published(about, terms._replace(inherited=tuple(self.cascaded(path).items()))).unpublished

    def _folder(self, path: str) -> _Folder:
        if path not in self._folders:
            is_top = len(path) <= len(self._content)
            outer = _Folder({}, []) if is_top else self._folder(path.rpartition("/")[0])
            self._folders[path] = outer if outer.is_leaf else self._read_folder(path, outer, is_top=is_top)
        return self._folders[path]

    def _read_folder(self, path: str, outer: _Folder, *, is_top: bool) -> _Folder:
        cascades, names, branches, leaves = outer.cascades, list[str](), list[str](), list[str]()
        with suppress(OSError):
            names = sorted(name for name in os.listdir(f"{path}/") if name.startswith(("index.", "_index.")))  # noqa: PTH208
        for parts in filter(None, map(_CONTENT_FILE.fullmatch, names)):
            file, language = f"{path}/{parts[0]}", (parts[2] or self._language).lower()
            if parts[1] == "_index":
                branches.append(file)
                if "cascade" in head_of(file).lower():
                    cascades = cascades | {language: _cascades(read_settings(file)) + cascades.get(language, [])}
            elif parts[1] == "index" and (self._is_certain or _is_headless(file)):
                leaves.append(file)
        if is_top:
            return _Folder(cascades, [])
        if branches:
            return _Folder(cascades, branches if self._is_certain or cascades else [])
        return _Folder(cascades, leaves, is_leaf=True) if leaves else outer


def _is_headless(path: str) -> bool:
    is_likely = not path.endswith("html") and "headless" in head_of(path)
    return is_likely and text_of(read_settings(path), "headless") == "true"


def _cascades(settings: object) -> list[_Cascade]:
    cascades = []
    for entry in values(settings, "cascade"):
        targets = values(entry, "target") + values(entry, "_target")
        globs = {what: found for name, what in _TARGETS.items() for each in targets if (found := texts(each, name))}
        target = {what: re.compile("|".join(map(glob_pattern, found)), re.I) for what, found in globs.items()}
        cascades.append(_Cascade(front_matter_in([entry]), target))
    return cascades
