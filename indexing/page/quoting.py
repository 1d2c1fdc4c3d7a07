"""The part of a page that may be quoted, given its max-snippet limit and its data-nosnippet elements."""

from typing import Any

from msgspec.structs import replace

from sitebee.indexing.page.content import Content
from sitebee.indexing.page.document import NO_QUOTE, facts

_ECHO_LENGTH, _ECHO_STEP = 16, 4  # characters that a description shares with hidden text before it counts as a copy
_NO_QUOTES = facts(NO_QUOTE)


def quotable(content: Content) -> Content:
    """Lines that are wholly hidden go, with their headings."""
    if not content.limits_quoting:
        return content
    description = "" if description_is_hidden(content) else content.description
    lines, numbers = list[str](), dict[int, int]()
    for number, line in enumerate(hidden_blanked(content).split("\n")):
        if words := " ".join(line.replace("\0", " ").split()):
            # A heading's anchor is often made from its words.
            if "\0" not in line:
                numbers[number] = len(lines)
            lines.append(words)
    text = "\n".join(lines)[: content.max_snippet]
    whole_lines = len(lines) if len(text) == len("\n".join(lines)) else text.count("\n")
    headings = [
        (numbers[line], level, anchor)
        for line, level, anchor in content.headings
        if numbers.get(line, whole_lines) < whole_lines
    ]
    shown = content if content.max_snippet is None else Content(others=quotable_others(content), **_unquoted(content))
    cut = description[: content.max_snippet]
    return replace(shown, description=cut, text=text, headings=headings, nosnippet=[], structure=b"")


def quotable_others(content: Content) -> dict[str, Any]:
    return content.others if content.max_snippet is None else content.others_among(_NO_QUOTES)


def _unquoted(content: Content) -> dict[str, Any]:
    return {name: getattr(content, name) for name in _NO_QUOTES if name in Content.__struct_fields__}


def hidden_blanked(content: Content) -> str:
    """The text with a NUL in place of each hidden character. Line feeds stay."""
    parts, reached = list[str](), 0
    for start, end in content.nosnippet:
        lines = content.text[start:end].split("\n")
        parts += (content.text[reached:start], "\n".join("\0" * len(line) for line in lines))
        reached = end
    return "".join(parts) + content.text[reached:]


def description_is_hidden(content: Content) -> bool:
    """Generators make descriptions from a page's first words, hidden or not."""
    if not (content.nosnippet and content.description):
        return False
    description = content.description.casefold()
    lines = [line for start, end in content.nosnippet for line in content.text[start:end].casefold().split("\n")]
    hidden = " ".join(lines)
    starts = range(0, max(len(description) - _ECHO_LENGTH, 0) + 1, _ECHO_STEP)
    return any(line in description for line in lines) or any(
        description[start : start + _ECHO_LENGTH] in hidden for start in starts
    )
