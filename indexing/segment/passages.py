"""A stored page laid out for indexing: passages of text, and the names it goes by."""

import re
from functools import lru_cache
from itertools import compress
from urllib.parse import unquote

from msgspec import Struct, json
from msgspec.structs import replace

from sitebee.indexing.extract.conventions import VERSION_IN_TITLE
from sitebee.indexing.extract.file_types import PAGE_SUFFIX
from sitebee.indexing.page.content import Content, unpack
from sitebee.indexing.page.document import DEFINITION, FILTERED, SEARCHED, SHOWN, facts
from sitebee.indexing.page.fields import VERSION, indexed_fields
from sitebee.indexing.page.masks import Mask, mask_of
from sitebee.indexing.page.quoting import description_is_hidden, hidden_blanked, quotable_others
from sitebee.indexing.page.repeats import stretches_in, without
from sitebee.indexing.page.structure import unpack_structure
from sitebee.indexing.page.template import blank_out, without_site_picture
from sitebee.indexing.segment.page import IndexPage
from sitebee.indexing.segment.places import Places
from sitebee.indexing.segment.posting_marks import (
    AS_BARE_TERM,
    FIELD_MARKS,
    IN_DEFINITION,
    IN_HEADING,
    IN_TITLE,
    IN_URL,
    TextField,
)
from sitebee.indexing.segment.section_labels import Nesting, entries
from sitebee.indexing.segment.sections import SectionLabel
from sitebee.indexing.text.cleaning import line_starts, one_line, printable
from sitebee.indexing.text.definitions import Definition, definition, page_definition
from sitebee.indexing.text.names import bare_name, title_segments, without_prefix, without_segments
from sitebee.indexing.urls.identity import readable_host, route_of, site_host, split_origin, without_port

# About two lines on a results page. It ends at a line, a sentence or at least between words.
_PASSAGE = re.compile(
    r".{1,220}+\Z|.{110,220}\n|.{90,220}\. |.{40,220}。|.{110,220} |.{110,220}[，、,/]|.{220,}?(?:[ \n,，。、]|\Z)",
    re.S,
)
_FIELD_OF_LEVEL = {1: TextField.H1, DEFINITION: TextField.DEFINITION}
_FIELD_OF_LINK = {"1": TextField.LINK_1, "2": TextField.LINK_2, "3": TextField.LINK_3}
_FILE_ENDING = re.compile(rf"(?:/(?:index|default))?{PAGE_SUFFIX}", re.I)
_URL_SEGMENTS = 3
# The level of one link. Links to the main heading are to the whole page, and say little for its introduction.
_MOST_FOR_TOP = 2
# Reference pages define things in tables and lists: a block that starts like a signature, or is one bare term.
_DEFINED_TERM = re.compile(r"\n((?:[a-z_]|[A-Z][a-z\d]*+[A-Z_])\w++)(?:( ?\()|(?=\n| [^\w\s]|: ))")
_HIDDEN_RUN = re.compile("(\0[\0 \n]*)")
_MARKS_BY_SEQUEL = {"(": IN_DEFINITION, " (": IN_DEFINITION | AS_BARE_TERM, "": AS_BARE_TERM}
_SEARCHED, _FILTERED, _SHOWN = facts(SEARCHED), facts(FILTERED), facts(SHOWN)
_NO_CONTENT, _NONE_HIDDEN = Content(), frozenset[int]()


class Section(Struct, gc=False):
    anchor: str
    text_field: TextField  # of its first line
    passages: list[str]
    hidden: frozenset[int] = frozenset()  # those of the passages that are searched but never quoted
    label: SectionLabel | None = SectionLabel()  # None if it is shown as part of the section before it
    distance: int = 0  # in characters, from its anchor
    links: int = 0  # the level of the links to it, or to a place in it
    is_row: bool = False  # it starts with one of a table


class PageLayout(Struct, gc=False):
    own_title: str  # without the site's name
    content: Content  # masked
    card: list[str] = []  # what each of its hits shows: see Snapshot.card
    sections: list[Section] = []
    labels: list[tuple[TextField, str]] = []  # words for the page that are not on it
    names: list[tuple[int, str]] = []  # with their marks
    fields: dict[str, list[str]] = {}
    name: str = ""  # of the class or module that the page is about
    definitions: list[Definition] = []
    size: int = 0


def lay_out(page: IndexPage) -> PageLayout:
    """Owner and visitors search the same words, so these come only from what visitors may know."""
    mask, url, is_front_page = mask_of(page.site_id, page.site_url), page.url, page.depth == 0
    content = stored = unpack(page.content, Content) if page.content else _NO_CONTENT
    if mask.applies_to(url):
        link_texts, content = mask.text(page.link_texts or ""), mask.content(stored)
        page = replace(page, url=mask.url(url), title=mask.text(page.title), link_texts=link_texts)
    if page.content and page.is_textless:
        return PageLayout(
            "", Content(unavailable_after=content.unavailable_after), [url, "", ""], fields=_fields(content, page)
        )
    result = PageLayout(_own_title(page, content.site_name), content)
    own = title_segments(result.own_title)
    # Bare titles come by the million. Among them a short title that matches wins without being a name.
    if page.content or is_front_page:
        result.names += ((IN_TITLE, bare_name(segment)) for segment in (own if is_front_page else own[:1]))
    _add_url(result, page)
    for line in page.link_texts.split("\n") if page.link_texts else ():
        text_field = _FIELD_OF_LINK[line[0]]
        result.labels.append((text_field, line[1:]))
        result.names.append((FIELD_MARKS[text_field], bare_name(line[1:])))
    if page.content:
        # Like the URL, these are masked only when a visitor is shown them.
        shown = {name: value for name, value in quotable_others(stored).items() if name in _SHOWN}
        shown = shown and without_site_picture(shown, page.template)
        breadcrumbs = filter(None, map(one_line, content.breadcrumbs))
        result.card = [url, result.own_title, json.encode(shown).decode() if shown else "", *breadcrumbs]
        _add_text(result, content, page, mask)
        result.fields = _fields(content, page)
        result.labels += (
            (TextField.URL, " ".join(values)) for name, values in result.fields.items() if name != VERSION
        )
    return result


def _fields(content: Content, page: IndexPage) -> dict[str, list[str]]:
    others = {name: _texts(value) for name, value in quotable_others(content).items() if name in _FILTERED}
    return indexed_fields(others | content.fields, page.version)


def _texts(value: object) -> list[str]:
    return list(map(str, value if isinstance(value, list) else [value]))


def _own_title(page: IndexPage, site_name: str) -> str:
    """A front page rightly goes by its site's name."""
    if page.depth == 0 or not page.content:
        return page.title
    title = without_segments(
        page.title,
        lambda segment: (
            segment in page.template
            or segment.casefold() == site_name.casefold()
            or bool(VERSION_IN_TITLE.search(segment))
        ),
    )
    return without_prefix(title, page.template)


def _add_url(result: PageLayout, page: IndexPage) -> None:
    path = _FILE_ENDING.sub("", split_origin(page.url)[1].partition("?")[0])
    segments = (one_line(unquote(path)) if "%" in path else path).strip("/").split("/")[-_URL_SEGMENTS:]
    if not page.content:
        # Directories hold millions of titles, and their paths seldom say anything more.
        segments = segments[-1:]
    elif segments[-1]:
        result.names.append((IN_URL, segments[-1]))
        result.definitions.append(page_definition(result.own_title, segments))
        result.name = result.definitions[0].name
    result.labels.append((TextField.URL, " ".join(segments)))
    if page.depth == 0 and page.url.startswith("http") and (host := _host_name(page.url)):
        name = host.rpartition(".")[0] or host
        result.labels.append((TextField.LINK_3, host))
        result.names += ((FIELD_MARKS[TextField.LINK_3], text) for text in (host, name, name.partition(".")[0]))


def _host_name(url: str) -> str:
    """Empty for an IP address, which is nobody's name for a site."""
    host = without_port(site_host(url))
    return one_line(readable_host(host)) if host.rpartition(".")[2][:1].isalpha() else ""


def _add_text(result: PageLayout, content: Content, page: IndexPage, mask: Mask) -> None:
    template, repeats = page.template, stretches_in(page.repeats, page.digest)
    # An item pipeline may have put in control characters, which the index uses as its own separators.
    lines = printable(content.text).split("\n")
    blanked = hidden_blanked(content).split("\n") if content.nosnippet else []
    structure = unpack_structure(content.structure)
    starts_of_lines = line_starts(lines)
    described = entries(content, structure, starts_of_lines)
    # Under a max-snippet limit a place has no Markdown, and a script that reads routes would take it for one.
    if content.max_snippet is not None or (content.headings and route_of(f"#{content.headings[-1][2]}")):
        structure.places = []
    places = Places(structure, starts_of_lines, blanked, mask.text)
    linked = {line[1:]: int(line[0], 16) for line in page.anchor_links.split("\n")} if page.anchor_links else {}
    if template:
        blank_out(lines, template)
    if repeats:
        # What may be quoted is told by its place, so then no character may move.
        own = printable(without(content.text, repeats, " " if blanked else "")).split("\n")
        lines = [rest if line and rest.strip() else "" for line, rest in zip(lines, own, strict=True)]
    is_talk = content.others.get("is_talk")
    # The text after an entry belongs to the section around it.
    resumed = {entry.stop for entry in described.values()} - {line for line, _, _ in content.headings}
    starts = [(0, 0, ""), *sorted([*content.headings, *((line, 0, "") for line in resumed)])]
    ends = [line for line, _, _ in starts[1:]] + [len(lines)]
    nesting = Nesting(described)
    levels = places.levels(linked, [0, *ends[:-1]])
    top = next((line for line, level, _ in content.headings if level == 1), None)
    for number, ((start, level, own_anchor), end) in enumerate(zip(starts, ends, strict=True)):
        # An anchor is often made from the words of its heading.
        if is_hidden := start < len(blanked) and "\0" in blanked[start]:
            own_anchor = ""
        text = "\n".join(filter(None, lines[start:end]))
        if not text:
            nesting.anchor = own_anchor or nesting.anchor
            continue
        heading = lines[start] if level else ""
        text_field, name = _FIELD_OF_LEVEL.get(level, TextField.HEADING) if heading else TextField.BODY, ""
        if is_talk:
            text_field = TextField.COMMENT
        elif heading:
            result.names.append(_name_in(heading, level))
        if is_hidden or (level == DEFINITION and not own_anchor):
            heading = ""
        if heading:
            following = lines[start + 1] if start + 1 < end else ""
            defined = definition(heading, own_anchor, following, result.name, is_term=level == DEFINITION)
            result.definitions.append(defined)
            name = defined.name
        label, anchor = nesting.label(start, level, own_anchor, heading, name), nesting.anchor
        links = max(linked.get(own_anchor, 0), levels.get(number, 0)) if linked else 0
        if start == top:
            links = min(links, _MOST_FOR_TOP)
        is_entry = level == DEFINITION and bool(own_anchor)
        for first, after, place, distance, is_row in places.pieces(
            start, end, anchor, is_own=bool(own_anchor), is_entry=is_entry
        ):
            if piece := text if (first, after) == (start, end) else "\n".join(filter(None, lines[first:after])):
                if blanked:
                    guide = "\n".join(compress(blanked[first:after], lines[first:after]))
                    passages, unquoted = _cut_around_hidden(piece + "\n", guide + "\n")
                else:
                    passages, unquoted = _PASSAGE.findall(piece + "\n"), _NONE_HIDDEN
                result.sections.append(Section(place, text_field, passages, unquoted, label, distance, links, is_row))
                label, text_field = None, TextField.COMMENT if is_talk else TextField.BODY
        result.size += len(text)
    result.names += [(_MARKS_BY_SEQUEL[sequel], name) for name, sequel in set(_DEFINED_TERM.findall(content.text))]
    others = [(TextField.BODY, "\n".join(_texts(value))) for value in content.others_among(_SEARCHED).values()]
    for text_field, other in [*others, (TextField.COMMENT, content.comments)]:
        if text := printable(other):
            result.sections.append(Section("", text_field, _PASSAGE.findall(text + "\n")))
            result.size += len(text)
    description = one_line(content.description)
    if description and description not in template and description[:80] not in content.text:
        passages = _PASSAGE.findall(description + "\n")
        hidden = range(len(passages) if description_is_hidden(content) else 0)
        result.sections.append(Section("", TextField.BODY, passages, frozenset(hidden)))


@lru_cache(maxsize=4096)
def _name_in(heading: str, level: int) -> tuple[int, str]:
    """With its marks."""
    name = bare_name(heading)
    if level != DEFINITION:
        return IN_TITLE if level == 1 else IN_HEADING, name
    # A signature names its subject last: "static int parse(text)".
    return IN_DEFINITION, name if len(name) == len(heading) else name.rstrip().rpartition(" ")[2]


def _cut_around_hidden(text: str, blanked: str) -> tuple[list[str], frozenset[int]]:
    """Passages that are each wholly hidden or wholly shown, and the numbers of the hidden ones."""
    # Where cleaning has changed the text's length, nothing shows which part is hidden.
    runs = _HIDDEN_RUN.split(blanked) if len(blanked) == len(text) else ["", text]
    passages, hidden, start = list[str](), set[int](), 0
    for number, run in enumerate(runs):
        found = _PASSAGE.findall(text, start, start + len(run))
        if number % 2:
            hidden.update(range(len(passages), len(passages) + len(found)))
        passages += found
        start += len(run)
    return passages, frozenset(hidden)
