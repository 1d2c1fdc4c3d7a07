"""A page's content as lines of text, with its headings, its links and its structure.

The parser lays the text out in C and reports where each element of interest lies in it. Walking the tree from
Python costs several times as much.
"""

import re
import unicodedata
from collections.abc import Container
from dataclasses import dataclass
from itertools import compress
from operator import itemgetter, sub

from sitebee.indexing.extract.conventions import PERMALINK_SIGNS
from sitebee.indexing.extract.html import blocks, tree
from sitebee.indexing.extract.html.anchors import (
    PLACE,
    Place,
    anchor_before,
    is_note_heading,
    is_plain,
    mark_places,
    own_anchor,
    section_anchor,
)
from sitebee.indexing.extract.html.page import HIDDEN, TEX
from sitebee.indexing.extract.html.tree import HEADINGS, Element, Text, is_shown
from sitebee.indexing.extract.source import MAX_TEXT_LENGTH
from sitebee.indexing.page.document import DEFINITION, Heading
from sitebee.indexing.page.structure import Cuts, Kind, Structure
from sitebee.indexing.text.cleaning import hyphenated_words, printable, with_stand_ins

# Tags that the layout treats specially hand their place to tags that it treats as any other block.
_STAND_INS = {
    "li": ("nav", Kind.ITEM),
    "blockquote": ("aside", Kind.QUOTE),
    "pre": ("address", Kind.CODE_BLOCK),
    "table": ("main", Kind.TABLE),
    "tr": ("header", Kind.ROW),
    "td": ("footer", Kind.CELL),
    "th": ("details", Kind.HEADER_CELL),
    TEX: ("big", Kind.MATH),
}
_DEFINED_TERM = "summary"
_NEW_TAGS = {
    _DEFINED_TERM: "div",
    "menu": "ul",
    **dict.fromkeys(tree.OTHER_BLOCKS, "div"),
    **{stand_in: "div" if stand_in in tree.BLOCKS else "span" for stand_in, _ in _STAND_INS.values()},
    **{tag: stand_in for tag, (stand_in, _) in _STAND_INS.items()},
}
_KINDS = {
    "a#href": Kind.LINK,
    **dict.fromkeys(("code", "kbd", "samp", "tt"), Kind.CODE),
    **dict.fromkeys(("b", "strong"), Kind.STRONG),
    **dict.fromkeys(("i", "em"), Kind.EMPHASIS),
    **dict.fromkeys(HEADINGS, Kind.HEADING),
    "dt": Kind.TERM,
    "dd": Kind.DESCRIPTION,
    "ul": Kind.BULLETS,
    "ol": Kind.NUMBERS,
    _DEFINED_TERM: Kind.DEFINED_TERM,
    **dict(_STAND_INS.values()),
}
_HIDDEN_LABEL, _PLACE_LABEL = "-", "#"
_LABELS = {tag: (kind.value,) for tag, kind in _KINDS.items()}
_PLACE_LABELS, _HIDDEN_LABELS = {f"#{PLACE}": (_PLACE_LABEL,)}, {f"#{HIDDEN}": (_HIDDEN_LABEL,)}
_LEVELS = {tag: level for level, tag in enumerate(HEADINGS, 1)}
_PREPARED = frozenset({*_NEW_TAGS, *HEADINGS, "dt", "ol"})
# For bytes.translate: a 1 for each span of these kinds, and a 0 for the rest.
_IS_LINK = bytes(chr(code) == Kind.LINK for code in range(256))
_IS_NAMED = bytes(chr(code) in (Kind.HEADING, Kind.DEFINED_TERM) for code in range(256))
_IS_HIDDEN = bytes(chr(code) == _HIDDEN_LABEL for code in range(256))
_IS_PLACE = bytes(chr(code) == _PLACE_LABEL for code in range(256))
_IS_KEPT = bytes(chr(code) not in (_HIDDEN_LABEL, _PLACE_LABEL) for code in range(256))
_LONGEST_LEAD = 200  # characters of a line before an anchor that still shows the line's start
_GAP = re.compile("\0[\0 ]*")
_start, _end, _label = itemgetter(0), itemgetter(1), itemgetter(2)

_Span = tuple[int, int, str]
_Named = tuple[Element, int, str]  # a heading or a defined term, its level and its anchor


@dataclass
class Flat:
    text: str
    headings: list[Heading]
    hidden: list[tuple[int, str]]
    structure: Structure
    hrefs: list[str]  # of the links that have text
    link_texts: list[str]
    bare_hrefs: list[str]  # of those that have none
    hyphenated: list[str]  # the words that had soft hyphens, with them


def flatten(content: Element, *, may_hide: bool) -> Flat:
    """`content` is from `tree.gather`, and is used up. Only with `may_hide` is data-nosnippet looked for."""
    named, places, details = _prepare(content)
    labels = _LABELS | (_PLACE_LABELS if places else {}) | (_HIDDEN_LABELS if may_hide else {})
    raw, spans, hyphenated = _laid_out(content, labels)
    kinds = "".join(map(_label, spans))
    hidden = _of_kinds(spans, kinds, _IS_HIDDEN) if may_hide else []
    marked = sorted(map(_start, _of_kinds(spans, kinds, _IS_PLACE))) if places else []
    if hidden or marked:
        spans, kinds = _of_kinds(spans, kinds, _IS_KEPT), kinds.replace(_HIDDEN_LABEL, "").replace(_PLACE_LABEL, "")
    starts, ends = map(_start, spans), list(map(_end, spans))

    # A link may lie inside another, and then ends first.
    links = sorted(_of_kinds(spans, kinds, _IS_LINK), key=_start)
    link_texts = [raw[start:end] for start, end, _ in links]
    hrefs, bare_hrefs = _hrefs(content, len(links))
    if not PERMALINK_SIGNS.isdisjoint(link_texts):
        raw, link_texts = _without_permalinks(raw, links, link_texts)
    details[Kind.LINK.value] = hrefs

    named_spans = sorted(_of_kinds(spans, kinds, _IS_NAMED))
    if len(named_spans) != len(named):
        named = [entry for entry in named if is_shown(entry[0])]
    details[Kind.HEADING.value] = [
        other if (other := section_anchor(element)) != anchor else ""
        for element, level, anchor in named
        if level != DEFINITION
    ]

    text, runs = _tidied(raw)
    cuts = Cuts(runs)
    steps, lengths = list(map(sub, ends, [0, *ends])), list(map(sub, ends, starts))
    details = {kind: values for kind, values in details.items() if any(values)}
    structure = Structure(min(len(text), MAX_TEXT_LENGTH), kinds, steps, lengths, runs, details)
    headings = _headings(text, cuts, named_spans, named)
    if marked and len(marked) == len(places):
        structure.places = _place_lines(text, list(map(cuts.place, marked)), places, headings)
    return Flat(text, headings, _hidden_parts(text, cuts, hidden), structure, hrefs, link_texts, bare_hrefs, hyphenated)


def _of_kinds(spans: list[_Span], kinds: str, is_wanted: bytes) -> list[_Span]:
    return list(compress(spans, kinds.encode().translate(is_wanted)))


def _prepare(content: Element) -> tuple[list[_Named], list[Place], dict[str, list[str]]]:
    """Make the tree fit for the layout. Returns its headings, its places, and the details of each kind of span."""
    found = list(content.iter_elements(_PREPARED))
    tags = list(map(tree.tag_of, found))

    def having(wanted: Container[str]) -> list[Element]:
        return list(compress(found, map(wanted.__contains__, tags)))

    present, details = set(tags), dict[str, list[str]]()
    if "pre" in present:
        details[Kind.CODE_BLOCK.value] = blocks.code_details(having(("pre",)))
        tags = list(map(tree.tag_of, found))  # blocks inside code have become spans
    if "tr" in present:
        cells = blocks.cell_details(having(("td", "th")))
        details |= {Kind.CELL.value: cells["td"], Kind.HEADER_CELL.value: cells["th"]}
    if "ol" in present:
        details[Kind.NUMBERS.value] = [blocks.first_number(ol) for ol in having(("ol",)) if is_shown(ol)]
    named: list[_Named] = []
    for element, tag in zip(found, tags, strict=True):
        if tag == "dt":
            if term := _defined_term(element):
                named.append(term)
        elif tag in _LEVELS:
            if is_note_heading(element):
                element.tag = "p"
            else:
                named.append((element, _LEVELS[tag], own_anchor(element) or anchor_before(element)))
    places = mark_places(content, map(itemgetter(2), named))
    for element, tag in zip(found, tags, strict=True):
        if tag in _NEW_TAGS:
            element.tag = _NEW_TAGS[tag]
    for element, level, _ in named:
        if level == DEFINITION:
            element.tag = _DEFINED_TERM
    tree.set_blocks_apart(content)
    return named, places, details


def _defined_term(term: Element) -> _Named | None:
    """A term is a heading of its own level if it can be linked to, or is set apart without being a link."""
    if is_plain(term):
        anchor = term.attr("id")
    elif not (anchor := own_anchor(term)) and term.find() and not term.find("a"):
        return term, DEFINITION, ""
    return (term, DEFINITION, anchor) if anchor else None


def _hrefs(content: Element, with_text: int) -> tuple[list[str], list[str]]:
    """Of the links that have text, whose number is known, and of the others."""
    links = list(content.iter_elements("a"))
    targets = [link.attr("href") for link in links]
    hrefs, bare_hrefs = list(filter(None, targets)), list[str]()
    if len(hrefs) != with_text:
        hrefs = []
        for href, text in zip(targets, map(tree.text_of, links), strict=True):
            if href:
                (hrefs if text.strip(tree.WHITESPACE) else bare_hrefs).append(href)
    return hrefs, bare_hrefs


def _without_permalinks(raw: str, links: list[_Span], link_texts: list[str]) -> tuple[str, list[str]]:
    """Their signs become invisible characters, which tidying takes out."""
    parts, reached = list[str](), 0
    for start, end, _ in compress(links, map(PERMALINK_SIGNS.__contains__, link_texts)):
        if start >= reached:
            parts += (raw[reached:start], "\0" * (end - start))
            reached = end
    return "".join(parts) + raw[reached:], ["" if text in PERMALINK_SIGNS else text for text in link_texts]


def _laid_out(content: Element, labels: dict[str, tuple[str]]) -> tuple[str, list[_Span], list[str]]:
    """With plain spaces only, and with a NUL for each invisible character. Also the words that have soft hyphens."""
    raw, spans = tree.laid_out(content, labels)
    raw, hyphenated = with_stand_ins(raw), hyphenated_words(raw)
    if raw.isascii() or unicodedata.is_normalized("NFC", raw):
        return raw, spans, hyphenated
    # Composing the letters afterwards would shift the spans.
    for node in content.descendants:
        if isinstance(node, Text):
            node.data = unicodedata.normalize("NFC", node.data)
    raw, spans = tree.laid_out(content, labels)
    return with_stand_ins(raw), spans, hyphenated


def _tidied(raw: str) -> tuple[str, list[int]]:
    """Without invisible characters, blank lines and repeated spaces; and the lengths kept and cut, in turn."""
    # A gap is whatever is more than one space or line feed. Turned into NULs, gaps are quick to find.
    flat = f"\0{raw}\0".replace("\n", " ").replace("  ", "\0\0").replace(" \0", "\0\0")
    parts, runs, reached, length = list[str](), list[int](), 0, len(raw)
    for start, end in map(re.Match.span, _GAP.finditer(flat)):
        start, end = start and start - 1, end - 1 if end <= length else length
        gap = raw[start:end] if start and end < length else ""
        stays = "\n" if "\n" in gap else " " if " " in gap else ""
        parts += (raw[reached:start], stays)
        runs += (start - reached + len(stays), end - start - len(stays))
        reached = end
    return "".join(parts), runs


def _headings(text: str, cuts: Cuts, spans: list[_Span], named: list[_Named]) -> list[Heading]:
    headings: dict[int, Heading] = {}
    line = reached = 0
    for (start, end, _), (_, level, anchor) in zip(spans, named, strict=False):
        start = cuts.place(start)
        if text.startswith("\n", start):
            start += 1
        if start < cuts.place(end):
            line, reached = line + text.count("\n", reached, start), start
            line_end = text.find("\n", start)
            words = text[text.rfind("\n", 0, start) + 1 : line_end if line_end > 0 else None]
            anchor = anchor if anchor.isprintable() else printable(anchor).replace("\n", "")
            headings[line] = {"line": line, "level": level, "text": words, "anchor": anchor}
    return list(headings.values())


def _place_lines(text: str, starts: list[int], places: list[Place], headings: list[Heading]) -> list[tuple[int, str]]:
    """Of those on one line, the innermost element's first anchor comes last."""
    found, line, reached, line_start = list[tuple[int, str]](), 0, 0, 0
    linkable = {heading["line"] for heading in headings if heading["anchor"]}
    for start, place in zip(starts, places, strict=True):
        start += text.startswith("\n", start)
        if breaks := text.count("\n", reached, start):
            line, line_start = line + breaks, text.rfind("\n", reached, start) + 1
        reached, number = start, line
        if start - line_start > _LONGEST_LEAD:
            number += 1
        elif line - 1 in linkable and line not in linkable and not place.is_listed:
            number -= 1  # a first paragraph is best read with its heading
        if start == line_start or not found or found[-1][0] < number:
            found += [(number, anchor) for anchor in reversed(place.anchors)]
    return found


def _hidden_parts(text: str, cuts: Cuts, spans: list[_Span]) -> list[tuple[int, str]]:
    """Those that overlap, or have only space between them, become one."""
    merged: list[tuple[int, int]] = []
    for start, end in sorted((cuts.place(start), cuts.place(end)) for start, end, _ in spans):
        if merged and not text[merged[-1][1] : start].strip():
            start, end = merged[-1][0], max(end, merged.pop()[1])
        if start < end:
            merged.append((start, end))
    return [(start, text[start:end]) for start, end in merged]
