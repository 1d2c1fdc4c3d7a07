import ssl

import pytest
import trustme

from sitebee.indexing.store.database import Store
from sitebee.indexing.store.schema import sites
from sitebee.reports.why import why
from sitebee.settings.options import load_options
from tests.conftest import Sitebee
from tests.website import Website


class Crawls(Sitebee):
    """The product and the servers that it crawls. A crawl is slow to start, so the tests of a module may share one."""

    def __init__(self, folder):
        super().__init__(folder)
        self.sites, self.printed = {}, ""

    def serve(self, name, *arguments, **options):
        self.sites[name] = Website(*arguments, **options)
        return self.sites[name]

    def crawl(self, *arguments, **options):
        self.printed = self.run("crawl", *arguments, **options)
        return self.printed

    def said_of(self, name):
        return " ".join(line for line in self.printed.splitlines() if self.sites[name].host in line)

    def why(self, path, name="site"):
        with Store(load_options(data=str(self.data))) as store:
            return why(store, self.sites[name].origin + path)

    def reason(self, path, name="site"):
        return self.why(path, name).reason

    def update_sites(self, **values):
        with Store(load_options(data=str(self.data))) as store, store.write() as db:
            db.execute(sites.update().values(**values))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for site in self.sites.values():
            site.close()


@pytest.fixture
def crawls(tmp_path):
    with Crawls(tmp_path) as crawls:
        yield crawls


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with Crawls(tmp_path_factory.mktemp("crawl")) as crawls:
        yield crawls


@pytest.fixture(scope="session")
def authority():
    return trustme.CA()


@pytest.fixture(scope="session")
def tls(authority):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    return context
