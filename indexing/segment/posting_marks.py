"""Where on a page a term stands, and how postings and positions record that."""

from enum import IntEnum
from typing import Any

import numpy as np

from sitebee.indexing.runtime.arrays import Array
from sitebee.indexing.text.words import FORM, LOOSE, PART, WHOLE


class TextField(IntEnum):
    """The fields of BM25F. They share one posting list, whose marks say which of them hold the term."""

    BODY = 0
    TITLE = 1
    H1 = 2
    HEADING = 3
    DEFINITION = 4
    COMMENT = 5  # its occurrences are not counted, so a term that is only here has no count and no marks
    # Not part of the page's text, so these have no stored positions.
    URL = 6
    LINK_1 = 7
    LINK_2 = 8
    LINK_3 = 9


# A posting is a page, a count and a byte of these marks.
IN_TITLE, IN_TITLE_PART, IN_URL, IN_HEADING, IN_DEFINITION, IN_LINK_1, IN_LINK_2, IN_LINK_3 = (1 << n for n in range(8))
AS_BARE_TERM = IN_TITLE_PART  # names have no parts, so among them this bit is free
IN_H1 = IN_DEFINITION  # among words, for which a defined term is a heading
FIELD_MARKS = {
    TextField.BODY: 0,
    TextField.TITLE: IN_TITLE,
    TextField.H1: IN_HEADING | IN_H1,
    TextField.HEADING: IN_HEADING,
    TextField.DEFINITION: IN_HEADING,
    TextField.COMMENT: 0,
    TextField.URL: IN_URL,
    TextField.LINK_1: IN_LINK_1,
    TextField.LINK_2: IN_LINK_1 | IN_LINK_2,
    TextField.LINK_3: IN_LINK_1 | IN_LINK_2 | IN_LINK_3,
}
# Counts are in half occurrences, up to MAX_COUNT.
COUNT_OF_KIND = {WHOLE: 2, PART: 1, LOOSE: 1, FORM: 2}
MAX_COUNT = 255

# An occurrence is one integer: position << 6 | text_field << 2 | kind.
POSITION_SHIFT = 6
FLAGS = (1 << POSITION_SHIFT) - 1


def flag_table(value: Any, dtype: type) -> Array:
    """value(text_field, kind) for each combination, indexed by an occurrence's flags."""
    table: Array = np.zeros(FLAGS + 1, dtype)
    for text_field in TextField:
        for kind in COUNT_OF_KIND:
            table[text_field << 2 | kind] = value(text_field, kind)
    return table


IS_COMMENT = flag_table(lambda text_field, kind: text_field == TextField.COMMENT, bool)


def is_shown_label(marks: Array, is_front_page: Array) -> Array:
    """Whether a term is in the title, the URL, a field or a site's own name. Link text is shown only by its source."""
    found: Array = (marks & (IN_TITLE | IN_TITLE_PART | IN_URL) != 0) | (marks & IN_LINK_3 != 0) & (is_front_page != 0)
    return found


def is_in_title(marks: Array) -> Array:
    found: Array = marks & (IN_TITLE | IN_TITLE_PART) != 0
    return found
