"""What each mark of a URL has yielded, across all the shapes that have it."""

from collections import Counter
from collections.abc import Iterable

from sitebee.crawler.sources.web.ledgers import REAL
from sitebee.crawler.sources.web.tries import VIEW_TRIES, Try


class Reputation:
    def __init__(self, discredited: Iterable[str]) -> None:
        self._good, self._bad = Counter[str](), Counter(dict.fromkeys(discredited, VIEW_TRIES))

    def reward(self, marks: Iterable[str]) -> None:
        self._good.update(marks)

    def charge(self, marks: Iterable[str]) -> None:
        self._bad.update(marks)

    def is_discredited(self, mark: str) -> bool:
        return self._bad[mark] >= VIEW_TRIES * (1 + self._good[mark])

    def discredited(self) -> list[str]:
        """The worst first."""
        return [mark for mark, _ in self._bad.most_common() if self.is_discredited(mark)]

    def bad_mark(self, attempt: Try) -> str:
        """One that has come to nothing in other shapes. A lone parameter may be what tells real pages apart."""
        if (attempt.view or attempt.series).good >= REAL or not (attempt.view or attempt.is_compound):
            return ""
        return max(filter(self.is_discredited, sorted(attempt.marks)), key=self._bad.__getitem__, default="")
