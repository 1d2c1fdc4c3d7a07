"""A page's own picture, and those that its site repeats."""

import json

from sitebee import Searcher
from tests.conftest import BASE

TEXT = " ".join(f"word{number}" for number in range(60))


def page(name, **product):
    described = json.dumps({"@type": "Product", "name": name} | product) if product else ""
    return f"""<title>{name}</title><meta property=og:image content=/banner.png>
    <script type=application/ld+json>{described}</script><h1>{name}</h1><p>Shop {TEXT} {product.get("sku", name)}"""


def pictures(sitebee):
    with Searcher(sitebee.data, public_only=True) as searcher:
        found = {hit.url: hit.image for hit in searcher.search("shop", 50).hits}
        assert found == {url: searcher.page(url).image for url in found}
    return {url.removeprefix(BASE): image.removeprefix(BASE) for url, image in found.items()}


def test_a_repeated_picture_is_no_pages_own_for_as_long_as_it_is_repeated(sitebee):
    # Alike but for their SKUs, and no copies. The sizes of one kettle share a picture.
    files = {f"{n}.html": page("Kettle", sku=f"K{n}", image=f"{max(n, 3)}.png") for n in range(9)}
    own = {f"{n}.html": f"{max(n, 3)}.png" for n in range(9)}
    sitebee.index(files | {"about.html": page("About")})
    assert pictures(sitebee) == own | {"about.html": "banner.png"}

    more = {"help.html": page("Help"), "terms.html": page("Terms"), "lid.html": page("Lid", sku="L1")}
    sitebee.index(more)
    assert pictures(sitebee) == own | dict.fromkeys(["about.html", *more], "")

    (sitebee.folder / "site/help.html").unlink()
    sitebee.index({})
    assert pictures(sitebee) == own | dict.fromkeys(["about.html", "terms.html", "lid.html"], "banner.png")


def test_a_few_products_share_a_picture_only_if_their_names_are_alike(sitebee):
    shirts = {
        f"s{n}.html": page(f"Linen shirt, {size} | Acme", sku=f"S{n}", image="s.png") for n, size in enumerate("SMLX")
    }
    bare = {f"{name}.html": page(f"{name} | Acme", sku=name) for name in ("Hat", "Belt", "Scarf", "Sock")}
    sitebee.index(shirts | bare)
    assert pictures(sitebee) == dict.fromkeys(shirts, "s.png") | dict.fromkeys(bare, "")


def test_visitors_get_a_picture_without_the_seeds_secret(sitebee, website):
    site = website({"/?token=q7Zx2Lk9Vb4Nw8Rt": page("Kettle", image="/k.png?token=q7Zx2Lk9Vb4Nw8Rt&w=80")})
    sitebee.run("crawl", f"{site.origin}/?token=q7Zx2Lk9Vb4Nw8Rt")
    assert list(pictures(sitebee).values()) == [f"{site.origin}/k.png?w=80"]
