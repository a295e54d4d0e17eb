"""scrapai as a user runs it: through the launcher, with every default on."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from benchmarks.measure import measure

ROOT = Path(__file__).parents[1]
CONNECTIONS = {"CONCURRENT_REQUESTS": 32, "CONCURRENT_REQUESTS_PER_DOMAIN": 32}


class Product:
    """With an empty database of its own."""

    def __init__(self, database=None):
        self._folder = tempfile.TemporaryDirectory()
        self.folder = Path(self._folder.name)
        self.database = database or str(self.folder / "scrapai.db")
        own = {"SCRAPAI_DATABASE_URL": self.database, "SCRAPAI_ALLOW_HOSTS": "127.0.0.0/24"}
        self.env = os.environ | own
        self("spiders", "list")

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._folder.cleanup()

    def __call__(self, *args, status=0):
        return measure([ROOT / "scrapai", *args], self.env, status)

    def add(self, config):
        path = self.folder / "config.json"
        path.write_text(json.dumps(config))
        return self("spiders", "import", path)

    def items(self, name):
        """In the peers' form: the fields, and the page as `url`."""
        command = [ROOT / "scrapai", "export", name]
        lines = subprocess.run(command, env=self.env, capture_output=True, check=True).stdout
        return [
            {"url": item["_url"], **{k: v for k, v in item.items() if not k.startswith("_")}}
            for item in map(json.loads, lines.splitlines())
        ]
