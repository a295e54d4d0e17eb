import json

from tests.monitoring.catalogue import Catalogue, crawl, save
from tests.outputs.receivers import TOKEN, Mailbox, Webhook
from tests.sites.site import Reply

FELL = {"on": "changed", "field": "price", "fell": "10%"}


def test_one_alert_for_a_break_and_one_for_the_recovery(either, site, hook):
    either.env["SCRAPAI_NOTIFY"] = hook.channel
    shop = Catalogue(site, 20)
    crawl(either, {**shop.pages(), "watch": [{"on": "changed"}, {"on": "added"}, {"on": "gone"}]})
    assert hook.alerts == []
    shop.price_class = "cost"
    for _ in range(2):
        crawl(either, status=None)
    [alert] = hook.alerts
    assert (alert["title"], alert["type"]) == ("scrapai: site broke", "failure")
    assert "price" in alert["message"]
    assert f"{site.url}/p/n" in alert["message"]
    assert "cost" in alert["message"].partition("Repair on offer")[2]
    shop.price_class = "price"
    for _ in range(2):
        crawl(either)
    assert hook.titles == ["scrapai: site broke", "scrapai: site recovered"]


def test_a_spider_that_cannot_start_is_reported(cli, site, hook):
    cli.env["SCRAPAI_NOTIFY"] = hook.channel
    settings = {"DEFAULT_REQUEST_HEADERS": {"X-Key": "${SCRAPAI_SECRET_KEY}"}}
    crawl(cli, {**Catalogue(site).pages(), "settings": settings}, status=1)
    [alert] = hook.alerts
    assert "SCRAPAI_SECRET_KEY" in alert["message"]


def test_spiders_that_break_together_make_one_message(cli, site, hook):
    cli.env["SCRAPAI_NOTIFY"] = hook.channel
    config = Catalogue(site).pages()
    site["/"] = Reply("", 500)
    for number in range(5):
        save(cli, {**config, "name": f"shop{number}"})
    cli("crawl", "--all", status=3)
    [alert] = hook.alerts
    assert alert["title"] == "scrapai: 5 spiders broke"
    assert all(f"shop{number} is broken" in alert["message"] for number in range(5))


def test_a_watch_by_email_keeps_scraped_text_as_text(cli, site, own):
    mailbox = own(Mailbox())
    cli.env["SCRAPAI_NOTIFY_DEALS"] = f"{mailbox.channel}&format=html"
    shop = Catalogue(site, 20)
    shop.extras["n1"] = "<i>&lt;img src=x&gt; @everyone &lt;!channel&gt; [a](b) \x1b[2J</i>"
    config = shop.pages(note="i")
    config["callbacks"]["product"]["extract"].pop("name")
    crawl(cli, {**config, "watch": [FELL, {"on": "added"}], "notify": "deals"}, "--limit", 3)
    crawl(cli)
    assert mailbox.messages == []
    shop.prices |= {"n1": 8, "n9": 18}
    for _ in range(2):
        crawl(cli)
    [message] = mailbox.messages
    assert message["Subject"] == "scrapai: site found changes"
    text, html = (message.get_body([kind]).get_content() for kind in ("plain", "html"))
    assert "price 11 → 8" in text
    assert "/p/n9" not in text
    assert "&lt;img" in html
    assert not any(part in text + html for part in ("@everyone", "<!channel", "](", "\x1b"))


def test_only_the_service_that_failed_is_tried_again(cli, site, hook, own):
    down = own(Webhook())
    down.status = 503
    cli.env["SCRAPAI_NOTIFY"] = f"{down.channel} {hook.channel}"
    shop = Catalogue(site)
    crawl(cli, {**shop.pages(), "watch": [FELL]})
    shop.prices["n1"] = 9
    printed = cli("crawl", "site", "-vv").text + cli("notify", "--retry", status=3).text
    assert "answered HTTP 503" in cli("health", "site").out
    assert TOKEN not in printed
    assert not any(
        TOKEN.encode() in path.read_bytes() for path in cli.folder.glob("*.db*") if path.is_file()
    )
    down.status = 200
    cli("notify", "--retry")
    assert len(hook.alerts) == 1
    assert down.alerts == hook.alerts
    assert "503" not in cli("health", "site").out


def test_a_break_waits_for_a_process_that_has_the_channel(cli, site, hook):
    config = Catalogue(site).pages()
    site["/"] = Reply("", 500)
    crawl(cli, config, status=3)
    assert cli("notify", "--pending", "--json").json == []
    cli.env["SCRAPAI_NOTIFY"] = hook.channel
    cli("notify", "--retry")
    assert hook.titles == ["scrapai: site broke"]


def test_a_message_shrinks_to_fit_its_service():
    from datetime import UTC, datetime

    from scrapai.outputs.alerts import _compose
    from scrapai.store.outbox import Entry

    now = datetime.now(UTC)
    payload = {"event": "broken", "summary": "is broken.", "lines": ["x" * 200], "advice": []}
    entries = [
        Entry(n, n, f"s{n}", "default", "health", "key", "", payload, now, 0, now, None)
        for n in range(50)
    ]
    title, body, _ = _compose(entries, 2000)
    assert (title, body.count("is broken")) == ("scrapai: 50 spiders broke", 50)
    assert len(_compose(entries, 160)[1]) < 160


def test_the_test_alert(cli, hook):
    assert "SCRAPAI_NOTIFY_MY_DEALS is not set" in cli("notify", "my-deals", status=1).err
    cli.env["SCRAPAI_NOTIFY_MY_DEALS"] = f"nonsense://{TOKEN}"
    refused = cli("notify", "my-deals", status=1)
    assert "not an Apprise URL" in refused.err
    assert TOKEN not in refused.text
    cli.env["SCRAPAI_NOTIFY_MY_DEALS"] = hook.channel
    assert "Sent" in cli("notify", "my-deals").out
    assert json.loads(hook.accepted[0].body)["title"] == "scrapai: test alert"
    hook.status = 404
    assert "404" in cli("notify", "my-deals", status=1).out
