"""Which of Sphinx's directives an HTML build shows, whether they stand in reStructuredText or in MyST."""

import ast
import re
from collections.abc import Iterable, Iterator

DIRECTIVE = re.compile(r"\.\. +(?:\|[^|\n]+\| +)?([\w:.+-]+?) ?::(?!\S)")
OPTION = re.compile(r":[\w-]+:( |$)")
CODE = {"code", "code-block", "sourcecode", "doctest", "testcode", "testoutput", "ipython", "productionlist", "math"}
UNSHOWN = {
    *("contents", "toctree", "index", "highlight", "include", "literalinclude", "module", "currentmodule", "todo"),
    *("testsetup", "testcleanup", "tabularcolumns", "default-domain", "default-role", "moduleauthor", "sectionauthor"),
}
CONDITIONS = {"only", "ifconfig"}
_TRUE_TAGS = {"html", "format_html", "builder_html", "true"}  # in Sphinx's HTML build
NESTING = re.compile(r" *+(?:(?:[-*+•]|\(?(?:#|\w{1,4})[.)]) ++)*+")  # indentation, and the marks of list items


def shown_lines(text: str, column: int = 0) -> Iterator[str]:
    """Without the comments and withheld blocks that start at this column or past it, which docutils will not see."""
    hidden_past = None
    for line in text.expandtabs().splitlines():
        if hidden_past is not None and not line[: hidden_past + 1].strip():
            continue
        rest = NESTING.sub("", line, count=1)
        if directive := DIRECTIVE.match(rest):
            is_hidden = withholds(directive[1].lower(), rest[directive.end() :])
        else:
            is_hidden = f"{rest} ".startswith(".. ") and not rest.startswith(".. [")  # which starts a footnote
        start = len(line) - len(rest)
        hidden_past = start if is_hidden and start >= column else None
        yield line if hidden_past is None else ""


def withholds(directive: str, argument: str, options: Iterable[str] = ()) -> bool:
    """A condition that cannot be settled withholds its text, as does any of `ifconfig`: they depend on conf.py."""
    if directive in CODE:
        return any(option.startswith(":hide:") for option in options)
    if directive != "only":
        return directive in UNSHOWN or directive in CONDITIONS
    try:
        return not _holds(ast.parse(argument.strip(), mode="eval").body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):  # the last is how Python's parser overflows
        return True


def _holds(condition: ast.expr) -> bool:
    match condition:
        case ast.Name(tag):
            return tag in _TRUE_TAGS
        case ast.Constant(bool(value)):
            return value
        case ast.UnaryOp(ast.Not(), operand):
            return not _holds(operand)
        case ast.BoolOp(operator, operands):
            return (all if isinstance(operator, ast.And) else any)(map(_holds, operands))
        case ast.IfExp(test, then, otherwise):
            return _holds(then if _holds(test) else otherwise)
    raise ValueError(condition)
