"""The owner's own Chinese words.

The index holds every character and pair with its position, so such a word is found as a phrase, however jieba cut
the page. The index therefore never depends on this list, and cannot disagree with it.
"""

from collections.abc import Sequence
from pathlib import Path

from sitebee.indexing.segment.vocabulary import prefix_range
from sitebee.indexing.text import chinese
from sitebee.indexing.text.words import WORD
from sitebee.settings import InputError


class Dictionary:
    def __init__(self, entries: Sequence[str] | str = ()) -> None:
        """The words, or the path of a file in jieba's format, with a word first on each line."""
        text = " ".join(_read(entries) if isinstance(entries, str) else entries)
        self._words = {chinese.simplified(run) for _, run in WORD.findall(text) if len(run) > 1}
        self._sorted = sorted(self._words)
        self._lengths = sorted(set(map(len, self._words)), reverse=True)

    def __contains__(self, word: str) -> bool:
        return word in self._words

    def cut(self, run: str) -> list[str]:
        """The owner's words come first, the longest at each place, and jieba cuts what lies between them."""
        words: list[str] = []
        done = at = 0
        while self._words and at < len(run):
            if word := next((run[at : at + n] for n in self._lengths if run[at : at + n] in self._words), ""):
                words += [*chinese.cut(run[done:at]), word]
                done = at + len(word)
            at += len(word) or 1
        return words + chinese.cut(run[done:])

    def endings(self, run: str) -> list[tuple[int, str]]:
        """The words that the run's end may be the start of, each with how much of it is typed. Most typed first."""
        if not self._words:
            return []
        tails = [run[-length:] for length in range(min(len(run), self._lengths[0]), 0, -1)]
        return [(len(tail), word) for tail in tails for word in self._sorted[slice(*prefix_range(self._sorted, tail))]]


def _read(path: str) -> list[str]:
    try:
        lines = Path(path).expanduser().read_text("utf-8-sig").splitlines() if path else []
    except (OSError, ValueError) as error:
        raise InputError(f"chinese_words is a list of words, or the path of a UTF-8 file of them: {error}") from None
    return [line.split()[0] for line in lines if line.strip()]
