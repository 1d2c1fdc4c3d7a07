"""What anydoc does not do for RTF: its title, and leaving out deleted and hidden text."""

import re
from contextlib import suppress

import anydoc

_CONTROL_WORD = rb"\\[a-z]+(?:-?\d+)? ?"
_CHARACTER = rb"\\'[\da-fA-F]{2}|\\u-?\d+ ?|\\[^a-z*]|[^\\{}]+"
_TOKEN = re.compile(rb"(%b)|%b|\\\*|[{}]" % (_CHARACTER, _CONTROL_WORD))
_HIDING = re.compile(rb"\\(deleted|v)(\d*)(?![a-z]) ?")
_TITLE = re.compile(rb"\{\\title\b ?((?:\\.|[^\\{}])*+)\}", re.S)
_CODE_PAGE = re.compile(rb"\\ansicpg\d+")


def title(body: bytes) -> str:
    # Where it is given twice, the second is in Unicode.
    if titles := _TITLE.findall(body):
        code_page = found[0] if (found := _CODE_PAGE.search(body)) else b""
        with suppress(anydoc.ConvertError):
            blocks = anydoc.to_document(rb"{\rtf1\ansi%b %b}" % (code_page, titles[:2][-1]), "rtf").blocks
            return "".join(inline.text or "" for block in blocks for inline in block.content or ())
    return ""


def as_shown(body: bytes) -> bytes:
    if not _HIDING.search(body):
        return body
    groups = [frozenset[bytes]()]  # for each open group, the properties that hide its text

    def shown(token: re.Match[bytes]) -> bytes:
        if token[1]:
            return b"{}" if groups[-1] else token[0]  # an empty group still ends the control word before it
        if token[0] == b"{":
            groups.append(groups[-1])
        elif token[0] == b"}" and len(groups) > 1:
            groups.pop()
        elif token[0].rstrip() == rb"\plain":
            groups[-1] = frozenset()
        elif switch := _HIDING.fullmatch(token[0]):
            groups[-1] = groups[-1] - {switch[1]} if switch[2] == b"0" else groups[-1] | {switch[1]}
        return token[0]

    return _TOKEN.sub(shown, body)
