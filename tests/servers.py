"""Real PostgreSQL and Redis servers, each on a free loopback port and in a folder of its own."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import closing
from functools import cached_property
from itertools import count
from pathlib import Path

import pytest

from scrapai import extras
from scrapai.store.database import Database
from tests import databases

PASSWORD = "hush-4721"


def eventually(condition, seconds=60):
    """The first true value that `condition` gives."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Not within {seconds} s"
        time.sleep(0.05)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _program(name, extra):
    if not extras.installed(extra):
        pytest.skip(f"the '{extra}' extra is not installed")
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    found = shutil.which(name, path=os.pathsep.join([os.environ.get("PATH", ""), *debian]))
    return found or pytest.skip(f"{name} is not installed")


class _Server:
    user = None

    def __init__(self):
        # Not pytest's folder, which another user cannot enter.
        self.folder = Path(tempfile.mkdtemp(prefix="scrapai-server-"))
        self.port = free_port()

    def start(self):
        log = self.folder / "log"
        with log.open("a") as output:
            self._process = subprocess.Popen(
                self.command, cwd=self.folder, user=self.user, stdout=output, stderr=output
            )
        eventually(lambda: self._process.poll() is not None or self._answers())
        assert self._process.poll() is None, log.read_text()

    def stop(self):
        self._process.send_signal(self.stop_signal)
        self._process.wait()

    def restart(self, pause=0):
        self.stop()
        time.sleep(pause)
        self.start()

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)


class PostgreSQL(_Server):
    # An immediate shutdown: the next start recovers as from a crash.
    stop_signal = signal.SIGQUIT

    def __init__(self):
        initdb = Path(_program("initdb", "postgres")).resolve()
        super().__init__()
        self._numbers = count()
        if os.geteuid() == 0:
            self.user = "postgres"
            shutil.chown(self.folder, self.user)
        (self.folder / "password").write_text(PASSWORD)
        # SCRAM is slow on purpose, and the tests connect thousands of times.
        options = "-D data -U scrapai -A md5 --pwfile password -E UTF8 --no-locale -N"
        subprocess.run(
            [initdb, *options.split()],
            cwd=self.folder,
            user=self.user,
            check=True,
            stdout=subprocess.DEVNULL,
        )
        options = f"-D data -h 127.0.0.1 -p {self.port} -F --unix_socket_directories="
        # In its folder, since the usual kind would outlive an immediate shutdown.
        options += " --dynamic_shared_memory_type=mmap"
        self.command = [initdb.with_name("postgres"), *options.split()]
        self.start()

    def url(self, name):
        return f"postgresql://scrapai:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    @cached_property
    def _migrated(self):
        Database(url := self.new_database("")).close()
        return url.rpartition("/")[2]

    def new_database(self, options=None):
        """The URL of one that is migrated already, unless there are `options`."""
        options = f"TEMPLATE {self._migrated}" if options is None else options
        name = f"db{next(self._numbers)}"
        # Twice as quick, and before version 15 the only way.
        copying = "STRATEGY FILE_COPY" * (self._admin.info.server_version >= 150000)
        self._admin.execute(f"CREATE DATABASE {name} {options} {copying}")
        return self.url(name)

    def drop(self, url):
        self._admin.execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def stop(self):
        self._admin.close()
        super().stop()

    def _answers(self):
        import psycopg

        try:
            self._admin = psycopg.connect(self.url("postgres"), autocommit=True)
        except psycopg.OperationalError:
            return False
        return True


class Redis(_Server):
    stop_signal = signal.SIGTERM

    def __init__(self):
        program = _program("redis-server", "queue")
        super().__init__()
        options = f"--bind 127.0.0.1 --port {self.port} --requirepass {PASSWORD} --appendonly yes"
        self.command = [program, *options.split()]
        self.url = f"redis://:{PASSWORD}@127.0.0.1:{self.port}/0"
        self.start()

    def client(self):
        import redis

        return redis.Redis.from_url(self.url)

    def _answers(self):
        import redis

        try:
            with self.client() as client:
                return client.ping()
        except redis.ConnectionError:
            return False


@pytest.fixture(scope="session")
def postgres():
    """Only the top conftest.py imports this: each further import would start another server."""
    with closing(PostgreSQL()) as server:
        yield server


@pytest.fixture
def redis():
    with closing(Redis()) as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def location(request, tmp_path):
    """A database of each kind with nothing in it: not even tables, if the test is `unmigrated`."""
    unmigrated = request.node.get_closest_marker("unmigrated")
    if request.param == "sqlite":
        if not unmigrated:
            databases.create(tmp_path / "scrapai.db")
        yield f"sqlite:///{tmp_path}/scrapai.db"
    else:
        server = request.getfixturevalue("postgres")
        yield (url := server.new_database("" if unmigrated else None))
        server.drop(url)
