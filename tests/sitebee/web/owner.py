"""/admin as an httpx client that is signed in uses it."""

from sitebee.indexing.store.schema import sites
from sitebee.indexing.store.site_rows import select_sites
from sitebee.web.tables import WebStore
from tests.sitebee.web.server import select, texts


def form_token(client):
    return select(client.get("admin", params={"view": "pages"}), "[name=form_token]::attr(value)").get()


def decide(client, **fields):
    """Returns the notice, or the question, that the owner then sees."""
    response = client.post("admin", data={"form_token": form_token(client)} | fields, follow_redirects=True)
    [said] = texts(response, "#notice, .question")
    return said


def site_id(server, host):
    with WebStore(server.options) as store, store.read() as db:
        return select_sites(db, sites.c.host == host)[0].id


def change_site(server, host, **values):
    with WebStore(server.options) as store, store.write() as db:
        db.execute(sites.update().where(sites.c.host == host).values(values))


def hits(server, query, **parameters):
    return [hit["url"] for hit in server.get("api/search", q=query, **parameters).json()["hits"]]
