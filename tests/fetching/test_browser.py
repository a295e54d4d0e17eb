import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import scrapai
from scrapai.fetching.browser.chromium import find_chromium
from tests.fetching.support import by_page, failures, needs_browser, pages, spider, titles
from tests.sites.site import Reply, links, redirect

pytestmark = needs_browser


def scripted(title, delay=0):
    return f"""<body><script>setTimeout(() =>
        document.body.insertAdjacentHTML('beforeend', '<h1>{title}</h1>'), {delay})</script>"""


def listing(site, **browser):
    rows = {"iterate": {"selector": "ul > li"}, "extract": {"t": "b"}}
    return spider(site, rules=[], callbacks={"rows": rows}, browser=browser)


def numbers(items):
    return sorted(int(item["t"]) for item in items)


ROWS = """const rows = (from, to) => Array.from(
    {length: to - from}, (_, i) => `<li style="height: 300px"><b>${from + i}</b></li>`).join('');
    const list = document.querySelector('ul');"""
LOAD_MORE = f"""<ul></ul><p id=clock></p><button>Load more</button><script>{ROWS}
    setInterval(() => clock.textContent = Date.now(), 900);
    list.innerHTML = rows(0, 2);
    const button = document.querySelector('button');
    button.onclick = async () => {{
        button.hidden = true;
        const n = list.children.length;
        const {{more}} = await (await fetch('/more?from=' + n)).json();
        list.innerHTML += rows(n, n + 2);
        button.hidden = !more;
    }}</script>"""


def load_more(site):
    site["/"] = LOAD_MORE
    site["/more"] = lambda call: {"more": int(call.query["from"]) < 6}


def test_the_most_specific_choice_wins_and_only_rendered_pages_run_scripts(cli, site):
    site["/"] = links("/js/late", "/js/raw", "/plain")
    site["/js/late"] = scripted("né tard", 1200)
    site["/js/raw"] = site["/plain"] = "<h1>sent</h1><script>document.body.innerHTML = ''</script>"
    extract = {"extract": {"t": "h1"}}
    config = spider(
        site,
        rules=[
            {"allow": "/js/raw", "callback": "raw", "browser": True},
            {"allow": "/js/", "callback": "page", "browser": {"wait_for": "h1:contains(tard)"}},
            {"allow": "/plain", "callback": "page"},
        ],
        callbacks={"page": extract, "raw": {**extract, "browser": False}},
        ENCODING="shift_jis",
    )
    site["/js/late"] = Reply(site.pages["/js/late"], headers={"ETag": '"1"'})
    assert titles(cli.scrape(config)) == ["né tard", "sent", "sent"]
    cli("crawl", "site")
    assert not any("If-None-Match" in call.headers for call in site.calls)


def test_a_page_stored_plain_is_not_revalidated_once_it_is_rendered(cli, site):
    page = Reply("<h1>sent</h1><script>document.body.innerHTML = '<h1>run</h1>'</script>")
    page.headers["ETag"] = '"1"'
    site["/"] = lambda call: Reply(status=304) if call.headers["If-None-Match"] else page
    assert titles(cli.scrape(spider(site))) == ["sent"]
    assert titles(cli.scrape(spider(site, browser=True))) == ["run"]
    assert titles(cli.scrape(spider(site))) == ["sent"]


def test_what_never_appears_is_retried_and_then_fails(cli, site):
    site["/"] = Reply("<h1>shell</h1>", headers={"Cache-Control": "max-age=600"})
    config = spider(site, browser={"wait_for": ".price"}, DOWNLOAD_TIMEOUT=2, RETRY_TIMES=1)
    assert cli.scrape(config, status=3) == []
    assert site.paths == ["/", "/"]
    assert failures(cli) == {"/": "'.price' did not appear in 2 s"}


ENDLESS = f"""<ul></ul><p>end</p><script>{ROWS} list.innerHTML = rows(0, 5);
    new IntersectionObserver(([entry]) => entry.isIntersecting && setTimeout(() => {{
        const n = list.children.length;
        if (n < 20) list.innerHTML += rows(n, n + 5);
    }}, 600)).observe(document.querySelector('p'))</script>"""
DROPPING_BOX = f"""<div id=box style="height: 600px; overflow: auto">
    <ul style="height: 9000px; margin: 0; box-sizing: border-box"></ul></div><script>{ROWS}
    (box.onscroll = () => {{
        const first = Math.floor(box.scrollTop / 300);
        list.style.paddingTop = first * 300 + 'px';
        list.innerHTML = rows(first, Math.min(first + 3, 30));
    }})()</script>"""
REDRAWN_PAGER = f"""<ul></ul><nav></nav><script>{ROWS}
    function show(page) {{
        list.innerHTML = rows(page * 2, page * 2 + 2);
        document.querySelector('nav').innerHTML = [page, page + 1].filter(n => n && n < 4)
            .map(n => `<a onclick="setTimeout(show, 500, ${{n}})">${{n}}</a>`).join('');
    }} show(0)</script>"""
TOGGLE = "this.textContent = 'Hide'; this.previousSibling.textContent += this.value"
TOGGLES = "<ul>" + "".join(
    f'<li><b></b><button value={n} onclick="{TOGGLE}">Show</button>' for n in "012"
)
NUMBERED = {"click": "nav a", "click_each": True, "collect": "li"}
# Each has a page, what to do there, and the rows that this must give.
LISTINGS = {
    "failing_once": (LOAD_MORE.replace("/more", "/flaky"), {"click": "button"}, range(8)),
    "just_enough_actions": (LOAD_MORE, {"click": "button", "max_actions": 3}, range(8)),
    "endless": (ENDLESS, {"scroll": True}, range(20)),
    "dropping_box": (DROPPING_BOX, {"scroll": True, "collect": "li"}, range(30)),
    "numbered": (REDRAWN_PAGER, NUMBERED, range(8)),
    "discarding": (REDRAWN_PAGER, {**NUMBERED, "discard_initial": True}, range(2, 8)),
    "toggles": (TOGGLES, {"click": "button", "click_each": True}, range(3)),
    "linked": (
        "<ul><li><b>0</b></ul><a href=/1>Next</a>",
        {"click": "a", "collect": "li"},
        range(3),
    ),
}


def test_clicks_and_scrolls_bring_every_row(cli, site):
    """One crawl renders all these side by side, since most of their time is spent waiting."""
    load_more(site)
    answer, faults = site.pages["/more"], [Reply("", 503)]
    site["/flaky"] = lambda call: faults.pop() if faults and "4" in call.path else answer(call)
    site["/1"] = "<ul><li><b>1</b></ul><a href=/2>Next</a>"
    site["/2"] = "<ul><li><b>2</b></ul>"
    site.pages |= {f"/{name}": page for name, (page, _, _) in LISTINGS.items()}
    config = pages(
        site, **{name: (steps, "ul > li > b") for name, (_, steps, _) in LISTINGS.items()}
    )
    config["settings"] |= {"RETRY_TIMES": 1, "CONCURRENT_REQUESTS_PER_DOMAIN": 8}
    cli.add(config)
    assert "max_actions" not in cli("crawl", "site").text
    found = {name: sorted(map(int, rows)) for name, rows in by_page(cli.items()).items()}
    assert found == {name: [*rows] for name, (_, _, rows) in LISTINGS.items()}
    assert not faults


def test_stopping_at_max_actions_is_reported_if_more_was_left(cli, site):
    load_more(site)
    cli.add(listing(site, click="button", max_actions=2))
    said = cli("crawl", "site", status=3)
    assert numbers(cli.items()) == [*range(6)]
    warning = "more was left to load at max_actions"
    assert warning in said.err and warning in said.out


def test_the_routes_of_an_application_are_pages(cli, site):
    site["/"] = f"""{links("#/a", "#!b", "#top")}<h1></h1>
        <script>document.querySelector('h1').textContent = 'at ' + location.hash</script>"""
    items = cli.scrape(spider(site, browser=True))
    assert {i["_url"].removeprefix(site.url): i["t"] for i in items} == {
        "/": "at",
        "/#/a": "at #/a",
        "/#!b": "at #!b",
    }


def test_redirects_are_kept_in_bounds_and_name_the_item(cli, site, barred_site):
    def leave(url):
        return f"<h1>left</h1><script>location = '{url}'</script>"

    site["/robots.txt"] = "User-agent: *\nDisallow: /private"
    starts = {
        "/moved": redirect("/a"),
        "/script": leave("/b"),
        "/off": redirect(barred_site.url),
        "/script-off": leave(barred_site.url),
        "/barred": redirect("/private"),
        "/script-barred": leave("/private"),
        "/loop": redirect("/loop"),
    }
    site.pages.update(starts)
    site["/"] = links(*starts, "/private")
    site["/a"], site["/b"], site["/private"] = scripted("a"), scripted("b"), scripted("private")
    config = spider(site, browser=True, REDIRECT_MAX_TIMES=3)
    items = cli.scrape(config, "--allow-host", barred_site.host, status=3)
    assert {item["_url"]: item["t"] for item in items} == {
        f"{site.url}/a": "a",
        f"{site.url}/b": "b",
    }
    assert failures(cli) == {"/loop": "more than 3 redirects"}
    assert "/private" not in site.paths
    assert barred_site.calls == []


def test_json_and_errors_come_as_they_were_sent_and_a_post_stays_one(cli, site):
    site["/api"] = lambda call: {"t": f"{call.method} {call.body.decode()} é"}
    site["/denied"] = Reply("<h1>no</h1>", 401, {"WWW-Authenticate": "Basic"})
    site["/empty"] = Reply(status=204)
    site["/shell"] = "<h1>shell</h1><script>fetch('/down')</script>"
    site["/down"] = Reply("", 503)
    starts = [{"url": f"{site.url}/api", "json": {"a": 1}}]
    starts += [f"{site.url}/{path}" for path in ("gone", "denied", "empty", "shell")]
    callbacks = {"page": {"extract": {"t": {"json_path": "t"}}}}
    items = cli.scrape(spider(site, browser=True, start_urls=starts, callbacks=callbacks), status=3)
    assert titles(items) == ['POST {"a":1} é']
    reasons = failures(cli)
    assert "404" in reasons.pop("/gone")
    assert "401" in reasons.pop("/denied")
    assert "a request that the page made failed (HTTP 503" in reasons.pop("/shell")
    assert reasons == {}


def test_scripts_that_hang_or_swell_the_page_fail_only_that_page(cli, site):
    site["/"] = "<h1>home</h1>" + links("/spin", "/swell", "/greedy")
    site["/spin"] = "<h1>spin</h1><script>while (true);</script>"
    site["/swell"] = "<h1></h1><script>document.body.append('x'.repeat(60000))</script>"
    site["/greedy"] = "<h1>greedy</h1><script>fetch('/big').then(r => r.text())</script>"
    site["/big"] = "x" * 60_000
    config = spider(site, browser=True, DOWNLOAD_TIMEOUT=5, DOWNLOAD_MAXSIZE=50_000)
    assert titles(cli.scrape(config, status=3)) == ["home"]
    too_large = "larger than DOWNLOAD_MAXSIZE (50,000 bytes)"
    assert failures(cli) == {"/spin": "no answer in 5 s", "/swell": too_large, "/greedy": too_large}


def test_nothing_that_a_page_asks_for_passes_the_address_guard(cli, site, barred_site):
    (local := cli.folder / "local.html").write_text("<h1>local</h1>")
    there = barred_site.url
    site["/hop"] = redirect(f"{there}/hop")
    site["/worker.js"] = Reply(
        f"fetch('{there}/worker')", headers={"Content-Type": "text/javascript"}
    )
    site["/"] = f"""<h1>home</h1>{links("/to-file")}
        <img src="{there}/img"><img src="/hop"><iframe src="{there}/frame"></iframe>
        <iframe src="{local.as_uri()}"></iframe><script src="{there}/script"></script>
        <link rel=prefetch href="{there}/prefetch"><link rel=stylesheet href="{there}/css">
        <script>
        fetch('{there}/fetch'); fetch('http://2130706434:{barred_site.port}/number');
        navigator.sendBeacon('{there}/beacon'); new EventSource('{there}/events');
        new WebSocket('ws://{barred_site.host}:{barred_site.port}/socket');
        new Worker('/worker.js'); new SharedWorker('/worker.js'); window.open('{there}/popup');
        fetch('{local.as_uri()}').then(() => document.querySelector('h1').textContent = 'read');
        </script>"""
    site["/to-file"] = redirect(local.as_uri())
    config = spider(site, browser={"wait_ms": 700})
    assert titles(cli.scrape(config, status=3)) == ["home"]
    assert barred_site.calls == []

    cli("crawl", "site", "--allow-host", barred_site.host, status=3)
    reached = {"/img", "/hop", "/frame", "/script", "/fetch", "/number", "/socket", "/worker"}
    assert reached <= set(barred_site.paths)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_crawl_closes_its_browser_and_resumes(cli, site, stop):
    arrived, hung_up = threading.Event(), threading.Event()
    site["/"] = "<script>setInterval(() => fetch('/alive'), 50)</script>"
    site["/alive"] = lambda call: arrived.set() or ""
    cli.add(spider(site, browser={"wait_for": "h1"}))
    process = cli.start("crawl", "site")
    assert arrived.wait(60)
    (os.killpg if stop == signal.SIGINT else os.kill)(process.command_pid, stop)
    assert "Traceback" not in process.communicate(timeout=30)[1]
    while not hung_up.is_set():
        seen = len(site.calls)
        time.sleep(0.5)
        assert seen < 600
        if seen == len(site.calls):
            hung_up.set()
    site["/"] = scripted("back")
    cli("crawl", "site")
    assert titles(cli.items()) == ["back"]


@pytest.mark.own_browser
def test_a_browser_that_dies_is_started_again(cli, site):
    pid, program = cli.folder / "pid", cli.folder / "chromium"
    program.write_text(f'#!/bin/sh\necho $$ > {pid}\nexec {find_chromium().path} "$@"')
    program.chmod(0o700)
    cli.env["SCRAPAI_CHROMIUM"] = str(program)

    def kill(call):
        site["/"] = scripted("back")
        os.kill(int(pid.read_text()), signal.SIGKILL)

    site["/"], site["/kill"] = "<script>fetch('/kill')</script>", kill
    assert titles(cli.scrape(spider(site, browser={"wait_for": "h1"}, RETRY_TIMES=2))) == ["back"]


@pytest.mark.own_browser
def test_rendered_and_plain_crawls_run_at_once_in_one_process(cli, site):
    site["/"] = scripted("run")
    client = scrapai.Client(str(cli.folder / "own.db"), allow_hosts=[site.host])
    for name in "abc":
        client.import_spider(spider(site, name=name, browser=name != "b"))
    with ThreadPoolExecutor(3) as threads:
        [*threads.map(client.crawl, "abc")]
    assert [titles(client.items(name)) for name in "abc"] == [["run"], [], ["run"]]


def test_a_tab_is_used_again_and_keeps_nothing_of_its_last_page(cli, site):
    site["/p"] = """<h1></h1><script>
        const show = (text) => document.querySelector('h1').append(text);
        show(`${location.search} [${name}] ${sessionStorage.length}`);
        setTimeout(show, 250, ' late');
        name = sessionStorage.seen = 'yes';
        onpagehide = () => { name = sessionStorage.left = 'yes' };
        onbeforeunload = (event) => event.preventDefault();
        fetch('/tab?' + history.length)</script>"""
    site["/tab"], site["/json"] = "", {}
    starts = [f"{site.url}/{path}" for path in ("p?1", "p?2", "json", "p?3")]
    config = spider(site, browser=True, start_urls=starts, CONCURRENT_REQUESTS_PER_DOMAIN=1)
    assert titles(cli.scrape(config)) == [f"?{n} [] 0 late" for n in (1, 2, 3)]
    # Only in a tab that is used again does the history grow.
    assert len({path for path in site.paths if path.startswith("/tab")}) == 3


def test_a_page_has_settled_only_when_nothing_more_can_come(cli, site):
    unkept, script = {"Cache-Control": "no-store"}, {"Content-Type": "text/javascript"}
    site["/ping"], site["/worker.js"] = Reply("1", headers=unkept), Reply("1", headers=script)
    site["/unread"] = """<h1>unread</h1><script>new SharedWorker('/worker.js');
        fetch('/ping'); fetch('/ping', {mode: 'no-cors', method: 'POST'})</script>"""
    site["/put-off"] = """<h1>put</h1><script>fetch('/ping').then((answer) => setTimeout(
        async () => document.querySelector('h1').append(await answer.text()), 350))</script>"""
    site["/blank"] = scripted("blank", 900)
    # Like React, it works in slices and changes nothing until it has its data.
    site["/busy"] = """<p>Loading</p><script>
        const {port1, port2} = new MessageChannel(), until = Date.now() + 1200;
        port1.onmessage = async () => {
            for (const end = Date.now() + 5; Date.now() < end; );
            if (Date.now() < until) return port2.postMessage(0);
            document.body.innerHTML = await (await fetch('/data')).text();
        };
        port2.postMessage(0)</script>"""
    site["/data"] = "<h1>busy</h1>"
    starts = [f"{site.url}/{name}" for name in ("blank", "busy", "put-off", "unread")]
    config = spider(site, browser=True, start_urls=starts, DOWNLOAD_TIMEOUT=20)
    assert titles(cli.scrape(config)) == ["blank", "busy", "put1", "unread"]
