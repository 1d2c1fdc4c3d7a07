"""Chinese word boundaries from jieba, and Traditional characters as Simplified."""

import re
import threading
import unicodedata
import warnings
from functools import cache
from typing import Any

HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_HAN_RUN = re.compile(f"([{HAN}]+)")
VOICING = "\uff9e\uff9f"  # marks that follow a half-width kana, where a full-width one has them in itself
_VOICED = re.compile(f"[\uff66-\uff9d][{VOICING}]")
# The sum of the frequencies in jieba's dictionary. Adding them up would mean reading all of it.
DICTIONARY_TOTAL = 60_101_967


class _SimplifiedCharacters(dict[int, str]):
    """One character for one, so that any run on a page is still found after conversion."""

    def __missing__(self, code: int) -> str:
        composed = unicodedata.normalize("NFKC", chr(code))
        character = composed if len(composed) == 1 else chr(code)
        self[code] = _converter().convert(character)[0]
        return self[code]


class _Segmenter:
    """jieba, fed the dictionary one first character at a time.

    Loading it whole takes a second, or else a cache file in the shared temp folder that jieba trusts.
    """

    def __init__(self) -> None:
        # Not at the top: the processes that parse pages import this module, and need no NumPy.
        import numpy as np

        from sitebee.indexing.runtime.arrays import run_bounds

        with warnings.catch_warnings(action="ignore"):
            import jieba

        self._tokenizer = jieba.Tokenizer()
        self._tokenizer.total, self._tokenizer.initialized = DICTIONARY_TOTAL, True
        with self._tokenizer.get_dict_file() as file:
            self._entries: bytes = file.read()
        data = np.frombuffer(self._entries, np.uint8)
        starts = np.concatenate([[0], np.flatnonzero(data[:-1] == ord("\n")) + 1])
        first = (data[starts].astype(int) << 16) | (data[starts + 1].astype(int) << 8) | data[starts + 2]
        # Lines with one first character lie together, in a few stretches.
        stretches = run_bounds(first)[:-1]
        self._first, self._bounds = first[stretches], np.append(starts[stretches], len(data))
        self._loaded: set[str] = set()
        self._lock = threading.Lock()

    def cut(self, run: str) -> list[str]:
        self._prepare(run)
        return list(self._tokenizer.cut(run, HMM=False))

    def frequency(self, text: str) -> int | None:
        """Zero for what is only the start of a word."""
        self._prepare(text[:1])
        frequency: int | None = self._tokenizer.FREQ.get(text)
        return frequency

    def _prepare(self, run: str) -> None:
        if not self._loaded.issuperset(run):
            with self._lock:
                for character in set(run) - self._loaded:
                    self._load(character)

    def _load(self, character: str) -> None:
        found = (self._first == int.from_bytes(character.encode()[:3])).nonzero()[0]
        lines = b"".join(self._entries[self._bounds[at] : self._bounds[at + 1]] for at in found)
        # A line is a word, its frequency and its part of speech. jieba also wants each start of a word, at zero.
        fields = lines.decode().split()
        words = fields[::3]
        starts = [word[:end] for word in words if len(word) > 2 for end in range(2, len(word))]
        table = dict.fromkeys([character, *starts], 0)
        table.update(zip(words, map(int, fields[1::3]), strict=True))
        self._tokenizer.FREQ.update(table)
        self._loaded.add(character)


_simplified = _SimplifiedCharacters()
_segmenter = cache(_Segmenter)


@cache
def _converter() -> Any:
    import opencc

    return opencc.OpenCC("t2s")


def simplified(run: str) -> str:
    """In Simplified characters and full-width kana, with one character for each position."""
    if "\uff9e" in run or "\uff9f" in run:
        run = _VOICED.sub(lambda kana: unicodedata.normalize("NFKC", kana[0])[0], run)
    return run.translate(_simplified)


def is_han(run: str) -> bool:
    return _HAN_RUN.fullmatch(run) is not None


def starts_a_word(text: str) -> bool:
    return _segmenter().frequency(text) is not None


def probability(word: str) -> float:
    return (_segmenter().frequency(word) or 0) / DICTIONARY_TOTAL


def cut(run: str) -> list[str]:
    """The words of an unspaced run. A stretch that is not Han, such as kana, is one word."""
    words: list[str] = []
    for number, stretch in enumerate(_HAN_RUN.split(run)):
        if number % 2 and len(stretch) > 1:
            words += _segmenter().cut(stretch)
        elif stretch:
            words.append(stretch)
    return words
