import pytest

from scrapai import Client
from tests.review.trial import Trial


@pytest.fixture
def trial(site, tmp_path, own):
    return Trial(own(Client(f"{tmp_path}/scrapai.db", ["127.0.0.1"])), site)
