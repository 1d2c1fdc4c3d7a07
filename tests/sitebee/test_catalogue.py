"""Ranges, orders and pictures through the command, HTTP and MCP."""

import json

import pytest

from sitebee import Searcher, add_records
from sitebee.cli import main
from sitebee.mcp import create_server
from tests.sitebee.web.search.test_assistants import call_once
from tests.sitebee.web.server import Server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    data = tmp_path_factory.mktemp("catalogue")
    records = (
        {"url": f"/{n}", "title": "Чайник", "image": f"{n}.png", "fields": {"price": f"{n} 000 ₽", "brand": f"b{n}"}}
        for n in range(1, 26)
    )
    add_records("shop", records, base_url="https://shop.test/", data=data)
    server = Server(data)
    yield server
    server.stop()


def check(found):
    assert (found["total"], found["hits"][0]["image"]) == (22, "https://shop.test/23.png")
    assert (found["hits"][0]["fields"]["price"], len(found["facets"]["brand"])) == (["23 000 ₽"], 22)
    price = found["ranges"]["price"]
    assert (price["kind"], price["min"], price["max"], price["bands"][0]["min"]) == ("number", 2000, 23000, 2000)


def test_the_command(server, capsys):
    command = ["--data", str(server.options.data_dir), "search", "--sort", "-price", "--filter", "language=ru-RU"]
    assert main([*command, "--filter", "price=2000..23000", "--facets", "--all-values", "brand", "--json"]) == 0
    check(json.loads(capsys.readouterr().out))
    assert main([*command, "--filter", "price<=2000", "--facets"]) == 0
    assert "price: ..1999RUB (1), 2000RUB..2000RUB (1)" in capsys.readouterr().out
    assert main([*command, "--sort", "-brand"]) == 1 and "has price" in capsys.readouterr().err


def test_http(server):
    asked = {"filter": "price:2000..23000", "sort": "-price", "facets": 1, "all_values": "brand", "language": "ru-RU"}
    check(server.get("api/search", **asked).json())
    assert [server.get("api/search", **own).json()["total"] for own in ({"sort": "price"}, {})] == [25, 0]
    for wrong, cause in [({"sort": "cost"}, "has price"), ({"filter": "price:a..b"}, "'a'"), ({"q": "price:<"}, "end")]:
        answer = server.get("api/search", **wrong)
        assert answer.status_code == 400 and cause in answer.json()["error"]


@pytest.mark.parametrize("typed", ["чайник price:<", "чайник price:5000..1"])
def test_a_range_that_is_being_typed_is_no_error(server, typed):
    assert server.get("api/search", q=typed, typing=1).json()["total"] == 25
    assert server.get("api/suggest", q=f"{typed} ча").json()["suggestions"] == []


def test_mcp(server):
    tools = create_server(server.backend.searcher)
    filters = {"price": {"min": 2000, "max": 23000}, "language": "ru-RU"}
    check(call_once(tools, "search", query="", filters=filters, sort="-price", facets=True, all_values=["brand"]))
    assert "has price" in call_once(tools, "search", query="чайник", sort="cost")


def test_a_table_shows_how_to_read_its_unclear_values(tmp_path):
    columns = {
        "weight": (["2,125", "0,8", "12"], (0.8, 12)),
        "price": (["15.000", "24,90", "1,299"], (24.9, 15000)),
        "length": ([1.125, "0,5 ells", 1], (0.5, 1.125)),
        "added": (["3/4/2027", "31/1/2027", "1/2/2027"], ("2027-01-31", "2027-04-03")),
        "ends": (["3/4/2027", "1/31/2027", "soon"], ("2027-01-31", "2027-03-04")),
    }
    fields = ({name: values[row] for name, (values, _) in columns.items()} for row in range(3))
    records = ({"url": f"https://shop.test/{n}", "title": "Pan", "fields": own} for n, own in enumerate(fields))
    add_records("shop", records, data=tmp_path)
    with Searcher(tmp_path) as searcher:
        ranges = searcher.search("pan", facets=True).ranges
    assert {name: (own.min, own.max) for name, own in ranges.items()} == {n: ends for n, (_, ends) in columns.items()}
