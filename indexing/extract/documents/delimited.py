"""CSV, whichever delimiter it was saved with."""

import csv
import re
from collections import Counter
from io import StringIO
from itertools import islice

from sitebee.indexing.extract.documents.converted import Converted
from sitebee.indexing.extract.documents.plain_text import text_of
from sitebee.indexing.extract.documents.tables import tables_html
from sitebee.indexing.extract.source import Source

_DELIMITERS = "\t;,|"  # of two that fit equally, the first wins: numbers and prose hold commas
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)
_SAMPLE_ROWS, _SAMPLE_LENGTH = 100, 100_000


def convert(source: Source) -> Converted:
    text = text_of(source)
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    if hint := _EXCEL_HINT.match(text):
        text, delimiter = text[hint.end() :], hint[1]
    else:
        delimiter = max(_DELIMITERS, key=lambda delimiter: _even_rows(text[:_SAMPLE_LENGTH], delimiter))
    return Converted(tables_html([("", csv.reader(StringIO(text), delimiter=delimiter, skipinitialspace=True))]))


def _even_rows(sample: str, delimiter: str) -> int:
    """How many rows the delimiter cuts to one width. csv.Sniffer gives up at a title or a ragged row."""
    rows = islice(csv.reader(StringIO(sample), delimiter=delimiter), _SAMPLE_ROWS)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
