"""versions.json, in which mike and the PyData theme for Sphinx list a manual's versions."""

import json
from collections import Counter
from collections.abc import Iterable

from sitebee.indexing.signals.version_roots import candidate_folders
from sitebee.indexing.versions import is_plainly_version

FILE_NAME = "versions.json"
_MOST_ROOTS, _MOST_VERSIONS = 3, 1000
_DEFAULT_ALIASES = ("latest", "stable")


def likely_roots(urls: Iterable[str]) -> list[str]:
    """The folders in which such a file is worth looking for."""
    roots = Counter(
        root for url in urls for root, segment, _ in candidate_folders(url, {}) if is_plainly_version(segment)
    )
    return [root for root, count in roots.most_common(_MOST_ROOTS) if count > 1]


def read_version_list(body: bytes) -> dict[str, bool]:
    """Each version and alias, and whether it is the default. Empty for any other file."""
    try:
        entries = json.loads(body)
    except (ValueError, RecursionError):
        return {}
    listed: dict[str, bool] = {}
    for entry in entries[:_MOST_VERSIONS] if isinstance(entries, list) else ():
        if isinstance(entry, dict) and isinstance(version := entry.get("version"), str):
            aliases = entry["aliases"] if isinstance(entry.get("aliases"), list) else []
            listed |= {alias: False for alias in aliases if isinstance(alias, str)}
            listed[version] = entry.get("preferred") is True or any(name in aliases for name in _DEFAULT_ALIASES)
    return listed
