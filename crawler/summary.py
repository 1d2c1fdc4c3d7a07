"""Progress while a run lasts, and what is said at its end."""

import shutil
import sys
import time
from collections import Counter
from typing import TextIO

from sitebee.crawler.state.run_end import SiteReport
from sitebee.indexing.store.runs import Outcome
from sitebee.indexing.text.cleaning import one_line

STOPPED_EARLY = "Stopped early. The same command goes on from here."
_SITES_NAMED = 20


class Summary:
    """`named`: the user asked for these very sites. `listed`: they are from a list, so some will be dead."""

    def __init__(self, *, named: bool = False, listed: bool = False, out: TextIO | None = None) -> None:
        self.visited = self.sites_left = 0
        self.busy = 0  # due sites that another process holds
        self.had_pages = False  # from earlier runs, which may have left only the dead sites of a list
        self._named, self._listed, self._out = named, listed, out or sys.stdout
        self._started = time.monotonic()
        self._outcomes: Counter[str] = Counter()
        self._totals: Counter[str] = Counter()
        self._skipped: Counter[str] = Counter()
        self._failed: Counter[str] = Counter()
        self._problems: list[str] = []
        self._notes: list[str] = []
        self._taken: set[str] = set()
        self._lost_ground = self._drew_progress = False

    def lose(self, name: str) -> None:
        self._taken.add(name)

    def add(self, report: SiteReport) -> None:
        run = report.run
        self._taken.discard(report.name)
        self._outcomes[run.outcome] += 1
        self._totals.update(pages=run.pages, added=run.added, changed=run.changed, removed=run.removed)
        self._skipped += report.skipped
        self._failed += report.failed
        if len(self._notes) < _SITES_NAMED:
            self._notes += (f"{report.name}: {note}" for note in report.notes)
        if run.outcome is not Outcome.OK:
            self._lost_ground |= report.had_pages
            if len(self._problems) < _SITES_NAMED:
                self._problems.append(f"{report.name}: {run.outcome}. {run.message}")

    @property
    def sites_done(self) -> int:
        return self._outcomes.total()

    @property
    def succeeded(self) -> bool:
        if not self._problems:
            return not (self._named and (self.busy or self._taken))
        is_lenient = self._listed or (self.sites_done > _SITES_NAMED and not self._named)
        return is_lenient and not self._lost_ground and (self._outcomes[Outcome.OK] > 0 or self.had_pages)

    def show_progress(self) -> None:
        if not sys.stderr.isatty():
            return
        elapsed = time.monotonic() - self._started
        line = f"{self.visited:,} pages visited, {self.visited / elapsed:,.1f} a second"
        if self.sites_done + self.sites_left > 1:
            line += f"; {self.sites_done:,} of {self.sites_done + self.sites_left:,} sites done"
            if self.sites_done:
                line += f", about {_duration(elapsed * self.sites_left / self.sites_done)} left"
        print(f"\r\x1b[K{line[: shutil.get_terminal_size().columns - 1]}", end="", file=sys.stderr, flush=True)
        self._drew_progress = True

    def clear_progress(self) -> None:
        if self._drew_progress:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self._drew_progress = False

    def show(self, problem: str = "") -> None:
        """Only problems go to standard error, so that cron can mail just those."""
        self.clear_progress()
        lines, problems = self._results(), self._complaints()
        if self.busy:
            left = f"Sites left to another process that is crawling them: {self.busy:,}."
            (problems if self._named else lines).append(left)
        if problem:
            problems.append(problem)
        if not (lines or problems):
            lines.append("Nothing is due. `sitebee recrawl --all` revisits every site now.")
        for stream, said in ((self._out, lines), (sys.stderr, problems)):
            for line in said:
                print(one_line(line), file=stream, flush=True)

    def _results(self) -> list[str]:
        if not self.sites_done:
            return []
        totals = self._totals
        lines = [
            f"Indexed: {totals['pages']:,} pages ({totals['added']:,} added, {totals['changed']:,} changed, "
            f"{totals['removed']:,} removed) in {_duration(time.monotonic() - self._started)}",
            f"Skipped: {_by_reason(self._skipped)}",
            f"Failed: {_by_reason(self._failed)}",
        ]
        if self.sites_done > 1:
            lines.append(f"Sites: {_by_reason(self._outcomes)}")
        return lines + self._notes

    def _complaints(self) -> list[str]:
        lines = list(self._problems)
        if unnamed := self.sites_done - self._outcomes[Outcome.OK] - len(self._problems):
            lines.append(f"And {unnamed:,} more: see `sitebee status`.")
        taken = sorted(self._taken)[:_SITES_NAMED]
        return lines + [f"{name}: stopped, because the site was removed, changed or taken over." for name in taken]


def _by_reason(counts: Counter[str]) -> str:
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in counts.most_common())
    return f"{counts.total():,} ({reasons})" if counts else "0"


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
