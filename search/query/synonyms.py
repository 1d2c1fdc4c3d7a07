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
                self._groups.setdefault(self._key(text), []).extend(other for other in group if other != text)

    def __bool__(self) -> bool:
        return bool(self._groups)

    def of(self, text: str) -> list[str]:
        return self._groups.get(self._key(text), [])

    @staticmethod
    def _key(text: str) -> tuple[str, ...]:
        return tuple(stem(fold(word), "en") if word else chinese.simplified(run) for word, run in WORD.findall(text))
