"""What a query means: the terms that it looks for, and what each counts for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, auto
from typing import NamedTuple, TypeVar

from sitebee.indexing.engines.query_parts import AnyFilter, Filter, Pattern, Term
from sitebee.indexing.fields import SINGLE, VERSION
from sitebee.indexing.text import chinese
from sitebee.indexing.text.definitions import NAME_SEPARATOR, AskedName, asked_name
from sitebee.indexing.text.flags import flags_in
from sitebee.indexing.text.stopwords import STOP_WORDS
from sitebee.indexing.text.words import WORD, fold, identifier_parts, related_terms, term_of
from sitebee.search.query import budget
from sitebee.search.query.parser import Expression, Query, Text
from sitebee.search.query.spelling import Speller
from sitebee.search.query.synonyms import LONGEST_SYNONYM, Synonyms

# A version is one word, which a page may write with or without the v.
_WORD_OR_VERSION = re.compile(rf"(?<![\d.])[vV]?(\d++(?:\.\d++){{1,7}}+)(?![A-Za-z_])|{WORD.pattern}")
_FLAG_NAME = re.compile(r"\w+((?:-\w+){0,7})", re.ASCII)
_QUALIFIED = re.compile(rf"\w{NAME_SEPARATOR}\w")
_LONGEST_COMMAND = 3  # words before its first flag
_Item = TypeVar("_Item")


class Role(IntEnum):
    REQUIRED = auto()  # phrases and title: words
    EXPECTED = auto()  # a page without it is a partial match
    STOP_WORD = auto()
    # These only refine the order of Chinese matches.
    ACROSS_WORDS = auto()
    CHARACTER = auto()


class Clause(NamedTuple):
    """What a query looks for and scores as one: a word, a phrase, a prefix or a set of alternatives."""

    label: str
    role: Role
    patterns: tuple[Pattern, ...]  # any of them will do


class Name(NamedTuple):
    """Part of the query that may be exactly a page's title, heading or link text."""

    text: str
    clauses: range
    is_command: bool = False  # the rest of the query is its flags and arguments


@dataclass
class Plan:
    clauses: list[Clause] = field(default_factory=list)
    excluded: list[Pattern] = field(default_factory=list)
    filters: list[AnyFilter] = field(default_factory=list)
    names: list[Name] = field(default_factory=list)
    asked_name: AskedName | None = None  # if the query's text is one name
    mentioned_name: AskedName | None = None  # if it has one qualified name, alone or among other words
    suggestion: str | None = None
    flags: list[str] = field(default_factory=list)  # as typed; they are searched for
    flag_clauses: set[int] = field(default_factory=set)
    exclusions: list[str] = field(default_factory=list)  # as typed, without the minus sign
    prefixes: list[str] = field(default_factory=list)  # unknown words that stand for the words which they begin
    cut_short: bool = False  # a limit left out part of the query

    @property
    def only_filters(self) -> bool:
        """Such a query lists the pages that pass."""
        return not self.clauses and any(not negated for _, negated in self.filters)


class Planner:
    def __init__(self, query: Query, speller: Speller, synonyms: Synonyms) -> None:
        self._query, self._speller, self._synonyms = query, speller, synonyms
        self._plan = Plan(cut_short=query.cut_short)
        self._corrections: list[tuple[int, int, str]] = []
        self._said: list[str] = []
        self._words_left, self._synonyms_left = budget.WORDS, budget.SYNONYMS
        self._expansions: dict[str, list[Term]] = {}
        self._terms: dict[str, Term] = {}
        self._flags: dict[str, bool] = {}
        self._known: dict[str, bool] = {}
        # One lookup settles a long list of exclusions.
        dashed = tuple(set(flags_in(query.text).values()))
        self._may_have_flags = len(dashed) <= budget.FLAGS or speller.has(dashed)
        self._prefix_share = 0

    def plan(self) -> Plan:
        """It is empty, and so finds nothing, if the query has more conditions than can be checked."""
        plan, expressions = self._plan, self._with_synonym_phrases(list(map(self._read_dash, self._query.expressions)))
        is_required = [not e.negated and isinstance(e.options[0], Text) and e.is_condition for e in expressions]
        # Conditions are never left out, so they are first to get their share.
        self._words_left -= sum(is_required)
        if self._words_left < 0 or ("*" in self._query.text and not self._expand_prefixes(expressions)):
            return Plan(cut_short=True)
        for expression, required in zip(expressions, is_required, strict=True):
            if filters := [option for option in expression.options if isinstance(option, Filter)]:
                self._add_filters(filters, expression.negated)
            elif required or expression.negated or self._words_left > 0:
                texts = [option for option in expression.options if isinstance(option, Text)]
                self._add_texts(texts, expression.negated, required)
            else:
                plan.cut_short = True
        if not any(clause.role in (Role.REQUIRED, Role.EXPECTED) for clause in plan.clauses):
            plan.clauses = [c._replace(role=Role.EXPECTED) if c.role is Role.STOP_WORD else c for c in plan.clauses]
        # A repeated word counts once. Its place stays, since names refer to clauses by number.
        seen = set()
        for at, clause in enumerate(plan.clauses):
            if (meaning := (clause.role, frozenset(clause.patterns))) in seen:
                plan.clauses[at] = Clause("", Role.STOP_WORD, ())
            seen.add(meaning)
        wanted = [o.text for e in expressions if not e.negated for o in e.options if isinstance(o, Text)]
        if len(wanted) == 1:
            plan.asked_name = asked_name(self._said[0] if plan.prefixes == wanted else wanted[0])
        elif wanted and "(" in wanted[0] and wanted[-1].endswith(")"):
            plan.asked_name = asked_name(" ".join(wanted))
        qualified = [name for text in wanted if _QUALIFIED.search(text) and (name := asked_name(text))]
        plan.mentioned_name = plan.asked_name or (qualified[0] if len(qualified) == 1 else None)
        if len(self._said) > 1:
            plan.names.append(Name(" ".join(self._said), range(len(plan.clauses))))
        if self._corrections:
            plan.suggestion = self._query.text
            for start, end, word in reversed(self._corrections):
                plan.suggestion = plan.suggestion[:start] + word + plan.suggestion[end:]
        return plan

    def _read_dash(self, expression: Expression) -> Expression:
        """-m excludes, unless a page writes it as a flag."""
        flag = expression.as_flag()
        if flag and isinstance(text := flag.options[0], Text) and self._is_flag(flags_in(text.text).get(1)):
            return flag
        return expression

    def _is_flag(self, term: str | None) -> bool:
        if term and self._may_have_flags and term not in self._flags:
            if len(self._flags) < budget.FLAGS:
                self._flags[term] = self._speller.has((term,))
            else:
                self._plan.cut_short = True
        return self._flags.get(term or "", False)

    def _expand_prefixes(self, expressions: list[Expression]) -> bool:
        """False if there are too many excluded ones: fewer words for those would let more pages through."""
        wanted: list[Text] = []
        excluded: list[Text] = []
        for expression in {expression.meaning: expression for expression in expressions}.values():
            texts = [option for option in expression.options if isinstance(option, Text) and _prefix(option)]
            (excluded if expression.negated else wanted).extend(texts)
        unwanted = set(map(_prefix, excluded))
        if len(unwanted) > budget.PREFIXES:
            return False
        prefixes = unwanted.union(self._first(list(dict.fromkeys(map(_prefix, wanted))), budget.PREFIXES))
        for prefix in prefixes:
            words = [prefix, *self._speller.starting_with(prefix, budget.PREFIX_EXPANSIONS, len(prefixes))]
            self._expansions[prefix] = list(dict.fromkeys(map(self._term, words)))
        self._prefix_share = budget.EXPANSIONS // max(len(wanted), 1)
        return True

    def _add_filters(self, filters: list[Filter], negated: bool) -> None:
        """Two sites, or two types, can only mean either."""
        for others, others_negated in self._plan.filters:
            if not (negated or others_negated) and others[0].field == filters[0].field in (*SINGLE, VERSION, "path"):
                others.extend(filters)
                return
        self._plan.filters.append(AnyFilter(filters, negated))

    def _add_texts(self, texts: list[Text], negated: bool, required: bool) -> None:
        first, clauses = texts[0], self._plan.clauses
        if negated:
            self._plan.exclusions.append("title:" * first.in_title + first.text)
            self._plan.excluded += (p._replace(exact=True) for p in self._patterns(first, budget.PREFIX_EXPANSIONS))
            return
        start, said = len(clauses), first.text
        if len(texts) > 1 or first.quoted or first.prefix or first.in_title:
            patterns = tuple(dict.fromkeys(p for text in texts for p in self._patterns(text, self._prefix_share)))
            role = Role.REQUIRED if required else Role.EXPECTED
            clauses.append(Clause(" OR ".join(text.text for text in texts), role, patterns))
            self._words_left -= not required
        else:
            flag_count = len(self._plan.flags)
            said = self._add_words(first)
            if len(self._plan.flags) > flag_count:
                self._plan.flag_clauses.update(range(start, len(clauses)))
                if not flag_count and 0 < len(self._said) <= _LONGEST_COMMAND:
                    self._plan.names.append(Name(" ".join(self._said), range(start), is_command=True))
        self._said.append(said)
        self._plan.names.append(Name(said, range(start, len(clauses))))

    def _add_words(self, text: Text) -> str:
        """Returns the text as corrected."""
        clauses, said = self._plan.clauses, []
        matches, flags = list(_WORD_OR_VERSION.finditer(text.text)), flags_in(text.text)
        if text.text.startswith("-") and min(flags, default=3) < 3:
            self._plan.flags.append(text.text)
        for match in matches:
            if self._words_left <= 0:
                self._plan.cut_short = True
                break
            start, at = len(clauses), match.start()
            version, typed, run = match.groups()
            if run:
                said.append(self._findable_run("".join(self._first(run, self._words_left)), text.start + at))
                clauses += self._unspaced_clauses(said[-1])
                self._words_left -= len(said[-1])
            elif version:
                said.append(match[0])
                clauses.append(self._clause(version, self._phrase(version)))
                self._words_left -= 1
            elif not (is_flag := self._is_flag(flags.get(at))) and (words := self._begun_by(typed)):
                said.append(words[0])
                clauses.append(self._prefix_clause(typed, words))
                self._words_left -= 1
            else:
                words = self._first([typed] if is_flag else self._findable(typed, text.start + at), self._words_left)
                said.append("".join(map(fold, words)))
                # A flag counts as it is written, and also by its words.
                clauses += [self._flag(flags[at], text.text[at:])] if is_flag else []
                clauses += map(self._word, words)
                self._words_left -= len(clauses) - start
            if len(matches) > 1:
                self._plan.names.append(Name(said[-1], range(start, len(clauses))))
        return " ".join(said)

    def _word(self, word: str) -> Clause:
        folded, term, clauses = fold(word), self._term(word), self._plan.clauses
        clause, others = self._clause(folded, Pattern(((0, term),))), related_terms(word, term)
        if folded.isdigit() and clauses and clauses[-1].label.isalpha():
            others = self._term(clauses[-1].label + folded)  # "jinja 2" may mean Jinja2
        return clause._replace(patterns=(*clause.patterns, Pattern(((0, others),)))) if others else clause

    def _flag(self, term: str, text: str) -> Clause:
        """`text` starts with the flag's name."""
        name = _FLAG_NAME.match(text)
        rest = name[1] if name else ""
        pattern = self._phrase(f"x{rest}")
        return Clause(term + rest, Role.EXPECTED, (pattern._replace(terms=((0, (term,)), *pattern.terms[1:])),))

    def _is_known(self, typed: str) -> bool:
        if typed not in self._known:
            word, term, synonyms = fold(typed), self._term(typed), self._synonyms
            is_listed = word in STOP_WORDS or bool(synonyms and synonyms.of(word))
            self._known[typed] = is_listed or self._speller.has(term + related_terms(word, term))
        return self._known[typed]

    def _begun_by(self, typed: str) -> list[str]:
        """An unknown word that begins a known one is a prefix before it is a typo."""
        return [] if self._is_known(typed) else self._speller.continuations(fold(typed), budget.PREFIX_EXPANSIONS)

    def _prefix_clause(self, typed: str, words: list[str]) -> Clause:
        self._plan.prefixes.append(typed)
        terms = dict.fromkeys(map(self._term, words))
        return Clause(f"{fold(typed)}*", Role.EXPECTED, tuple(Pattern(((0, term),)) for term in terms))

    def _findable(self, typed: str, start: int) -> list[str]:
        """The word itself if the index has it, else its parts, else its correction."""
        word, speller = fold(typed), self._speller
        if self._is_known(typed):
            return [typed]
        correction = speller.correction(word)
        parts = identifier_parts(typed)
        if parts and (not correction or all(speller.has(self._term(part)) for part in parts)):
            return parts
        if correction:
            self._corrections.append((start, start + len(typed), correction))
        return [correction or typed]

    def _findable_run(self, typed: str, start: int) -> str:
        """In Simplified characters, and corrected."""
        run = chinese.simplified(typed)
        if self._synonyms and any(map(self._synonyms.of, self._speller.dictionary.cut(run))):
            return run
        meant = self._speller.chinese_correction(run)
        self._corrections += ((start + at, start + at + 1, new) for at, new in enumerate(meant) if new != run[at])
        return meant

    def _unspaced_clauses(self, run: str) -> Iterator[Clause]:
        def clause(text: str, role: Role) -> Clause:
            return Clause(text, role, (Pattern(((0, (text,)),), len(text)),))

        offset = 0
        for word in self._speller.dictionary.cut(run):
            if offset:
                yield clause(run[offset - 1 : offset + 1], Role.ACROSS_WORDS)
            offset += len(word)
            if word in self._speller.dictionary or (self._synonyms and self._synonyms.of(word)):
                yield self._clause(word, self._phrase(word)._replace(exact=True))
                continue
            role = Role.STOP_WORD if word in STOP_WORDS else Role.EXPECTED
            yield from (clause(word[at : at + 2], role) for at in range(max(len(word) - 1, 1)))
            if len(word) > 1 and role is Role.EXPECTED:
                yield from (clause(character, Role.CHARACTER) for character in word)

    def _clause(self, word: str, pattern: Pattern) -> Clause:
        others = [self._phrase(text) for text in self._synonyms_of(word)] if self._synonyms else []
        role = Role.STOP_WORD if word in STOP_WORDS and not others else Role.EXPECTED
        return Clause(word, role, (pattern, *(other for other in others if other.terms)))

    def _synonyms_of(self, text: str) -> list[str]:
        others = self._first(self._synonyms.of(text), self._synonyms_left)
        self._synonyms_left -= len(others)
        return others

    def _patterns(self, text: Text, expansions: int) -> list[Pattern]:
        if prefix := _prefix(text):
            terms = self._expansions.get(prefix) or [self._term(prefix)]
            return [Pattern(((0, term),), in_title=text.in_title) for term in self._first(terms, expansions + 1)]
        pattern = self._phrase(text.text)
        return [pattern._replace(exact=pattern.exact or text.quoted, in_title=text.in_title)]

    def _first(self, items: Sequence[_Item], count: int) -> list[_Item]:
        """As many as the budget allows. The plan records that there were more."""
        self._plan.cut_short |= len(items) > count
        return list(items[:count])

    def _phrase(self, text: str) -> Pattern:
        return phrase_pattern(text, self._speller.stemmers)

    def _term(self, word: str) -> Term:
        if word not in self._terms:
            self._terms[word] = term_of(word, self._speller.stemmers)
        return self._terms[word]

    def _with_synonym_phrases(self, expressions: list[Expression]) -> list[Expression]:
        """Turn a run of words that has synonyms, like "thread pool" or wi-fi, into one expression with OR."""
        if not self._synonyms:
            return expressions
        plain = [
            first
            if isinstance(first := e.options[0], Text) and e == Expression([Text(first.text, first.start)])
            else None
            for e in expressions
        ]
        joined, at = [], 0
        while at < len(expressions):
            expression, taken = expressions[at], 1
            for count in range(min(LONGEST_SYNONYM, len(expressions) - at), 0, -1):
                run = [text for text in plain[at : at + count] if text]
                words = " ".join(text.text for text in run)
                if len(run) == count and len(self._phrase(words).terms) > 1 and (others := self._synonyms_of(words)):
                    texts = [Text(text, run[0].start) for text in (words, *others) if WORD.search(text)]
                    expression, taken = Expression([*texts]), count
                    break
            joined.append(expression)
            at += taken
        return joined


def _prefix(text: Text) -> str:
    """Empty unless the text is the start of a word in a script with spaces."""
    word = WORD.search(text.text) if text.prefix else None
    return fold(word[1]) if word and word[1] else ""


def phrase_pattern(text: str, stemmers: Sequence[str]) -> Pattern:
    terms: list[tuple[int, Term]] = []
    width = 0
    for word, run in WORD.findall(text):
        run = chinese.simplified(run)
        if word:
            terms.append((width, term_of(word, stemmers)))
        else:
            terms += ((width + at, (run[at : at + 2],)) for at in range(max(len(run) - 1, 1)))
        width += len(run) or 1
    return Pattern(tuple(terms), width, exact=len(terms) > 1)
