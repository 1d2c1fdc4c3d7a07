"""/admin and the staff's sign-in, in a browser."""

import pytest
from playwright.sync_api import expect

from tests.sitebee.web.server import TOKEN, eventually

PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True}
PASSWORD = "a password for tests"


def signed_in(tab, server):
    tab.goto(f"{server.url}admin")
    tab.locator("[name=token]").fill(TOKEN)
    tab.keyboard.press("Enter")
    expect(tab.locator("#sites")).to_be_visible()
    return tab


def test_the_owner_mends_a_query_from_its_row(handbook, serve, new_tab):
    server = serve(admin_token=TOKEN)
    server.post("api/count?q=qqqq")
    tab = signed_in(new_tab(), server)
    eventually(lambda: "qqqq" in tab.goto(f"{server.url}admin?view=queries").text())
    tab.get_by_role("link", name="Pin a page: qqqq").click()
    tab.locator("#find").fill("cardboard")
    tab.keyboard.press("Enter")
    tab.get_by_role("button", name="Pin Swarms").click()
    expect(tab.get_by_role("status")).to_be_focused()
    expect(tab.locator("#now")).to_contain_text("Swarms")

    tab.locator("#meant").fill("glass")
    tab.keyboard.press("Enter")
    expect(tab.locator("#now")).to_contain_text("Jars")
    tab.reload()
    expect(tab.get_by_role("status")).to_have_count(0)
    expect(tab.locator("#rules li")).to_have_count(2)


@pytest.mark.parametrize(
    "context",
    [{"locale": "en"}, {"locale": "zh", "color_scheme": "dark"}, {"locale": "ru", **PHONE}],
    ids=["en", "zh dark", "ru phone"],
)
def test_every_view_speaks_the_language_fits_the_screen_and_is_axe_clean(handbook, serve, new_tab, axe, context):
    server, tab = serve(admin_token=TOKEN, staff_password=PASSWORD), new_tab(**context)
    server.post("submit", url="meadow.test")
    server.post(f"api/count?q={'q' * 90}&site=docs.test")

    def check():
        tab.wait_for_load_state()
        assert tab.locator("html").get_attribute("lang").startswith(context["locale"])
        assert axe(tab) == [], tab.url
        assert tab.evaluate("document.documentElement.scrollWidth") <= tab.viewport_size["width"], tab.url

    tab.goto(f"{server.url}sign-in")
    check()
    signed_in(tab, server)
    check()
    eventually(lambda: "qqqq" in tab.goto(f"{server.url}admin?view=queries").text())
    check()
    tab.goto(f"{server.url}admin?view=steer&q=honey&find=jars")
    check()
    tab.goto(f"{server.url}admin?why=docs.test/swarms.html")
    tab.locator("[value=take_down]").click()
    expect(tab.locator(".question")).to_be_visible()
    check()
    tab.locator("[value=take_down]").click()
    expect(tab.get_by_role("status")).to_contain_text("swarms.html")
    check()
