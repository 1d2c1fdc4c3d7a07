"""Whether an answer says anything that its site has not said before."""

from array import array
from enum import Enum, auto
from typing import NamedTuple

from sitebee.crawler.sources.web.subjects import Subjects
from sitebee.crawler.state.site_state import SiteState
from sitebee.crawler.state.visits import Visit
from sitebee.indexing.page.document import Document
from sitebee.indexing.page.fate import KEPT, Fate
from sitebee.indexing.store.pages import PageState
from sitebee.indexing.text.names import title_segments
from sitebee.indexing.text.shingles import Shingles, shingles_of, words_of
from sitebee.indexing.urls.identity import alias_key, page_key
from sitebee.indexing.urls.shapes import hashes_in, is_dated, parts_of, series_of

LONGEST_CHAIN = 1000  # links from the seed, after which numbered pages need new words
_BITS = 2**23
_NEW_SHARE = 0.4  # of a page's runs of words
_NEW_SHARE_BESIDE_TEMPLATE = 0.15  # of one that does not repeat its subject
_MANY_RUNS = 30  # so many new ones are news without a new word
_NOT_THERE = frozenset(
    {Fate.NOT_FOUND, Fate.SOFT_404, Fate.DENIED, Fate.HTTP_ERROR, Fate.UNSUPPORTED, Fate.REDIRECT_LOOP, Fate.EMPTY}
)
_NO_ANSWER = frozenset({Fate.UNREACHABLE, Fate.BUSY, Fate.IGNORED, Fate.TOO_LARGE, Fate.UNREADABLE, Fate.TAKEN_DOWN})


class Yield(Enum):
    NEW = auto()
    LIST = auto()  # it shows pages that others of its kind have not, so the next may show one that is new
    THIN = auto()  # a page of its own, without a new word
    REPEAT = auto()  # what is known already, or only a way to another URL
    REVISION = auto()  # the text of another page, which it names
    UNINDEXED = auto()
    MISSING = auto()
    UNKNOWN = auto()


class _Seen:
    """A set of hashes in bounded memory: a Bloom filter with one hash, which starts again when it is a quarter full."""

    def __init__(self) -> None:
        self._bits, self._count = bytearray(), 0

    def add(self, packed: bytes) -> int:
        """Returns about how many were new."""
        if not packed:
            return 0
        import numpy as np  # slow to import, and a crawl of plain files never gets here

        if not self._count or self._count > _BITS // 4:
            self._bits, self._count = bytearray(_BITS // 8), 0
        bits = np.frombuffer(self._bits, np.uint8)
        hashes = np.frombuffer(packed, np.int64) & (_BITS - 1)
        places, masks = hashes >> 3, (1 << (hashes & 7)).astype(np.uint8)
        is_new = bits[places] & masks == 0
        np.bitwise_or.at(bits, places[is_new], masks[is_new])
        count, free = int(is_new.sum()), 1 - self._count / _BITS
        self._count += count
        return round(count / free)

    def add_names(self, names: list[str]) -> int:
        return self.add(array("q", map(hash, set(names))).tobytes())


class _Gain(NamedTuple):
    share: float  # of its runs of words
    has_news: bool
    title_words: int
    title_numbers: int
    is_distinct: bool  # from every other page, if only in a number


class Novelty:
    def __init__(self, site_state: SiteState, subjects: Subjects) -> None:
        self._site_state, self._subjects, self._seen, self._digests = site_state, subjects, _Seen(), set[int]()

    def note(self, page: PageState) -> None:
        """A stored page that this run has not read."""
        self._digests.add(page.digest)

    def judge(self, visit: Visit, page: PageState, subject: PageState | None, *, is_next_part: bool) -> Yield:
        """`page` is what has been recorded of the visit, and `subject` the page that it may be a view of."""
        fate, document = visit.extraction.fate, visit.extraction.document
        fate = page.fate if page.fate in (Fate.SOFT_404, Fate.SIGN_IN, Fate.REDIRECT_LOOP) else fate
        if fate in (Fate.REDIRECT, Fate.LISTING, Fate.SIGN_IN) or visit.asks_to_sign_in:
            return Yield.REPEAT
        if fate is not Fate.INDEXED or document is None:
            return Yield.UNKNOWN if fate in _NO_ANSWER else Yield.MISSING if fate in _NOT_THERE else Yield.UNINDEXED
        if page.fate not in KEPT:
            return Yield.NEW  # the owner has left it out
        if document.role == "editor":
            return Yield.REPEAT
        shingles = visit.extraction.shingles or Shingles()
        subjects = self._recall(subject) if subject and shingles.runs else Shingles()
        gain = self._gain(page, shingles)
        parameters = sum(part.is_parameter for part in parts_of(page.url))
        if gain.has_news and gain.share >= _NEW_SHARE:
            return Yield.NEW
        if (
            hashes_in(page.url)
            and not (gain.title_words or gain.title_numbers)
            and self._is_revision(document, shingles)
        ):
            return Yield.REVISION
        if document.canonical and self._is_another(document.canonical, page):
            return Yield.REPEAT if subject or parameters else Yield.THIN
        may_be_endless = is_dated(page.url) or page.depth > LONGEST_CHAIN
        if may_be_endless and gain.share < _NEW_SHARE_BESIDE_TEMPLATE and self._lists_pages(document):
            return Yield.REPEAT
        has_own_title = gain.title_words or (gain.title_numbers and not (may_be_endless or is_next_part))
        if subject:
            if _repeats(shingles, subjects):
                return Yield.NEW if has_own_title and not _echoes(page, subject) else Yield.REPEAT
            is_own = gain.title_words or (has_own_title and not _echoes(page, subject))
            return Yield.NEW if is_own or (gain.has_news and gain.share >= _NEW_SHARE_BESIDE_TEMPLATE) else Yield.REPEAT
        if has_own_title or (gain.has_news and (parameters < 2 or gain.share >= _NEW_SHARE_BESIDE_TEMPLATE)):
            return Yield.NEW
        if not gain.is_distinct or parameters > 1 or is_next_part:
            return Yield.THIN if not parameters or (may_be_endless and gain.is_distinct) else Yield.REPEAT
        return Yield.THIN if may_be_endless else Yield.NEW

    def _is_another(self, canonical: str, own: PageState) -> bool:
        """Some sites name their front page as every page's canonical one."""
        page = self._site_state.current(page_key(canonical))
        return page is not None and page.fate in KEPT and page.depth > 0 and alias_key(page.url) != alias_key(own.url)

    def _is_revision(self, document: Document, shingles: Shingles) -> bool:
        """Or a diff: most of its text is that of a page which it names."""
        own = _runs(shingles)
        originals = (self._site_state.stored_text(page_key(url)) for url in self._subjects.named_by(document))
        return any(2 * len(own & _runs(shingles_of(text))) > len(own) for text in originals)

    def _lists_pages(self, document: Document) -> bool:
        """As an archive does: by their titles, and they are of another kind than itself."""
        pages = ((self._site_state.current(page_key(url)), text) for url, text in document.links)
        series = series_of(document.url)
        return any(
            page and text and page.title.startswith(text) and series_of(page.url) != series for page, text in pages
        )

    def _gain(self, page: PageState, shingles: Shingles) -> _Gain:
        is_distinct = page.digest not in self._digests
        self._digests.add(page.digest)
        words, runs = self._seen.add(shingles.words), self._seen.add(shingles.runs)
        title = words_of(page.title)
        title_words = self._seen.add_names([word for word in title if not any(map(str.isdigit, word))])
        title_numbers = self._seen.add_names(title)
        share = 8 * runs / max(len(shingles.runs), 1)
        return _Gain(share, words > 0 or runs >= _MANY_RUNS, title_words, title_numbers, is_distinct)

    def _recall(self, subject: PageState) -> Shingles:
        """It may have been read by an earlier run."""
        shingles = shingles_of(self._site_state.stored_text(page_key(subject.url)))
        self._gain(subject, shingles)
        return shingles


def _runs(shingles: Shingles) -> set[int]:
    return set(memoryview(shingles.runs).cast("q"))


def _repeats(shingles: Shingles, subjects: Shingles) -> bool:
    own, others = _runs(shingles), _runs(subjects)
    return 2 * len(own & others) > min(len(own), len(others))


def _echoes(page: PageState, subject: PageState) -> bool:
    """As "Bees, revision 3" does."""
    own, subjects = (set(words_of(title_segments(each.title)[0])) for each in (page, subject))
    return 2 * len(own & subjects) > len(subjects)
