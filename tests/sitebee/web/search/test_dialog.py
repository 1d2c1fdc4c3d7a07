"""The dialog on another site's pages, in Chromium."""

import socket

import pytest
from playwright.sync_api import expect

from tests.sitebee.web.screens import PHONE, TAG, open_dialog, search
from tests.sitebee.web.server import eventually

HOSTILE_STYLE = (
    "* { color: red !important; font-size: 3px !important } sitebee-search, dialog, a { display: none !important }"
)
LIGHT, DARK = "rgb(255, 255, 255)", "rgb(31, 31, 34)"


def test_it_works_under_a_strict_policy_and_whatever_the_pages_styles(manual, new_tab):
    home = manual.server.url
    policy = f"default-src 'none'; style-src 'self'; script-src {home}; connect-src {home}"
    headers = {"Content-Security-Policy": f"{policy}; require-trusted-types-for 'script'"}
    url = manual.host(tag=f'<script async src="{home}embed.js"></script>', style=HOSTILE_STYLE, headers=headers)
    tab = open_dialog(new_tab(), url)
    search(tab, "cardboard box")
    expect(tab.locator(".snippet")).to_have_css("font-size", "14px")
    expect(tab.locator(".own")).to_have_css("color", "rgb(28, 27, 25)")
    tab.keyboard.press("Enter")
    expect(tab).to_have_url(f"{manual.site.url}v2/swarms.html#catching")
    assert eventually(lambda: ("cardboard box", "click") in manual.events())
    assert int(manual.server.get("embed.js").headers["content-length"]) < 16_000


@pytest.mark.parametrize(
    ("tags", "media_type"),
    [
        (['<script type="module" src="{script}" {attributes}></script>'], "text/html"),
        (['<script src="{script}" {attributes}></script>'] * 2 + [TAG], "text/html"),
        ([TAG], "application/xhtml+xml"),
    ],
    ids=["module", "thrice", "xhtml"],
)
def test_the_tag_works_in_every_form(manual, new_tab, tags, media_type):
    tag = "".join(tags).format(script=f"{manual.server.url}embed.js", attributes='data-site="shop.test"')
    tab = open_dialog(new_tab(), manual.host(tag=tag, headers={"Content-Type": media_type}))
    search(tab, "honey")
    expect(tab.locator(".hit")).to_have_text(["Jars"])
    search(tab, "g")
    expect(tab.locator(".completions a")).to_have_text(["glass"])


def test_a_frozen_server_holds_nothing_up_and_the_sites_own_link_still_works(manual, new_tab):
    with socket.create_server(("127.0.0.1", 0)) as frozen:
        tag = TAG.format(attributes="", script=f"http://127.0.0.1:{frozen.getsockname()[1]}/embed.js")
        tab = new_tab()
        tab.goto(manual.host(tag=tag, body='<a href="/own-search" data-sitebee-open="">Find</a>'), wait_until="load")
        tab.get_by_role("link").click()
        expect(tab).to_have_url(f"{manual.site.url}own-search")


def test_the_fallback_is_offered_when_the_search_cannot_be_reached(manual, serve, new_tab):
    closed_to_the_site = serve()
    tag = TAG.format(attributes='data-fallback="/own?q=%s"', script=f"{closed_to_the_site.url}embed.js")
    tab = open_dialog(new_tab(), manual.host(tag=tag))
    search(tab, "a&b")
    expect(tab.get_by_role("status")).to_have_text("The search could not be reached.")
    tab.get_by_role("link", name="Search another way").click()
    expect(tab).to_have_url(f"{manual.site.url}own?q=a%26b")


def test_it_searches_the_version_and_language_of_its_page_until_one_click_widens_it(manual, new_tab):
    tab = open_dialog(new_tab(), manual.host("v1/api.html"))
    search(tab, "honey")
    expect(tab.locator(".chosen b")).to_have_text(["English", "v1"])
    expect(tab.locator(".hit")).to_have_attribute("href", f"{manual.site.url}v1/api.html#hive.gather")
    tab.get_by_role("link", name="Search everywhere").click()
    expect(tab.locator(".all")).to_contain_text("(26)")
    expect(tab.locator("dialog input[name=q]")).to_be_focused()
    search(tab, "plastic")
    expect(tab.locator(".hit")).to_have_count(2)

    open_dialog(tab, manual.host("zh/not-indexed-yet.html"))
    search(tab, "honey")
    expect(tab.locator(".hit")).to_have_text(["蜂蜜的保存"])
    open_dialog(tab, manual.host("v1/api.html", tag=manual.tag('data-version="v2" data-language=""')))
    expect(tab.locator(".chosen b")).to_have_text(["v2"])


def test_it_follows_the_pages_dark_mode_and_takes_its_colours(manual, new_tab, axe):
    style = """.night { background: oklch(20% 0.02 250); color: #eee }
        .branded { --sitebee-accent: #006b5f; --sitebee-background: #f0fff8 }"""
    tab = open_dialog(new_tab(color_scheme="dark"), manual.host(style=style))
    search(tab, "cardboard")
    expect(tab.locator("dialog")).to_have_css("background-color", LIGHT)
    for name, colour in (("night", DARK), ("branded", "rgb(240, 255, 248)")):
        tab.evaluate("name => document.body.className = name", name)
        expect(tab.locator("dialog")).to_have_css("background-color", colour)
        assert axe(tab) == []
    expect(tab.locator(".hit")).to_have_css("color", "rgb(0, 107, 95)")
    open_dialog(tab, manual.host(style=":root { color-scheme: light dark }"))
    expect(tab.locator("dialog")).to_have_css("background-color", DARK)


def test_enter_and_then_escape_opens_nothing_later(manual, new_tab):
    url = manual.host(body='<button data-sitebee-open="">Find</button>')
    tab = open_dialog(new_tab(), url)
    tab.keyboard.press("Escape")
    tab.get_by_role("button", name="Find").click()
    manual.gate.open.clear()
    tab.get_by_role("searchbox").fill("cardboard")
    for key in ("Enter", "Escape"):
        tab.keyboard.press(key)
    manual.gate.open.set()
    expect(tab.get_by_role("button", name="Find")).to_be_focused()
    tab.keyboard.press("Enter")
    expect(tab.locator(".hit")).to_have_text(["Swarms"])
    assert tab.url == url


def test_a_click_outside_closes_it_but_a_drag_across_its_edge_does_not(manual, new_tab):
    tab = open_dialog(new_tab(), manual.host())
    search(tab, "cardboard")
    box = tab.get_by_role("searchbox").bounding_box()
    inside, outside = (box["x"] + 80, box["y"] + 20), (5, box["y"] + 20)
    for start, end in ((inside, outside), (outside, inside)):
        tab.mouse.move(*start)
        tab.mouse.down()
        tab.mouse.move(*end)
        tab.mouse.up()
        assert tab.locator("dialog").is_visible()
    tab.mouse.click(*outside)
    expect(tab.locator("dialog")).to_be_hidden()


def test_all_results_leads_to_the_search_page_with_the_same_filters(manual, new_tab):
    tab = open_dialog(new_tab(locale="ru"), manual.host("v1/api.html"))
    search(tab, "cardb")
    tab.get_by_role("link", name="Все результаты").click()
    expect(tab.locator("#q")).to_have_value("cardb")
    expect(tab.locator(".version")).to_have_text("Версия v1")


RIVAL = """<dialog id="modal"><input /></dialog><div id="overlay" hidden=""><input /></div>
<button data-sitebee-open="">Find</button><textarea></textarea><script>
const showOverlay = () => { overlay.hidden = false; overlay.firstChild.focus() };
for (const type of ["keydown", "click"]) addEventListener(type, (event) => {
  if (event.key === "Escape") overlay.hidden = true;
  if (!(event.ctrlKey && event.key === "k" || event.key === "/" || type === "click")) return;
  event.preventDefault();
  %s;
}, true)</script>"""


def test_a_search_that_the_page_opens_first_is_dismissed(manual, new_tab):
    tab = new_tab()
    for own in ("modal.showModal()", "showOverlay()", "setTimeout(() => modal.showModal())", "overlay.hidden = false"):
        open_dialog(tab, manual.host(body=RIVAL % own))
        for way_in in (lambda: None, lambda: tab.keyboard.press("/"), tab.get_by_role("button", name="Find").click):
            way_in()
            tab.evaluate("new Promise((done) => setTimeout(done))")
            assert tab.evaluate("!modal.open && overlay.hidden"), own
            expect(tab.get_by_role("searchbox")).to_be_focused()
            tab.keyboard.press("Escape")


def test_a_box_that_opens_it_hands_over_its_text_and_other_boxes_keep_theirs(manual, new_tab):
    tab = new_tab()
    body = '<input id="own" /><textarea></textarea>'
    open_dialog(tab, manual.host(tag=manual.tag('data-opener="#own"'), body=body)).keyboard.press("Escape")
    tab.locator("textarea").press_sequentially("a/b")
    expect(tab.locator("textarea")).to_have_value("a/b")
    for enter in (tab.keyboard.type, tab.keyboard.insert_text):
        tab.focus("#own")
        enter("cardboard")
        expect(tab.get_by_role("searchbox")).to_have_value("cardboard")
        expect(tab.locator(".hit")).to_have_text(["Swarms"])
        tab.keyboard.press("Escape")
        expect(tab.locator("#own")).to_have_value("")
    open_dialog(tab, manual.host(tag=manual.tag('data-opener="#own)"'), body=body))


def test_the_floating_button_keeps_off_fixed_controls_and_can_be_moved(manual, new_tab):
    style = """#top { position: fixed; right: 24px; bottom: 70px; height: 48px }
        .moved { --sitebee-button-inset: 9px auto auto 9px }
        #notice { position: fixed; inset: auto 0 0; height: 60px }
        #side { position: fixed; inset: 0 0 0 auto; width: 200px }"""
    body = """<nav id="side"></nav><div id="notice"></div><button id="top" hidden="">Top</button>
        <button data-sitebee-open="" hidden="">In a menu</button>"""
    tab = new_tab(viewport={"width": 800, "height": 600})
    tab.goto(manual.host(style=style, body=body))
    button = tab.locator("sitebee-search .open")
    for change, bottom in (
        ("0", 528),
        ("document.getElementById('top').hidden = false", 470),
        ("notice.remove()", 580),
        ("document.body.className = 'moved'", 52),
    ):
        tab.evaluate(change)
        assert eventually(lambda y=bottom: abs(button.evaluate("b => b.getBoundingClientRect().bottom") - y) < 2)


def test_on_a_phone_back_keeps_the_pages_place_and_state_whatever_its_router_does(manual, new_tab):
    router = """<p style="height: 300vh"></p><script>history.state ?? history.replaceState({ key: 7 }, "");
        addEventListener("popstate", () => setTimeout(() => { scrollTo(0, 0); window.routed = true }, 20))</script>"""
    tab = new_tab(**PHONE)
    dialog = tab.locator("dialog")
    tab.goto(manual.host(body=router))
    tab.evaluate("scrollTo(0, 500)")
    tab.locator("sitebee-search .open").tap()
    assert tab.evaluate("history.state.key") == 7
    tab.go_back()
    expect(dialog).to_be_hidden()
    tab.wait_for_function("window.routed && scrollY === 500")
    for way_back_in in (tab.go_forward, tab.reload):
        way_back_in()
        expect(dialog).to_be_visible()
    tab.get_by_role("button", name="Close").tap()
    tab.wait_for_function("navigation.currentEntry.index === 0")
    assert tab.evaluate("[history.state, navigation.entries().length]") == [{"key": 7}, 2]
