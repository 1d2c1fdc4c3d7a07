"""What goes into extraction and what comes out. Light to import: the crawler needs no parser."""

from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import unquote

from sitebee.indexing.document import Document
from sitebee.indexing.extract.by_products import naming_by_products
from sitebee.indexing.extract.directives import robots_directives as robots_directives
from sitebee.indexing.fate import Fate
from sitebee.indexing.text.cleaning import one_line
from sitebee.settings.site_options import SiteOptions

# Raise this when extraction changes what it stores: the next crawl then reads every page again.
EXTRACTION_VERSION = 2
MAX_TEXT_LENGTH = 5_000_000
MAX_LINKS = 100_000
LITTLE_KEPT = "its markup holds far more text than was kept"  # how the detail of such a page starts


class Rules(NamedTuple):
    """The site options that extraction depends on."""

    titles_only: bool = False
    keep: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    fields: tuple[tuple[str, str], ...] = ()  # names and selectors
    wanted: tuple[str, ...] = ()  # the include patterns that name a generator's by-product

    @classmethod
    def of(cls, options: SiteOptions) -> "Rules":
        fields, wanted = tuple(sorted(options.fields.items())), naming_by_products(options.include)
        return cls(options.titles_only, options.keep, options.drop, fields, wanted)


class Source(NamedTuple):
    url: str
    body: bytes
    kind: str
    content_type: str = ""
    robots: frozenset[str] = frozenset()  # directives from X-Robots-Tag
    rules: Rules = Rules()
    file_name: str = ""  # from Content-Disposition

    @property
    def name(self) -> str:
        """What the file is called."""
        return one_line(self.file_name or unquote(self.url.partition("?")[0].rstrip("/").rpartition("/")[2]))


@dataclass
class Extraction:
    fate: Fate
    detail: str = ""
    document: Document | None = None  # present whenever there are links to follow
    entries: dict[str, float] = field(default_factory=dict)  # of a listing: URL and last change, or 0
    sitemaps: list[str] = field(default_factory=list)  # of a sitemap index
    fingerprint: int = 0  # equal for pages that differ only in times, request ids and their own address
    robots: frozenset[str] = frozenset()  # directives, with those that the page itself holds
    is_built: bool = False  # by a generator, so that its file's time is that of the build
    reloads: bool = False  # it has the browser ask for it again at once
