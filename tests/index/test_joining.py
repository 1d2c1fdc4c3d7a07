"""Pages that come back from OpenSearch one by one read as if they had been indexed together."""

import json

import numpy as np
import pytest

from sitebee.indexing.content import Content
from sitebee.indexing.engines.opensearch import joining
from sitebee.indexing.engines.opensearch.documents import decode_page, encode_pages
from sitebee.indexing.packing import pack
from sitebee.indexing.segment.page import IndexPage
from sitebee.indexing.segment.snapshot import Snapshot
from sitebee.search.query.planner import phrase_pattern
from sitebee.search.rank.retrieve.matching import PatternFinder

TEXTS = ["red fox", "old dog", "fox red fox", "", "a red dog and a red fox"]


@pytest.mark.parametrize("other_terms", [0, 50])
@pytest.mark.parametrize(("most_positions", "segment_count"), [(1000, 1), (1, 5)])
def test_joined_pages_keep_their_words_and_phrases(monkeypatch, other_terms, most_positions, segment_count):
    monkeypatch.setattr(joining, "_MOST_POSITIONS", most_positions)
    pages = [
        IndexPage(id=n, site_id=1, url=f"https://docs.test/{n}", title=f"T{n}", content=pack(Content(text=text)))
        for n, text in enumerate(TEXTS, 1)
    ]
    packed = [decode_page(json.loads(document)["segment"]) for document in encode_pages(pages, False)]
    segments = joining.joined_segments(packed, ["red", "fox", "dog", "cat", *map(str, range(100, 100 + other_terms))])
    snapshot = Snapshot(segments, [np.zeros(0, int)] * len(segments))
    assert len(segments) == segment_count
    for words in ("fox", "dog", "cat", "red fox", "fox red", "red dog"):
        found = PatternFinder(snapshot).find(phrase_pattern(words, ["en"]))
        expected = {page.title: text.count(words) for page, text in zip(pages, TEXTS, strict=True) if words in text}
        titles = [snapshot.card(doc)[1] for doc in found.docs.tolist()]
        assert dict(zip(titles, (found.counts // 2).tolist(), strict=True)) == expected
