"""The browser whose TLS handshake and headers IMPERSONATE asks for."""

import re

from wreq import Emulation, Platform, Profile

from scrapai.config.base import suggest
from scrapai.errors import ScrapaiError

_NAME = re.compile(r"(chrome|edge|firefox|safari)(\d*)[\d_a]*?(?:_(android|ios|macos))?(?:_beta)?")
_VERSIONS_APART = 30


def emulation(choice: bool | str) -> Emulation:
    """Gives the nearest version that wreq has, or its newest where the name has no version."""
    # Tor Browser is built on Firefox 128.
    name = "chrome" if choice is True else re.sub(r"^tor\d*$", "firefox128", str(choice))
    if asked := _NAME.fullmatch(name):
        family, digits, system = asked.groups()
        prefix = "SafariIos" if (family, system) == ("safari", "ios") else family.title()
        found = (re.match(rf"{prefix}(\d+)", profile) for profile in dir(Profile))
        profiles = {int(match[1]): match.string for match in found if match}
        # `safari184` is Safari 18.4.
        version = int(digits[: 2 if family == "safari" else 9] or max(profiles))
        nearest = min(profiles, key=lambda known: abs(known - version))
        if abs(nearest - version) <= _VERSIONS_APART:
            platform = {"android": Platform.Android, "ios": Platform.IOS}.get(system)
            profile = getattr(Profile, profiles[nearest])
            return Emulation(profile=profile, platform=platform or Platform.MacOS)
    names = [profile.lower() for profile in dir(Profile) if _NAME.fullmatch(profile.lower())]
    raise ScrapaiError(f"Cannot impersonate '{name}'{suggest(name, names)}")
