"""What the XML of Word, PowerPoint and OpenDocument files hides from their readers."""

from collections import Counter
from collections.abc import Iterator
from typing import TypeVar

from lxml.etree import _Element as Element

from sitebee.indexing.extract.hidden_parts import HIDDEN_SLIDE, SPEAKER_NOTE

OFF = ("0", "false", "off")
_ODF = {
    name: f"urn:oasis:names:tc:opendocument:xmlns:{name}:1.0" for name in ("office", "presentation", "style", "text")
} | {"draw": "urn:oasis:names:tc:opendocument:xmlns:drawing:1.0"}
_TEXT, _DRAW = (f"{{{_ODF[prefix]}}}" for prefix in ("text", "draw"))
_FAMILIES = {f"{_TEXT}p": "paragraph", f"{_TEXT}h": "paragraph", f"{_TEXT}span": "text", f"{_TEXT}a": "text"}
_Value = TypeVar("_Value")
_Style = tuple[str, str]  # its family and its name, which is empty for the family's default


def clear_hidden(root: Element, styles: Element | None) -> Counter[str]:
    """Empties what is hidden in one part of an archive. Returns a count of the slides and notes among that."""
    match local_name(root):
        case "sld" if root.get("show") in OFF:
            _clear(list(root.iter("{*}spTree")))
            return Counter([HIDDEN_SLIDE])
        case "sld":
            _clear(root.xpath("//*[*/*[local-name()='cNvPr'][@hidden='1' or @hidden='true']]"))
        case "notes":
            # The other shapes of a notes page hold its number, its date and a picture of the slide.
            bodies = root.xpath("//*[local-name()='sp'][*/*/*[local-name()='ph'][@type='body']][normalize-space()]")
            _clear(list(root.iter("{*}spTree")))
            return Counter([SPEAKER_NOTE] if bodies else [])
        case "document-content":
            return _clear_open_document(root, styles)
        case "document" | "footnotes" | "endnotes":
            _clear(list(_hidden_in_word(root, styles)))
    return Counter()


def clear_uncited(notes: Element, text: Element) -> None:
    """Empties the footnotes or endnotes of a Word file that its text, once cleared, no longer refers to."""
    for kind in ("footnote", "endnote"):
        cited = {attribute(mark, "id") for mark in text.iter(f"{{*}}{kind}Reference")}
        _clear([note for note in notes.iter(f"{{*}}{kind}") if attribute(note, "id") not in cited])


def _clear(elements: list[Element]) -> None:
    for element in elements:
        element.clear(keep_tail=True)


def local_name(element: Element) -> str:
    """etree.QName refuses a prefix that was never declared, as in the manifests of OpenOffice."""
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element | None, name: str) -> str:
    """In whichever namespace: Word's strict files have another than its usual ones."""
    items = () if element is None else element.items()
    return next((str(value) for key, value in items if str(key).rpartition("}")[2] == name), "")


def _inherited(own: dict[_Style, _Value], parents: dict[_Style, _Style]) -> dict[_Style, _Value | None]:
    """Each style's value, or else that of its nearest ancestor with one."""
    values: dict[_Style, _Value | None] = dict(own)
    for style in parents:
        heirs = []
        while style not in values:
            values[style] = None  # which also ends a circle
            heirs.append(style)
            style = parents.get(style, style)
        values |= dict.fromkeys(heirs, values[style])
    return values


def _vanishes(holder: Element) -> bool | None:
    mark = holder.find("{*}rPr/{*}vanish")
    return None if mark is None else attribute(mark, "val") not in OFF


def _word_styles(styles: Element | None) -> dict[_Style, bool | None]:
    """Whether each hides text. A table style has a family for each of its parts too, such as firstRow."""
    own: dict[_Style, bool] = {}
    parents: dict[_Style, _Style] = {}
    for style in () if styles is None else styles.iter("{*}style", "{*}rPrDefault"):
        family, name = attribute(style, "type"), attribute(style, "styleId")
        parts = {attribute(part, "type"): part for part in style.iterfind("{*}tblStylePr")} | {family: style}
        own |= {(key, name): value for key, part in parts.items() if (value := _vanishes(part)) is not None}
        for key in ("table", "firstRow", "lastRow", "firstCol", "lastCol") if family == "table" else (family,):
            if parent := attribute(style.find("{*}basedOn"), "val"):
                parents[key, name] = key, parent
            if attribute(style, "default") not in ("", *OFF):
                parents[key, ""] = key, name
    return _inherited(own, parents) if any(own.values()) else {}


def _hidden_in_word(root: Element, styles: Element | None) -> Iterator[Element]:
    """By ECMA-376, 17.7.3: a run's own word is final, and each of its three styles turns hiding on or off again."""
    hides = _word_styles(styles)
    in_tables = dict(_hiding_in_tables(root, hides)) if hides else {}
    for run in root.iter("{*}r"):
        if (is_hidden := _vanishes(run)) is None and hides:
            paragraph = next(run.iterancestors("{*}p"), run)
            levels = [
                in_tables.get(next(run.iterancestors("{*}tc", "{*}txbxContent"), run)),
                hides.get(("paragraph", attribute(paragraph.find("{*}pPr/{*}pStyle"), "val"))),
                hides.get(("character", attribute(run.find("{*}rPr/{*}rStyle"), "val"))),
            ]
            is_hidden = hides.get(("", "")) or levels.count(True) % 2 == 1
        if is_hidden:
            # A field that lost its end would swallow the text after it.
            yield from (part for part in run.iterchildren("{*}*") if local_name(part) != "fldChar")
    yield from root.iter("{*}del", "{*}moveFrom")
    yield from (next(mark.iterancestors("{*}tr")) for mark in root.iterfind(".//{*}tr/{*}trPr/{*}del"))
    yield from (next(mark.iterancestors("{*}tc")) for mark in root.iterfind(".//{*}tc/{*}tcPr/{*}cellDel"))
    for mark in root.iterfind(".//{*}drawing/*/{*}docPr[@hidden]"):
        if mark.get("hidden") not in OFF:
            yield next(mark.iterancestors("{*}r", "{*}drawing"))


def _hiding_in_tables(root: Element, hides: dict[_Style, bool | None]) -> Iterator[tuple[Element, bool | None]]:
    """For each cell, what the style of its table says."""
    for table in root.iter("{*}tbl"):
        name, look = attribute(table.find("{*}tblPr/{*}tblStyle"), "val"), table.find("{*}tblPr/{*}tblLook")
        rows = table.findall("{*}tr")
        for row in rows:
            cells = row.findall("{*}tc")
            edges = {"firstRow": rows[0], "lastRow": rows[-1]}
            edges |= {"firstCol": cells[0], "lastCol": cells[-1]} if cells else {}
            for cell in cells:
                parts = [part for part, edge in edges.items() if edge in (row, cell)]
                parts = [part for part in parts if attribute(look, part.replace("Col", "Column")) not in OFF]
                said = (hides.get((part, name)) for part in [*parts, "table"])
                yield cell, next((value for value in said if value is not None), None)


def _clear_open_document(root: Element, styles: Element | None) -> Counter[str]:
    def find(path: str, within: Element | None = root) -> list[Element]:
        return [] if within is None else within.xpath(path, namespaces=_ODF)

    own: dict[_Style, bool] = {}
    parents: dict[_Style, _Style] = {}
    for style in [*find("office:styles/style:*", styles), *find("office:automatic-styles/style:*")]:
        key = attribute(style, "family"), attribute(style, "name")
        parents[key] = key[0], attribute(style, "parent-style-name")
        if said := style.xpath("*/@text:display | */@presentation:visibility", namespaces=_ODF):
            own[key] = said[0] not in ("true", "visible")  # the only condition that a style may have is to hide
    hides = _inherited(own, parents)
    notes = find("//presentation:notes")
    slides = [page for page in find("//draw:page") if hides.get(("drawing-page", page.get(f"{_DRAW}style-name", "")))]
    left_out = Counter({HIDDEN_SLIDE: len(slides), SPEAKER_NOTE: len(find("//presentation:notes[normalize-space()]"))})
    _clear([*notes, *slides, *find("//office:annotation | //text:section[@text:display='none']")])
    _clear(find("//draw:*[@draw:display='none']"))
    # What is hidden on a condition records how that came out when the file was saved.
    _clear(find("//text:hidden-paragraph[@text:is-hidden='true']/ancestor::*[self::text:p or self::text:h][1]"))
    _clear(find("//text:*[@text:is-hidden='true']"))
    if any(own.values()):
        _clear_styled_text(root, hides)
    return +left_out


def _clear_styled_text(element: Element, hides: dict[_Style, bool | None], *, is_hidden: bool = False) -> None:
    """A span may show its own text within hidden text. A note or a frame goes with the place where it stands."""
    if family := _FAMILIES.get(str(element.tag)):
        said = hides.get((family, element.get(f"{_TEXT}style-name", "")))
        is_hidden = is_hidden if said is None else said
    elif is_hidden and (element.tag == f"{_TEXT}note" or str(element.tag).startswith(_DRAW)):
        element.clear(keep_tail=True)
    if is_hidden:
        element.text = None
    for child in element:
        _clear_styled_text(child, hides, is_hidden=is_hidden)
        if is_hidden:
            child.tail = None
