"""The owner's groups of words and phrases that mean the same."""

from collections.abc import Sequence

from sitebee.indexing.text import chinese
from sitebee.indexing.text.words import WORD, fold, stem

LONGEST_SYNONYM = 4  # words


class Synonyms:
    def __init__(self, groups: Sequence[Sequence[str]]) -> None:
        self._groups: dict[tuple[str, ...], list[str]] = {}
        for group in groups:
            for text in group:
                self._groups.setdefault(_key(text), []).extend(other for other in group if other != text)

    def __bool__(self) -> bool:
        return bool(self._groups)

    def of(self, text: str) -> list[str]:
        return self._groups.get(_key(text), [])


def are_one(text: str, other: str) -> bool:
    """Whether two texts have the same synonyms, as "bee" and "Bees" do."""
    return _key(text) == _key(other)


def stands_in(text: str, query: str) -> bool:
    """Whether a query has all the words of a text, in a row. Chinese has no spaces to go by."""
    sought, words = (
        "".join(f" {_key(word)[0]} " if word else _key(run)[0] for word, run in WORD.findall(each))
        for each in (text, query)
    )
    return sought in words


def _key(text: str) -> tuple[str, ...]:
    return tuple(stem(fold(word), "en") if word else chinese.simplified(run) for word, run in WORD.findall(text))
