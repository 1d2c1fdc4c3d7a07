"""A page's fields and breadcrumbs: what a search can be narrowed by, and where the page stands in its site."""

import re
from collections.abc import Iterable, Iterator

from sitebee.indexing.extract import conventions, tree
from sitebee.indexing.extract.head import Head
from sitebee.indexing.extract.page import HIDDEN, Page
from sitebee.indexing.extract.tree import Element, attribute
from sitebee.indexing.fields import MAX_FIELDS, MAX_VALUE_LENGTH, MAX_VALUES
from sitebee.indexing.text.cleaning import one_line
from sitebee.settings.site_options import RESERVED_FIELDS

MAX_BREADCRUMBS = 12
_TAG_SEPARATOR = re.compile(r"[,;，、]")
_FROM_ATTRIBUTE = re.compile(r"([^:\[]+)\[([^\]]+)\]")
_NOT_IN_NAME = re.compile(r"\W+")
_RESERVED = ("tag", "tags", "version", *RESERVED_FIELDS)
_SEPARATORS = " /›»>→·|\\"


def declared_fields(page: Page, head: Head) -> dict[str, list[str]]:
    tags = [*head.metas.get("article:tag", ())]
    tags += (tag.text for tag in page.having(conventions.TAG_LABELS) if not tag.attr(HIDDEN))
    for name in () if head.is_by_javadoc else ("keywords", "news_keywords"):
        tags += (tag for listed in head.metas.get(name, ()) for tag in _TAG_SEPARATOR.split(listed))
    # DocSearch allows a list here, such as "2.0,latest".
    versions = head.first(*conventions.VERSION_METAS).split(",")
    if not versions[0] and (in_title := conventions.VERSION_IN_TITLE.search(head.title)):
        versions = [in_title[1] or in_title[2]]
    fields = {"tag": tags, "version": versions}
    for element in page.marked("[data-pagefind-filter]"):
        for name, value in _pagefind_filters(element):
            name = _NOT_IN_NAME.sub("_", name.strip().lower()).strip("_")
            fields["version" if name == "version" else "tag"].append(value)
            if name and name not in _RESERVED and (name in fields or len(fields) < MAX_FIELDS):
                fields.setdefault(name, []).append(value)
    return fields


def field_values(matches: Iterable[Element | str]) -> list[str]:
    """Of an owner's selector. An element stands for its text, and a <meta> for its content."""
    return [match if isinstance(match, str) else match.attr("content") or match.text for match in matches]


def tidy_fields(fields: dict[str, list[str]]) -> dict[str, list[str]]:
    """Each value once and on one line, within the limits. A field with no value goes."""
    tidy = {}
    for name, values in fields.items():
        if lines := list(dict.fromkeys(filter(None, (one_line(value)[:MAX_VALUE_LENGTH] for value in values)))):
            tidy[name] = lines[:MAX_VALUES]
    return tidy


def breadcrumbs(page: Page, head: Head) -> list[str]:
    steps = head.data.breadcrumbs() or next(filter(None, map(_steps, _trails(page))), [])
    names = (one_line(step).strip(_SEPARATORS)[:MAX_VALUE_LENGTH] for step in steps)
    return list(filter(None, names))[:MAX_BREADCRUMBS]


def _pagefind_filters(element: Element) -> Iterator[tuple[str, str]]:
    """A list of `name` and `name[attribute]`. Its last entry may be `name:value`, and runs to the end."""
    rest = attribute(element, "data-pagefind-filter")
    while rest:
        entry, _, later = rest.partition(",")
        if named := _FROM_ATTRIBUTE.fullmatch(entry.strip()):
            yield named[1], attribute(element, named[2].strip())
        elif ":" in entry:
            name, _, value = rest.partition(":")
            yield name, value
            return
        elif not (element.attr(HIDDEN) or element.select_one(f"[{HIDDEN}]")):
            yield entry, element.text
        rest = later


def _trails(page: Page) -> Iterator[Element]:
    yield from (nav for nav in page.tags["nav"] if conventions.BREADCRUMB_CLASS.search(attribute(nav, "aria-label")))
    for step in page.marked("[itemprop=itemListElement]")[:1]:
        yield from filter(None, [step.closest("[itemtype$=BreadcrumbList]")])
    if names := page.classes_like(conventions.BREADCRUMB_CLASS):
        yield from (trail for trail in page.root.select(names) if not tree.holds(trail, "h1", "p", "main", "article"))


def _steps(trail: Element) -> list[str]:
    if trail.attr(HIDDEN) or trail.select_one(f"[{HIDDEN}]"):
        return []
    items = [item for item in trail.iter_elements("li") if "aside" not in attribute(item, "class")]
    # Without a list, each piece of text is a step.
    return [item.text for item in tree.outermost(items)] or list(trail.stripped_strings)
