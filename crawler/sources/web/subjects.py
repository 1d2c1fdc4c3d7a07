"""How a URL stands to the site's real pages: which it is a view of, and which it lists."""

from collections import Counter

from cachetools import LRUCache

from sitebee.crawler.state.site_state import SiteState
from sitebee.indexing.page.document import Document
from sitebee.indexing.text.names import title_segments
from sitebee.indexing.text.shingles import words_of
from sitebee.indexing.urls import shapes
from sitebee.indexing.urls.identity import page_key
from sitebee.indexing.urls.scope import is_media_file

_MOST_LISTED = 500_000
_MOST_LINKS = 2000  # of one page
_PAGES_AT_HAND = 64
_OPENING, _MOST_NAMED = 300, 3  # characters in which a revision names its page, and pages that it may be


class Subjects:
    def __init__(self) -> None:
        self._by_name: dict[str, str] = {}  # the first page to have each name
        self._urls: dict[str, str] = {}  # by page key
        self._names: dict[str, list[str]] = {}
        self._site_words: set[str] = set()  # of the front page's title
        self._settled: set[str] = set()  # the names whose pages cannot be views of a better one

    def name_site(self, title: str) -> None:
        self._site_words = set(words_of(title))

    def claims(self, url: str, title: str) -> bool:
        """Whether it is the page that its URL names: its title is that name, and no other's has been.

        "Bees" is that page even if "History of Bees", or a revision with all its text, was met first.
        """
        name = self._name_in_title(url, title, is_whole=True)
        return bool(name) and name not in self._settled

    def add(self, url: str, title: str, *, is_view: bool) -> None:
        """A page goes by the names that are new with it, since those that it shares only say where it is."""
        names = shapes.names_of(url)
        if self.claims(url, title):
            self._by_name[names[-1]] = url
            self._settled.add(names[-1])
        elif names and names[-1] not in self._by_name and not self._name_in_title(url, title, is_whole=False):
            self._settled.add(names[-1])  # its title is its own, and its views may have the name for theirs
        new = [name for name in names if self._by_name.setdefault(name, url) == url]
        self._urls[page_key(url)], self._names[url] = url, names if is_view else new or names

    def of(self, url: str, parent: str, parents_subject: str) -> tuple[str, frozenset[str]]:
        """The page that a URL is a view of, and the marks that it adds. Both are empty if there is none."""
        names, key = shapes.names_in(url), page_key(url)
        near = [self._urls.get(each) for each in (key.partition("?")[0], parents_subject, parent and page_key(parent))]
        # A page's own links may give its number under another name, as /reply/5 does for /topic/5.
        bare = {name.rpartition(" ")[2] for name in names}
        named = [each for each in near if each and self._is_named(each, bare)]
        found = named + [each for each in map(self._by_name.get, names) if each and self._is_named(each, bare)]
        best = max(found, key=lambda each: self._closeness(each, names), default="")
        if not best or page_key(best) == key or self._is_sibling(url, best, names):
            return _bare_subject(url)
        # /wiki/Bees?version=2 is rather a view of /wiki/Bees than of /wiki.
        if "?" in url and key.startswith(f"{page_key(best).rstrip('/')}/") and (bare_view := _bare_subject(url))[0]:
            return bare_view
        marks = shapes.view_marks(url, best)
        return (best, marks) if marks else ("", marks)

    def named_by(self, document: Document) -> list[str]:
        """The pages whose names are in its opening and in its links. A hash does not say whose revision it is."""
        opening = _name_words(f"{document.title} {document.text[:_OPENING]}")
        linked = {name for url, _ in document.links[:_MOST_LINKS] for name in shapes.names_of(url)} & self._settled
        named = [name for name in sorted(linked) if (words := _name_words(name)) and words <= opening]
        return [self._by_name[name] for name in sorted(named, key=len, reverse=True)[:_MOST_NAMED]]

    def _name_in_title(self, url: str, title: str, *, is_whole: bool) -> str:
        name = "".join(shapes.names_of(url)[-1:])
        own = _name_words(name) - self._site_words
        segments = (set(words_of(segment)) - self._site_words for segment in title_segments(title))
        return name if own and any(own == words if is_whole else own <= words for words in segments) else ""

    def _is_named(self, page: str, bare: set[str]) -> bool:
        own = self._names[page]
        return bool(own) and all(name.rpartition(" ")[2] in bare for name in own)

    def _is_sibling(self, url: str, page: str, names: list[str]) -> bool:
        """/topic/5?f=2 and /topic/6?f=5 are pages of one kind, though a number of one comes in the other."""
        return not set(self._names[page]) <= set(names) and shapes.series_of(url) == shapes.series_of(page)

    def _closeness(self, page: str, names: list[str]) -> tuple[int, int]:
        """/docs/bees/edit is a view of /docs/bees rather than of /docs."""
        own = shapes.names_in(page)
        return len(set(names).intersection(own)), -len(own)


def _name_words(name: str) -> set[str]:
    return set(words_of(name.replace("_", " ")))


def _bare_subject(url: str) -> tuple[str, frozenset[str]]:
    """A query on a path like /wiki/Bees is taken for a view, even if the page has not been met. A script's is not."""
    bare, _, query = url.partition("?")
    names = [part.value for part in shapes.parts_of(bare)]
    marks = shapes.view_marks(url, bare) if query and names[1:] and "." not in names[-1] else frozenset()
    return bare if marks else "", marks


class Listed:
    """What each kind of list has shown."""

    def __init__(self, site_state: SiteState) -> None:
        self._site_state, self._shown = site_state, set[int]()
        self._kinds = Counter[int]()  # how many have shown each link
        self._links = LRUCache[str, frozenset[str]](_PAGES_AT_HAND)

    def first_shown(self, kind: str, url: str, links: list[str], elsewhere: list[str]) -> list[str]:
        """Its links to pages of other series, without those that its kind, or the pages with these keys, have had."""
        if len(self._shown) > _MOST_LISTED:
            self._shown.clear()
            self._kinds.clear()
        # By file name, since a relative link on a catch-all page has a new folder each time.
        hashes = {hash((kind, each.rpartition("/")[2] if is_media_file(each) else each)): each for each in links}
        fresh = [link for number, link in hashes.items() if number not in self._shown][:_MOST_LINKS]
        self._shown.update(hashes)
        self._kinds.update(map(hash, fresh))
        for key in filter(None, elsewhere if fresh else ()):
            others = self._links_of(key)
            fresh = [link for link in fresh if link not in others and page_key(link) != key]
        scope, series = self._site_state.site.scope, shapes.series_of(url)
        return [link for link in fresh if scope.has_host(link) and shapes.series_of(link) != series]

    def is_common(self, link: str) -> bool:
        return self._kinds[hash(link)] > 1

    def _links_of(self, key: str) -> frozenset[str]:
        if key not in self._links:
            self._links[key] = frozenset(self._site_state.current_links(key))
        return self._links[key]
