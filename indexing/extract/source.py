"""What goes into extraction and what comes out. Light to import: the crawler needs no parser."""

from collections.abc import Set
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

import msgspec

from sitebee.indexing.extract.by_products import naming_by_products
from sitebee.indexing.extract.conventions import NO_GENERATOR, PAGEFIND_BODY
from sitebee.indexing.extract.directives import robots_directives as robots_directives
from sitebee.indexing.page.document import Document
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.text.cleaning import one_line
from sitebee.indexing.text.shingles import Shingles
from sitebee.settings.site_options import SiteOptions

# Raise this when extraction changes what it stores: the next crawl then reads every page again.
EXTRACTION_VERSION = 3
MAX_TEXT_LENGTH = 5_000_000
MAX_LINKS = 100_000
LITTLE_KEPT = "its markup holds far more text than was kept"  # how the detail of such a page starts
UNMARKED = f"other pages have {PAGEFIND_BODY}, and it has none"


class Publishing(NamedTuple):
    """What a file's surroundings add to the rules on whether it is published. See `conventions.Generator`."""

    starts: tuple[str, ...] = NO_GENERATOR.starts
    ends: tuple[str, ...] = NO_GENERATOR.ends
    withheld_by: tuple[tuple[str, str], ...] = NO_GENERATOR.withheld_by
    zone: str = ""  # of times that name none
    metas: tuple[str, ...] = ()
    inherited: tuple[tuple[str, str], ...] = ()  # front matter
    needs_body_marker: bool = False


class Rules(NamedTuple):
    """The site options that extraction depends on."""

    titles_only: bool = False
    keep: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    fields: tuple[tuple[str, str], ...] = ()  # names and selectors
    wanted: tuple[str, ...] = ()  # the include patterns that name a generator's by-product
    encoding: str = ""
    ignore_noindex: bool = False
    ignore_nofollow: bool = False

    @classmethod
    def of(cls, options: SiteOptions) -> "Rules":
        fields, wanted = tuple(sorted(options.fields.items())), naming_by_products(options.include)
        ignores = options.ignore_noindex, options.ignore_nofollow
        return cls(options.titles_only, options.keep, options.drop, fields, wanted, options.encoding, *ignores)

    def obeyed(self, directives: Set[str]) -> frozenset[str]:
        """Those that the owner has not overruled."""
        ignored = {"noindex": self.ignore_noindex, "nofollow": self.ignore_nofollow}
        return frozenset(directive for directive in directives if not ignored.get(directive))


class Source(NamedTuple):
    url: str
    body: bytes
    kind: str
    content_type: str = ""
    robots: frozenset[str] = frozenset()  # directives from X-Robots-Tag
    rules: Rules = Rules()
    file_name: str = ""  # from Content-Disposition
    publishing: Publishing = Publishing()
    is_announced: bool = False  # by its wiki's feed, so that the wiki's delay before indexing does not count
    is_compared: bool = False  # with the rest of its site, so its shingles and its program are wanted

    @property
    def name(self) -> str:
        """What the file is called."""
        from sitebee.indexing.extract.decoding import name_from_url

        name = unquote_to_bytes(self.url.partition("?")[0].rstrip("/").rpartition("/")[2])
        return one_line(self.file_name or name_from_url(name, self.url))


class Extraction(msgspec.Struct):
    fate: Fate
    detail: str = ""
    document: Document | None = None  # present whenever there are links to follow
    entries: dict[str, float] = {}  # of a listing: URL and last change, or 0
    sitemaps: dict[str, float] = {}  # of a sitemap index, likewise
    is_feed: bool = False  # it lists only the latest changes
    removed: list[str] = []  # the entries that tell of a deletion or a move
    continuation: str = ""  # the parameter that asks for the list's next part
    programs: dict[str, str] = {}  # those whose lists of changes a page points to, by root
    fingerprint: int = 0  # equal for pages that differ only in times, request ids and their own URL
    robots: frozenset[str] = frozenset()  # directives, with those that the page itself holds
    is_built: bool = False  # by a generator, so that its file's time is that of the build
    starts_at: int = 0  # when a page that is not published yet will be
    unfollowed: list[str] = []  # a few of the links that nofollow has cost, as written
    delay_feed: str = ""  # the wiki's feed, if its noindex may only be the delay after an edit
    delayed_until: int = 0  # the end of that delay, for a page that was read in spite of it
    source_digest: int = 0  # zero if the same bytes may be read otherwise next time
    reloads: bool = False  # it has the browser ask for it again at once
    shingles: Shingles | None = None
    program: str = ""  # that made it, if its conventions for URLs are known
