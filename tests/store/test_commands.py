from tests.sites.running_shop import by_url


def test_crawl_show_export_and_runs(cli, shop):
    site = shop(60)
    assert by_url(cli.scrape(site.config())) == site.truth()
    assert len(cli("show", "shop", "--url", "/product/59", "--json").json) == 1
    assert cli("export", "shop", "--format", "csv", "-o", "-").out.count("SKU-") == 60

    again = cli("crawl", "shop", "--json").json
    assert (again["spider"], again["state"], again["exit_status"]) == ("shop", "complete", 0)
    assert (again["counts"]["items"], again["counts"]["added"]) == (60, 0)
    assert again["counts"]["not_modified"] == again["counts"]["done"]
    assert [run["state"] for run in cli("runs", "--json").json] == ["complete"] * 2
