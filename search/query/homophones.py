"""Chinese slips: the right sound was typed, and the wrong character was picked for it."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache
from itertools import accumulate
from math import prod

from sitebee.indexing.text import chinese

_LONGEST_WORD = 4
_MOST_TRIED = 5  # words for one slip
_SHORT_RUN = 6  # a longer one gives many chances to be wrong
_LIKELIER = 20  # times as likely as the pieces that it replaces, by jieba's counts


def slips(run: str, words: list[str], has: Callable[[str], bool]) -> list[tuple[int, int]]:
    """Where one may be: a word that no page has, or a character that none has beside its neighbour. Longest first."""
    bounds = [0, *accumulate(map(len, words))]
    found = []
    for first, start in enumerate(bounds[:-1]):
        for last in range(first, min(first + _LONGEST_WORD, len(words))):
            end = bounds[last + 1]
            is_broken = last == first or any(len(word) == 1 for word in words[first : last + 1])
            if 1 < end - start <= _LONGEST_WORD and is_broken and not is_written(run[start:end], has):
                found.append((start, end))
    return sorted(found, key=lambda span: span[0] - span[1])


def meant(run: str, start: int, end: int, has: Callable[[str], bool]) -> str | None:
    """The commonest word that sounds like this part of the run, and that a page has.

    It needs two of three signs: the run is short, the word is likely, and a page has it beside one of its neighbours.
    """
    typed = run[start:end]
    pieces = chinese.cut(typed)
    as_typed = prod(map(chinese.probability, pieces)) if len(pieces) > 1 else 0
    is_short, is_alone = len(run) <= _SHORT_RUN, typed == run
    changes = 1 + (is_alone or (is_short and len(pieces) == 1))
    for word in sorted(_homophones(typed, changes), key=chinese.probability, reverse=True)[:_MOST_TRIED]:
        if is_written(word, has):
            joins = [run[start - 1] + word[0]] * (start > 0) + [word[-1] + run[end : end + 1]] * (end < len(run))
            signs = [is_short, chinese.probability(word) > _LIKELIER * as_typed, is_alone or any(map(has, joins))]
            if sum(signs) >= 2:
                return word
    return None


def is_written(text: str, has: Callable[[str], bool]) -> bool:
    return all(has(text[at : at + 2]) for at in range(len(text) - 1))


def _homophones(text: str, most_changes: int) -> list[str]:
    starts = [("", 0)]
    for character in text:
        alike = sounding_like(_sound(character)) or [character]
        starts = [
            (start + other, changes + (other != character))
            for start, changes in starts
            for other in (alike if changes < most_changes else character)
            if not start or chinese.starts_a_word(start + other)
        ]
    return [word for word, changes in starts if changes and chinese.probability(word)]


def _sound(character: str) -> str:
    """Its pinyin, without the tone."""
    from anyascii import anyascii

    return anyascii(character).lower()


def sounding_like(sound: str) -> list[str]:
    """By each character's usual reading, which takes no large dictionary."""
    return _characters().get(sound, [])


def common_characters() -> str:
    """Those of GB 2312."""
    codes = (bytes([row, cell]) for row in range(0xB0, 0xF8) for cell in range(0xA1, 0xFF))
    return "".join(filter(chinese.is_han, (code.decode("gb18030") for code in codes)))


@cache
def _characters() -> dict[str, list[str]]:
    """By sound."""
    by_sound = defaultdict(list)
    for character in common_characters():
        by_sound[_sound(character)].append(character)
    return dict(by_sound)
