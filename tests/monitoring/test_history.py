import pytest

import scrapai
from scrapai.cli.history import sparkline
from scrapai.monitoring.history import _plotted
from tests.monitoring.catalogue import Catalogue, crawl


def test_each_value_is_kept_with_its_run(cli, site):
    shop = Catalogue(site, 12)
    crawl(cli, shop.pages(at={"page": "scraped_at"}, note="i"))
    for price in (18, 18, None, 12):
        shop.prices["n1"] = price
        shop.prices = {name: amount for name, amount in shop.prices.items() if amount}
        shop.extras["n2"] = "<i>\x1b[2J</i>"
        crawl(cli)
    assert len(cli("history", "site", "--json").json) == 12
    [found] = cli("history", "site", "--field", "price", "--changed", "--json").json
    points = [(one["run"], one["value"], one["gone"]) for one in found["fields"]["price"]]
    assert points == [(None, 11, False), (2, 18, False), (4, None, True), (5, 12, False)]
    assert found["fields"]["price"][0]["at"] == found["_first_seen"]

    shown = cli("history", "site", "--changed").out
    assert "  price  ▁█·▂  lowest 11, highest 18\n" in shown
    assert "\x1b" not in shown
    assert "  at" not in shown
    assert cli("history", "site", "--url", "/P/N1").out.count("No change since") == 2
    assert len(cli("history", "site", "--limit", 2, "--json").json) == 2
    assert cli("history", "site", "--url", "é%", "--json").json == []
    refused = cli("history", "site", "--field", "prise", "--json", status=1)
    assert ("did you mean 'price'" in refused.err, refused.out) == (True, "")

    with scrapai.Client(cli.env["SCRAPAI_DATABASE_URL"]) as client:
        last = list(client.history("site"))[-1]
        assert list(client.history("site", item_id=last.id)) == [last]


@pytest.mark.parametrize(
    ("value", "number"),
    [
        ("£1,299.50", 1299.5),
        ("12 kr", 12),
        ("USD 5", 5),
        ("-3", -3),
        ({"amount": 2.5, "currency": "EUR"}, 2.5),
        ("2030-01-04", None),
        ("SKU-12", None),
        ("Chapter 3", None),
        (True, None),
    ],
)
def test_only_amounts_are_plotted(value, number):
    assert _plotted(value, None) == number


def test_a_sparkline_takes_any_numbers():
    assert sparkline([-1e308, 0, 1e308]) == "▁▅█"
    assert sparkline([5, None, 5]) == "▁·▁"
