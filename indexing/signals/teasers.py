"""The teasers in a page's text: the titles of pages that it links to, and what it repeats of them under each."""

import re
import string
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Container, Iterator, Mapping, Sequence, Set
from functools import cached_property
from itertools import compress, count
from typing import NamedTuple

from msgspec import Struct

from sitebee.indexing.page.content import Content
from sitebee.indexing.page.repeats import Stretch
from sitebee.indexing.text.cleaning import line_starts

MORE = re.compile(
    r"\W*(?:(?:read|learn|see|view|continue|keep) (?:more|on|reading|post|article|details|the (?:full|rest)|full)\b"
    r"|(?:more|details|permalink|далее|подробнее)\W*$|читать|weiterlesen|lire la suite|leer más"
    r"|阅读|继续阅读|查看|更多)",
    re.IGNORECASE,
)
_NOT_COMPARED = (string.whitespace + string.punctuation).encode()
_TYPOGRAPHY = re.compile(b"\xe2\x80.", re.DOTALL)  # dashes, quotes and the ellipsis, in UTF-8
_NO_END = r"[^-–—·|.!?…。！？\n]*(?<! )"  # passed in one step, where trying each character for an end is slow
_SENTENCE = re.compile(rf"\S{_NO_END}.*?(?:[.!?]+(?= )|(?:…|\.\.\.)\]?|[。！？]|(?= [-–—·|] )|$)")
_CUT_OFF = re.compile(r"(?:…|\.\.\.)\W*$")
# What may share a line with a teaser's title: a date or a count, or an excerpt after a dash. A sentence may not.
_BEFORE_TITLE = re.compile(r"\W*|(?=.*\d)(?:\w++\W++){1,6}")
_AFTER_TITLE = re.compile(r"$| ?[-–—:·|(\[：（]| (?=.{0,30}\d)(?:\W*+\w++){1,8}[^\w.]*$")
_BYLINE = re.compile(r"(?=.{,201}+(?<![.!?。…])$)(?=\D*+\d).*(?:\b(?:19|20)\d\d\b|\d:\d\d).*")
_PAGER = re.compile(r"(?=.*\d).{,60}[^.!?。]")
_LONGEST_BEFORE_TITLE = 40
_REACH = 20_000  # characters, within which the next title is looked for
_EXCERPT_REACH = 4000  # bytes, within which its next sentence is looked for in a page
_TELLING = 12  # bytes; a shorter sentence turns up in any page
_PROSE = 80  # bytes; a shorter line may be a date, an author or a price
_MOST_MISSES = 3  # sentences in a row, after which the teaser must have ended


def squashed(text: str) -> bytes:
    """Without the spaces and punctuation in which an excerpt differs from its page."""
    if text.isascii():
        return text.encode().translate(None, _NOT_COMPARED).lower()
    plain = text.replace("«", "").replace("»", "").encode().translate(None, _NOT_COMPARED).lower()
    return _TYPOGRAPHY.sub(b"", plain)


def is_telling(text: str) -> bool:
    return len(text.encode()) > _TELLING


def _has_ellipsis(text: str) -> bool:
    return "…" in text or "..." in text


class Lead(Struct, gc=False):
    """A link that may be a teaser's."""

    target: int
    text: str
    titles: Sequence[str]  # that the teaser may show, the longest first
    is_card_or_more: bool = False  # its text runs on after the title, or says to read on


class Teaser(NamedTuple):
    target: int
    title: Stretch
    end: int  # the furthest that it can reach
    level: int  # of its title, if that is a heading
    lines: int  # up to its end


class ListText:
    def __init__(self, content: Content, template: frozenset[str]) -> None:
        self.text, self._template = content.text, template
        self._lines = content.text.split("\n")
        self._headings = content.headings

    @cached_property
    def _starts(self) -> list[int]:
        return line_starts(self._lines)

    @cached_property
    def _levels(self) -> dict[int, int]:
        return {line: level for line, level, _ in self._headings if level}

    def headings_at(self, level: int) -> int:
        return self._level_counts[level]

    @cached_property
    def _level_counts(self) -> Counter[int]:
        return Counter(self._levels.values())

    def teasers(self, leads: Sequence[Lead], untitled: Sequence[int] = ()) -> list[Teaser]:
        """`untitled` are the targets of further links, whose titles nothing tells."""
        titles = self._titles(leads)
        if untitled:
            titles |= self._unclaimed_headings(titles, untitled)
        found, numbers, headings = [], sorted(titles), sorted(self._levels) if titles else []
        for number, following in zip(numbers, [*numbers[1:], len(self._lines)], strict=False):
            # A heading above the title's own level is the list's.
            level = self._levels.get(number, 0)
            rest = headings[bisect_right(headings, number) : bisect_left(headings, following)]
            end = next((n for n in rest if not level or self._levels[n] <= level), following)
            found.append(Teaser(*titles[number], self._starts[end] - 1, level, end - number))
        return found

    def _titles(self, leads: Sequence[Lead]) -> dict[int, tuple[int, Stretch]]:
        """By line. The links come in the order of the text."""
        wanted = {title for lead in leads for title in lead.titles}.intersection(self._lines)
        numbers: defaultdict[str, deque[int]] = defaultdict(deque)
        for number in compress(count(), map((wanted - self._template).__contains__, self._lines)) if wanted else ():
            numbers[self._lines[number]].append(number)
        titles: dict[int, tuple[int, Stretch]] = {}
        reached, placed = 0, set[int]()
        for lead in leads:
            target, text, names = lead.target, lead.text, lead.titles
            if name := next((name for name in names if name in numbers), ""):
                # Pages of one title take its lines in turn. Any that are left are the first one's.
                lines = numbers[name]
                if target not in placed:
                    placed.add(target)
                    taken = [lines[0]] if lines[0] in titles else lines
                    titles |= {n: (target, self._whole(n)) for n in taken}
                    reached = self._starts[lines.popleft() if len(lines) > 1 else lines[0]]
            elif text in names and (start := self.text.find(text, reached, reached + _REACH)) >= 0:
                number, reached = bisect_right(self._starts, start) - 1, start + len(text)
                if self._is_set_apart(number, start, reached):
                    titles.setdefault(number, (target, (start, reached)))
        return titles

    def _whole(self, number: int) -> Stretch:
        return self._starts[number], self._starts[number + 1] - 1

    def _is_set_apart(self, number: int, start: int, end: int) -> bool:
        first, last = self._whole(number)
        return bool(
            start - first <= _LONGEST_BEFORE_TITLE
            and _BEFORE_TITLE.fullmatch(self.text[first:start])
            and _AFTER_TITLE.match(self.text, end, last)
        )

    def _unclaimed_headings(
        self, titles: Mapping[int, object], targets: Sequence[int]
    ) -> dict[int, tuple[int, Stretch]]:
        """Those among the teasers' headings, if there is one for each target."""
        levels = {self._levels[number] for number in titles if number in self._levels}
        if not levels and _has_ellipsis(self.text) and any(map(_CUT_OFF.search, self._lines)):
            levels = {max([2, *self._levels.values()])}
        numbers = [number for number, level in self._levels.items() if level in levels and number not in titles]
        pairs = zip(numbers, targets, strict=True) if len(numbers) == len(targets) else ()
        return {n: (target, self._whole(n)) for n, target in pairs}

    def has_body(self, teaser: Teaser) -> bool:
        """Whether enough follows its title to be worth a look at its page."""
        return is_telling(self.text[teaser.title[1] : min(teaser.end, teaser.title[1] + _PROSE)])

    def is_cut_off(self, teaser: Teaser) -> bool:
        body = self.text[teaser.title[1] : teaser.end]
        return _has_ellipsis(body) and any(_CUT_OFF.search(sentence) for _, sentence in self._sentences(teaser, ()))

    def sections(self, teaser: Teaser, link_texts: Set[str]) -> list[Stretch]:
        """The lines that only link to its page, as those of a table of contents do."""
        numbers = self._line_numbers(teaser)[1:]
        is_link = list(map(link_texts.__contains__, self._lines[numbers.start : numbers.stop]))
        if is_link and all(is_link):
            return [(self._starts[numbers.start], teaser.end)]
        return list(map(self._whole, compress(numbers, is_link)))

    def excerpt(self, teaser: Teaser, page: Callable[[], "Quotable"], link_texts: Set[str]) -> list[Stretch]:
        """What follows the title and is in its page too. A link to read on goes with it."""
        found: list[Stretch] = []
        more = sorted((squashed(text) for text in link_texts if MORE.match(text)), key=len, reverse=True)
        reached, misses, follows, is_proved = 0, 0, True, False
        for stretch, sentence in self._sentences(teaser, link_texts):
            plain = squashed(sentence)
            if more:
                is_link = any(plain in link for link in more)
                plain = (
                    b"" if is_link else next((plain.removesuffix(end) for end in more if plain.endswith(end)), plain)
                )
                is_proved |= is_link and bool(MORE.match(sentence))
            is_long = len(plain) >= _TELLING
            at = reached if not plain else page().place(sentence, plain, reached) if is_long or follows else -1
            if follows := at >= 0:
                found.append(stretch)
                reached, misses, is_proved = max(reached, at), 0 if is_long else misses, is_proved or is_long
            elif (misses := misses + (len(plain) >= 3 * _TELLING)) >= _MOST_MISSES:
                break
        return found if is_proved else []

    def _line_numbers(self, teaser: Teaser) -> range:
        first = bisect_right(self._starts, teaser.title[0]) - 1
        return range(first, first + teaser.lines)

    def _sentences(self, teaser: Teaser, skipped: Container[str]) -> Iterator[tuple[Stretch, str]]:
        for number in self._line_numbers(teaser):
            if (line := self._lines[number]) not in skipped and line not in self._template:
                start = max(self._starts[number], teaser.title[1])
                for sentence in _SENTENCE.finditer(self.text, start, self._starts[number + 1] - 1):
                    yield sentence.span(), sentence[0]

    def first_lines(self, teaser: Teaser, most: int) -> Stretch:
        return teaser.title[0], self._starts[self._line_numbers(teaser)[:most].stop] - 1

    def prose(self, text: str) -> list[str]:
        """The long lines of what is left of the text."""
        lines = (
            line for line in filter(None, text.split("\n")) if 3 * len(line) >= _PROSE and line not in self._template
        )
        return [line for line in lines if len(line.strip().encode()) >= _PROSE and not _BYLINE.fullmatch(line)]

    def sentences_before(self, place: int) -> list[str]:
        """The lines that say something, however short: no heading, and nothing that a page's number changes."""
        lines = enumerate(self._lines[: bisect_right(self._starts, place) - 1])
        plain = (line for number, line in lines if number not in self._levels and line not in self._template)
        return [line for line in plain if is_telling(line) and not _PAGER.fullmatch(line)]


class Quotable:
    """A page's text, to look for excerpts in. Most come from its start, so the rest is made ready only on demand."""

    def __init__(self, text: str) -> None:
        self._text, self._read, self._squashed = text, 0, b""

    def place(self, sentence: str, plain: bytes, reached: int) -> int:
        """Where it has the sentence, or -1. An excerpt may skip a part, such as a caption, but adds no word."""
        end = reached + len(plain) + _EXCERPT_REACH
        while len(self._squashed) < end and self._read < len(self._text):
            start, self._read = self._read, 2 * self._read + 2 * _EXCERPT_REACH
            self._squashed += squashed(self._text[start : self._read])
        find = self._squashed.find
        if (at := find(plain, 0 if reached < _EXCERPT_REACH else reached, end)) >= 0:
            return at
        starts_alike = len(plain) >= _TELLING and find(plain[:_TELLING], 0, end) >= 0
        return reached if starts_alike and all(find(squashed(word), 0, end) >= 0 for word in sentence.split()) else -1
