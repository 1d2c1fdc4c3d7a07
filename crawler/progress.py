"""The line that shows how far a run has got."""

import shutil
import sys
import time

from sitebee.crawler.report import counted, duration


class Progress:
    def __init__(self, *, is_shown: bool) -> None:
        self.visited = self.sites_done = self.sites_left = 0
        self._started, self._is_drawn = time.monotonic(), False
        self._is_shown = is_shown and sys.stderr.isatty()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def draw(self) -> None:
        if not self._is_shown:
            return
        line = f"{counted(self.visited, 'page')} visited, {self.visited / self.seconds:,.1f} a second"
        if self.sites_done + self.sites_left > 1:
            line += f"; {self.sites_done:,} of {self.sites_done + self.sites_left:,} sites done"
            if self.sites_done:
                line += f", about {duration(self.seconds * self.sites_left / self.sites_done)} left"
        print(f"\r\x1b[K{line[: shutil.get_terminal_size().columns - 1]}", end="", file=sys.stderr, flush=True)
        self._is_drawn = True

    def clear(self) -> None:
        if self._is_drawn:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self._is_drawn = False
