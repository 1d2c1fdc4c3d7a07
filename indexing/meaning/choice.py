"""Which model to use when the owner names none."""

from collections.abc import Mapping

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# The share of pages in other languages. A change of model embeds every page again, so the way back is longer.
_TO_MULTILINGUAL, _BACK_TO_ENGLISH = 0.05, 0.01


def default_model(pages_by_language: Mapping[str, int], in_use: str | None) -> str:
    """The English model is twice as quick and a fifth of the size. The other also reads English."""
    total, english = sum(pages_by_language.values()), pages_by_language.get("en", 0)
    others = total - english - pages_by_language.get("", 0)
    most_others, least_english = (_BACK_TO_ENGLISH, 0.75) if in_use == MULTILINGUAL else (_TO_MULTILINGUAL, 0.5)
    return ENGLISH if others <= most_others * total and english >= least_english * total else MULTILINGUAL
