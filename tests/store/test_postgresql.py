"""What only a server can get wrong."""

import socket
import threading
from contextlib import closing

import pytest
from sqlalchemy import event

from scrapai.store.database import Database
from scrapai.store.runs import get_run
from tests.servers import PASSWORD, eventually, free_port
from tests.store.crawls import Crawl, done, entry, item, path

ROWS_READ = (
    "SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class "
    "WHERE relnamespace = 'public'::regnamespace"
)


@pytest.fixture
def location(postgres):
    return postgres.new_database()


def test_errors_are_quick_clear_and_show_no_password(cli, location, postgres):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        ports = free_port(), silent.getsockname()[1]
        closed, mute = (location.replace(str(postgres.port), str(port)) for port in ports)
        for url, cause in (
            (closed, "Connection refused"),
            (f"{mute}?connect_timeout=2", "timeout"),
            (location.replace(PASSWORD, f"{PASSWORD}x"), "password authentication failed"),
            (f"{closed.replace(f':{PASSWORD}', '')}?password={PASSWORD}", "Connection refused"),
            (f"{location}_none", "does not exist"),
            (location.replace(PASSWORD, f"x@{PASSWORD}"), "%40"),
            (f"host=127.0.0.1 password={PASSWORD}", "postgresql://"),
            (postgres.new_database("ENCODING LATIN1 TEMPLATE template0"), "needs UTF8"),
        ):
            result = cli("spiders", "list", "--db", url, status=1, timeout=20)
            assert cause in result.err
            assert PASSWORD not in result.text


def test_a_worker_rides_out_a_restart(db, crawl, postgres):
    one = crawl().begin(entry("a"), entry("b"))
    first, second = one.commit_and_lease()
    postgres.stop()
    (later := threading.Timer(1.2, postgres.start)).start()
    one.commit_and_lease(done(first, [item("a", v=1)]))
    later.join()
    assert get_run(db, one.run.id).state == "running"
    one.commit_and_lease(done(second, [item("b", v=2)]))
    assert (one.run.state, len(one.items())) == ("complete", 2)


def test_schemas_of_one_database_keep_their_workers_apart(db, location, crawl, own):
    db.write(lambda connection: connection.exec_driver_sql("CREATE SCHEMA other"))
    with closing(Database(f"{location}?options=-csearch_path%3Dother")) as other:
        one, two = crawl().begin(entry("a")), own(Crawl(other)).begin(entry("a"))
        one.close()
        eventually(lambda: get_run(db, one.run.id).state == "interrupted")
        assert get_run(other, two.run.id).state == "running"


def test_a_batch_reads_no_more_rows_as_the_run_grows(db, crawl):
    """First with no statistics, and then with those of another spider."""
    read = []

    def measure(connection):
        cursor = connection.connection.cursor()
        read.append(cursor.execute(ROWS_READ).fetchone()[0])

    for name in ("first", "second"):
        one = crawl(name).begin(entry(0), only_new=True)
        leases = one.commit_and_lease()
        while one.run.stats.counts.done < 6000:
            if (late := one.run.stats.counts.done > 5000) and not read:
                event.listen(db.engine, "begin", measure)
                event.listen(db.engine, "commit", measure)
            outcomes = [
                done(t, [item(n, v=n)], [entry(3 * n + step) for step in (1, 2, 3)], b"page")
                for t in leases
                for n in [int(path(t))]
            ]
            leases = one.commit_and_lease(*outcomes, most=50)
            assert leases
        assert late
        event.remove(db.engine, "begin", measure)
        event.remove(db.engine, "commit", measure)
        assert max(end - start for start, end in zip(read[::2], read[1::2], strict=True)) < 2000
        read.clear()
