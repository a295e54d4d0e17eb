"""The guard's judgement alone: nothing here looks up a name or opens a connection."""

import pytest

from scrapai.addresses import AddressGuard, AddressRefusedError
from scrapai.errors import ScrapaiError
from scrapai.urls import host_of, port_of, resolve


def permits(guard, authority):
    url = resolve(f"http://{authority}/")
    try:
        guard.check(host_of(url), port_of(url))
    except AddressRefusedError:
        return False
    return True


@pytest.mark.parametrize(
    "authority",
    [
        *("127.0.0.2", "localhost", "LOCALHOST.", "a.localhost", "0.0.0.0", "[::1]", "[::]"),
        *("2130706434", "0x7f.2", "0177.0.0.2", "①②⑦.0.0.2", "example.com@127.0.0.2"),
        *("10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "224.0.0.1"),
        *("[::ffff:127.0.0.2]", "[64:ff9b::7f00:2]", "[2002:7f00:2::]", "[fe80::1]", "[fd00::1]"),
    ],
)
def test_private_addresses_are_refused_in_any_spelling(authority):
    assert not permits(AddressGuard(), authority)


@pytest.mark.parametrize("authority", ["example.com", "93.184.215.14", "[2606:2800::1]"])
def test_public_hosts_pass(authority):
    assert permits(AddressGuard(), authority)


@pytest.mark.parametrize(
    ("allowed", "passes", "refused"),
    [
        ("127.0.0.1", "localhost:81", "127.0.0.2"),
        ("10.0.0.0/8, ::1", "10.9.9.9", "192.168.0.1"),
        ("127.0.0.1:8000", "127.0.0.1:8000", "127.0.0.1:8001"),
        ("127.0.0.1:80", "127.0.0.1", "127.0.0.1:81"),
        ("Localhost", "localhost:3", "127.0.0.2"),
    ],
)
def test_the_operator_allows_just_what_is_named(allowed, passes, refused):
    assert permits(AddressGuard(allowed), passes)
    assert not permits(AddressGuard(allowed), refused)


@pytest.mark.parametrize("allowed", ["*", "10.0.0.0/99", "http://a/"])
def test_an_unclear_allowance_is_an_error(allowed):
    with pytest.raises(ScrapaiError, match="Cannot allow"):
        AddressGuard(allowed)
