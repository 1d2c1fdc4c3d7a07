"""The sources that a generator takes, where its settings or its table of contents list them."""

import os
import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from sitebee.crawler.sources.folder.project_settings import (
    Settings,
    glob_pattern,
    head_of,
    is_on,
    path_pattern,
    read_settings,
    texts,
    values,
)
from sitebee.indexing.extract.conventions import SOURCE_SUFFIXES, Generator

_LINK = re.compile(r"\]\( *+(?:<([^<>\n]++)>|((?:[^\s()]|\([^\s()]*+\))++))")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)
_MOST_LEVELS = 12


class SelectedSources:
    def __init__(self, generator: Generator, settings: Settings, content: str) -> None:
        self._applies = re.compile(generator.selected)
        self._selections = []  # what each takes, and what it then leaves
        for selection in generator.selections:
            lines = texts(settings, selection.setting)
            taken = [line for line in lines if line[:1] != "!"] or [selection.default]
            left = [line for line in lines if line[:1] == "!"]
            left += [f"/{line}" for line in texts(settings, selection.exceptions) if line]
            self._selections.append((_any_of(taken), _any_of(left)))
        page = generator.contents_page
        if page and is_on(settings, generator.needs_listing) and (listed := list(_listed(f"{content}/{page}"))):
            self._selections.append((re.compile("|".join(listed)), _any_of([])))
        if generator.obeys_git_unless and not any(
            re.search(generator.obeys_git_unless, head_of(f"{content}/{name}")) for name in generator.settings
        ):
            lines = texts(read_settings(f"{content}/.gitignore"), "lines")
            left = [f"/{line.strip()}" for text in lines for line in text.split("\n") if line.strip(" /")]
            self._selections.append((_any_of(["**"]), _any_of(left)))

    def has(self, path: str) -> bool:
        """The path starts at the folder of the content."""
        if not (self._selections and self._applies.search(path)):
            return True
        return any(taken.search(path) and not left.search(path) for taken, left in self._selections)


def _any_of(lines: Iterable[str]) -> re.Pattern[str]:
    globs = (re.sub(r"^\./", "/", line.removeprefix("!")) for line in lines)
    return re.compile("|".join(path_pattern(glob if glob.strip("./") else "**") for glob in globs) or "(?!)")


def _listed(page: str) -> Iterator[str]:
    """Patterns for the links of mdBook's table of contents, or the entries of Jupyter Book's."""
    if page.endswith(".md"):
        for bracketed, plain in _LINK.findall(_COMMENT.sub("", head_of(page))):
            yield f"^/{re.escape(os.path.normpath(unquote(bracketed or plain)))}$"
        return
    suffixes, entries = "|".join(map(re.escape, SOURCE_SUFFIXES)), [read_settings(page)]
    for _ in range(_MOST_LEVELS):
        level = {"entry": entries}
        for name in (name for key in ("root", "file", "glob") for name in texts(level, f"entry.{key}")):
            yield f"^/{glob_pattern(os.path.normpath(name))}(?:{suffixes})?$"
        entries = values(level, "entry.*")
