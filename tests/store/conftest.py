from contextlib import closing

import pytest

from scrapai.store.database import Database
from tests.command import Cli
from tests.store.crawls import Crawl


@pytest.fixture
def db(location):
    with closing(Database(location)) as opened:
        yield opened


@pytest.fixture
def crawl(db, own):
    """`crawl(name, project, **config keys)` gives a worker on that spider."""
    return lambda *args, **keys: own(Crawl(db, *args, **keys))


@pytest.fixture
def cli(tmp_path, location, own):
    return own(Cli(tmp_path, location))
