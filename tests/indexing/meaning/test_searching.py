import asyncio
import json

import pytest
from mcp import Client
from starlette.testclient import TestClient

import sitebee as api
from sitebee import Searcher
from sitebee.indexing.meaning import MULTILINGUAL
from sitebee.mcp import create_server
from sitebee.settings.options import options_for
from sitebee.web import create_app
from tests.conftest import BASE, Sitebee
from tests.indexing.meaning.conftest import PAGES, loaded, page, records, site

CARS = "automobile maintenance schedule"


@pytest.fixture(scope="module")
def shared(model, tmp_path_factory):
    shared = Sitebee(tmp_path_factory.mktemp("meaning"))
    shared.env["SITEBEE_MEANING"] = "true"
    shared.index(site())
    return shared


@pytest.mark.parametrize(
    ("question", "path"),
    [(CARS, "cars.html"), ("cannot sign in, forgot credentials", "login.html"), ("canine", "dogs.html")],
)
def test_a_page_that_shares_no_word_with_the_question_is_found(shared, question, path):
    assert shared.found(question) == [path]
    [hit] = shared.search(question).hits
    assert hit.snippet == PAGES[path][1] and not hit.complete and 0 < hit.score < 1


def test_a_common_word_that_the_site_lacks_is_no_typo_in_a_question(shared):
    assert shared.search("bike").suggestion == "bake"
    assert shared.search("bike tyres pressure").suggestion is None
    assert shared.search("check tyres presure").suggestion == "check tyres pressure"


def test_such_a_hit_opens_the_section_that_fits(shared):
    [hit] = shared.search("feeling unwell, medical absence").hits
    assert (hit.link, hit.section) == (f"{BASE}handbook.html#illness", "Sick leave")
    assert "fever" in hit.snippet
    assert shared.search("handbook feeling unwell, medical absence").hits[0].section == "Sick leave"


def test_a_short_section_can_be_the_one_that_fits(sitebee):
    sections = {
        "Parking": "Cars go in the garage behind the building.",
        "Lunch": "The canteen serves soup and sandwiches at noon.",
        "Illness": "With a fever, stay in bed and ring a doctor.",
        "Printers": "Toner and paper are in the cupboard.",
        "Pets": "Dogs are welcome on a leash.",
        "Wages": "Salaries are paid on the last Friday of the month.",
    }
    body = "".join(f"<h2 id={title}>{title}</h2><p>{text}" for title, text in sections.items())
    sitebee.index({"faq.html": f"<html lang=en><title>Office</title><h1>Office</h1>{body}"})
    questions = {"automobile storage": "Parking", "midday meal": "Lunch", "employee earnings": "Wages"}
    assert {question: sitebee.search(question).hits[0].section for question in questions} == questions


def test_a_query_that_the_title_answers_opens_the_top_of_the_page(sitebee):
    page = """<html lang=en><title>Parser errors</title><h1 id=top>Overview</h1><p>The grammar lists the errors.
    <h2 id=tabs>Tabs</h2><p>Tabs and spaces in the margin of a line give errors.
    <h2 id=faults>Faults</h2><p>Errors are mistakes."""
    sitebee.index({"a.html": page})
    assert sitebee.search("errors").hits[0].anchor == "top"


def test_filters_and_exclusions_only_take_hits_by_meaning_away(sitebee):
    def car(n):
        text = f"Change the engine oil and the {'tyres' if n < 12 else 'curtains and carpets'} of car {n}."
        return {"url": f"{BASE}{n}", "title": f"Car care {n}", "text": text, "fields": {"tag": f"t{n // 12}"}}

    api.add_records("cars", [car(n) | {"language": "en"} for n in range(24)], data=sitebee.data, workers=1)
    results = sitebee.search(CARS, limit=30, facets=True)
    by_tag = {tag: sitebee.search(f"{CARS} tag:{tag}").total for tag in ("t0", "t1")}
    assert results.total == sum(by_tag.values()) == 10
    assert results.facets["tag"] == {tag: total for tag, total in by_tag.items() if total}
    assert set(sitebee.found(f"{CARS} -tyres")) < {hit.url.removeprefix(BASE) for hit in results.hits}


def test_each_site_has_its_own_hits_by_meaning(sitebee):
    near = [{"url": f"{BASE}{n}", "title": f"Car servicing {n}", "text": "When to service a car."} for n in range(12)]
    other = [record | {"url": record["url"].replace(BASE, "http://other.test/")} for record in records()]
    api.add_records("all", [record | {"language": "en"} for record in near + other], data=sitebee.data, workers=1)
    assert [hit.url for hit in sitebee.search(CARS, site="other.test").hits] == ["http://other.test/cars.html"]


@pytest.mark.parametrize("query", ["xqzvt", "asdfgh qwrtzp zxcvb", "quantum chromodynamics", "?!", "量子力学", ""])
def test_nonsense_and_other_subjects_find_nothing(shared, query):
    assert shared.search(query).total == 0


@pytest.mark.parametrize(
    "condition", ["-tyres", '-"engine oil"', '"oil engine"', "title:oven", "lang:de", "path:/dogs"]
)
def test_conditions_bind_hits_by_meaning(shared, condition):
    assert "cars.html" not in shared.found(f"{CARS} {condition}")


@pytest.mark.parametrize("condition", ["-flour", '"engine oil"', "lang:en", "site:docs.test"])
def test_a_hit_by_meaning_that_meets_the_conditions_stays(shared, condition):
    assert shared.found(f"{CARS} {condition}") == ["cars.html"]


def test_a_name_finds_only_the_pages_that_have_it(shared):
    assert shared.found("sourdough") == shared.found("sourdogh") == ["bread.html"]


def test_a_pasted_line_finds_its_page_before_pages_on_the_same_subject(sitebee):
    line = "the password for your account could not be changed"
    sitebee.index(site() | {"log.html": page("Harvest", f"{'Apples and pears ripen in the orchard. ' * 90}{line}")})
    assert sitebee.found(line)[:2] == ["log.html", "login.html"]


def test_pages_of_results_follow_one_order(shared):
    question = "yearly checks for a vehicle or a pet in the office"
    every = shared.found(question)
    assert len(every) > 2
    assert [path for n in range(len(every)) for path in shared.found(question, limit=1, page=n + 1)] == every


def test_the_explanation_adds_up(shared):
    [hit] = shared.search(CARS, explain=True).hits
    raw = hit.explanation["meaning"] * hit.explanation["page factor"] * hit.explanation["coverage factor"]
    assert hit.score == pytest.approx(raw / (1 + raw), abs=1e-4)


def test_the_command_the_web_and_assistants_find_the_same(shared):
    async def ask():
        with Searcher(shared.data) as searcher:
            async with Client(create_server(searcher)) as client:
                return (await client.call_tool("search", {"query": CARS})).structured_content

    with TestClient(create_app(options_for(shared.data))) as web:
        answers = [web.get("/api/search", params={"q": CARS}).json(), shared.json("search", CARS), asyncio.run(ask())]
        assert "Car care" in web.get("/", params={"q": CARS}).text
    assert [[hit["url"] for hit in answer["hits"]] for answer in answers] == [[f"{BASE}cars.html"]] * 3


def test_without_the_option_vectors_are_not_used_and_no_model_is_imported(shared):
    code = f"""import json, sys, sitebee
sitebee.add_records("more", [{{"url": "{BASE}x", "title": "Extra"}}], data="other")
print(json.dumps([sitebee.Searcher().search("{CARS}").total, list(sys.modules)]))"""
    total, modules = json.loads(shared.run("-c", code, program="python", env={"SITEBEE_MEANING": "false"}))
    assert total == 0 and not {"onnx", "onnxruntime", "tokenizers", "huggingface_hub"} & set(modules)


def test_visitors_find_no_private_page_by_meaning(sitebee):
    api.add_records("open", records()[1:], data=sitebee.data, workers=1)
    api.add_records("closed", records()[:1], data=sitebee.data, workers=1, public=False)
    assert sitebee.found(CARS) == ["cars.html"]
    with Searcher(sitebee.data, public_only=True) as visitor:
        assert visitor.search(CARS).total == 0 and visitor.search("canine").total == 1


def test_the_current_version_is_shown_unless_another_is_asked_for(sitebee):
    title, text = PAGES["cars.html"]
    versions = {f"{v}/{path}": page(*parts) for v in ("1.0", "2.0") for path, parts in PAGES.items()}
    sitebee.index(versions | {"2.0/cars.html": page(title, f"{text} Ask at the desk.")})
    assert sitebee.found(CARS) == ["2.0/cars.html"]
    assert sitebee.found(f"{CARS} version:1.0") == ["1.0/cars.html"]
    assert sitebee.found("canine version:1.0") == ["1.0/dogs.html"]


def test_chinese_and_russian_pages_get_the_multilingual_model(sitebee, capsys):
    loaded(MULTILINGUAL)
    sitebee.index({
        "cars.html": page("汽车保养", "每年更换机油，长途驾驶前检查轮胎气压。", "zh"),
        "bread.html": page("面包", "把面粉、水和盐混合，发酵一夜，再放进烤箱。", "zh"),
        "print.html": page("Печать", "Печать", "ru"),
        "dogs.html": page("Щенки", "Молодой собаке нужны прививки, прогулки и дрессировка.", "ru"),
    })  # fmt: skip
    assert MULTILINGUAL in capsys.readouterr().out
    with Searcher(sitebee.data) as searcher:
        for question, path in {"车辆维修": "cars", "как ухаживать за псом": "dogs", "baking a loaf": "bread"}.items():
            assert searcher.search(question).hits[0].url == f"{BASE}{path}.html"
        for nonsense in ("ывапрол джэячс", "zzzzzz", "qwertyuiop", "龘靐齉爩", "98127364"):
            assert searcher.search(nonsense).total == 0


def test_a_cluster_reorders_its_candidates_by_meaning(sitebee, use, monkeypatch):
    use("opensearch+postgres")
    sitebee.index(site() | {"fair.html": page("Oil oil", "Oil paintings and oil pastels are shown at the art fair.")})
    question = "how often should the oil of an automobile be replaced"
    assert sitebee.found(question)[0] == "cars.html"
    monkeypatch.setenv("SITEBEE_MEANING", "false")
    assert sitebee.found(question)[0] == "fair.html"
