"""robots.txt, as RFC 9309 defines it. Takes bytes; needs no network."""

import re
from functools import cached_property

from protego import Protego

from settings.options import ROBOTS_TOKEN

MAX_ROBOTS_BYTES = 2 * 2**20  # the RFC asks for 500 KiB at least
ROBOTS_LIFETIME = 86_400
_LINE = re.compile(r"\s*(user[- ]?agent|allow|dis+al+ow|crawl[- ]delay|site-?map)(?:\s*:|\s)\s*([^#]*)", re.IGNORECASE)
_PRODUCT_TOKEN = re.compile(r"\*(?!\S)|[a-z_-]*", re.IGNORECASE)
_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")


class Robots:
    """The group is chosen here, since Protego would take "site" to mean us. Protego matches the paths."""

    def __init__(self, body: bytes = b"", token: str = ROBOTS_TOKEN) -> None:
        if len(body) >= MAX_ROBOTS_BYTES:
            body = body[:MAX_ROBOTS_BYTES].rpartition(b"\n")[0]
        text = (
            body.decode("utf-16", "replace")
            if body[:2] in (b"\xff\xfe", b"\xfe\xff")
            else body.decode("utf-8-sig", "surrogateescape")
        )
        self.sitemaps: list[str] = []
        groups: dict[str, list[str]] = {}
        agents: list[str] = []
        in_rules = False
        for line in re.split("[\r\n]+", _ESCAPED_BYTE.sub(lambda byte: f"%{ord(byte[0]) & 0xFF:02X}", text)):
            if not (match := _LINE.match(line)):
                continue
            name, value = match[1].lower(), match[2].strip()
            if name.startswith("site"):
                self.sitemaps.append(value)
            elif name.startswith("user"):
                agent = next(_PRODUCT_TOKEN.finditer(value))[0].lower()
                agents, in_rules = [agent] if in_rules else [*agents, agent], False
                groups.setdefault(agent, [])
            else:
                in_rules = True
                for agent in {token.lower(), "*"}.intersection(agents):
                    groups[agent].append(f"{'Disallow' if name.startswith('dis') else name.capitalize()}: {value}")
        self._lines = groups.get(token.lower(), groups.get("*", []))
        self._matcher = _matcher(self._lines)
        delays = (_matcher([line]).crawl_delay("*") for line in self._lines if line.startswith("Crawl"))
        self.crawl_delay = max(filter(None, delays), default=0.0)

    def refusal(self, url: str) -> str | None:
        """The rule that forbids a URL, or None when it is allowed."""
        if not self._lines or self._matcher.can_fetch(url, "*"):
            return None
        return next((line for line, matcher in self._prohibitions if not matcher.can_fetch(url, "*")), "Disallow")

    @cached_property
    def _prohibitions(self) -> list[tuple[str, Protego]]:
        """Longest first, as they are matched. Naming the rule is not worth searching thousands for."""
        lines = sorted((line for line in self._lines if line.startswith("Disallow")), key=len, reverse=True)
        return [(line, _matcher([line])) for line in lines] if len(lines) <= 1000 else []


def _matcher(lines: list[str]) -> Protego:
    return Protego.parse("\n".join(["User-agent: *", *lines]))
