"""The Refresh header, and the meta tag that stands for it."""

import re
from collections.abc import Callable

PROMPT_REFRESH = 10  # seconds; a slower refresh is a link on a page meant to be read
_REFRESH = re.compile(r"""\s*+(?=[\d.])(\d{0,9}+)[\d.]*+(?:\s*+[;,]|\s)\s*+(?:url\s*=\s*)?+['"]?([^'"]+)""", re.I)


def parse_refresh(value: str, link_to: Callable[[str], str | None]) -> tuple[int, str]:
    """The delay and the target, which is empty if there is none."""
    refresh = _REFRESH.match(value)
    return (int(refresh[1] or 0), link_to(refresh[2].strip()) or "") if refresh else (0, "")
