"""A page's fields and breadcrumbs: what a search can be narrowed by, and where the page stands in its site."""

import re
from collections.abc import Iterator

from sitebee.indexing.extract import conventions
from sitebee.indexing.extract.html import tree
from sitebee.indexing.extract.html.head import Head
from sitebee.indexing.extract.html.page import HIDDEN, ParsedPage
from sitebee.indexing.extract.html.tree import Element, attribute
from sitebee.indexing.page.fields import MAX_FIELDS, MAX_VALUE_LENGTH, MAX_VALUES
from sitebee.indexing.text.cleaning import one_line
from sitebee.settings.site_options import RESERVED_FIELDS

MAX_BREADCRUMBS = 12
_MOST_TAG_LINKS = 500
_MOST_OWN_TAGS = 60  # more are a list of all the site's
_LONGEST_TAG_LABEL = 20
_TAG_SEPARATOR = re.compile(r"[,;，、]")
_FROM_ATTRIBUTE = re.compile(r"([^:\[]+)\[([^\]]+)\]")
_NOT_IN_NAME = re.compile(r"\W+")
_RESERVED = ("tag", "tags", "version", *RESERVED_FIELDS)
_SEPARATORS = " /›»>→·•|\\"


def declared_fields(page: ParsedPage, head: Head) -> dict[str, list[str]]:
    tags = [*head.metas.get("article:tag", ())]
    tags += (tag.text for tag in page.having(conventions.TAG_LABELS) if not _withholds(tag))
    for name in () if head.is_by_javadoc else ("keywords", "news_keywords"):
        tags += (tag for listed in head.metas.get(name, ()) for tag in _TAG_SEPARATOR.split(listed))
    if conventions.ID_AS_KEYWORDS in head.generator and head.title.startswith(":".join(tags)):
        tags = tags[:-1]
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


def tag_links(page: ParsedPage, head: Head) -> list[Element]:
    """Those to the page's own categories and tags."""
    links = page.marked("a[rel~=tag i],a[rel~=category i]") + page.having(conventions.TAG_LINKS)
    if selector := page.classes_like(conventions.TAG_LIST_CLASS):
        listed = page.root.select(f":is({selector}) a[href]")
        links += (link for link in listed if conventions.TAG_ADDRESS.search(attribute(link, "href")))
    own = [link for link in dict.fromkeys(links[:_MOST_TAG_LINKS]) if head.subject.owns(link) and not _withholds(link)]
    return own if len(own) <= _MOST_OWN_TAGS else []


def tag_bars(page: ParsedPage, links: list[Element]) -> list[Element]:
    """The lines that hold these links, and no more than a label beside them."""
    bars = page.having(conventions.TAG_BARS)
    for box in dict.fromkeys(link.closest("p,div,ul,dd,footer,section") for link in links):
        if box is not None and not tree.holds(box, *tree.HEADINGS):
            linked = sum(tree.length(link) for link in links if box in link.ancestors)
            label = box.text.partition(":")[0] if ":" in box.text else ""
            rest = tree.length(box) - linked - len(links)  # a comma for each
            bars += [box] if rest <= (_LONGEST_TAG_LABEL if label or box.tag != "p" else 0) else []
    return bars


def within(room: int | None, selected: dict[str, list[str]], page: ParsedPage, head: Head) -> dict[str, list[str]]:
    """What an owner's selectors quote of the page's text or description must fit its max-snippet limit, in all."""
    if room is None or sum(len(value) for values in selected.values() for value in values) <= room:
        return selected
    elements = page.root.iter_elements(include_self=True)
    declared = {attribute(element, name) for element in elements for name in element.attrs}
    declared -= {text for name, texts in head.metas.items() if name.endswith("description") for text in texts}
    fitting: dict[str, list[str]] = {name: [] for name in selected}
    for name, values in selected.items():
        for value in dict.fromkeys(values):
            if (length := 0 if value in declared else len(one_line(value))) <= room:
                room -= length
                fitting[name].append(value)
    return fitting


def tidy_fields(fields: dict[str, list[str]]) -> dict[str, list[str]]:
    """Each value once and on one line, within the limits. A field with no value goes."""
    tidy = {}
    for name, values in fields.items():
        if lines := list(dict.fromkeys(filter(None, (one_line(value)[:MAX_VALUE_LENGTH] for value in values)))):
            tidy[name] = lines[:MAX_VALUES]
    return tidy


def breadcrumbs(page: ParsedPage, head: Head) -> list[str]:
    steps = head.data.breadcrumbs() or next(filter(None, map(_steps, _trails(page))), [])
    names = (one_line(step).strip(_SEPARATORS)[:MAX_VALUE_LENGTH] for step in steps)
    # A label such as "You are here:" is no step.
    return [name for name in names if name and not name.endswith((":", "："))][:MAX_BREADCRUMBS]


def _pagefind_filters(element: Element) -> Iterator[tuple[str, str]]:
    """A list of `name` and `name[attribute]`. Its last entry may be `name:value`, and runs to the end."""
    rest = attribute(element, "data-pagefind-filter")
    while rest:
        entry, _, later = rest.partition(",")
        if named := _FROM_ATTRIBUTE.fullmatch(entry.strip()):
            yield named[1], "" if element.attr(HIDDEN) else attribute(element, named[2].strip())
        elif ":" in entry:
            name, _, value = rest.partition(":")
            yield name, value
            return
        elif not _withholds(element):
            yield entry, element.text
        rest = later


def _withholds(element: Element) -> bool:
    return bool(element.attr(HIDDEN) or element.select_one(f"[{HIDDEN}]"))


def _trails(page: ParsedPage) -> Iterator[Element]:
    yield from (nav for nav in page.tags["nav"] if conventions.BREADCRUMB_CLASS.search(attribute(nav, "aria-label")))
    for step in page.marked("[itemprop=itemListElement]")[:1]:
        yield from filter(None, [step.closest("[itemtype$=BreadcrumbList]")])
    if names := page.classes_like(conventions.BREADCRUMB_CLASS):
        yield from (trail for trail in page.root.select(names) if not tree.holds(trail, "h1", "p", "main", "article"))


def _steps(trail: Element) -> list[str]:
    if _withholds(trail):
        return []
    items = [item for item in trail.iter_elements("li") if "aside" not in attribute(item, "class")]
    # Without a list, each piece of text is a step.
    return [item.text for item in tree.outermost(items)] or list(trail.stripped_strings)
