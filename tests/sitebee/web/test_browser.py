"""The pages that need no script, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.sitebee.web.screens import PHONE
from tests.sitebee.web.server import TOKEN


def test_searching_works_without_javascript(server, new_tab):
    tab = new_tab(java_script_enabled=False)
    tab.goto(server.url)
    tab.fill("#q", "cardboard")
    tab.keyboard.press("Enter")
    expect(tab.locator(".hit")).to_have_text(["Swarms"])


def test_a_site_is_proposed_and_approved(handbook, serve, new_tab):
    server, visitor, owner = serve(admin_token=TOKEN), new_tab(), new_tab()
    visitor.goto(server.url)
    visitor.get_by_role("link", name="Add your site").click()
    visitor.get_by_label("Site address").fill("meadow.test")
    visitor.get_by_role("button").click()
    expect(visitor.get_by_role("status")).to_contain_text("Waiting for approval")

    owner.goto(f"{server.url}admin")
    owner.get_by_label("Admin token").fill(TOKEN)
    owner.keyboard.press("Enter")
    owner.get_by_role("button", name="Approve meadow.test").click()
    expect(owner.locator("#sites")).to_contain_text("meadow.test")
    visitor.reload()
    expect(visitor.get_by_role("status")).to_contain_text("Accepted")


@pytest.mark.parametrize("context", [{}, {"color_scheme": "dark", "locale": "ru", **PHONE}], ids=["desk", "dark phone"])
def test_every_page_fits_the_screen_and_axe_finds_nothing_serious(handbook, serve, new_tab, axe, context):
    tab, server = new_tab(**context), serve(admin_token=TOKEN)
    server.post("submit", url="meadow.test")
    session = server.post("admin", token=TOKEN).cookies["sitebee_admin"]
    tab.context.add_cookies([{"name": "sitebee_admin", "value": session, "url": server.url}])
    width = tab.viewport_size["width"]
    for path in ("", "?q=hon&typing=1", "?q=cardbord", "?q=" + "q" * 90, "submit?url=meadow.test", "admin?why=a.test"):
        tab.goto(server.url + path)
        assert axe(tab) == [], path
        assert tab.evaluate("document.documentElement.scrollWidth") <= width, path
