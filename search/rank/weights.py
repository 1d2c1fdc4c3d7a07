"""The ranking's numbers: one set for every site. docs/ranking.md says what each does and how they were fitted."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Weights:
    # BM25
    k1: float = 1.9
    b: float = 0.4
    # Occurrences that a word gains by its place, before saturation
    title_count: float = 3.2
    heading_count: float = 1.0
    link_count: float = 1.0
    # Gains by place that no number of occurrences can make up for
    title: float = 0.4
    title_part: float = 0.15
    title_length_power: float = 0.5
    url: float = 0.1
    heading: float = 0.15
    link: float = 0.05  # for each of three levels

    # Gains for being called exactly what the query, or a word of it, says
    title_name: float = 0.5
    url_name: float = 0.3
    heading_name: float = 0.25
    definition_name: float = 0.45
    term_name: float = 0.22
    link_name: float = 0.15  # for each of three levels
    reworded_name: float = 0.5
    partial_name: float = 0.4

    # Gains for words that stand together
    same_passage: float = 0.2
    side_by_side: float = 0.1
    in_order: float = 0.1
    same_heading: float = 0.1

    # Factors for the page itself
    authority: float = 0.01
    link_list: float = 0.4
    front_page: float = 0.1

    # Words that a page need not have
    stop_word: float = 0.3
    across_words: float = 0.3
    character: float = 0.2
    coverage_power: float = 0.8
