"""A stored page laid out for indexing: passages of text, and the names it goes by."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import compress
from urllib.parse import unquote

from msgspec import Struct
from msgspec.structs import replace

from sitebee.indexing.content import Content, unpack
from sitebee.indexing.document import DEFINITION
from sitebee.indexing.extract.conventions import VERSION_IN_TITLE
from sitebee.indexing.fields import VERSION, indexed_fields
from sitebee.indexing.masks import mask_of
from sitebee.indexing.quoting import description_is_hidden, hidden_blanked
from sitebee.indexing.segment.page import IndexPage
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
from sitebee.indexing.signals.template import blank_out
from sitebee.indexing.text.cleaning import one_line, printable
from sitebee.indexing.text.definitions import Definition, definition, page_definition
from sitebee.indexing.text.names import bare_name, title_segments, without_segments
from sitebee.indexing.urls import readable_host, site_host, split_origin, without_port

# About two lines on a results page. It ends at a line, a sentence or at least between words.
_PASSAGE = re.compile(
    r".{1,220}+\Z|.{110,220}\n|.{90,220}\. |.{40,220}。|.{110,220} |.{110,220}[，、,/]|.{220,}?(?:[ \n,，。、]|\Z)",
    re.S,
)
_FIELD_OF_LEVEL = {1: TextField.H1, DEFINITION: TextField.DEFINITION}
_FIELD_OF_LINK = {"1": TextField.LINK_1, "2": TextField.LINK_2, "3": TextField.LINK_3}
_FILE_ENDING = re.compile(r"(?:/(?:index|default))?\.(?:[xs]?html?|php|aspx?|jsp|md|txt|pdf|docx|pptx|xlsx)$", re.I)
_URL_SEGMENTS = 3
# Reference pages define things in tables and lists: a block that starts like a signature, or is one bare term.
_DEFINED_TERM = re.compile(r"\n((?:[a-z_]|[A-Z][a-z\d]*+[A-Z_])\w++)(?:( ?\()|(?=\n| [^\w\s]|: ))")
_HIDDEN_RUN = re.compile("(\0[\0 \n]*)")
_MARKS_BY_SEQUEL = {"(": IN_DEFINITION, " (": IN_DEFINITION | AS_BARE_TERM, "": AS_BARE_TERM}


class Section(Struct, gc=False):
    anchor: str
    text_field: TextField  # of its first line
    passages: list[str]
    hidden: frozenset[int] = frozenset()  # those of the passages that are searched but never quoted
    label: SectionLabel | None = SectionLabel()  # None if it is shown as part of the section before it


@dataclass
class Outline:
    own_title: str  # without the site's name
    breadcrumbs: list[str] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    labels: list[tuple[TextField, str]] = field(default_factory=list)  # words for the page that are not on it
    names: list[tuple[int, str]] = field(default_factory=list)  # with their marks
    fields: dict[str, list[str]] = field(default_factory=dict)
    hyphenated: list[str] = field(default_factory=list)  # its words that had soft hyphens, with them
    name: str = ""  # of the class or module that the page is about
    definitions: list[Definition] = field(default_factory=list)
    size: int = 0
    max_snippet: int | None = None
    unavailable_after: int | None = None


def outline(page: IndexPage) -> Outline:
    """Owner and visitors search the same words, so these come only from what visitors may know."""
    mask = mask_of(page.site_id, page.site_url)
    if mask.applies_to(page.url):
        link_texts = mask.text(page.link_texts or "")
        page = replace(page, url=mask.url(page.url), title=mask.text(page.title), link_texts=link_texts)
    is_front_page = page.depth == 0
    content = mask.content(unpack(page.content, Content)) if page.content else None
    if content and page.is_address_only:
        fields = indexed_fields(content.fields, page.version)
        return Outline("", fields=fields, unavailable_after=content.unavailable_after)
    result = Outline(_own_title(page, content.site_name if content else ""))
    own = title_segments(result.own_title)
    # Bare titles come by the million. Among them a short title that matches wins without being a name.
    if page.content or is_front_page:
        result.names += ((IN_TITLE, bare_name(segment)) for segment in (own if is_front_page else own[:1]))
    _add_address(result, page)
    for line in page.link_texts.split("\n") if page.link_texts else ():
        text_field = _FIELD_OF_LINK[line[0]]
        result.labels.append((text_field, line[1:]))
        result.names.append((FIELD_MARKS[text_field], bare_name(line[1:])))
    if content:
        result.breadcrumbs = list(filter(None, map(one_line, content.breadcrumbs)))
        result.hyphenated = content.hyphenated
        result.max_snippet, result.unavailable_after = content.max_snippet, content.unavailable_after
        _add_text(result, content, page.template)
        result.fields = indexed_fields(content.fields, page.version)
        result.labels += (
            (TextField.URL, " ".join(values)) for name, values in result.fields.items() if name != VERSION
        )
    return result


def _own_title(page: IndexPage, site_name: str) -> str:
    """A front page rightly goes by its site's name."""
    if page.depth == 0 or not page.content:
        return page.title
    return without_segments(
        page.title,
        lambda segment: (
            segment in page.template
            or segment.casefold() == site_name.casefold()
            or bool(VERSION_IN_TITLE.search(segment))
        ),
    )


def _add_address(result: Outline, page: IndexPage) -> None:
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


def _add_text(result: Outline, content: Content, template: frozenset[str]) -> None:
    # An item pipeline may have put in control characters, which the index uses as its own separators.
    lines = printable(content.text).split("\n")
    blanked = hidden_blanked(content).split("\n") if content.nosnippet else []
    described = entries(content, lines)
    if template:
        blank_out(lines, template)
    # The text after an entry belongs to the section around it.
    resumed = {entry.stop for entry in described.values()} - {line for line, _, _ in content.headings}
    starts = [(0, 0, ""), *sorted([*content.headings, *((line, 0, "") for line in resumed)])]
    ends = [line for line, _, _ in starts[1:]] + [len(lines)]
    nesting = Nesting(described)
    for (start, level, own_anchor), end in zip(starts, ends, strict=True):
        # An anchor is often made from the words of its heading.
        if is_hidden := start < len(blanked) and "\0" in blanked[start]:
            own_anchor = ""
        text = "\n".join(filter(None, lines[start:end]))
        if not text:
            nesting.anchor = own_anchor or nesting.anchor
            continue
        heading = lines[start] if level else ""
        text_field, name = _FIELD_OF_LEVEL.get(level, TextField.HEADING) if heading else TextField.BODY, ""
        if heading:
            result.names.append(_name_in(heading, level))
        if is_hidden or (level == DEFINITION and not own_anchor):
            heading = ""
        if heading:
            following = lines[start + 1] if start + 1 < end else ""
            defined = definition(heading, own_anchor, following, result.name, is_term=level == DEFINITION)
            result.definitions.append(defined)
            name = defined.name
        label, anchor = nesting.label(start, level, own_anchor, heading, name), nesting.anchor
        if blanked:
            guide = "\n".join(compress(blanked[start:end], lines[start:end]))
            result.sections.append(Section(anchor, text_field, *_cut_around_hidden(text + "\n", guide + "\n"), label))
        else:
            result.sections.append(Section(anchor, text_field, _PASSAGE.findall(text + "\n"), label=label))
        result.size += len(text)
    result.names += [(_MARKS_BY_SEQUEL[sequel], name) for name, sequel in set(_DEFINED_TERM.findall(content.text))]
    if comments := printable(content.comments):
        result.sections.append(Section("", TextField.BODY, _PASSAGE.findall(comments + "\n")))
        result.size += len(comments)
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
