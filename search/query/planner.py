"""What a query means: the terms that it looks for, and what each counts for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum, auto
from typing import NamedTuple, TypeVar

from sitebee.indexing.engines.query_parts import AnyFilter, Filter, Pattern, Term
from sitebee.indexing.page.fields import BUILT_IN, SINGLE, VERSION
from sitebee.indexing.text import chinese
from sitebee.indexing.text.definitions import NAME_SEPARATOR, AskedName, asked_name
from sitebee.indexing.text.flags import flags_in
from sitebee.indexing.text.stopwords import STOP_WORDS
from sitebee.indexing.text.words import POSITION, WORD, fold, form_term, identifier_parts, related_terms, term_of
from sitebee.search.query import budget, spacing
from sitebee.search.query.parser import Expression, Query, Text, parse
from sitebee.search.query.patterns import phrase_pattern as phrase_pattern
from sitebee.search.query.spelling import Speller
from sitebee.search.query.synonyms import LONGEST_SYNONYM, Synonyms

# A version is one word, which a page may write with or without the v. So is a number in groups of three digits.
_NUMBER = r"(?<![\d.])[vV]?(\d++(?:\.\d++){1,7}+|(?<![\d,vV])[1-9]\d{0,2}(?:,\d{3})++(?!,?\d))(?![A-Za-z_])"
_WORD_OR_NUMBER = re.compile(rf"{_NUMBER}|{WORD.pattern}")
_IN_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:[.,]\d{3})+")
_FLAG_NAME = re.compile(r"\w+((?:-\w+){0,7})", re.ASCII)
_QUALIFIED = re.compile(rf"\w{NAME_SEPARATOR}\w")
_LONGEST_COMMAND = 3  # words before its first flag
_LONGEST_NAMING = 2  # words. In a longer query, a word's form is only the asker's grammar.
_SHORT_QUERY = 4  # words
_NOT_OF_THINGS = frozenset({*BUILT_IN, "author"})  # fields that any site's pages may have
_Item = TypeVar("_Item")


class Role(IntEnum):
    REQUIRED = auto()  # phrases and title: words
    EXPECTED = auto()  # a page without it is a partial match
    STOP_WORD = auto()
    AS_TYPED = auto()  # the very form or spelling of the word before it, which a page need not have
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
    is_guess: bool = False  # the suggestion is in another layout or script
    flags: list[str] = field(default_factory=list)  # as typed; they are searched for
    flag_clauses: set[int] = field(default_factory=set)
    exclusions: list[str] = field(default_factory=list)  # as typed, without the minus sign
    prefixes: list[str] = field(default_factory=list)  # unknown words that stand for the words which they begin
    cut_short: bool = False  # a limit left out part of the query
    is_strict: bool = False  # every word is essential, and the pages that have them all come first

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
        self._unknown: dict[int, str] = {}  # as `guessed` takes them
        self._spaced: dict[str, str] = {}  # unknown words, as pages space them
        self._joined: dict[int, list[Pattern]] = {}

    def plan(self) -> Plan:
        """It is empty, and so finds nothing, if the query has more conditions than can be checked."""
        plan, query = self._as_typed(), self._query
        if not self._unknown or "*" in query.text:  # a second reading would look up every prefix again
            return plan
        from sitebee.search.query.guesses import guessed

        texts = list(_plain_texts(query.expressions).values())
        if (text := guessed(query.text, texts, self._unknown, self._speller)) == query.text:
            return plan
        plan = Planner(parse(text, self._speller.fields), self._speller.renewed(), self._synonyms)._as_typed()
        cut_short = plan.cut_short or query.cut_short
        return replace(plan, suggestion=plan.suggestion or text, is_guess=True, cut_short=cut_short)

    def _as_typed(self) -> Plan:
        plan, expressions = self._plan, self._with_synonym_phrases(list(map(self._read_dash, self._query.expressions)))
        if not self._query.text.isascii() or not self._query.text.isalpha():  # one plain word has nothing to join
            self._joined = spacing.joined_words(plain_words(expressions), self._speller)
        expressions = self._with_halves_joined(expressions) if self._joined else expressions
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
        # Among things that have fields, such as products, each of a few words is a demand. In a manual it is a hint.
        if not _NOT_OF_THINGS.issuperset(self._speller.fields):
            words = sum([clause.role in (Role.REQUIRED, Role.EXPECTED) for clause in plan.clauses])
            plan.is_strict = words <= _SHORT_QUERY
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

    def _with_halves_joined(self, expressions: list[Expression]) -> list[Expression]:
        """Two words that make a known one are only that, if one of them is unknown by itself."""
        texts, joined = _plain_texts(expressions), list(expressions)
        for at in sorted(texts, reverse=True):
            if at + 1 in texts and (left := texts[at]).start in self._joined:
                halves, word = (left.text, texts[at + 1].text), left.text + texts[at + 1].text
                is_word = word.isalpha() and Pattern(((0, self._term(word)),)) in self._joined[left.start]
                if is_word and not all(map(self._is_known, halves)):
                    joined[at : at + 2] = [Expression([Text(word, left.start)])]
                    del texts[at], self._joined[left.start]
        return joined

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
            found = [pattern for text in texts for pattern in self._patterns(text, self._prefix_share)]
            found += (pattern for text in texts[: budget.RESPACED_WORDS] for pattern in self._respaced(text))
            patterns = tuple(dict.fromkeys(found))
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
        matches, flags = list(_WORD_OR_NUMBER.finditer(text.text)), flags_in(text.text)
        if text.text.startswith("-") and min(flags, default=3) < 3:
            self._plan.flags.append(text.text)
        for match in matches:
            if self._words_left <= 0:
                self._plan.cut_short = True
                break
            start, at = len(clauses), match.start()
            number, typed, run = match.groups()
            joined = self._joined.get(text.start + at, [])
            if run:
                said.append(self._findable_run("".join(self._first(run, self._words_left)), text.start + at))
                clauses += self._unspaced_clauses(said[-1])
                self._words_left -= len(said[-1])
            elif number:
                said.append(match[0])
                clauses.append(_with_patterns(self._number(number), joined))
            elif self._is_flag(flags.get(at)):
                said.append(fold(typed))
                # A flag counts as it is written, and also by its words.
                clauses += (self._flag(flags[at], text.text[at:]), self._word(typed))
            else:
                said.append(self._add_word(typed, text, at, joined))
            self._words_left -= 0 if run else len(clauses) - start
            if len(matches) > 1:
                self._plan.names.append(Name(said[-1], range(start, len(clauses))))
        return " ".join(said)

    def _add_word(self, typed: str, text: Text, at: int, joined: list[Pattern]) -> str:
        """As it is spelled or spaced on pages, else as a prefix, else in parts or corrected. Returns what it became."""
        clauses, word, start = self._plan.clauses, fold(typed), text.start + at
        splits = self._splits(typed, start)
        if not (joined or self._is_known(typed)):
            if words := self._speller.continuations(word, budget.PREFIX_EXPANSIONS):
                clauses.append(_with_patterns(self._prefix_clause(typed, words), splits))
                return self._spaced.get(word, words[0])
            if not splits:
                words = self._first(self._findable(typed, start), self._words_left)
                if not self._speller.is_word(word) and (len(words) == 1 or not all(map(self._is_known, words))):
                    self._unknown[text.start] = words[0] if len(words) == 1 and _is_one_edit(word, words[0]) else ""
                clauses += map(self._word, words)
                return "".join(map(fold, words))
        clauses.append(clause := _with_patterns(self._word(typed), joined + splits))
        if clause.role is Role.EXPECTED and len(self._query.expressions) <= _LONGEST_NAMING and self._is_early():
            form = form_term(word) if "en" in self._speller.stemmers else ""
            if form or joined or splits or (word.isascii() and self._related(typed)):
                pattern = Pattern(((0, (form,) if form else self._term(typed)),))
                clauses.append(Clause(f"{word} as typed", Role.AS_TYPED, (pattern,)))
                self._words_left += 1  # it is no further word
        return self._spaced.get(word, word)

    def _is_early(self) -> bool:
        return budget.WORDS - self._words_left < budget.RESPACED_WORDS

    def _splits(self, typed: str, start: int) -> list[Pattern]:
        if self._is_known(typed):
            # In a long query, one word's other spelling is not worth the lookups.
            is_worth_it = self._is_early() and (len(self._query.expressions) <= _SHORT_QUERY or not typed.isalpha())
            return spacing.splits_of_known(fold(typed), self._speller) if is_worth_it else []
        parts = identifier_parts(typed)
        if start in self._joined or (parts and all(self._speller.has(self._term(part)) for part in parts)):
            return []
        if texts := spacing.splits_of_unknown(fold(typed), self._speller):
            self._spaced[fold(typed)] = texts[0]
        return list(map(self._phrase, texts))

    def _word(self, word: str) -> Clause:
        term = self._term(word)
        clause, others = self._clause(fold(word), Pattern(((0, term),))), self._related(word)
        return _with_patterns(clause, [Pattern(((0, others),))]) if others else clause

    def _related(self, word: str) -> Term:
        """In another language than English, "men" is no form of "man"."""
        has_language = not word.isascii() or "en" in self._speller.stemmers
        return related_terms(word, self._term(word)) if has_language else ()

    def _number(self, number: str) -> Clause:
        """English groups thousands with commas, and most other languages with points."""
        clause = self._clause(number, self._phrase(number))
        if not _IN_THOUSANDS.fullmatch(number):
            return clause
        whole = self._phrase(number.replace(",", "").replace(".", ""))
        if self._speller.stemmers != ["en"]:
            return _with_patterns(clause, [whole])
        return self._clause(number, whole) if "," in number else clause

    def _flag(self, term: str, text: str) -> Clause:
        """`text` starts with the flag's name."""
        name = _FLAG_NAME.match(text)
        rest = name[1] if name else ""
        pattern = self._phrase(f"x{rest}")
        return Clause(term + rest, Role.EXPECTED, (pattern._replace(terms=((0, (term,)), *pattern.terms[1:])),))

    def _is_known(self, typed: str) -> bool:
        if typed not in self._known:
            word, speller, synonyms = fold(typed), self._speller, self._synonyms
            is_known = word in STOP_WORDS or speller.has_word(typed) or bool(synonyms and synonyms.of(word))
            others = () if is_known else self._related(typed)
            self._known[typed] = is_known or bool(others and speller.has(others))
        return self._known[typed]

    def _prefix_clause(self, typed: str, words: list[str]) -> Clause:
        self._plan.prefixes.append(typed)
        terms = dict.fromkeys(map(self._term, words))
        return Clause(f"{fold(typed)}*", Role.EXPECTED, tuple(Pattern(((0, term),)) for term in terms))

    def _findable(self, typed: str, start: int) -> list[str]:
        """An unknown word's parts, or else its correction."""
        word, speller = fold(typed), self._speller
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
        if flags := flags_in(text.text):
            words = list(POSITION.finditer(text.text))
            dashed = {at: flag for at, word in enumerate(words) if self._is_flag(flag := flags.get(word.start(), ""))}
            flagged = ((at, (dashed[at],) if at in dashed else term) for at, term in pattern.terms)
            pattern = pattern._replace(terms=tuple(flagged))
        return [pattern._replace(exact=pattern.exact or text.quoted, in_title=text.in_title)]

    def _respaced(self, text: Text) -> list[Pattern]:
        """For one of several alternatives, or a word of the title."""
        if text.quoted or text.prefix or not self._is_early():
            return []
        words = plain_words([Expression([Text(text.text, text.start)])])
        if len(words) == 1 and words[0].text == text.text:
            found = self._splits(text.text, text.start)
        else:
            joined = [*spacing.joined_words(words, self._speller).values()]
            found = [p for p in joined[0] if sum(p in own for own in joined) == len(words)] if joined else []
        return [pattern._replace(in_title=text.in_title) for pattern in found]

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


def plain_words(expressions: Sequence[Expression]) -> list[spacing.Word]:
    """The first words that are neither part of a condition nor a flag."""
    words = []
    for number, text in _plain_texts(expressions).items():
        if text.text.isascii() and text.text.isalpha():  # most are
            words.append(spacing.Word(text.text, text.start, number))
        else:
            found = _WORD_OR_NUMBER.finditer(text.text)
            words += [spacing.Word(word[0], text.start + word.start(), number) for word in found if not word[3]]
    return words[: budget.RESPACED_WORDS]


def _plain_texts(expressions: Sequence[Expression]) -> dict[int, Text]:
    """By the number of the expression."""
    return {
        number: text
        for number, (options, negated) in enumerate(expressions[: budget.RESPACED_WORDS])
        if len(options) == 1 and not negated and isinstance(text := options[0], Text)
        if not (text.quoted or text.prefix or text.in_title or text.text[0] == "-")
    }


def _is_one_edit(word: str, other: str) -> bool:
    from rapidfuzz.distance import OSA

    return OSA.distance(word, fold(other)) == 1


def _with_patterns(clause: Clause, others: list[Pattern]) -> Clause:
    return clause._replace(patterns=tuple(dict.fromkeys([*clause.patterns, *others]))) if others else clause


def _prefix(text: Text) -> str:
    """Empty unless the text is the start of a word in a script with spaces."""
    word = WORD.search(text.text) if text.prefix else None
    return fold(word[1]) if word and word[1] else ""
