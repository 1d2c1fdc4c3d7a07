"""A generated shop with ordinary schema.org markup."""

import json
import random
from typing import NamedTuple

from tests.conftest import Sitebee
from tests.sitebee.web.server import Server
from tests.website import Reply, Website

BRANDS = "Alder Birch Cedar Dorset Elmhurst Fenwick Garnet Hollis Ingram Juniper Kestrel Linden".split()  # noqa: SIM905
COLOURS = {"red": "#c8372d", "blue": "#2f62ad", "green": "#3d8a5c", "black": "#2b2b2e", "cream": "#e3d5b5"}
SHAPES = {
    "kettle": "M28 82 34 34h32l6 48ZM34 40 18 34l13 24ZM66 38h16v30H70v-5h7V43H66ZM44 27h12v6H44Z",
    "toaster": "M16 76V46q0-10 10-10h46q10 0 10 10v30ZM30 24h38v10H30ZM82 48h7v5h-7ZM22 77h10v4H22ZM66 77h10v4H66Z",
    "pan": "M10 44h56v16q0 12-12 12H22q-12 0-12-12ZM66 46h27v6H66Z",
    "mug": "M24 28h42v42q0 8-8 8H32q-8 0-8-8ZM66 36h17v28H66v-6h11V42H66Z",
}
TAGS = ("gift", "compact", "recycled", "bestseller")


class Product(NamedTuple):
    path: str
    name: str
    kind: str
    colour: str
    brand: str
    price: float
    stock: str
    sku: str
    tags: list


def _product(number, chance):
    kind, colour = list(SHAPES)[number % len(SHAPES)], chance.choice(list(COLOURS))
    name = f"{chance.choice(['Classic', 'Studio', 'Harbour', 'Nordic'])} {kind}"
    stock = chance.choices(["InStock", "OutOfStock", "PreOrder"], [6, 1, 1])[0]
    price, tags = chance.randrange(8, 140) + chance.choice([0, 0.5, 0.99]), chance.sample(TAGS, 2)
    brand = BRANDS[number // len(SHAPES) % len(BRANDS)]
    return Product(f"/{kind}s/{number}", name, kind, colour, brand, price, stock, f"KT-{1000 + number}", tags)


def _page(product, picture, chance):
    offer = {"@type": "Offer", "price": f"{product.price:.2f}", "priceCurrency": "EUR"}
    data = {"@context": "https://schema.org", "@type": "Product", "name": product.name, "sku": product.sku}
    data |= {"brand": {"@type": "Brand", "name": product.brand}, "image": picture}
    data["offers"] = offer | {"availability": f"https://schema.org/{product.stock}"}
    made = chance.sample(["Leeds", "Porto", "Ghent", "Turin", "Malmö", "Brno", "Lyon", "Graz"], 2)
    return f"""<!doctype html><html lang=en><title>{product.name} | Hearth</title>
        <meta name=keywords content="{", ".join(product.tags)}">
        <script type=application/ld+json>{json.dumps(data)}</script>
        <nav><a href="/">Hearth</a></nav><main><h1>{product.name}</h1><img src="{picture}" alt="">
        <p>A {product.colour} {product.kind} of {chance.randrange(300, 1900)} grams, designed in {made[0]} and made in
        {made[1]}. It comes with a guarantee of {chance.randrange(6, 60)} months.</p></main>"""


class Store:
    """Crawled with no options, and served. The picture of its first product is on another host."""

    def __init__(self, folder, size=96):
        self.site, self.elsewhere, chance = Website(), Website(fallback=Reply("")), random.Random(1)
        self.products = [_product(number, chance) for number in range(size)]
        for number, product in enumerate(self.products):
            picture = f"{(self.site if number else self.elsewhere).url}pictures/{number}.svg"
            shape = f'<path fill="{COLOURS[product.colour]}" d="{SHAPES[product.kind]}"/>'
            drawing = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100">{shape}</svg>'
            self.site.pages[f"/pictures/{number}.svg"] = Reply(drawing, headers={"Content-Type": "image/svg+xml"})
            self.site.pages[product.path] = _page(product, picture, chance)
        links = "".join(f'<li><a href="{product.path}">{product.name}</a>' for product in self.products)
        self.site.pages["/"] = f"<!doctype html><html lang=en><title>Hearth</title><h1>Hearth</h1><ul>{links}</ul>"
        built = Sitebee(folder)
        built.run("crawl", self.site.url)
        self.data = built.data
        self.server = Server(built.data, allowed_origins=[self.site.origin], requests_per_minute=0)
        self.site.pages["/host"] = f"""<!doctype html><html lang=en><meta name=viewport content="width=device-width">
            <title>Hearth</title><script src="{self.server.url}embed.js"></script><main><h1>Hearth</h1></main>"""
        self.host = f"{self.site.url}host"

    def having(self, **wanted):
        return [p for p in self.products if all(getattr(p, name) == value for name, value in wanted.items())]

    def close(self):
        self.server.stop()
        self.site.close()
        self.elsewhere.close()
