"""Words that a stray page or two have as typed, and many pages have in another layout or script."""

from collections.abc import Iterator, Sequence

from sitebee.indexing.text.stopwords import STOP_WORDS
from sitebee.search.query import layouts, pinyin
from sitebee.search.query.parser import Text
from sitebee.search.query.patterns import phrase_pattern, word_pattern
from sitebee.search.query.spelling import Speller

MOST_PAGES = 2  # that have a stray word
_COMMONER = 5  # times as many pages have its guess
_SHORTEST = 4  # letters. A shorter word makes another by chance.
# Among many pages in either language, some page has one of these.
_RUSSIAN, _CHINESE = tuple("вискоу"), tuple("的一是在和不中大")


def may_have_strays(speller: Speller) -> bool:
    """False once a rare word has shown that the pages have neither Russian nor Chinese."""
    return speller.memory.scripts != (False, False)


def stray_guesses(texts: Sequence[Text], speller: Speller) -> dict[Text, str]:
    """Pages may show each guess."""
    found, remembered = {}, speller.memory.strays
    for text in texts:
        if (guess := remembered.get(word := text.text.lower())) is None:
            if len(word) < _SHORTEST or not (word.isalpha() and max(word) <= "ё") or word in STOP_WORDS:
                continue
            remembered[word] = guess = _guess(word, speller)
        if guess:
            found[text] = guess
    return found


def _guess(word: str, speller: Speller) -> str:
    (as_typed,) = speller.page_counts([word_pattern(word, speller.stemmers)])
    if not 0 < as_typed <= MOST_PAGES:
        return ""
    guesses = [guess for guess in _readings(word, speller) if guess.isalpha() and guess not in STOP_WORDS]
    counts = speller.page_counts([phrase_pattern(guess, speller.stemmers) for guess in guesses])
    common = (guess for guess, count in zip(guesses, counts, strict=True) if count >= _COMMONER * as_typed)
    return next(filter(speller.may_offer, common), "")


def _readings(word: str, speller: Speller) -> Iterator[str]:
    """Only letter by letter: a search for words that sound alike would slow every query for a rare word."""
    if speller.memory.scripts is None:
        speller.memory.scripts = (speller.has(_RUSSIAN), speller.has(_CHINESE))
    has_russian, has_chinese = speller.memory.scripts
    if has_russian:
        yield from (layouts.in_other_layout(word), layouts.in_other_script(word))
    if has_chinese:
        yield pinyin.in_characters(word, speller)
