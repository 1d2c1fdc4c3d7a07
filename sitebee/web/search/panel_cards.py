"""What a hit shows beside its text: its picture, and the fields that tell it from the others."""

from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup

from sitebee.indexing.engines.query_parts import sites_of
from sitebee.indexing.page.fields import BUILT_IN, CURRENCY, PRICE, SKU, TAG, name_of
from sitebee.indexing.text.stopwords import STOP_WORDS
from sitebee.indexing.text.words import WORD, fold, latin_stemmer, term_of
from sitebee.indexing.urls.identity import as_sent, site_host, split_origin, without_port
from sitebee.search.query.parser import Text, parse
from sitebee.search.results import Hit, Results, Span, marked_html
from sitebee.settings.options import Options
from sitebee.web.search.panel import Panel
from sitebee.web.search.panel_fields import AUTHOR, AVAILABILITY, KNOWN_FIELDS, FieldWording, stock_of

_MOST_FIELDS, _MOST_MATCHED, _MOST_VALUES = 5, 2, 3  # on a hit, unless the owner chooses; further ones; of each
_LONGEST_VALUE = 60  # characters. A longer one is a description, and no fact to compare by
_QUERY_WORDS = 12  # that are looked for in fields


class Card(NamedTuple):
    picture: str = ""
    has_frame: bool = False  # with no picture, an item keeps in line with those that have one
    price: str = ""
    availability: str = ""
    stock: str = ""  # whether it can be had: see stock_of
    details: Sequence[tuple[str, Markup]] = ()  # each with its label


def cards_of(panel: Panel, wording: FieldWording, options: Options) -> list[Card]:
    """One for each hit. That of a page of documentation is empty."""
    if not (results := panel.results):
        return []
    pictures = [_picture(hit, options.image_hosts) for hit in results.hits]
    telling = [_telling_fields(hit, results, options.hit_fields) for hit in results.hits]
    if not (any(pictures) or any(telling)):
        return [Card()] * len(results.hits)
    words, cards = _QueryWords(results, is_typing=panel.asked.typing), []
    ordered_by = name_of(panel.asked.sort.removeprefix("-"))
    for hit, picture, names in zip(results.hits, pictures, telling, strict=True):
        own = {name: hit.fields[name] for name in names}
        if names and options.hit_fields is None:
            own |= _matched_fields(hit, names, words)
            own |= {name: hit.fields[name] for name in hit.fields.keys() & {ordered_by} if name not in BUILT_IN}
        stock = own.pop(AVAILABILITY, [])[:1]
        card = Card(
            picture=picture,
            has_frame=bool(picture or (names and any(pictures))),
            price=wording.prices(own.pop(PRICE, []), hit.fields.get(CURRENCY, []), hit.language),
            availability=_marked(hit, AVAILABILITY, stock, wording, words),
            stock=stock_of("".join(stock))[1],
            details=[(wording.label(name), _marked(hit, name, own[name], wording, words)) for name in own],
        )
        cards.append(card)
    return cards


def _picture(hit: Hit, allowed_hosts: Sequence[str]) -> str:
    """Another host would learn who searches, so only the owner can allow it. A site takes in its subdomains."""
    if not (hit.image and (url := as_sent(hit.image, hit.image))):
        return ""
    host = split_origin(url)[0].partition("://")[2]
    names = {"*", host, without_port(host), *(f"*.{parent}" for parent in sites_of(without_port(host))[1:])}
    is_allowed = hit.site in sites_of(site_host(url)) or not names.isdisjoint(map(str.lower, allowed_hosts))
    return url if is_allowed else ""


def _telling_fields(hit: Hit, results: Results, chosen: Sequence[str] | None) -> list[str]:
    if chosen is not None:
        return [name for name in map(name_of, chosen) if name in hit.fields]
    if not hit.fields:
        return []
    tags, facets = hit.fields.get(TAG, ()), results.facets or {}

    def is_on_all(name: str) -> bool:
        return results.total > 1 and facets.get(name, {}).get(hit.fields[name][0]) == results.total

    def tells(name: str, value: str) -> bool:
        # Some generators' fields are tags as well.
        return not (is_on_all(name) or value in tags or len(value) > _LONGEST_VALUE)

    known = [name for name in KNOWN_FIELDS if name in hit.fields and not (name == AUTHOR and is_on_all(name))]
    others = [name for name in hit.fields if name not in (*BUILT_IN, *KNOWN_FIELDS, CURRENCY, SKU)]
    return [*known, *(name for name in others if tells(name, hit.fields[name][0]))][:_MOST_FIELDS]


def _matched_fields(hit: Hit, shown: list[str], words: "_QueryWords") -> dict[str, list[str]]:
    """Those that say why it was found: they have a word that its title lacks."""
    in_title = {fold(hit.title[start:end]) for start, end in words.spans(hit.title, hit.language)}

    def explains(value: str) -> bool:
        return any(fold(value[start:end]) not in in_title for start, end in words.spans(value, hit.language))

    names = [name for name in hit.fields if name not in shown and (name == TAG or name not in BUILT_IN)]
    matched = [(name, values) for name in names if (values := list(filter(explains, hit.fields[name])))]
    seen = {value for name in shown for value in hit.fields[name]}
    return dict([(name, values) for name, values in matched if not seen.issuperset(values)][:_MOST_MATCHED])


def _marked(hit: Hit, name: str, values: list[str], wording: FieldWording, words: "_QueryWords") -> Markup:
    texts = [(text, words.spans(text, hit.language)) for text in (wording.value(name, value) for value in values)]
    shown = sorted(texts, key=lambda entry: not entry[1])[:_MOST_VALUES]
    return Markup(", ".join([marked_html(*entry) for entry in shown] + ["…"] * (len(texts) > len(shown))))


class _QueryWords:
    """The index does not keep where a word stands in a field, so the few values that are shown are read again."""

    def __init__(self, results: Results, *, is_typing: bool) -> None:
        query = parse(results.suggestion or results.query, list(results.facets or ()))
        texts = [
            text for each in query.expressions if not each.negated for text in each.options if isinstance(text, Text)
        ]
        found = [(word, text) for text in texts for word in WORD.finditer(text.text)][:_QUERY_WORDS]
        self._words = [word[1] for word, _ in found if word[1] and fold(word[1]) not in STOP_WORDS]
        self._runs = [word[2] for word, _ in found if word[2]]
        starts = [*results.prefixes, *(word[0] for word, text in found if text.prefix)]
        self._starts = tuple(map(fold, [*starts, *self._words[-1:] * is_typing]))
        self._terms: dict[str, set[str]] = {}

    def spans(self, text: str, language: str) -> tuple[Span, ...]:
        stemmer = latin_stemmer(language)
        if stemmer not in self._terms:
            self._terms[stemmer] = {term for word in self._words for term in term_of(word, [stemmer])}
        spans: list[Span] = []
        for word in WORD.finditer(text):
            if word[2]:
                spans += self._in_run(word[2], word.start())
            elif fold(word[1]).startswith(self._starts) or self._terms[stemmer].intersection(
                term_of(word[1], [stemmer])
            ):
                spans.append(word.span())
        return tuple(spans)

    def _in_run(self, run: str, start: int) -> list[Span]:
        """In a script without spaces: the pairs of characters that the query has too, and whole runs of one."""
        spans: list[Span] = []
        for at in range(len(run)):
            is_pair = any(run[at : at + 2] in asked for asked in self._runs) and (at + 1 < len(run) or not at)
            if is_pair or run[at] in self._runs:
                first = spans.pop()[0] if spans and spans[-1][1] >= start + at else start + at
                spans.append((first, start + min(at + 1 + is_pair, len(run))))
        return spans
