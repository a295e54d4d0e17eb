"""The address guard: which hosts a crawl may connect to."""

import asyncio
import socket
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from scrapai.errors import ScrapaiError
from scrapai.urls import host_of, port_of, resolve

Address = IPv4Address | IPv6Address
_NAT64 = IPv6Network("64:ff9b::/96")


class AddressRefusedError(ScrapaiError):
    def __init__(self, host: str, address: Address) -> None:
        subject = host if host == str(address) else f"{host} ({address})"
        super().__init__(
            f"{subject} is a private address; to permit it, use `allow_hosts={host}` "
            "or SCRAPAI_ALLOW_HOSTS"
        )


class UnknownHostError(ScrapaiError):
    """The name has no address."""


class AddressGuard:
    """Lets through public addresses, and the private ones that the operator has named."""

    def __init__(self, allowed: str = "") -> None:
        """`allowed` lists hosts, `host:port` pairs and networks, with commas between."""
        self.allowed = allowed
        self._networks: list[IPv4Network | IPv6Network] = []
        self._hosts: set[tuple[str, int | None]] = set()
        for entry in allowed.replace(",", " ").split():
            try:
                self._networks.append(ip_network(entry, strict=False))
            except ValueError:
                if "/" in entry or "*" in entry or not (url := resolve(f"http://{entry}")):
                    raise ScrapaiError(
                        f"Cannot allow '{entry}': give a host, host:port or a network "
                        "such as 10.0.0.0/8."
                    ) from None
                has_port = ":" in entry.rpartition("]")[2]
                self._hosts.add((host_of(url), port_of(url) if has_port else None))

    def check(self, host: str, port: int) -> None:
        """Refuse a host that is private on its face. Any other name needs `resolve`."""
        is_local = host.rstrip(".").rpartition(".")[2] == "localhost"
        try:
            address = ip_address("127.0.0.1" if is_local else host)
        except ValueError:
            return
        if not self._permits(host, address, port):
            raise AddressRefusedError(host, address)

    async def resolve(self, host: str, port: int) -> list[str]:
        """The permitted addresses of a host. Connect to these, never again to the name."""
        self.check(host, port)
        lookup = asyncio.get_running_loop().getaddrinfo
        try:
            found = await lookup(host, port, type=socket.SOCK_STREAM)
        except (socket.gaierror, UnicodeError):
            raise UnknownHostError(f"cannot resolve {host}") from None
        addresses = [ip_address(info[4][0]) for info in found]
        if permitted := [str(a) for a in addresses if self._permits(host, a, port)]:
            return permitted
        raise AddressRefusedError(host, addresses[0])

    def _permits(self, host: str, address: Address, port: int) -> bool:
        address = _unwrapped(address)
        return (
            any(address in network for network in self._networks)
            or any((name, p) in self._hosts for name in (host, str(address)) for p in (port, None))
            or _is_public(address)
        )


def _unwrapped(address: Address) -> Address:
    """The IPv4 address that some IPv6 ones stand for."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


def _is_public(address: Address) -> bool:
    site_local = isinstance(address, IPv6Address) and address.is_site_local
    return address.is_global and not (address.is_multicast or address.is_reserved or site_local)
