"""MyST's directives and comments, and Quarto's conditional blocks: what a plain HTML build shows of them."""

import re
from itertools import takewhile

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock

from sitebee.indexing.extract.documents.sphinx import CODE, OPTION, shown_lines, withholds

_OPENING = re.compile(r"(:{3,}+|`{3,}+|~{3,}+) *+\{([^{}\n]*+)\}(.*)")
_NAME = re.compile(r"[\w:+-]+")
# Quarto's ```{r} looks like a directive too, so between backticks only these are known to hold Markdown.
_PROSE = {
    *("only", "admonition", "attention", "caution", "danger", "error", "hint", "important", "note", "seealso", "tip"),
    *("warning", "dropdown", "tab-item", "margin", "sidebar", "topic"),
}
_REMOVED_CELL = re.compile(r":?tags:.*\bremove[-_](?:cell|input)\b|- *remove[-_](?:cell|input)$")
_CONDITIONAL = re.compile(r"\.content-(hidden|visible)\b")
_CONDITION = re.compile(r"""\b(when|unless)-(\w+)=["']?([\w:.-]*)""")
_MYST_SIGN = re.compile(r"(?:```|~~~|:::)\{(?!r\}|python\})[\w:-]+\}|\{[\w:]+\}`|^\([\w:.-]+\)=$", re.M)


def fenced_directives(parser: MarkdownIt) -> None:
    """A plugin that leaves out what they withhold."""
    interrupts = ["paragraph", "reference", "blockquote", "list"]
    parser.block.ruler.before("fence", "directive", _directive, {"alt": interrupts})
    parser.block.ruler.before("fence", "comment", _comment, {"alt": interrupts})


def _comment(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    """In other Markdown, a line may well start with a percent sign."""
    if not state.src.startswith("%", state.bMarks[line] + state.tShift[line]) or state.is_code_block(line):
        return False
    if "is_myst" not in state.env:
        state.env["is_myst"] = bool(_MYST_SIGN.search(state.src))
    if state.env["is_myst"] and not silent:
        state.line = line + 1
    return bool(state.env["is_myst"])


def _directive(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    opening = _OPENING.match(state.src, state.bMarks[line] + state.tShift[line], state.eMarks[line])
    if not opening or state.is_code_block(line):
        return False
    fence, name, argument = opening[1], opening[2].strip().lower(), opening[3].strip()
    is_myst = bool(_NAME.fullmatch(name))
    if (fence[0] == "`" and "`" in argument) or not (is_myst or _is_hidden_by_quarto(name)):
        return False
    if silent:
        return True
    end, after = _end_of_block(state, line, end_line, fence)
    body = state.getLines(line + 1, end, state.sCount[line], False).split("\n")
    options = _options(body)
    if not is_myst or withholds(name, argument, options) or any(map(_REMOVED_CELL.match, options)):
        pass
    elif name == "eval-rst":
        state.push("code_block", "code", 0).content = "\n".join(shown_lines("\n".join(body)))
    elif name in CODE or name == "code-cell" or not (fence[0] == ":" or name in _PROSE or _has_directive(body)):
        if fence[0] != ":":
            return False  # it is read as any block of code is
        state.push("code_block", "code", 0).content = "\n".join(body[len(options) :])
    else:
        _read_as_markdown(state, "" if name == "only" else argument, line + 1 + len(options), end)
    state.line = after
    return True


def _end_of_block(state: StateBlock, start: int, end_line: int, fence: str) -> tuple[int, int]:
    """The line after its body, and that after the block. Pandoc's colons nest whatever their number."""
    depth = 1
    for line in range(start + 1, end_line):
        text = state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]].rstrip()
        if text and state.sCount[line] < state.blkIndent:  # the list item that it stands in has ended
            return line, line
        if text.startswith(":::" if fence[0] == ":" else fence) and state.sCount[line] < state.sCount[start] + 4:
            depth += (fence[0] == ":") if text.strip(fence[0]) else -1
            if depth == 0:
                return line, line + 1
    return end_line, end_line


def _options(body: list[str]) -> list[str]:
    if body[0].rstrip() == "---" and "---" in body[1:]:
        return body[: body.index("---", 1) + 1]
    return list(takewhile(OPTION.match, body))


def _has_directive(body: list[str]) -> bool:
    return any(_OPENING.match(line.lstrip()) for line in body)


def _read_as_markdown(state: StateBlock, caption: str, start: int, end: int) -> None:
    state.push("directive_open", "div", 1)
    if caption:
        state.push("paragraph_open", "p", 1)
        words = state.push("inline", "", 0)
        words.content, words.children = caption, []
        state.push("paragraph_close", "p", -1)
    outer_end, state.lineMax = state.lineMax, end
    state.md.block.tokenize(state, start, end)
    state.lineMax = outer_end
    state.push("directive_close", "div", -1)


def _is_hidden_by_quarto(attributes: str) -> bool:
    """With no profile. A condition on metadata cannot be settled, and withholds its text."""
    if not (kind := _CONDITIONAL.search(attributes)):
        return False
    conditions = _CONDITION.findall(attributes)
    applies = all(
        (subject == "format" and value.startswith("html")) == (sense == "when") for sense, subject, value in conditions
    )
    return applies == (kind[1] == "hidden") or any(subject == "meta" for _, subject, _ in conditions)
