"""The site generators' projects that a folder's files belong to, and what those would not publish."""

import os
import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from sitebee.crawler.sources.folder.hugo import HugoContent
from sitebee.crawler.sources.folder.project_settings import (
    Settings,
    front_matter_in,
    glob_pattern,
    head_of,
    is_on,
    path_pattern,
    read_settings,
    text_of,
    texts,
    values,
    with_included,
)
from sitebee.crawler.sources.folder.selection import SelectedSources
from sitebee.crawler.sources.folder.zola import ZolaContent
from sitebee.indexing.extract.conventions import (
    FILE_NAME_DATE,
    GENERATORS,
    HUGO,
    NO_GENERATOR,
    SOURCE_SUFFIXES,
    ZOLA,
    Generator,
    Switch,
)
from sitebee.indexing.extract.source import Publishing

_LEVELS_ABOVE = 5  # how far above the folder its project's settings are looked for
_FIRST_NAMES = frozenset(name.partition("/")[0] for generator in GENERATORS for name in generator.settings)
_DATED_NAME = re.compile(r"\d{4}-\d\d?-\d\d?(?!\d)")


class Withheld(NamedTuple):
    reason: str


class _Project:
    """One folder of a generator's content."""

    def __init__(self, generator: Generator, settings: Settings, content: str, root: str) -> None:
        self.generator, self._settings, self._content, self._root = generator, settings, content, root
        self._sections: HugoContent | ZolaContent | None = ZolaContent(content) if generator is ZOLA else None
        if generator.name in (HUGO.name, ""):
            self._sections = HugoContent(settings if generator.name else {}, content)
        # The owner has asked for the indexed folder itself, whatever its generator makes of it.
        inside = root.removeprefix(content) if root.startswith(content) else ""
        self._ignored = [rule for rule in _ignore_rules(generator, settings) if not rule[0].search(inside)]
        self._selected = SelectedSources(generator, settings, content)
        self._dated = re.compile(generator.dated)
        self._terms = _terms(generator, settings)
        scopes = (
            (
                f"/{text_of(entry, 'scope.path').strip('/')}".rstrip("/."),
                text_of(entry, "scope.type"),
                front_matter_in(values(entry, "values")),
            )
            for entry in values(settings, generator.scoped_defaults)
        )
        self._scopes = sorted(scopes, key=lambda scope: (len(scope[0]), scope[1]))
        self._defaults: dict[str, dict[str, str]] = {}

    def ruling(self, path: str, is_asked_for: Callable[[str], bool]) -> Withheld | Publishing:
        inside, generator = path.removeprefix(self._content), self.generator
        is_source = path.lower().endswith(SOURCE_SUFFIXES)
        for pattern, is_exception in self._ignored if is_source or generator.ignores_any_file else ():
            if found := pattern.search(inside):
                if is_exception or is_asked_for(self._content + inside[: found.end()]) or is_asked_for(path):
                    break
                return Withheld(f"{generator.name} leaves out {inside[1 : found.end()]}")
        if is_source and not (self._selected.has(inside) or self._is_wanted(inside, is_asked_for)):
            return Withheld(f"it is not among the sources that {generator.name} takes")
        folder, _, name = path.rpartition("/")
        if self._sections and (reason := self._sections.refusal(path, self._terms)):
            return Withheld(reason)
        if not (is_source or name.lower().endswith((".html", ".htm"))):
            return Publishing()
        inherited = self._defaults_in(folder) | (self._scoped_defaults(inside) if self._scopes else {})
        for file in generator.page_defaults:
            inherited |= front_matter_in([read_settings(f"{folder}/{file.format(name.rpartition('.')[0])}")])
        inherited |= self._sections.cascaded(path) if self._sections else {}
        if (dated := _DATED_NAME.match(name)) and FILE_NAME_DATE in self._terms.starts:
            inherited[FILE_NAME_DATE] = dated[0]
        starts = self._terms.starts if self._dated.search(inside) else ()
        return self._terms._replace(starts=starts, inherited=tuple(inherited.items()))

    def _is_wanted(self, inside: str, is_asked_for: Callable[[str], bool]) -> bool:
        """Whether the owner has named a source that is not selected, or a folder of which none is."""
        paths = (self._content + inside[: part.end()] for part in re.finditer("/[^/]+", inside))
        return self._is_root_unselected or any(is_asked_for(x) for x in paths if x.startswith(f"{self._root}/"))

    @cached_property
    def _is_root_unselected(self) -> bool:
        if not self._root.startswith(f"{self._content}/"):
            return False
        paths = (f"{folder}/{name}" for folder, _, names in os.walk(self._root) for name in names)
        sources = (path.removeprefix(self._content) for path in paths if path.lower().endswith(SOURCE_SUFFIXES))
        return not any(map(self._selected.has, sources))

    def _defaults_in(self, folder: str) -> dict[str, str]:
        """The front matter that a folder, and those above it, give to their pages."""
        if folder not in self._defaults:
            generator, (parent, _, name) = self.generator, folder.rpartition("/")
            is_top = len(folder) <= len(self._content)
            fields = (
                front_matter_in(values(self._settings, generator.defaults)) if is_top else self._defaults_in(parent)
            )
            for file in generator.folder_defaults:
                fields = fields | front_matter_in([read_settings(f"{folder}/{file.format(name)}")])
            self._defaults[folder] = fields
        return self._defaults[folder]

    def _scoped_defaults(self, inside: str) -> dict[str, str]:
        """Jekyll's: of those whose path and type a file has, the one with the longest path wins."""
        collection = next((part[1:] for part in inside.split("/")[:-1] if part.startswith("_")), "pages")
        fields: dict[str, str] = {}
        for start, kind, given in self._scopes:
            if kind in ("", collection) and re.match(f"{glob_pattern(start)}(/|$)", inside):
                fields |= given
        if collection == "pages":
            fields.pop("published", None)  # Jekyll takes this from a page's own front matter alone
        return fields


class Projects:
    """Settings are read anew for each walk of the folder, and only from folders that have some."""

    def __init__(self, root: Path) -> None:
        self._root = str(root).rstrip("/")
        self._highest = len(str(root.parents[:_LEVELS_ABOVE][-1] if root.parents else root).rstrip("/"))
        self._by_content: dict[str, _Project] = {}
        self._by_folder: dict[str, _Project | None] = {}
        self._plain = _Project(NO_GENERATOR, {}, self._root, self._root)

    def ruling(self, path: str, is_asked_for: Callable[[str], bool] = lambda path: False) -> Withheld | Publishing:
        """Why a file is not published, or else the terms on which it is. The owner may ask for an ignored path."""
        return (self._project_of(path.rpartition("/")[0]) or self._plain).ruling(path, is_asked_for)

    def _project_of(self, folder: str) -> _Project | None:
        if folder not in self._by_folder:
            outer = self._project_of(folder.rpartition("/")[0]) if len(folder) > self._highest else None
            for content, project in self._projects_in(folder).items():
                self._by_content.setdefault(content, project)
            self._by_folder[folder] = self._by_content.get(folder, outer)
        return self._by_folder[folder]

    def _projects_in(self, folder: str) -> dict[str, _Project]:
        try:
            names = set(os.listdir(f"{folder}/"))  # noqa: PTH208
        except OSError:
            return {}
        for generator in () if names.isdisjoint(_FIRST_NAMES) else GENERATORS:
            paths = [f"{folder}/{name}" for name in generator.settings if name.partition("/")[0] in names]
            paths = list(filter(os.path.isfile, paths))
            if paths and re.search(generator.proof, "\n".join([*map(head_of, paths), *names]), re.I | re.M):
                settings = {name: value for path in paths for name, value in read_settings(path).items()}
                settings = with_included(settings, generator.includes, folder)
                named = [name for key in generator.content_settings for name in texts(settings, key)]
                # Hugo's other languages may have folders of their own beside the usual one.
                named += [generator.content] if generator.name == HUGO.name else []
                contents = [os.path.normpath(f"{folder}/{name}") for name in named or [generator.content]]
                if not generator.proof and folder.startswith(self._root) and not any(map(os.path.isdir, contents)):
                    contents = [folder]
                return {content: _Project(generator, settings, content, self._root) for content in contents}
        return {}


def _ignore_rules(generator: Generator, settings: Settings) -> list[tuple[re.Pattern[str], bool]]:
    """Patterns of paths, and whether each is an exception. The one that counts most comes first."""
    lines = [
        line.strip() for key in generator.ignore_settings for text in texts(settings, key) for line in text.split("\n")
    ]
    lines = [re.sub(r"^\./|(?:^|\s+)#.*", "", line) for line in lines]
    lines = [f"/{line}" if re.match(generator.anchored, line) else line for line in lines if line]
    collections = (
        entry for table in values(settings, generator.collections) if isinstance(table, dict) for entry in table.items()
    )
    written = [name for name, collection in collections if text_of(collection, "output") == "true"]
    kept = [f"!{name}" for name in texts(settings, generator.keep_setting)]
    lines = [*generator.ignored, *(f"!_{name}" for name in written), *lines, *kept]
    return [(re.compile(path_pattern(line)), line.startswith("!")) for line in reversed(lines)]


def _terms(generator: Generator, settings: Settings) -> Publishing:
    def dates(own: tuple[str, ...], order: str, switch: Switch) -> tuple[str, ...]:
        chosen = [field.lower() for field in texts(settings, order)] or [":default"]
        fields = tuple(each for field in chosen for each in (own if field == ":default" else [field]))
        return fields if is_on(settings, switch) else ()

    starts = dates(generator.starts, generator.start_setting, generator.future)
    if "date" in starts and FILE_NAME_DATE in texts(settings, generator.date_setting):
        starts += (FILE_NAME_DATE,)
    ends = dates(generator.ends, generator.end_setting, generator.expired)
    return Publishing(starts, ends, generator.withheld_by, text_of(settings, "timezone"), generator.metas)
