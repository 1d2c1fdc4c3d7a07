"""reStructuredText, through docutils. No directive may read a file or the network."""

import re
from itertools import takewhile
from typing import Any, ClassVar

from docutils import nodes
from docutils.core import publish_doctree, publish_from_doctree
from docutils.parsers.rst import Directive, directives, roles
from docutils.parsers.rst.languages import en
from docutils.parsers.rst.states import Inliner
from docutils.writers.html5_polyglot import Writer

from sitebee.indexing.extract.documents.converted import Converted, Refused
from sitebee.indexing.extract.documents.front_matter import metadata_of, split_front_matter
from sitebee.indexing.extract.documents.plain_text import paragraphs, text_of
from sitebee.indexing.extract.documents.sphinx import (
    CODE,
    CONDITIONS,
    DIRECTIVE,
    NESTING,
    OPTION,
    UNSHOWN,
    shown_lines,
    withholds,
)
from sitebee.indexing.extract.source import Source
from sitebee.indexing.page.fate import Fate

_LONGEST_LINE = 10_000  # docutils refuses a text with a longer one, and so bounds its substitutions too
_SETTINGS = {
    "_disable_config": True,
    "file_insertion_enabled": False,
    "line_length_limit": _LONGEST_LINE,
    "report_level": 2,
    "halt_level": 5,
    "warning_stream": False,
    "doctitle_xform": False,
    "docinfo_xform": False,
    "syntax_highlight": "none",
    "embed_stylesheet": False,
    "stylesheet_path": [],
    "initial_header_level": 1,
    "math_output": "latex",
}
_ROLE = re.compile(r"(?<![\w:.+-]):([\w:.+-]+):`")
_TARGET = re.compile(r"(?<=\S)\s*<[^<>]*>$")
_COMMENTED_FIELD = re.compile(r"(\w+): (.*)")  # Nikola's
# Any other directive that docutils lacks is read as a line of text and a body.
_REPLACED = CODE | UNSHOWN | {"class"}
_CLASSES = {"rst-class", "cssclass"}  # their argument is no text
_WIDEST_NESTING = 40


def convert(source: Source) -> Converted:
    about, text = split_front_matter(text_of(source))
    is_too_wide = any(len(line.expandtabs()) > _LONGEST_LINE for line in text.splitlines())
    tree = _parse("\n".join(line[: _LONGEST_LINE // 8] for line in text.splitlines()) if is_too_wide else text)
    fields, front_matter = _front_matter(tree)
    about = about.or_else(metadata_of(fields))
    html = paragraphs("\n".join(shown_lines(text))) if is_too_wide else _html(tree, front_matter)
    return Converted(html, about, has_web_links=True)


def _parse(text: str) -> nodes.document:
    for name in set(DIRECTIVE.findall(text.lower())):
        if name in _REPLACED or name not in en.directives:
            directives.register_directive(name, _OtherDirective)
    for name in set(_ROLE.findall(text.lower())).difference(en.roles):
        roles.register_local_role(name, _other_role)  # type: ignore[arg-type]
    tree: nodes.document
    try:
        tree = publish_doctree(text, settings_overrides=_SETTINGS)
    except RecursionError:
        try:
            lines = map(_less_nested, shown_lines(text, _WIDEST_NESTING))
            tree = publish_doctree("\n".join(lines), settings_overrides=_SETTINGS)
        except RecursionError:
            raise Refused(Fate.UNREADABLE, "its markup is nested too deeply") from None
    return tree


def _less_nested(line: str) -> str:
    rest = NESTING.sub("", line, count=1)
    if (width := len(line) - len(rest)) <= _WIDEST_NESTING:
        return line
    return " " * min(width - len(line[:width].lstrip()), _WIDEST_NESTING) + rest


def _front_matter(tree: nodes.document) -> tuple[dict[str, object], list[nodes.Element]]:
    """Fields above the text, where Sphinx, Pelican and Nikola look for them, and the lists that hold them."""
    fields: dict[str, object] = {meta.get("name", ""): meta["content"] for meta in tree.findall(nodes.meta)}
    lists: list[nodes.Element] = []
    for node in tree.findall(lambda node: isinstance(node, nodes.Body)):
        if isinstance(node, nodes.field_list):
            fields |= {field[0].astext(): field[1].astext() for field in node.findall(nodes.field)}
            lists.append(node)
            break
        if isinstance(node, nodes.comment):
            fields |= dict(_COMMENTED_FIELD.findall(node.astext()))
        elif not isinstance(node, nodes.Invisible):
            break
    return fields, lists


def _html(tree: nodes.document, front_matter: list[nodes.Element]) -> str:
    # The writer would open an image that is to be embedded.
    for node in [*front_matter, *tree.findall(nodes.image), *tree.findall(nodes.comment), *tree.findall(nodes.meta)]:
        node.parent.remove(node)
    for message in list(tree.findall(nodes.system_message)):
        # What could not be parsed is kept as it was written, without the complaint.
        message.parent.replace(message, list(message.findall(nodes.literal_block)))
    for problem in list(tree.findall(nodes.problematic)):
        problem.parent.replace(problem, nodes.Text(problem.astext().strip("`_|")))
    tree.transform_messages.clear()  # the writer would list them at the end
    publish_from_doctree(tree, writer=(writer := Writer()), settings_overrides=_SETTINGS)
    return str(writer.parts["fragment"])


class _OtherDirective(Directive):
    """With no arguments or options declared, docutils hands over every line as content."""

    has_content: ClassVar[bool] = True

    def run(self) -> list[nodes.Node]:
        name, lines = self.name.lower(), self.content
        condition = list(takewhile(str.strip, lines)) if name in CONDITIONS else []
        has_argument = bool(self.block_text.partition("\n")[0].partition("::")[2].strip())
        start = len(condition) or int(has_argument)
        while start < len(lines) and OPTION.match(lines[start]):
            start += 1
        if withholds(name, " ".join(condition), lines[:start]):
            return []
        if name in CODE:
            code = "\n".join(lines if name == "math" else lines[start:]).strip("\n")
            return [nodes.literal_block(code, code)]
        body = nodes.container()
        if has_argument and name not in CONDITIONS | _CLASSES:
            body += nodes.paragraph("", "", *self.state.inline_text(lines[0], self.lineno)[0])
        self.state.nested_parse(lines[start:], self.content_offset + start, body)
        return [body]


def _other_role(
    name: str, raw: str, text: str, line: int, inliner: Inliner, *_: Any, **__: Any
) -> tuple[list[nodes.Node], list[nodes.system_message]]:
    """Sphinx's cross-references, such as :func:`~os.open` and :ref:`the guide <guide>`."""
    return [nodes.Text(_TARGET.sub("", text).lstrip("~!"))], []
