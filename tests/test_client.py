"""`scrapai.Client`, as a program uses it."""

import asyncio
import gc
import inspect
import json
import logging
import re
import signal
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import scrapai
from scrapai import errors
from scrapai.cli.main import COMMANDS
from scrapai.demo.site import serve
from tests.forking import python
from tests.sites.site import links

ROOT = Path(__file__).parents[1]
NAMES = [f"Lamp {n}" for n in range(12)]


@pytest.fixture
def client(tmp_path):
    with scrapai.Client(tmp_path / "shops.db", allow_hosts=["127.0.0.1"]) as opened:
        yield opened


@pytest.fixture
def config(site):
    site["/"] = links(*(f"/p/{n}" for n in range(len(NAMES))))
    for n, name in enumerate(NAMES):
        site[f"/p/{n}"] = f"<h1>{name}</h1>"
    rules = [{"allow": "/p/", "callback": "item"}]
    return site.config(rules=rules, callbacks={"item": {"extract": {"name": "h1"}}})


def names(client, spider="site"):
    return sorted((item["name"] for item in client.items(spider)), key=NAMES.index)


def test_items_are_what_export_writes(client, config, tmp_path):
    (path := tmp_path / "site.json").write_text(json.dumps(config))
    assert not client.import_spider(path).existed
    assert client.import_spider(config).existed
    assert client.crawl("site", limit=5).run.stats.counts.items == 5
    assert client.crawl("site").status == "done"
    assert client.export("site", tmp_path / "out.json").items == len(NAMES)
    assert list(client.items("site")) == json.loads((tmp_path / "out.json").read_text())


def process_state():
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    collector = (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count())
    logs = ([*logging.root.handlers], logging.root.level, [*warnings.filters])
    return handlers, collector, logs, asyncio.get_event_loop_policy(), [*sys.meta_path]


def test_the_process_is_left_as_it_was(client, config):
    client.import_spider(config)
    client.crawl("site", limit=1)
    gc.unfreeze()
    before, during = process_state(), []
    client.crawl("site", on_progress=lambda run: during.append(process_state()[:2]))
    client.reparse("site")
    assert process_state() == before
    assert during[-1] == before[:2]
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("scrapai")]


def test_crawls_run_at_once_from_threads_and_from_a_loop(client, config, site):
    together = threading.Barrier(4, timeout=60)
    home = site.pages["/"]
    site["/"] = lambda call: (together.wait(), home)[1]
    for name in "abcd":
        client.import_spider(config | {"name": name})

    async def main():
        both = asyncio.gather(client.acrawl("c"), client.acrawl("d"))
        assert [result.status for result in await both] == ["done", "done"]
        site["/"] = home
        # The blocking call works inside a running loop too, as in a notebook.
        assert client.crawl("c").status == "done"
        assert asyncio.all_tasks() == {asyncio.current_task()}

    with ThreadPoolExecutor(2) as pool:
        threaded = pool.map(client.crawl, "ab")
        asyncio.run(main())
    assert [result.status for result in threaded] == ["done", "done"]
    assert [names(client, name) for name in "abcd"] == [NAMES] * 4


def test_a_cancelled_crawl_resumes(client, config, site):
    client.import_spider(config)
    page, reached = site.pages["/p/5"], threading.Event()
    site["/p/5"] = lambda call: (reached.set(), time.sleep(30))

    async def main():
        crawl = asyncio.create_task(client.acrawl("site"))
        await asyncio.to_thread(reached.wait)
        with pytest.raises(errors.AlreadyRunningError):
            await client.acrawl("site")
        crawl.cancel()
        with pytest.raises(asyncio.CancelledError):
            await crawl

    asyncio.run(main())
    [run] = client.runs("site")
    assert (run.state, run.note) == ("interrupted", "cancelled")
    site["/p/5"] = page
    assert client.crawl("site").run.id == run.id
    assert names(client) == NAMES


def test_processes_can_be_started_beside_threads(client, config):
    client.import_spider(config)
    [result] = client.crawl_all(workers=2)
    assert (result.status, names(client)) == ("done", NAMES)


def test_errors_have_types_and_name_no_flag(client, config, barred_site):
    for project in "ab":
        client.import_spider(config, project)
    for kind, call in [
        (errors.ScrapaiError, lambda: client.crawl("site")),
        (errors.NotFoundError, lambda: client.items("other")),
        (errors.UsageError, lambda: client.crawl("site", "a", limit=0)),
        (errors.UsageError, lambda: client.crawl("site", "a", retry_failed=True, fresh=True)),
        (errors.UsageError, lambda: client.export("site", "out.txt", "a")),
        (errors.UsageError, lambda: client.import_spider({"name": object()})),
        (errors.ConfigError, lambda: client.import_spider(barred_site.config())),
        (errors.ScrapaiError, lambda: client.import_spider({"title": "h1"})),
    ]:
        with pytest.raises(kind) as caught:
            call()
        assert "--" not in str(caught.value)


def test_every_command_has_a_documented_method():
    methods = dict(inspect.getmembers(scrapai.Client, inspect.isfunction))
    public = [name for name in methods if not name.startswith("_")]
    page = (ROOT / "docs/python.md").read_text()
    assert [name for name in public if f"`{name}(" not in page or not methods[name].__doc__] == []
    named = {name.partition("_")[0] for name in public}
    assert set(COMMANDS) - named == {"demo", "mcp", "completion"}


def test_the_examples_on_the_python_page(cli):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    with serve() as url:
        program = "\n".join(blocks).replace("http://127.0.0.1:8642/", url)
        done = subprocess.run(python(program), cwd=cli.folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("done 24\n")
    assert len((cli.folder / "teas.csv").read_text().splitlines()) == 25
