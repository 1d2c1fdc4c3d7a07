"""The names of things in code, such as json.dumps or boost::proto::impl, and the headings that define them.

A name is kept with full stops between its parts, however its language writes them.
"""

import re
from typing import NamedTuple
from zlib import crc32

from msgspec import Struct

_LONGEST = 300  # characters
_PART = r"~?[^\W\d][\w$]*+"
NAME_SEPARATOR = r"(?:\.|::|#|->)"
_NAME = rf"{_PART}(?:{NAME_SEPARATOR}{_PART})*"
_TEMPLATE_ARGUMENTS = re.compile(r"<[^<>]*>")
_DEEPEST_TEMPLATE = 5
_CALL = re.compile(rf"({_NAME})(\(.*)?")
# A heading that is one name, perhaps after Doxygen's sign, and before arguments or a summary.
_HEADING = re.compile(rf"(?:◆ ?)?({_NAME})(?:$| ?\(| \[| [—–] )")
_SCOPED = re.compile(rf"{_PART}(?:::{_PART})+")
_DOXYGEN_SCOPE = re.compile(rf"({_NAME}) (?:Class|Struct|Union|Interface|Namespace)(?: Template)? Reference$")
_MAN_PAGE = re.compile(rf"({_NAME})\([1-9][a-z]*\)")
_LIKE_CODE = re.compile(r"[._]|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}")
_AROUND_NAME = "`'?!,;:？"  # in a sentence
_ENDINGS = 3  # the most parts of a name's end that stand for it


class Definition(Struct, frozen=True, gc=False):
    name: str = ""
    is_id: bool = False  # the page itself calls it so, and not only by a word that any heading could be


class AskedName(NamedTuple):
    name: str
    is_like_code: bool


def asked_name(typed: str) -> AskedName | None:
    """None unless the text is a name, or a call of one."""
    found = _CALL.fullmatch(_without_templates(typed).strip(_AROUND_NAME))
    if not found:
        return None
    name = _dotted(found[1])
    return AskedName(name, bool(found[2] or _LIKE_CODE.search(name)))


def page_definition(title: str, folders: list[str]) -> Definition:
    """What a page's title names. Generators file a class in the folders of its package."""
    title = _without_templates(title)
    if title.endswith(" Reference") and (found := _DOXYGEN_SCOPE.search(title)):
        return Definition(_dotted(found[1]), True)
    if found := _MAN_PAGE.match(title):
        return Definition(found[1].lower() if found[1].isupper() else found[1], True)
    found = _HEADING.match(title)
    if not found:
        return Definition()
    *packages, file = folders
    name = ".".join([*packages, file]) if file == found[1] else _dotted(found[1])
    return Definition(name, bool(_LIKE_CODE.search(name)))


def definition(heading: str, anchor: str, following: str, owner: str, *, is_term: bool) -> Definition:
    """What a heading defines. `following` is the line below it, and `owner` is the page's name."""
    # DocBook puts the full name under the heading. Its ids are cut short.
    if "::" in following[:_LONGEST] and not heading.endswith(">"):
        name = _without_templates(following[:_LONGEST].partition(" — ")[0])
        if _SCOPED.fullmatch(name) and heading.rpartition(" ")[2] == name.rpartition("::")[2]:
            return Definition(_dotted(name), True)
    found = _CALL.fullmatch(anchor) if len(anchor) <= _LONGEST else None
    if found and (is_term or "." in found[1]) and found[1].rpartition(".")[2] in heading:
        return Definition(_dotted(found[1]), True)
    if not (anchor and (found := _HEADING.match(heading[:_LONGEST]))):
        return Definition()
    name = _dotted(found[1])
    if owner and "." not in name and (name != owner or "(" in heading):  # only a constructor has its owner's name
        return Definition(f"{owner}.{name}")
    return Definition(name, bool(_LIKE_CODE.search(name)))


def index_keys(defined: Definition) -> list[int]:
    name = defined.name
    keys = [whole_key(name)] if defined.is_id or "." in name else []
    for ending in _endings(name)[not defined.is_id :]:
        keys += ending_keys(ending)
    return keys


def whole_key(name: str) -> int:
    return crc32(f"={name}".encode())


def ending_keys(ending: str) -> tuple[int, int]:
    """As it is typed, and without case. For a name in lower case the two are one."""
    return crc32(f".{ending}".encode()), crc32(f".{ending.lower()}".encode())


def last_part_key(name: str) -> int:
    """Zero for no name."""
    return crc32(name.rpartition(".")[2].lower().encode())


def longest_ending(name: str) -> str:
    return _endings(name)[-1]


def likeness(asked: str, name: str) -> int:
    """Higher for the whole name than for its end, and for the case as typed. Zero if it is another name."""
    ending = f".{longest_ending(asked)}"
    tests = (f".{name}".lower().endswith(ending.lower()), f".{name}".endswith(ending), name == asked)
    return sum(tests) + f".{name}".endswith(f".{asked}")


def _endings(name: str) -> list[str]:
    """Shortest first."""
    endings: list[str] = []
    for part in name.rsplit(".", _ENDINGS)[: -_ENDINGS - 1 : -1]:
        endings.append(f"{part}.{endings[-1]}" if endings else part)
    return endings


def _dotted(name: str) -> str:
    return name.replace("::", ".").replace("#", ".").replace("->", ".")


def _without_templates(text: str) -> str:
    text = text[:_LONGEST]
    for _ in range(_DEEPEST_TEMPLATE if "<" in text else 0):
        text = _TEMPLATE_ARGUMENTS.sub("", text)
    return text
