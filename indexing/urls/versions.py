"""Versions of a manual, as documentation generators and hosts name them in URLs."""

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from sitebee.indexing.page.fields import VERSION, key_of
from sitebee.indexing.runtime.packing import hash64
from sitebee.indexing.urls.identity import alias_key


class Standing(IntEnum):
    """Of the versions that have a page, the one with the highest standing is shown, and then the highest number."""

    UNRELEASED = 0
    UNVERSIONED = 1
    RELEASED = 2
    DEFAULT = 3  # the front page leads to it, or the site's list of versions prefers it
    LATEST = 4
    STABLE = 5  # where Read the Docs has both, `latest` is the development branch


_ALIASES = {"stable": Standing.STABLE, "current": Standing.STABLE, "latest": Standing.LATEST}
_UNRELEASED = (
    r"dev|devel|develop|development|main|master|trunk|next|nightly|unstable|unreleased|edge|canary|snapshot|tip"
)
_EARLY = r"alpha|beta|pre|preview|rc|dev|snapshot|nightly|a(?=\d)|b(?=\d)"
_NUMBERED = re.compile(
    rf"(?P<prefix>v|version[-_]|release[-_])?(?P<numbers>\d{{4}}-\d\d(?:-\d\d)?|\d{{1,4}}(?:[._](?:\d{{1,4}}|x)){{0,3}})"
    rf"(?:[-._]?(?P<early>{_EARLY})[-.]?\d*|[-.]?lts|-stable)?"
)
_UNRELEASED_NAME = re.compile(rf"{_UNRELEASED}|alpha|beta|preview")
_BITS, _PARTS = 14, 4  # of each number, and how many count
NUMBER_MASK: int = 2 ** (_BITS * _PARTS) - 1
UNVERSIONED_RANK = Standing.UNVERSIONED << _BITS * _PARTS
ROOT_LABEL = "current"  # of the version that has no segment of its own, beside others that have


class Placing(NamedTuple):
    """Where a page stands among its versions."""

    label: str
    rank: int
    group: int  # equal for the same page in every version


@lru_cache(maxsize=4096)
def could_be_version(segment: str) -> bool:
    name = segment.lower()
    return name in _ALIASES or bool(_UNRELEASED_NAME.fullmatch(name) or _NUMBERED.fullmatch(name))


def is_plainly_version(segment: str) -> bool:
    """A bare number or date may be an archive, a page or an issue, and `main` or `dev` any section."""
    match = _NUMBERED.fullmatch(name := segment.lower())
    return bool(match["prefix"] or not match["numbers"].replace("-", "").isdigit()) if match else name in _ALIASES


def is_alias(segment: str) -> bool:
    return segment.lower() in _ALIASES


def rank_of(label: str, *, is_default: bool = False) -> int:
    match = _NUMBERED.fullmatch(name := label.lower())
    parts = re.split("[._-]", match["numbers"]) if match else []
    number = 0
    for part in [*parts, *"0" * _PARTS][:_PARTS]:
        number = number << _BITS | (int(part) if part.isdigit() else 2**_BITS - 1)
    if (match and match["early"]) or _UNRELEASED_NAME.fullmatch(name):
        standing = Standing.UNRELEASED
    else:
        standing = _ALIASES.get(name, Standing.DEFAULT if is_default else Standing.RELEASED)
    return standing << _BITS * _PARTS | number


def group_of(root: str, rest: str) -> int:
    """For the page at `rest` in any version under `root`."""
    return hash64(f"version {alias_key(root + rest)}".encode())


def folders_of(url: str) -> list[tuple[str, str, str]]:
    """For each folder in a URL's path: all before it, its name, and all after it."""
    path_end = len(url.partition("?")[0])
    slashes = [slash.start() for slash in re.finditer("/", url[:path_end])][2:]
    return [(url[: a + 1], url[a + 1 : b], url[b + 1 :]) for a, b in pairwise(slashes)]


def declared_placing(url: str, declared: Sequence[str]) -> Placing | None:
    """For a page that names its version, and has that name in its URL."""
    keys = {key_of(VERSION, value) for value in declared}
    for root, segment, rest in folders_of(url) if keys else ():
        if key_of(VERSION, segment) in keys:
            return Placing(segment, rank_of(segment), group_of(root, rest))
    return None
