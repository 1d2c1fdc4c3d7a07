"""Hits that lack a word: which word, how many they are, and where they stand."""

from sitebee import Searcher, add_records


def test_among_items_every_word_counts_and_hits_that_lack_one_come_last(sitebee):
    def item(number, title, text):
        return {
            "url": f"https://shop.test/{number}",
            "title": title,
            "text": f"{text} m{number}",
            "fields": {"size": 1},
        }

    # Red is on so many pages that a manual would do without it.
    items = [item(n, "Red mug", "A mug.") for n in range(110)]
    items += [item(n, "Kettle", "A blue kettle. Kettle.") for n in range(110, 170)]
    items += [item(n, "Descaler", "It suits a red pot, and any kettle.") for n in range(170, 173)]
    items += [item(173, "指南", "数据库"), item(174, "指南", "蜂蜜")]
    add_records("shop", items, data=sitebee.data)
    with Searcher(sitebee.data) as searcher:
        results = searcher.search("red kettle", 5)
        assert (results.strict, results.total - results.partial) == (True, 3)
        assert [(hit.title, hit.missing) for hit in results.hits] == [("Descaler", ())] * 3 + [("Kettle", ("red",))] * 2
        assert {hit.missing for hit in searcher.search("数据库 蜂蜜").hits} == {("数据库",), ("蜂蜜",)}
        question = searcher.search("which blue kettle suits any red pot")
        assert (question.strict, question.partial) == (False, question.total)
        assert question.hits[0].missing == ("blue",)
