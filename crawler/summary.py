"""Adds up the runs of many sites into one report."""

from collections import Counter

from sitebee.crawler.progress import Progress
from sitebee.crawler.report import Report
from sitebee.crawler.state.run_end import SiteReport
from sitebee.indexing.store.runs import Outcome

STOPPED_EARLY = "Stopped early. The same command goes on from here."
_SITES_NAMED = 20


class Summary:
    """`named`: the user asked for these very sites. `listed`: they are from a list, so some will be dead."""

    def __init__(self, *, named: bool = False, listed: bool = False, verbose: bool = False) -> None:
        self.progress, self.verbose = Progress(is_shown=verbose), verbose
        self.remarks: list[str] = []  # on the run as a whole
        self.closing_notes: list[str] = []
        self.warnings: list[str] = []  # problems that do not make the run fail
        self.bad_lines: list[str] = []  # of the list
        self.busy = 0  # due sites that another process holds
        self.had_pages = False  # from earlier runs, which may have left only the dead sites of a list
        self._named, self._listed = named, listed
        self._outcomes: Counter[str] = Counter()
        self._totals: Counter[str] = Counter()
        self._skipped: Counter[str] = Counter()
        self._failed: Counter[str] = Counter()
        self._problems: list[str] = []
        self._notes: list[str] = []
        self._unmatched: dict[str, list[str]] = {}  # patterns, with the first few sites on which they matched nothing
        self._matched: set[str] = set()
        self._taken: set[str] = set()
        self._lost_ground = False

    def lose(self, name: str) -> None:
        self._taken.add(name)

    def add(self, report: SiteReport) -> None:
        run = report.run
        self._taken.discard(report.name)
        self._outcomes[str(run.outcome)] += 1
        self.progress.sites_done += 1
        self._totals.update(pages=run.pages, added=run.added, changed=run.changed, removed=run.removed)
        self._skipped += report.skipped
        self._failed += report.failed
        if len(self._notes) < _SITES_NAMED:
            self._notes += (f"{report.name}: {note}" for note in report.notes)
        for pattern, has_matched in report.patterns.items():
            if has_matched:
                self._matched.add(pattern)
            elif len(names := self._unmatched.setdefault(pattern, [])) < _SITES_NAMED:
                names.append(report.name)
        if run.outcome is not Outcome.OK:
            self._lost_ground |= report.had_pages
            if len(self._problems) < _SITES_NAMED:
                self._problems.append(f"{report.name}: {run.outcome}. {run.message}")

    def report(self, problem: str = "") -> Report:
        """`problem` is what ended the run early."""
        self.progress.clear()
        notes = self.remarks + self._notes + self._notes_on_patterns() + self.closing_notes
        problems = self.bad_lines + self._complaints() + self.warnings
        if self.busy:
            left = f"Sites left to another process that is crawling them: {self.busy:,}."
            (problems if self._named else notes).append(left)
        return Report(
            ok=self.has_succeeded() and not problem,
            indexed=self._totals["pages"],
            added=self._totals["added"],
            changed=self._totals["changed"],
            removed=self._totals["removed"],
            skipped=dict(self._skipped),
            failed=dict(self._failed),
            sites=dict(self._outcomes),
            problems=[*problems, problem] if problem else problems,
            notes=notes,
            seconds=self.progress.seconds,
        )

    def has_succeeded(self) -> bool:
        if not self._problems:
            return not (self._named and (self.busy or self._taken))
        is_lenient = self._listed or (self._outcomes.total() > _SITES_NAMED and not self._named)
        return is_lenient and not self._lost_ground and (self._outcomes[Outcome.OK] > 0 or self.had_pages)

    def _notes_on_patterns(self) -> list[str]:
        """One that many sites share need only match on one of them."""
        is_shared = self._listed or self._outcomes.total() > _SITES_NAMED
        idle = {
            pattern: names for pattern, names in self._unmatched.items() if not (is_shared and pattern in self._matched)
        }
        return [f"{', '.join(names)}: {pattern} matched nothing." for pattern, names in idle.items()][:_SITES_NAMED]

    def _complaints(self) -> list[str]:
        lines = list(self._problems)
        if unnamed := self._outcomes.total() - self._outcomes[Outcome.OK] - len(self._problems):
            lines.append(f"And {unnamed:,} more: see `sitebee status`.")
        taken = sorted(self._taken)[:_SITES_NAMED]
        return lines + [f"{name}: stopped, because the site was removed, changed or taken over." for name in taken]
