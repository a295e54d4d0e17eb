"""The real command, on a database of its own."""

import json
import os
import subprocess
import threading
from contextlib import closing
from dataclasses import dataclass

from scrapai.store.database import Database
from tests import databases
from tests.forking import Command
from tests.in_process import run_in_process

FORKING = {"--workers", "--all", "--queue", "worker"}
READ_WHEN_USED = ("SCRAPAI_", "XDG_", "PYTEST_", "SSL_CERT_FILE", "PATH")


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def text(self):
        return self.out + self.err


class Cli:
    def __init__(self, folder, database=None):
        self.folder = folder
        self.env = {
            **{k: v for k, v in os.environ.items() if not k.startswith("SCRAPAI_")},
            "SCRAPAI_DATABASE_URL": database or f"sqlite:///{folder}/scrapai.db",
            "SCRAPAI_ALLOW_HOSTS": "127.0.0.1",
            "XDG_CACHE_HOME": str(folder / "cache"),
            "XDG_DATA_HOME": str(folder / "data"),
        }
        self.started = []
        self.isolated = False
        """Set this to start Python anew for each command."""
        self.prelude = ""
        """Python that each command's process runs first."""

    def start(self, *args, **options):
        """Without waiting. The process is killed when the test ends."""
        process = Command(
            map(str, args),
            fresh=self.isolated or bool(options),
            prelude=self.prelude,
            **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE),
            cwd=self.folder,
            env=self.env,
            encoding="utf-8",
            **options,
        )
        self.started.append(process)
        return process

    def __call__(self, *args, status=0, stdin="", timeout=120, **options):
        """Run to the end, and check the exit status unless `status` is None."""
        if options or self._needs_a_process(args):
            process = self.start(*args, **options)
            out, err = process.communicate(stdin, timeout)
            code = process.returncode
        else:
            code, out, err = run_in_process(
                [*map(str, args)], self.env, self.folder, stdin, timeout
            )
        assert "Traceback" not in err, err
        assert status in (None, code), f"exit {code}\n{out}{err}"
        return Result(code, out, err)

    def _needs_a_process(self, args):
        """The others run in the test's own, which is quicker."""
        changed = {name for name, _ in self.env.items() ^ os.environ.items()}
        return (
            self.isolated
            or bool(self.prelude)
            or threading.current_thread() is not threading.main_thread()
            or not FORKING.isdisjoint(args)
            or any(not name.startswith(READ_WHEN_USED) for name in changed)
        )

    def add(self, config, *args, status=0):
        self._create_database()
        return self("spiders", "import", "-", *args, stdin=json.dumps(config), status=status)

    def items(self, spider="site", *args):
        lines = self("export", spider, "--format", "jsonl", "-o", "-", *args).out.splitlines()
        return [json.loads(line) for line in lines]

    def scrape(self, config, *args, status=0):
        """Import, crawl and return the items."""
        self.add(config)
        self("crawl", config["name"], *args, status=status)
        return self.items(config["name"])

    def _create_database(self):
        if self.env.get("SCRAPAI_DATABASE_URL") == f"sqlite:///{self.folder}/scrapai.db":
            databases.create(self.folder / "scrapai.db")

    def database(self):
        self._create_database()
        return closing(Database(self.env["SCRAPAI_DATABASE_URL"]))

    def close(self):
        for process in self.started:
            process.kill()
            with process:
                pass


def fields(items):
    """Items without their `_url`, `_callback` and `_scraped_at`, in a fixed order."""
    own = [{k: v for k, v in item.items() if not k.startswith("_")} for item in items]
    return sorted(own, key=json.dumps)
