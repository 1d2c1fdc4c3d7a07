"""The files in which mike and the PyData theme for Sphinx list a manual's versions."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from sitebee.indexing.signals.version_roots import candidate_folders
from sitebee.indexing.urls.identity import resolve
from sitebee.indexing.urls.versions import NUMBER_MASK, could_be_version, folders_of, is_plainly_version, rank_of

_LIST_FILE = re.compile(r"[^?]*/[\w-]*(?:versions|switcher)[\w-]*\.json")
_MOST_ROOTS, _MOST_VERSIONS, _VERSIONS_TRIED = 3, 1000, 3
_MOST_NAMED = 30
_DEFAULT_ALIASES = ("latest", "stable")
_PAGE_NAME = re.compile(r"[^/]*\.html?$")


class VersionLists(NamedTuple):
    defaults: dict[str, dict[str, bool]]  # by root: each version's folder and alias, and whether it is the default
    urls: list[str]  # of the versions


def is_version_list(url: str) -> bool:
    """Going by its name."""
    return url.endswith(".json") and bool(_LIST_FILE.fullmatch(url))


def places_of_lists(named: list[str], urls: Iterable[str]) -> list[list[str]]:
    """For each list that pages name, or that their URLs suggest: where it may be, the likeliest first."""
    roots, met, names = Counter[str](), set[tuple[str, str]](), defaultdict[str, set[str]](set)
    for root, segment, rest in (folder for url in urls for folder in candidate_folders(url, {})):
        is_named = rest != "index.html" and any(map(str.isalpha, rest))  # unlike the months of a blog's years
        roots[root] += is_plainly_version(segment) or (is_named and (root, rest) in met)
        met.add((root, rest))
        names[root].add(segment)
    likely = [root for root, count in roots.most_common(_MOST_ROOTS) if count]
    guesses = [[f"{root}versions.json"] for root in likely]
    for root in [] if named else likely[:1]:
        # Each version has the list of its day, so the newest is the one to read.
        newest = sorted(names[root], key=lambda name: (not name.isalpha(), -(rank_of(name) & NUMBER_MASK), name))
        folders = ["", "_static/", *(f"{name}/_static/" for name in newest[:_VERSIONS_TRIED])]
        guesses[0] += [f"{root}{folder}switcher.json" for folder in folders]
    return [[url] for url in sorted(named)[-_MOST_NAMED:]] + guesses


def read_version_lists(bodies: Mapping[str, bytes]) -> VersionLists:
    """From files by their URLs. Any other file gives nothing. Of two lists for one root, the later one counts."""
    files = [(url, entries) for url, body in bodies.items() if (entries := _entries(body))]

    def lateness(file: tuple[str, list[dict[str, Any]]]) -> tuple[int, int, int, str]:
        url, entries = file
        highest = max(rank_of(entry["version"]) & NUMBER_MASK for entry in entries)
        return highest, -url.count("/"), len(entries), url

    lists = VersionLists({}, [])
    for url, entries in sorted(files, key=lateness):
        defaults = defaultdict[str, dict[str, bool]](dict)
        has_preferred = any(entry.get("preferred") is True for entry in entries)
        for entry, root, name, rest in _folders(url, entries):
            aliases = entry["aliases"] if isinstance(entry.get("aliases"), list) else []
            is_default = any(map(aliases.__contains__, _DEFAULT_ALIASES)) or "(stable)" in str(entry.get("name"))
            defaults[root] |= {alias: False for alias in aliases if isinstance(alias, str)}
            defaults[root][name] = defaults[root].get(name) or (
                entry.get("preferred") is True if has_preferred else is_default
            )
            lists.urls.append(f"{root}{name}/{rest}")
        lists.defaults.update(defaults)
    return lists


def _entries(body: bytes) -> list[dict[str, Any]]:
    try:
        entries = json.loads(body)
    except (ValueError, RecursionError):
        return []
    entries = entries[:_MOST_VERSIONS] if isinstance(entries, list) else []
    return [entry for entry in entries if isinstance(entry, dict) and isinstance(entry.get("version"), str)]


def _folders(list_url: str, entries: list[dict[str, Any]]) -> Iterator[tuple[dict[str, Any], str, str, str]]:
    """Each entry that has a folder of its own: what lies before that, its name, and the rest of its URL."""
    home = list_url.rpartition("/")[0].removesuffix("/_static") + "/"
    found = []
    for entry in entries:
        given = entry["url"] if isinstance(entry.get("url"), str) else f"./{entry['version']}/"
        if url := resolve(home, given):
            found.append((entry, folders_of(_PAGE_NAME.sub("", url).rstrip("/") + "/")))
    parents = Counter(folders[-1][0] for _, folders in found if folders)
    named = []
    for entry, folders in found:
        own = [folder for folder in folders if could_be_version(folder[1]) or folder[1] == entry["version"]]
        # Any other name must stand beside its like, and hold none: the current version often has no folder.
        for root, name, rest in own[-1:] or folders[-1:]:
            if own or (parents[root] > 1 and f"{root}{name}/" not in parents):
                named.append((entry, root, name, rest))
    # A site is often read at another URL than its list gives, so the list's own place counts for more.
    names = {name for _, _, name, _ in named}
    around = next((root for root, name, _ in reversed(folders_of(home)) if name in names), "")
    for entry, root, name, rest in named:
        is_beside = "url" not in entry or root == home
        yield entry, home if is_beside else around or (root if root.startswith(home) else home), name, rest
