"""Which of the pages that have gone the site still links to. An owner who deletes a page takes its links away too."""

from collections.abc import Sequence

from sitebee.crawler.state.losses import Loss
from sitebee.crawler.state.site_state import SiteState
from sitebee.indexing.fate import KEPT
from sitebee.indexing.urls import alias_key, page_key


def linked_addresses(site_state: SiteState, losses: Sequence[Loss]) -> set[str]:
    """As alias keys. A lost page that is linked passes that on to the pages that it used to link to."""
    if site_state.site.folder:
        live = [key for key, page in site_state.kept() if site_state.staged.get(key, page).fate in KEPT]
        linked = set(map(alias_key, {url for key in live for url in site_state.current_links(key)}))
    else:
        linked = {alias_key(page.url) for key, page in site_state.known.items() if site_state.was_linked(key)}
    lost = {alias_key(loss.change.before.url): loss.change.before for loss in losses}
    waiting = [lost.pop(address) for address in linked.intersection(lost)]
    while waiting:
        found = set(map(alias_key, site_state.stored_links(page_key(waiting.pop().url))))
        linked |= found
        waiting += [lost.pop(address) for address in found.intersection(lost)]
    return linked
