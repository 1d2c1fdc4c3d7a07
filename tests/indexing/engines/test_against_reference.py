"""Random adds, updates, deletes, merges and rebuilds, checked against a dict, a plain scorer and plain Whoosh."""

import math
import random
from collections import Counter
from itertools import pairwise

import pytest
from whoosh import index as whoosh_index
from whoosh.qparser import QueryParser

from sitebee import Searcher
from sitebee.indexing.engines.whoosh import writer
from sitebee.indexing.engines.whoosh.manifest import read_manifest
from sitebee.indexing.engines.whoosh.reader import WhooshReader
from sitebee.indexing.indexer import update_index
from sitebee.indexing.page.content import Content
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.runtime.packing import pack
from sitebee.indexing.store import pages
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.sites import add_sites
from sitebee.indexing.urls.scope import parse_seed
from sitebee.search.query.parser import parse
from sitebee.search.query.planner import Planner
from sitebee.search.query.spelling import Speller
from sitebee.search.query.synonyms import Synonyms
from sitebee.search.rank.retrieve.pools import Pool
from sitebee.search.rank.scoring import Scorer
from sitebee.search.rank.weights import Weights
from sitebee.search.stages import rank
from sitebee.settings.options import load_options

WORDS = [f"w{n}" for n in range(40)]
W = Weights()


def reference_scores(model, query):
    """The first stage of ranking as docs/ranking.md states it, one page and one word at a time."""
    # Each block ends with a position of its own.
    lengths = {url: len(title) + len(body) + 2 for url, (title, body) in model.items()}
    mean_length = sum(lengths.values()) / len(model)
    holders = Counter(word for title, body in model.values() for word in set(query) & {*title, *body})
    rarity = {word: math.log(1 + (len(model) - n + 0.5) / (n + 0.5)) for word, n in holders.items()}
    weight = {word: value / sum(rarity.values()) for word, value in rarity.items()}
    coverage = {url: sum(weight[w] for w in weight if w in title + body) for url, (title, body) in model.items()}
    scores = {}
    for url, (title, body) in model.items():
        if not coverage[url] or coverage[url] < max(1 / len(query), 0.2) * max(coverage.values()) - 1e-5:
            continue
        score = 0
        for word in weight.keys() & {*title, *body}:
            count = min((title + body).count(word), 127.5) / (1 - W.b + W.b * lengths[url] / mean_length)
            count += W.title_count * (word in title)
            score += weight[word] * (
                count / (count + W.k1) + W.title * (word in title) / len(title) ** W.title_length_power
            )
        if sorted(title) == sorted(query):
            score += W.title_name * (W.reworded_name + (title == query))
        elif len(title) == 1 and title[0] in weight:
            score += W.title_name * W.partial_name * weight[title[0]] * (1 + W.reworded_name)
        scores[url] = score * coverage[url] ** (W.coverage_power / len(weight) ** W.coverage_easing)
    return scores


class Machine:
    def __init__(self, store, seed):
        self.store, self.random = store, random.Random(seed)
        [self.site_id] = add_sites(store, [parse_seed("docs.test")], {})
        self.model, self.states = {}, {}

    def words(self, count):
        return self.random.choices(WORDS, [1 / number for number in range(1, len(WORDS) + 1)], k=count)

    def put(self, urls):
        writes = []
        for url in urls:
            title = list(dict.fromkeys(self.words(self.random.randint(1, 3))))
            body = self.words(self.random.choice([2, 9, 40, 700]))
            self.model[url] = title, body
            state = self.states.setdefault(url, pages.PageState(url, Fate.INDEXED, self.site_id, depth=1))
            state.title, state.size = " ".join(title), 3 * len(body)
            writes.append(pages.Write(state, pages.PageBody(content=pack(Content(text=" ".join(body)))), reindex=True))
        with self.store.write() as db:
            pages.save(db, writes)

    def step(self):
        action, known = self.random.random(), sorted(self.model)
        some = self.random.sample(known, min(len(known) // 2, self.random.choice([1, 3, 30])))
        if action < 0.45 or not some:
            self.put(
                {f"https://docs.test/{self.random.getrandbits(40)}" for _ in range(self.random.choice([1, 5, 25]))}
            )
        elif action < 0.7:
            self.put(some)
        elif action < 0.95:
            with self.store.write() as db:
                pages.delete(db, [self.states.pop(url) for url in some])
            self.model = {url: page for url, page in self.model.items() if url not in some}
        update_index(self.store, rebuild=action >= 0.95)


@pytest.mark.parametrize("seed", range(4))
def test_the_fast_path_agrees_with_plain_code_through_any_history(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(writer, "SMALLEST_SEGMENT", 100)
    monkeypatch.setattr("sitebee.search.rank.term_weights.COMMON_SHARE", 1)
    options, segment_counts = load_options(data=str(tmp_path)), []
    reader = WhooshReader(tmp_path / "index", public_only=False)
    with Store(options, create=True) as store, Searcher(options) as searcher:
        machine = Machine(store, seed)
        for _ in range(45):
            machine.step()
            model, snapshot = machine.model, reader.snapshot()
            segment_counts.append(len(read_manifest(tmp_path / "index").segments))
            query = machine.random.sample(WORDS[:25], machine.random.randint(1, 3))

            plan = Planner(parse(" ".join(query)), Speller(snapshot), Synonyms(())).plan()
            matches = rank(Pool(Scorer(snapshot, W), start=0, end=0), plan).matches
            urls = [snapshot.passage(first)[0] for first in snapshot.first_passages[matches.docs].tolist()]
            fast = dict(zip(urls, (matches.relevance * matches.factor).tolist(), strict=True))
            assert fast == pytest.approx(reference_scores(model, query), rel=1e-4)

            phrase = " ".join(machine.words(3))
            holders = {
                url for url, page in model.items() if any(f" {phrase} " in f" {' '.join(part)} " for part in page)
            }
            assert {hit.url for hit in searcher.search(f'"{phrase}"', limit=1000).hits} == holders

            plain = whoosh_index.open_dir(tmp_path / "index")
            with plain.searcher() as whoosh:
                hits = whoosh.search(QueryParser("text", plain.schema).parse(" ".join(query)), limit=None)
                assert {hit["url"] for hit in hits} == {url for url, (a, b) in model.items() if set(query) <= {*a, *b}}
                assert whoosh.doc_count() == len(model)
    # The history did split the index, and did merge it.
    assert max(segment_counts) > 2
    assert any(after < before for before, after in pairwise(segment_counts))
