from contextlib import closing

import pytest

from scrapai import Client
from tests.review.trial import Trial, copy_database
from tests.sites.site import Site


@pytest.fixture(scope="session")
def shared_site():
    with closing(Site()) as site:
        yield site


@pytest.fixture
def site(shared_site):
    """Empty, but always at one address, so that one first crawl can serve many tests."""
    shared_site.pages, shared_site.calls, shared_site.default = {}, [], None
    return shared_site


@pytest.fixture(scope="session")
def first_crawls(tmp_path_factory):
    """A folder for the databases that `Trial.shop` makes. It begins with an empty one."""
    folder = tmp_path_factory.mktemp("first-crawls")
    with Client(folder / "empty.db") as client:
        client.spider_summaries()
    return folder


@pytest.fixture
def trial(site, tmp_path, own, first_crawls):
    copy_database(first_crawls / "empty.db", database := tmp_path / "scrapai.db")
    return Trial(own(Client(database, ["127.0.0.1"])), site, database, first_crawls)
