"""Finding Chromium, and how it is started."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from typing import Any

from scrapai.errors import ScrapaiError

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_MAC = sys.platform == "darwin"
_INSTALL = "brew install --cask google-chrome" if _MAC else "sudo apt-get install chromium"
_MAC_CHROME = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"
_FEATURES_OFF = (
    # Each window would load the address bar's menus in processes of their own.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "InitialWebUI", "WebUIReloadButton"),
    # Each navigation would build its frame anew.
    *("RenderDocument", "ProactivelySwapBrowsingInstance", "SpareRendererForSitePerProcess"),
    # Chromium heeds one such list only, so this repeats the one that Playwright gives.
    *("AvoidUnnecessaryBeforeUnloadCheckSync", "AvoidCorsURLLoaderRestartOnRedirect"),
    *("DestroyProfileOnBrowserClose", "HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable"),
    *("LensOverlay", "MediaRouter", "PaintHolding", "ThirdPartyStoragePartitioning", "Translate"),
    *("OptimizationHints", "NetworkTimeServiceQuerying", "AimEnabled", "PreconnectToSearch"),
)
_ARGUMENTS = (
    f"--disable-features={','.join(_FEATURES_OFF)}",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--disable-domain-reliability",
    # Autofill would describe each form to Google, by way of the page's own proxy.
    "--autofill-server-url=about:blank",
    # The gateway is the only way out: no names are looked up, and WebRTC sends no UDP.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
)


@dataclass(frozen=True, slots=True)
class Chromium:
    path: str
    version: int

    @property
    def user_agent(self) -> str:
        """The one that it has with a window."""
        system = "Macintosh; Intel Mac OS X 10_15_7" if _MAC else "X11; Linux x86_64"
        engine = "AppleWebKit/537.36 (KHTML, like Gecko)"
        return f"Mozilla/5.0 ({system}) {engine} Chrome/{self.version}.0.0.0 Safari/537.36"

    def launch_options(self) -> dict[str, Any]:
        return {
            "executable_path": self.path,
            "args": [*_ARGUMENTS],
            # Pages get the gateway. What Chromium asks for by itself goes nowhere.
            "proxy": {"server": "http://nowhere.invalid", "bypass": "<-loopback>"},
            "env": {k: v for k, v in os.environ.items() if not k.startswith("SCRAPAI_")},
            # Chromium refuses to sandbox itself as root.
            "chromium_sandbox": os.geteuid() != 0 and os.getenv("SCRAPAI_CHROMIUM_SANDBOX") != "0",
            **dict.fromkeys(("handle_sigint", "handle_sigterm", "handle_sighup"), False),
        }


def find_chromium() -> Chromium:
    if chosen := os.environ.get("SCRAPAI_CHROMIUM"):
        if path := shutil.which(chosen):
            return _identify(path)
        raise ScrapaiError(f"SCRAPAI_CHROMIUM is '{chosen}', which is not a program.")
    if path := next(filter(None, map(shutil.which, (*_NAMES, _MAC_CHROME))), None):
        return _identify(path)
    raise ScrapaiError(
        "The spider needs Chromium, and none is on PATH. Name one in SCRAPAI_CHROMIUM, "
        f"or install it with:\n  {_INSTALL}"
    )


@cache
def _identify(path: str) -> Chromium:
    try:
        said = subprocess.run([path, "--version"], capture_output=True, timeout=60).stdout
    except (OSError, subprocess.TimeoutExpired):
        said = b""
    if version := re.search(rb"(\d+)(?:\.\d+){3}", said):
        return Chromium(path, int(version[1]))
    raise ScrapaiError(f"{path} is not a working Chromium. Install one with:\n  {_INSTALL}")
