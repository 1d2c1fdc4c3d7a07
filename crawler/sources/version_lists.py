"""versions.json, in which mike and the PyData theme for Sphinx list a manual's versions."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from sitebee.indexing.signals.version_roots import candidate_folders
from sitebee.indexing.versions import is_plainly_version

FILE_NAME = "versions.json"
_MOST_ROOTS, _MOST_VERSIONS = 3, 1000
_DEFAULT_ALIASES = ("latest", "stable")


class VersionList(NamedTuple):
    defaults: dict[str, bool]  # each version and alias, and whether it is the default
    addresses: list[str]  # of the versions, relative to the list


def likely_roots(urls: Iterable[str]) -> list[str]:
    """The folders in which such a file is worth looking for."""
    roots, met = Counter[str](), set[tuple[str, str]]()
    for root, segment, rest in (folder for url in urls for folder in candidate_folders(url, {})):
        roots[root] += is_plainly_version(segment) or (rest not in ("", "index.html") and (root, rest) in met)
        met.add((root, rest))
    return [root for root, count in roots.most_common(_MOST_ROOTS) if count]


def read_version_list(body: bytes) -> VersionList:
    """Empty for any other file."""
    listed = VersionList({}, [])
    try:
        entries = json.loads(body)
    except (ValueError, RecursionError):
        return listed
    for entry in entries[:_MOST_VERSIONS] if isinstance(entries, list) else ():
        if isinstance(entry, dict) and isinstance(version := entry.get("version"), str):
            aliases = entry["aliases"] if isinstance(entry.get("aliases"), list) else []
            listed.defaults.update({alias: False for alias in aliases if isinstance(alias, str)})
            listed.defaults[version] = entry.get("preferred") is True or any(
                map(aliases.__contains__, _DEFAULT_ALIASES)
            )
            listed.addresses.append(entry["url"] if isinstance(entry.get("url"), str) else f"./{version}/")
    return listed
