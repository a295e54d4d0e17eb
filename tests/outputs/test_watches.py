import pytest

from scrapai.config.base import validate
from scrapai.config.spider import SpiderConfig
from scrapai.errors import ConfigError
from scrapai.monitoring.changes import Change
from scrapai.outputs.watches import watched_changes


def config(**keys):
    callbacks = {"page": {"extract": {"name": "h1", "price": "b"}}}
    site = {"allowed_domains": ["shop.example"], "start_urls": ["https://shop.example/"]}
    return validate(SpiderConfig, {"name": "shop", **site, "callbacks": callbacks, **keys})


def lines(watch, kind, old, new):
    fields = [("price", old, new)] if kind == "changed" else []
    change = Change(
        kind, "shop", "https://shop.example/1", "page", {"name": "Tea", "price": new}, fields
    )
    return list(watched_changes(config(watch=[watch]), [change]))


def euros(amount, currency="EUR"):
    return {"amount": amount, "currency": currency, "raw": f"{amount} {currency}"}


@pytest.mark.parametrize(
    ("conditions", "old", "new", "fires"),
    [
        ({}, 1, 2, True),
        ({}, 1, None, True),
        ({"field": "name"}, 1, 2, False),
        ({"fell": "10%"}, 1.1, 0.99, True),
        ({"fell": "10%"}, 100, 90.01, False),
        ({"fell": "10%"}, 100, 200, False),
        ({"fell": "10%"}, 100, None, False),
        ({"fell": "10%"}, None, 1, False),
        ({"fell": "10%"}, -10, -12, True),
        ({"fell": "10%"}, "£1,200.00", "£999.00", True),
        ({"fell": "10%"}, "£12", "Sold out", False),
        ({"fell": "10%"}, euros(10), euros(8), True),
        ({"fell": "10%"}, euros(10), euros(8, "GBP"), False),
        ({"fell": "10%", "field": "price.amount"}, euros(10), euros(8), True),
        ({"fell": 5}, 20, 15, True),
        ({"fell": 1}, 20, 19.5, False),
        ({"fell": True}, 20, 19.99, True),
        ({"fell": True}, True, False, False),
        ({"rose": "50%"}, 0, 1, True),
        ({"rose": 0}, "5", "5.0", False),
        ({"below": 20}, 20, 19, True),
        ({"below": 20}, 21, 20, False),
        ({"below": 20}, 19, 18, False),
        ({"below": 20}, None, 18, True),
        ({"below": 20, "fell": True}, 19, 18, True),
        ({"below": 20, "fell": True}, 30, 25, False),
        ({"above": 0}, 0, 3, True),
        ({"above": 10, "below": 20}, 5, 25, False),
        ({"above": 10, "below": 20}, 25, 15, True),
    ],
)
def test_changed(conditions, old, new, fires):
    assert (
        bool(lines({"on": "changed", "field": "price", **conditions}, "changed", old, new)) == fires
    )


def test_added_and_gone():
    assert lines({"on": "gone"}, "gone", None, 5) == ['Gone: "Tea", https://shop.example/1']
    assert not lines({"on": "gone"}, "added", None, 5)
    cheap = {"on": "added", "field": "price", "below": 10}
    assert lines(cheap, "added", None, 5) == ['Added: "Tea", price 5, https://shop.example/1']
    assert not lines(cheap, "added", None, 15)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"watch": [{"on": "change"}]}, "did you mean 'changed'"),
        ({"watch": [{"on": "changed", "field": "prise"}]}, "did you mean 'price'"),
        ({"watch": [{"on": "changed", "fell": 1}]}, "needs a 'field'"),
        ({"watch": [{"on": "added", "field": "price", "fell": 1}]}, '"on": "changed"'),
        ({"watch": [{"on": "changed", "field": "price", "fell": "lots"}]}, "10%"),
        ({"watch": [{"on": "changed", "field": "price", "fell": -5}]}, "10%"),
        ({"watch": [{"on": "changed", "field": "price", "fell": 1, "rose": 1}]}, "two watches"),
        ({"watch": [{"on": "changed", "field": "price", "below": 1, "above": 2}]}, "two watches"),
        ({"notify": "mailto://me@example.com"}, "notify: .*a name"),
        ({"deliver": [{"to": "/etc"}]}, "to: .*a name"),
        ({"deliver": [{"to": "lake", "format": "cvs"}]}, "did you mean 'csv'"),
        ({"timezone": "Europe/Berln"}, "did you mean 'Europe/Berlin'"),
        ({"timezone": "../../etc/passwd"}, "not the name of a time zone"),
    ],
)
def test_mistakes_are_named(keys, cause):
    with pytest.raises(ConfigError, match=cause):
        config(**keys)


def test_the_keys_survive_storing_and_do_not_restart_a_run():
    watch = [{"on": "changed", "field": "price", "fell": fell} for fell in (True, 1, "1%")]
    full = config(watch=watch, deliver=[{"to": "lake"}], notify="deals", timezone="Asia/Tokyo")
    assert [one["fell"] is True for one in full.dump()["watch"]] == [True, False, False]
    assert validate(SpiderConfig, full.dump()) == full
    assert full.digest() == config().digest()
