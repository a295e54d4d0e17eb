"""A crawl that uses a whole core takes a second one by itself."""

import subprocess
import sys

import pytest

from tests.crawling.pages import fill, titled, titles
from tests.forking import python
from tests.sites.site import Reply

# Whatever the load on this machine, the crawl finds that it is busy and has much left.
EAGER = """
import sys
from scrapai import processes
from scrapai.cli.main import main
from scrapai.crawling import second_core as rules
from scrapai.store.frontier import workers

def add_worker(*given, add=workers.add_worker):
    print("a worker joins", file=sys.stderr)
    return add(*given)

rules._BUSY = rules._WORTH_SECONDS = rules._WINDOW_SECONDS = 0
rules._MOST_SECONDS_TO_HAND_OVER, processes.cores, workers.add_worker = 60, lambda: 2, add_worker
main()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
@pytest.mark.parametrize("case", ["plain", "cookies", "one worker"])
def test_no_page_is_fetched_twice_and_the_limits_hold(cli, site, case):
    fill(site, 400)
    if case == "cookies":
        site["/p/0"] = Reply("<h1>0</h1>", 200, {"Set-Cookie": "session=1"})
    cli.add(titled(site))
    command = [*python(EAGER), "crawl", "site"]
    command += ["--workers", "1"] * (case == "one worker")
    ended = subprocess.run(command, env=cli.env, capture_output=True, text=True, timeout=120)
    assert ended.returncode == 0, ended.stderr
    assert ended.stderr == "a worker joins\n" * (2 if case == "plain" else 1)
    assert titles(cli.items()) == sorted(map(str, range(400)))
    assert (len(site.calls), site.most_active <= 4) == (402, True)
