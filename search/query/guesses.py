"""What was meant by words that no page has, if they were typed in another layout or another script."""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby

from sitebee.indexing.text.stopwords import STOP_WORDS
from sitebee.indexing.text.words import WORD, fold
from sitebee.search.query import pinyin
from sitebee.search.query.layouts import in_other_layout, in_other_script, transliterated
from sitebee.search.query.parser import Text
from sitebee.search.query.patterns import phrase_pattern
from sitebee.search.query.plain_words import rewritten
from sitebee.search.query.spelling import Speller

_SHORTEST, _SHORTEST_UNFINISHED = 3, 4  # letters. A shorter word is guessed only along with a longer one.
_MOST_PARTS = 3  # of a word with hyphens, that are transliterated
_ENDINGS = 3  # that are tried for an unfinished word
_PUNCTUATION = ".,;:!?"
_ROMANISED = re.compile(r"[^\W\d_]+(?:'[^\W\d_]*)*")


def guessed(query: str, texts: Sequence[Text], unknown: Mapping[int, str], speller: Speller) -> str:
    """The query with its guesses, all of which pages may show.

    `unknown` has the start of each text with a word that finds nothing, and its correction by one edit, if any.
    """
    lost = [text for text in texts if text.start in unknown and len(text.text) >= _SHORTEST]
    guesses = {text: guess for text in lost if (guess := _retyped(text.text, speller, not unknown[text.start]))}
    if guesses:
        others = (text for text in texts if text not in guesses)
        guesses |= {t: guess for t in others if _is_likelier(guess := _retyped(t.text, speller), t.text, speller)}
    guesses |= _from_pinyin([text for text in texts if text not in guesses], unknown, speller)
    romanised = {
        text: guess
        for text in lost
        if text not in guesses and (guess := _transliterated(text.text, unknown[text.start], speller)) != text.text
    }
    if romanised:
        others = (text for text in texts if text not in romanised and text not in guesses)
        romanised |= {
            t: guess for t in others if _is_likelier(guess := transliterated(t.text, speller), t.text, speller)
        }
    return rewritten(query, romanised | guesses)


def _retyped(text: str, speller: Speller, may_be_unfinished: bool = False) -> str:
    """The keys of some letters are those of punctuation, so a mark at the end may be either."""
    for typed in dict.fromkeys([text, text.rstrip(_PUNCTUATION)]):
        guess = in_other_layout(typed)
        words = [fold(word[0]) for word in WORD.finditer(guess)]
        is_known = guess != typed.lower() and words and all(w in STOP_WORDS or speller.may_offer(w) for w in words)
        # Brackets and marks can cut any word into letters that pages have, but not side by side.
        if is_known and (len(words) == 1 or speller.are_on_pages([phrase_pattern(guess, speller.stemmers)])[0]):
            return guess + text[len(typed) :]
    guess = in_other_layout(text)
    return guess if may_be_unfinished and guess != text.lower() and _begins_a_word(guess, speller) else ""


def _begins_a_word(guess: str, speller: Speller) -> bool:
    is_enough = len(guess) >= _SHORTEST_UNFINISHED and guess.isalpha()
    return is_enough and bool(speller.offered(guess, speller.endings(guess, _ENDINGS), 1))


def _is_likelier(guess: str, typed: str, speller: Speller) -> bool:
    """A word such as "d" is on some page by chance. Beside a guess, it is one too if that makes it commoner."""
    if not guess or guess in STOP_WORDS:
        return bool(guess)
    as_typed, as_guessed = speller.page_counts([phrase_pattern(each, speller.stemmers) for each in (typed, guess)])
    return as_guessed > as_typed


def _from_pinyin(texts: list[Text], unknown: Mapping[int, str], speller: Speller) -> dict[Text, str]:
    """Spaces may part its words or its syllables."""
    guesses, letters_left = dict[Text, str](), pinyin.LONGEST
    for is_pinyin, group in groupby(texts, lambda text: pinyin.is_pinyin(text.text.lower())):
        run = list(group)
        letters_left -= is_pinyin * sum(len(text.text) for text in run)
        if not is_pinyin or letters_left < 0 or not (lost := [text for text in run if text.start in unknown]):
            continue
        own = {text: guess for text in lost if (guess := pinyin.in_characters(text.text.lower(), speller))}
        syllables = "'".join(text.text.lower() for text in run)
        if len(own) < len(lost) and len(run) > 1 and (whole := pinyin.in_characters(syllables, speller)):
            own = dict.fromkeys(run, "") | {run[0]: whole}
        guesses |= own
    return guesses


def _transliterated(text: str, correction: str, speller: Speller) -> str:
    """Where one edit would mend the text too, the transliteration must be exact, and the commoner word."""

    def guess(word: re.Match[str]) -> str:
        if "'" not in word[0] and speller.has_word(word[0]):
            return word[0]
        if correction and not speller.has_word(in_other_script(word[0]) or word[0]):
            return word[0]
        found = transliterated(word[0], speller)
        if not (found or correction) and _begins_a_word(start := in_other_script(word[0]), speller):
            return start
        return found if found and (not correction or _is_likelier(found, correction, speller)) else word[0]

    return _ROMANISED.sub(guess, text, count=_MOST_PARTS)
