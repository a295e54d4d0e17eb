"""The generated shop, served by a process of its own."""

import json
import subprocess
import sys
from pathlib import Path
from urllib.request import urlopen

HERE = Path(__file__).parent


class RunningShop:
    def __init__(self, products, *options):
        command = [sys.executable, "-IS", HERE / "shop.py", "--products", products, *options]
        self._process = subprocess.Popen(map(str, command), stdout=subprocess.PIPE, text=True)
        with self._process.stdout as announcement:
            self.url = announcement.readline().strip()
        self.port = int(self.url.rpartition(":")[2])

    def _get(self, path):
        with urlopen(self.url + path) as response:
            return json.load(response)

    def config(self, **keys):
        config = json.loads((HERE / "shop.json").read_text())
        return {**config, "start_urls": [f"{self.url}/"], **keys}

    def truth(self):
        """Each product's fields, by URL."""
        return {self.url + path: item for path, item in self._get("/__truth").items()}

    def hits(self):
        return self._get("/__hits")

    def release(self):
        self._get("/__release")

    def close(self):
        self._process.kill()
        self._process.wait()


def by_url(items):
    """Exported items in the form of `truth`. Fails on a URL that occurs twice."""
    found = {i["_url"]: {k: v for k, v in i.items() if not k.startswith("_")} for i in items}
    assert len(found) == len(items)
    return found
