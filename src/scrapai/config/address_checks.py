"""Checks the hosts that a config names against the address guard."""

from scrapai.addresses import AddressGuard, AddressRefusedError
from scrapai.config.proxies import listed, proxy_place
from scrapai.config.spider import SpiderConfig
from scrapai.config.start_urls import first_url, one_for_each_origin
from scrapai.errors import ConfigError
from scrapai.secrets import REFERENCE, names_in
from scrapai.urls import host_of, port_of


def check_addresses(config: SpiderConfig, guard: AddressGuard) -> None:
    """Refuse the private hosts that a config names. Nothing is looked up."""
    places: dict[tuple[str, int], str] = {}
    for index, url in one_for_each_origin(config.start_urls):
        places.setdefault((host_of(url), port_of(url)), f"start_urls -> {index}")
    started = {host for host, _ in places}
    for index, domain in enumerate(config.allowed_domains):
        if domain not in started:
            places[domain, 80] = f"allowed_domains -> {index}"
    if config.source_url:
        url = first_url(config.source_url)
        if host_of(url) not in started:
            places[host_of(url), port_of(url)] = "source_url"

    problems = []
    # A proxy that is itself a secret is checked when a crawl begins.
    for proxy in listed(config.settings.PROXY):
        if not names_in(proxy.rpartition("@")[2]):
            try:
                places[proxy_place(REFERENCE.sub("1", proxy))] = "settings -> PROXY"
            except ValueError as error:
                problems.append(f"settings -> PROXY: {error}")

    for (host, port), path in places.items():
        try:
            guard.check(host, port)
        except AddressRefusedError as error:
            problems.append(f"{path}: {error}")
    if problems:
        raise ConfigError(problems)
