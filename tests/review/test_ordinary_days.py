"""Days that must raise no alarm, and whose changes must all be stored."""

import random

import pytest

from benchmarks.bad_days import simulate
from tests.review.trial import NAMES, SHOP, number, product, rows
from tests.sites.living import LAYOUTS, LivingSite
from tests.sites.site import Reply, links

DAYS = {
    "sale": (lambda n: product(n, f"{(n + 10.99) * 0.3:.2f}"), ["changed"] * 30),
    "a tenth withdrawn": (lambda n: n % 10 == 0 and Reply("", 404), ["gone"] * 3),
    "sold out": (lambda n: n < 3 and f"<h1>{NAMES[n]}</h1><p>Sold out</p>", ["changed"] * 3),
    "longer names": (lambda n: product(n).replace("</h1>", ", new</h1>"), ["changed"] * 30),
    "one typo mended": (lambda n: n == 4 and product(n, 1499), ["changed"]),
}


@pytest.mark.parametrize("day", DAYS)
def test_a_shops_day(trial, day):
    trial.shop(30)
    trial.answer(DAYS[day][0])
    trial.calm()
    assert trial.changes() == DAYS[day][1]


@pytest.mark.parametrize("keys", [{"id": "name"}, {}])
def test_a_front_page_turns_over(trial, keys):
    trial.load(**rows({"name": ":scope"}, **keys))
    for day in range(3):
        trial.listing(names := NAMES[day * 12 : day * 12 + 12], 20)
        trial.calm()
        assert trial.values("name") == sorted(names)


def test_counters_grow(trial):
    trial.load(**rows({"name": "b", "views": {"selector": "i", "parser": "parse_int"}}, id="name"))
    for day in range(1, 4):
        views = [(n + 1) * day ** (1 + n % 5) for n in range(40)]
        trial.listing([f"<b>{NAMES[n]}</b><i>{views[n]} views</i>" for n in range(40)], 40)
        trial.calm()
    assert sorted(trial.values("views")) == sorted(views)


@pytest.mark.parametrize(
    "day",
    [
        lambda d, n: f"<i>{(n + 3) * 10**d}</i>",
        lambda d, n: f"<i>{n + 20}.50</i>" if d else f"<i>{n + 9}.90</i><u>{n + 20}.50</u>",
        lambda d, n: f"<i>1</i><tt>{random.Random(d * 99 + n).getrandbits(80):x}</tt>",
    ],
    ids=["counters leap", "a sale that was on from the start ends", "hashes change"],
)
def test_a_change_of_every_row(trial, day):
    numbers = {name: {"selector": name, "parser": "parse_float"} for name in "iu"}
    trial.load(**rows({"name": "b", "hash": "tt", **numbers}, id="name"))
    for d in range(2):
        trial.listing([f"<b>{NAMES[n]}</b>{day(d, n)}" for n in range(30)], 30)
        trial.calm()
    assert trial.changes() == ["changed"] * 30


def test_old_articles_are_asked_for_ever_more_rarely(trial, site):
    site.default = lambda call: product(number(call)) if "/p/" in call.path else None
    trial.load(**SHOP)
    for day in range(6):
        site["/"] = links(*(f"/p/{day * 10 + n}" for n in range(10)))
        site.calls.clear()
        trial.calm()
    assert (len(trial.values("name")), len(site.paths) <= 31) == (60, True)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_seeded_site_is_stored_exactly_through_good_and_bad_days(trial, site, layout):
    living = LivingSite(site, random.Random(layout), layout, 25, 0.1)
    days = list(simulate(trial.client, "site", living, days=3, faults=2))
    assert (len(days), [day for day in days if day[2]]) == (7, [])
