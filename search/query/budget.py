"""How much work one query may ask for. It is counted, not timed, so a query always gets the same answer.

Past a limit a query finds less, and its results say that it was cut short. docs/searching.md states each limit.
"""

# The plan
WORDS = 200  # a phrase or a set of alternatives is one, and so is a Chinese character
PREFIXES = 30  # looked up in the vocabulary, and as many again for exclusions
PREFIX_EXPANSIONS = 100
EXPANSIONS = PREFIXES * PREFIX_EXPANSIONS  # shared by the prefixes that a query looks for
SYNONYMS = 500
RESPACED_WORDS = 12  # the first ones, which are also tried joined, split, and in other layouts and scripts
SPLITS = 20  # phrases that are tried for each further piece of an unknown word
FLAGS = 50  # different words with a dash that are looked up as flags

# Finding phrases. A larger index allows more, so that the same queries are ordinary on it.
PHRASE_STEPS, PHRASE_STEPS_PER_POSITION = 5_000_000, 0.5

# Scanning passages, for nearness or for snippets
SCAN_LOOKUPS = 400_000  # patterns times pages
SCAN_OCCURRENCES = 600_000

# Ranking OpenSearch's candidates, whose postings come page by page
CANDIDATE_LOOKUPS = 120_000  # terms times pages
LOOKUPS_PER_CLAUSE = 3  # beside its terms, for scoring and highlighting it in a page
