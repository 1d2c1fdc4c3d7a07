"""The query language. Nothing is an error: whatever is not syntax is text."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from sitebee.indexing.engines.query_parts import Filter
from sitebee.indexing.page.fields import BUILT_IN, OTHER_OPERATORS, name_of
from sitebee.indexing.text.cleaning import one_line
from sitebee.indexing.text.words import WORD
from sitebee.search.query.filters import filter_of

# Past these, words are ignored.
MAX_QUERY_LENGTH = 2000
MAX_EXPRESSIONS = 100
MAX_ALTERNATIVES = 400
MAX_CONDITIONS = 1000  # each alternative counts; with more, a query finds nothing
# Of a longer text only the two ends are read, since that is where people and programs put conditions.
_READ_AT_START, _READ_AT_END = 8000, 2000
_QUOTES = str.maketrans(dict.fromkeys("“”„‟«»「」『』＂", '"'))


class Text(NamedTuple):
    text: str
    start: int  # in Query.text
    quoted: bool = False
    prefix: bool = False
    in_title: bool = False


class Expression(NamedTuple):
    """A piece of the query as typed. The planner makes it into clauses, exclusions or filters."""

    options: list[Text | Filter]  # joined by OR
    negated: bool = False

    @property
    def is_condition(self) -> bool:
        """Whether it rules pages out, as a filter, an exclusion, a phrase or a title: word does."""
        return self.negated or all(isinstance(o, Filter) or o.quoted or o.in_title for o in self.options)

    @property
    def meaning(self) -> tuple[frozenset[Text | Filter], bool]:
        """The same for an expression that is said again."""
        return frozenset(o._replace(start=0) if isinstance(o, Text) else o for o in self.options), self.negated

    def as_flag(self) -> "Expression | None":
        """What an exclusion means if its minus sign is a flag's dash. None if it cannot be one."""
        text = self.options[0]
        if not (self.negated and isinstance(text, Text)) or text.quoted or text.in_title:
            return None
        return Expression([text if text.prefix else Text(f"-{text.text}", text.start - 1)])


class Query(NamedTuple):
    text: str
    expressions: list[Expression]
    cut_short: bool = False


def parse(typed: str, fields: Sequence[str] = ()) -> Query:
    """A query with conditions that cannot be checked has no expressions."""
    has_gap = len(typed) > _READ_AT_START + _READ_AT_END
    text = one_line(f"{typed[:_READ_AT_START]} {typed[-_READ_AT_END:]}" if has_gap else typed)
    nodes = [found for token in _tokens(tuple(fields)).finditer(text.translate(_QUOTES)) if (found := _node(token))]
    expressions: list[Expression] = []
    joining = False
    for at, (node, negated) in enumerate(nodes):
        if not joining and _is_or(nodes, at):
            joining = True
        elif joining:
            expressions[-1].options.append(node)
            joining = False
        else:
            expressions.append(Expression([node], negated))
    if all(expression.negated for expression in expressions):
        # There is nothing to exclude from, so this is a flag like -Xmx.
        expressions = [expression.as_flag() or expression for expression in expressions]
    if has_gap or len(nodes) > MAX_EXPRESSIONS or len(text) > MAX_QUERY_LENGTH:
        return _within_limits(Query(text, expressions, cut_short=has_gap))
    return Query(text, expressions)


@lru_cache(maxsize=16)
def _tokens(fields: tuple[str, ...]) -> re.Pattern[str]:
    """An unknown `word:` is text."""
    names = "|".join(map(re.escape, (*BUILT_IN, *OTHER_OPERATORS, *fields)))
    return re.compile(
        rf"(?P<minus>(?<!\S)-(?=[^\W\d]|\"|\d+\b(?![.,]\d)|\d+\.\d+\.\d))?(?:(?P<field>{names}):(?!:))?"
        r'(?:"(?P<phrase>[^"]*)"|(?P<bare>"?[^\s"]+))',
        re.IGNORECASE,
    )


def _within_limits(query: Query) -> Query:
    text, expressions, has_gap = query
    if has_gap and 2 * sum(expression.is_condition for expression in expressions) >= len(expressions):
        # This is no prose, so the part that was not read has conditions too.
        return Query(text, [], cut_short=True)
    read = _without_surplus_words(expressions)
    conditions = {expression.meaning: expression for expression in read if expression.is_condition}
    if sum(len(options) for options, _ in conditions) > MAX_CONDITIONS:
        return Query(text, [], cut_short=True)
    kept, cut_short = [], has_gap or len(read) < len(expressions)
    for expression in read:
        if not expression.is_condition:
            kept.append(Expression(expression.options[:MAX_ALTERNATIVES]))
            cut_short |= len(expression.options) > MAX_ALTERNATIVES
        elif conditions.pop(expression.meaning, None):
            kept.append(expression)
    return Query(text, kept, cut_short)


def _without_surplus_words(expressions: list[Expression]) -> list[Expression]:
    """Quotes and dashes amid the surplus go with it: they belong to a pasted text, such as a stack trace."""
    words = [(at, expression.options[0]) for at, expression in enumerate(expressions) if not expression.is_condition]
    surplus = [
        at
        for count, (at, first) in enumerate(words)
        if count >= MAX_EXPRESSIONS or (isinstance(first, Text) and first.start >= MAX_QUERY_LENGTH)
    ]
    ignored = range(surplus[0], surplus[-1] + 1) if surplus else ()
    return [
        expression
        for at, expression in enumerate(expressions)
        if at not in ignored or isinstance(expression.options[0], Filter)
    ]


def _is_or(nodes: list[tuple[Text | Filter, bool]], at: int) -> bool:
    """OR joins two texts or two filters. Anywhere else it is a word."""
    node = nodes[at][0]
    if not (0 < at < len(nodes) - 1 and isinstance(node, Text) and node == Text("OR", node.start)):
        return False
    (before, _), (after, _) = around = nodes[at - 1], nodes[at + 1]
    return type(before) is type(after) and not any(negated for _, negated in (*around, nodes[at]))


def _node(token: re.Match[str]) -> tuple[Text | Filter, bool] | None:
    field, negated = (token["field"] or "").lower(), bool(token["minus"])
    group = "bare" if token["phrase"] is None else "phrase"
    value, start = token[group], token.start(group)
    if field not in ("", "title"):
        if found := filter_of(name_of(field), value):
            return found, negated
        value, start = token.string[token.start("field") : token.end(group)], token.start("field")
    if not WORD.search(value):
        return (Text("title", token.start("field")), negated) if field else None
    prefix = group == "bare" and value.endswith("*") and WORD.fullmatch(value[:-1]) is not None
    return Text(value, start, quoted=group == "phrase", prefix=prefix, in_title=field == "title"), negated
