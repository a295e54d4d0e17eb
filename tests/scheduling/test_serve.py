"""`serve`, with and without a broker."""

import json
import os
import signal
import subprocess

import scrapai
from scrapai.scheduling import crawl_process, process_pool
from scrapai.store.runs import list_runs
from tests.forking import python
from tests.monitoring.catalogue import Catalogue
from tests.outputs.receivers import Webhook
from tests.scheduling.support import all_end, catalogue, overdue, pids, store, under_way
from tests.servers import eventually
from tests.sites.site import Reply
from tests.test_docs import blocks


def finished(db):
    return [run for run in list_runs(db) if run.finished_at]


def test_a_missed_time_is_made_up_once_through_kills_and_two_servers(either, site, gate):
    store(either, {**catalogue(site, 2, "not-due"), "schedule": "@yearly"})
    overdue(either, catalogue(site, 60, gate=gate))
    with either.database() as db:
        server = either.start("serve")
        [first] = pids(under_way(db))
        os.kill(first, signal.SIGKILL)
        [second] = eventually(lambda: set(pids(list_runs(db)[0])) - {first})
        server.kill()
        assert all_end([second])
        # The database takes a moment to notice.
        eventually(lambda: [run.state for run in list_runs(db)] == ["queued"], 10)

        server = either.start("serve")
        assert any("Schedules" in line for line in server.stderr)
        with scrapai.Client(db.location, "127.0.0.1") as client, client.serve():
            under_way(db)
            gate.open()
            eventually(lambda: finished(db), 120)
        server.terminate()
        assert "Traceback" not in server.communicate(timeout=30)[1]
        assert [(run.state, run.stats.counts.items) for run in list_runs(db)] == [("complete", 60)]
    assert site.paths.count("/site") == 1
    assert "/not-due" not in site.paths


def test_a_service_groups_its_alerts_and_replaces_its_processes(cli, site, own, monkeypatch):
    alerts, lake = own(Webhook()), own(Webhook())
    lake.status = 503
    monkeypatch.setenv("SCRAPAI_NOTIFY", alerts.channel)
    monkeypatch.setenv("SCRAPAI_DELIVER_LAKE", lake.address)
    monkeypatch.setattr(process_pool, "CRAWLS_PER_PROCESS", 3)
    overdue(cli, {**catalogue(site, 1, "fine"), "deliver": [{"to": "lake"}]})
    for name in "abc":
        overdue(cli, catalogue(site, 1, name, RETRY_TIMES=0))
        site[f"/{name}"] = Reply("", 500)
    overdue(
        cli, catalogue(site, 1, "keyless", DEFAULT_REQUEST_HEADERS={"X": "${SCRAPAI_SECRET_X}"})
    )
    started, start = [], crawl_process.start
    monkeypatch.setattr(
        crawl_process, "start", lambda *a, **k: started.append(start(*a, **k)) or started[-1]
    )
    handler = signal.getsignal(signal.SIGTERM)
    client = own(scrapai.Client(cli.env["SCRAPAI_DATABASE_URL"], "127.0.0.1"))
    with client.serve(jobs=1):
        assert signal.getsignal(signal.SIGTERM) is handler
        eventually(lambda: lake.calls)
        lake.status = 200
        eventually(lambda: alerts.accepted and lake.accepted)
    assert alerts.titles == ["scrapai: 4 spiders broke"]
    assert len(client.runs()) == 5
    assert [process.is_alive() for process, _ in started] == [False, False]


def test_with_a_broker_the_fleet_crawls_and_delivers(fleet, site, own):
    lake = own(Webhook())
    overdue(fleet.cli, {**catalogue(site, 2), "deliver": [{"to": "lake"}]})
    server = fleet.cli.start("serve")
    eventually(fleet.messages)
    server.send_signal(signal.SIGINT)
    assert server.wait(30) == 130
    assert site.calls == []
    fleet.cli.env["SCRAPAI_DELIVER_LAKE"] = lake.address
    fleet.worker()
    eventually(lambda: lake.accepted)
    assert [len(items) for items in lake.deliveries] == [2]


def test_the_schedules_page(cli, site):
    cli.add(catalogue(site, 1) | json.loads(blocks("docs/schedules.md", "json")[0]))
    [example] = blocks("docs/schedules.md", "python")
    subprocess.run(python(example), env=cli.env, check=True, timeout=60)


def test_a_started_run_gets_the_verdict_of_a_local_crawl(cli, site, own):
    shop, remarks = Catalogue(site, 20), []
    cli.scrape(shop.pages())
    shop.price_class = "cost"
    client = own(scrapai.Client(cli.env["SCRAPAI_DATABASE_URL"], "127.0.0.1"))
    client.start("site")
    assert [one.name for one in client.cancel("site")] == ["site"]
    with client.serve(on_remark=remarks.append):
        [result] = client.wait([client.start("site")])
        [remark] = eventually(lambda: [one for one in remarks if "complete" in one])
    assert (result.status, "held: product" in result.message) == ("attention", True)
    assert f"needs attention: {result.message.splitlines()[0]}" in remark
