"""The words of a query that may be read in another way than they were typed."""

import re
from collections.abc import Mapping, Sequence

from sitebee.indexing.text.words import WORD
from sitebee.search.query import budget, spacing
from sitebee.search.query.parser import Expression, Text

# A version is one word, which a page may write with or without the v. So is a number in groups of three digits.
_NUMBER = r"(?<![\d.])[vV]?(\d++(?:\.\d++){1,7}+|(?<![\d,vV])[1-9]\d{0,2}(?:,\d{3})++(?!,?\d))(?![A-Za-z_])"
WORD_OR_NUMBER = re.compile(rf"{_NUMBER}|{WORD.pattern}")


def plain_words(expressions: Sequence[Expression]) -> list[spacing.Word]:
    """The first words that are neither part of a condition nor a flag."""
    words = []
    for number, text in plain_texts(expressions).items():
        if text.text.isascii() and text.text.isalpha():  # most are
            words.append(spacing.Word(text.text, text.start, number))
        else:
            found = WORD_OR_NUMBER.finditer(text.text)
            words += [spacing.Word(word[0], text.start + word.start(), number) for word in found if not word[3]]
    return words[: budget.RESPACED_WORDS]


def plain_texts(expressions: Sequence[Expression]) -> dict[int, Text]:
    """By the number of the expression."""
    return {
        number: text
        for number, (options, negated) in enumerate(expressions[: budget.RESPACED_WORDS])
        if len(options) == 1 and not negated and isinstance(text := options[0], Text)
        if not (text.quoted or text.prefix or text.in_title or text.text[0] == "-")
    }


def rewritten(query: str, replacements: Mapping[Text, str]) -> str:
    for text, replacement in sorted(replacements.items(), key=lambda entry: -entry[0].start):
        query = query[: text.start] + replacement + query[text.start + len(text.text) :]
    return " ".join(query.split())
