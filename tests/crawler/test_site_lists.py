import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitebee.crawler.site_lists import parse_site_list

BOTH = ["https://a.test/", "https://b.test/"]
TABLE = "Partner sites\n\nName;Contact;Website\nAda;ada@mail.test;a.test\nБоб;;b.test\n;;\n"
LISTS = {
    "bare domains": "a.test\nb.test",
    "URLs": "https://a.test\r\nhttps://b.test/\r\n",
    "old Mac line ends": "a.test\rb.test\r",
    "rank and domain": "1,a.test\n2,b.test\n",
    "rank and domain with spaces": "1 a.test\n2  b.test\n",
    "one column with a header": "Domain\na.test\nb.test",
    "tabs and a header": "rank\tdomain\tscore\n1\ta.test\t0.5\n2\tb.test\t1.25\n",
    "a title, semicolons and other columns": TABLE,
    "a file name for a title": "sites.csv\nrank,domain\n1,a.test\n2,b.test",
    "a BOM": TABLE.encode("utf-8-sig"),
    "UTF-16": TABLE.encode("utf-16"),
    "Windows-1251": TABLE.encode("cp1251"),
    "comments and blanks": "# was c.test\n\n a.test  # mirror of d.test\n// e.test\nb.test\n",
    "upper case and a final dot": "A.TEST.\nHTTPS://B.Test",
    "quotes": '"name","url"\n"Ada, Inc.","a.test"\n"Shop # 1","b.test"',
    "a cell over two lines": 'notes,url\n"moved from\nc.test",a.test\nnone,b.test',
    "a header that picks the column": "Company,Mirror,Domain\nAda,c.test,a.test\nBob,d.test,b.test",
    "times beside the sites": "12:30,a.test\n13:45,b.test",
    "spreadsheet errors for ranks": "#N/A,a.test\n#DIV/0!,b.test",
    "all on one line": "a.test, b.test",
    "Excel's separator line": "sep=;\nrank;domain\n1;a.test\n2;b.test",
}


def parsed(content):
    seeds, problems = parse_site_list(content.encode() if isinstance(content, str) else content)
    return [seed.url for seed in seeds], [number for number, _ in problems]


@pytest.mark.parametrize("form", LISTS)
def test_a_list_is_read_in_any_usual_form(form):
    assert parsed(LISTS[form]) == (BOTH, [])


def test_international_names_are_spelled_for_dns():
    assert parsed("ПРИМЕР.test\n例子。test")[0] == ["https://xn--e1afmkfd.test/", "https://xn--fsqu00a.test/"]


@pytest.mark.parametrize(
    ("content", "bad"),
    [
        ("not a site\na.test\n\nftp://c.test\nme@c.test\nb.test\nhttp://", [1, 4, 5, 7]),
        ("1,no domain\n2,a.test\n3,\n4,b.test", [1, 3]),
        ("name,url\nAda,unknown\nBob,a.test\nCy,b.test", [2]),
        ('"stray\na.test\nb.test', [1]),
    ],
)
def test_bad_lines_are_reported_by_number_and_the_rest_go_in(content, bad):
    assert parsed(content) == (BOTH, bad)


def test_a_password_in_a_bad_line_is_not_repeated():
    _, problems = parse_site_list(b"a.test\nhttps://me:hunter2@b.test/\nsee ftp://me:hunter2@c.test")
    assert len(problems) == 2 and "hunter2" not in str(problems)


@given(st.binary() | st.text('ab.,;:/"#\t\r\n\0 1@[]').map(str.encode))
def test_no_file_makes_the_parser_raise(data):
    seeds, problems = parse_site_list(data)
    assert all(seed.url.startswith("http") for seed in seeds) and all(number > 0 for number, _ in problems)


@given(st.lists(st.text('ab ,;"\n', max_size=8), min_size=1, max_size=6), st.sampled_from(",;\t"))
def test_what_a_csv_writer_puts_beside_the_sites_makes_no_difference(notes, separator):
    rows = [(number, note, f"site{number}.test") for number, note in enumerate(notes)]
    csv.writer(text := io.StringIO(), delimiter=separator).writerows([("rank", "notes", "domain"), *rows])
    assert parsed(text.getvalue()) == ([f"https://{domain}/" for *_, domain in rows], [])


def test_import_registers_each_site_once_with_its_options_and_a_budget(sitebee):
    folder = sitebee.write({"list.txt": "a.test\nwww.A.test\noops\nhttp://a.test/\n"})
    printed = sitebee.call("sites", "import", folder / "list.txt", "--depth", "1", "--titles-only")
    assert "list.txt, line 3" in printed and "Registered 1 site." in printed
    assert sitebee.site()["options"] == {"depth": 1, "titles_only": True, "max_pages": 2000, "max_time": 1800}


@pytest.mark.parametrize(
    ("content", "advice"), [(None, "Cannot read"), ("", "names no sites"), (b"PK\x03\x04", "Save the list as CSV")]
)
def test_a_file_that_is_no_list_is_refused(sitebee, content, advice):
    folder = sitebee.write({} if content is None else {"list.csv": content})
    assert advice in sitebee.call("sites", "import", folder / "list.csv", succeeds=False)
