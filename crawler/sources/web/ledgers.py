"""The account of each shape of URL: its credit, and the URLs that wait for it."""

import heapq
from dataclasses import dataclass, field
from itertools import count

FULL = 600  # the credit that a shape starts with. A try that yields nothing costs a part of it.
REAL = (
    2  # pages with new content, after which a shape is one that real pages have. The first may only be a new template.
)


@dataclass(slots=True, eq=False)
class Ledger:
    name: str
    marks: frozenset[str] = frozenset()  # of a view
    credit: float = FULL
    good: int = 0
    revisions: int = 0
    tries: int = 0
    pending: int = 0
    samples: int = 0  # tries in spite of having no credit
    is_remembered: bool = False  # as closed, by an earlier run
    is_in_line: bool = False
    waiting: list[str] = field(default_factory=list)  # page keys
    charged: set[int] = field(default_factory=set)  # the subjects or parents that have cost it something
    fertile: set[int] = field(default_factory=set)  # the subjects of which it has given new content

    @property
    def is_closed(self) -> bool:
        return self.credit <= 0

    @property
    def is_proven(self) -> bool:
        return self.good >= REAL and self.credit > FULL / 2

    def charge(self, cost: float) -> None:
        self.credit = max(self.credit - cost, 0)

    def reward(self, *, is_page: bool) -> None:
        """For a page with new content, or else for one that has led to such a page."""
        self.good += is_page
        most = 4 * FULL if self.marks else FULL
        self.credit = min(self.credit + (FULL / 3 if self.good < REAL else 2 * FULL), most)

    def is_first_from(self, source: str) -> bool:
        """One page may link to any number of dead ones, and that says little of other pages' links."""
        size = len(self.charged)
        self.charged.add(hash(source))
        return len(self.charged) > size

    def take(self) -> str:
        """The last, the first, the middle one and so on, so that no run of bad ones decides for all."""
        turn, self.tries = self.tries, self.tries + 1
        if self.is_proven or not turn:
            return self.waiting.pop()
        place = int(f"{turn - 1:b}"[::-1], 2) / 2 ** max((turn - 1).bit_length(), 1)
        return self.waiting.pop(int(place * len(self.waiting)))


class Line:
    """The ledgers whose URLs wait, with the most promising first. A page is better met by its path than by a query."""

    def __init__(self, *, samples_remembered: bool) -> None:
        self._heap: list[tuple[bool, bool, int, int, int, Ledger]] = []
        self._order, self._samples_remembered = count(), samples_remembered

    def join(self, ledger: Ledger) -> None:
        if not ledger.is_in_line and self._may_try(ledger):
            ledger.is_in_line = True
            rank = ledger.is_closed, "?" in ledger.name, -min(ledger.good, REAL), len(ledger.marks), next(self._order)
            heapq.heappush(self._heap, (*rank, ledger))

    def next(self) -> Ledger | None:
        while self._heap:
            ledger = heapq.heappop(self._heap)[-1]
            ledger.is_in_line = False
            if self._may_try(ledger):
                return ledger
        return None

    def _may_try(self, ledger: Ledger) -> bool:
        if not ledger.waiting:
            return False
        if not ledger.is_closed:
            return ledger.is_proven or ledger.pending <= ledger.tries // 8
        if ledger.is_remembered:
            return not (ledger.pending or ledger.samples) and self._samples_remembered
        # The more there is to lose, the more samples: for a thousand URLs, three of a view and seven of a series.
        size = len(ledger.waiting).bit_length() - 3
        return not ledger.pending and ledger.samples < (size // 2 if ledger.marks else size)
