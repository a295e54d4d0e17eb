"""`crawl --queue` and `worker`, on real servers."""

import base64
import json
import os
import signal
import subprocess

import pytest

from scrapai.store.runs import get_run, list_runs
from scrapai.store.spiders import find_spider
from tests.scheduling.support import all_end, catalogue, children, pids, store, under_way
from tests.servers import PASSWORD, Redis, eventually, free_port
from tests.sites.running_shop import by_url


def test_a_fleet_survives_a_killed_worker_and_a_database_restart(fleet, shop, site, gate):
    """FLEET_SCALE makes the sites that many times larger."""
    scale = int(os.environ.get("FLEET_SCALE", 1))
    shops = {f"shop{n}": shop(4 * scale, "--seed", n) for n in range(9)}
    shops["shop9"] = shop(40 * scale, "--faults")
    # Under another name, so that its waiting pages take no turns from the shops.
    config = json.dumps(catalogue(site, 150 * scale, "large", gate=gate))
    fleet.cli.env["SCRAPAI_ALLOW_HOSTS"] += ",localhost"
    fleet.cli.add(json.loads(config.replace("127.0.0.1", "localhost")))
    store(fleet.cli, *(one.config(name=name) for name, one in shops.items()))
    large = find_spider(fleet.db, "large")
    workers = [fleet.worker(jobs=2) for _ in range(3)]
    wait = fleet.cli.start("crawl", "large", "--queue", "--workers", 3, "--wait")
    run = under_way(fleet.db, items=5, workers=3)
    small = fleet.cli.start("crawl", "--all", "--queue", "--wait", "--json")
    # Only the wait rides out a restart of the database, so the queueing must be over.
    assert any("Waiting for the workers" in line for line in small.stderr)
    eventually(lambda: len(list_runs(fleet.db)) == 11)

    victim = next(worker for worker in workers if children(worker.command_pid) & set(pids(run)))
    pool = children(victim.command_pid)
    victim.kill()
    assert all_end(pool)
    gate.allow(60 * scale)
    assert not under_way(fleet.db, items=30 * scale, spider=large).finished_at
    gate.allow(20 * scale)
    fleet.postgres.restart()
    fleet.expire_unrenewed()
    gate.open()

    assert wait.wait(120 * scale) == 0
    printed, said = small.communicate(timeout=120 * scale)
    assert printed, said
    reports = json.loads(printed)
    assert "already running" in reports[0]["message"]
    assert [report["state"] for report in reports[1:]] == ["complete"] * 10
    assert [run.state for run in fleet.drained()] == ["complete"] * 11
    for name, one in shops.items():
        assert by_url(fleet.cli.items(name)) == one.truth()
    titles = sorted(item["title"] for item in fleet.cli.items("large"))
    assert titles == sorted(f"/large/{number}" for number in range(150 * scale))


def test_a_message_is_a_run_id_and_may_come_any_number_of_times(fleet, site):
    store(fleet.cli, catalogue(site, 30, seconds=0.1))
    assert fleet.cli("crawl", "site", "--queue", "--fresh").out == "site: run 1 queued\n"
    assert fleet.cli("runs", "--json").json[0]["state"] == "queued"
    with fleet.redis.client() as client:
        [raw] = client.lrange("scrapai", 0, -1)
        message = json.loads(raw)
        assert json.loads(base64.b64decode(message["body"]))[:2] == [[1], {}]
        assert PASSWORD.encode() not in raw
        assert b"127.0.0.1" not in raw
        for tag, again in (("surplus", False), ("repeated", True)):
            message["properties"]["delivery_tag"] = tag
            message["properties"]["delivery_info"]["redelivered"] = again
            client.lpush("scrapai", json.dumps(message))
        fleet.worker(jobs=3)
        assert [run.state for run in fleet.drained()] == ["complete"]
        client.lpush("scrapai", raw)
    assert [run.state for run in fleet.drained()] == ["complete"]
    assert len(site.paths) == 31


def test_a_long_crawl_keeps_its_message_and_its_worker_takes_no_other(fleet, site, gate):
    from scrapai.scheduling.broker import VISIBILITY_SECONDS

    long, _ = store(fleet.cli, catalogue(site, 500, "a", gate=gate), catalogue(site, 1, "b"))
    fleet.cli("crawl", "--all", "--queue")
    fleet.worker()
    before = under_way(fleet.db, spider=long).workers
    renewals = set()
    eventually(lambda: renewals.update(fleet.held().values()) or len(renewals) > 2)
    assert max(renewals) - min(renewals) < VISIBILITY_SECONDS
    with fleet.redis.client() as client:
        assert (client.llen("scrapai"), client.hlen("scrapai.unacked")) == (1, 1)
    assert under_way(fleet.db, spider=long).workers == before
    assert len(set(site.paths)) == len(site.paths)

    assert "a: taken out" in fleet.cli("crawl", "a", "--queue", "--cancel").out
    gate.allow(100)
    ended = [(run.state, run.note) for run in fleet.drained()]
    assert ended == [("interrupted", "cancelled"), ("complete", None)]


def test_a_crawl_outlives_its_process_its_worker_and_redis(fleet, site, gate):
    store(fleet.cli, catalogue(site, 100, gate=gate))
    fleet.cli("crawl", "site", "--queue")
    worker = fleet.worker()
    [first] = pids(under_way(fleet.db))
    os.kill(first, signal.SIGKILL)
    eventually(lambda: set(pids(get_run(fleet.db, 1))) - {first})

    worker.terminate()
    assert "Traceback" not in worker.communicate(timeout=20)[1]
    assert worker.returncode == 0
    eventually(lambda: get_run(fleet.db, 1).state == "queued", 10)
    assert fleet.messages() == 1

    fleet.worker()
    under_way(fleet.db)
    fleet.redis.restart()
    gate.open()
    assert [run.state for run in fleet.drained()] == ["complete"]
    assert len(fleet.cli.items()) == 100
    assert fleet.cli("crawl", "site", "--queue", "--wait", "--limit", 3, "--json").json["id"] == 2


def test_a_config_imported_meanwhile_is_the_one_that_runs(fleet, site):
    config = catalogue(site, 3)
    store(fleet.cli, config)
    waiting = fleet.cli.start("crawl", "site", "--queue", "--wait")
    eventually(fleet.messages)
    store(fleet.cli, {**config, "callbacks": {"page": {"extract": {"heading": "h1"}}}})
    # The one worker whose processes are new interpreters, as they are outside the tests.
    fleet.cli.isolated = True
    fleet.worker()
    assert "run 2 complete" in waiting.communicate(timeout=60)[0]
    assert ["heading" in item for item in fleet.cli.items()] == [True] * 3


def test_only_the_workers_environment_grants_private_hosts(fleet, site):
    store(fleet.cli, catalogue(site, 3))
    del fleet.cli.env["SCRAPAI_ALLOW_HOSTS"]
    worker = fleet.worker()
    refused = fleet.cli("crawl", "site", "--queue", "--wait", "--allow-host", "127.0.0.1", status=1)
    assert "is a private address" in refused.err
    assert site.calls == []
    worker.send_signal(signal.SIGINT)
    assert PASSWORD not in "".join(worker.communicate())
    assert worker.returncode == 130
    fleet.worker("--allow-host", "127.0.0.1")
    assert "3 stored" in fleet.cli("crawl", "site", "--queue", "--wait").out


def test_what_is_missing_is_named_before_any_run_begins(fleet, site, tmp_path):
    store(fleet.cli, catalogue(site, 1))
    url = fleet.redis.url
    del fleet.cli.env["SCRAPAI_BROKER_URL"]
    for options, cause in (
        ([], "SCRAPAI_BROKER_URL"),
        (["--broker", url.replace(str(fleet.redis.port), str(free_port()))], "refused"),
        (["--broker", url.replace(PASSWORD, f"{PASSWORD}x")], "password"),
        (["--broker", url.replace(PASSWORD, f"{PASSWORD}/x")], "percent-encoded"),
        (["--broker", url.replace("redis:", "amqp:")], "redis://"),
    ):
        result = fleet.cli("crawl", "site", "--queue", *options, status=1, timeout=20)
        assert cause in result.err
        assert PASSWORD not in result.text
    assert "needs PostgreSQL" in fleet.cli("worker", "--db", tmp_path / "x.db", status=1).err
    assert fleet.drained() == []


def test_another_applications_celery_variables_are_neither_used_nor_removed(
    redis, site, monkeypatch
):
    from scrapai.scheduling.broker import Broker

    theirs = dict.fromkeys(
        ("CELERY_BROKER_URL", "CELERY_RESULT_BACKEND"), f"redis://{site.url[7:]}"
    )
    for name, value in (theirs := theirs | {"CELERY_LOADER": "their.loader"}).items():
        monkeypatch.setenv(name, value)
    Broker(redis.url).send(1, 2)
    with redis.client() as client:
        assert client.llen("scrapai") == 2
    assert theirs.items() <= os.environ.items()


def test_the_certificate_of_a_tls_broker_is_verified(tmp_path, own):
    from scrapai.scheduling.broker import Broker, BrokerError

    key, certificate, port = tmp_path / "key.pem", tmp_path / "cert.pem", free_port()
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext"
    names = ["subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    server = own(Redis())
    with server.client() as client:
        client.execute_command(
            *("CONFIG", "SET", "tls-cert-file", str(certificate), "tls-key-file", str(key)),
            *("tls-auth-clients", "no", "tls-port", port),
        )
    url = f"rediss://:{PASSWORD}@127.0.0.1:{port}/0"
    trusted = f"{url}?ssl_ca_certs={certificate}"
    Broker(trusted).send(1, 1)
    for refused in (url, trusted.replace("127.0.0.1", "localhost")):
        with pytest.raises(BrokerError, match="certificate verify failed"):
            Broker(refused)
