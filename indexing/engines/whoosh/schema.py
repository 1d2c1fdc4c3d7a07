"""The schema that plain Whoosh finds in our index. sitebee's own searches never read it.

It is pickled, so it is made only of Whoosh's classes, PyStemmer and the standard library: opening the index needs no
sitebee. Whoosh's own stemmers will not do, since they are an older Snowball and give other stems.
"""

import unicodedata
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

from sitebee.indexing.engines.whoosh import layout
from sitebee.indexing.text import folding, words

with warnings.catch_warnings(action="ignore"):  # Whoosh's source raises SyntaxWarnings when first compiled
    from whoosh import analysis, fields, formats

_KEEP = "|"  # with this around each of its letters, a word has nothing that a stemmer would change


def schema(latin_stemmer: str) -> fields.Schema:
    # To Whoosh our marks are values that this format has none of, so it leaves them unread.
    text = fields.FieldType(formats.Existence(), _analyzer(latin_stemmer), scorable=True)
    text.multitoken_query = "and"
    return fields.Schema(**{layout.FIELD: text}, page=fields.STORED, url=fields.STORED, title=fields.STORED)


def _analyzer(latin_stemmer: str) -> Any:
    """The first of `words.stems`, as filters. Each stemmer leaves the other scripts alone."""
    return analysis.CompositeAnalyzer(
        # Every character and every pair of an unspaced run is a term.
        analysis.RegexTokenizer(f"{words.SPACED_WORD}|[{words.UNSPACED}]{{1,2}}"),
        _applying(partial(unicodedata.normalize, "NFKD")),
        _applying(str.casefold),
        analysis.SubstitutionFilter(folding.OPTIONAL, ""),
        _applying(partial(unicodedata.normalize, "NFC")),
        analysis.CharsetFilter(folding.SAME_LETTERS),
        analysis.SubstitutionFilter("^_+(?=[^_])|(?<=.)_+$", ""),
        # Short words and identifiers are not stemmed.
        analysis.SubstitutionFilter(r"^(?:..?|.*[\W\d_].*)$", rf"\g<0>{_KEEP}"),
        analysis.SubstitutionFilter(f"(?=.*[{_KEEP}]$)", _KEEP),
        *map(analysis.PyStemmerFilter, [latin_stemmer, "ru", *words.STEMMER_BY_SCRIPT.values()]),
        analysis.SubstitutionFilter(f"[{_KEEP}]", ""),
        _applying(partial(unicodedata.normalize, "NFD")),
        analysis.SubstitutionFilter(folding.ACCENT, ""),
        _applying(partial(unicodedata.normalize, "NFC")),
        analysis.CharsetFilter(folding.PLAIN_LETTERS),
    )


def _applying(change: Callable[[str], str]) -> Any:
    """Whoosh's one filter that takes any function."""
    return analysis.StemFilter(change, cachesize=None)
