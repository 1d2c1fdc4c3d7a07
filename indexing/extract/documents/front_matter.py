"""The YAML or TOML at the top of a file, and what its fields mean to site generators.

It is read line by line. A strict parser gives up at one stray colon or tab, and would then miss `draft: true`.
"""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from sitebee.indexing.extract.conventions import FILE_NAME_DATE
from sitebee.indexing.extract.dates import iso_moment, written_day, written_moment
from sitebee.indexing.extract.directives import robots_directives
from sitebee.indexing.extract.documents.converted import Metadata
from sitebee.indexing.extract.source import Publishing, Rules
from sitebee.indexing.text.cleaning import one_line

_OPENING = re.compile(r"[\s\ufeff]*(?:-{3,}|\+{3,})[ \t]*+(?:ya?ml|toml)?[ \t]*+(?:#.*)?\n")
_CLOSING = re.compile(r"^(?:-{3,}|\+{3,}|\.\.\.)[ \t]*(?:#.*)?$", re.M)
_FIELD = re.compile(r"""(\s*+)["']?([\w.-]++)["']?\s*+[:=：]\s*+(.*)""")
_BARE_FIELDS = re.compile(r"(?:[A-Za-z][\w-]*+:.*\n)++(?=\s*?(?:\n|\Z))")
_TABLE = re.compile(r"\[+[\w.\"' -]+\]+\s*(#.*)?")
_FIELD_LINES = re.compile(r"""(?:(?:["']?[\w.-]++["']?[ \t]*+[:=].*|[ \t#-].*|)(?:\n|\Z))*+""")
# Under a horizontal rule come a blank line and prose.
_NOT_PROSE = re.compile(r"""[\w#"'\[]|\s*+(?:#.*\s*+)*+(?:[a-z_][\w.-]*+[ \t]*+[:=]|\Z)""")
_QUOTED = re.compile(r"""("{3}|'{3})(.*?)\1|"((?:\\.|[^"\\])*+)"|'((?:''|[^'])*+)[']""")
_COMMENT = re.compile(r"(?:^|\s)#.*")
_YES = re.compile(r"\W*(true|yes|on|y|1)\W*", re.I)
_NO = re.compile(r"\W*(false|no|off|n|0)\W*", re.I)
_SWITCHED_OFF = re.compile(r"\b(index|follow)\s*[:=]\s*(?:false|no)\b", re.I)
_SWITCHED_ON = re.compile(r"[:=]\s*(?:true|yes)\b", re.I)
_ITEM = re.compile(r""""(?:\\.|[^"\\])*+"|'(?:''|[^'])*+'|#.*|[^\s,，\[\]](?:[^\s,，\[\]]|[ \t]++(?!#))*+""")

# The names that Hugo, Jekyll, Astro, Docusaurus, MkDocs, Pelican, Quarto, Sphinx and Zola use, the better first.
_DESCRIPTION = ("description", "summary", "excerpt")
_PUBLISHED = ("date", "date.created", "publishdate", "pubdate", "published", "created")
_MODIFIED = (
    *("lastmod", "last_modified_at", "modified", "updated", "updateddate", "lastupdated", "date-modified"),
    *("date.updated", "last_update.date"),
)
_TAGS = ("tags", "tag", "categories", "category", "keywords", "taxonomies.tags", "taxonomies.categories")
_SPACED_TAGS = ("tags", "categories")  # Jekyll splits these at spaces
_UNSEARCHABLE_IF_YES = ("unlisted", "search.exclude", "search_exclude", "nosearch", "no-search")
_UNSEARCHABLE_IF_NO = ("search", "searchable", "pagefind", "in_search_index")
_WITHHELD = ("draft", "hidden", "private", "skip")  # values of a status
_FLAGS = ("nosearch", "no-search")  # Sphinx's, which need no value


class _Field(NamedTuple):
    name: str  # after that of its parent and a dot, if it is nested
    lines: list[str]


def split_front_matter(text: str) -> tuple[Metadata, str]:
    """Lines must end in a bare line feed. Front matter that is never closed is obeyed, and stays in the text."""
    if not (opening := _OPENING.match(text)):
        return _unfenced(text)
    start, closing = opening.end(), _CLOSING.search(text, opening.end())
    if closing and _NOT_PROSE.match(text, start, closing.start()):
        return _metadata(_fields(text[start : closing.start()])), text[closing.end() :]
    return _metadata(_fields(next(_FIELD_LINES.finditer(text, start))[0])), text


def _unfenced(text: str) -> tuple[Metadata, str]:
    """Hugo also takes a JSON object, and Pelican bare lines such as `Title: Bees`."""
    if text.startswith("{"):
        with suppress(ValueError, RecursionError):
            values, end = json.JSONDecoder().raw_decode(text)
            return metadata_of(values), text[end:]
    elif header := _BARE_FIELDS.match(text):
        values = {name.lower(): value.strip() for name, _, value in (x.partition(":") for x in header[0].splitlines())}
        if "title" in values:
            return metadata_of(values), text[header.end() :]
    return Metadata(), text


def metadata_of(values: Mapping[str, object]) -> Metadata:
    """From the fields of a notebook or of reStructuredText, where Pelican and Nikola take a status too."""
    lines = {
        name.lower(): [f"- {json.dumps(item, ensure_ascii=False)}" for item in value]
        if isinstance(value, list)
        else [json.dumps(one_line(value) if isinstance(value, str) else value, ensure_ascii=False)]
        for name, value in values.items()
    }
    about = _metadata([_Field(*field) for field in lines.items()])
    status = _text(lines.get("status") or [""]).lower()
    return about._replace(unpublished=f"status: {status}") if status in _WITHHELD else about


def _metadata(fields: list[_Field]) -> Metadata:
    unpublished, robots, is_unsearchable = "", [], False
    for name, lines in fields:
        if name.rpartition(".")[2] == "robots":  # themes look for it under params, extra or seo
            robots.append(_directives(lines))
        elif name == "draft" and _says(_YES, lines):
            unpublished = "draft: true"
        elif name == "published" and _says(_NO, lines):
            unpublished = "published: false"
        elif name == "noindex" and _says(_YES, lines):
            robots.append("noindex")
        elif (
            (name in _UNSEARCHABLE_IF_YES and _says(_YES, lines))
            or (name in _UNSEARCHABLE_IF_NO and _says(_NO, lines))
            or (name in _FLAGS and not _text(lines))
        ):
            is_unsearchable = True
    first = {name: lines for name, lines in reversed(fields) if lines}

    def texts(*names: str) -> list[str]:
        return [_text(first[name]) for name in names if name in first]

    return Metadata(
        title="".join(texts("title")),
        description=next(filter(None, texts(*_DESCRIPTION)), ""),
        published=next(filter(None, map(written_day, texts(*_PUBLISHED))), ""),
        modified=next(filter(None, map(written_day, texts(*_MODIFIED))), ""),
        tags=tuple(tag for name in _TAGS if name in first for tag in _items(name, first[name]) if tag),
        unpublished=unpublished,
        robots=", ".join(robots),
        is_unsearchable=is_unsearchable,
        fields=first,
    )


def as_published(about: Metadata, terms: Publishing) -> Metadata:
    """With what the page inherits, and with what its generator's fields and the present time mean for it."""
    if terms.inherited:
        # A page's own table of build options replaces the one that it inherits.
        own = {name.lstrip("_").partition(".")[0] for name in about.fields} & {"build"}
        unset = [_Field(name, [value]) for name, value in terms.inherited if name not in about.fields]
        given = _metadata([field for field in unset if field.name.lstrip("_").partition(".")[0] not in own])
        about = about._replace(
            unpublished=about.unpublished or (given.unpublished and f"{given.unpublished}, by inheritance"),
            robots=", ".join(filter(None, [about.robots, given.robots])),
            is_unsearchable=about.is_unsearchable or given.is_unsearchable,
            fields={**given.fields, **about.fields},
        )
    if about.unpublished or not about.fields:
        return about
    for name, pattern in terms.withheld_by:
        if re.fullmatch(pattern, value := _value(about, name), re.IGNORECASE):
            return about._replace(unpublished=f"{name}: {value}")

    def first_moment(names: tuple[str, ...]) -> tuple[str, int]:
        moments = ((name, written_moment(_value(about, name), terms.zone)) for name in names if name in about.fields)
        return next(((name, moment) for name, moment in moments if moment), ("", 0))

    (start_name, start), (end_name, end) = first_moment(terms.starts), first_moment(terms.ends)
    if end and end <= time.time():
        return about._replace(unpublished=f"{end_name}: {_value(about, end_name)}, which has passed")
    if start > time.time():
        said = f"{start_name.replace(FILE_NAME_DATE, 'date')}: {_value(about, start_name)}"
        return about._replace(unpublished=f"{said}, which is still to come", starts_at=start)
    return about._replace(robots=f"{about.robots}, unavailable_after: {iso_moment(end)}") if end else about


def page_directives(about: Metadata, rules: Rules) -> frozenset[str]:
    """A page that is kept out of the site's own search stays out when noindex is ignored."""
    return rules.obeyed(robots_directives(about.robots)) | ({"noindex"} if about.is_unsearchable else set())


def _value(about: Metadata, name: str) -> str:
    """That of `a.b` may also stand in a table on one line, like `a: {b: c}`."""
    if name in about.fields:
        return _text(about.fields[name])
    table, _, key = name.partition(".")
    found = key and re.search(rf"""\b{key}["']?\s*[:=]\s*["']?(\w+)""", " ".join(about.fields.get(table, ())), re.I)
    return found[1] if found else ""


def _fields(block: str) -> list[_Field]:
    """Each field's value runs on over the lines that follow it."""
    fields: list[_Field] = []
    parent_indent: int | None = None  # of the field whose value is the indented lines below it
    table, parent, in_text, long_quote = "", "", False, ""
    long_quotes = [quote for quote in ('"""', "'''") if block.count(quote) % 2 == 0]  # unless one is left open
    for line in block.split("\n"):
        match = None if long_quote else _FIELD.match(line)
        if match and parent_indent is not None and len(match[1]) <= parent_indent:
            parent_indent, in_text = None, False
        if match and not in_text:
            value, name = match[3].strip(), match[2].lower()
            fields.append(_Field(table + (name if parent_indent is None else f"{parent}.{name}"), [value]))
            if parent_indent is None and value[:1] in ("", "#", "|", ">"):
                parent, parent_indent = name, len(match[1])
                in_text = value[:1] in ("|", ">") or name == "robots"
            if value[:3] in long_quotes and value.count(value[:3]) == 1:
                long_quote = value[:3]
        elif not long_quote and _TABLE.fullmatch(line):
            table = line.partition("]")[0].strip("[ ").lower() + "."
        elif fields:
            fields[-1].lines.append(line.strip())
            long_quote = "" if long_quote in line else long_quote
    return fields


def _text(lines: list[str]) -> str:
    if lines[0][:1] in ("|", ">"):
        return one_line(" ".join(lines[1:]))
    value = " ".join(lines).strip()
    if (quoted := _QUOTED.match(value)) and value[quoted.end() :].lstrip()[:1] in ("", "#"):
        _, long, double, single = quoted.groups("")
        return one_line(long + re.sub(r'\\(["\\])', r"\1", double) + single.replace("''", "'"))
    plain = one_line(" ".join(_COMMENT.sub("", line) for line in lines)).strip("\"'")
    return "" if plain in ("null", "~") else plain


def _items(name: str, lines: list[str]) -> list[str]:
    """From a list in brackets, one with an item on each line, or a string."""
    if listed := [line[2:] for line in lines if line.startswith("- ")]:
        items = [item.strip().removeprefix("label:") for item in listed]  # Docusaurus's
        return [tag for item in items for tag in (_items(name, [item]) if item[:1] == "[" else [_text([item])])]
    value = "\n".join(lines).strip()
    if value.startswith("["):
        return [_text([item]) for item in _ITEM.findall(value)]
    text = _text(lines)
    if name in _SPACED_TAGS and not re.search("[,，;]", text) and value[:1] not in "\"'":
        return text.split()
    return [tag.strip() for tag in re.split("[,，;]", text)]


def _says(answer: re.Pattern[str], lines: list[str]) -> bool:
    return bool(answer.fullmatch(next(filter(None, (line.partition("#")[0] for line in lines)), "")))


def _directives(lines: list[str]) -> str:
    """From a string, a list, or switches such as `index: false`."""
    if _says(_NO, lines):
        return "noindex"
    items = (_COMMENT.sub("", line).removeprefix("- ") for line in lines)
    text = re.sub(r"""[][{}"'|>]""", "", ", ".join(filter(None, items)))
    return _SWITCHED_ON.sub("", _SWITCHED_OFF.sub(r"no\1", text))
