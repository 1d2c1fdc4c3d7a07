"""Queries made to cost as much as they can, for the tests and for the benchmark."""

import string

from sitebee.search.query.parser import MAX_QUERY_LENGTH

ALPHABET = " ".join(f"{letter}*" for letter in string.ascii_lowercase)
PREFIX_GROUPS = ("a* OR c* OR s* " * 200)[:MAX_QUERY_LENGTH]
HAN = [chr(code) for code in range(0x4E00, 0x9FA6)]
SCRAPS = ['"', "-", "*", " ", " OR ", "title:", "site:", "path:", "after:", "(", "\ud800", "\0", "я", "中文", "_", "＂"]


def piece_makers(rng, words):
    """Each makes one clause of its kind from `words`, a site's commonest first."""
    pool = words[: rng.choice([3, 10, 40, 400])]

    def word():
        return rng.choice(pool)

    def prefix():
        return f"{word()[: rng.choice([1, 1, 2])]}*"

    def phrase():
        return '"' + " ".join(word() for _ in range(rng.choice([1, 2, 2, 2, 3]))) + '"'

    def group(make):
        size = rng.choice([2, 3, 10, 400])
        return lambda: " OR ".join(make() for _ in range(size))

    def typo():
        text = word() + word()
        return text[:2] + rng.choice("xzq") + text[2:]

    def condition():
        field = rng.choice([f"site:{word()}.test/{word()}", f"path:{word()}", f"before:{rng.randint(1000, 1999)}"])
        return f"-{field}"

    return {
        "words": word,
        "prefixes": prefix,
        "prefix groups": group(prefix),
        "word groups": group(word),
        "phrases": phrase,
        "phrase groups": group(phrase),
        "repeats in a phrase": lambda: '"' + " ".join([word()] * rng.choice([2, 20, 400])) + '"',
        "excluded words": lambda: f"-{word()}",
        "excluded prefixes": lambda: f"-{prefix()}",
        "excluded phrases": lambda: f"-{phrase()}",
        "filters": condition,
        "titles": lambda: f"title:{rng.choice([word, prefix, phrase])()}",
        "Chinese": lambda: "".join(rng.choices(HAN, k=rng.choice([2, 150, 2000]))),
        "typos": typo,
        "identifiers": lambda: "".join(word().title() for _ in range(20)),
        "scraps": lambda: "".join(rng.choices([*SCRAPS, word()], k=5)),
    }


def costly_query(rng, words):
    """Its kind, and the query."""
    makers = piece_makers(rng, words)
    kinds = rng.sample(list(makers), rng.choice([1, 1, 1, 2, 4]))
    length = rng.choice([100, 500, MAX_QUERY_LENGTH, MAX_QUERY_LENGTH, MAX_QUERY_LENGTH, 9000])
    query = rng.choice(words[:5])
    while len(query) < length:
        query += " " + makers[rng.choice(kinds)]()
    return kinds[0] if len(kinds) == 1 else "mixed", query[:length]


def costly_options(rng):
    limit, page = rng.choice([(10, 1), (1000, 1), (1000, 1), (1000, 3), (10, 900)])
    sort = rng.choice(["relevance", "relevance", "date"])
    return {"limit": limit, "page": page, "sort": sort, "facets": True, "explain": rng.random() < 0.5}
