"""Command-line flags, such as -m and --wait. Each is a term of its own, beside the word that follows its dashes."""

import re

from sitebee.indexing.text.folding import MAX_WORD_LENGTH

_OTHER_DASHES = "\u2010\u2011\u2212"  # typesetters put these in manual pages
# Dashes that neither join two words nor subtract. Starting with a plain character lets the search skip ahead.
DASHES = re.compile(r"-(?<![0-9A-Za-z_\xc0-\u0dff\u1e00-\u1fff)\]>+#-]-)(-?)(?=[0-9A-Za-z])")
_NAME = re.compile(r"[0-9A-Za-z_]+")


def with_plain_dashes(text: str) -> str:
    if not text.isascii():
        for dash in _OTHER_DASHES:
            text = text.replace(dash, "-")
    return text


def flags_in(text: str) -> dict[int, str]:
    """The term of each flag, by where its name starts. That of --dry-run is --dry, which "run" then follows."""
    text = with_plain_dashes(text)
    if "-" not in text:
        return {}
    names = ((dashes[0], _NAME.match(text, dashes.end())) for dashes in DASHES.finditer(text))
    return {name.start(): dashes + name[0][:MAX_WORD_LENGTH].lower() for dashes, name in names if name}
