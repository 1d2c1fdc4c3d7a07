"""Shapes of URL whose indexed pages say little that other pages do not, such as print views and lists by tag.

A shape alone never tells, since /tag/ and ?p= hold real articles on some sites. So a sample of its pages is read.
A name that recurs under many folders may be a generator's, whose pages fill the same phrases with links.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from sitebee.indexing.page.document import Link
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.page.repeats import stretches_in, without
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.pages import around, load_contents, load_links
from sitebee.indexing.store.schema import pages
from sitebee.indexing.store.site_rows import Site, load_templates, of_site
from sitebee.indexing.urls.identity import alias_key, split_origin
from sitebee.indexing.urls.scope import Patterns, unescaped
from sitebee.indexing.urls.shapes import view_marks
from sitebee.reports.effects import Pages, sample_of, spread

FEWEST_PAGES = 10
_URLS_SURVEYED, _SHAPES_TRIED, _PAGES_READ, _LINKS_READ, _MOST_OFFERS = 2000, 12, 12, 40, 3
_OPENING = 2000  # characters of a page that are looked for in others
_LITTLE = 200  # characters of its own that any page may have: a heading, and a line about what it lists
_OWN_SHARE = 0.4  # a page with more than this of its own is an article
_MANY_FOLDERS, _RECURRING_TRIED = 10, 6
_STOCK_SHARE = 0.25  # of a shape's pages, that have a word of its stock phrases
_NAMED_SHARE = 0.3  # of a sentence's other words. One with no more in names is prose
_WORDS = re.compile(r"\w+").findall
_PIECES = re.compile(r"\n|\t| \| |(?<=[.!?])\s+|(?<=。)|…")
_INDEX_FILE = re.compile(r"index\.\w+")
_Shape = tuple[str, ...]  # its patterns
_Row = sa.Row[*tuple[Any, ...]]


class Clutter(NamedTuple):
    option: str  # `exclude` for views of other pages; `follow_only` for lists, which may be the only way to a page
    patterns: _Shape
    pages: Pages


def clutter_in(store: Store, site: Site) -> list[Clutter]:
    """The most pages first."""
    if site.is_collection or site.options.titles_only:
        return []
    columns = pages.c.id, pages.c.url, pages.c.size, pages.c.link_share, pages.c.repeats.is_not(None)
    with store.read() as db:
        rows = db.execute(sa.select(*columns).where(of_site(site.id), pages.c.fate == Fate.INDEXED)).all()
        reader, urls = _Reader(db, site), [row[1] for row in rows]
        found, offered = list[Clutter](), set[int]()
        for shape in _suspects(spread(rows, _URLS_SURVEYED), set(urls), site):
            hint, patterns = shape[0].strip("*$?"), Patterns(shape, site.url if site.folder else "")
            # Matching is slow, and most shapes fail on their first page.
            likely = [row for row, url in zip(rows, urls, strict=True) if hint in url and row[0] not in offered]
            if len(likely) < FEWEST_PAGES or not (option := reader.verdict(shape, patterns, likely)):
                continue
            ids = {row[0] for row in rows if patterns.match(split_origin(row[1])[1])}
            if len(ids - offered) >= FEWEST_PAGES and ids <= offered.union(row[0] for row in likely):
                offered |= ids
                found.append(Clutter(option, shape, sample_of(db, ids)))
    return sorted(found, key=lambda clutter: -clutter.pages.total)[:_MOST_OFFERS]


def _shapes_of(url: str) -> Iterator[tuple[_Shape, str]]:
    """One for each folder, file name and parameter, with the URL as it would be without that."""
    origin, rest = split_origin(url)
    path, mark, query = rest.partition("?")
    *folders, name = path.split("/")
    for at, folder in enumerate(folders):
        if folder and not folder.isdigit():
            yield (f"*/{folder}/",), origin + "/".join([*folders[:at], *folders[at + 1 :], name]) + mark + query
    if name and not (query or _INDEX_FILE.fullmatch(name)):
        yield (f"*/{name}$",), origin + path.removesuffix(name)
    pairs = query.split("&") if query else []
    for pair in pairs:
        others = "&".join(other for other in pairs if other != pair)
        key, equals, value = pair.partition("=")
        for text in [key + equals, *[pair] * value.isalpha()]:
            yield (f"?{text}", f"&{text}"), f"{origin}{path}{others and '?'}{others}"


def _suspects(surveyed: Sequence[_Row], indexed: set[str], site: Site) -> list[_Shape]:
    """The shapes whose pages most often have a page that they may be a view of, or look like lists, and those
    that recur under the most folders.
    """
    members, signs = defaultdict[_Shape, list[str]](list), defaultdict[_Shape, float](float)
    for _, url, _, link_share, has_teasers in surveyed:
        for shape, subject in dict(_shapes_of(url)).items():
            members[shape].append(url)
            is_view = subject in indexed or subject.removesuffix("/") in indexed or f"{subject}index.html" in indexed
            signs[shape] += 1 if is_view or has_teasers else link_share / 100
    sizes = {shape: len(urls) for shape, urls in members.items()}
    fewest = max(FEWEST_PAGES * len(surveyed) // max(len(indexed), 1), 2)
    own = dict(_shapes_of(site.url))
    shapes = [shape for shape, size in sizes.items() if size >= fewest and shape not in own]
    likeliest = sorted(shapes, key=lambda shape: -signs[shape] / (sizes[shape] + 2))[:_SHAPES_TRIED]
    folders = {shape: _folders_above(shape, members[shape]) for shape in shapes}
    recurring = sorted((shape for shape in shapes if folders[shape] >= fewest), key=lambda shape: -folders[shape])
    return sorted(dict.fromkeys(likeliest + recurring[:_RECURRING_TRIED]), key=lambda shape: -sizes[shape])


def _folders_above(shape: _Shape, urls: Iterable[str]) -> int:
    """Under how many folders a name stands. A parameter stands under none."""
    name = shape[0].strip("*$")
    return len({url.partition(name)[0] for url in urls if name in url}) if name.startswith("/") else 0


def _stock_words(openings: Sequence[set[str]]) -> set[str]:
    counts = Counter(word for pieces in openings for word in set(_WORDS(" ".join(pieces))))
    return {word for word, count in counts.items() if count >= max(_STOCK_SHARE * len(openings), 2)}


class _Named:
    """The lines that a generator makes around names, which are those of the page itself and the texts of its links."""

    def __init__(self, stock: set[str], url: str, links: Sequence[Link]) -> None:
        self._names = set(_WORDS(" ".join([unescaped(split_origin(url)[1]), *(text for _, text in links)])))
        self._stock = stock - self._names

    def stock_phrases(self, pieces: set[str]) -> set[str]:
        """Such as "Methods in java.io that return Path"."""
        return {piece for piece in pieces if not self.parts(piece) and not self._names.issuperset(_WORDS(piece))}

    def parts(self, piece: str) -> list[str]:
        """What another page must have for a piece to be taken from it. Unless it is prose, that is its other words."""
        words = set(_WORDS(piece)) - self._stock
        is_prose = _length(words & self._names) <= _NAMED_SHARE * _length(words)
        return [piece] if is_prose else list(words - self._names)


class _Reader:
    def __init__(self, db: sa.Connection, site: Site) -> None:
        self._db, self._site = db, site
        self._template = load_templates(db, [site.id])[site.id]

    def verdict(self, shape: _Shape, patterns: Patterns, rows: Sequence[_Row]) -> str | None:
        """The option that leaves these pages out, unless any that is read has something to say."""
        # If there are articles among them, they are the longest, or those with the fewest links.
        odd = sorted(rows, key=lambda row: -row[2])[:4] + sorted(rows, key=lambda row: row[3])[:4]
        chosen = {row[0]: row[1] for row in (*odd, *spread(rows, _PAGES_READ))}
        chosen = {page_id: url for page_id, url in chosen.items() if patterns.match(split_origin(url)[1])}
        openings = {page_id: self._pieces(content.text) for page_id, content in load_contents(self._db, list(chosen))}
        counts = Counter(piece for pieces in openings.values() for piece in pieces)
        subjects = {page_id: self._subject(url, shape) for page_id, url in chosen.items()}
        # Pages that all hang off one, as ?p=12 does off the front page, are no views of it.
        has_subjects = len(set(subjects.values()) - {""}) > 1
        shared = {piece for piece, count in counts.items() if 2 * count > len(openings)}
        recurs = _folders_above(shape, (row[1] for row in rows)) >= _MANY_FOLDERS
        # Pages that share long texts may be one page in many versions, of which none would be left.
        may_be_versions = recurs and _length(shared) > _LITTLE
        stock = _stock_words(list(openings.values())) if recurs and not may_be_versions else None
        total = repeated = viewed = 0
        for page_id, pieces in openings.items():
            own, links = pieces - shared, self._links(page_id, pieces)
            named = _Named(stock, chosen[page_id], links) if stock else None
            own -= named.stock_phrases(own) if named else set()
            subject = subjects[page_id] if has_subjects else ""
            in_subject = self._found(own, [subject], patterns, named) if subject else []
            listed = self._listed(links, own.difference(*in_subject), patterns, named, has_subject=bool(in_subject))
            size, in_view = _length(own), _length(set[str]().union(*in_subject))
            if size - in_view - listed > max(_LITTLE, _OWN_SHARE * size):
                return None
            total, repeated, viewed = total + size, repeated + in_view + listed, viewed + in_view
        if not repeated or total - repeated > _OWN_SHARE * total:
            return None
        if viewed > (1 - _OWN_SHARE) * total:
            return "exclude"
        return None if may_be_versions else "follow_only"

    def _pieces(self, text: str) -> set[str]:
        lines = "\n".join(line for line in text[: 4 * _OPENING].split("\n") if line not in self._template)
        return set(filter(None, map(str.strip, _PIECES.split(lines[:_OPENING]))))

    @staticmethod
    def _subject(url: str, shape: _Shape) -> str:
        subject = dict(_shapes_of(url)).get(shape, "")
        return subject if subject and view_marks(url, subject) else ""

    def _links(self, page_id: int, pieces: set[str]) -> list[Link]:
        """First those whose text is a line of the opening, as an entry's title is, wherever on the page they stand."""
        links = (link for _, links in load_links(self._db, [page_id]) for link in links.content)
        return sorted(links, key=lambda link: link[1] not in pieces)

    def _listed(
        self, links: list[Link], pieces: set[str], patterns: Patterns, named: _Named | None, *, has_subject: bool
    ) -> int:
        """How much of a page is in those that it links to. It is none if one has most: that may be this one's copy.

        A generator's page about another page is no original, though.
        """
        urls = list(dict.fromkeys(url for url, _ in links))[:_LINKS_READ] if pieces else []
        found = self._found(pieces, urls, patterns, named)
        bare_names = {piece for piece in pieces if named and not named.parts(piece)}  # any page has all their parts
        most = max((_length(each - bare_names) for each in found), default=0)
        may_be_copied = 2 * most > _length(pieces) and not (named and has_subject)
        return 0 if may_be_copied else _length(set[str]().union(*found))

    def _found(self, pieces: set[str], urls: Sequence[str], patterns: Patterns, named: _Named | None) -> list[set[str]]:
        """The pieces that each of these pages has as its own, if it is indexed and would stay so."""
        keys = {alias_key(url) for url in urls if "//" in url}
        query = sa.select(pages.c.id, pages.c.url, pages.c.title, pages.c.repeats, pages.c.digest)
        query = query.where(around(self._site.id, [url for url in urls if "//" in url]), pages.c.fate == Fate.INDEXED)
        rows = [
            row
            for row in self._db.execute(query).all()
            if alias_key(row.url) in keys and not patterns.match(split_origin(row.url)[1])
        ]
        contents = load_contents(self._db, [row.id for row in rows])
        texts = (
            f"{row.title}\n{without(content.text, stretches_in(row.repeats, row.digest))}"
            for row, (_, content) in zip(rows, contents, strict=True)
        )
        parts = {piece: named.parts(piece) if named else [piece] for piece in pieces}
        return [{piece for piece in pieces if all(part in text for part in parts[piece])} for text in texts]


def _length(pieces: set[str]) -> int:
    return sum(map(len, pieces))
