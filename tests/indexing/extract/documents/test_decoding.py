import pytest

from sitebee.crawler.site_lists import parse_site_list
from sitebee.crawler.sources.records.files import read_records
from sitebee.indexing.page.fate import Fate
from sitebee.settings import InputError
from tests.conftest import BASE
from tests.indexing.extract.samples import document_of, reading_of

TOSS_UPS = [
    ("£0.50 or £12", "cp1252"),
    ("Łódź", "cp1250"),
    ("Боб", "cp1251"),
    ("Мёд и воск", "cp1251"),
    ("蜂蜜", "gbk"),
]
CLEAR = [
    ("crème brûlée à £2", "cp1252"),
    ("Zażółć gęślą jaźń, książka", "cp1250"),
    ("Пчёлы делают мёд и строят соты", "koi8-r"),
    ("蜂蜜和蜂蜡的价格", "gbk"),
    ("£0.50", "utf-16"),
    (" ".join(f"wax £{price}.50" for price in range(10)), "cp1252"),
    (" ".join(f"café frame 1¾ in at £ {price}" for price in range(10)), "cp1252"),
    (" ".join(f"Zażółć gęślą jaźń, książka Ł{room}" for room in range(10)), "cp1250"),
]


def table(title, encoding):
    return f"url;title\n/a;{title}\n".encode(encoding)


def titles(tmp_path, data, encoding=None):
    (tmp_path / "file").write_bytes(data)
    return [given.values["title"] for given in read_records(tmp_path / "file", encoding)]


@pytest.mark.parametrize(("title", "encoding"), CLEAR)
def test_an_encoding_that_shows_is_found(tmp_path, title, encoding):
    assert titles(tmp_path, table(title, encoding)) == [title]
    assert title in document_of(table(title, encoding), "a.csv").text


@pytest.mark.parametrize("title", ["Crème à 5 €", "Пчёлы", "蜂蜜"])
def test_a_stray_byte_in_utf8_costs_nothing(tmp_path, title):
    data = table(title, "utf-8") + b"/b;caf\xe9 noir\n"
    assert titles(tmp_path, data) == [title, "café noir"]
    for name in ("a.csv", "a.txt", "a.md"):
        assert all(words in document_of(data, name).text for words in (title, "café noir"))


@pytest.mark.parametrize(("title", "encoding"), TOSS_UPS)
def test_a_toss_up_is_refused_until_the_encoding_is_named(tmp_path, title, encoding):
    data = table(title, encoding)
    with pytest.raises(InputError, match="--encoding"):
        titles(tmp_path, data)
    extraction = reading_of(data, "a.csv")
    assert (extraction.fate, "--encoding" in extraction.detail) == (Fate.UNREADABLE, True)
    assert titles(tmp_path, data, encoding) == [title]
    assert title in document_of(data, "a.csv", encoding=encoding).text


def test_a_text_file_keeps_its_pound_signs():
    assert document_of("Wax costs £0.50".encode("cp1252"), "a.txt").text == "Wax costs £0.50"


def test_a_refusal_shows_a_word_that_differs():
    assert "'ódź' in cp1250" in reading_of(table("Müller in Lódź", "cp1250"), "a.csv").detail


@pytest.mark.parametrize(
    "data", ["пример.test\n".encode("cp1251"), "пример.test # caf".encode() + b"\xe9\n"], ids=["cp1251", "stray"]
)
def test_a_site_list_is_decoded_likewise(data):
    assert [seed.url for seed in parse_site_list(data).seeds] == ["https://xn--e1afmkfd.test/"]


def test_each_command_takes_an_encoding(sitebee):
    prices, sites = table("Wax £0.50", "cp1252"), "łódź.test\n".encode("cp1250")
    folder = sitebee.write({"prices.csv": prices})
    add = ("add", "shop", folder / "prices.csv", "--base-url", BASE)
    assert "--encoding" in sitebee.run(*add, succeeds=False)
    assert "not an encoding" in sitebee.run(*add, "--encoding", "hex", succeeds=False)
    sitebee.run(*add, "--encoding", "windows-1252")
    sitebee.index({}, "--encoding", "latin1", base="https://files.test/")
    assert ["£0.50" in hit.title + hit.snippet for hit in sitebee.search("wax").hits] == [True, True]
    listed = ("sites", "import", sitebee.write({"list.txt": sites}, "lists") / "list.txt")
    assert "--encoding" in sitebee.run(*listed, succeeds=False)
    sitebee.run(*listed, "--encoding", "cp1250")
    [site] = [site for site in sitebee.json("sites", "list") if "xn--d-uga0v4h.test" in str(site)]
    assert "encoding" not in site["options"]
