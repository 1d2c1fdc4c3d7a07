"""Once a site marks its content with data-pagefind-body, a page without the mark is one that its author left out."""

import re
from collections.abc import Iterable

from sitebee.indexing.store.site_rows import Site
from sitebee.indexing.urls.identity import split_origin
from sitebee.indexing.urls.scope import Patterns

_BUNDLE = re.compile(r"(.*/)_?pagefind/pagefind(?:\.js|-entry\.json)")


class BodyMarkers:
    def __init__(self, site: Site, marked: set[str], support_files: Iterable[str]) -> None:
        """`marked` holds the URLs of the pages with the mark."""
        # A part of the folder with a Pagefind index of its own is a site of its own.
        self._roots = {found[1] for url in (support_files if marked else ()) if (found := _BUNDLE.fullmatch(url))}
        self._marking_roots = set(map(self._root_of, marked))
        # A pattern asks for unmarked pages if it can mean nothing else: all else is included, or it matches no other.
        anything, paths = split_origin(site.url)[1] + "\0", [split_origin(url)[1] for url in marked]
        patterns = [Patterns((pattern,), site.url) for pattern in site.options.include]
        narrow = [pattern for pattern in patterns if not pattern.match(anything)]
        self._wanted = [each for each in narrow if len(narrow) < len(patterns) or not any(map(each.match, paths))]

    def is_required(self, url: str) -> bool:
        if not self._marking_roots or self._root_of(url) not in self._marking_roots:
            return False
        return not any(pattern.match(split_origin(url)[1]) for pattern in self._wanted)

    def _root_of(self, url: str) -> str:
        return max(filter(url.startswith, self._roots), key=len, default="")
