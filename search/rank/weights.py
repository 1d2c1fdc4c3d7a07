"""The ranking's numbers: one set for every site. docs/ranking.md says what each does and how they were fitted."""

from dataclasses import dataclass

QUESTION_LEADERS = 40  # the pages in which an answer or a pasted line is looked for
SITES_PROMOTED = 20  # at most, whose best pages are moved up among another site's


@dataclass(frozen=True)
class Weights:
    # BM25
    k1: float = 6.4
    b: float = 0.25
    # Occurrences that a word gains by its place, before saturation
    title_count: float = 3.5
    heading_count: float = 1.0
    link_count: float = 1.1
    # Gains by place that no number of occurrences can make up for
    title: float = 0.5
    title_part: float = 0.19
    title_length_power: float = 0.5
    url: float = 0.11
    heading: float = 0.1
    link: float = 0.055  # for each of three levels

    # Gains for being called exactly what the query, or a word of it, says
    title_name: float = 0.5
    url_name: float = 0.3
    heading_name: float = 0.25
    definition_name: float = 0.45
    term_name: float = 0.22
    link_name: float = 0.15  # for each of three levels
    reworded_name: float = 0.5
    partial_name: float = 0.58

    # The gain for a word that stands early in the text
    opening: float = 0.44  # where pages have 1,000 words on average
    opening_width: float = 45  # the words after which it is halved
    opening_growth: float = 0.56  # with the number of the query's words

    # A section's BM25, in which its heading and the page's title count again
    section_k1: float = 1.5
    section_b: float = 0.4
    section_heading: float = 2.0  # further occurrences for one in the heading
    # What that gains the page
    section: float = 0.3
    section_link: float = 0.02  # for each level
    whole_heading: float = 0.3  # for a heading that has no other words than the query's

    # Gains for words that stand together in a section
    same_passage: float = 0.22
    side_by_side: float = 0.15
    in_order: float = 0.15
    same_heading: float = 0.13

    # What the section that best answers a question gains, in best page scores
    answer: float = 1.0
    answer_k1: float = 2.5
    answer_b: float = 0.5
    answer_link: float = 0.7  # for each level
    keywords_if_asking: float = 0.2  # the share that is left of a section's other gains

    # Factors for the page itself
    authority: float = 0.013
    link_list: float = 0.4
    other_language: float = 0.1  # the share that a page loses if it is not in the visitor's
    front_page: float = 0.1
    talk_page: float = 0.95  # the share that a wiki's talk page loses

    # Words that a page need not have
    stop_word: float = 0.6
    across_words: float = 0.53
    character: float = 0.16

    # The factor for a page that lacks some of the words
    coverage_power: float = 1.0
    coverage_easing: float = 0.38  # with the number of the query's words

    # What a similarity of 1 is worth, in best word scores. A name or two is best left to words.
    meaning_of_two: float = 0.05  # words in the query
    meaning_of_four: float = 3.0
    meaning_of_seven: float = 4.0
    meaning_if_partial: float = 2.0  # at least, where no page has every word
