"""Signing in through a form."""

import secrets
from urllib.parse import parse_qsl, quote

import pytest

from sitebee import Searcher
from sitebee.crawler.sources.web.login.form import find_login_form
from tests.website import Reply, page, redirect

PASSWORD = "p&ss:wörd+secret"
ENV = {"LOGIN": f"ann:{PASSWORD}", "TEAM": "bees"}
FLAGS = ["--login-env", "LOGIN", "--login-field", "team=TEAM"]
FORM = """<title>Portal</title><form action=/search><input name=q></form>
<form method=post action="{action}"><input type=hidden name=token value="{token}"><input name=team>
<input name=username><input type=password name=pw><button name=go value=1>Sign in</button></form>"""


class Intranet:
    """A session opens `lasts` pages. Without one, `wall` answers."""

    def __init__(self, wall="redirect", lasts=1000, action="", pages=12):
        self.wall, self.lasts, self.action, self.pages = wall, lasts, action, pages
        self.sessions, self.posts = {}, 0

    def __call__(self, asked):
        cookies = dict(pair.split("=") for pair in asked.headers.get("Cookie", "").split("; ") if pair)
        if asked.path.startswith("/portal"):
            return self.post(asked, cookies) if asked.method == "POST" else self.form()
        if self.sessions.get(cookies.get("session"), 0) <= 0:
            walls = {"redirect": redirect(f"/portal?next={quote(asked.path)}", 302), "403": Reply(status=403)}
            walls["script"] = '<script>location.href="/portal"</script>'
            return walls.get(self.wall) or self.form()
        if asked.path == "/robots.txt":
            return "User-agent: *\nDisallow: /drafts"
        if asked.path.startswith("/boss"):
            return Reply(status=403)
        if asked.path == "/":
            links = [*range(self.pages), "portal", "logout", "drafts", *(f"boss{number}" for number in range(8))]
            return page("Home", "front", links)
        if not asked.path[1:].isdigit():
            return Reply(status=404)
        self.sessions[cookies["session"]] -= 1
        return page(f"Memo {asked.path}", f"confidential {asked.path}")

    def form(self):
        token = secrets.token_hex(4)
        return Reply(FORM.format(token=token, action=self.action), headers={"Set-Cookie": f"token={token}; Path=/"})

    def post(self, asked, cookies):
        self.posts += 1
        wanted = {"token": cookies.get("token"), "team": "bees", "username": "ann", "pw": PASSWORD, "go": "1"}
        if dict(parse_qsl(asked.body.decode())) != wanted or not asked.headers["Referer"]:
            return self.form()
        self.sessions[session := secrets.token_hex(4)] = self.lasts
        return Reply(status=303, headers={"Location": "/profile", "Set-Cookie": f"session={session}; Path=/"})


@pytest.fixture(scope="module")
def crawl(shared):
    shared.crawl(shared.serve("site", fallback=Intranet()).url, *FLAGS, env=ENV)
    return shared


def test_the_form_is_found_and_filled_in_and_the_site_is_private(crawl):
    assert len(crawl.found("confidential")) == 12
    with Searcher(crawl.data, public_only=True) as public:
        assert public.search("confidential").total == 0


def test_robots_txt_behind_the_login_is_obeyed_and_logout_is_left_alone(crawl):
    assert not {"/drafts", "/logout"} & set(crawl.sites["site"].paths)


def test_pages_that_the_user_may_not_read_cost_few_sign_ins(crawl):
    assert crawl.reason("/boss7") == "access denied" and crawl.sites["site"].fallback.posts <= 3


def test_neither_password_nor_session_is_logged_or_stored(crawl):
    written = crawl.printed.encode() + b"".join(path.read_bytes() for path in crawl.data.rglob("*") if path.is_file())
    assert not any(secret.encode() in written for secret in ["secret", *crawl.sites["site"].fallback.sessions])


@pytest.mark.parametrize(("wall", "connections"), [("redirect", "1"), ("403", "4"), ("form", "1"), ("script", "1")])
def test_it_signs_in_again_whenever_the_session_ends(crawls, wall, connections):
    site = crawls.serve("site", fallback=Intranet(wall, lasts=4, pages=30))
    env = ENV | {"SITEBEE_CONNECTIONS": connections}
    crawls.crawl(site.url, *FLAGS, "--login-url", f"{site.url}portal", "--exclude", "/boss", env=env)
    assert len(crawls.found("confidential")) == 30


def test_a_refused_password_is_tried_once_and_loses_nothing(crawls):
    site = crawls.serve("site", fallback=Intranet())
    crawls.crawl(site.url, *FLAGS, "--exclude", "/boss", env=ENV)
    crawls.crawl(site.url, env=ENV)
    printed = crawls.crawl(site.url, env=ENV | {"LOGIN": "ann:wrong"}, succeeds=False)
    assert "The login was refused" in printed and "password in LOGIN" in printed
    assert (site.fallback.posts, len(crawls.found("confidential"))) == (3, 12)


def test_the_password_goes_to_no_other_origin(crawls):
    other = crawls.serve("other")
    posting = crawls.serve("posting", fallback=Intranet(action=f"{other.url}portal"))
    form = FORM.format(token="", action="/pass")
    passing = crawls.serve("passing", {"/": form, "/pass": redirect(other.url, 307)})
    sending = crawls.serve("sending", {"/": redirect(f"{other.url}sso?state=1", 302)})
    bare = crawls.serve("bare", {"/": page("Home")})
    crawls.crawl(posting.url, passing.url, sending.url, bare.url, *FLAGS, env=ENV, succeeds=False)
    assert other.log == []
    assert "Nothing was sent" in crawls.said_of("posting")
    assert "give it as --login-url" in crawls.said_of("sending")
    assert "There is no sign-in form" in crawls.said_of("bare")


def test_the_form_may_be_on_a_host_that_the_owner_names(crawls):
    portal = crawls.serve("portal", fallback=(intranet := Intranet()))
    site = crawls.serve("site", fallback=intranet)
    crawls.crawl(site.url, *FLAGS, "--login-url", f"{portal.url}portal", "--exclude", "/boss", env=ENV)
    assert len(crawls.found("confidential")) == 12


@pytest.mark.parametrize(
    ("inputs", "sent"),
    [
        ("<input type=password name=p>", b"p=pw"),
        ("<input name=website><input name=log><input type=PASSWORD name=pwd>", b"website=&log=ann&pwd=pw"),
        ("<input type=email name=a><input type=password name=b><input type=checkbox name=c>", b"a=ann&b=pw"),
        ("<input type=password name=a><input type=password name=b>", None),
    ],
    ids=["password only", "a decoy", "unchecked box", "registration"],
)
def test_fields_are_filled_in_as_a_person_would(inputs, sent):
    form = find_login_form("http://a.test/", "text/html", f"<form method=POST>{inputs}</form>".encode())
    assert (form and form.filled("ann", "pw", {})) == sent


def test_a_crawl_that_finds_only_a_sign_in_page_names_the_option(crawls):
    sites = [crawls.serve(wall, fallback=Intranet(wall)) for wall in ("redirect", "form")]
    sites.append(crawls.serve("sso", {"/": redirect("/login", 302), "/robots.txt": "User-agent: *\nDisallow: /login"}))
    sites.append(crawls.serve("open", {"/": page("Home", "front", ["login"]), "/login": page("Sign in")}))
    printed = crawls.crawl(*(site.url for site in sites), succeeds=False)
    assert all("--login-env" in crawls.said_of(name) for name in ("redirect", "form", "sso"))
    assert printed.count("--login-env") == 3
