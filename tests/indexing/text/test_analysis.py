import itertools
import random
import subprocess
import sys
import warnings

from hypothesis import given
from hypothesis import strategies as st

from sitebee.indexing.page.content import Content
from sitebee.indexing.runtime.packing import pack
from sitebee.indexing.segment.batch import analyse_batch
from sitebee.indexing.segment.page import IndexPage
from sitebee.indexing.segment.posting_marks import POSITION_SHIFT
from sitebee.indexing.segment.tokens import TokenNumbering
from sitebee.indexing.text import chinese
from sitebee.indexing.text.cleaning import one_line
from sitebee.indexing.text.words import ASCII_POSITION, POSITION, analyse

PIECES = [
    "HashMap",
    "c++",
    "C#",
    "a_b",
    "#",
    "+",
    " ",
    ". ",
    "，",
    "化妆",
    "資",
    "か",
    "ёж",
    "é",
    "e\u0301",
    "हिन्दी",
    "ǅ",
    "1",
    ",000",
    " 000",
    "ｶ",
    "ﾞ",
    "-",
    "--v",
    "\u2212",
    "\u200c",
    "ʼ",
]
TEXT = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=150).map("".join).map(one_line)


@given(st.lists(TEXT.filter(bool), min_size=1, max_size=3))
def test_bulk_inversion_puts_each_term_where_plain_analysis_and_the_highlighter_do(lines):
    page = IndexPage(id=1, site_id=1, url="https://docs.test/", title="", content=pack(Content(text="\n".join(lines))))
    inverted, forward = analyse_batch([page])
    start, expected = 1, []
    for line in lines:
        span, entries, _ = analyse(line, "en")
        expected += [(term, start + position) for term, position, _ in entries]
        start += span + 1
    bounds = inverted.occurrence_bounds
    found = [
        (term, occurrence >> POSITION_SHIFT)
        for at, term in enumerate(inverted.terms)
        for occurrence in inverted.occurrences[bounds[at] : bounds[at + 1]].tolist()
    ]
    assert sorted(found) == sorted(expected)
    passages = [forward.passage(number)[1] for number in range(1, len(inverted.passage_lengths))]
    assert [len(POSITION.findall(text)) for text in passages] == inverted.passage_lengths[1:].tolist()


def test_our_partly_loaded_jieba_cuts_like_the_real_one():
    with warnings.catch_warnings(action="ignore"):
        import jieba
    whole = jieba.Tokenizer()
    whole.FREQ, whole.total = whole.gen_pfdict(whole.get_dict_file())
    whole.initialized = True
    assert whole.total == chinese.DICTIONARY_TOTAL
    for text in ("南京市长江大桥", "他说的确实在理", "结婚的和尚未结婚的", "插入表格单元格并计算总和"):
        assert chinese.cut(text) == whole.lcut(text, HMM=False)


def test_searching_loads_only_what_it_needs_and_is_silent(sitebee, tmp_path):
    sitebee.index({"p.html": "<title>zebra 化妆包</title>"})
    script = """
import sys
from sitebee import Searcher
for query in ("zebra", "化妆包"):
    total = Searcher(sys.argv[1]).search(query).total
    print(total, *sorted({"scrapy", "jieba", "sqlalchemy", "whoosh"} & set(sys.modules)))
"""
    (scratch := tmp_path / "scratch").mkdir()
    done = subprocess.run(
        [sys.executable, "-c", script, sitebee.data], capture_output=True, text=True, env={"TMPDIR": str(scratch)}
    )
    assert (done.stdout, done.stderr, list(scratch.iterdir())) == ("1\n1 jieba\n", "", [])


@given(st.text("aZ09_+#'-. \n"))
def test_the_quick_pattern_for_ascii_counts_the_same_positions(text):
    assert ASCII_POSITION.findall(text) == POSITION.findall(text)


def test_tokens_get_the_numbers_that_a_dict_would_give_them():
    chance = random.Random(0)
    # More than the table has slots, with lengths on both sides of its keys' and the same first letters.
    distinct = [f"{'x' * chance.randrange(20)}{number}".encode() for number in range(80_000)]
    tokens = chance.choices(distinct, k=100_000) + chance.choices(distinct[:500], k=100_000)
    numbering, expected = TokenNumbering({}, itertools.count().__next__), {}
    for start in range(0, len(tokens), 1000):
        numbering.add(b" ".join(tokens[start : start + 1000]))
    assert numbering.take().tolist() == [expected.setdefault(token, len(expected)) for token in tokens]


def test_pages_in_several_languages_keep_their_order_and_their_stemmers():
    titles = [("en", "houses"), ("de", "Häusern alte"), ("en", "old red houses"), ("de", "houses")]
    pages = [
        IndexPage(id=n, site_id=1, url="https://docs.test/", title=title, language=language)
        for n, (language, title) in enumerate(titles)
    ]
    inverted, _ = analyse_batch(pages)
    bounds = inverted.posting_bounds
    docs = {term: inverted.docs[bounds[at] : bounds[at + 1]].tolist() for at, term in enumerate(inverted.terms)}
    assert (docs["alt"], docs["haus"], docs["red"]) == ([1], [1], [2])
