"""A large spider is reviewed, accepted and reparsed in steps, and a stop may come after any."""

import json
import sqlite3
import threading
from contextlib import closing, suppress
from itertools import count

import pytest
from sqlalchemy import Engine, event

from scrapai import Client
from scrapai.store import long_writes
from tests.review.trial import SHOP, copy_database, product


class KilledError(Exception):
    pass


@pytest.fixture
def between_steps(monkeypatch):
    """Every spider is large, and what is in this list is called after each step."""
    monkeypatch.setattr(long_writes, "LARGE", 0)
    monkeypatch.setattr(long_writes, "_STEP", 8)
    monkeypatch.setattr(long_writes, "_SECONDS_BETWEEN_COMMITS", 0)
    calls = []

    def after(connection, cursor, statement, *_):
        for call in calls if statement == "COMMIT" else ():
            call()

    event.listen(Engine, "after_cursor_execute", after)
    yield calls
    event.remove(Engine, "after_cursor_execute", after)


def killed_at_each_step(trial, between_steps, tmp_path, command):
    """Gives a client on a copy of the database, after `command` was killed at one more step."""
    for step in count():
        copy_database(trial.database, copy := tmp_path / f"{step}.db")
        left = iter(range(step))

        def kill(left=left):
            if next(left, None) is None:
                between_steps.clear()
                raise KilledError

        between_steps.append(kill)
        with Client(copy, "127.0.0.1") as client, suppress(KilledError):
            command(client)
            between_steps.clear()
            assert step > 2
            return
        with Client(copy, "127.0.0.1") as client:
            yield client


def values(client):
    return sorted((item["name"], item["price"]) for item in client.items("site"))


def without_prices(trial):
    good = trial.shop()
    trial.answer(lambda n: product(n).replace("price", "cost"))
    return good


def test_a_hold_survives_a_kill_at_any_step_of_its_review(trial, between_steps, tmp_path):
    good = without_prices(trial)
    for client in killed_at_each_step(trial, between_steps, tmp_path, lambda c: c.crawl("site")):
        assert values(client) == good
        result = client.crawl("site")
        assert (result.run.id, result.status, result.run.stats.counts.items) == (2, "attention", 20)
        assert (values(client), len(list(client.held("site")))) == (good, 20)


def test_an_accept_that_was_killed_is_finished_by_the_next(trial, between_steps, tmp_path):
    without_prices(trial)
    trial.alarm()
    for client in killed_at_each_step(trial, between_steps, tmp_path, lambda c: c.accept("site")):
        assert client.runs("site")[0].state == "abandoned"
        client.accept("site")
        assert [price for _, price in values(client)] == [None] * 20


def test_a_reparse_that_was_killed_is_finished_by_the_next_command(trial, between_steps, tmp_path):
    good = trial.shop()
    trial.load(**json.loads(json.dumps(SHOP).replace('"price": {', '"more": "h1", "price": {')))
    for client in killed_at_each_step(trial, between_steps, tmp_path, lambda c: c.reparse("site")):
        assert sorted((item["more"], item["price"]) for item in client.items("site")) == good
        run = client.runs("site")[0]
        assert (run.kind, run.state, run.stats.counts.changed) == ("reparse", "complete", 20)
    assert not [*tmp_path.glob("*-workers/*.reparse")]


def test_between_steps_others_may_write_but_not_to_that_spider(trial, between_steps, tmp_path):
    trial.shop()
    rival = threading.Thread(target=trial.client.accept, args=["site"])

    def write():
        between_steps.clear()
        with closing(sqlite3.connect(tmp_path / "scrapai.db", timeout=0)) as other:
            other.execute("BEGIN IMMEDIATE")
        rival.start()
        rival.join(0.3)
        assert rival.is_alive()

    between_steps.append(write)
    trial.client.reparse("site")
    rival.join()
    assert [run.kind for run in trial.client.runs("site")] == ["accept", "reparse", "crawl"]
