"""A hyphen at the end of a PDF's line may be the typesetter's (polli-nation) or the author's (well-known)."""

import re

LINE_END_HYPHEN = "\ufffe"
_BROKEN = re.compile(rf"\b(\w++){LINE_END_HYPHEN}(\w++)")
_WORD = re.compile(rf"[\w{LINE_END_HYPHEN}-]+")
_SHORTEST_TELLING_HALF = 4  # shorter syllables are often words too


class Spellings:
    """Goes by how the rest of the document spells the word."""

    def __init__(self, texts: list[str]) -> None:
        broken = {pair for text in texts if LINE_END_HYPHEN in text for pair in _BROKEN.findall(text.lower())}
        self._words = {word for text in texts for word in _WORD.findall(text.lower())} if broken else set()
        self._is_typeset = any(start + end in self._words for start, end in broken)

    def mended(self, text: str) -> str:
        if LINE_END_HYPHEN not in text:
            return text
        return _BROKEN.sub(lambda word: self._spellings(word)[0], text).replace(LINE_END_HYPHEN, "-")

    def others(self, text: str) -> list[str]:
        """Where the document does not settle a word, the spelling that `mended` did not choose."""
        words = _BROKEN.finditer(text) if LINE_END_HYPHEN in text else ()
        return [other for word in words for other in self._spellings(word)[1:]]

    def _spellings(self, word: re.Match[str]) -> list[str]:
        """Those that are possible, the likelier first."""
        start, end = word.groups()
        whole, compound = start + end, f"{start}-{end}"
        if compound.lower() in self._words or not whole.isalpha():
            return [compound]
        if whole.lower() in self._words:
            return [whole]
        known = sum(len(half) >= _SHORTEST_TELLING_HALF and half.lower() in self._words for half in (start, end))
        is_compound = known > self._is_typeset or start[-1].isupper() != end[0].isupper()
        return [compound, whole] if is_compound else [whole, compound]
