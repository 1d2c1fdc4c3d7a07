"""Page builders for tests whose markup is beside the point."""

import random

_WORDS = "amber birch cedar delta ember fjord grove heath islet knoll ledge marsh oasis prairie quarry ridge".split()  # noqa: SIM905


def filler(seed, words=60):
    return " ".join(random.Random(seed).choices(_WORDS, k=words)) + "."


def bodies(**texts):
    """One page for each keyword, with a title that matches nothing."""
    return {f"{name}.html": f"<title>Untitled{n}</title><p>{text}" for n, (name, text) in enumerate(texts.items())}


def marked(hit):
    return [hit.snippet[start:end] for start, end in hit.matches]
