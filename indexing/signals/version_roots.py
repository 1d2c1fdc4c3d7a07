"""Finds a site's versions: sibling folders with a version's name that hold the same pages."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol

from sitebee.indexing.text.names import title_segments
from sitebee.indexing.urls.identity import alias_key
from sitebee.indexing.urls.versions import (
    ROOT_LABEL,
    Placing,
    could_be_version,
    folders_of,
    group_of,
    is_alias,
    is_plainly_version,
    rank_of,
)

VersionLists = Mapping[str, Mapping[str, bool]]  # by root: each version that it lists, and whether that is its default
_SHARED_BY_PLAIN_NAMES, _SHARED_BY_NUMBERS = 1, 3  # pages, beside their front pages
_YEAR = re.compile(r"(19|20)\d\d")
_DIGITS = re.compile(r"v?\d[\w.]*", re.IGNORECASE)

_MANUAL_FOLDER = re.compile(r"(?://(?:docs?|manual)\.[^/]+|/(?:docs?|documentation|manual|reference))/\d\d?/\Z")
_PAIRS_COMPARED = 12
_OVERLAP_OF_PLAIN_NAMES, _OVERLAP_OF_NUMBERS = 0.3, 0.7


class Evidence(Protocol):
    def leads_from(self, url: str) -> Iterable[str]:
        """Where the page at this URL redirects or links to."""

    def overlap(self, url: str, other: str) -> float:
        """The share of the shorter page's words that the other has too."""


_Folder = dict[str, str]  # the title of each page, by its path in the folder


class _Root(NamedTuple):
    ranks: dict[str, int]  # by segment
    is_version_itself: bool


def placings(pages: Sequence[tuple[str, str]], seed: str, lists: VersionLists, site: Evidence) -> dict[int, Placing]:
    """By each page's number, from its URL and title."""
    candidates: defaultdict[str, defaultdict[str, _Folder]] = defaultdict(lambda: defaultdict(dict))
    for url, title in pages:
        for root, segment, rest in candidate_folders(url, lists):
            candidates[root][segment][_path(rest)] = _subject(title)
    subjects = {alias_key(url): title for url, title in pages} if candidates else {}
    roots = {}
    for root, folders in candidates.items():
        if found := _root(root, folders, seed, lists.get(root, {}), subjects, site):
            roots[root] = found
    found_placings = ((number, _placing(url, roots)) for number, (url, _) in enumerate(pages if roots else ()))
    return {number: placing for number, placing in found_placings if placing}


def candidate_folders(url: str, lists: VersionLists) -> list[tuple[str, str, str]]:
    if not (lists or any(map(could_be_version, url.split("/")[3:-1]))):
        return []
    return [
        (root, segment, rest)
        for root, segment, rest in folders_of(url)
        if could_be_version(segment) or segment in lists.get(root, ())
    ]


def _root(
    root: str,
    folders: Mapping[str, _Folder],
    seed: str,
    listed: Mapping[str, bool],
    titles: Mapping[str, str],
    site: Evidence,
) -> _Root | None:
    folders = {
        segment: folder for segment, folder in folders.items() if segment in listed or not _YEAR.fullmatch(segment)
    }
    # A page counts as shared by its path alone if its folder's name leaves no doubt, and otherwise with its title.
    by_path = Counter(path for folder in folders.values() for path in folder)
    by_title = Counter(entry for folder in folders.values() for entry in folder.items())
    versions, is_version_itself, is_certain = list[str](), False, False
    for segment, folder in folders.items():
        is_plain, inner = is_plainly_version(segment), [entry for entry in folder.items() if entry[0]]
        shared = sum(by_title[entry] > 1 for entry in inner)
        at_root = sum(_subject(titles.get(alias_key(root + path), "\0")) == subject for path, subject in inner)
        needed = _SHARED_BY_PLAIN_NAMES if is_plain else _SHARED_BY_NUMBERS
        has_same_paths = is_plain and 2 * sum(by_path[path] > 1 for path, _ in inner) > max(len(inner), 4)
        mirrors_root = at_root >= needed and 2 * at_root >= len(inner)
        own = f"{root}{segment}/"
        is_whole_site = seed.startswith(own) and (is_plain or bool(_MANUAL_FOLDER.search(own)))
        is_certain |= segment in listed or is_whole_site
        has_siblings = (shared >= needed and 4 * shared >= len(inner)) or has_same_paths or mirrors_root
        if segment in listed or is_whole_site or has_siblings:
            versions.append(segment)
            is_version_itself |= mirrors_root
    if not (
        is_certain or any(map(is_alias, versions)) or _have_like_texts(root, folders, versions, is_version_itself, site)
    ):
        return None
    # Beside these, a small folder with a version's name is one too.
    versions += [name for name, folder in folders.items() if name not in versions and _joins(name, folder, by_title)]
    default = next((name for name in versions if listed.get(name)), None) or _led_to(
        root, versions, site.leads_from(root)
    )
    if default is None and not any(map(could_be_version, versions)):
        default = next((name for name in listed if name in versions), None)  # lists put the newest first
    ranks = {name: rank_of(name, is_default=name == default and not is_version_itself) for name in versions}
    return _Root(ranks, is_version_itself)


def _have_like_texts(
    root: str, folders: Mapping[str, _Folder], versions: list[str], with_root: bool, site: Evidence
) -> bool:
    """Courses, projects and car models have the same pages too, but those say different things."""
    ordered = sorted(versions, key=rank_of, reverse=True)
    pairs = [
        (f"{root}{a}/{path}", f"{root}{b}/{path}")
        for a, b in pairwise(ordered)
        for path in sorted(folders[a])
        if path and path in folders[b]
    ]
    pairs += [(f"{root}{a}/{path}", root + path) for a in ordered[:1] if with_root for path in sorted(folders[a])]
    least = _OVERLAP_OF_PLAIN_NAMES if any(map(is_plainly_version, versions)) else _OVERLAP_OF_NUMBERS
    sample = pairs[:: max(len(pairs) // _PAIRS_COMPARED, 1)]
    return bool(sample) and 3 * sum(site.overlap(*pair) >= least for pair in sample) >= len(sample)


def _joins(segment: str, folder: _Folder, by_title: Counter[tuple[str, str]]) -> bool:
    return is_plainly_version(segment) or any(by_title[entry] > 1 for entry in folder.items() if entry[0])


def _led_to(root: str, versions: list[str], targets: Iterable[str]) -> str | None:
    """A front page that lists its versions evenly leads to none of them."""
    segments = (url.removeprefix(root).partition("/")[0] for url in targets if url.startswith(root))
    counts = Counter(segment for segment in segments if segment in versions)
    return next((name for name, count in counts.most_common(1) if 2 * count > counts.total()), None)


def _placing(url: str, roots: Mapping[str, _Root]) -> Placing | None:
    for root, segment, rest in folders_of(url):
        if root in roots and segment in roots[root].ranks:
            return Placing(segment, roots[root].ranks[segment], group_of(root, rest))
    for root, found in roots.items():
        if found.is_version_itself and url.startswith(root):
            # It is as good as any version but an alias, which names the same pages for good.
            return Placing(ROOT_LABEL, rank_of("", is_default=True) + 1, group_of(root, url.removeprefix(root)))
    return None


def _path(rest: str) -> str:
    return re.sub(r"(^|/)(index\.html?)?$", "", rest)


def _subject(title: str) -> str:
    """What stays the same from one version to the next."""
    return _DIGITS.sub("", title_segments(title)[0]).strip() if title else ""
