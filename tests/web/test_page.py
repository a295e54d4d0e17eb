"""Each screen, in Chromium, on the sample of `demo --web`."""

import json
import re
import threading
from urllib.request import Request, urlopen

import pytest

from scrapai.demo.sample import sample
from scrapai.fetching.browser.chromium import find_chromium
from tests.fetching.support import needs_browser
from tests.sites.site import Reply
from tests.web.support import serving, stock

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=60_000)
pytestmark = [needs_browser, pytest.mark.own_browser]

MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    with serving(folder) as running, sample(running.client, running.database, days=2):
        yield running


@pytest.fixture(scope="module")
def context():
    with playwright.sync_playwright() as started:
        # With no proxy, and with no name that resolves.
        browser = started.chromium.launch(**find_chromium().launch_options() | {"proxy": None})
        yield browser.new_context(reduced_motion="reduce")


@pytest.fixture
def visit(web, context):
    """Opens a screen. The test fails if a script does, or if anything is asked of another host."""
    page, errors, asked = context.new_page(), [], []
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: errors.append(error.stack))
    page.on("request", lambda request: asked.append(request.url))

    def go(screen):
        page.goto(f"{web.server.url}#/{screen}")
        return page

    yield go
    page.close()
    assert errors == []
    assert [url for url in asked if not url.startswith((web.server.origin, "data:"))] == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def check_access(page):
    """Axe finds no serious fault in light or dark, and nothing sticks out at a phone's width."""
    from axe_playwright_python.sync_playwright import Axe

    expect(page.locator(".loading, [aria-busy]")).to_have_count(0)
    options = {"resultTypes": ["violations"], "iframes": False}
    found = Axe().run(page, options=options).response["violations"]
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 375, "height": 720})
    again = options | {"runOnly": ["color-contrast", "scrollable-region-focusable"]}
    found += page.evaluate("options => axe.run(options).then(all => all.violations)", again)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    serious = [one for one in found if one["impact"] in ("serious", "critical")]
    assert [(one["id"], one["nodes"][0]["html"]) for one in serious] == []
    page.emulate_media(color_scheme="light")
    page.set_viewport_size({"width": 1280, "height": 720})


def test_the_overview(visit, web):
    page = visit("")
    names = page.locator(".spiders .name a")
    expect(page.get_by_role("row", name="garden-tools")).to_contain_text("Needs attention")
    expect(names).to_have_text([one.name for one in web.client.overview()])
    assert "token" not in page.url
    check_access(page)
    page.get_by_label("Search spiders").fill("JOB")
    expect(names).to_have_text(["jobs"])
    page.get_by_role("button", name="Pause jobs").press("Enter")
    expect(page.get_by_role("button", name="Resume jobs")).to_be_focused()
    assert not web.client.spider("jobs").active
    page.get_by_label("Search spiders").fill("nothing")
    expect(page.get_by_text("No spider matches")).to_be_visible()


def test_signing_in_and_the_error_states(visit, web):
    page = visit("spiders/default/nobody")
    expect(page.get_by_role("alert")).to_contain_text("Spider 'nobody' not found")
    page.evaluate("localStorage.clear(); location.hash = '#/'")
    for token in ("wrong", web.server.token):
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        expect(page.get_by_text(re.compile("not the token|items from"))).to_be_visible()
    expect(page.get_by_role("heading", name="Spiders")).to_be_visible()
    page.route("**/api/**", lambda route: route.abort())
    page.get_by_role("link", name="coffee").click()
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    page.unroute("**/api/**")
    press(page, "Try again")
    expect(page.get_by_role("heading", name="coffee")).to_be_visible()


def test_a_held_spider_is_repaired(visit, web):
    page = visit("spiders/default/bike-parts")
    expect(page.locator(".diff del")).to_contain_text("p.price")
    expect(page.locator(".held tbody tr").first).to_contain_text(re.compile(r"price[\d.]+empty"))
    expect(page.get_by_role("img", name=re.compile("price: .*100%.* 0%"))).to_be_visible()
    check_access(page)
    press(page, "Apply repair")
    expect(page.locator(".title")).to_contain_text("Healthy")
    expect(page.get_by_text("Held data")).to_be_hidden()
    assert all(item["price"] for item in web.client.items("bike-parts"))


def test_live_progress_then_a_hold_is_accepted(visit, web, site):
    web.client.import_spider(stock(site, 12, "live"))
    web.client.crawl("live")
    stock(site, 12, css="cost")
    release, last = threading.Event(), site.pages["/p/11"]
    site["/p/11"] = lambda call: release.wait(100) and last
    site["/p/10"] = Reply("", 400)
    page = visit("spiders/default/live")
    press(page, "Run")
    expect(page.locator(".live")).to_contain_text("12 of 13 pages")
    release.set()
    expect(page.get_by_text("HTTP 400 Bad Request", exact=True)).to_be_visible()
    press(page, "Accept held values")
    press(page, "Accept")
    expect(page.get_by_text("Held data")).to_be_hidden()
    assert sum(item["price"] is None for item in web.client.items("live")) == 11


def test_the_items(visit, web, site):
    for price in (1, 2):
        config = stock(site, 30, "many", lambda n, price=price: n if n else price)
        site["/p/0"] = site.pages["/p/0"].replace("Thing 0", MARKUP.replace("<", "&lt;"))
        web.client.import_spider(config)
        web.client.crawl("many")
    page = visit("spiders/default/many/items")
    rows = page.locator("tr.opens")
    expect(rows).to_have_count(25)
    press(page, "Next page")
    expect(rows).to_have_count(5)
    check_access(page)
    press(page, "Filter")
    page.get_by_label("Field", exact=True).fill("price")
    page.get_by_label("Condition").select_option("<")
    page.get_by_label("Value").fill("4")
    press(page, "Add filter")
    expect(rows).to_have_count(4)
    page.get_by_label("Search items").fill("ONERROR")
    expect(rows).to_contain_text([MARKUP])
    expect(rows).to_have_count(1)
    rows.get_by_role("button").press("Enter")
    expect(page.get_by_role("img", name="History of price: 1.5, 2.5")).to_be_visible()
    expect(page.get_by_role("heading", name=MARKUP)).to_be_visible()
    check_access(page)
    page.keyboard.press("Escape")
    press(page, "Export")
    with page.expect_download() as download:
        press(page, "Download")
    assert len(download.value.path().read_text().splitlines()) == 31


def test_the_chain_editor(visit, web, site):
    config = stock(site, 12, "edited") | {"description": "kept", "settings": {"DEPTH_LIMIT": 9}}
    fields = config["callbacks"]["parse_item"]["extract"]
    fields["price"]["check"] = {"one_of": [10.5, 2**53 + 1]}
    fields["name"] = {"css": "h1::text", "processors": ["lowercase"], "required": True}
    web.client.import_spider(config)
    web.client.crawl("edited")
    expected = web.client.export_spider("edited")
    page = visit("spiders/default/edited/parser")
    first = page.locator(".trace tbody tr").first
    expect(page.locator(".trace tbody tr")).to_have_count(10)
    page.get_by_label("Records to preview").select_option("100")
    expect(page.locator(".trace tbody tr")).to_have_count(12)

    press(page, "Add step")
    page.get_by_label("Search processors").fill("prep")
    page.keyboard.press("Enter")
    page.keyboard.type("A ")
    expect(first).to_contain_text(re.compile(r'"Thing \d+""thing \d+""A thing'))
    page.locator(".step").last.drag_to(page.locator(".step").first)
    expect(first).to_contain_text(re.compile(r'"A Thing \d+""a thing'))
    page.locator(".step").first.press("Alt+ArrowRight")
    expect(page.locator(".step")).to_have_text(["lowercase", "prepend"])
    check_access(page)

    press(page, "Virtual column")
    page.get_by_label("Name", exact=True).fill("label")
    for source in ("wood", "name"):
        page.get_by_role("checkbox", name=source).check()
    press(page, "Add column")
    expect(first).to_contain_text(re.compile(r'"Oak \d Thing'))
    press(page, "Time scraped")
    page.get_by_label("Format").fill("%Y")
    page.get_by_label("Time zone").fill("Mars")
    press(page, "Add column")
    expect(page.get_by_role("alert")).to_contain_text("time_scraped → processors → 0 → timezone")
    page.locator("[aria-invalid]").fill("UTC")
    page.locator(".columns").get_by_role("button", name=re.compile("^wood")).click()
    press(page, "Remove column")

    press(page, "JSON")
    editor = page.get_by_label("Config as JSON")
    good = editor.input_value()
    editor.fill(good.replace('"prepend"', '"prepnd"'))
    page.get_by_role("button", name=re.compile("name → processors → 1.*'prepend'")).click()
    assert "prepnd" in editor.evaluate("box => box.value.substr(box.selectionStart, 60)")
    check_access(page)
    editor.fill(good.replace('"kept"', '"typed"'))
    press(page, "Columns")
    press(page, "Save and rebuild items")
    expect(page.get_by_text("Saved, and the items are rebuilt")).to_be_visible()

    fields = expected["callbacks"]["parse_item"]["extract"]
    fields["name"]["processors"].append({"type": "prepend", "text": "A "})
    fields["wood"]["hidden"] = True
    fields["label"] = {"from": ["wood", "name"]}
    year = {"type": "format_datetime", "format": "%Y", "timezone": "UTC"}
    fields["time_scraped"] = {"page": "scraped_at", "processors": [year]}
    assert web.client.export_spider("edited") == expected | {"description": "typed"}
    item = min(web.client.items("edited"), key=lambda one: one["name"])
    assert (item["name"], item["label"], "wood" in item) == ("A thing 0", "Oak 0 Thing 0", False)


def test_the_builder(visit, web, site, barred_site):
    stock(site, 5)
    site["/a.css"] = Reply("h1 { color: rgb(1, 2, 3) }", headers={"Content-Type": "text/css"})
    site.pages["/p/0"] += f"""<link rel=stylesheet href=/a.css><img src={barred_site.url}/a.png>
        <script>document.body.remove(); fetch("/ran")</script>{MARKUP}"""
    page = visit("build")
    page.get_by_label("Page URL").fill(barred_site.url)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("--allow-host")
    page.get_by_label("Page URL").fill(f"{site.url}/p/0")
    page.keyboard.press("Enter")
    frame = page.frame_locator("iframe")
    expect(frame.locator("h1")).to_have_css("color", "rgb(1, 2, 3)")
    expect(page.get_by_text("The product reader")).to_be_visible()
    expect(page.locator("[aria-busy]")).to_have_count(0)
    frame.locator("i").click()
    expect(page.locator("td.latest")).to_have_count(5)
    assert set(page.locator("td.latest").all_inner_texts()) == {"Oak 0", "Oak 1"}
    page.locator(".latest input").fill("wood")
    page.keyboard.press("Enter")
    expect(page.get_by_role("columnheader", name="wood")).to_be_visible()
    press(page, "Remove the product reader")
    expect(page.get_by_text("The product reader")).to_be_hidden()
    page.mouse.move(0, 0)
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        frame.locator("html").press(key)
    expect(page.locator(".fields .latest")).to_contain_text("10.5")
    check_access(page)

    press(page, "Save and crawl")
    page.get_by_role("dialog").get_by_label("Name").fill("coffee")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("already")
    page.get_by_role("dialog").get_by_label("Name").fill("built")
    page.keyboard.press("Enter")
    expect(page.locator(".title")).to_contain_text("5 items")
    assert sorted((one["price"], one["wood"]) for one in web.client.items("built")) == [
        (10.5 + n, f"Oak {n % 2}") for n in range(5)
    ]
    assert (barred_site.calls, "/ran" in site.paths) == ([], False)


def test_demo_web_is_filled_and_alerts_nobody(cli, site):
    cli.env["SCRAPAI_NOTIFY"] = f"json://127.0.0.1:{site.port}/"
    demo = cli.start("demo", "--web", "--port", 0)
    origin, _, token = demo.stdout.readline().strip().partition("/?token=")
    with urlopen(
        Request(f"{origin}/api/spiders", None, {"Authorization": f"Bearer {token}"})
    ) as got:
        spiders = json.load(got)
    assert [(one["name"], one["held"], len(one["trend"])) for one in spiders[:2]] == [
        ("bike-parts", True, 7),
        ("garden-tools", False, 7),
    ]
    demo.terminate()
    assert demo.wait(60) == 0
    assert (site.calls, (cli.folder / "scrapai.db").exists()) == ([], False)
