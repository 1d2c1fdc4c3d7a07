"""Versions as a searcher is shown them."""

from collections.abc import Iterable

from sitebee.indexing.engines.query_parts import PageVersion, SiteCount
from sitebee.indexing.urls.versions import NUMBER_MASK, UNVERSIONED_RANK, rank_of
from sitebee.search.results import OtherVersion, SiteSummary


def other_versions(own: str, versions: Iterable[PageVersion]) -> list[OtherVersion]:
    """One URL for each, the current one first."""
    urls: dict[str, str] = {}
    for version in sorted(versions, key=lambda version: (-version.rank, version.is_copy, version.url)):
        urls.setdefault(version.label, version.url)
    return [OtherVersion(version=label, url=url) for label, url in urls.items() if label != own]


def site_summary(site: SiteCount) -> SiteSummary:
    # A version that pages only declare has no rank of its own.
    ranks = {label: rank_of(label) if rank == UNVERSIONED_RANK else rank for label, rank in site.versions.items()}
    labels = sorted(ranks, key=lambda label: (-ranks[label], label))
    current = next((label for label in labels if ranks[label] > NUMBER_MASK), "")
    return SiteSummary(site=site.site, pages=site.pages, versions=labels, current_version=current)
