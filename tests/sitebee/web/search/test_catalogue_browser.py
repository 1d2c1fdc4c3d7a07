"""A crawled shop on the page and in the dialog, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.sitebee.web.screens import PHONE, open_dialog, search


@pytest.fixture(params=["page", "dialog"])
def shop(request, store, new_tab):
    def start(query, **context):
        tab = new_tab(**context)
        open_dialog(tab, store.host) if request.param == "dialog" else tab.goto(store.server.url)
        search(tab, query)
        return tab

    return start


def test_pictures_a_range_and_an_order_by_keyboard(shop, store, axe):
    store.site.log.clear()
    tab = shop("kettle")
    expect(tab.locator(".hits img").first).not_to_have_js_property("naturalWidth", 0)
    assert {asked.headers["Referer"] for asked in store.site.log if "pictures" in asked.path} == {None}
    tab.locator(".to-filters").press("Enter")
    for key in ("Tab", "Tab"):
        tab.keyboard.press(key)
    expect(tab.locator(".choice").first).to_be_focused()
    tab.get_by_label("Price: from").press_sequentially("50")
    tab.keyboard.press("Enter")
    expect(tab.locator(".chosen b")).to_have_text("€50 and up")
    expect(tab.get_by_label("Price: from")).to_be_focused()
    tab.locator(".orders summary").press("Enter")
    assert axe(tab) == []
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        tab.keyboard.press(key)
    cheapest = min(product.price for product in store.having(kind="kettle") if product.price >= 50)
    expect(tab.locator(".price").first).to_have_text(f"Price €{cheapest:.2f}")
    expect(tab.locator(".orders summary")).to_be_focused()
    assert not store.elsewhere.log


def test_a_phones_sheet_stays_open_and_in_place(shop, axe):
    tab = shop("kettle", **PHONE)
    assert axe(tab) == []
    tab.locator(".to-filters").tap()
    gift = tab.locator("[data-key='tag:gift']")
    gift.evaluate("link => link.scrollIntoView({block: 'center'})")
    before = gift.bounding_box()["y"]
    gift.tap()
    expect(gift).to_have_attribute("aria-current", "true")
    assert abs(gift.bounding_box()["y"] - before) < 2
    expect(tab.locator(".sheet-foot .action")).to_be_in_viewport(ratio=1)
    assert axe(tab) == []
    tab.keyboard.press("Escape")
    expect(tab.locator(".chosen")).to_be_in_viewport(ratio=1)
    assert tab.locator(".holder").evaluate("holder => holder.scrollWidth <= 360")


def test_the_sheet_the_range_and_the_order_need_no_script(store, new_tab):
    tab = new_tab(java_script_enabled=False, **PHONE)
    tab.goto(f"{store.server.url}?q=kettle")
    tab.locator(".to-filters").tap()
    for tag in ("gift", "recycled"):
        tab.locator(f"[data-key='tag:{tag}']").tap()
        expect(tab.locator(f"[data-key='tag:{tag}'][aria-current]")).to_be_in_viewport(ratio=1)
    tab.get_by_label("Price: to").fill("90")
    tab.keyboard.press("Enter")
    expect(tab.locator(".chosen")).to_have_count(3)
    tab.locator(".sheet-foot .action").tap()
    expect(tab.locator("#q")).to_be_in_viewport()
    tab.locator(".orders summary").tap()
    tab.get_by_role("link", name="high to low").tap()
    kettles = [p for p in store.having(kind="kettle") if {"gift", "recycled"} & set(p.tags) and p.price <= 90]
    expect(tab.locator(".price").first).to_have_text(f"Price €{max(p.price for p in kettles):.2f}")


def test_the_keyboard_keeps_its_place_over_paging_and_back(store, new_tab):
    tab = new_tab()
    tab.goto(f"{store.server.url}?q=kettle")
    tab.keyboard.press("ArrowDown")
    expect(tab.locator(".hit").first).to_be_focused()
    tab.get_by_role("link", name="Next").press("Enter")
    expect(tab.locator("#summary")).to_contain_text("Page 2")
    expect(tab.locator(".hit").first).to_be_focused()
    for key in ("ArrowDown", "Enter"):
        tab.keyboard.press(key)
    tab.wait_for_url("**/kettles/*")
    tab.go_back()
    expect(tab.locator(".hit").nth(1)).to_be_focused()
    tab.keyboard.press("ArrowDown")
    expect(tab.locator(".hit").nth(2)).to_be_focused()
