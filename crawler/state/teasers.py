"""The pages that may still show the words of one that has gone."""

from collections.abc import Sequence

from sitebee.crawler.state.site_state import SiteState
from sitebee.indexing.page.fate import VIEWS
from sitebee.indexing.store.pages import PageState, load_contents, load_links
from sitebee.indexing.store.site_rows import load_templates
from sitebee.indexing.text.words import POSITION
from sitebee.indexing.urls.identity import alias_key

_RUN = 6  # words in a row that make a quotation
_OPENING = 2000  # characters, from which a teaser is taken
_MOST_TITLES = 8  # more pages than this that show only a title have it in a menu


def pages_with_teasers(site_state: SiteState, gone: Sequence[PageState]) -> list[str]:
    """The keys of those that this run has not visited."""
    run, store = site_state.site.run, site_state.buffer.store
    searchable = ((key, page) for key, page in site_state.kept() if page.fate not in VIEWS)
    unvisited = {page.id: key for key, page in searchable if page.run != run and key not in site_state.staged}
    if not (gone and unvisited):
        return []
    targets = {alias_key(page.url) for page in gone}
    redirects = ((page.url, site_state.redirect_target(key)) for key, page in site_state.known.items())
    targets |= {alias_key(url) for url, target in redirects if target and alias_key(target) in targets}
    with store.read() as db:
        linking = {
            page_id: any(alias_key(url) in targets for url, _ in links.content)
            for page_id, links in load_links(db, list(unvisited))
            if not targets.isdisjoint(map(alias_key, links.urls()))
        }
        template = load_templates(db, [site_state.site.id])[site_state.site.id]
        openings: set[int] = set()
        for page, (_, content) in zip(gone, load_contents(db, [page.id for page in gone]), strict=True):
            own = "\n".join(line for line in content.text.split("\n") if line not in template)
            openings |= _runs(f"{content.description}\n{own[:_OPENING]}") - _runs(page.title)
        quoting = [id for id, content in load_contents(db, list(linking)) if openings & _runs(content.text)]
    naming = sorted({id for id, is_in_text in linking.items() if is_in_text}.difference(quoting))
    naming.sort(key=lambda id: site_state.known[unvisited[id]].depth)
    return [unvisited[id] for id in quoting + naming[:_MOST_TITLES]]


def _runs(text: str) -> set[int]:
    lines = (POSITION.findall(line) for line in text.split("\n"))
    return {hash(tuple(words[at : at + _RUN])) for words in lines for at in range(len(words) - _RUN + 1)}
