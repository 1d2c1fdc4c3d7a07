"""robots.txt, as RFC 9309 defines it. Takes bytes; needs no network."""

import re
from collections.abc import Collection
from functools import cached_property

from protego import Protego
from w3lib.encoding import html_to_unicode

from sitebee.settings.options import ROBOTS_TOKEN

MAX_ROBOTS_BYTES = 2 * 2**20  # the RFC asks for 500 KiB at least
ROBOTS_LIFETIME = 86_400
_LINE = re.compile(r"\s*(user[- ]?agent|allow|dis+al+ow|crawl[- ]delay|site-?map)(?:\s*:|\s)\s*([^#]*)", re.IGNORECASE)
_PRODUCT_TOKEN = re.compile(r"\*(?!\S)|[a-z_-]*", re.IGNORECASE)
_NAMED_PATH = re.compile(r"\w+: /[^*]")
_SECONDS = re.compile(r"\d*[.,]?\d+", re.ASCII)


class Robots:
    """The group is chosen here, since Protego would take "site" to mean us. Protego matches the paths."""

    def __init__(self, body: bytes = b"", token: str = ROBOTS_TOKEN, *, folder: str = "/") -> None:
        """In a file that is served from a `folder` below the root, a path may start at either."""
        text = html_to_unicode("text/plain; charset=utf-8", body[:MAX_ROBOTS_BYTES])[1]
        lines = re.split("[\r\n]+", text.lstrip("\ufffd"))  # what is left of a damaged byte order mark
        if len(body) > MAX_ROBOTS_BYTES:
            lines.pop()  # half a rule would mean something else
        self.sitemaps: list[str] = []
        groups: dict[str, list[str]] = {}
        agents: set[str] = set()
        in_rules = False
        for line in lines:
            if not (match := _LINE.match(line)):
                continue
            name, value = match[1].lower(), match[2].strip()
            if name.startswith("site"):
                self.sitemaps.append(value)
            elif name.startswith("user"):
                agent = next(_PRODUCT_TOKEN.finditer(value))[0].lower()
                if in_rules:
                    agents, in_rules = set(), False
                agents.add(agent)
                groups.setdefault(agent, [])
            else:
                in_rules = True
                for agent in agents & {token.lower(), "*"}:
                    groups[agent].append(f"{'Disallow' if name.startswith('dis') else name.capitalize()}: {value}")
        self._lines = groups.get(token.lower(), groups.get("*", []))
        if folder != "/":
            self._lines += [line.replace("/", folder, 1) for line in self._lines if _NAMED_PATH.match(line)]
        self._matcher = _matcher(self._lines) if self._lines else None
        delays = (_SECONDS.match(line.partition(": ")[2]) for line in self._lines if line.startswith("Crawl"))
        self.crawl_delay = max((float(delay[0].replace(",", ".")) for delay in delays if delay), default=0.0)

    def refusal(self, url: str) -> str | None:
        """The rule that forbids a URL, or None when it is allowed."""
        if self._matcher is None or self._matcher.can_fetch(url, "*"):
            return None
        return next((line for line, matcher in self._prohibitions if not matcher.can_fetch(url, "*")), "Disallow")

    def refusal_of_any(self, spellings: Collection[str]) -> str | None:
        """For the URLs of one page. A rule against one counts, unless an Allow exempts another from that rule."""
        rules = {url: self.refusal(url) for url in sorted(spellings)}
        allowed = [url for url, rule in rules.items() if not rule]
        for rule in filter(None, rules.values()):
            if all(_matcher([rule]).can_fetch(url, "*") for url in allowed):
                return rule
        return None

    @cached_property
    def _prohibitions(self) -> list[tuple[str, Protego]]:
        """Longest first, as they are matched. Naming the rule is not worth searching thousands for."""
        lines = sorted((line for line in self._lines if line.startswith("Disallow")), key=len, reverse=True)
        return [(line, _matcher([line])) for line in lines] if len(lines) <= 1000 else []


def _matcher(lines: list[str]) -> Protego:
    return Protego.parse("\n".join(["User-agent: *", *lines]))
