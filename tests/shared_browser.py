"""One Chromium for the crawls that run in the test's own process.

Starting Chromium and Playwright's driver costs more than most tests' pages do. So both are started
once, with the options that a crawl would give, and each crawl opens its own contexts there.
"""

import asyncio
import json
import subprocess
from pathlib import Path

import aiohttp
import pytest
from playwright._impl import out_of_process
from playwright._impl._driver import compute_driver_executable
from playwright._impl.transport import Transport
from playwright._impl.utils.tasks import wait_for_next_task
from playwright.async_api import Browser, BrowserType
from pydantic.alias_generators import to_camel

from scrapai.fetching.browser.chromium import find_chromium

# It ends when its input does, so it outlives no test run.
SERVER = """
const [library, options] = process.argv.slice(1);
require(library).chromium.launchServer({...JSON.parse(options), host: '127.0.0.1'}).then(server => {
    console.log(server.wsEndpoint());
    process.stdin.on('end', () => server.kill().then(() => process.exit())).resume();
})"""


class SharedBrowser:
    def __init__(self):
        node, command = compute_driver_executable()
        options = find_chromium().launch_options()
        env = options.pop("env")
        given = {to_camel(k): v for k, v in options.items() if not k.startswith("handle_")}
        self._server = subprocess.Popen(
            [node, "-e", SERVER, Path(command).parent, json.dumps(given)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=env,
            text=True,
        )
        self._url = self._server.stdout.readline().strip()
        if not self._url:
            pytest.fail("Chromium would not start")

    def take_over(self, monkeypatch):
        """Playwright's own `connect` would start a driver, merely to relay the messages."""
        monkeypatch.setattr(out_of_process, "PipeTransport", lambda loop: _Socket(loop, self._url))
        monkeypatch.setattr(BrowserType, "launch", _launched_already)

    def close(self):
        # Not by closing its input, which a forked process may still hold.
        with self._server:
            self._server.terminate()


async def _launched_already(chromium, **options):
    return Browser(chromium._impl_obj._playwright._pre_launched_browser())


class _Socket(Transport):
    """The server closes a connection's contexts when that ends."""

    def __init__(self, loop, url):
        super().__init__(loop)
        self._url, self._unsent = url, asyncio.Queue()

    async def connect(self):
        self._session = aiohttp.ClientSession()
        self._socket = await self._session.ws_connect(self._url, max_msg_size=0)

    async def run(self):
        self._writing = asyncio.create_task(self._write())
        async with self._session:
            async for message in self._socket:
                self.on_message(message.json())
                await wait_for_next_task()
            self.request_stop()
            await self._writing

    def send(self, message):
        self._unsent.put_nowait(json.dumps(message))

    def request_stop(self):
        self._unsent.put_nowait(None)

    async def wait_until_stopped(self):
        await self._writing

    async def _write(self):
        while text := await self._unsent.get():
            await self._socket.send_str(text)
        await self._socket.close()
