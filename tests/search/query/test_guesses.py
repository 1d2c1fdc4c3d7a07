"""Irregular forms, and words that are typed in another layout or another script."""

from sitebee import Searcher, add_records
from tests.search.pages import bodies, filler, marked

FORMS = [
    ("детей", "ребёнок"),
    ("друзей", "друг"),
    ("японские", "Япония"),
    ("китайский", "Китай"),
    ("российских", "Россия"),
    ("людей", "человек"),
    ("котята", "котёнок"),
    ("времени", "время"),
    ("ушами", "ухо"),
    ("buses", "bus"),
    ("children", "child"),
    ("knives", "knife"),
    ("wrote", "write"),
]
PAGES = bodies(
    p1="Доставка по Москве",
    p2="Docker и Node.js",
    p3="Пользователь удалил таблицу в отчёте. Хлеб, бургер, новый язык. Количество слов.",
    p4="蜂蜜的保存方法",
    p5="重庆银行的绿色表格",
    p6="Option d, or a slot",
    p7="蜜蜂和风",
)
# The query, the suggestion, and the page.
GUESSES = [
    ("ljcnfdrf", "доставка", 1),
    ("Ljcnfdrf gj Vjcrdt", "доставка по москве", 1),
    ("ljcnf", "доста", 1),
    ("вщслук", "docker", 2),
    ("тщвуюоы", "node.js", 2),
    ("docker b тщву", "docker и node", 2),
    ("[kt,", "хлеб", 3),
    (",ehuth?", "бургер?", 3),
    ("nf,kbwf d jnx`nt", "таблица в отчёте", 3),
    ("dostavka", "доставка", 1),
    ("dosta", "доста", 1),
    ("dostavka po Moskve", "доставка по москве", 1),
    ("polzovatel", "пользователь", 3),
    ("pol'zovatel'", "пользователь", 3),
    ("tablitsa", "таблица", 3),
    ("tablica v otchete", "таблица в отчете", 3),
    ("novyy yazyk", "новый язык", 3),
    ("kolichestvo slov", "количество слов", 3),
    ("hleb", "хлеб", 3),
    ("докер", "docker", 2),
    ("fengmi", "蜂蜜", 4),
    ("feng mi", "蜂蜜", 4),
    ("mifeng", "蜜蜂", 7),
    ("fengmibaocun", "蜂蜜保存", 4),
    ("蜂蜜 baocun", "蜂蜜 保存", 4),
    ("chongqing yinhang", "重庆 银行", 5),
    ("lvse biao'ge", "绿色 表格", 5),
]


def test_irregular_forms_find_each_other(sitebee):
    for written in range(2):
        sitebee.index(bodies(**{f"p{n}": f"1 {pair[written]} 2" for n, pair in enumerate(FORMS)}))
        for number, pair in enumerate(FORMS):
            results = sitebee.search(query := pair[1 - written])
            assert [marked(hit) for hit in results.hits] == [[pair[written]]], query
            assert (results.hits[0].url.endswith(f"/p{number}.html"), results.suggestion) == (True, None)


def test_a_word_that_finds_nothing_is_guessed_and_the_suggestion_says_so(sitebee):
    sitebee.index(PAGES)
    with Searcher(sitebee.data) as searcher:
        answers = [(query, searcher.search(query)) for query, _, _ in GUESSES]
    found = [(query, each.suggestion, each.hits and int(each.hits[0].url[-6])) for query, each in answers]
    assert found == GUESSES
    assert all(each.hits[0].complete and marked(each.hits[0]) for _, each in answers)


def test_what_was_typed_is_never_replaced_if_it_finds_a_page(sitebee):
    sitebee.index(PAGES | bodies(p8="dostavka, fengmi and ljcnfdrf"))
    for query in ("dostavka", "fengmi", "ljcnfdrf"):
        assert (sitebee.found(query), sitebee.search(query).suggestion) == (["p8.html"], None)
    for query in ('"вщслук"', "qwrtzx", "вхф", "zhuomian", "mi"):
        assert (sitebee.found(query), sitebee.search(query).suggestion) == ([], None)


def test_a_word_on_a_stray_page_is_guessed_too_and_that_page_comes_first(sitebee):
    many = {f"p{n}.html": f"<title>Доставка 蜂蜜 Docker {n}</title><p>Доставка и 蜂蜜 的 docker {n}" for n in range(5)}
    hidden = {f"h{n}": f"Номер {n} <span data-nosnippet>зарплата</span>" for n in range(5)}
    stray = f"{filler(1)} dostavka ljcnfdrf fengmi вщслук oplata zarplata"
    sitebee.index(many | bodies(stray=stray, few="Оплата", **hidden))
    for query, guess in (("dostavka", "доставка"), ("Ljcnfdrf", "доставка"), ("fengmi", "蜂蜜"), ("вщслук", "docker")):
        results = sitebee.search(query)
        assert (results.suggestion, results.total, len(results.hits)) == (guess, 6, 6)
        assert results.hits[0].url.endswith("/stray.html") and marked(results.hits[0]) == [query.lower()]
        assert all(hit.complete and marked(hit) and not hit.pinned for hit in results.hits)
    assert sorted(sitebee.found("dostavka -fengmi")) == sorted(many)
    for query in ("oplata", "zarplata", '"dostavka"'):
        assert (sitebee.found(query), sitebee.search(query).suggestion) == (["stray.html"], None)


def test_a_title_outweighs_characters_that_stand_together_by_chance(sitebee):
    sitebee.index({"t.html": "<title>单步退出</title><p>调试"} | bodies(p1="关闭但不退出", p2="保存但不退出"))
    assert sitebee.search("danbutuichu").suggestion == "单步退出"


def test_completions_follow_guesses_and_the_punctuation_of_pages(sitebee):
    sitebee.index(bodies(p1="Оплата by e-mail, with Vue.js or a gift card for XK-7731"))
    wanted = {"opla": "оплата", "emai": "e-mail", "vuej": "vue.js", "giftc": "gift card", "xk77": "xk-7731"}
    with Searcher(sitebee.data) as searcher:
        assert {typed: searcher.complete(typed)[0] for typed in wanted} == wanted


def test_hidden_words_are_never_guessed(sitebee):
    expired = '<meta name=robots content="unavailable_after: 2001-01-01"><p>Зарплата 工资'
    sitebee.index(bodies(p1="Открыто 公开 <span data-nosnippet>Увольнение 裁员</span>") | {"p2.html": expired})
    record = {"url": "http://staff.test/1", "title": "Слияние 合并"}
    assert add_records("staff", [record], public=False, data=sitebee.data, workers=1).ok
    queries = "edjkmytybt edjkmy uvolnenie caiyuan pfhgkfnf zarplata gongzi ckbzybt sliyanie hebing".split()  # noqa: SIM905
    with Searcher(sitebee.data, public_only=True) as visitor:
        assert {(each.suggestion, each.total) for each in map(visitor.search, queries)} == {(None, 0)}
        assert [visitor.complete(query) for query in queries] == [[]] * len(queries)
        assert visitor.search("gongkai").suggestion == "公开"
    assert sitebee.search("hebing").suggestion == "合并"
