"""/admin and the staff's sign-in, in a browser."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.sitebee.web.admin.conftest import STAND_IN
from tests.sitebee.web.server import TOKEN, eventually, texts
from tests.website import page

PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True}
PASSWORD = "a password for tests"
OVERFLOWING = """width => [...document.querySelectorAll("header *, main *")].filter((each) => {
    const edge = Math.min(width, each.parentElement.closest(".card")?.getBoundingClientRect().right ?? width);
    return each.checkVisibility() && each.getBoundingClientRect().right > edge + 1;
}).map((each) => each.outerHTML.slice(0, 80))"""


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


def test_a_proposal_is_approved_and_its_crawl_shown_as_it_goes_until_it_is_in_the_index(
    serve, website, new_tab, recrawl
):
    go_on, steps = threading.Event(), {"/": "/1", "/1": "/2", "/2": "/last"}
    site = website({path: page(f"Field {path}", f"clover{path}", [to]) for path, to in steps.items()}, host=STAND_IN)
    site.pages["/last"] = lambda _: go_on.wait(60) and page("Last", "thyme")
    server, tab = serve(admin_token=TOKEN), new_tab()
    tab.goto(f"{server.url}submit")
    tab.locator("#url").fill(site.url)
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("status")).to_contain_text("Waiting for approval")
    bookmark = tab.url
    signed_in(tab, server).get_by_role("button", name="Approve").click()
    expect(tab.locator("#sites")).to_contain_text("Waiting to be crawled")
    tab.locator("#new-site").fill("half typed")

    with ThreadPoolExecutor(1) as pool:
        crawl = pool.submit(recrawl)
        try:
            expect(tab.locator("#sites .pages")).to_have_text("3 pages", timeout=60_000)
            expect(tab.locator("#sites .health")).to_have_text("crawling")
            server.post("admin", token=TOKEN)
            assert texts(server.get("admin"), "#sites .visited") == ["3 visited so far"]  # with no script
        finally:
            go_on.set()
        crawl.result()
    expect(tab.locator("#sites .health")).to_have_text("ok", timeout=60_000)
    expect(tab.locator("#new-site")).to_have_value("half typed")
    tab.goto(bookmark)
    expect(tab.get_by_role("status")).to_contain_text("In the index, with 4 pages")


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
        if context.get("is_mobile"):
            tab.evaluate("document.documentElement.style.fontSize = '24px'")
        assert tab.evaluate(OVERFLOWING, tab.viewport_size["width"]) == [], tab.url

    tab.goto(f"{server.url}sign-in")
    check()
    signed_in(tab, server)
    check()
    eventually(lambda: "qqqq" in tab.goto(f"{server.url}admin?view=queries").text())
    check()
    tab.goto(f"{server.url}admin?view=steer&q=honey&find=jars")
    check()
    tab.goto(f"{server.url}admin?view=site&id=1")
    check()
    tab.locator("[href*='part=options']").click()
    for summary in tab.locator("summary").all():
        summary.click()
    check()
    tab.goto(f"{server.url}admin?why=docs.test/swarms.html")
    tab.locator("#why [value=take_down]").click()
    expect(tab.locator(".question")).to_be_visible()
    check()
    tab.locator("[value=take_down]").click()
    expect(tab.get_by_role("status")).to_contain_text("swarms.html")
    check()
