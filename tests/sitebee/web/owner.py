"""/admin as an httpx client that is signed in uses it."""

from tests.sitebee.web.server import select, texts


def form_token(client):
    return select(client.get("admin", params={"view": "pages"}), "[name=form_token]::attr(value)").get()


def decide(client, **fields):
    """Returns the notice, or the question, that the owner then sees."""
    response = client.post("admin", data={"form_token": form_token(client)} | fields, follow_redirects=True)
    [said] = texts(response, "#notice, .question")
    return said
