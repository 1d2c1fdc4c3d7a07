"""The main paths in Firefox. Playwright needs commands that the ESR lacks, so Mozilla's own driver is used."""

import shutil
import socket
import subprocess

import pytest
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from tests.conftest import require
from tests.servers import free_port, wait_for_port
from tests.sitebee.web.screens import TAG
from tests.sitebee.web.server import eventually

ROOT = "(document.querySelector('sitebee-search')?.shadowRoot ?? document)"


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    program = require(shutil.which("firefox-esr") or shutil.which("firefox"), "Firefox")
    profile, port = tmp_path_factory.mktemp("firefox"), free_port()
    # With no names to look up, it reaches nothing but the tests' own servers.
    preferences = {"marionette.port": port, "network.dns.disabled": "true", "focusmanager.testmode": "true"}
    (profile / "user.js").write_text("".join(f'user_pref("{name}", {value});\n' for name, value in preferences.items()))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            wait_for_port(port)
            driver = Marionette("127.0.0.1", port=port)
            driver.start_session()
            driver.timeout.page_load = 30
            yield driver
            driver.delete_session()
        finally:
            process.terminate()


def look(firefox, expression):
    return firefox.execute_script(f"const root = {ROOT}; return {expression}")


def shows(firefox, selector, expected):
    found = f"[...root.querySelectorAll({selector!r})].map((element) => element.textContent.trim())"
    return eventually(lambda: look(firefox, found) == expected)


def press(firefox, keys):
    firefox.actions.sequence("key", "keyboard").send_keys(keys).perform()


def open_dialog(firefox, url):
    firefox.navigate(url)
    eventually(lambda: look(firefox, "root !== document"))
    firefox.actions.sequence("key", "keyboard").key_down(Keys.CONTROL).send_keys("k").key_up(Keys.CONTROL).perform()


def test_the_page_follows_typing_enter_the_arrows_and_back(firefox, manual):
    firefox.navigate(manual.server.url)
    firefox.find_element("id", "q").click()
    press(firefox, "cardb")
    assert shows(firefox, ".completions a", ["cardboard"])
    press(firefox, Keys.ENTER)
    assert shows(firefox, ".note", ["Showing words that start with: cardb"])
    press(firefox, " box" + Keys.DOWN + Keys.ENTER)
    assert eventually(lambda: firefox.get_url() == f"{manual.site.url}v2/swarms.html#catching")
    firefox.go_back()
    assert shows(firefox, ".hit", ["Swarms"])
    assert eventually(lambda: ("cardb box", "click") in manual.events())


@pytest.mark.parametrize("media_type", ["text/html", "application/xhtml+xml"])
def test_the_dialog_searches_its_pages_version_in_its_pages_theme(firefox, manual, media_type):
    dark = "body { background: #111; color: #eee }"
    open_dialog(firefox, manual.host("v1/api.html", style=dark, headers={"Content-Type": media_type}))
    press(firefox, "hive.ga")
    assert shows(firefox, ".own", ["hive.gather(frames)"])
    assert look(firefox, "getComputedStyle(root.querySelector('dialog')).backgroundColor") == "rgb(31, 31, 34)"
    press(firefox, Keys.ENTER)
    assert eventually(lambda: firefox.get_url() == f"{manual.site.url}v1/api.html#hive.gather")
    assert not look(firefox, "root.querySelector('dialog').open")


def test_the_dialog_explains_a_failure_and_escape_closes_it(firefox, manual):
    open_dialog(firefox, manual.host())
    manual.gate.status = 503
    press(firefox, "honey")
    assert shows(firefox, "[role=status]", ["Search is unavailable"])
    press(firefox, Keys.ESCAPE)
    assert eventually(lambda: not look(firefox, "root.querySelector('dialog').open"))


def test_a_frozen_server_does_not_hold_up_the_pages_load_event(firefox, manual):
    with socket.create_server(("127.0.0.1", 0)) as frozen:
        tag = TAG.format(attributes="", script=f"http://127.0.0.1:{frozen.getsockname()[1]}/embed.js")
        firefox.navigate(manual.host(tag=tag))
        assert look(firefox, "document.readyState") == "complete"


@pytest.mark.parametrize("in_dialog", [False, True])
def test_a_shops_pictures_range_and_sheet(firefox, store, in_dialog):
    open_dialog(firefox, store.host) if in_dialog else firefox.navigate(store.server.url)
    press(firefox, "red kettle")
    assert shows(firefox, ".apart", ["With only some of the words"])
    assert eventually(lambda: look(firefox, "root.querySelector('.hits img').naturalWidth"))
    size = firefox.window_rect
    firefox.set_window_rect(width=500, height=700)
    try:
        look(firefox, "root.querySelector('.to-filters').click(), root.querySelector('[name=to]').focus()")
        press(firefox, "100" + Keys.ENTER)
        assert shows(firefox, ".chosen b", ["Up to €100"])
        assert look(firefox, "root.querySelector('.sheet-foot').checkVisibility()")
        press(firefox, Keys.ESCAPE)
        assert eventually(lambda: look(firefox, "root.querySelector('.chosen').checkVisibility()"))
    finally:
        firefox.set_window_rect(width=size["width"], height=size["height"])
