"""Chinese typed as its pinyin. The characters are chosen by what stands together on pages, so names work too."""

import re
from collections import defaultdict
from functools import cache

from sitebee.search.query import homophones
from sitebee.search.query.patterns import phrase_pattern
from sitebee.search.query.spelling import Speller

_SYLLABLE = re.compile(
    "(?:[zcs]h|[bpmfdtnlgkhjqxrzcsyw])?(?:[iuv]?(?:a[io]?|ei?|ou?|[aeo]ng|[ae]n)|[iuv](?:ng?)?|iu|ui|er)"
)
_LONGEST_SYLLABLE, LONGEST = 6, 60  # letters
_CHARACTERS, _READINGS = 30, 8  # the commonest of a syllable, and of a longer stretch, that are followed further
_TITLE = 20  # pages that a title counts for. In running text, characters stand together by chance.
_MOST_STARTS = 8  # places from which a stretch is read


def is_pinyin(text: str) -> bool:
    """In lower case, and without tones. An apostrophe may part two syllables."""
    return len(text) <= LONGEST and 0 in _syllables(text)


def in_characters(text: str, speller: Speller) -> str:
    """Stretches of two characters or more that pages have. Empty if the text cannot be read so."""
    if not is_pinyin(text):
        return ""
    syllables = _syllables(text)
    # One lookup spares a site without Chinese the dictionary.
    sounds = {sound for own in syllables.values() for sound, _ in own}
    likely = tuple(character for sound in sorted(sounds) for character in homophones.sounding_like(sound))
    if not (likely and speller.has(likely)):
        return ""
    tried: set[int] = set()

    def read(start: int) -> str:
        if start in tried or len(tried) >= _MOST_STARTS:
            return ""
        tried.add(start)
        for end, stretch in sorted(_stretches(syllables, start, speller).items(), reverse=True):
            if end == len(text):
                return stretch
            if rest := read(end):
                return stretch + rest
        return ""

    return read(0)


def _syllables(text: str) -> dict[int, list[tuple[str, int]]]:
    """By where they start, each with where the next one does. Only those after which all the rest is pinyin."""
    found: dict[int, list[tuple[str, int]]] = {}
    for start in reversed(range(len(text))):
        for end in range(start + 1, min(start + _LONGEST_SYLLABLE, len(text)) + 1):
            following = end + text.startswith("'", end)
            if (following == len(text) or following in found) and _SYLLABLE.fullmatch(text, start, end):
                found.setdefault(start, []).append((text[start:end].replace("v", "u"), following))
    return found


def _stretches(syllables: dict[int, list[tuple[str, int]]], start: int, speller: Speller) -> dict[int, str]:
    """For each place that can be reached from this one, the likeliest characters up to there."""

    def commonest(texts: list[str]) -> dict[str, int]:
        patterns = [phrase_pattern(text, ()) for text in texts]
        written = [at for at, found in enumerate(speller.are_on_pages(patterns)) if found]
        counts = speller.page_counts([patterns[at] for at in written])
        return {texts[at]: count for count, at in sorted(zip(counts, written, strict=True), key=lambda e: -e[0])}

    readings: defaultdict[int, dict[str, int]] = defaultdict(dict, {start: {"": 0}})
    for at in sorted(syllables):
        own = sorted(readings.get(at, ()), key=lambda text: -readings[at][text])
        begun = [text for text in own if len(text) < 2][:_CHARACTERS] + [t for t in own if len(t) > 1][:_READINGS]
        for sound, end in syllables[at] if begun else ():
            characters = list(commonest(_characters().get(sound, [])))[:_CHARACTERS]
            readings[end] |= commonest([text + character for text in begun for character in characters])
    best = {}
    for end, counts in readings.items():
        offered = [text for text in sorted(counts, key=lambda text: -counts[text]) if len(text) > 1][:_READINGS]
        if len(offered) > 1:
            titles = speller.page_counts([phrase_pattern(text, ())._replace(in_title=True) for text in offered])
            claims = {text: counts[text] + _TITLE * count for text, count in zip(offered, titles, strict=True)}
            offered.sort(key=claims.__getitem__, reverse=True)
        # A character's rarer readings count only where nothing is read so as a rule.
        offered.sort(key=lambda text: not _is_read_as(text, syllables, start))
        if stretch := next(filter(speller.may_offer, offered), ""):
            best[end] = stretch
    return best


def _is_read_as(text: str, syllables: dict[int, list[tuple[str, int]]], at: int) -> bool:
    from pypinyin import lazy_pinyin

    for sound in lazy_pinyin(text):
        at = dict(syllables.get(at, ())).get(sound.replace("v", "u"), -1)
    return at > 0


@cache
def _characters() -> dict[str, list[str]]:
    """By each of their readings."""
    from anyascii import anyascii
    from pypinyin import Style, pinyin

    by_sound = defaultdict(list)
    characters = homophones.common_characters()
    for character, sounds in zip(characters, pinyin(list(characters), Style.TONE, heteronym=True), strict=True):
        for sound in set(map(anyascii, sounds)):
            by_sound[sound].append(character)
    return dict(by_sound)
