"""What anydoc does not do for RTF: its title, its nested tables, and leaving out deleted and hidden text."""

import re
from contextlib import suppress

import anydoc

_CONTROL_WORD = rb"\\[a-z]+(?:-?\d+)? ?"
_CHARACTER = rb"\\'[\da-fA-F]{2}|\\u-?\d+ ?|\\[^a-z*]|[^\\{}]+"
_TOKEN = re.compile(rb"(%b)|%b|\\\*|[{}]" % (_CHARACTER, _CONTROL_WORD))
_HIDING = re.compile(rb"\\(deleted|mvf|v)(\d*)(?![a-z]) ?")
_OWN_STORIES = (rb"\footnote", rb"\shptxt", rb"\dptxbxtext")  # these start their formatting afresh
_NESTING = re.compile(
    rb"\\\\|(?P<row>\{\s*\\\*\s*\\nesttableprops(?:[^{}]++|\{[^{}]*+\})*+\})"
    rb"(?:\s*\{\\nonesttables[^{}]*+\})?|(?P<cell>\\nestcell\b ?)|\\itap(?![01]\b)\d+"
)
_NEXT_PARAGRAPH = re.compile(rb"\\(?:(?P<in_table>intbl|cell|nestcell|nestrow)|par)\b|\Z")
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
    if rb"\nestcell" in body:
        body = _NESTING.sub(_unnested, body)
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
            groups[-1] = groups[-1].intersection(_OWN_STORIES)
        elif groups[-1] and token[0].rstrip() in _OWN_STORIES:
            groups[-1] |= {token[0].rstrip()}  # so all of it is hidden, as its place in the text is
        elif switch := _HIDING.fullmatch(token[0]):
            groups[-1] = groups[-1] - {switch[1]} if switch[2] == b"0" else groups[-1] | {switch[1]}
        return token[0]

    return _TOKEN.sub(shown, body)


def _unnested(token: re.Match[bytes]) -> bytes:
    """A nested table's rows become paragraphs. anydoc puts such a table in the wrong cell, or in none."""
    if token["row"]:
        # LibreOffice leaves the outer row open when a nested table is the last thing in it.
        following = _NEXT_PARAGRAPH.search(token.string, token.end())
        return rb"\par " if following and following["in_table"] else rb"\cell\row "
    if token["cell"]:
        return rb"\tab "
    return rb"\itap1" if token[0].startswith(rb"\itap") else token[0]
