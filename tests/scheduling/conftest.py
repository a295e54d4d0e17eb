import pytest

from tests.command import Cli
from tests.scheduling.support import Fleet, Gate
from tests.servers import redis  # noqa: F401


@pytest.fixture
def either(tmp_path, location, own):
    """The command, on each kind of database."""
    return own(Cli(tmp_path, location))


@pytest.fixture
def fleet(tmp_path, postgres, redis, own):  # noqa: F811
    return own(Fleet(tmp_path, postgres, redis))


@pytest.fixture
def gate(own):
    """Lets ten pages through, until it is told otherwise."""
    return own(Gate(10))
