"""Small manuals in several versions."""

from tests.conftest import BASE
from tests.website import page

TOPICS = ("routing", "lifespan", "testing")


def article(topic, extra="", head=""):
    words = " ".join(f"{topic}{number}x" for number in range(60))
    return page(topic.title(), f"A manual page on {topic}: {words}. {extra}", head=head)


def manual(folder, **extras):
    return {f"{folder}{topic}/index.html": article(topic, extras.get(topic, "")) for topic in TOPICS}


def addresses(results):
    return [hit.url.removeprefix(BASE).removesuffix("index.html") for hit in results.hits]
