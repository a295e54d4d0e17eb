"""Fills a database with a released scrapai, and saves its rows beside this file.

Run it once for each released format: python -m tests.store.released.fill COMMAND...
"""

import json
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.servers import eventually
from tests.store.released.site import CONFIGS, HOST, publish, serving


def main(command):
    with tempfile.TemporaryDirectory() as folder, serving(1) as site:
        command += ["--db", f"{folder}/filled.db", "--allow-host", HOST, "--quiet"]

        def run(*args, **options):
            subprocess.run([*command, *args], check=True, text=True, **options)

        for config in CONFIGS:
            run("spiders", "import", "-", input=json.dumps(config))
        for day in (1, 2):
            publish(site, day)
            for config in CONFIGS[:-1]:
                run("crawl", config["name"])
        run("reparse", "shop")
        site["/jobs?page=2"] = lambda call: eventually(crawl.poll)
        crawl = subprocess.Popen([*command, "crawl", "stopped"])
        db = sqlite3.connect(f"{folder}/filled.db")
        stored = "SELECT count(*) FROM items WHERE spider_id = (SELECT max(id) FROM spiders)"
        eventually(lambda: db.execute(stored).fetchone() == (4,))
        crawl.kill()

        db.row_factory = sqlite3.Row
        names = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
        lines = [
            json.dumps([name, dict(row)], default=bytes.hex)
            for (name,) in db.execute(names).fetchall()
            for row in db.execute(f"SELECT * FROM {name}")
            if name != "alembic_version"
        ]
        (revision,) = db.execute("SELECT version_num FROM alembic_version").fetchone()
        Path(__file__).with_name(f"{revision}.jsonl").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main(sys.argv[1:])
