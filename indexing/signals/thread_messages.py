"""Pages like "Message 4", which show one message of a thread. It is the thread that a search should find."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from sitebee.indexing.page.content import Links
from sitebee.indexing.page.repeats import Stretch, merged, without
from sitebee.indexing.signals.leads import Site
from sitebee.indexing.signals.lists import Repeats
from sitebee.indexing.signals.teasers import is_telling
from sitebee.indexing.urls import shapes

_NUMBERED = re.compile(r"[^\W\d]+ ?#?(\d+)")
_LINE = re.compile(r".+")


class ThreadMessages:
    """Add all links before asking anything. The text stays with the thread, so that it never leaves both."""

    def __init__(self, site: Site, urls: Sequence[str]) -> None:
        self._site, self._urls = site, urls
        self._names = {number: name for number in range(len(urls)) if (name := self._numbered_name(number))}
        self._linkers: defaultdict[int, set[int]] = defaultdict(set)
        self._titled: set[int] = set()  # a link has their title, so they are rather the posts of a list

    def add(self, source: int, links: Links, pages: Sequence[int]) -> None:
        """`pages` are those that its content links lead to."""
        if self._names.keys().isdisjoint(pages):
            return
        for (_, text), target in zip(links.content, pages, strict=True):
            if target in self._names and target != source:
                self._linkers[target].add(source)
                if self._names[target] in text:
                    self._titled.add(target)

    def repeats(self, known: Mapping[int, Repeats], views: Collection[int]) -> Iterator[tuple[int, Repeats]]:
        """`known` is what lists repeat."""
        threads = defaultdict(list)
        for message, (thread, *others) in self._linkers.items():
            if not (others or message in self._titled or message in known or thread in views):
                threads[thread].append(message)
        for thread, content in self._site.contents(sorted(filter(self._may_be_thread, threads))):
            kept = without(content.text, known[thread].stretches) if thread in known else content.text
            lines = set(kept.split("\n"))
            for message, own in self._site.contents(threads[thread]):
                if stretches := _lines_among(own.text, lines):
                    yield message, Repeats(merged(own.text, stretches))

    def _numbered_name(self, number: int) -> str:
        """Its title, if that is only a word and the number in its URL."""
        found = _NUMBERED.fullmatch(self._site.titles[number])
        return found[0] if found and found[1] in re.findall(r"\d+", self._urls[number].rpartition("/")[2]) else ""

    def _may_be_thread(self, number: int) -> bool:
        """A front page or an archive that shows whole posts is none."""
        parts = shapes.parts_of(url := self._urls[number])
        is_archive = shapes.is_dated(url) or any(part.is_paging for part in parts)
        return number not in self._names and not is_archive and any(re.search(r"\d", part.value) for part in parts)


def _lines_among(text: str, lines: set[str]) -> list[Stretch]:
    return [line.span() for line in _LINE.finditer(text) if line[0] in lines and is_telling(line[0])]
