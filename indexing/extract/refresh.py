"""The Refresh header, and the meta tag that stands for it."""

import re
from collections.abc import Callable

PROMPT_REFRESH = 10  # seconds; a slower refresh is a link on a page meant to be read
_REFRESH = re.compile(r"""\s*+(?=[\d.])(\d{0,9}+)[\d.]*+(?:\s*+[;,]|\s)\s*+(?:url\s*=\s*)?+['"]?([^'"]+)""", re.I)
_RELOAD = re.compile(r"\s*+(\d{1,9}+)[\d.]*+[\s;,]*+(?:url\s*=[\s'\"]*)?", re.IGNORECASE)


def is_reload(value: str, url: str, link_to: Callable[[str], str | None]) -> bool:
    """Whether it promptly asks for the page at `url` again."""
    if bare := _RELOAD.fullmatch(value):
        return int(bare[1]) <= PROMPT_REFRESH
    delay, target = parse_refresh(value, link_to)
    return target == url and delay <= PROMPT_REFRESH


def parse_refresh(value: str, link_to: Callable[[str], str | None]) -> tuple[int, str]:
    """The delay and the target, which is empty if there is none."""
    refresh = _REFRESH.match(value)
    return (int(refresh[1] or 0), link_to(refresh[2].strip()) or "") if refresh else (0, "")
