"""Real titles of the judged sites, retyped as people would type them: how often is their page still first?"""

import argparse
import random
import re
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from anyascii import anyascii
from pypinyin import lazy_pinyin

from sitebee import Searcher
from sitebee.indexing.text.stopwords import STOP_WORDS
from tests.benchmarks.measure import table
from tests.benchmarks.relevance import index_site

SITES = ["postgres", "python", "sqlite", "office-ru", "office-zh"]
TITLES_PER_KIND = 60  # of each site
_KEYS = "qwertyuiop[]asdfghjkl;'zxcvbnm,.`", "йцукенгшщзхъфывапролджэячсмитьбюё"
_PLAIN = re.compile(r"[^\W_]+(?:[ .,'’-]{1,2}[^\W_]+){0,5}")
_NUMBERING = re.compile(r"(?:Chapter |Appendix )?(?:[A-Z]|\d+)(?:\.\d+)*\. ")


def once(pattern, replacement):
    """At one of the places where it can be done."""

    def retype(title, rng):
        if places := list(re.finditer(pattern, title)):
            place = rng.choice(places)
            return title[: place.start()] + place.expand(replacement) + title[place.end() :]
        return None

    return retype


def joined(title, rng):
    words = title.split()
    plain = [word.isalpha() and word.lower() not in STOP_WORDS and word[0] < "\u3000" for word in words]
    if places := [at for at in range(1, len(words)) if plain[at - 1] and plain[at]]:
        at = rng.choice(places)
        return " ".join([*words[: at - 1], words[at - 1] + words[at], *words[at + 1 :]])
    return None


def other_layout(title, rng):
    if title.isascii():
        return title.translate(str.maketrans(*_KEYS))
    return title.translate(str.maketrans(*_KEYS[::-1])) if re.fullmatch("[а-яё ]+", title) else None


def other_russian_form(title, rng):
    from sitebee.indexing.text.russian import dictionary_forms

    word = rng.choice(title.split())
    forms = sorted(dictionary_forms(word) - {word})
    return title.replace(word, rng.choice(forms)) if forms else None


KINDS = {
    "two words joined": joined,
    "a long word split": once(r"\b([a-zа-я]{4})([a-zа-я]{4,})\b", r"\1 \2"),
    "punctuation dropped": once(r"(?<=[a-zа-я])[-.'’](?=[a-zа-я])", ""),
    "code or unit joined": once(r"(?<=[a-z])[ -](?=\d)|(?<=\d)[ -](?=[a-z])", ""),
    "code or unit split": once(r"(?<=[a-z])(?=\d)|(?<=\d)(?=[a-z])", " "),
    "another Russian form": other_russian_form,
    "the other layout": other_layout,
    "transliteration": lambda title, _: anyascii(title).replace("'", "") if re.fullmatch("[а-яё ]+", title) else None,
    "pinyin": lambda title, _: "".join(lazy_pinyin(title)) if re.fullmatch("[一-鿿]{2,8}", title) else None,
}


def titles_of(searcher):
    """Those that only one page has, as they would be typed, each with its URL."""
    pages = (searcher.search("path:/", 1000, number, snippets=False).hits for number in range(1, 11))
    titles = [(_NUMBERING.sub("", " ".join(hit.title.split())).lower(), hit.url) for hits in pages for hit in hits]
    counts = Counter(title for title, _ in titles)
    return sorted((title, url) for title, url in titles if counts[title] == 1 and _PLAIN.fullmatch(title))


def trials(data):
    """The kind, whether the clean title puts its page first, and whether the retyped one does."""
    with Searcher(data) as searcher:

        def is_first(query, url):
            return [hit.url for hit in searcher.search(query, 1, snippets=False).hits] == [url]

        titles = titles_of(searcher)
        for kind, retype in KINDS.items():
            rng = random.Random(kind)
            retyped = [(title, query, url) for title, url in titles if (query := retype(title, rng))]
            for title, query, url in rng.sample(retyped, min(len(retyped), TITLES_PER_KIND)):
                yield kind, is_first(title, url), is_first(query, url)


def report(folders):
    by_kind = defaultdict(list)
    for data in folders:
        for kind, *outcome in trials(data):
            by_kind[kind].append(outcome)
    rows = []
    for kind in filter(by_kind.get, KINDS):
        count, (clean, retyped) = len(by_kind[kind]), map(sum, zip(*by_kind[kind], strict=True))
        rows.append(
            [kind, str(count), f"{clean / count:.0%}", f"{retyped / count:.0%}", f"{retyped / (clean or 1):.0%}"]
        )
    table(["kind", "titles", "clean title first", "retyped first", "share"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", nargs="*", default=SITES)
    sites = parser.parse_args().sites
    with tempfile.TemporaryDirectory() as scratch:
        for name in sites:
            index_site(name, Path(scratch, name))
        report([Path(scratch, name) for name in sites])


if __name__ == "__main__":
    main()
