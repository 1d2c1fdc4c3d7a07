"""`sitebee serve` as it is deployed: in several processes, with its recrawler, behind nginx, and on a cluster."""

import os
import re
import signal
import ssl
from contextlib import contextmanager

import httpx
import psutil
import pytest
import trustme

from tests import servers
from tests.conftest import ROOT, require
from tests.sitebee.web.owner import decide
from tests.sitebee.web.server import TOKEN, eventually, texts
from tests.website import page

PASSWORD = "a password for tests"
PRIVATE = {"pay.html": page("Salaries", "Zephyrine earns the most.")}
AUTHORITY = trustme.CA()


@contextmanager
def serving(sitebee, *flags, **options):
    env = {f"SITEBEE_{name.upper()}": str(value) for name, value in options.items()}
    with sitebee.start("serve", "--port", 0, *flags, env=env, process_group=0) as process:
        try:
            yield process, process.stdout.readline().split()[1]
        finally:
            process.terminate()
        assert "Traceback" not in "".join(process.communicate(timeout=60))


@contextmanager
def behind_nginx(url, recipe):
    """With the first or second of the manual's recipes. Yields a client of https://.../search/."""
    require(servers.nginx_program(), "nginx")
    locations = re.findall(r"```nginx\n(.*?)```", (ROOT / "docs" / "deployment.md").read_text(), re.DOTALL)[recipe]
    locations = locations.replace("http://127.0.0.1:8000/", url).replace("/etc/nginx/", "")
    trust = ssl.create_default_context()
    AUTHORITY.configure_trust(trust)
    with (
        servers.nginx(locations, AUTHORITY.issue_cert("127.0.0.1"), {"staff.htpasswd": "ann:{PLAIN}bees"}) as origin,
        httpx.Client(base_url=f"{origin}/search/", verify=trust, timeout=60, headers={"Origin": origin}) as client,
    ):
        client.headers["Sec-Fetch-Site"] = "same-origin"
        yield client


def total(client, query, **options):
    return client.get("api/search", params={"q": query, "typing": 1}, **options).json().get("total")


def workers_of(process):
    return [child for child in psutil.Process(process.pid).children() if "spawn_main" in " ".join(child.cmdline())]


@pytest.mark.parametrize("backend", ["local", "postgres and opensearch"])
def test_one_command_behind_nginx_serves_the_owner_and_staff_and_recrawls(sitebee, use, website, backend):
    use(backend)
    sitebee.write(PRIVATE)
    (sitebee.folder / "sitebee.toml").write_text(
        '[[sites]]\nurl = "https://staff.test/"\nfolder = "site"\npublic = false'
    )
    site = website({"/": page("Meadow", "clover", ["/leak"]), "/leak": page("Leak", "indiscretion")})
    with (
        serving(sitebee, "--recrawl", "--workers", 2, admin_token=TOKEN, staff_password=PASSWORD) as (process, url),
        behind_nginx(url, 0) as client,
    ):
        assert client.get("admin").status_code == 401
        signed_in = client.post("admin", data={"token": TOKEN}, follow_redirects=True)
        assert signed_in.url.path == "/search/admin" and "A recrawler is running" in signed_in.text
        assert "will start on it shortly" in decide(client, action="add_site", url=site.url)
        eventually(lambda: texts(client.get("admin"), ".sites .health") == ["ok", "ok"] and total(client, "clover"))
        site.pages["/"] = page("Meadow", "clover and thyme", ["/leak"])
        assert "is now due" in decide(client, action="recrawl", site=2)
        eventually(lambda: total(client, "thyme"))

        assert "1 page has left" in decide(client, action="take_down", url=f"{site.url}leak", confirmed=1)
        decide(client, action="pin", query="qqqq", url=site.url)
        decide(client, action="add_synonym", query="trefoil", synonym="clover")
        assert [total(client, query) for query in ("indiscretion", "qqqq", "trefoil", "zephyrine")] == [0, 1, 1, 0]

        client.post("sign-in", data={"password": PASSWORD})
        assert {(cookie.path, cookie.secure) for cookie in client.cookies.jar} == {("/search", True)}
        assert [total(client, "zephyrine") for _ in range(6)] == [1] * 6
        for _ in range(6):  # nginx connects anew each time, and so reaches both workers
            client.get("", params={"q": "zzzz"})
        eventually(lambda: texts(client.get("admin?view=queries"), ".queries .count"))
        client.post("sign-in", data={"action": "sign_out"})
        assert total(client, "zephyrine") == 0
        family = psutil.Process(process.pid).children(recursive=True)
    assert process.returncode == 0
    eventually(lambda: not any(map(is_alive, family)))
    assert [(row["query"], row["searches"]) for row in sitebee.json("queries")["no_results"]] == [("zzzz", 1)]


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_nginx_vouches_for_staff_and_passes_on_no_visitors_claim(sitebee, serve):
    sitebee.index(PRIVATE, "--no-public")
    with behind_nginx(serve(staff_header="X-Forwarded-User").url, 1) as client:
        claim = {"headers": {"X-Forwarded-User": "ann"}}
        assert total(client, "zephyrine", **claim) == total(client, "zephyrine", auth=("ann", "wrong")) == 0
        client.base_url = client.base_url.join("/staff/search/")
        assert client.get("", auth=("ann", "wrong"), **claim).status_code == 401
        assert total(client, "zephyrine", auth=("ann", "bees")) == 1


def test_workers_share_a_port_and_a_rate_limit_are_replaced_and_stop_on_ctrl_c(handbook, sitebee):
    with serving(sitebee, "--workers", 2, requests_per_minute=2) as (process, url):

        def ask(path, visitor):
            return httpx.get(url + path, headers={"X-Forwarded-For": f"192.0.2.{visitor}"}, timeout=60).status_code

        assert all(ask("healthz", 1) == 200 for _ in range(12))
        assert [ask("api/popular", 1) for _ in range(12)] == [200] * 2 + [429] * 10
        assert "--port" in sitebee.run("serve", "--workers", 2, "--port", httpx.URL(url).port, succeeds=False)
        first, second = workers_of(process)
        first.kill()
        eventually(lambda: not is_alive(first))
        assert [ask("api/search?q=honey", visitor) for visitor in range(2, 14)] == [200] * 12
        workers = eventually(lambda: len(found := workers_of(process)) == 2 and found)
        os.killpg(process.pid, signal.SIGINT)
        process.wait(60)
        assert second in workers and not any(map(is_alive, workers))
    assert sitebee.json("queries")["top"][0]["searches"] == 12  # each worker saved its own on the way out
    assert "--workers" in sitebee.run("serve", "--workers", 0, succeeds=False)


def test_workers_do_not_outlive_a_server_that_is_killed(sitebee):
    with serving(sitebee, "--workers", 2) as (process, _):
        workers = eventually(lambda: len(found := workers_of(process)) == 2 and found)
        process.kill()
        eventually(lambda: not any(map(is_alive, workers)))
