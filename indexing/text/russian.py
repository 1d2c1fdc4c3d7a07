"""The forms of a Russian noun to which Snowball gives different stems.

It takes the ends of "режим", "канал" and "печать" for verb endings, and knows nothing of the vowel that "список" loses
in "списки". A query therefore looks for the stems of these forms too.
"""

import re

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


def noun_forms(word: str) -> list[str]:
    """Enough of a lowered word's forms to give each of its stems, if it is a noun. Some may be no words at all."""
    if not (noun := _NOUN.fullmatch(word)):
        return []
    base = noun[1]
    others = [ending.sub(replacement, base) for ending, replacement in _FLEETING_VOWEL if ending.search(base)]
    return [base, f"{base}ь", *(f"{other}у" for other in (base, *others)), *others]
