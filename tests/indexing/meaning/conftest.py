import pytest

from sitebee.indexing.meaning import ENGLISH, ModelUnavailable
from tests.conftest import BASE, require

PAGES = {
    "cars.html": (
        "Car care",
        "Change the engine oil every year, and check the pressure of the tyres before a long drive.",
    ),
    "bread.html": (
        "Sourdough",
        "Mix flour, water and salt, let the dough rise overnight, and bake the loaf in a hot oven.",
    ),
    "dogs.html": ("Puppies", "A young dog needs vaccinations, daily walks and patient training on the leash."),
    "login.html": ("Password reset", "Click the link in the email to choose a new password for your account."),
    "taxes.html": ("Tax returns", "File the annual income statement with the revenue office before the end of April."),
}
HANDBOOK = """<html lang=en><title>Staff handbook</title><h1>Staff handbook</h1>
<h2 id=desks>Desks</h2><p>Each employee gets a desk, a monitor and a chair on the second floor. Keys for the drawers are
kept at reception, along with spare cables.
<h2 id=illness>Sick leave</h2><p>Employees with a fever or the flu should stay home and rest. After three days of
illness, bring a note from a doctor or a hospital.
<h2 id=travel>Travel</h2><p>Book trains and flights through the office. Hotel bills are repaid at the end of the month,
once the receipts have been handed in."""


def page(title, text, language="en"):
    return f"<html lang={language}><meta charset=utf-8><title>{title}</title><p>{text}"


def site():
    return {path: page(*parts) for path, parts in PAGES.items()} | {"handbook.html": HANDBOOK}


def records():
    return [
        {"url": BASE + path, "title": title, "text": text, "language": "en"} for path, (title, text) in PAGES.items()
    ]


def loaded(name):
    try:
        from sitebee.indexing.meaning.model import Model

        return Model(name)
    except ModelUnavailable as error:
        return require(None, f"an embedding model. {error}")


@pytest.fixture(scope="session")
def model():
    return loaded(ENGLISH)


@pytest.fixture(autouse=True)
def _meaning(model, monkeypatch):
    monkeypatch.setenv("SITEBEE_MEANING", "true")
