"""The YAML or TOML at the top of a Markdown file.

It is read line by line. A strict parser gives up at one stray colon or tab, and would then miss `draft: true`.
"""

import re
from typing import NamedTuple

from sitebee.indexing.text.cleaning import one_line

_OPENING = re.compile(r"[\s\ufeff]*(?:-{3,}|\+{3,})[ \t]*+(?:ya?ml|toml)?[ \t]*+(?:#.*)?\n")
_CLOSING = re.compile(r"^(?:-{3,}|\+{3,}|\.\.\.)[ \t]*(?:#.*)?$", re.M)
_FIELD = re.compile(r"""(\s*+)["']?([\w.-]++)["']?\s*+[:=：]\s*+(.*)""")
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


class FrontMatter(NamedTuple):
    end: int = 0  # where the page's own text begins
    title: str = ""
    unpublished: str = ""  # the words that withhold the page
    robots: str = ""  # as in a robots meta tag


class _Field(NamedTuple):
    name: str
    lines: list[str]
    is_nested: bool


def read_front_matter(text: str) -> FrontMatter:
    """Lines must end in a bare line feed. Front matter that is never closed is obeyed, and stays in the text."""
    if not (opening := _OPENING.match(text)):
        return FrontMatter()
    start, closing = opening.end(), _CLOSING.search(text, opening.end())
    if closing and _NOT_PROSE.match(text, start, closing.start()):
        block, end = text[start : closing.start()], closing.end()
    else:
        block, end = next(_FIELD_LINES.finditer(text, start))[0], 0
    title, unpublished, robots = "", "", []
    for name, lines, is_nested in _fields(block):
        if name == "robots":  # themes look for it under params, extra or seo
            robots.append(_directives(lines))
        elif is_nested:
            continue
        elif name == "title":
            title = title or _text(lines)
        elif name == "draft" and _says(_YES, lines):
            unpublished = "draft: true"
        elif name == "published" and _says(_NO, lines):
            unpublished = "published: false"
    return FrontMatter(end, title, unpublished, ", ".join(robots))


def _fields(block: str) -> list[_Field]:
    """Each field's value runs on over the lines that follow it."""
    fields: list[_Field] = []
    parent_indent: int | None = None  # of the field whose value is the indented lines below it
    in_table, in_text, long_quote = False, False, ""
    long_quotes = [quote for quote in ('"""', "'''") if block.count(quote) % 2 == 0]  # unless one is left open
    for line in block.split("\n"):
        match = None if long_quote else _FIELD.match(line)
        if match and parent_indent is not None and len(match[1]) <= parent_indent:
            parent_indent, in_text = None, False
        if match and not in_text:
            value, is_nested = match[3].strip(), parent_indent is not None
            fields.append(_Field(match[2].lower(), [value], is_nested or in_table))
            if parent_indent is None and value[:1] in ("", "#", "|", ">"):
                parent_indent = len(match[1])
                in_text = value[:1] in ("|", ">") or fields[-1].name == "robots"
            if value[:3] in long_quotes and value.count(value[:3]) == 1:
                long_quote = value[:3]
        elif not long_quote and _TABLE.fullmatch(line):
            in_table = True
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
    return one_line(" ".join(_COMMENT.sub("", line) for line in lines)).strip("\"'")


def _says(answer: re.Pattern[str], lines: list[str]) -> bool:
    return bool(answer.fullmatch(next(filter(None, (line.partition("#")[0] for line in lines)), "")))


def _directives(lines: list[str]) -> str:
    """From a string, a list, or switches such as `index: false`."""
    if _says(_NO, lines):
        return "noindex"
    items = (_COMMENT.sub("", line).removeprefix("- ") for line in lines)
    text = re.sub(r"""[][{}"'|>]""", "", ", ".join(filter(None, items)))
    return _SWITCHED_ON.sub("", _SWITCHED_OFF.sub(r"no\1", text))
