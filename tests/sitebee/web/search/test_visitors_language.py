"""Among equal pages, the server puts those in the browser's language first."""

from tests.website import page


def test_accept_language_decides_among_translations(server, sitebee):
    def translation(code):
        return page(f"zscan {code}", f"zscan in {code}").replace("<title>", f"<html lang={code}><title>")

    sitebee.index({f"{code}.html": translation(code) for code in ("de", "fr")})
    for accepted, first in (("fr-CH,de;q=0.5", "fr"), ("fr;q=0.2,de", "de")):
        answer = server.get("api/search", {"Accept-Language": accepted}, q="zscan")
        assert answer.json()["hits"][0]["language"] == first and "Accept-Language" in answer.headers["vary"]
        shown = server.get("", {"Accept-Language": accepted}, q="zscan").text
        assert shown.index(f"{first}.html") == min(shown.index("de.html"), shown.index("fr.html"))
