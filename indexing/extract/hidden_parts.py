"""The parts of a file that are hidden from its readers, or damaged. Light to import: the crawler counts them."""

import re
from collections import Counter

import msgspec

from sitebee.indexing.extract.source import Extraction

HIDDEN_SHEET, HIDDEN_SLIDE, SPEAKER_NOTE = "hidden sheet", "hidden slide", "speaker note"
HIDDEN_ROW, HIDDEN_COLUMN = "hidden row", "hidden column"
UNREADABLE_PAGE, UNREADABLE_SHEET = "unreadable page", "unreadable sheet"
_PARTS = (HIDDEN_SHEET, HIDDEN_ROW, HIDDEN_COLUMN, HIDDEN_SLIDE, SPEAKER_NOTE, UNREADABLE_PAGE, UNREADABLE_SHEET)
_COUNTED = re.compile(rf"(?:left out:|,) (\d+) ({'|'.join(_PARTS)})")


class PartialReading(Extraction):
    left_out: Counter[str] = msgspec.field(default_factory=Counter)


def describe_parts(parts: Counter[str]) -> str:
    return "left out: " + ", ".join(f"{count} {part}{'s' * (count > 1)}" for part, count in sorted(parts.items()))


def parts_in(detail: str) -> Counter[str]:
    """Reads `describe_parts` back from a stored page's detail."""
    return Counter({part: int(count) for count, part in _COUNTED.findall(detail)})
