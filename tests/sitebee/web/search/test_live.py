"""What the search page and the dialog share, tried on both in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.sitebee.web.screens import LONG_WORD, MARKUP, PHONE, open_dialog, search
from tests.sitebee.web.server import eventually


def compose(tab, text):
    session = tab.context.new_cdp_session(tab)
    session.send("Input.imeSetComposition", {"text": text, "selectionStart": len(text), "selectionEnd": len(text)})
    return session


def choose(tab, value):
    """On a phone, by way of the sheet."""
    if is_phone := tab.viewport_size == PHONE["viewport"]:
        tab.locator(".to-filters").click()
    tab.get_by_role("link", name=value).click()
    tab.locator(".facets [aria-current]").wait_for()
    if is_phone:
        tab.locator(".sheet-foot .to-hits").click()


def test_a_hit_shows_its_way_its_sections_its_version_and_its_code(screen):
    tab = screen()
    search(tab, "cardboard box")
    expect(tab.locator(".hit")).to_have_text(["Swarms"])
    expect(tab.locator(".trail")).to_contain_text("v2 › swarms.html")
    expect(tab.locator(".place")).to_have_text("Outdoors › Catching one")
    expect(tab.locator(".version")).to_have_text("Version v2")
    expect(tab.locator(".snippet code")).to_have_text("hive.shake(branch)")
    expect(tab.get_by_role("status")).to_contain_text("1 result")
    search(tab, "cardboard")
    expect(tab.locator(".section")).to_have_count(1)
    search(tab, "ignore")
    expect(tab.locator(".hit")).to_have_text(f"Tags {MARKUP}")
    expect(tab.locator("mark")).to_have_text("ignore")


def test_a_half_typed_name_is_completed_and_a_completion_can_be_chosen(screen):
    tab = screen()
    search(tab, "hive.ga")
    expect(tab.locator(".own").first).to_have_text("hive.gather(frames)")
    tab.locator(".completions a").click()
    expect(tab.get_by_role("searchbox")).to_have_value("hive.gather")
    expect(tab.get_by_role("searchbox")).to_be_focused()


def test_an_owners_field_is_a_facet_that_a_new_query_keeps(screen):
    tab = screen()
    search(tab, "honey")
    tab.get_by_role("link", name="buckfast").press("Enter")
    expect(tab.locator(".hit")).to_have_count(7)
    expect(tab.locator(".facets [aria-current]")).to_be_focused()
    expect(tab.get_by_role("link", name="carniolan")).to_contain_text("16")
    search(tab, "cardboard")
    tab.get_by_role("link", name="Search everywhere: 1 result").click()
    expect(tab.locator(".hit")).to_have_text(["Swarms"])


def test_it_says_when_no_page_has_every_word(screen):
    tab = screen()
    search(tab, "cardboard glass")
    expect(tab.get_by_role("status")).to_contain_text("No page has every word")


def test_keys_pressed_before_the_answer_act_on_the_answer(screen, manual):
    tab = screen()
    search(tab, "honey")
    manual.gate.open.clear()
    tab.get_by_role("searchbox").fill("cardboard")
    tab.keyboard.press("ArrowDown")
    manual.gate.open.set()
    expect(tab.get_by_role("link", name="Swarms")).to_be_focused()
    tab.keyboard.press("ArrowRight")
    expect(tab.locator(".section")).to_be_focused()
    manual.gate.open.clear()
    tab.keyboard.type("s box")  # a letter goes back to the box
    expect(tab.get_by_role("searchbox")).to_have_value("cardboards box")
    for key in ("ArrowDown", "Enter"):
        tab.keyboard.press(key)
    manual.gate.open.set()
    expect(tab).to_have_url(f"{manual.site.url}v2/swarms.html#catching")


def test_a_hanging_server_is_waited_for_and_then_given_up_on(screen, manual, axe):
    tab = screen()
    search(tab, "honey")
    manual.gate.open.clear()
    tab.get_by_role("searchbox").fill("cardboard")
    tab.clock.run_for(1500)
    expect(tab.get_by_role("status")).to_have_text("Searching…")
    expect(tab.locator(".panel")).to_have_css("opacity", "0.35")
    tab.clock.run_for(8000)
    expect(tab.get_by_role("heading", name="took too long")).to_be_visible()
    expect(tab.locator(".hit")).to_have_count(0)
    assert axe(tab) == []
    manual.gate.open.set()
    tab.keyboard.press("Enter")
    expect(tab.locator(".hit")).to_have_text(["Swarms"])


def test_each_refusal_is_explained(screen, manual):
    tab = screen()
    for manual.gate.status, message in ((429, "Too many requests"), (503, "unavailable"), (401, "sign in")):
        search(tab, f"honey {manual.gate.status}")
        expect(tab.get_by_role("status")).to_contain_text(message)
    expect(tab.get_by_role("link", name="Sign in")).to_have_attribute("href", f"{manual.server.url}?q=honey+401")
    tab.context.set_offline(True)
    search(tab, "honey")
    expect(tab.get_by_role("status")).to_contain_text("could not be reached")


def test_a_rest_and_a_click_are_reported_once_with_the_filters(screen, manual):
    tab = screen()
    search(tab, "honey")
    tab.get_by_role("link", name="buckfast").click()
    expect(tab.locator(".chosen")).to_be_visible()
    for _ in range(2):
        search(tab, "propolis")
        tab.clock.run_for(2100)
    search(tab, "ja")
    search(tab, "jars")
    tab.locator(".hit").first.click()
    tab.wait_for_url(re.compile("notes"))
    tab.go_back()
    tab.reload()
    tab.clock.run_for(2100)
    expected = [("honey", "rest"), ("jars", "click"), ("jars", "rest"), ("propolis", "rest")]
    eventually(lambda: len(manual.events()) >= len(expected))
    assert sorted(manual.events()) == expected
    assert {report.get("filter") for report in manual.gate.reports[1:]} == {"breed:buckfast"}


def test_recent_searches_are_kept_until_they_are_cleared(screen, axe):
    tab = screen()
    for query in ("propolis", "<zzz>", "Propolis"):
        search(tab, query[:3])
        search(tab, query)
        tab.keyboard.press("Enter")
        tab.locator(".holder:not([aria-busy])").wait_for()
    search(tab, "")
    expect(tab.locator(".recent a")).to_have_text(["Propolis", "<zzz>"])
    assert axe(tab) == []
    tab.locator(".recent a").first.click()
    expect(tab.locator("#summary")).to_have_text("Nothing found for “Propolis”")
    search(tab, "")
    tab.get_by_role("button", name="Clear").click()
    search(tab, " ")
    expect(tab.locator(".recent")).to_be_hidden()


def test_a_keyboard_that_composes_every_word_gets_live_results(screen):
    tab = screen(**PHONE)
    compose(tab, "cardb")
    expect(tab.locator(".hit")).to_have_text(["Swarms"])


def test_the_spelling_of_a_chinese_word_is_left_to_the_input_method(screen, manual):
    tab = screen(locale="zh-CN")
    with tab.expect_response(re.compile("fengmi")):
        session = compose(tab, "fengmi")
    for key in ("ArrowDown", "Enter"):
        session.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": key, "windowsVirtualKeyCode": 229})
    tab.locator(".holder:not([aria-busy])").wait_for()
    tab.clock.run_for(2100)
    expect(tab.locator(".nothing")).to_have_count(0)
    expect(tab.get_by_role("searchbox")).to_be_focused()
    session.send("Input.insertText", {"text": "蜂蜜"})
    expect(tab.locator(".hit")).to_have_text(["蜂蜜的保存"])
    assert "fengmi" not in str(manual.events())


def test_a_phone_shows_the_chosen_filter_and_the_ends_of_completions(screen):
    tab = screen(**PHONE)
    search(tab, f"a very long and rambling question about {LONG_WORD[:9]}")
    expect(tab.locator(".completions a > :last-child").first).to_be_in_viewport(ratio=1)
    expect(tab.locator(".completions a").first).to_contain_text(f"{LONG_WORD}ar")
    search(tab, "honey")
    choose(tab, "buckfast")
    expect(tab.locator(".chosen")).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize("context", [{}, {"color_scheme": "dark", "locale": "ru", **PHONE}], ids=["desk", "dark phone"])
def test_axe_finds_nothing_serious(screen, axe, context):
    tab = screen(**context)
    search(tab, "hon")
    choose(tab, "buckfast")
    expect(tab.locator(".chosen")).to_be_visible()
    assert axe(tab) == []
    search(tab, "cardb")
    assert axe(tab) == []
    tab.locator(".widen").click()
    expect(tab.locator(".section")).to_be_visible()
    assert axe(tab) == []
    assert tab.locator(".holder").evaluate("holder => holder.scrollWidth <= document.documentElement.clientWidth")


def test_back_steps_through_searches_and_views_but_not_through_keystrokes(manual, new_tab):
    tab, home = new_tab(), manual.server.url
    tab.goto(home)
    for typed in ("car", "cardb"):
        search(tab, typed)
    tab.keyboard.press("Enter")
    expect(tab).to_have_url(f"{home}?q=cardb")
    expect(tab.locator(".hit")).to_have_text(["Swarms"])
    search(tab, "honey")
    tab.get_by_role("link", name="Next").click()
    expect(tab.locator("#summary")).to_contain_text("Page 2")
    search(tab, "glass")
    for query, summary in (("honey", "26 results · Page 2"), ("honey", "26 results"), ("cardb", "1 result")):
        tab.go_back()
        expect(tab.locator("#summary")).to_have_text(summary)
        expect(tab.locator("#q")).to_have_value(query)
    tab.go_back()
    expect(tab.locator(".home")).to_be_visible()
    tab.go_forward()
    expect(tab).to_have_title("cardb – sitebee")


def test_editing_the_query_keeps_the_order(manual, new_tab):
    tab = new_tab()
    tab.goto(f"{manual.server.url}?q=honey&sort=date")
    search(tab, "jars")
    expect(tab).to_have_url(re.compile("q=jars&sort=date"))
    expect(tab.locator(".order [aria-current]")).to_have_text("Newest")
    manual.gate.status = 503
    search(tab, "glass")
    expect(tab.get_by_role("link", name="Search another way")).to_have_attribute(
        "href", re.compile("q=glass&sort=date$")
    )


def test_a_dialogs_language_may_name_a_region(manual, new_tab):
    tab = open_dialog(new_tab(), manual.host(tag=manual.tag('data-language="zh-CN"')))
    search(tab, "honey")
    expect(tab.locator(".hit")).to_have_text(["蜂蜜的保存"])
    expect(tab.locator(".chosen b")).to_have_text(["中文"])
