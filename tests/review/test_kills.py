"""A hold survives `kill -9` and several workers, on both databases."""

import random
import threading

import pytest

from scrapai import Client
from tests.command import Cli
from tests.review.trial import Trial, product
from tests.servers import eventually


@pytest.mark.parametrize("workers", [1, 2])
def test_no_reader_sees_suspect_values_whenever_the_crawl_is_killed(
    location, site, tmp_path, own, workers
):
    trial, cli = Trial(own(Client(location, ["127.0.0.1"])), site), own(Cli(tmp_path, location))
    good, rng = trial.shop(120), random.Random(workers)
    allowed, ended = threading.Semaphore(0), threading.Event()

    def broken(n):
        while not (allowed.acquire(timeout=0.05) or ended.is_set()):
            pass
        return "<h1>Back soon</h1>" if n % 4 == 0 else product(n, f"{n + 10}99")

    trial.answer(broken)
    try:
        for _ in range(2):
            last = trial.client.runs("site")[0]
            pages = rng.randrange(15, 30)
            goal = (0 if last.finished_at else last.stats.settled) + pages
            # The killed crawl's requests are still waiting, and take some of these.
            allowed.release(pages + 8)
            crawl = cli.start("crawl", "site", "--workers", workers)

            def has_got_there(goal=goal):
                run = trial.client.runs("site")[0]
                return not run.finished_at and run.stats.settled >= goal

            eventually(has_got_there)
            assert trial.values("name", "price") == good
            crawl.kill()
            eventually(lambda: trial.client.runs("site")[0].state == "interrupted")
            assert trial.values("name", "price") == good
    finally:
        ended.set()
    cli("crawl", "site", "--workers", workers, status=3)
    assert (trial.values("name", "price"), trial.changes()) == (good, [])
    assert sorted(hold.kind for hold in trial.health().holds) == ["pages", "scale"]
    assert len(list(trial.client.held("site"))) == 120

    trial.answer(lambda n: None)
    trial.calm()
    assert (trial.values("name", "price"), trial.changes()) == (good, [])
