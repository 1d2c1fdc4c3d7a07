"""A build that changes only its stamps leaves the index as it is."""

import pytest

from sitebee.crawler.state.build_stamps import _is_restamped
from tests.website import page
from tests.zoo import ANIMALS

STAMPS = {
    "a line": (
        "<p>Generated on Mon Jan 4 2027 09:58:{second}</p>",
        "<p>Generated on Fri Oct 29 2027 10:00:{second}</p>",
    ),
    "a line in Russian": ("<p>Сгенерировано 4 января 2027</p>", "<p>Сгенерировано 12 мая 2027</p>"),
    "a line in Chinese": ("<p>构建于 2027年1月4日</p>", "<p>构建于 2027年11月14日</p>"),
    "a commit": ("<p>Built from <a href=0a1b2c3>0a1b2c3</a></p>", "<p>Built from <a href=fedcbad>fedcbad</a></p>"),
    "the last update": ("<p>Last updated 2027-01-04 09:00 UTC</p>", "<p>Last updated 2027-01-05 11:30 UTC</p>"),
    "a meta date": ("<meta name=date content=2027-01-04>", "<meta name=date content=2027-01-05>"),
}


def build(stamp):
    return {
        f"{name}.html": page(name, f"All about the {name}.</p>{stamp.format(second=10 + number)}<p>")
        for number, name in enumerate(ANIMALS)
    }


@pytest.mark.parametrize(("first", "second"), STAMPS.values(), ids=STAMPS)
def test_a_stamp_on_every_page_is_no_change_and_an_edit_beside_it_is_one(sitebee, first, second):
    sitebee.index(build(first))
    before = sitebee.index_files()
    sitebee.index(build(second))
    assert sitebee.index_files() == before
    files = build(second)
    files["ant.html"] = files["ant.html"].replace("All", "Zebras and all")
    sitebee.index(files)
    assert sitebee.found("zebras") == ["ant.html"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Call 555-1234", "Call 555-9876"),
        ("Updated 2027-01-04: the price is 5", "Updated 2027-01-05: the price is 7"),
        ("Updated 2027-01-04: the price is 5", "Updated 2027-01-05: the price is {second}"),
        ("Built on 2027-01-04 for all of our friends", "Built on 2027-01-05 for all of our rivals"),
    ],
)
def test_any_other_change_to_every_page_is_taken(sitebee, first, second):
    sitebee.index(build(f"<p>{first}</p>"))
    sitebee.index(build(f"<p>{second}</p>"))
    assert second.format(second=10) in sitebee.exported()[0]["text"]


def test_a_new_date_on_a_few_pages_is_their_own(sitebee):
    first, second = map(build, STAMPS["a meta date"])
    sitebee.index(first)
    sitebee.index({name: second[name] for name in list(second)[:4]})
    assert [each["published"] for each in sitebee.exported()] == ["2027-01-05"] * 4 + ["2027-01-04"] * 4


@pytest.mark.parametrize(
    ("line", "old", "new", "is_stamp"),
    [
        ("Generated on {} for Hive by Doxygen 1.9.8", "Mon Jan 4 2027 09:58:01", "Fri Oct 29 2027 10:00:02", True),
        ("Built with Hugo on {}.", "Monday, January 4, 2027 at 9:00 AM EST", "Friday, May 7, 2027 at 1:00 PM", True),
        ("This page was last updated at {}", "09:00, 4 January 2027", "10:00, 5 January 2027", True),
        ("Build date: {}", "2027-01-04T09:00:00Z", "2027-01-05T10:00:00+01:00", True),
        ("Last updated: {}", "1/4/2027", "1/25/2027", True),
        ("Hive manual | Build {}", "#41", "#42", True),
        ("Price updated: {} euros", "10", "12", False),
        ("Updated {}", "2027-01-04: open", "2027-01-05: closed", False),
        ("Updated 2027-01-04: we open at {}", "9:00", "10:00", False),
        ("Updated: sale ends {}", "4 January 2027", "9 March 2027", False),
        ("Posted 4 January 2027. Apply by {}", "1 May 2027", "1 June 2027", False),
        ("Our number has changed: {}", "5551234", "5559876", False),
        ("Changed in version {}", "1.2.3", "1.2.4", False),
        ("Requires build {}", "1904", "2004", False),
        ("Built in {}", "1920", "1931", False),
    ],
)
def test_only_the_moment_of_a_build_is_its_stamp(line, old, new, is_stamp):
    assert _is_restamped(line.format(old), line.format(new), "en") == is_stamp
