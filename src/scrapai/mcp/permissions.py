"""What an agent may not do, since a page that it has read may be giving it orders."""

import json
from typing import Any

from scrapai.client import Client
from scrapai.errors import ScrapaiError
from scrapai.secrets import names_in

# Between them, these keys settle which hosts and proxies a secret reaches.
_ACCESS_KEYS = ("allowed_domains", "login", "settings")


def check_url(url: str) -> str:
    """The client would read anything else as the path of a local file."""
    if not url.lower().startswith(("http://", "https://")):
        raise ScrapaiError("Give an http:// or https:// URL. Local files are not read.")
    return url


def stored_config(client: Client, name: str, project: str) -> dict[str, Any] | None:
    exists = any(spider.name == name for spider in client.spiders(project))
    return client.export_spider(name, project) if exists else None


def check_secrets(config: dict[str, Any], stored: dict[str, Any] | None) -> None:
    """A config may use secrets only where its stored self sends them already."""
    if not (used := _secrets(config)):
        return
    keeps_access = stored and all(config.get(key) == stored.get(key) for key in _ACCESS_KEYS)
    if not (keeps_access and used <= _secrets(stored)):
        raise ScrapaiError(
            f"This config would send {', '.join(sorted(used))} in a new way. Ask the user to "
            "import it with `scrapai spiders import`. After that you can change all but its "
            "allowed_domains, login and settings."
        )


def _secrets(config: dict[str, Any] | None) -> set[str]:
    return set(names_in(json.dumps(config)))
