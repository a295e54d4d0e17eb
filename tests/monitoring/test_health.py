"""Real crawls for what the site does; for long histories, real readings written as runs."""

import random
from datetime import UTC, datetime

import pytest
from sqlalchemy import update

from scrapai.monitoring.health import assess
from scrapai.records import Task
from scrapai.routing.reader import Reader
from scrapai.store.run_start import RunOptions, add_run
from scrapai.store.spiders import load_config
from scrapai.store.stats import Stats
from scrapai.store.tables import runs
from tests.monitoring.catalogue import Catalogue, crawl, price, reparse, save
from tests.sites.site import Reply, links

GOOD, BAD = '<h1>A</h1><b class="price">5</b>', "<h1>A</h1>"
PRICE = [("product", "price")]


@pytest.fixture
def shelf(site):
    return Catalogue(site)


@pytest.fixture
def run(cli, shelf):
    """Record a run over these bodies, and return the fields that are then broken."""

    def record(bodies, config=None, state="complete", known=0):
        spider, stats, now = save(cli, config or shelf.pages()), Stats(), datetime.now(UTC)
        with cli.database() as db:
            reader = Reader(load_config(db, spider.id))
            [name] = reader.config.callbacks
            for body in bodies:
                page = reader.page(body.encode(), url := f"{shelf.site.url}/p/1", {}, now)
                reading = reader.read(Task(url, "link", name), page)
                stats.count_page("done", None)
                stats.rules["0"] += 1
                stats.count_problems(name, url, reading.problems)
                for item in reading.items:
                    stats.count_item(name, item.data)
            stats.counts.known += known
            stats.counts.done += known

            def write(connection):
                options = RunOptions(only_new=bool(known))
                number = add_run(connection, spider.id, "crawl", reader.config.digest(), options)
                row = {"state": state, "stats": stats.dump()}
                row["finished_at"] = None if state == "running" else now
                connection.execute(update(runs).where(runs.c.id == number).values(row))

            db.write(write)
            health = assess(db, spider)
        broken = [one for one in health.findings if one.broken]
        fields = dict.fromkeys(
            (one.callback, one.field) for one in broken if one.callback and one.field
        )
        return [*fields] or [one.kind for one in broken]

    return record


def kinds(cli, status=3):
    [health] = cli("health", "--json", status=status).json
    return sorted(one["kind"] for one in health["findings"] if one["broken"])


def test_what_the_site_does(cli, shelf, site):
    save(cli, shelf.pages())
    assert "never run" in cli("health").out
    crawl(cli)
    good = dict(site.pages)
    details = [path for path in good if path != "/"]
    for pages, expected in [
        ({"/": Reply("", 403)}, ["blocked"]),
        (dict.fromkeys(details, "<title>Just a moment...</title>"), ["blocked"]),
        ({"/robots.txt": "User-agent: *\nDisallow: /"}, ["blocked"]),
        ({"/": Reply("", 404)}, ["not_found"]),
        (dict.fromkeys(details, Reply("", 404)), ["not_found"]),
        ({"/": links("/new/1")}, ["no_items", "rule"]),
        ({"/p/n0": Reply("", 404), "/p/n1": Reply("", 500)}, []),
        ({"/": Reply("", 503)}, ["unreachable"]),
    ]:
        site.pages = good | pages
        crawl(cli, status=None)
        assert [kind for kind in kinds(cli) if kind != "held"] == expected, pages
    reparse(cli, shelf.pages(text="b"))
    assert kinds(cli) == ["unreachable"]


def test_a_site_that_asks_for_a_long_rest(cli, shelf, site):
    site["/"] = Reply("", 429, {"Retry-After": "7200"})
    crawl(cli, shelf.rows(), status=3)
    assert kinds(cli) == ["blocked"]


def test_a_mended_rule_and_a_reparse_recover(cli, shelf):
    config = shelf.pages()
    crawl(cli, config | {"rules": [{"allow": "/q/", "callback": "product"}, {}]}, status=3)
    assert "rule 1 (/q/) matches nothing" in cli("health", "site", status=3).out
    reparse(cli, config)
    assert kinds(cli, 0) == []


def test_a_carried_field_is_blamed_on_its_listing(cli, shelf):
    crawl(cli, shelf.details(listed=price("b.price", {"type": "default", "default": 0})))
    shelf.price_class = "cost"
    crawl(cli, status=3)
    assert "held: listing.listed has a value in 0%" in cli("health", status=3).out


def test_projects(cli, shelf):
    assert cli("health", "--json").json == []
    crawl(cli, shelf.rows(keys={"iterate": {"selector": "tr"}}), status=3)
    cli.add(shelf.rows(), "--project", "other")
    assert "site [other]: never run" in cli("health", "--project", "other").out
    assert [one["status"] for one in cli("health", "--json", status=3).json] == [
        "broken",
        "never run",
    ]
    assert "no spiders" in cli("health", "--project", "othre", status=1).err


def test_broken_stays_broken_until_it_is_mended_or_dropped(run, shelf):
    assert run([GOOD] * 20) == []
    for _ in range(12):
        assert run([BAD] * 20) == PRICE
    assert run([], known=20) == PRICE
    assert run([BAD] * 20, shelf.pages("renamed")) == [("renamed", "price")]
    assert run([BAD] * 20, shelf.pages(price=None)) == []
    assert run([GOOD] * 5, state="limited") == []


def test_a_slow_decline_does_not_become_the_baseline(run):
    verdicts = [run([GOOD] * n + [BAD] * (50 - n)) for n in (50, 40, *[30] * 10, 20)]
    assert verdicts == [[]] * 12 + [PRICE]


@pytest.mark.parametrize(
    ("field", "body"),
    [
        (price("b.price", {"type": "default", "default": 0}), BAD),
        ({"css": "b::text", "processors": [{"type": "regex", "pattern": r"\d"}]}, f"{BAD}<b>?</b>"),
        (price(required=True), BAD),
        (price(hidden=True), BAD),
        (price(get_all=True), f'{BAD}<b class="price">ask</b>'),
    ],
)
def test_a_collapse_that_is_covered_up(field, body, run, shelf):
    config = shelf.pages(price=field)
    assert run([GOOD] * 20, config) == []
    assert run([GOOD] * 19 + [body], config) == []
    assert PRICE[0] in run([body] * 20, config)
    assert run([GOOD] * 20, config) == []


def test_rejections(run, shelf):
    assert run([BAD] * 3, shelf.pages(price=price(required=True))) == PRICE
    assert run([GOOD] * 20) == []
    assert run([GOOD] * 2 + ["<p>Sorry</p>"] * 18) == ["rejected"]


def test_a_nested_field(run, shelf):
    parts = {"type": "nested_list", "selector": "body", "extract": {"h": "h1", "n": price()}}
    config = shelf.pages(price=None, parts=parts)
    assert run([GOOD] * 20, config) == []
    assert run([BAD] * 20, config) == [("product", "parts.n")]


def test_types(run, shelf):
    def config(*processors):
        field = {"json_path": "p", "processors": list(processors)}
        return shelf.pages(price=field) | {"callbacks": {"product": {"extract": {"price": field}}}}

    number, text = ['{"p": 5}'] * 20, ['{"p": "5"}'] * 20
    assert run(number, config()) == []
    assert run(text, config()) == run(text, config({"type": "strip"})) == PRICE
    assert run(text, config({"type": "parse_int"})) == []
    assert run(text, config({"type": "append", "text": " €"})) == []


def test_one_page_is_a_whole_site(run):
    assert [run([body]) for body in (GOOD, BAD, GOOD)] == [[], PRICE, []]


def test_small_samples_and_optional_fields_raise_no_alarm(run):
    assert run([GOOD] * 5, state="limited") == []
    assert run([GOOD] * 10 + [BAD] * 90) == []
    assert run([BAD] * 100) == []
    assert run([GOOD] * 70 + [BAD] * 30) == []
    assert run([BAD] * 5, state="limited") == []
    assert run([BAD] * 30, state="running") == []
    assert run([], state="running") == []
    assert run([BAD] * 8, known=100) == []


def test_small_runs_add_up(run):
    assert run([GOOD] * 100) == []
    assert [run([BAD] * 2, known=100) for _ in range(3)] == [[], [], PRICE]


@pytest.mark.parametrize("share", [0.05, 0.3, 0.6, 0.95])
def test_chance_raises_no_alarm(share, run):
    rng = random.Random(share)
    site = [GOOD if rng.random() < share else BAD for _ in range(60)]
    for _ in range(15):
        site[rng.randrange(60)] = GOOD if rng.random() < share else BAD
        part = rng.choice([3, 5, 10, 60])
        assert run(rng.sample(site, part), state="limited" if part < 60 else "complete") == []
