import pytest

from sitebee import Searcher
from tests.search.pages import bodies, filler, marked


def test_cpp_and_csharp_are_not_c(sitebee):
    sitebee.index(
        bodies(p1="Written in C, mostly.", p2="Written in C++17.", p3="Written in C#.", p4="Use count++ here")
    )
    assert [sitebee.found(query) for query in ("C", "c++", "C#", "Ｃ＋＋", "count")] == [
        ["p1.html"],
        ["p2.html"],
        ["p3.html"],
        ["p2.html"],
        ["p4.html"],
    ]


def test_qualified_names_find_the_page_that_spells_them(sitebee):
    sitebee.index(
        bodies(
            p1="Call os.path.join or fill a std::vector.",
            p2="Join the path to the vector. Then join the os team, and learn a path, a vector and its std deviation.",
        )
    )
    assert sitebee.found("os.path.join")[0] == sitebee.found("std::vector")[0] == "p1.html"


def test_identifiers_are_found_whole_and_by_their_parts(sitebee):
    sitebee.index(bodies(p1="A HashMap is quick.", p2="Set NET_READ_TIMEOUT first.", p3="Nothing at all."))
    for query in ("hash map", "hashmap", "HashMap", "hash_map"):
        assert sitebee.found(query) == ["p1.html"]
    for query in ("timeout", "net_read_timeout", "READ_TIMEOUT", "read timeout"):
        assert sitebee.found(query) == ["p2.html"]


def test_the_exact_name_beats_its_parts(sitebee):
    names = ("HashMap", "Map", "ConcurrentHashMap", "Maps")
    sitebee.index(
        {f"c{n}.html": f"<title>{name}</title><p>Like a HashMap or a Map. {filler(n)}" for n, name in enumerate(names)}
    )
    assert [sitebee.search(name.lower()).hits[0].title for name in names] == list(names)


def test_short_words_stop_words_and_numbers_are_searchable(sitebee):
    sitebee.index(
        bodies(p1="We go live at noon", p2="Plots in R", p3="Status 404", p4="The Who", p5="ERROR: no space left")
    )
    for query, path in {"go live": 1, "R": 2, "404": 3, "the who": 4, "ERROR: no space": 5}.items():
        assert sitebee.found(query) == [f"p{path}.html"]


def test_any_run_of_han_finds_its_page(sitebee):
    sitebee.index(bodies(p1="我买了一个小化妆包。", p2="小明喜欢化学，不喜欢妆容。"))
    text = "我买了一个小化妆包"
    for query in (text[start:end] for start in range(9) for end in range(start + 2, 10, 2)):
        assert sitebee.found(query)[0] == "p1.html", query
    assert sitebee.found("包") == sitebee.found('"小化妆"') == sitebee.found("化妆") == ["p1.html"]


def test_whole_chinese_words_rank_above_accidental_pairs(sitebee):
    sitebee.index(bodies(p1="这里的产品和服务很好", p2="她在日本穿和服照相片"))
    assert sitebee.found("和服") == ["p2.html", "p1.html"]


def test_traditional_and_simplified_match_and_highlights_merge(sitebee):
    sitebee.index(bodies(p1="這是資料庫設計", p2="关于数据库的说明"))
    assert marked(sitebee.search("资料库设计").hits[0]) == ["資料庫設計"]
    assert sitebee.found("數據庫")[0] == "p2.html"


def test_a_long_run_of_han_is_found_wherever_passages_end(sitebee):
    text = "".join(chr(0x4E00 + (n * 37) % 2000) + "，" * (n % 90 == 89) for n in range(900))
    sitebee.index(bodies(p1=text))
    for start in range(0, len(text) - 12, 31):
        assert sitebee.found(f'"{text[start : start + 12]}"') == ["p1.html"]


def test_kana_and_hangul_are_findable(sitebee):
    sitebee.index(bodies(p1="これはデータベースです", p2="데이터베이스를 검색합니다"))
    assert (sitebee.found("データベース"), sitebee.found("검색")) == (["p1.html"], ["p2.html"])


def test_the_script_decides_the_analysis_whatever_lang_says(sitebee):
    sitebee.index({"p.html": '<html lang="en"><title>T</title><p>Зелёные ёлки растут. 搜索引擎 running'})
    for query in ("зеленая елка", "ЁЛКАМИ", "引擎", "runs"):
        assert sitebee.found(query) == ["p.html"]
        assert sitebee.search(query).suggestion is None


def test_other_snowball_languages_follow_the_page(sitebee):
    sitebee.index({"de.html": '<html lang="de"><p>Die Zeitungen', "es.html": '<html lang="es-MX"><p>Estamos hablando'})
    assert (sitebee.found('"Zeitung"'), sitebee.found('"hablamos"')) == (["de.html"], ["es.html"])


@pytest.mark.parametrize(("text", "query"), [("Café Straße", "cafe STRASSE"), ("ＡＢＣ１２３ don’t", "“abc123 don't”")])
def test_case_accents_widths_and_quotes_fold(sitebee, text, query):
    sitebee.index(bodies(p1=text, p2="other words"))
    results = sitebee.search(query)
    assert (results.total, results.suggestion, results.hits[0].complete) == (1, None, True)


def test_typos_are_corrected_only_when_a_word_matches_nothing(sitebee):
    sitebee.index(bodies(p1="database configuration form", p2="настройка сервера", p3="from from from error404"))
    assert (sitebee.search("databse confgiuraton").suggestion, sitebee.found("databse")) == (
        "database configuration",
        ["p1.html"],
    )
    assert sitebee.search("настрйока сервера").suggestion == "настройка сервера"
    assert sitebee.search("form").suggestion is None
    assert sitebee.found("error405") == sitebee.found("zzzzqqqq") == sitebee.found('"databse"') == []


def test_a_prefix_is_completed_commonest_first(sitebee):
    sitebee.index(bodies(p1="threads threshold таблица 数据库", p2="threads again", p3="three threads"))
    with Searcher(sitebee.data) as searcher:
        assert searcher.complete("pool thre") == ["pool threads", "pool three", "pool threshold"]
        assert (searcher.complete("Табл"), searcher.complete("数据")) == (["таблица"], ["数据库"])
        assert searcher.complete("thre ") == searcher.complete("") == searcher.complete("c++") == []


def test_an_unknown_word_that_begins_a_known_one_is_a_prefix_before_it_is_a_typo(sitebee):
    sitebee.index(bodies(p1="multiprocessing", p2="multidoc", p3="run pg_dump", p4="pg du", p5="настройка error404"))
    for query, page in (("multiproc", "p1.html"), ("pg_du", "p3.html"), ("настр", "p5.html")):
        results = sitebee.search(query)
        assert (sitebee.found(query), results.prefixes, results.suggestion) == ([page], (query,), None)
    assert sitebee.found('"multiproc"') == sitebee.found("error40") == []


def test_a_half_typed_name_is_finished_as_pages_define_or_write_it(sitebee):
    entries = "".join(f"<dl><dt id=asyncio.{n}>asyncio.{n}()<dd>Runs." for n in ("gather", "TaskGroup"))
    others = bodies(p1="asyncio makes garbage, and garbage", p2="telnet sends GA", p3="call std::vector or node.js")
    sitebee.index(others | {"tasks.html": f"<title>Tasks</title>{entries}</dl><p>See node.json"})
    with Searcher(sitebee.data) as searcher:
        offers = [searcher.complete(typed) for typed in ("asyncio.ga", "use asyncio.tas", "std::vec", "telnet.ve")]
        assert offers == [["asyncio.gather"], ["use asyncio.TaskGroup"], ["std::vector"], []]
        for typed in ("asyncio.ga", "asyncio.gat"):
            results = searcher.search(typed)
            assert (results.suggestion, results.hits[0].anchor) == ("asyncio.gather", "asyncio.gather")
        assert searcher.search("node.js").suggestion is None


def test_every_completion_finds_a_page_with_the_other_words_and_within_the_filters(sitebee):
    sitebee.index(bodies(p1="thread pool at a point", p2="a point about a thread", p3="potato"))
    sitebee.index(bodies(p4="thread policy"), base="https://local.test/", name="other")
    with Searcher(sitebee.data) as searcher:
        assert searcher.complete("thread po", filters={"site": "docs.test"}) == ["thread pool", "thread point"]
        assert searcher.complete("po", filters={"site": "local.test"}) == ["policy"]
        assert searcher.complete("site:local.test po") == ["site:local.test policy"]
        assert searcher.complete('"thread po', filters={"site": "docs.test"}) == ['"thread pool"']
        assert searcher.complete("site:loc") == ["site:local.test"]
        assert searcher.complete("potato site:loc") == searcher.complete("thread -po") == []


def test_synonyms_come_from_the_config_file(sitebee, monkeypatch):
    sitebee.index(bodies(p1="Kubernetes setup", p2="the write ahead log", p3="WAL files", p4="我的电脑"))
    config = sitebee.folder / "sitebee.toml"
    config.write_text('synonyms = [["k8s", "kubernetes"], ["wal", "write ahead log"], ["计算机", "电脑"]]', "utf-8")
    monkeypatch.setenv("SITEBEE_CONFIG", str(config))
    assert (sitebee.found("k8s"), sitebee.found("计算机")) == (["p1.html"], ["p4.html"])
    assert sorted(sitebee.found("wal")) == sorted(sitebee.found("write ahead log")) == ["p2.html", "p3.html"]


def found_as_typed(sitebee, query):
    return [] if sitebee.search(query).suggestion else sitebee.found(query)


def test_a_word_is_found_however_its_marks_apostrophes_and_joiners_are_written(sitebee):
    pairs = [
        ("سَفِينَةٌ", "سفينة"),
        ("كـــتاب", "كِتَاب"),
        ("שָׁלוֹם", "שלום"),
        ("за́мок", "замок"),
        ("ज़रूर", "जरूर"),
        ("пʼять", "п'ять"),
        ("Hawai’i", "Hawaiʻi"),
        ("می\u200cخواهم", "میخواهم"),
        ("نامه\u200cنگار", "نگار"),
        ("ශ්\u200dරී", "ශ්රී"),
        ("İstanbul", "istanbul"),
        ("۱۴۰۳", "1403"),
        ("2468", "٢٤٦٨"),
    ]
    sitebee.index(bodies(**{f"p{n}": text for n, (text, _) in enumerate(pairs)}))
    assert [found_as_typed(sitebee, query) for _, query in pairs] == [[f"p{n}.html"] for n in range(len(pairs))]


def test_words_are_stemmed_with_their_accents_and_found_without(sitebee):
    texts = {"pl": "wielu pasażerów", "pt": "as informações", "fr": "la sécurité"}
    sitebee.index({f"{code}.html": f"<html lang={code}><meta charset=utf-8><p>{text}" for code, text in texts.items()})
    for code, queries in {"pl": "pasażer pasazer pasazerow", "pt": "informação informacoes", "fr": "securite"}.items():
        assert {tuple(found_as_typed(sitebee, query)) for query in queries.split()} == {(f"{code}.html",)}


def test_soft_hyphens_show_the_parts_of_a_word(sitebee):
    sitebee.index(
        bodies(p1="Der Fahrkarten&shy;automat steht", p2="Die Stra&shy;ßen&shy;bahn&shy;hal&shy;te&shy;stel&shy;le")
    )
    for query in ("Automat", "Fahrkarten", '"Fahrkartenautomat steht"'):
        assert found_as_typed(sitebee, query) == ["p1.html"]
    assert found_as_typed(sitebee, "Haltestelle") == found_as_typed(sitebee, "Straßenbahn") == ["p2.html"]
    assert marked(sitebee.search("Automat").hits[0]) == ["Fahrkartenautomat"]


def test_a_name_is_found_without_its_number(sitebee):
    sitebee.index(bodies(p1="Jinja2 templates", p2="an Int32Array of 64bit values"))
    assert [found_as_typed(sitebee, query) for query in ("jinja", "int", "bit")] == [["p1.html"], *[["p2.html"]] * 2]


def test_a_name_is_found_with_its_number_set_apart(sitebee):
    sitebee.index(
        bodies(p1="Jinja2 templates", p2=f"Jinja has {filler(1)} 2 modes", p3="2 cups", p4="Jinja3 templates")
    )
    hits = sitebee.search("jinja 2").hits
    assert hits[0].url.endswith("p1.html") and hits[0].complete


def test_a_version_finds_its_own_page_first_with_or_without_a_v(sitebee):
    sitebee.index(
        bodies(p1=f"{filler(1)} Fixed in v6.2.8", p2="8.2.6 and 6.8.2 and 2.6.8, 6.2.1", p3="Only 7.1.0", p4="v7.0.1 1")
    )
    assert [sitebee.found(query)[0] for query in ("6.2.8", "v6.2.8", "V7.1.0")] == ["p1.html", "p1.html", "p3.html"]


def test_a_part_of_the_title_is_in_the_title_whatever_the_headings_say(sitebee):
    sitebee.index({"a.html": "<title>TreeMap</title><h2>Map views</h2>", "b.html": "<title>Set</title><h1>Map</h1>"})
    assert sitebee.found("title:map") == ["a.html"]


def test_a_dash_word_is_a_flag_if_a_page_writes_it_so_and_otherwise_excludes(sitebee):
    sitebee.index(
        {
            **bodies(
                p1="Run tar -xzf a.tgz", p2="tar is a non-legacy tool", p3="使用−m选项 git commit", p4="git commit"
            ),
            **bodies(p5=f"{filler(5)} Pass --wait or --dry-run", p6="wait, wait for a dry run"),
        }
    )
    expected = {
        "tar -xzf": ("p1.html", ("-xzf",), ()),
        "git commit -m": ("p3.html", ("-m",), ()),
        "--wait": ("p5.html", ("--wait",), ()),
        "--dry-run": ("p5.html", ("--dry-run",), ()),
        "tar -legacy": ("p1.html", (), ("legacy",)),
        'tar -"xzf"': ("p2.html", (), ("xzf",)),
    }
    results = {query: sitebee.search(query) for query in expected}
    assert {query: (sitebee.found(query)[0], r.flags, r.excluded) for query, r in results.items()} == expected
    assert (results["tar -legacy"].total, results['tar -"xzf"'].total, sitebee.found('-"xzf"')) == (1, 1, [])


def test_a_pasted_command_opens_its_own_page_however_rare_its_flags(sitebee):
    others = {f"{n}.html": f"<title>Note {n}</title><p>git will clean {filler(n)}" for n in range(9)}
    sitebee.index(
        {
            "clean.html": f"<title>git clean</title><p>git clean takes -f, -d and -x. {filler('c')}",
            "faq.html": f"<title>Questions</title><p>{filler('q')} Some run git clean -fdx first.",
            **others,
        }
    )
    assert sitebee.found("git clean -fdx")[:2] == ["clean.html", "faq.html"]


def test_a_rare_flag_outweighs_the_common_words_that_describe_it(sitebee):
    others = {f"{n}.html": f"<title>Parser {n}</title><p>It reads a command line option. {filler(n)}" for n in range(9)}
    sitebee.index({"build.html": f"<title>Building</title><p>{filler('b')} Pass --with-ffi to use it.", **others})
    assert sitebee.found("--with-ffi command line option")[0] == "build.html"


def test_a_chinese_homophone_slip_is_corrected_and_says_so(sitebee):
    sitebee.index(bodies(p1="如何插入表格", p2="插入各种图片，发表意见", p3="登录数据库服务器"))
    slips = {
        "插入表各": "插入表格",
        "登陆": "登录",
        "數據褲 服务气": "數據库 服务器",
        "插入表格": None,
        "各种意见": None,
    }
    assert {query: sitebee.search(query).suggestion for query in slips} == slips
    assert (sitebee.found("插入表各")[0], sitebee.found('"插入表各"')) == ("p1.html", [])


def test_the_owners_chinese_words_apply_with_no_new_crawl(sitebee, monkeypatch):
    sitebee.index(bodies(p1="我们的蜂巢搜索很快", p2="搜索蜂巢，再搜索蜂巢"))
    assert len(sitebee.found("蜂巢搜索")) == 2
    (sitebee.folder / "words.txt").write_text("蜂巢搜索 10 nz\n\n", "utf-8")
    monkeypatch.setenv("SITEBEE_CONFIG", str(config := sitebee.folder / "sitebee.toml"))
    for value in ('["蜂巢搜索"]', '"words.txt"'):
        config.write_text(f"chinese_words = {value}", "utf-8")
        assert sitebee.found("蜂巢搜索") == ["p1.html"]
        with Searcher(sitebee.data) as searcher:
            assert searcher.complete("用蜂巢搜")[0] == "用蜂巢搜索"
    config.write_text('chinese_words = "missing.txt"', "utf-8")
    assert "chinese_words" in sitebee.run("search", "蜂巢", succeeds=False)


def test_every_form_of_a_russian_noun_finds_the_others(sitebee):
    pairs = [
        ("список", "списки"),
        ("ячейки", "ячеек"),
        ("столбцов", "столбец"),
        ("режима", "режим"),
        ("печать", "печати"),
    ]
    sitebee.index(bodies(**{f"p{n}": text for n, (text, _) in enumerate(pairs)}))
    assert [found_as_typed(sitebee, query) for _, query in pairs] == [[f"p{n}.html"] for n in range(len(pairs))]


def test_a_russian_verb_finds_its_noun_and_a_noun_its_adjective(sitebee):
    pairs = [
        ("Удаление", "удалить"),
        ("вставить", "вставка"),
        ("Перемещение", "переместить"),
        ("Настройки", "настроить"),
        ("создаётся", "создание"),
        ("обновлять", "обновить"),
        ("табличные", "таблица"),
        ("текста", "текстовый"),
    ]
    sitebee.index(bodies(**{f"p{n}": text for n, (text, _) in enumerate(pairs)}))
    assert [found_as_typed(sitebee, query) for _, query in pairs] == [[f"p{n}.html"] for n in range(len(pairs))]
    assert sitebee.found('"удалить"') == [] and sitebee.found("удаление -удалить") == ["p0.html"]
