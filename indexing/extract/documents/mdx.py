"""MDX as plain Markdown: without its imports, comments and component tags, but with the text inside those."""

import re
from html import escape

_FENCE = r"^[ \t>]*+(?P<fence>`{3,}+|~{3,}+)[^`\n]*+\n(?s:.*?)(?:^[ \t>]*+(?P=fence)[`~]*+[ \t]*+$|\Z)"
_CODE_SPAN = r"(?P<ticks>`++)(?:[^`\n]|(?!(?P=ticks))`++)*+(?P=ticks)"
# A statement runs to a blank line, and on while the lines after that are indented or close a bracket.
_STATEMENT = r"(?:\A\n?|(?<=\n\n))(?:import|export) .*+(?:\n.++|\n++(?=[ \t})\]]).++)*+"
_COMMENT = r"\{\s*+/\*(?s:.*?)(?:\*/\s*+\}|\Z)"
_ADMONITION = r"^[ \t]*+:{3,}+\w*+\[?(?P<caption>[^\]\n]*+)\]?"
_BRACES = r"\{[^{}]*+\}"
for _ in range(5):
    _BRACES = rf"\{{(?:[^{{}}]++|{_BRACES})*+\}}"
_TAG = rf"""</?(?P<name>[A-Za-z][\w.-]*+|)(?P<attributes>(?:\s(?:[^<>{{}}"']++|"[^"]*+"|'[^']*+'|{_BRACES})*+)?)/?>"""
_SYNTAX = re.compile(
    f"(?P<code>{_FENCE}|{_CODE_SPAN})|{_STATEMENT}|{_COMMENT}|{_ADMONITION}|{_TAG}|(?P<space>{{['\"] ['\"]}})", re.M
)
_SHOWN_ATTRIBUTE = re.compile(r"""(?<=\s)(?:title|label|caption|description|summary)=(?:"([^"]*)"|'([^']*)')""")
_SCRIPTED_ATTRIBUTE = re.compile(rf"(?:(?<=\s)[\w-]++=)?{_BRACES}")


def without_jsx(text: str) -> str:
    return _SYNTAX.sub(_plain, text)


def _plain(syntax: re.Match[str]) -> str:
    if syntax["code"]:
        return syntax[0]
    if syntax["name"] is None:
        return " " if syntax["space"] else syntax["caption"] or ""
    if syntax["name"].islower() and "." not in syntax["name"]:  # an HTML element
        return _SCRIPTED_ATTRIBUTE.sub("", syntax[0])
    shown = (double or single for double, single in _SHOWN_ATTRIBUTE.findall(syntax["attributes"]))
    return "".join(f"{escape(words, quote=False)} " for words in shown)
