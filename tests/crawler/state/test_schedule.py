import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitebee.crawler.state import schedule
from sitebee.settings import SitebeeError
from sitebee.settings.site_options import DAY, SiteOptions, checked_site_options
from tests.trials import freshness

DAILY = SiteOptions()


def test_a_page_that_changes_is_revisited_sooner_and_a_quiet_one_later():
    assert schedule.next_revisit(4 * DAY, True, DAILY) < 4 * DAY < schedule.next_revisit(4 * DAY, False, DAILY)


@given(st.floats(0.01, 3650 * DAY), st.lists(st.booleans(), min_size=1))
def test_a_wait_stays_within_the_sites_bounds(interval, history):
    options, wait = SiteOptions(interval=interval), 0
    for changed in history:
        wait = schedule.next_revisit(wait, changed, options)
        assert interval <= wait < min(options.longest_interval + 1, 2**31)


def test_a_daily_site_is_due_for_a_daily_job_that_starts_a_little_early():
    assert DAY / 2 < schedule.site_due_at(0, 600, 0, DAILY) < DAY - 60


def test_a_run_that_outlasts_the_interval_is_followed_by_a_rest():
    assert schedule.site_due_at(0, 2 * DAY, 0, DAILY) > 2 * DAY + 3600


def test_a_failing_site_backs_off_up_to_a_week():
    waits = [schedule.site_due_at(0, 0, failures, DAILY) for failures in (1, 2, 3, 10, 5000)]
    assert waits[0] <= 3600 and waits[1:3] == [2 * waits[0], 4 * waits[0]]
    assert 6 * DAY < waits[3] == waits[4] <= 7 * DAY


def test_the_schedule_is_as_fresh_as_a_fixed_one_with_under_half_its_requests_on_a_news_site():
    _, share = freshness.compare(freshness.histories(freshness.MIXES["news with an archive"], 100), DAILY)
    assert share < 0.5


@pytest.mark.parametrize(("text", "seconds"), [("90", 90), ("15m", 900), ("1.5 H", 5400), ("2w", 14 * DAY)])
def test_durations_take_units(text, seconds):
    assert checked_site_options({"interval": text}) == {"interval": seconds}


@pytest.mark.parametrize(
    "option", [{"interval": "soon"}, {"interval": "0"}, {"depth": "-1"}, {"max_pages": "many"}, {"dept": "1"}]
)
def test_a_bad_site_option_is_named(option):
    with pytest.raises(SitebeeError, match=next(iter(option))):
        checked_site_options(option)


@pytest.mark.parametrize(("text", "meaning"), [("1", True), ("yes", True), ("True", True), ("0", False), ("no", False)])
def test_a_switch_takes_the_usual_words(text, meaning):
    assert checked_site_options({"titles-only": text}) == {"titles_only": meaning}
