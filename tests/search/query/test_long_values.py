"""No engine has a limit of its own on the length of a path, a name or a phrase."""

import random

from sitebee import Searcher, add_records

LETTERS = random.Random(0).randbytes(20_000).hex()  # they do not compress
PATH = "/" + "/".join(LETTERS[at : at + 99] for at in range(0, 3000, 100))


def test_long_paths_names_and_phrases_are_matched_to_their_last_character(sitebee):
    words = " ".join(f"w{number}" for number in range(1100))
    records = {
        "plain": {"url": f"{PATH}/a", "text": f"zebra {words} end"},
        "other": {"url": f"{PATH}x/a", "text": f"zebra {words} different"},
        "part": {"url": f"/notes#{LETTERS}", "text": "zebra", "fields": {LETTERS: LETTERS, "名" * 150: "值" * 999}},
    }
    records = [
        {**record, "title": title, "url": f"https://docs.test{record['url']}"} for title, record in records.items()
    ]
    assert add_records("long", records, data=sitebee.data).added == 3
    with Searcher(sitebee.data) as searcher:

        def found(query="", **filters):
            results = searcher.search(f"zebra {query}", filters=filters, facets=True)
            assert results.total == len(results.hits)
            return sorted(hit.title for hit in results.hits)

        for length in (199, 200, 201, 1000, 1001):
            assert found(f"path:{PATH[:length]}*") == ["other", "plain"]
            assert found(f"path:{PATH[:length]}z*") == found(f"path:{PATH[:length]}z") == []
        assert found(f"-path:{PATH[:1000]}") == ["part"]
        assert found(path=PATH) == found(path=f"{PATH}/a") == found(site=f"docs.test{PATH}") == ["plain"]
        assert found(path=f"{PATH}x*") == ["other"]
        assert found(path="/" + "é" * 600 + "*") == found(tag=LETTERS) == found(site=LETTERS) == []
        assert found(**{LETTERS: LETTERS}) == found(**{"名" * 150: "值" * 999}) == ["part"]
        assert searcher.pages_with(f"{words} end") == [records[0]["url"]]
        assert searcher.complete("é" * 1500) == searcher.search(f"{'é' * 1500}*").hits == []
