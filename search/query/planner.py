"""Reads a parsed query into a plan, word by word and within the budget."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from sitebee.indexing.engines.query_parts import AnyFilter, Filter, Pattern, Term
from sitebee.indexing.page.fields import BUILT_IN, SINGLE, VERSION
from sitebee.indexing.text import chinese
from sitebee.indexing.text.definitions import NAME_SEPARATOR, asked_name
from sitebee.indexing.text.flags import flags_in
from sitebee.indexing.text.words import POSITION, WORD, fold, form_term, identifier_parts
from sitebee.search.query import budget, spacing
from sitebee.search.query.clauses import ClauseMaker, with_patterns
from sitebee.search.query.parser import Expression, Query, Text, parse
from sitebee.search.query.plain_words import WORD_OR_NUMBER, plain_texts, plain_words, rewritten
from sitebee.search.query.plan import Clause, Name, Plan, Role
from sitebee.search.query.spelling import Speller
from sitebee.search.query.strays import may_have_strays, stray_guesses
from sitebee.search.query.synonyms import Synonyms

_QUALIFIED = re.compile(rf"\w{NAME_SEPARATOR}\w")
_LONGEST_COMMAND = 3  # words before its first flag
_LONGEST_NAMING = 2  # words. In a longer query, a word's form is only the asker's grammar.
_SHORT_QUERY = 4  # words
_NOT_OF_THINGS = frozenset({*BUILT_IN, "author"})  # fields that any site's pages may have
_Item = TypeVar("_Item")


class Planner:
    def __init__(self, query: Query, speller: Speller, synonyms: Synonyms) -> None:
        self._query, self._speller, self._synonyms = query, speller, synonyms
        self._plan = Plan(cut_short=query.cut_short)
        self._corrections: list[tuple[int, int, str]] = []
        self._said: list[str] = []
        self._maker = ClauseMaker(speller, synonyms)
        self._words_left = budget.WORDS
        self._expansions: dict[str, list[Term]] = {}
        self._flags: dict[str, bool] = {}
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
        if "*" in query.text:  # a second reading would look up every prefix again
            return plan
        if not self._unknown:
            return self._with_strays_guessed(plan) if may_have_strays(self._speller) else plan
        from sitebee.search.query.guesses import guessed

        texts = list(plain_texts(query.expressions).values())
        if (text := guessed(query.text, texts, self._unknown, self._speller)) == query.text:
            return plan
        plan = self._plan_of(text)
        cut_short = plan.cut_short or query.cut_short
        return replace(plan, suggestion=plan.suggestion or text, is_guess=True, cut_short=cut_short)

    def _with_strays_guessed(self, plan: Plan) -> Plan:
        query = self._query
        if len(query.expressions) > _SHORT_QUERY or plan.suggestion or plan.cut_short:
            return plan
        if not (guesses := stray_guesses(list(plain_texts(query.expressions).values()), self._speller)):
            return plan
        either = rewritten(query.text, {text: f"{guess} OR {text.text}" for text, guess in guesses.items()})
        return replace(self._plan_of(either), suggestion=rewritten(query.text, guesses), as_typed=plan)

    def _plan_of(self, text: str) -> Plan:
        return Planner(parse(text, self._speller.fields), self._speller.renewed(), self._synonyms)._as_typed()

    def _as_typed(self) -> Plan:
        plan = self._plan
        expressions = self._maker.with_synonym_phrases(list(map(self._read_dash, self._query.expressions)))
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
        plan.cut_short |= self._maker.cut_short
        if self._corrections:
            plan.suggestion = self._query.text
            for start, end, word in reversed(self._corrections):
                plan.suggestion = plan.suggestion[:start] + word + plan.suggestion[end:]
        return plan

    def _with_halves_joined(self, expressions: list[Expression]) -> list[Expression]:
        """Two words that make a known one are only that, if one of them is unknown by itself."""
        texts, joined = plain_texts(expressions), list(expressions)
        for at in sorted(texts, reverse=True):
            if at + 1 in texts and (left := texts[at]).start in self._joined:
                halves, word = (left.text, texts[at + 1].text), left.text + texts[at + 1].text
                is_word = word.isalpha() and Pattern(((0, self._maker.term(word)),)) in self._joined[left.start]
                if is_word and not all(map(self._maker.is_known, halves)):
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
            self._expansions[prefix] = list(dict.fromkeys(map(self._maker.term, words)))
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
        matches, flags = list(WORD_OR_NUMBER.finditer(text.text)), flags_in(text.text)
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
                clauses += self._maker.unspaced_clauses(said[-1])
                self._words_left -= len(said[-1])
            elif number:
                said.append(match[0])
                clauses.append(with_patterns(self._maker.number(number), joined))
            elif self._is_flag(flags.get(at)):
                said.append(fold(typed))
                # A flag counts as it is written, and also by its words.
                clauses += (self._maker.flag(flags[at], text.text[at:]), self._maker.word(typed))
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
        if not (joined or self._maker.is_known(typed)):
            if words := self._speller.continuations(word, budget.PREFIX_EXPANSIONS):
                clauses.append(with_patterns(self._prefix_clause(typed, words), splits))
                return self._spaced.get(word, words[0])
            if not splits:
                words = self._first(self._findable(typed, start), self._words_left)
                if not self._speller.is_word(word) and (len(words) == 1 or not all(map(self._maker.is_known, words))):
                    self._unknown[text.start] = words[0] if len(words) == 1 and _is_one_edit(word, words[0]) else ""
                clauses += map(self._maker.word, words)
                return "".join(map(fold, words))
        clauses.append(clause := with_patterns(self._maker.word(typed), joined + splits))
        if clause.role is Role.EXPECTED and len(self._query.expressions) <= _LONGEST_NAMING and self._is_early():
            form = form_term(word) if "en" in self._speller.stemmers else ""
            if form or joined or splits or (word.isascii() and self._maker.related(typed)):
                pattern = Pattern(((0, (form,) if form else self._maker.term(typed)),))
                clauses.append(Clause(f"{word} as typed", Role.AS_TYPED, (pattern,)))
                self._words_left += 1  # it is no further word
        return self._spaced.get(word, word)

    def _is_early(self) -> bool:
        return budget.WORDS - self._words_left < budget.RESPACED_WORDS

    def _splits(self, typed: str, start: int) -> list[Pattern]:
        if self._maker.is_known(typed):
            # In a long query, one word's other spelling is not worth the lookups.
            is_worth_it = self._is_early() and (len(self._query.expressions) <= _SHORT_QUERY or not typed.isalpha())
            return spacing.splits_of_known(fold(typed), self._speller) if is_worth_it else []
        parts = identifier_parts(typed)
        if start in self._joined or (parts and all(self._speller.has(self._maker.term(part)) for part in parts)):
            return []
        if texts := spacing.splits_of_unknown(fold(typed), self._speller):
            self._spaced[fold(typed)] = texts[0]
        return list(map(self._maker.phrase, texts))

    def _prefix_clause(self, typed: str, words: list[str]) -> Clause:
        self._plan.prefixes.append(typed)
        terms = dict.fromkeys(map(self._maker.term, words))
        return Clause(f"{fold(typed)}*", Role.EXPECTED, tuple(Pattern(((0, term),)) for term in terms))

    def _findable(self, typed: str, start: int) -> list[str]:
        """An unknown word's parts, or else its correction."""
        word, speller = fold(typed), self._speller
        correction = speller.correction(word)
        parts = identifier_parts(typed)
        if parts and (not correction or all(speller.has(self._maker.term(part)) for part in parts)):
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

    def _patterns(self, text: Text, expansions: int) -> list[Pattern]:
        if prefix := _prefix(text):
            terms = self._expansions.get(prefix) or [self._maker.term(prefix)]
            return [Pattern(((0, term),), in_title=text.in_title) for term in self._first(terms, expansions + 1)]
        pattern = self._maker.phrase(text.text)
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


def _is_one_edit(word: str, other: str) -> bool:
    from rapidfuzz.distance import OSA

    return OSA.distance(word, fold(other)) == 1


def _prefix(text: Text) -> str:
    """Empty unless the text is the start of a word in a script with spaces."""
    word = WORD.search(text.text) if text.prefix else None
    return fold(word[1]) if word and word[1] else ""
