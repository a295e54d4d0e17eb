import random
from datetime import UTC, datetime, timedelta

import pytest

from scrapai.config.schedule import check_cron, next_time
from scrapai.store.runs import list_runs
from scrapai.store.space import delete_spider
from tests.scheduling.support import all_end, catalogue, children, overdue, store
from tests.servers import eventually


@pytest.mark.parametrize(
    ("text", "part", "numbers"),
    [
        ("*/20 * * * *", "minute", {0, 20, 40}),
        ("5/20 * * * *", "minute", {5, 25, 45}),
        (" 0\t8-12/2,23  * * * ", "hour", {8, 10, 12, 23}),
        ("0 0 */10 * *", "day", {1, 11, 21, 31}),
        ("0 0 29 FEB *", "month", {2}),
        ("0 0 * * 7", "weekday", {0}),
        ("0 0 * * Fri-Sun", "weekday", {5, 6, 0}),
        ("0 0 * * 5-0,tue", "weekday", {2, 5, 6, 0}),
        ("0 0 * * sun-sun", "weekday", {0}),
        ("0 0 * * mon-sun/3", "weekday", {1, 4, 0}),
        ("@weekly", "weekday", {0}),
    ],
)
def test_cron_is_read(text, part, numbers):
    times = [datetime(2030, 1, 1, tzinfo=UTC)]
    for _ in range(10):
        times.append(next_time(check_cron(text), times[-1]))
    code = {"minute": "%M", "hour": "%H", "day": "%d", "month": "%m", "weekday": "%w"}[part]
    assert {int(time.strftime(code)) for time in times[1:]} == numbers


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("daily", "five cron fields"),
        ("0 0 0 * * *", "five cron fields"),
        ("60 * * * *", "minute must be 0 to 59"),
        ("0 mon * * *", "hour must be 0 to 23"),
        ("*/0 * * * *", "step"),
        ("*/90 * * * *", "step"),
        ("0 22-2 * * *", "backwards"),
        ("1,,2 * * * *", "cannot read"),
        ("0 0 30 2 *", "no month"),
    ],
)
def test_bad_cron_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        check_cron(text)


def test_import_names_the_key(cli, site):
    assert "schedule: the hour" in cli.add(site.config(schedule="0 25 * * *"), status=1).err


def test_the_next_time_is_the_one_that_cron_would_choose():
    def matches(cron, day):
        _, _, date, month, weekday = cron
        days = [
            text == "*" or str(number) in text.split(",")
            for text, number in ((date, day.day), (weekday, day.isoweekday() % 7))
        ]
        either = any if "*" not in (date, weekday) else all
        return either(days) and (month == "*" or str(day.month) in month.split(","))

    rng = random.Random(8)
    for _ in range(300):
        cron = [str(rng.randrange(60)), str(rng.randrange(24))] + [
            rng.choice(["*", ",".join(map(str, rng.sample(range(*bounds), 2)))])
            for bounds in ((1, 30), (1, 13), (0, 7))
        ]
        now = datetime(2030, 1, 1, 0, 0, 30, tzinfo=UTC) + timedelta(minutes=rng.randrange(10**6))
        expected = now.replace(hour=int(cron[1]), minute=int(cron[0]), second=0)
        while expected <= now or not matches(cron, expected):
            expected += timedelta(days=1)
        assert next_time(" ".join(cron), now) == expected, cron


def test_beats_follow_imports_and_deletions_and_fire_once(fleet, site):
    def finished(spider):
        return [run for run in list_runs(fleet.db, spider_id=spider.id) if run.finished_at]

    store(fleet.cli, {**catalogue(site, 2, "not-due"), "schedule": "@yearly"})
    first = overdue(fleet.cli, catalogue(site, 2, "first"))
    workers = [fleet.worker("--beat") for _ in range(2)]
    eventually(lambda: finished(first))
    fleet.drained()
    delete_spider(fleet.db, first)
    second = overdue(fleet.cli, catalogue(site, 2, "second"))
    eventually(lambda: finished(second))
    assert [run.spider_id for run in fleet.drained()] == [second.id]
    assert sorted(path for path in site.paths if path.count("/") == 1) == ["/first", "/second"]

    # Before that, it would not yet handle the signal.
    assert any("Ready" in line for line in workers[1].stderr)
    started = children(workers[0].command_pid) | children(workers[1].command_pid)
    workers[0].kill()
    workers[1].terminate()
    assert workers[1].wait(20) == 0
    assert all_end(started)


@pytest.mark.parametrize(
    ("cron", "after", "expected"),
    [
        ("0 4 * * *", "2030-01-01 00:00", "2030-01-01 03:00"),
        ("0 4 * * *", "2030-07-01 00:00", "2030-07-01 02:00"),
        # 02:30 does not exist on 31 March, and comes twice on 27 October.
        ("30 2 * * *", "2030-03-30 12:00", "2030-03-31 01:00"),
        ("30 2 * * *", "2030-10-26 12:00", "2030-10-27 00:30"),
        ("30 2 * * *", "2030-10-27 00:31", "2030-10-28 01:30"),
        ("30 2 * * *", "2030-10-27 01:10", "2030-10-28 01:30"),
        ("30 * * * *", "2030-10-27 00:31", "2030-10-27 01:30"),
    ],
)
def test_a_time_zone_and_its_clock_changes(cron, after, expected):
    after, expected = (datetime.fromisoformat(f"{text}Z") for text in (after, expected))
    assert next_time(cron, after, "Europe/Berlin") == expected
