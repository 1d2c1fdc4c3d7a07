import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitebee.indexing.urls.identity import LinkResolver, alias_key, as_sent, normalize, page_key, resolve
from sitebee.indexing.urls.scope import Scope, parse_seed
from sitebee.settings import SitebeeError
from sitebee.settings.site_options import SiteOptions

BASE = "http://a.test/docs/guide/page.html?x=1"
URL_PIECES = [*"/./?&=#%;:@\\ aZ1é中\t[]", "..", "%2e", "%2F", "%41", ";sid=1", "utm_source=x", "http://", "//"]
hrefs = st.lists(st.sampled_from(URL_PIECES), max_size=12).map("".join)


@pytest.mark.parametrize(
    ("href", "url"),
    [
        ("HTTP://A.Test:80/Path#part", "http://a.test/Path"),
        ("https://a.test:443", "https://a.test/"),
        ("https://a.test.:8443/", "https://a.test:8443/"),
        ("http://user:secret@a.test/", "http://a.test/"),
        ("http://Пример.test/", "http://xn--e1afmkfd.test/"),
        ("http://%D0%BF%D1%80%D0%B8%D0%BC%D0%B5%D1%80.test/", "http://xn--e1afmkfd.test/"),
        ("http://[0:0::1]:81/", "http://[::1]:81/"),
        ("//b.test/x", "http://b.test/x"),
        ("/%7euser/%e4%b8%ad/a%2fb", "http://a.test/~user/%E4%B8%AD/a%2Fb"),
        ("/my page/中", "http://a.test/my%20page/%E4%B8%AD"),
        ("/100%", "http://a.test/100%25"),
        ("  /a\n/b\t ", "http://a.test/a/b"),
        ("..\\other\\b.html", "http://a.test/docs/other/b.html"),
        ("../../../../up", "http://a.test/up"),
        ("%2e%2e/%2E%2E/up", "http://a.test/up"),
        ("/docs/..;sid=1/up", "http://a.test/up"),
        ("?y=2", "http://a.test/docs/guide/page.html?y=2"),
        ("a//b/../c", "http://a.test/docs/guide/a//c"),
        ("/web/http://b.test/", "http://a.test/web/http://b.test/"),
        ("/#/route", "http://a.test/"),
        ("/Vue.js", "http://a.test/Vue.js"),
        ("/a?utm_source=x&id=7&fbclid=1", "http://a.test/a?id=7"),
        ("/a;jsessionid=AB12?PHPSESSID=9f&sid=0a1b2c3d", "http://a.test/a"),
        ("/a?sid=42", "http://a.test/a?sid=42"),
        ("/a?session=2024-spring", "http://a.test/a?session=2024-spring"),
        ("http://[broken/", None),
        ("http://a.test:99999/", None),
        ("http://a b.test/", None),
        ("/" + "x" * 5000, None),
        ("mailto:a@a.test", None),
        ("javascript:go()", None),
        ("data:text/html,hi", None),
        ("ftp://a.test/", None),
        ("s3://bucket/key", None),
        ("file:///etc/hosts", None),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_link_has_one_spelling_or_none(href, url):
    assert resolve(BASE, href) == url


@pytest.mark.parametrize(
    ("first", "second", "same_page", "same_alias"),
    [
        ("http://www.a.test/x", "https://a.test/x", True, True),
        ("http://a.test/x?a=1&b=2", "http://a.test/x?b=2&a=1", True, True),
        ("http://a.test/x?a=1&a=2", "http://a.test/x?a=2&a=1", False, False),
        ("http://a.test/x", "http://a.test/x/index.html", False, True),
        ("http://a.test/x/y", "http://a.test/x//y", False, True),
        ("http://a.test/x?to=a/b", "http://a.test/x?to=a//b", False, False),
        ("http://a.test/x", "http://a.test/X", False, False),
        ("http://a.test/x", "http://a.test:81/x", False, False),
    ],
)
def test_keys_are_equal_only_for_spellings_of_one_page(first, second, same_page, same_alias):
    assert (page_key(first) == page_key(second), alias_key(first) == alias_key(second)) == (same_page, same_alias)


@pytest.mark.parametrize(
    ("fragment", "kept"),
    [("#/guide/é", "#/guide/%C3%A9"), ("#!/a?b=1#c", "#!/a?b=1"), ("#/", ""), ("#!", ""), ("#section", "")],
)
def test_a_route_is_kept_when_asked_for(fragment, kept):
    assert normalize(BASE + fragment, keep_route=True) == BASE + kept


@given(hrefs)
def test_a_location_as_sent_is_the_same_page_in_a_form_fit_for_the_wire(href):
    if sent := as_sent(BASE, href):
        assert normalize(sent) == resolve(BASE, href)
        assert sent.isascii() and sent.isprintable() and not {" ", "#"} & set(sent)


@given(hrefs)
def test_any_link_resolves_to_a_fixed_point_without_dot_segments(href):
    if url := resolve(BASE, href):
        assert normalize(url) == url
        assert url.isascii() and " " not in url
        assert ".." not in url.partition("?")[0].split("/")


@given(hrefs | st.from_regex(r"(/|(\.\./){0,4})([a-c.~-]{1,3}/){0,3}[a-c.]{0,3}", fullmatch=True))
def test_the_quick_resolver_agrees_with_the_plain_one(href):
    assert LinkResolver(BASE)(href) == resolve(BASE, href)


@pytest.mark.parametrize(
    ("typed", "url", "bare"),
    [
        ("a.test", "https://a.test/", True),
        ("localhost:8080", "https://localhost:8080/", True),
        ("a.test:80/docs", "http://a.test/docs", False),
        ("a.test/go?to=http://b.test", "https://a.test/go?to=http://b.test", True),
        (" http://a.test/docs/#top ", "http://a.test/docs/", False),
        ("HTTPS://A.TEST", "https://a.test/", False),
    ],
)
def test_a_seed_may_be_typed_with_or_without_its_scheme(typed, url, bare):
    assert parse_seed(typed) == (url, bare)


@pytest.mark.parametrize(
    "typed",
    ["", "./site", "/var/www", "ftp://a.test", "file:///x", "http:/a.test", "C:\\site", "two words", "u:p@a.test"],
)
def test_a_seed_that_is_no_web_address_is_refused(typed):
    with pytest.raises(SitebeeError, match="address"):
        parse_seed(typed)


@given(hrefs | st.text(max_size=20))
def test_no_seed_raises_anything_but_a_clear_error(typed):
    try:
        seed = parse_seed(typed)
    except SitebeeError:
        return
    assert Scope(seed.url, SiteOptions()).refusal(seed.url) is None


@pytest.mark.parametrize(
    ("seed", "options", "url", "is_in"),
    [
        ("a.test", {}, "http://www.a.test/x", True),
        ("www.a.test", {}, "http://A.TEST/x", True),
        ("пример.test", {}, "http://xn--e1afmkfd.test/x", True),
        ("a.test", {}, "https://a.test:8443/x", False),
        ("a.test", {}, "https://blog.a.test/", False),
        ("a.test", {"subdomains": True}, "https://blog.a.test/", True),
        ("a.test", {"subdomains": True}, "https://nota.test/", False),
        ("a.test/docs", {}, "https://a.test/docs/x", True),
        ("a.test/docs/", {}, "https://a.test/docs-old/x", False),
        ("a.test/docs/index.html", {}, "https://a.test/docs/x", True),
        ("a.test/docs/index.html", {}, "https://a.test/", False),
        ("a.test/docs/v1.2", {}, "https://a.test/docs/v1.3/", False),
        ("a.test", {"exclude": ("/старое/",)}, "https://a.test/старое/x", False),
        ("a.test", {"exclude": ("?print=",)}, "https://a.test/x?print=1", False),
        ("a.test", {"include": ("/guide/*.html",)}, "https://a.test/guide/a/b.html", True),
        ("a.test", {"include": ("/guide/",)}, "https://a.test/blog/guide/", False),
        ("a.test", {}, "https://a.test/photo.JPG", False),
        ("a.test", {}, "https://a.test/wiki/File:Photo.jpg", True),
        ("a.test", {}, "https://a.test/view?file=/a/photo.jpg", True),
        ("a.test", {}, "https://a.test/logout", True),
        ("a.test", {"cookie_env": "C"}, "https://a.test/users/sign_out", False),
        ("a.test", {"cookie_env": "C"}, "https://a.test/login.php?action=logout&n=1", False),
        ("a.test", {"cookie_env": "C"}, "https://a.test/help/logout-problems", True),
    ],
)
def test_scope_is_the_seeds_host_port_and_folder(seed, options, url, is_in):
    assert (Scope(parse_seed(seed).url, SiteOptions(**options)).refusal(normalize(url)) is None) == is_in
