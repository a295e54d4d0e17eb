"""A schedule that nothing runs is a fault."""

from tests.scheduling.support import catalogue, overdue


def test_an_overdue_schedule_makes_health_exit_3_until_it_has_run(cli, site):
    overdue(cli, catalogue(site, 2, "yearly"))
    assert "has not run" in cli("health", status=3).out
    [health] = cli("health", "--json", status=3).json
    assert "overdue" in [finding["kind"] for finding in health["findings"]]
    cli("crawl", "yearly")
    cli("health")
