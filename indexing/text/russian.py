"""Russian words that belong together, and to which Snowball gives different stems.

It takes the ends of "режим", "канал" and "печать" for verb endings, and knows nothing of the vowel that "список" loses
in "списки". A query therefore looks for the stems of these forms too. And a visitor asks "как удалить" where a heading
says "Удаление", or for "таблицы" where it says "табличные".
No rule leads from "ребёнок" to "дети": that takes a dictionary.
"""

import re
from functools import cache
from typing import Any

from sitebee.indexing.text.stopwords import STOP_WORDS

_CONSONANT = "[бвгджзклмнпрстфхцчшщ]"
_NOUN = re.compile(rf"([а-я]{{2,}}?{_CONSONANT})(?:[аяуюеиыоь]|[ое][мвй]|[ая](?:[мх]|ми)|ью|)")
_FLEETING_VOWEL = [
    (re.compile(ending), replacement)
    for ending, replacement in (
        (rf"(?<=..{_CONSONANT})[ое]([кцлн])$", r"\1"),  # список, столбец, чисел
        (rf"(?<={_CONSONANT})([кн])$", r"о\1"),
        (rf"(?<={_CONSONANT})([кцлн])$", r"е\1"),
        (r"(?<=[аеоу])е([кц])$", r"й\1"),  # ячеек
        (r"(?<=л)е([кц])$", r"ь\1"),  # владелец
        (r"[йь]([кц])$", r"е\1"),
    )
]
_ACTION = re.compile(
    r"([а-я]{4,}?)(?:[еа]ни(?:[еяюий]|ем|я[мх]|ями)|[аяие]ть(?:ся)?|[ая][ею]т(?:ся)?)"
    r"|([а-я]{4,}[вйзр])к(?:[аиеу]|ой|а[мх]|ами)"
)
# The end of a verb's root, and what it becomes in the noun or the other aspect: вставить, вставлять.
_MUTATIONS = (("в", "вл"), ("б", "бл"), ("м", "мл"), ("п", "пл"), ("ст", "щ"), ("з", "ж"), ("д", "жд"), ("о", "ой"))
_ACTION_SUFFIXES = ("", "а", "я", "ен", "ан", "к")
# Of places and peoples: японский, российский, китайский, итальянский.
_OF_A_PLACE = re.compile(r"([а-я]{3,}?)(?:ий|й|ан|ян)?ск(?:и[йехм]|ими|ая|ую|о[йем]|ого|ому)")
_COUNTRY = re.compile(r"([а-я]{3,})(?:и(?:[яию]|ей)|(?<=а)(?:[йяюе]|ем))")
_COUNTRY_SUFFIXES = ("ск", "ийск", "йск", "ьянск")
_WORD = re.compile("[а-я]{3,30}")
_LEAST_SHARE = 0.2  # of the uses of a spelling, that a reading of it must have
_LONGEST_IRREGULAR_VERB = 5  # letters, as in идти and брать
_ADJECTIVE = re.compile(r"([а-я]{4,}?)(?:ионн|ов|н)(?:[ыо][йем]|ая|ую|ых|ыми|ого|ому)")


def noun_forms(word: str) -> list[str]:
    """Enough of a lowered word's forms to give each of its stems, if it is a noun. Some may be no words at all."""
    if not (noun := _NOUN.fullmatch(word)):
        return []
    base = noun[1]
    others = [ending.sub(replacement, base) for ending, replacement in _FLEETING_VOWEL if ending.search(base)]
    return [base, f"{base}ь", *(f"{other}у" for other in (base, *others)), *others]


def related_stems(word: str, stem: str) -> list[str]:
    """For a lowered word and its stem: a verb's noun and other aspect, a noun's adjective, and the reverse of each."""
    country = _COUNTRY.fullmatch(word)
    return _relatives(word, stem) + [country[1] + suffix for suffix in _COUNTRY_SUFFIXES if country]


def _relatives(word: str, stem: str) -> list[str]:
    if action := _ACTION.fullmatch(word):
        roots = [root := action[1] or action[2]]
        for pair in _MUTATIONS:
            roots += [root.removesuffix(old) + new for old, new in (pair, pair[::-1]) if root.endswith(old)]
        return [root + suffix for root in roots for suffix in _ACTION_SUFFIXES]
    if place := _OF_A_PLACE.fullmatch(word):
        return [
            root for root in dict.fromkeys([place[1], stem.removesuffix("ск"), place[1].rstrip("ь")]) if len(root) > 3
        ]
    if adjective := _ADJECTIVE.fullmatch(word):
        return [re.sub("ич$", "иц", adjective[1])]
    if len(stem) > 3 and _NOUN.fullmatch(word):
        return [re.sub("иц$", "ич", stem) + "н", f"{stem}ов", f"{stem}ионн", f"{stem}ск", f"{stem}анск"]
    return []


def dictionary_forms(word: str) -> set[str]:
    """All the forms of a folded word that is a noun or a short verb. Those of other words keep their stem."""
    if word in STOP_WORDS or not _WORD.fullmatch(word) or not _dictionary().word_is_known(word):
        return set()
    readings = _dictionary().parse(word)
    shares: dict[str, float] = {}
    for reading in readings:
        shares[reading.normal_form] = shares.get(reading.normal_form, 0) + reading.score
    forms = set()
    for lemma, reading in {reading.normal_form: reading for reading in reversed(readings)}.items():
        is_short_verb = reading.tag.POS in ("VERB", "INFN") and len(lemma) <= _LONGEST_IRREGULAR_VERB
        if shares[lemma] >= _LEAST_SHARE and (reading.tag.POS == "NOUN" or is_short_verb):
            forms |= {
                form.word.replace("ё", "е") for form in reading.lexeme if form.tag.POS in ("NOUN", "VERB", "INFN")
            }
    return forms - STOP_WORDS


def is_function_word(word: str) -> bool:
    return any(reading.tag.POS in ("NPRO", "PREP", "CONJ", "PRCL") for reading in _dictionary().parse(word))


@cache
def _dictionary() -> Any:
    import pymorphy3

    return pymorphy3.MorphAnalyzer()
