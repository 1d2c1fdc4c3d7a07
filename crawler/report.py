"""What a run did, as the Python API returns it and as the commands print it."""

import sys
from collections import Counter
from dataclasses import dataclass, field
from typing import TextIO

from sitebee.indexing.text.cleaning import one_line

NOTHING_DUE = "Nothing is due. `sitebee recrawl --all` revisits every site now."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


@dataclass(frozen=True)
class Report:
    ok: bool = True  # the command would exit with 0
    indexed: int = 0  # the pages that the visited sites now have in the index
    added: int = 0
    changed: int = 0
    removed: int = 0
    skipped: dict[str, int] = field(default_factory=dict)  # by reason
    failed: dict[str, int] = field(default_factory=dict)
    sites: dict[str, int] = field(default_factory=dict)  # by outcome
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    seconds: float = 0

    def show(self, out: TextIO | None = None) -> None:
        """Only problems go to standard error, so that cron can mail just those."""
        lines = self._counts() + self.notes
        if self.ok and not (lines or self.problems):
            lines = [NOTHING_DUE]
        for stream, said in ((out or sys.stdout, lines), (sys.stderr, self.problems)):
            for line in said:
                print(one_line(line), file=stream, flush=True)

    def _counts(self) -> list[str]:
        if not self.sites:
            return []
        lines = [
            f"Indexed: {counted(self.indexed, 'page')} ({self.added:,} added, {self.changed:,} changed, "
            f"{self.removed:,} removed) in {duration(self.seconds)}",
            f"Skipped: {_by_reason(self.skipped)}",
            f"Failed: {_by_reason(self.failed)}",
        ]
        return [*lines, f"Sites: {_by_reason(self.sites)}"] if sum(self.sites.values()) > 1 else lines


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def _by_reason(counts: dict[str, int]) -> str:
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in Counter(counts).most_common())
    return f"{sum(counts.values()):,} ({reasons})" if counts else "0"
