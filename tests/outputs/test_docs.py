"""The examples in the pages on alerts and deliveries."""

import json
from importlib.resources import files

from scrapai.demo.site import serve
from tests.scheduling.support import store
from tests.test_docs import blocks, run_shell


def test_the_alerts_and_deliveries_pages(cli, hook):
    config = json.loads((files("scrapai.demo") / "spider.json").read_bytes())
    script = "export SCRAPAI_ALLOW_HOSTS=127.0.0.1\n"
    for page in ("docs/deliveries.md", "docs/alerts.md"):
        config |= json.loads(blocks(page, "json")[0])
        script += "".join(blocks(page, "sh"))
    with serve() as url:
        store(cli, {**config, "start_urls": [url]})
        shown = run_shell(cli, script.replace("mailtos://me:password@example.com", hook.channel))
    assert "Z-run1.csv" in shown
    assert "Z-run1.jsonl" in shown
    assert hook.titles == ["scrapai: test alert"]
