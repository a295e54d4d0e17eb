"""A site has a bad day. Its good data stays current, and the crawl says so."""

import threading
from email.utils import formatdate, parsedate_to_datetime

import pytest

from tests.review.trial import NAMES, PRODUCT, SHOP, number, page_number, product, rows
from tests.sites.site import Reply, links, redirect

NOTICE = "<h1>We will be back soon</h1>"
FAULTS = {
    "maintenance": (lambda n: n < 8 and NOTICE, "no longer show their item"),
    "notice with a price": (lambda n: NOTICE + "<p class=price>$5.00</p>", "no longer show"),
    "notice that names the page": (lambda n: f"<h1>Error at /p/{n}</h1>", "no longer show"),
    "blank pages": (lambda n: "<div id=app></div>", "no longer show"),
    "login wall": (lambda n: redirect("/login"), "no longer show"),
    "renamed class": (lambda n: product(n).replace("=price", "=amount"), "price"),
    "cents": (lambda n: product(n, f"{n + 10}99"), "has changed scale"),
    "cents in one section": (lambda n: n < 5 and product(n, f"{n + 10}99"), "has changed scale"),
    "thousands": (lambda n: product(n, f"{(n + 10.99) / 1000:.4f}"), "has changed scale"),
    "another currency": (lambda n: product(n, round((n + 10.99) * 157)), "has changed scale"),
    "a year": (lambda n: product(n, 1990 + n * 7 % 30), "held"),
    "placeholder": (lambda n: product(n, "0.00"), "one and the same value"),
    "site's name": (lambda n: "<h1>Nordhus</h1>" + product(n), "one and the same value"),
    "another language": (lambda n: f"<h1>{NAMES[n][::-1]}</h1>" + product(n), "very different"),
    "all not found": (lambda n: Reply("", 404), "vanished"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_held_until_a_good_run(trial, site, fault):
    good = trial.shop(30)
    page, said = FAULTS[fault]
    site["/login"] = "<h1>Sign in</h1><form><input type=password></form>"
    trial.answer(page)
    for _ in range(2):
        trial.alarm(said)
        assert (trial.values("name", "price"), trial.changes()) == (good, [])
    assert next(trial.client.held("site")).good["name"] in NAMES
    trial.answer(lambda n: None)
    trial.calm()
    assert (trial.values("name", "price"), trial.changes()) == (good, [])
    assert list(trial.client.held("site")) == []


@pytest.mark.parametrize(
    "damage",
    [
        lambda page: page.replace("And so on. ", ""),
        lambda page: page.replace("<i>", "<em>").replace("</i>", "</em>"),
    ],
    ids=["a paywall", "a nested field"],
)
def test_the_loss_of_a_part_of_a_value_is_held(trial, site, damage):
    def page(call):
        text = f"<p>About the {NAMES[number(call)]}. {'And so on. ' * 30}</p>"
        return product(number(call), more=text + "<li><b>Ada</b><i>Good</i></li>" * 2)

    reviews = {"selector": "li", "type": "list", "output": {"by": "b", "says": "i"}}
    site["/"], site.default = links(*(f"/p/{n}" for n in range(10))), page
    site["/robots.txt"] = ""
    extract = {"name": "h1", "text": "p:not(.price)", "reviews": reviews}
    trial.load(**SHOP | {"callbacks": {"item": {"extract": extract}}})
    trial.calm()
    good = trial.values("text", "reviews")
    site.default = lambda call: damage(page(call))
    trial.alarm("held")
    assert trial.values("text", "reviews") == good


def test_the_fields_that_a_redesigned_page_has_lost_are_named(trial):
    trial.shop(1)
    trial.answer(lambda n: product(n).replace("h1", "h2").replace("=price", "=amount"))
    trial.alarm("1 of 1 pages")
    assert {one.field for one in trial.health().findings} >= {"name", "price"}


def test_the_rest_of_a_held_run_goes_through(trial):
    trial.shop()
    trial.answer(lambda n: product(n, f"{n + 10}99").replace("Oak lamp", "Oak lamp, large"))
    trial.alarm()
    assert ("Oak lamp, large", 10.99) in trial.values("name", "price")


def test_the_command_says_what_is_held_and_accepts_it(trial, cli):
    trial.shop()
    trial.answer(lambda n: product(n, f"{n + 10}99"))
    said = cli("crawl", "site", status=3).text
    assert "item.price has changed scale in 20 of 20 items" in said
    assert "scrapai runs site --accept" in said
    for command in ("show", "runs"):
        assert all(value in cli(command, "site", "--held").out for value in (".99", "99.0"))
    assert cli("health", "--json", status=3).json[0]["findings"][0]["kind"] == "held"
    cli("runs", "site", "--accept")
    cli("health")
    assert min(trial.values("price")) == 1099
    trial.calm()


def test_a_repair_and_a_reparse_end_the_hold(trial):
    trial.shop()
    trial.answer(lambda n: product(n, 8.5 if n == 7 else None).replace("=price", "=amount"))
    trial.alarm()
    trial.client.repair("site", apply=True)
    assert trial.health().broken
    trial.client.reparse("site")
    assert (8.5 in trial.values("price"), trial.health().status) == (True, "ok")


def test_a_wrong_selector_does_not_end_the_hold(trial):
    good = trial.shop()
    trial.answer(lambda n: product(n, more=f"<i>{n + 10}99</i>").replace("=price", "=amount"))
    trial.alarm()
    wrong = {"name": "h1", "price": {"selector": "i", "parser": "parse_float"}}
    trial.load(**SHOP | {"callbacks": {"item": {"extract": wrong}}})
    trial.client.reparse("site")
    assert (trial.values("name", "price"), trial.health().broken) == (good, True)


def test_a_value_from_the_url_does_not_vouch_for_a_page(trial):
    sku = {"page": "url", "processors": [{"type": "regex", "pattern": r"/p/(\d+)"}]}
    good = trial.shop(callbacks={"item": {"extract": PRODUCT["extract"] | {"sku": sku}}})
    trial.answer(lambda n: n == 3 and NOTICE)
    assert trial.calm().stats.counts.suspect == 1
    assert trial.values("name", "price") == good


def test_a_page_that_stays_a_notice_is_gone_in_the_end(trial):
    trial.shop()
    trial.answer(lambda n: n == 3 and "<h1>This product is not sold any more</h1>")
    assert [trial.calm().stats.counts.gone for _ in range(4)] == [0, 0, 1, 0]
    trial.client.reparse("site")
    assert trial.values("name", current=False) == sorted(NAMES[:20])
    assert len(trial.values("name")) == 19


def test_the_date_of_a_notice_does_not_keep_it_in_place(trial, site):
    down = []

    def page(call):
        changed, since = 1790000000 if down else 1780000000, call.headers["If-Modified-Since"]
        if since and changed <= parsedate_to_datetime(since).timestamp():
            return Reply("", 304)
        body = NOTICE if down else product(number(call))
        return Reply(body, headers={"Last-Modified": formatdate(changed, usegmt=True)})

    site["/"] = links(*(f"/p/{n}" for n in range(6)))
    site.pages |= {f"/p/{n}": page for n in range(6)}
    trial.load(**SHOP)
    trial.calm()
    down.append(True)
    trial.alarm()
    down.clear()
    trial.calm()
    assert trial.values("name") == sorted(NAMES[:6])


@pytest.mark.parametrize("answer", [{"error": "try again"}, {"results": None}, "<h1>Oops</h1>"])
def test_an_error_sent_with_200_does_not_end_an_api(trial, site, answer):
    site["/"] = lambda call: {
        "results": [{"id": page_number(call) * 100 + n} for n in range(10) if page_number(call) < 6]
    }
    found = rows({"id": {"json_path": "id"}}, id="id", paginate={"param": "page"})
    found["callbacks"]["rows"]["iterate"] = {"json_path": "results"}
    trial.load(**found, start_urls=[f"{site.url}/?page=1"])
    trial.calm()
    site["/?page=5"] = answer
    trial.alarm()
    assert len(trial.values("id")) == 50


def test_a_renamed_next_link_is_held_until_it_is_accepted(trial):
    trial.listing(NAMES)
    trial.load(**rows({"name": ":scope"}, paginate={"next": "a.next"}))
    trial.calm()
    trial.listing(NAMES, name="pager")
    for _ in range(2):
        trial.alarm("35 of 40 items have vanished")
        assert len(trial.values("name")) == 40
    trial.client.accept("site")
    assert len(trial.values("name")) == 5
    trial.calm()


@pytest.mark.parametrize("keys", [{"id": "number"}, {}])
def test_an_inserted_column_is_held(trial, site, keys):
    trial.listing([f"<i>{n}</i><i>{name}</i>" for n, name in enumerate(NAMES)], 40)
    trial.load(**rows({"number": "i", "name": "i:nth-of-type(2)"}, **keys))
    trial.calm()
    trial.listing([f"<i>{n}</i><i>Inspector</i><i>{name}</i>" for n, name in enumerate(NAMES)], 40)
    trial.alarm("rows.name")
    assert trial.values("name") == sorted(NAMES)


def test_items_that_are_only_unlinked_stay(trial, site):
    trial.shop(30)
    site["/"] = links("/p/0", "/p/1")
    trial.alarm()
    assert len(trial.values("name")) == 30
    site["/"], site["/p/5"] = links(*(f"/p/{n}" for n in range(30) if n != 5)), Reply("", 404)
    trial.calm()
    assert trial.changes() == ["gone"]


def test_pages_that_robots_newly_disallows_stay(trial, site):
    trial.shop(30)
    site["/robots.txt"] = Reply("User-agent: *\nDisallow: /p/1\nDisallow: /p/2")
    trial.alarm()
    assert len(trial.values("name")) == 30


def test_a_failed_link_elsewhere_has_no_say(trial, site):
    trial.shop()
    site["/"], site["/broken"] = links(*(f"/p/{n}" for n in range(18)), "/broken"), Reply("", 500)
    trial.answer(lambda n: n >= 18 and Reply("", 404))
    trial.crawl()
    assert sum(map(bool, trial.values("_gone_at", current=False))) == 2


def test_a_row_that_moves_to_a_page_already_read_stays(trial, site):
    trial.listing(names := NAMES.copy())
    trial.load(**rows({"name": ":scope"}, id="name", paginate=True))
    trial.calm()
    page = site.pages["/"]

    def after_a_sale(call):
        names[:] = NAMES[1:]
        return page(call)

    site["/?page=4"] = after_a_sale
    trial.calm()
    assert NAMES[15] in trial.values("name")


def test_a_withdrawn_product_does_not_get_the_home_pages_values(trial, site):
    trial.shop()
    site["/"] = site.pages["/"] + "<h1>Welcome</h1><p class=price>$500.00</p>"
    site["/p/3"] = redirect("/", 301)
    trial.calm()
    assert (500 in trial.values("price", current=False), trial.changes()) == (False, ["gone"])


def test_checks_and_expectations(trial):
    trial.listing([f"<i>{n or 5000}</i><b>{n}</b>" for n in range(20)], 20)
    price = {"selector": "i", "parser": "parse_float", "check": {"min": 1, "max": 100}}
    trial.load(**rows({"price": price, "n": "b"}), expect={"min_items": 50})
    trial.alarm("20 items, where at least 50 are expected")
    assert 5000 not in trial.values("price")


def test_a_login_that_fails_is_reported(cli, site):
    cli.env["SCRAPAI_SECRET_PW"] = "test-only-pw"
    site["/in"] = "<form method=post action=/><input name=pw type=password></form>"
    site["/"] = "<a class=out>Log out</a><h1>Notice</h1>"
    login = {"url": f"{site.url}/in", "fields": {"pw": "${SCRAPAI_SECRET_PW}"}, "success": "a.out"}
    cli.scrape(site.config(login=login, callbacks={"item": {"extract": {"name": "h1"}}}))
    good, site["/"] = site.pages["/"], "<p>Wrong password</p>"
    cli("crawl", "site", status=1)
    assert "the last crawl failed" in cli("health", status=3).out
    site["/"] = good
    cli("crawl", "site")
    cli("health")


def test_a_fault_that_shows_only_in_numbers_waits_through_a_stop(trial, site):
    good, go = trial.shop(), threading.Event()
    trial.answer(lambda n: (n < 2 or go.wait(60)) and product(n, "0.00"))
    pending = [0]
    trial.crawl(
        on_progress=lambda run: pending.append(run.stats.pending),
        should_stop=lambda: "two pages are in" if pending[-1] >= 2 else None,
    )
    go.set()
    assert trial.values("name", "price") == good
    trial.alarm("one and the same value")
    assert trial.values("name", "price") == good


def test_crawls_that_never_reach_their_end_are_reported(trial):
    trial.shop(40)
    trial.load(**SHOP, settings={"DOWNLOAD_DELAY": 1})
    assert [trial.crawl(timeout=0.2).status for _ in range(3)] == ["done", "done", "attention"]
    assert "no crawl has reached its end in 3 starts" in trial.health().findings[0].message
