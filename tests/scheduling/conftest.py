import pytest

from tests.command import Cli
from tests.scheduling.support import Fleet
from tests.servers import location, postgres, redis  # noqa: F401


@pytest.fixture
def either(tmp_path, location, own):  # noqa: F811
    """The command, on each kind of database."""
    return own(Cli(tmp_path, location))


@pytest.fixture
def fleet(tmp_path, postgres, redis, own):  # noqa: F811
    return own(Fleet(tmp_path, postgres, redis))
