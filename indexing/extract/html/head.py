"""What a page says of itself: its title, description, dates, site, and related URLs."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from sitebee.indexing.extract import conventions
from sitebee.indexing.extract.dates import only_day, written_day
from sitebee.indexing.extract.directives import robots_directives
from sitebee.indexing.extract.html import tree
from sitebee.indexing.extract.html.linked_data import LinkedData
from sitebee.indexing.extract.html.page import HIDDEN, ParsedPage
from sitebee.indexing.extract.html.subject import Subject, is_in_site_footer
from sitebee.indexing.extract.html.tree import Element, attribute
from sitebee.indexing.text.cleaning import one_line
from sitebee.settings.options import ROBOTS_TOKEN

MAX_DESCRIPTION_LENGTH = 500
_FEED_TYPES = ("rss+xml", "atom+xml")
_LANGUAGE = re.compile(r"\s*([a-z]{2,3})(?![a-z])")
_LANGUAGE_TAG = re.compile(r"[a-z\d_-]{1,35}")
_UPDATED = re.compile(r"updat|modif|edited|revis", re.IGNORECASE)
_PUBLISHED = re.compile(r"publish|pubdate|posted|entry-date|post-?(?:date|meta)|byline|dateline", re.IGNORECASE)
_ELSEWHERE = "nav,aside,[class*=comment i]:not(body,html,article,main),#comments,[class*=related i]:not(body,html)"
_MOST_TIMES = 50
_LONGEST_DATE_LINE = 120


class Head:
    def __init__(self, page: ParsedPage) -> None:
        self.metas: defaultdict[str, list[str]] = defaultdict(list)
        self.robots: set[str] = set()
        self.related: list[str] = []  # feeds, a list of versions, and the next page of an endless scroll
        self.alternates: dict[str, str] = {}  # by language
        self.canonical = ""
        self.links: list[tuple[list[str], str]] = []  # each after its relations
        self._page, self._may_withhold = page, bool(page.marked(f"[{HIDDEN}]"))
        # Broken markup pushes head elements into the body, where browsers still honour them.
        for meta in page.tags["meta"]:
            self.read_meta(meta)
        for link in page.tags["link"]:
            self._read_link(link)
        self.base = next(filter(None, (base.attr("href") for base in page.tags["base"])), "")
        titles = (one_line(title.text) for title in page.tags["title"] if not title.closest("svg"))
        self.title = next(filter(None, titles), "") or self.first("og:title")
        self.data = LinkedData(page.tags["script"])
        self.site_name = self.first(*conventions.SITE_NAME_METAS) or one_line("".join(self.data.site_names()[:1]))
        if found := conventions.VERSION_LIST.search(page.head_markup()):
            is_absolute = found[1].startswith("/") or "://" in found[1]
            if is_absolute or (top := page.root.attr("data-content_root")) is not None:
                self.related.append(found[1] if is_absolute else f"{top}{found[1]}")
        self.generator = " ".join(self.metas.get("generator", ()))
        self.is_by_javadoc = conventions.JAVADOC in self.generator
        self.subject = Subject(page, self.title)

    @cached_property
    def is_built(self) -> bool:
        """Whether a generator wrote the page, so that its file's time is that of the build."""
        markup = self._page.head_markup()
        return bool(conventions.STATIC_GENERATORS.search(self.generator)) or any(
            map(markup.__contains__, conventions.BUILD_SIGNS)
        )

    def first(self, *names: str) -> str:
        for name in names:
            if name in self.metas:
                return one_line(self.metas[name][0])
        return ""

    def description(self) -> str:
        return self.first("description", "og:description")[:MAX_DESCRIPTION_LENGTH]

    def language(self) -> str:
        root = self._page.root
        found = _LANGUAGE.match((root.attr("lang") or root.attr("xml:lang") or self.first("content-language")).lower())
        return found[1] if found else ""

    def dates(self) -> tuple[str, str]:
        """The days of publication and of the last change."""
        if self.is_by_javadoc:
            return "", ""
        published = _first_day(self._declared(conventions.PUBLISHED_METAS, "datePublished", "dateCreated"))
        modified = _first_day(self._declared(conventions.MODIFIED_METAS, "dateModified"))
        if self._page.tags["time"] and not (published and modified):
            shown = self._shown_dates()
            published, modified = published or shown[0], modified or shown[1]
        return published, modified

    def read_meta(self, meta: Element) -> None:
        get, content = meta.attr, meta.attr("content")
        is_withheld = self._may_withhold and not get("http-equiv") and meta.closest(f"body [{HIDDEN}]")
        for name in (get("name"), get("property"), get("http-equiv"), get("itemprop")) if content else ():
            if name and (name := name.strip().lower()) in ("robots", ROBOTS_TOKEN):
                self.robots |= robots_directives(str(content))
            elif name and not (is_withheld or (name.startswith("date") and meta.closest(_ELSEWHERE))):
                self.metas[name].append(str(content))

    def _read_link(self, link: Element) -> None:
        relations = attribute(link, "rel").lower().split()
        self.links.append((relations, attribute(link, "href")))
        if "canonical" in relations:
            self.canonical = self.canonical or attribute(link, "href")
        elif "alternate" in relations and _LANGUAGE_TAG.fullmatch(language := attribute(link, "hreflang").lower()):
            self.alternates.setdefault(language, attribute(link, "href"))
        elif "next" in relations or ("alternate" in relations and attribute(link, "type").endswith(_FEED_TYPES)):
            self.related.append(attribute(link, "href"))

    def _declared(self, metas: tuple[str, ...], *properties: str) -> Iterator[str]:
        yield from self.metas.get(metas[0], ())
        for name in properties:
            yield from self.data.values(name)
        for name in metas[1:]:
            yield from self.metas.get(name, ())
        for name in properties:
            for element in self._page.marked(f"[itemprop~={name} i]"):
                if not element.closest(_ELSEWHERE):
                    yield element.attr("datetime") or element.attr("content") or element.attr("title") or element.text

    def _shown_dates(self) -> tuple[str, str]:
        """From <time>. One in a sentence, a comment or a list of other pages is not the page's own."""
        published, modified, plain = list[str](), list[str](), list[str]()
        for time in self._page.tags["time"][:_MOST_TIMES]:
            parent = next(tree.ancestors(time), time)
            line = one_line(parent.text)
            is_elsewhere = time.closest(_ELSEWHERE) and not time.closest(conventions.POST_DETAILS)
            if is_elsewhere or time.attr(HIDDEN) or not self.subject.owns(time):
                continue
            if is_in_site_footer(time) and not re.match(conventions.THIS_PAGE, line.lower()):
                continue
            day = written_day(time.attr("datetime") or time.text)
            lead = line.partition(one_line(time.text) or "\0")[0][-20:] if len(line) <= _LONGEST_DATE_LINE else ""
            names = f"{attribute(time, 'class')} {'pubdate' * ('pubdate' in time.attrs)}"
            if conventions.BUILD_STAMP.search(f"{names} {attribute(parent, 'class')} {lead}") or self._is_sphinx_stamp(
                time
            ):
                continue
            if _PUBLISHED.search(names):
                published.append(day)
            elif _UPDATED.search(f"{names} {attribute(parent, 'class')} {lead}"):
                modified.append(day)
            elif _PUBLISHED.search(f"{attribute(parent, 'class')} {lead}"):
                published.append(day)
            elif parent.tag not in ("p", "td") or len(line) - len(time.text) < _LONGEST_DATE_LINE / 4:
                plain.append(day)
        return only_day(published) or only_day(plain), only_day(modified)

    def _is_sphinx_stamp(self, time: Element) -> bool:
        return bool(time.closest(conventions.FOOTERS)) and any(
            map(self._page.head_markup().__contains__, conventions.SPHINX_SIGNS)
        )


def _first_day(texts: Iterable[str]) -> str:
    return next(filter(None, map(written_day, texts)), "")
